//! The materials that came with a model.

use shockfront::author::Slot;

use crate::error::Error;

/// A scene's materials are numbered through their colours, in steps of this.
const NUMBER_STEP: f32 = 1.0 / (1 << 20) as f32;

pub(crate) struct Palette {
    /// Each slot's base colour.
    pub colors: Vec<[f32; 4]>,
    /// A glTF file that has each slot as a material, for Bevy's loader. Plain shapes need none.
    #[cfg(feature = "render")]
    pub file: Option<Vec<u8>>,
}

impl Palette {
    pub fn new(slots: &[Slot]) -> Result<Self, Error> {
        Ok(Self {
            colors: slots.iter().map(Slot::color).collect(),
            #[cfg(feature = "render")]
            file: file(slots)?,
        })
    }

    /// The colour to give a scene's material before it is imported: all that a slot tells of where it came from.
    #[cfg(feature = "gltf")]
    pub fn color_of_number(material: usize) -> [f32; 4] {
        [material as f32 * NUMBER_STEP, 0.0, 0.0, 1.0]
    }

    /// The position of a scene's slot among its file's materials, or `None` for the default one.
    pub fn number(&self, slot: usize) -> Option<usize> {
        let [red, green, ..] = self.colors[slot];
        (green == 0.0).then_some((red / NUMBER_STEP) as usize)
    }
}

#[cfg(feature = "render")]
fn file(slots: &[Slot]) -> Result<Option<Vec<u8>>, Error> {
    use shockfront::author::{Asset, Mesh};

    let is_plain =
        |slot: &Slot| matches!(slot.name(), "outer" | "inner") && slot.texture().is_none();
    if slots.iter().all(is_plain) {
        return Ok(None);
    }
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let swatches = Mesh::new("swatches", corners, vec![[0, 1, 2]; slots.len()])?;
    let swatches = swatches.with_slots(slots, Vec::from_iter(0..slots.len() as u32))?;
    let (asset, mut file) =
        (Asset::new(shockfront::Graph::new([[0.0; 3]], [])?, [swatches])?, vec![]);
    asset.write_glb(&mut file).map_err(|error| Error::File(error.to_string()))?;
    Ok(Some(file))
}
