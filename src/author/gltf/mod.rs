//! glTF and GLB files.
//!
//! The reader is written here because the `gltf` crate panics on some inconsistent files, and refuses
//! others over textures, which a graph does not need.

mod accessor;
mod container;
#[cfg(feature = "draco")]
mod draco;
mod export;
mod extensions;
mod json;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod primitive;
mod schema;
mod skin;
mod views;

pub(super) use export::Document;
#[cfg(any(feature = "fbx", feature = "obj"))]
pub(super) use materials::checked_image;

use super::Import;
use super::folder::Folder;
use super::model::Model;
use crate::format::decode_text;
use crate::{Error, Result};

pub(super) fn read(bytes: &[u8], folder: Option<Folder>, settings: Import) -> Result<Model> {
    let (text, binary) = container::split(bytes)?;
    let text = decode_text(text).0;
    let file = json::parse(&text)?;
    extensions::require_supported(&file, &text)?;
    let views = views::Views::new(&file, container::buffers(&file, binary, folder)?);
    let reader =
        accessor::Reader { file: &file, views, keeps_appearance: settings.keeps_appearance };
    let looks = settings.keeps_appearance.then(|| materials::read(&text, &reader.views, folder));
    Ok(Model { looks, ..nodes::model(&reader, settings.space())? })
}

/// The entry of one of the file's lists that another entry refers to.
fn entry<'a, T>(list: &'a [T], kind: &str, id: usize) -> Result<&'a T> {
    let missing = || format!("it is used, but the file has only {}", list.len());
    list.get(id).ok_or_else(|| Error::invalid(format!("{kind} {id}"), missing()))
}
