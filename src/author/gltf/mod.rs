//! glTF and GLB files.
//!
//! The reader is our own because the `gltf` crate panics on some inconsistent files, and refuses
//! others over materials, which do not matter here.

mod accessor;
mod container;
mod export;
pub(super) mod folder;
mod nodes;
mod schema;

use std::path::Path;

use super::{Import, Imported, Mesh, Warning};
use crate::{Error, Result};
use folder::Folder;

/// Extensions that leave no plain geometry to read.
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
/// A required extension can be passed over if its name has one of these.
const HARMLESS: [&str; 4] = ["_materials_", "_texture_", "_lights_", "KHR_mesh_quantization"];

impl Import {
    /// Imports a `.gltf` or `.glb` file: one fragment for each mesh node of its default scene, in
    /// the order of the file's nodes, in the scene's space.
    ///
    /// # Errors
    /// The file or one of its buffers is unreadable, truncated, inconsistent or compressed, or the
    /// scene has no triangles.
    pub fn gltf_file(self, path: impl AsRef<Path>) -> Result<Imported> {
        self.gltf_file_within(path.as_ref(), None)
    }

    /// With a `root`, no buffer is read from outside that folder.
    pub(crate) fn gltf_file_within(self, path: &Path, root: Option<&Path>) -> Result<Imported> {
        self.pieces(read_file(path, root)?)
    }

    /// As [`gltf_file`](Self::gltf_file), for a file in memory whose buffers are all embedded.
    ///
    /// # Errors
    /// As for a file, and if a buffer is external.
    pub fn gltf_bytes(self, bytes: &[u8]) -> Result<Imported> {
        self.pieces(read(bytes, None)?)
    }

    fn pieces(self, pieces: nodes::Pieces) -> Result<Imported> {
        let mut imported = self.meshes(&pieces.meshes)?;
        if !pieces.without_triangles.is_empty() {
            imported.warnings.push(Warning::NoTriangles(pieces.without_triangles));
        }
        Ok(imported)
    }
}

impl Mesh {
    /// The meshes that [`Import::gltf_file`] would bond, in the same order and space.
    ///
    /// # Errors
    /// As for [`Import::gltf_file`].
    pub fn from_gltf_file(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Ok(read_file(path.as_ref(), None)?.meshes)
    }
}

fn read_file(path: &Path, root: Option<&Path>) -> Result<nodes::Pieces> {
    let folder = path.parent().map(|path| Folder { path, root });
    let pieces = container::read_file(path).and_then(|bytes| read(&bytes, folder));
    pieces.map_err(|error| error.within(path.display()))
}

fn read(bytes: &[u8], folder: Option<Folder>) -> Result<nodes::Pieces> {
    let (json, binary) = container::split(bytes)?;
    let file = parse(json)?;
    for extension in &file.extensions_required {
        if COMPRESSIONS.contains(&extension.as_str()) {
            return Err(compressed(extension));
        }
        if !HARMLESS.iter().any(|part| extension.contains(part)) {
            return Err(unsupported(extension));
        }
    }
    let pieces = container::buffers(&file, binary, folder)
        .and_then(|buffers| nodes::pieces(&accessor::Reader { file: &file, buffers }));
    // A file may call its compression optional and still have no plain copy of the geometry.
    let compression =
        file.extensions_used.iter().find(|name| COMPRESSIONS.contains(&name.as_str()));
    pieces.map_err(|error| compression.map_or(error, |extension| compressed(extension)))
}

/// A level can name any file as its model, so nothing is quoted of one that is not glTF.
fn parse(json: &[u8]) -> Result<schema::File> {
    let invalid = |cause: String| Error::invalid("file", format!("it is not valid glTF: {cause}"));
    let require_version_2 = |schema::Asset { version }: &schema::Asset| {
        if version.starts_with("2.") {
            Ok(())
        } else if matches!(version.as_bytes(), [b'0'..=b'9', b'.', b'0'..=b'9']) {
            Err(Error::invalid("file", format!("it is glTF {version}; export it as glTF 2.0")))
        } else {
            Err(invalid("its `asset` has no `version` such as \"2.0\"".into()))
        }
    };
    let error = match serde_json::from_slice::<schema::File>(json) {
        Ok(file) => return require_version_2(&file.asset).map(|()| file),
        Err(error) => error,
    };
    // Errors of syntax give a place and no text.
    if error.is_data() {
        let header: schema::Header = serde_json::from_slice(json).map_err(|error| {
            let lack = || "it has no `asset` with a `version`".into();
            invalid(if error.is_data() { lack() } else { error.to_string() })
        })?;
        require_version_2(&header.asset)?;
    }
    Err(invalid(error.to_string()))
}

fn compressed(extension: &str) -> Error {
    let cause = "compressed meshes cannot be read: export the model with compression off, or \
                 decompress it with `gltf-transform copy IN.glb OUT.glb`";
    Error::invalid(extension, cause)
}

fn unsupported(extension: &str) -> Error {
    let cause = "this extension is not supported: export the model without it";
    Error::invalid(extension.escape_debug(), cause)
}

/// The entry of one of the file's lists that another entry refers to.
fn entry<'a, T>(list: &'a [T], kind: &str, id: usize) -> Result<&'a T> {
    let missing = || format!("it is used, but the file has only {}", list.len());
    list.get(id).ok_or_else(|| Error::invalid(format!("{kind} {id}"), missing()))
}
