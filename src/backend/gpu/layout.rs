//! The host's side of the structs and constants in the shaders. A test compares the two.

use bytemuck::{Pod, Zeroable};

use crate::math::vector::Vec3;

pub(super) const NONE: u32 = u32::MAX;
/// Blocks that one workgroup handles.
pub(super) const TILE: u32 = 64;
/// Blocks whose hits are counted together.
pub(super) const GROUP: u32 = 8;
/// In [`Query::detail`]: the device moves it into each object's space.
pub(super) const IN_WORLD: u32 = NONE - 1;
/// In [`Run::queries`]: the device finds them among the grid's blasts.
pub(super) const MATCHED: u32 = 1 << 31;
/// Fragments that one workgroup measures.
pub(super) const FRAGMENT_RUN: u32 = 64;
pub(super) const FRAGMENTS_PER_STEP: u32 = 32;
pub(super) const THREADS_PER_FRAGMENT: u32 = 4;
pub(super) const WALK_HEADER: u32 = 11;
/// The invocations that trace one block's lines, and the most roots of a tree of hulls.
pub(super) const COVER_THREADS: u32 = 128;
/// The workgroups that share a block of fragments whose surfaces are hit.
pub(super) const SURFACE_WORKGROUPS: u32 = 4;
/// What the surfaces stage leaves for each fragment: a count of lines, and where each ends.
pub(super) const SURFACE_WORDS: u32 = 1 + 3 * crate::cover::MAX_LINES;
/// The most children of a node, and the most levels of nodes above the hulls.
pub(super) const BRANCHES: u32 = 8;
pub(super) const MAX_LEVELS: u32 = 5;
/// The loop iterations that one block's lines may take, and what `cover/search.wgsl` counts.
pub(super) const COVER_BUDGET: u32 = 60_000;
pub(super) const OCCLUDER_ITERATIONS: u32 = 40;
pub(super) const STEP_ITERATIONS: u32 = 16;
pub(super) const ROUND_ITERATIONS: u32 = 48;
/// In [`Status::unfinished`]: some lines went over that budget.
pub(super) const GAVE_UP: u32 = 2;
/// The most fragments, and islands to begin with, of a graph whose objects a workgroup labels.
pub(super) const MAX_LABELS: u32 = 4000;
pub(super) const MAX_GRAPH_ISLANDS: u32 = 16;
/// Mesa 22 silently ends an invocation's loops after 65,535 iterations in all.
pub(super) const LOOP_BUDGET: u32 = 50_000;
/// The invocations in a workgroup of the stress solver.
pub(super) const SOLVE_THREADS: u32 = 128;
/// The [`Status`] is at the start of `work`.
pub(super) const STATUS_WORDS: u32 = size_of::<Status>() as u32 / 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Radial,
    Capsule,
    Directional,
    Blade,
    Spread,
    Shot,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(clippy::enum_variant_names, reason = "they mirror the shaders' names")]
pub(super) enum BondOrder {
    ById,
    ByPlace,
    ByList,
    ByHits,
}

/// What became of a question of the probe. Zero, as in a new buffer, means that it never ran.
pub(super) const ANSWERED: u32 = 1;
pub(super) const DECLINED: u32 = 2;

/// What the host learns of a batch's run. The shaders have a `STATUS_` constant for each field.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Status {
    pub count: u32,
    pub unfinished: u32,
    pub rounds: u32,
    pub declined: u32,
    pub redone: u32,
    pub unknown_kind: u32,
}

/// `pairs.wgsl` reads it a word at a time, so it has none of the padding that the struct has there.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Query {
    pub point: Vec3,
    pub min_radius: f32,
    pub other: Vec3,
    pub max_radius: f32,
    pub reach: f32,
    pub min_severity: f32,
    pub damage: f32,
    pub kind: u32,
    pub detail: u32,
}

/// An object's record. The shaders have an `OBJECT_` constant for each field.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Object {
    pub translation: Vec3,
    pub rotation: [f32; 4],
    pub scale: f32,
    pub page: u32,
    pub graph: u32,
}

/// The record of an object that takes damage.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DamageObject {
    pub object: Object,
    pub damage: DamageTarget,
    pub scaling: Scaling,
    pub anchors: u32,
    pub ids_by_place: u32,
}

/// Declares structs that the shaders have under the same names, and lists them for the test.
macro_rules! shared_structs {
    ($(struct $name:ident { $($field:ident: $type:ty,)+ })+) => {
        $(
            #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
            #[repr(C)]
            pub(super) struct $name {
                $(pub $field: $type,)+
            }
        )+

        /// Each struct's name and size, with its fields' names and offsets.
        #[cfg(test)]
        pub(super) const STRUCTS: &[(&str, usize, &[(&str, usize)])] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((stringify!($field), std::mem::offset_of!($name, $field))),+],
        )),+];
    };
}

