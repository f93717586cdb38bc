//! Fracture

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use shockfront::author::{Fracture, Mesh, Pattern, Slot, Vertex};
use shockfront::{Error, Graph};

use crate::boundary::pointers::{
    UserData, array, convert_each, input, optional_array, text, variant,
};
use crate::boundary::{Outcome, call, call_back};
use crate::threads::on_authoring_threads;
use crate::{ShockAsset, ShockMaterial, ShockOptionalFloat, ShockStatus, ShockVec3};

/// How a shape breaks.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockPatternKind {
    /// Chunks of about one size, as of stone.
    Voronoi = 0,
    /// Chunks, three in four of them within `radius` of the point `vector`.
    Cluster = 1,
    /// Cracks that run out from the point `vector` and round it, as in glass.
    Web = 2,
    /// Long, thin pieces along the grain `vector`.
    Splinters = 3,
    /// Running bond, of bricks whose whole size is `vector`.
    Bricks = 4,
    /// Parallel slabs across the normal `vector`.
    Slices = 5,
}

/// A pattern and its numbers, in the shape's space.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockPattern {
    /// Which pattern.
    pub kind: MaybeUninit<ShockPatternKind>,
    /// Each kind says what this is.
    pub vector: ShockVec3,
    /// Only a cluster has one.
    pub radius: f32,
}

impl ShockPattern {
    unsafe fn get(&self) -> Outcome<Pattern> {
        let vector = self.vector.into();
        Ok(match variant(&self.kind, ShockPatternKind::Slices, "pattern")? {
            ShockPatternKind::Voronoi => Pattern::Voronoi,
            ShockPatternKind::Cluster => Pattern::Cluster { point: vector, radius: self.radius },
            ShockPatternKind::Web => Pattern::Web { point: vector },
            ShockPatternKind::Splinters => Pattern::Splinters { grain: vector },
            ShockPatternKind::Bricks => Pattern::Bricks { size: vector },
            ShockPatternKind::Slices => Pattern::Slices { normal: vector },
        })
    }
}

/// What to do with the parts of a mesh that have more of one material slot than of any other.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockSlotRule {
    /// The slot's name, in any case.
    pub name: *const c_char,
    /// Their material. If it sets nothing, they have any preset that the name stands for.
    pub material: ShockMaterial,
    /// With this, they have pieces about so wide, in the pattern below.
    pub piece_size: ShockOptionalFloat,
    /// Their pattern.
    pub pattern: ShockPattern,
}

/// Takes the share of a fracture that is done, from 0 to 1, on any of its threads.
pub type ShockProgressFn = Option<unsafe extern "C" fn(user: *mut c_void, share: f32)>;

/// How to fracture. The same options give the same bits on every machine and at every thread count.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockFractureDef {
    /// The number of cells; 0 means 32.
    pub pieces: u32,
    /// In place of a number: as many cells as leave them about this wide.
    pub piece_size: ShockOptionalFloat,
    /// Chooses one of the many ways to lay the pattern.
    pub seed: u64,
    /// The pattern.
    pub pattern: ShockPattern,
    /// The height of the bumps on cut faces.
    pub roughness: f32,
    /// Makes each open part of a mesh a shell of this thickness.
    pub thickness: ShockOptionalFloat,
    /// How far a mesh's solids may stand from its surface.
    pub fit: ShockOptionalFloat,
    /// Anchors the fragments that reach down to this height along y.
    pub anchors_below: ShockOptionalFloat,
    /// Leaves out the solids, for a game that needs no cover, shots or colliders.
    pub without_solids: bool,
    /// For each finer level, about how many finer fragments each fragment of the level before has.
    pub finer_pieces: *const u32,
    /// The number of those levels.
    pub finer_level_count: usize,
    /// Materials and patterns by slot.
    pub slot_rules: *const ShockSlotRule,
    /// Their number.
    pub slot_rule_count: usize,
    /// How many threads to start for the length of the call; 0 means one for each core.
    pub threads: u32,
    /// It may be null.
    pub progress: ShockProgressFn,
    /// Handed to `progress`, only during the call.
    pub user: *mut c_void,
}

