//! Assets: graphs from arrays and from baked files

use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::sync::Arc;

use shockfront::author::Asset;
use shockfront::{Bond, Graph, Section, Solid};

use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{
    Buffer, array, convert_each, input, optional, optional_array, start_of,
};
use crate::boundary::registry::Registry;
use crate::boundary::{Failure, Outcome, c_text, call};
use crate::{ShockLimits, ShockMaterial, ShockStatus, ShockVec3};

/// A graph, with its fragments' meshes if it has any. It never changes, and any number of worlds
/// can share it. End it with `shock_asset_destroy`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockAsset {
    /// Never 0.
    pub id: u64,
}

pub(crate) struct StoredAsset {
    pub graph: Graph,
    /// `None` for a bare graph.
    pub with_meshes: Option<Asset>,
    warnings: CString,
}

static ASSETS: Registry<Arc<StoredAsset>> = Registry::new("asset");

impl ShockAsset {
    pub(crate) fn of_graph(graph: Graph) -> Self {
        let stored = StoredAsset { graph, with_meshes: None, warnings: CString::default() };
        Self { id: ASSETS.insert(Arc::new(stored)) }
    }

    pub(crate) fn of_asset(asset: Asset, warnings: impl IntoIterator<Item: Display>) -> Self {
        let lines: String = warnings.into_iter().map(|warning| format!("{warning}\n")).collect();
        let (graph, warnings) = (asset.graph().clone(), c_text(lines));
        Self {
            id: ASSETS.insert(Arc::new(StoredAsset { graph, with_meshes: Some(asset), warnings })),
        }
    }

    pub(crate) fn get(self) -> Outcome<Arc<StoredAsset>> {
        ASSETS.get(self.id)
    }
}

impl StoredAsset {
    /// A bare graph gets the meshes of its solids.
    pub(crate) fn to_asset(&self) -> Outcome<Asset> {
        Ok(self.with_meshes.clone().map_or_else(|| Asset::from_solids(self.graph.clone()), Ok)?)
    }
}

/// The face that two fragments share, in the graph's space.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ShockBond {
    /// One fragment's id.
    pub a: u32,
    /// The other fragment's id.
    pub b: u32,
    /// The centre of the face.
    pub centroid: ShockVec3,
    /// Its unit normal.
    pub normal: ShockVec3,
    /// Its area.
    pub area: f32,
}

/// The rectangle that has the same second moments, per unit of area, as a bond's face.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ShockSection {
    /// The unit direction of the longer side, or zero for a bond that is a square of its area.
    pub axis: ShockVec3,
    /// The length along the axis.
    pub long_side: f32,
    /// The length across it.
    pub short_side: f32,
}

/// A convex part of a fragment, for cover, shots, rubble and colliders.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockSolid {
    /// The fragment that it moves with.
    pub fragment: u32,
    /// It is their hull, in the graph's space.
    pub points: *const ShockVec3,
    /// From 4 to 4,096.
    pub point_count: usize,
}

impl ShockSolid {
    pub(crate) fn of(solid: &Solid) -> Self {
        let points = start_of(ShockVec3::of_list(&solid.points));
        Self { fragment: solid.fragment, points, point_count: solid.points.len() }
    }
}

/// A material for one bond of a graph, such as mortar.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockBondMaterial {
    /// The bond's id.
    pub bond: u32,
    /// Its material.
    pub material: ShockMaterial,
}

