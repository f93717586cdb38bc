//! Meshes to draw

use std::ffi::{CString, c_char};
use std::sync::Arc;

use shockfront::author::Slot;
use shockfront::drawing::{Mesh, Vertex};

use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{Buffer, lend, start_of};
use crate::boundary::registry::Registry;
use crate::boundary::{c_text, call};
use crate::{ShockAsset, ShockStatus, ShockVec3};

/// In place of a bond's id.
pub const SHOCK_NO_BOND: u32 = 4294967295;
const _: () = assert!(SHOCK_NO_BOND == Vertex::NO_BOND);

/// The triangles of all of an asset's fragments. End it with `shock_mesh_destroy`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockMesh {
    /// Never 0.
    pub id: u64,
}

struct StoredMesh {
    mesh: Mesh,
    /// With each one's name as C reads it.
    slots: Vec<(Slot, CString)>,
}

static MESHES: Registry<Arc<StoredMesh>> = Registry::new("mesh");

/// A corner of a mesh, in the graph's space. The corners of a triangle have the same fragment and bonds.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockVertex {
    /// Where it is while the object is whole.
    pub position: ShockVec3,
    /// Pointing out of the fragment.
    pub normal: ShockVec3,
    /// Texture coordinates.
    pub uv: [f32; 2],
    /// Red, green, blue and alpha.
    pub color: [f32; 4],
    /// The fragment that it moves with.
    pub fragment: u32,
    /// The bond that hides its face while intact, or `SHOCK_NO_BOND` on an outer face.
    pub bond: u32,
    /// The bond along an edge of its triangle, in a mesh with cracks, or `SHOCK_NO_BOND`.
    pub crack_bond: u32,
    /// How far it is from that edge.
    pub crack_distance: f32,
}

mirror!(
    ShockVertex =
        Vertex { position, normal, uv, color, fragment, bond, crack_bond, crack_distance }
);

/// The triangles of a mesh that have one material: one draw for all of a graph's instances.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockMeshPart {
    /// Where its indices start.
    pub first_index: u32,
    /// Their number.
    pub index_count: u32,
    /// Whether it has only inner faces, so that unbroken instances need not draw it.
    pub is_inner: bool,
    /// The name of its material slot. The cut faces of "Wood" have "Wood_inner".
    pub slot: *const c_char,
    /// The slot's base colour.
    pub color: [f32; 4],
    /// The base colour's image, as a PNG, JPEG, WebP or KTX2 file, or null.
    pub texture: *const u8,
    /// Its size in bytes.
    pub texture_size: usize,
}

/// Makes the mesh of an asset: of its own triangles, or else of its solids. `with_cracks` fills in each
/// vertex's `crack_bond`, at the cost of more triangles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_mesh_create(
    asset: ShockAsset,
    with_cracks: bool,
    mesh: *mut ShockMesh,
) -> ShockStatus {
    call(|| {
        output!(mesh, {
            let asset = asset.get()?.to_asset()?;
            let (mesh, slots) = Mesh::from_model(asset.graph(), asset.meshes())?;
            let mesh = if with_cracks { mesh.with_cracks()? } else { mesh };
            let names = Vec::from_iter(slots.iter().map(|slot| c_text(slot.name())));
            let slots = slots.into_iter().zip(names).collect();
            ShockMesh { id: MESHES.insert(Arc::new(StoredMesh { mesh, slots })) }
        })
    })
}

/// Ends a mesh's handle and its pointers.
#[unsafe(no_mangle)]
pub extern "C" fn shock_mesh_destroy(mesh: ShockMesh) -> ShockStatus {
    call(|| MESHES.remove(mesh.id).map(drop))
}

/// Gives a mesh's vertices. They last until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_mesh_vertices(
    mesh: ShockMesh,
    items: *mut *const ShockVertex,
    count: *mut usize,
) -> ShockStatus {
    call(|| lend(Mirror::of_list(&MESHES.get(mesh.id)?.mesh.vertices), items, count))
}

/// Gives a mesh's indices: three for each triangle, counter-clockwise from outside. They last until it
/// is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_mesh_indices(
    mesh: ShockMesh,
    items: *mut *const u32,
    count: *mut usize,
) -> ShockStatus {
    call(|| lend(&MESHES.get(mesh.id)?.mesh.indices, items, count))
}

/// Fills a buffer with a mesh's parts. Their pointers last until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_mesh_parts(
    mesh: ShockMesh,
    items: *mut ShockMeshPart,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| {
        let stored = MESHES.get(mesh.id)?;
        Buffer::new(items, capacity, count)?.fill(stored.mesh.parts.iter().map(|part| {
            let (slot, name) = &stored.slots[part.material as usize];
            let texture = slot.texture().unwrap_or_default();
            ShockMeshPart {
                first_index: part.indices.start,
                index_count: part.indices.end - part.indices.start,
                is_inner: part.is_inner,
                slot: name.as_ptr(),
                color: slot.color(),
                texture: start_of(texture),
                texture_size: texture.len(),
            }
        }))
    })
}