impl ShockFractureDef {
    /// `shape` runs on the fracture's threads, since reading a model shares its work too.
    unsafe fn build(
        &self,
        shape: impl FnOnce() -> Outcome<Fracture> + Send,
    ) -> Outcome<ShockAsset> {
        let rules = array(self.slot_rules, self.slot_rule_count, "slot_rules")?;
        let rules = convert_each(rules, "slot rule", |rule| {
            let name = text(rule.name, "name")?;
            Ok((name, rule.material.get_if_set()?, rule.piece_size.get(), rule.pattern.get()?))
        })?;
        let finer = array(self.finer_pieces, self.finer_level_count, "finer_pieces")?;
        if finer.len() >= Graph::MAX_LEVELS {
            return Err(Error::Limit { name: "levels", limit: Graph::MAX_LEVELS }.into());
        }
        let Self { pieces, seed, roughness, without_solids, progress, .. } = *self;
        let Self { piece_size, thickness, fit, anchors_below, .. } = self;
        let (pattern, user) = (self.pattern.get()?, UserData(self.user));
        on_authoring_threads(self.threads, || {
            let mut recipe =
                shape()?.with_seed(seed).with_pattern(pattern).with_roughness(roughness);
            if pieces != 0 {
                recipe = recipe.with_pieces(pieces as usize);
            }
            if let Some(size) = piece_size.get() {
                recipe = recipe.with_piece_size(size);
            }
            if let Some(thickness) = thickness.get() {
                recipe = recipe.with_thickness(thickness);
            }
            if let Some(fit) = fit.get() {
                recipe = recipe.with_fit(fit);
            }
            if without_solids {
                recipe = recipe.without_solids();
            }
            for &pieces in finer {
                recipe = recipe.with_finer(pieces as usize);
            }
            for &(name, _, size, pattern) in &rules {
                if let Some(size) = size {
                    recipe = recipe.with_slot(name, pattern, size);
                }
            }
            let mut fractured = recipe.build_with_progress(|share| {
                if let Some(progress) = progress {
                    call_back(|| progress(user.get(), share));
                }
            })?;
            if rules.iter().any(|(_, material, ..)| material.is_some()) {
                fractured = fractured.with_materials(|slot| {
                    let is_slot = |name: &str| name.trim().eq_ignore_ascii_case(slot.trim());
                    rules.iter().find_map(|(name, material, ..)| material.filter(|_| is_slot(name)))
                })?;
            }
            if let Some(height) = anchors_below.get() {
                fractured = fractured.with_anchors_below(height)?;
            }
            Ok(ShockAsset::of_asset(fractured.to_asset(), fractured.warnings()))
        })
    }
}

/// Triangles to fracture, counter-clockwise from outside. They may be concave, hollow, open or overlapping.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockTriangles {
    /// Each vertex's position.
    pub positions: *const ShockVec3,
    /// Each vertex's unit normal. It may be null, for flat shading.
    pub normals: *const ShockVec3,
    /// Two texture coordinates for each vertex. It may be null.
    pub uvs: *const f32,
    /// Linear red, green, blue and alpha for each vertex. It may be null.
    pub colors: *const f32,
    /// The number of vertices.
    pub vertex_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
    /// The number of triangles.
    pub triangle_count: usize,
    /// The name of their material slot, which comes back in `ShockMeshPart`. It may be null.
    pub slot: *const c_char,
}

impl ShockTriangles {
    unsafe fn get(&self) -> Outcome<Mesh> {
        let count = self.vertex_count;
        let positions = array(self.positions, count, "positions")?;
        let triangles = array(self.indices.cast::<[u32; 3]>(), self.triangle_count, "indices")?;
        let mut mesh = Mesh::new("", positions.iter().copied(), triangles.iter().copied())?;
        let normals = optional_array(self.normals, count, "normals")?;
        let uvs = optional_array(self.uvs.cast::<[f32; 2]>(), count, "uvs")?;
        let colors = optional_array(self.colors.cast::<[f32; 4]>(), count, "colors")?;
        if normals.is_some() || uvs.is_some() || colors.is_some() {
            let plain = Vertex::default();
            mesh = mesh.with_vertices(Vec::from_iter((0..count).map(|at| Vertex {
                normal: normals.map_or(plain.normal, |normals| normals[at].into()),
                uv: uvs.map_or(plain.uv, |uvs| uvs[at]),
                color: colors.map_or(plain.color, |colors| colors[at]),
                ..plain
            })))?;
        }
        if !self.slot.is_null() {
            let slot = Slot::new(text(self.slot, "slot")?, [1.0; 4]);
            mesh = mesh.with_slots([slot], vec![0; triangles.len()])?;
        }
        Ok(mesh)
    }
}

/// Fractures a box that is centred on the origin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fracture_box(
    half_extents: ShockVec3,
    def: *const ShockFractureDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| output!(asset, input(def, "def")?.build(|| Ok(Fracture::cuboid(half_extents)))?))
}

/// Fractures the convex hull of some points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fracture_hull(
    points: *const ShockVec3,
    point_count: usize,
    def: *const ShockFractureDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let points = array(points, point_count, "points")?.iter().copied();
        output!(asset, input(def, "def")?.build(|| Ok(Fracture::hull(points)))?)
    })
}

/// Fractures the solid that some lists of triangles enclose together: one list for each material slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fracture_mesh(
    lists: *const ShockTriangles,
    list_count: usize,
    def: *const ShockFractureDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let meshes = convert_each(array(lists, list_count, "lists")?, "list", |list| list.get())?;
        output!(asset, input(def, "def")?.build(|| Ok(Fracture::mesh(&meshes)))?)
    })
}

/// Fractures the model in a `.glb` or `.gltf` file, and keeps its textures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fracture_file(
    path: *const c_char,
    def: *const ShockFractureDef,
    asset: *mut ShockAsset,
) -> ShockStatus {
    call(|| {
        let path = text(path, "path")?;
        output!(asset, input(def, "def")?.build(|| Ok(Fracture::mesh(&Mesh::from_file(path)?)))?)
    })
}
