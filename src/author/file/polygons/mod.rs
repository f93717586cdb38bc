//! FBX and OBJ files, which ufbx reads into one kind of scene.

#[cfg(feature = "fbx")]
pub(super) mod fbx;
#[cfg(feature = "obj")]
pub(super) mod obj;
mod scene;
mod slots;

use ufbx::{ErrorType, FileFormat, LoadOpts, SceneRoot, WarningType};

use crate::{Error, Result};

/// ufbx may take this much memory, and `MEMORY_PER_BYTE` more for each byte of the file.
const SPARE_MEMORY: usize = 256 << 20;
const MEMORY_PER_BYTE: usize = 200;
const MAX_MEMORY: usize = 3 << 30;
const MISSING_VERTEX: &str = "a face names a vertex that does not exist";

/// Reads no other file, and refuses what ufbx would by default repair.
fn load(bytes: &[u8], format: FileFormat, options: LoadOpts) -> Result<SceneRoot> {
    let memory_limit = MEMORY_PER_BYTE.saturating_mul(bytes.len()).saturating_add(SPARE_MEMORY);
    let allocator =
        || ufbx::AllocatorOpts { memory_limit: memory_limit.min(MAX_MEMORY), ..Default::default() };
    // An OBJ file may give normals or texture coordinates to only some faces, which ufbx takes for
    // bad indices. Those of vertices are checked below.
    let index_error_handling = match format {
        FileFormat::Obj => ufbx::IndexErrorHandling::NoIndex,
        _ => ufbx::IndexErrorHandling::AbortLoading,
    };
    let options = LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: format,
        ignore_animation: true,
        skip_mesh_parts: true,
        index_error_handling,
        ..options
    };
    let name = if format == FileFormat::Obj { "OBJ" } else { "FBX" };
    let invalid = |cause| Error::invalid("file", format!("it is not valid {name}: {cause}"));
    // ufbx's messages are not passed on, as they may quote the file.
    let scene = ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ErrorType::MemoryLimit | ErrorType::AllocationLimit | ErrorType::OutOfMemory => {
            Error::invalid("file", "it takes too much memory to read")
        }
        ErrorType::EmptyFile | ErrorType::TruncatedFile => invalid("it is truncated"),
        ErrorType::BadIndex => invalid(MISSING_VERTEX),
        ErrorType::UnsupportedVersion => invalid("its version is unknown: export it as FBX 7"),
        _ => invalid("it is truncated, corrupt or of another format"),
    })?;
    for mesh in &scene.meshes {
        if mesh.vertex_indices.iter().any(|&vertex| vertex as usize >= mesh.vertices.len()) {
            return Err(invalid(MISSING_VERTEX));
        }
    }
    let faults = [
        (WarningType::TruncatedArray, "an array is truncated"),
        (WarningType::MissingGeometryData, "a mesh lacks its vertices or faces"),
        (WarningType::DuplicateObjectId, "two objects have one id"),
    ];
    match faults.iter().find(|(warning, _)| scene.metadata.has_warning[*warning as usize]) {
        Some((_, cause)) => Err(invalid(cause)),
        None => Ok(scene),
    }
}