/// A graph as arrays. The id of a fragment or a bond is its position.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockGraphDef {
    /// Each fragment's centre.
    pub centers: *const ShockVec3,
    /// Each fragment's volume, without which pieces have no mass. It may be null.
    pub volumes: *const f32,
    /// Each fragment's material. It may be null.
    pub materials: *const ShockMaterial,
    /// The length of those three.
    pub fragment_count: usize,
    /// The bonds.
    pub bonds: *const ShockBond,
    /// Each bond's section, for stress. It may be null.
    pub sections: *const ShockSection,
    /// The length of those two.
    pub bond_count: usize,
    /// The fragments that are fixed to the world.
    pub anchors: *const u32,
    /// Their number.
    pub anchor_count: usize,
    /// The solids. A graph of solids and no bonds is level geometry.
    pub solids: *const ShockSolid,
    /// Their number.
    pub solid_count: usize,
    /// The bonds that have a material of their own.
    pub bond_materials: *const ShockBondMaterial,
    /// Their number.
    pub bond_material_count: usize,
    /// The finer fragments that take the place of crushed ones, with no bonds or anchors. It may be zeroed.
    pub finer: ShockAsset,
    /// For each of those, the fragment that it is part of, ascending.
    pub finer_parents: *const u32,
    /// Their number.
    pub finer_count: usize,
}

impl ShockGraphDef {
    unsafe fn build(&self) -> Outcome<Graph> {
        let bonds = array(self.bonds, self.bond_count, "bonds")?.iter().map(|bond| {
            let ShockBond { a, b, centroid, normal, area } = *bond;
            Bond { a, b, centroid: centroid.into(), normal: normal.into(), area }
        });
        let centers = array(self.centers, self.fragment_count, "centers")?;
        let mut graph = Graph::new(centers.iter().copied(), Vec::from_iter(bonds))?
            .with_anchors(array(self.anchors, self.anchor_count, "anchors")?.iter().copied())?;
        if let Some(volumes) = optional_array(self.volumes, self.fragment_count, "volumes")? {
            graph = graph.with_volumes(volumes)?;
        }
        if let Some(sections) = optional_array(self.sections, self.bond_count, "sections")? {
            graph = graph.with_sections(sections.iter().map(|section| {
                let (axis, sides) = (section.axis.into(), [section.long_side, section.short_side]);
                (axis != [0.0; 3]).then_some(Section { axis, sides })
            }))?;
        }
        if let Some(materials) = optional_array(self.materials, self.fragment_count, "materials")? {
            let materials = convert_each(materials, "fragment", |material| material.get_if_set())?;
            graph = graph.with_fragment_materials(materials)?;
        }
        let of_bonds = array(self.bond_materials, self.bond_material_count, "bond_materials")?;
        if !of_bonds.is_empty() {
            let convert = |entry: &ShockBondMaterial| Ok((entry.bond, entry.material.get()?));
            graph = graph.with_bond_materials(convert_each(of_bonds, "bond material", convert)?)?;
        }
        let solids =
            convert_each(array(self.solids, self.solid_count, "solids")?, "solid", |solid| {
                if solid.point_count > Solid::MAX_POINTS {
                    let cause = format!("there are more than {}", Solid::MAX_POINTS);
                    return Err(Failure::invalid("points", cause));
                }
                let points = array(solid.points, solid.point_count, "points")?;
                Ok(Solid::new(solid.fragment, points.iter().copied()))
            })?;
        if !solids.is_empty() {
            graph = graph.with_solids(solids)?;
        }
        let parents = array(self.finer_parents, self.finer_count, "finer_parents")?;
        if self.finer != ShockAsset::default() || !parents.is_empty() {
            graph = graph.with_finer(self.finer.get()?.graph.clone(), parents)?;
        }
        Ok(graph)
    }
}

/// Makes an asset of a copy of the arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_from_arrays(
    def: *const ShockGraphDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| output!(asset, ShockAsset::of_graph(input(def, "def")?.build()?)))
}

/// Reads the bytes of a baked `.shock` file. `limits` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_from_baked(
    bytes: *const u8,
    size: usize,
    limits: *const ShockLimits,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let limits = optional(limits, "limits")?.map(ShockLimits::get).unwrap_or_default();
        let read = Asset::from_bytes_within(array(bytes, size, "bytes")?, &limits)?;
        output!(asset, ShockAsset::of_asset(read, [""; 0]))
    })
}

