//! Model files of every format.

#[cfg(any(feature = "fbx", feature = "obj"))]
mod polygons;

use std::path::Path;

use super::checks::require_positive;
use super::folder::{self, Folder};
use super::model::Model;
use super::{Import, Imported, Mesh, gltf, workers};
use crate::Result;
use crate::format::Format;

impl Import {
    /// Imports a glTF, GLB, FBX or OBJ file, in metres with y up. Each mesh node of its default scene
    /// is one fragment, in the order of the file's nodes; `docs/assets.md` has the exceptions.
    ///
    /// # Errors
    /// The file or one of its buffers is unreadable, truncated, inconsistent or too large, its format
    /// or compression needs a feature that is off, or the scene has no triangles.
    pub fn file(self, path: impl AsRef<Path>) -> Result<Imported> {
        self.file_within(path.as_ref(), None)
    }

    /// As [`file`](Self::file), for a file in memory whose buffers are all embedded.
    ///
    /// # Errors
    /// As for a file, and if a buffer is external.
    pub fn bytes(self, bytes: &[u8]) -> Result<Imported> {
        workers::checked(|| self.read(bytes, None, None)?.import(self))
    }

    /// With a `root`, no buffer is read from outside that folder.
    pub(crate) fn file_within(self, path: &Path, root: Option<&Path>) -> Result<Imported> {
        let imported = workers::checked(|| self.read_file(path, root)?.import(self));
        imported.map_err(|error| error.within(path.display()))
    }

    /// The meshes that [`file`](Self::file) would bond with [`Split::None`](super::Split::None), in
    /// the same order and space.
    ///
    /// # Errors
    /// As for [`file`](Self::file).
    pub fn meshes_in(self, path: impl AsRef<Path>) -> Result<Vec<Mesh>> {
        self.meshes_within(path.as_ref(), None)
    }

    /// As [`meshes_in`](Self::meshes_in), for a file in memory whose buffers are all embedded.
    ///
    /// # Errors
    /// As for [`bytes`](Self::bytes).
    pub fn meshes_in_bytes(self, bytes: &[u8]) -> Result<Vec<Mesh>> {
        workers::checked(|| self.read(bytes, None, None)?.meshes())
    }

    pub(crate) fn meshes_within(self, path: &Path, root: Option<&Path>) -> Result<Vec<Mesh>> {
        let meshes = workers::checked(|| self.read_file(path, root)?.meshes());
        meshes.map_err(|error| error.within(path.display()))
    }

    fn read_file(self, path: &Path, root: Option<&Path>) -> Result<Model> {
        let folder = path.parent().map(|path| Folder { path, root });
        self.read(&folder::read_model(path)?, Some(path), folder)
    }

    fn read(self, bytes: &[u8], path: Option<&Path>, folder: Option<Folder>) -> Result<Model> {
        require_positive("unit", self.unit.as_slice())?;
        match Format::of(bytes, path) {
            Format::Gltf | Format::OtherJson => gltf::read(bytes, folder, self),
            #[cfg(feature = "fbx")]
            Format::Fbx => polygons::fbx::read(bytes, folder, self),
            #[cfg(feature = "obj")]
            Format::Obj => polygons::obj::read(bytes, folder, self),
            #[cfg(not(feature = "fbx"))]
            Format::Fbx => {
                Err(crate::Error::invalid("file", "it is FBX, and needs the `fbx` feature"))
            }
            #[cfg(not(feature = "obj"))]
            Format::Obj => {
                Err(crate::Error::invalid("file", "it is OBJ, and needs the `obj` feature"))
            }
            other => Err(other.refusal("a glTF, FBX or OBJ model")),
        }
    }
}

impl Mesh {
    /// The [meshes of a model](Import::meshes_in), with their [appearance](Import::with_appearance).
    ///
    /// # Errors
    /// As for [`Import::file`].
    pub fn from_file(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Import::new().with_appearance().meshes_in(path)
    }
}