shared_structs! {
    struct Batch {
        zero: u32,
        fenced: u32,
        serial: u32,
        pair_count: u32,
        run_count: u32,
        block_count: u32,
        direct_count: u32,
        first_blast: u32,
        blast_count: u32,
        masks: u32,
        declined: u32,
        block_pairs: u32,
        tile_starts: u32,
        group_counts: u32,
        matches: u32,
        queries: u32,
        runs: u32,
        pair_queries: u32,
        blast_cells: u32,
        walks: u32,
        fragment_runs: u32,
        direct: u32,
        breakables: u32,
        shares: u32,
    }

    struct Run {
        first_pair: u32,
        first_block: u32,
        object_and_order: u32,
        members: u32,
        queries: u32,
    }

    struct Pair {
        point: Vec3,
        min_radius: f32,
        axis: Vec3,
        max_radius: f32,
        low: Vec3,
        reach_squared: u32,
        high: Vec3,
        min_severity: f32,
        full_squared: f32,
        kind: u32,
        order: u32,
        first_block: u32,
        page: u32,
        graph: u32,
        members: u32,
        detail: u32,
        damage: f32,
        object: u32,
        reserved: [u32; 2],
    }

    struct Summary {
        count: u32,
        reserved: [u32; 2],
        starts: [u32; 1],
    }

    struct Hit {
        bond: u32,
        severity: f32,
    }

    struct Graph {
        bond_count: u32,
        fragment_count: u32,
        centres: u32,
        centroids: u32,
        normals: u32,
        ends: u32,
        face_distances: u32,
        areas: u32,
        boxes_by_id: u32,
        boxes_by_place: u32,
        ids_by_place: u32,
        edge_starts: u32,
        edges: u32,
        island_count: u32,
        islands: u32,
    }

    struct Edge {
        neighbour: u32,
        bond: u32,
        span: f32,
    }

    struct Walk {
        pair: u32,
        range: f32,
        steps_per_round: u32,
        fragments: u32,
        bonds: u32,
    }

    struct DamageTarget {
        page: u32,
        sums: u32,
        toughness: f32,
        per_area: u32,
        threshold: f32,
        strengths: u32,
        materials: u32,
        material_count: u32,
    }

    struct Scaling {
        area_scale: f32,
        toughness_kinds: u32,
    }

    struct BondMaterial {
        bond: u32,
        toughness: u32,
        per_area: u32,
        threshold: u32,
    }

    struct BondDamage {
        page: u32,
        sum: u32,
        units: u32,
        capacity: u32,
        filled: u32,
        bit: u32,
    }

    struct Breakable {
        record: u32,
        intact: u32,
        kept: u32,
    }

    struct Lines {
        to_world: u32,
        axis_squared: f32,
        places: u32,
        centres_of: u32,
        units_per_length: f32,
        occluders: u32,
        occluder_count: u32,
        surfaces: u32,
    }

    struct Surfaces {
        start: Vec3,
        min_radius: f32,
        axis: Vec3,
        max_radius: f32,
        radius: f32,
        radius_squared: f32,
        min_severity: f32,
        boxes: u32,
    }

    struct Occluder {
        origin: Vec3,
        widening: f32,
        low: Vec3,
        on_plane: f32,
        high: Vec3,
        resistance: f32,
        above: Vec3,
        object: u32,
        below: Vec3,
        only: u32,
        fragments: u32,
        resistances: u32,
        roots: u32,
        root_count: u32,
    }

    struct Node {
        low: Vec3,
        first: u32,
        high: Vec3,
        count: u32,
    }

    struct Solve {
        task: u32,
        model_page: u32,
        model: u32,
        state_page: u32,
        state: u32,
        workgroups: u32,
        first_iteration: u32,
        iterations: u32,
        stress_unit: f32,
        row_entries: u32,
        upload: u32,
        upload_entries: u32,
        set_up_stages: u32,
        set_up_stage_count: u32,
        stages: u32,
        stage_count: u32,
        longest_stage: u32,
        turn_phases: u32,
        sag_iterations: u32,
        springs: u32,
        faces: u32,
        spring_count: u32,
        forces: u32,
        ratings: u32,
    }

    struct Round {
        stage_count: u32,
        longest_stage: u32,
        dispatches_per_stage: u32,
    }

    struct Stage {
        phases: u32,
        phase_count: u32,
        workgroups: u32,
    }

    struct Phase {
        operation: u32,
        count: u32,
        to: u32,
        first: u32,
        source: u32,
        pairs: u32,
        starts: u32,
        listed: u32,
        removed: u32,
        added: u32,
        skipped: u32,
        numbers: u32,
        patched: u32,
        detail: u32,
        plus: u32,
        picks: u32,
    }

    struct StressResult {
        task: u32,
        spring: u32,
        utilisation: f32,
        detail: u32,
    }

    struct CompletionCounter {
        total: u32,
        passes: u32,
    }

    struct Question {
        operation: u32,
        a: f32,
        b: f32,
        c: f32,
    }

    struct Answer {
        value: u32,
        outcome: u32,
    }
}

#[cfg(test)]
thread_local! {
    /// Picks a mutant in shaders that a test has given some.
    pub(super) static MUTANT: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

/// The value of [`Batch::zero`].
pub(super) fn hidden_zero() -> u32 {
    #[cfg(test)]
    return MUTANT.get();
    #[cfg(not(test))]
    0
}

/// Appends `items` to `words`, and returns where they begin.
pub(super) fn append<T: Pod>(words: &mut Vec<u32>, items: impl IntoIterator<Item = T>) -> u32 {
    let start = words.len() as u32;
    for item in items {
        words.extend_from_slice(bytemuck::cast_slice(&[item]));
    }
    start
}

/// [`append`] for a list that is laid out already.
pub(super) fn append_slice<T: Pod>(words: &mut Vec<u32>, items: &[T]) -> u32 {
    let start = words.len() as u32;
    words.extend_from_slice(bytemuck::cast_slice(items));
    start
}

/// The size of `count` values of `T` on the device.
pub(super) fn bytes_of<T>(count: impl TryInto<u64>) -> u64 {
    count.try_into().unwrap_or(u64::MAX).saturating_mul(size_of::<T>() as u64)
}
