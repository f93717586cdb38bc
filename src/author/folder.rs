//! Reads the files that a level or a model may name.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::model::MAX_BYTES;
use crate::{Error, Result};

/// The folder of a level or a model, which the files that it names are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Folder<'a> {
    pub path: &'a Path,
    /// If set, no file outside this folder is read, even through a symbolic link.
    pub root: Option<&'a Path>,
}

impl Folder<'_> {
    /// The file's path, unless it must be inside the root and is not known to be. A missing file
    /// gets the same answer as one outside, so that nobody can find out which exist there.
    pub(crate) fn find(self, name: &Path) -> Option<PathBuf> {
        let path = self.path.join(name);
        let Some(root) = self.root else { return Some(path) };
        // An empty path is the working directory, which `canonicalize` does not know.
        let is_inside =
            || Some(path.canonicalize().ok()?.starts_with(root.join(".").canonicalize().ok()?));
        (only_descends(name) && is_inside()?).then_some(path)
    }

    /// Up to `most` bytes of a file that a model names. One in memory has no folder.
    pub(super) fn read(folder: Option<Self>, name: &str, most: usize) -> Result<Vec<u8>, String> {
        let at = |cause: &str| format!("{name:?}: {cause}");
        let folder = folder.ok_or_else(|| at("it is external: import the model from its file"))?;
        // A downloaded model must not be able to read whatever file it likes.
        let inside = without_dots(Path::new(name)).filter(|_| !name.contains("://"));
        let outside = "it is outside the model's folder: move it there, or export as .glb";
        let path = folder.find(&inside.ok_or_else(|| at(outside))?);
        let path = path.ok_or_else(|| at("it is not a file inside the level's folder"))?;
        read_start(&path, most).map_err(|cause| at(&cause))
    }
}

fn only_descends(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// A relative path with its dot segments resolved, as a URI's are, unless it would leave its folder.
fn without_dots(name: &Path) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for part in name.components() {
        match part {
            Component::Normal(part) => path.push(part),
            Component::ParentDir if path.pop() => {}
            Component::CurDir => {}
            _ => return None,
        }
    }
    Some(path)
}

pub(super) fn read_model(path: &Path) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES as u64) {
        return Err(too_large("file"));
    }
    read_start(path, MAX_BYTES).map_err(|cause| Error::invalid("file", cause))
}

pub(super) fn too_large(item: &str) -> Error {
    Error::invalid(item, format!("it takes the model over the limit of {MAX_BYTES} bytes"))
}

fn read_start(path: &Path, most: usize) -> Result<Vec<u8>, String> {
    // Opening a pipe or reading a device may never end.
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err("it is not a regular file".into());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most as u64).read_to_end(&mut bytes))
        .map_err(|error| format!("it cannot be read: {error}"))?;
    Ok(bytes)
}
