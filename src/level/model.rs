//! Graphs that a level takes from model files, or bakes at another scale.

use std::path::Path;

use super::material::Names;
use crate::{Error, Graph, Result};

/// Which model files a level may name.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(feature = "gltf"), allow(dead_code))]
pub(super) struct ModelAccess<'a> {
    /// The folder that names are relative to. A level in memory has none, and may name no model.
    pub folder: Option<&'a Path>,
    /// Whether models must be inside that folder.
    pub is_confined: bool,
}

/// The fields of a graph that say how its model is imported.
#[derive(Default, PartialEq)]
pub(super) struct ImportFields {
    pub gap: Option<f32>,
    pub split: Option<String>,
    pub unit: Option<f32>,
    pub up: Option<String>,
}

/// The graph of the model that a level names, and the warnings about it.
#[cfg(feature = "gltf")]
pub(super) fn import(
    access: ModelAccess,
    name: &Path,
    fields: ImportFields,
    names: &Names,
) -> Result<(Graph, Vec<String>)> {
    use crate::author::{Folder, Import};

    let in_memory = || Error::invalid("model", "only a level loaded from a file can name one");
    let path = access.folder.ok_or_else(in_memory)?;
    let folder = Folder { path, root: access.is_confined.then_some(path) };
    let path = folder.find(name).ok_or_else(|| {
        Error::invalid(name.display(), "it is not a file inside the level's folder")
    })?;
    let mut import = Import::new();
    import = fields.gap.map_or(import, |gap| import.with_gap(gap));
    import = fields.unit.map_or(import, |unit| import.with_unit(unit));
    if let Some(split) = fields.split {
        import = import.with_split(split.parse()?);
    }
    if let Some(up) = fields.up {
        import = import.with_up(up.parse()?);
    }
    let imported =
        import.file_within(&path, folder.root)?.with_materials(|name| names.listed(name))?;
    let describe = |warning| super::json::printable(&format!("{}: {warning}", path.display()));
    let warnings = imported.messages().map(describe).collect();
    Ok((imported.graph, warnings))
}

#[cfg(not(feature = "gltf"))]
pub(super) fn import(
    _: ModelAccess,
    _: &Path,
    _: ImportFields,
    _: &Names,
) -> Result<(Graph, Vec<String>)> {
    Err(Error::invalid("model", "it needs the `gltf` feature"))
}

#[cfg(feature = "author")]
pub(super) use crate::author::scaled;

#[cfg(not(feature = "author"))]
pub(super) fn scaled(_: &Graph, _: [f32; 3]) -> Result<Graph> {
    Err(Error::invalid("scale", "it needs the `author` feature"))
}