/// Fills a buffer with an asset's baked file. One from arrays is given the meshes of its solids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_bake(
    asset: ShockAsset,
    items: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| Buffer::new(items, capacity, count)?.copy(&asset.get()?.to_asset()?.to_bytes()))
}

/// Makes a new asset of all of an asset's finer fragments, for the mesh and the colliders of their pieces.
/// It fails if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_finer(
    asset: ShockAsset,
    finer: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        output!(finer, {
            let stored = asset.get()?;
            let made = match &stored.with_meshes {
                Some(asset) => asset.finer().map(|finer| ShockAsset::of_asset(finer, [""; 0])),
                None => stored.graph.finer().cloned().map(ShockAsset::of_graph),
            };
            made.ok_or_else(|| Failure::invalid("asset", "it has no finer fragments"))?
        })
    })
}

/// Ends an asset's handle and its pointers. Worlds and meshes keep what they have taken from it.
#[unsafe(no_mangle)]
pub extern "C" fn shock_asset_destroy(asset: ShockAsset) -> ShockStatus {
    call(|| ASSETS.remove(asset.id).map(drop))
}

/// What an asset holds.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockAssetInfo {
    /// Each fragment's centre.
    pub centers: *const ShockVec3,
    /// Each fragment's volume, or null.
    pub volumes: *const f32,
    /// The length of those two.
    pub fragment_count: usize,
    /// The anchored fragments, ascending.
    pub anchors: *const u32,
    /// Their number.
    pub anchor_count: usize,
    /// The number of bonds.
    pub bond_count: usize,
    /// The number of solids.
    pub solid_count: usize,
    /// For each fragment of `shock_asset_finer`, the fragment that it is part of, ascending.
    pub finer_parents: *const u32,
    /// Their number, which is 0 if it has no finer fragments.
    pub finer_count: usize,
    /// What had to be guessed or left out in making it, a line for each, or empty text.
    pub warnings: *const c_char,
}

/// Describes an asset. The pointers last until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_info(
    asset: ShockAsset,
    info: *mut ShockAssetInfo,
) -> ShockStatus {
    call(|| {
        let asset = asset.get()?;
        let graph = &asset.graph;
        let described = ShockAssetInfo {
            centers: start_of(ShockVec3::of_list(graph.fragments())),
            volumes: start_of(graph.volumes().unwrap_or_default()),
            fragment_count: graph.fragments().len(),
            anchors: start_of(graph.anchors()),
            anchor_count: graph.anchors().len(),
            bond_count: graph.bonds().len(),
            solid_count: graph.solids().len(),
            finer_parents: start_of(graph.finer_parents()),
            finer_count: graph.finer_parents().len(),
            warnings: asset.warnings.as_ptr(),
        };
        output!(info, described)
    })
}

/// Fills a buffer with an asset's bonds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_bonds(
    asset: ShockAsset,
    items: *mut ShockBond,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| {
        Buffer::new(items, capacity, count)?.fill(asset.get()?.graph.bonds().iter().map(|bond| {
            let Bond { a, b, centroid, normal, area } = *bond;
            ShockBond { a, b, centroid: centroid.into(), normal: normal.into(), area }
        }))
    })
}

/// Fills a buffer with an asset's solids. Their points last until it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_solids(
    asset: ShockAsset,
    items: *mut ShockSolid,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    call(|| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.fill(asset.get()?.graph.solids().iter().map(ShockSolid::of))
    })
}

/// Gives the hash that saves and packets name an asset's graph by. It reads the whole graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_asset_hash(asset: ShockAsset, hash: *mut u64) -> ShockStatus {
    call(|| output!(hash, asset.get()?.graph.content_hash()))
}

/// Does now what the first shot or covered blast near each solid would wait for. It changes no result.
#[unsafe(no_mangle)]
pub extern "C" fn shock_asset_prepare_cover(asset: ShockAsset) -> ShockStatus {
    call(|| Ok(asset.get()?.graph.prepare_cover()?))
}
