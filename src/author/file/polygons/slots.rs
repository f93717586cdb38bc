//! The colours and textures of an FBX or OBJ file's materials.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::author::Slot;
use crate::author::folder::Folder;
use crate::author::gltf::checked_image;
use crate::author::mesh::Texture;
use crate::author::model::{self, MAX_BYTES};

/// A slot for each material, with its base colour and that colour's texture.
pub(super) fn read(scene: &ufbx::Scene, folder: Option<Folder>) -> Vec<Slot> {
    let (mut images, mut allowance) = (BTreeMap::new(), MAX_BYTES);
    let slot = |material: &ufbx::Material| {
        let (base, opacity) = (&material.pbr.base_color, &material.pbr.opacity);
        let file = base
            .texture
            .as_deref()
            .map(|texture| texture.file_textures.first().map_or(texture, |file| &**file));
        let image = file.map(|file| {
            let known = images.entry((file.relative_filename.to_string(), file.content.len()));
            known.or_insert_with(|| image(file, folder, &mut allowance)).clone()
        });
        // In these formats a texture takes the colour's place, where in glTF it multiplies it.
        let ufbx::Vec4 { x, y, z, .. } = base.value_vec4;
        let [red, green, blue] =
            if base.has_value && !matches!(image, Some(Ok(_))) { [x, y, z] } else { [1.0; 3] };
        let alpha = if opacity.has_value { opacity.value_vec4.x } else { 1.0 };
        let name = model::name(&material.element.name).unwrap_or_default();
        let mut slot = Slot::new(name, [red, green, blue, alpha].map(|x| x as f32));
        match image {
            Some(Ok(image)) => {
                slot.textures.push(Texture { image, sampler: String::new() });
                slot.color_texture = Some(0);
            }
            Some(Err(fault)) => slot.faults.push(fault),
            None => {}
        }
        slot
    };
    scene.materials.iter().map(|material| &**material).map(slot).collect()
}

fn image(
    texture: &ufbx::Texture,
    folder: Option<Folder>,
    allowance: &mut usize,
) -> Result<Arc<[u8]>, String> {
    let names = [&texture.relative_filename, &texture.filename];
    let path = names
        .into_iter()
        .find(|name| !name.is_empty())
        .map_or(String::new(), |name| name.replace('\\', "/"));
    // The path is often one on the artist's machine, and the image is then beside the model.
    let name = path.rsplit('/').next().unwrap_or_default();
    let read = |name: &str| Folder::read(folder, name, *allowance + 1);
    let bytes = match &*texture.content {
        [] => read(&path).or_else(|fault| read(name).map_err(|_| fault))?,
        embedded => embedded.to_vec(),
    };
    *allowance = allowance.checked_sub(bytes.len()).ok_or("the images have over 1 GiB")?;
    checked_image(bytes).map_err(|cause| format!("{name:?}: {cause}"))
}
