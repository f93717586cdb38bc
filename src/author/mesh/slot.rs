//! The materials that triangles are drawn with.

use std::sync::Arc;

/// A material that triangles are drawn with. One from a file keeps all that the file says of it,
/// and its images, for the files that are written.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub(in crate::author) name: String,
    pub(in crate::author) color: [f32; 4],
    /// A glTF material, whose texture indices are positions in `textures`. Empty for a plain colour.
    pub(in crate::author) definition: String,
    pub(in crate::author) textures: Vec<Texture>,
    /// The position of the texture that `color` multiplies.
    pub(in crate::author) color_texture: Option<u32>,
    /// Why each texture that was left out could not be read.
    pub(in crate::author) faults: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(in crate::author) struct Texture {
    /// A PNG, JPEG, WebP or KTX2 file.
    pub image: Arc<[u8]>,
    /// A glTF sampler, or empty for the default.
    pub sampler: String,
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Texture of {} bytes", self.image.len())
    }
}

impl Slot {
    /// What fracture calls the slots of a shape that has none. They say nothing of a material.
    pub(in crate::author) const PLAIN: [&str; 2] = ["outer", "inner"];

    /// A matt material of one colour: linear red, green, blue and alpha, each kept from 0 to 1.
    pub fn new(name: impl Into<String>, color: [f32; 4]) -> Self {
        Self {
            name: name.into(),
            color: color.map(|x| if x > 0.0 { x.min(1.0) } else { 0.0 }),
            definition: String::new(),
            textures: Vec::new(),
            color_texture: None,
            faults: Vec::new(),
        }
    }

    /// The name; it may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The base colour, which multiplies the texture's and the vertices'.
    pub fn color(&self) -> [f32; 4] {
        self.color
    }

    /// The base colour's image, as a PNG, JPEG, WebP or KTX2 file.
    pub fn texture(&self) -> Option<&[u8]> {
        Some(&self.textures.get(self.color_texture? as usize)?.image)
    }

    pub(in crate::author) fn outer() -> Self {
        Self::new(Self::PLAIN[0], [1.0; 4])
    }

    /// The slot for the cut faces behind this one, in a name that import knows as such.
    pub(in crate::author) fn inner(&self) -> Self {
        let ([red, green, blue, _], [outer, inner]) = (self.color, Self::PLAIN);
        let is_plain = self.name.is_empty() || self.name == outer;
        let name = if is_plain { inner.into() } else { format!("{}_{inner}", self.name) };
        Self::new(name, [red / 2.0, green / 2.0, blue / 2.0, 1.0])
    }
}
