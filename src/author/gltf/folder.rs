//! Which files a level or a model may name.

use std::path::{Component, Path, PathBuf};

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
}

pub(super) fn only_descends(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
