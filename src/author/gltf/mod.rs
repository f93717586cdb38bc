//! glTF and GLB files.
//!
//! The reader is written here because the `gltf` crate panics on some inconsistent files, and refuses
//! others over textures, which do not matter here.

mod accessor;
mod container;
#[cfg(feature = "draco")]
mod draco;
mod export;
mod extensions;
mod json;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod primitive;
mod schema;
mod skin;
mod views;

use glam::DAffine3;

use super::folder::Folder;
use super::model::Model;
use crate::format::decode_text;
use crate::{Error, Result};

pub(super) fn read(bytes: &[u8], folder: Option<Folder>, space: DAffine3) -> Result<Model> {
    let (text, binary) = container::split(bytes)?;
    let text = decode_text(text).0;
    let file = json::parse(&text)?;
    extensions::require_supported(&file, &text)?;
    let views = views::Views::new(&file, container::buffers(&file, binary, folder)?);
    nodes::model(&accessor::Reader { file: &file, views }, space)
}

/// The entry of one of the file's lists that another entry refers to.
fn entry<'a, T>(list: &'a [T], kind: &str, id: usize) -> Result<&'a T> {
    let missing = || format!("it is used, but the file has only {}", list.len());
    list.get(id).ok_or_else(|| Error::invalid(format!("{kind} {id}"), missing()))
}
