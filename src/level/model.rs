//! Graphs that a level takes from model files, or bakes at another scale.

use std::path::Path;

use crate::{Error, Graph, Result};

/// Where a level came from, which decides the models that it may name.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gltf"), allow(dead_code))]
pub(super) enum Source<'a> {
    /// None.
    Memory,
    /// Any, relative to this folder.
    Folder(&'a Path),
    /// Only those inside this folder.
    ConfinedFolder(&'a Path),
}

/// The graph of the model that a level names, and the warnings about it.
#[cfg(feature = "gltf")]
pub(super) fn import(
    source: Source,
    name: &Path,
    gap: Option<f32>,
) -> Result<(Graph, Vec<String>)> {
    use crate::author::{Folder, Import};

    let folder = match source {
        Source::Memory => {
            return Err(Error::invalid("model", "only a level loaded from a file can name one"));
        }
        Source::Folder(path) => Folder { path, root: None },
        Source::ConfinedFolder(path) => Folder { path, root: Some(path) },
    };
    let path = folder.find(name).ok_or_else(|| {
        Error::invalid(name.display(), "it is not a file inside the level's folder")
    })?;
    let import = gap.map_or(Import::new(), |gap| Import::new().with_gap(gap));
    let imported = import.gltf_file_within(&path, folder.root)?;
    let describe = |warning| super::text::printable(&format!("{}: {warning}", path.display()));
    Ok((imported.graph, imported.warnings.iter().map(describe).collect()))
}

#[cfg(not(feature = "gltf"))]
pub(super) fn import(_: Source, _: &Path, _: Option<f32>) -> Result<(Graph, Vec<String>)> {
    Err(Error::invalid("model", "it needs the `gltf` feature"))
}

#[cfg(feature = "author")]
pub(super) use crate::author::scaled;

#[cfg(not(feature = "author"))]
pub(super) fn scaled(_: &Graph, _: [f32; 3]) -> Result<Graph> {
    Err(Error::invalid("scale", "it needs the `author` feature"))
}
