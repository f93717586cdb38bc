//! Graphs that a level takes from model files, or bakes at another scale.

use std::path::Path;

use crate::{Error, Graph, Result};

/// The graph of the model at `path`, and the warnings about it.
#[cfg(feature = "gltf")]
pub(super) fn import(path: &Path, gap: Option<f32>) -> Result<(Graph, Vec<String>)> {
    let import = crate::author::Import::new();
    let imported = gap.map_or(import, |gap| import.with_gap(gap)).gltf_file(path)?;
    let warnings = imported.warnings.iter().map(|warning| format!("{}: {warning}", path.display()));
    Ok((imported.graph, warnings.collect()))
}

#[cfg(not(feature = "gltf"))]
pub(super) fn import(_: &Path, _: Option<f32>) -> Result<(Graph, Vec<String>)> {
    Err(Error::invalid("model", "it needs the `gltf` feature"))
}

#[cfg(feature = "author")]
pub(super) use crate::author::scaled;

#[cfg(not(feature = "author"))]
pub(super) fn scaled(_: &Graph, _: [f32; 3]) -> Result<Graph> {
    Err(Error::invalid("scale", "it needs the `author` feature"))
}

/// A level from memory has no folder, and so reads no file.
pub(super) fn require_folder(folder: Option<&Path>) -> Result<&Path> {
    folder.ok_or_else(|| Error::invalid("model", "only a level loaded from a file can name one"))
}
