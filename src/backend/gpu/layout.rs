//! The host's side of the structs and constants in the shaders. A test compares the two.

use bytemuck::{Pod, Zeroable};

use crate::math::vector::Vec3;

pub(super) const NONE: u32 = u32::MAX;
/// Blocks that one workgroup handles.
pub(super) const TILE: u32 = 64;
/// Fragments that one workgroup measures.
pub(super) const FRAGMENT_RUN: u32 = 64;
pub(super) const FRAGMENTS_PER_STEP: u32 = 32;
pub(super) const THREADS_PER_FRAGMENT: u32 = 4;
pub(super) const WALK_HEADER: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Radial,
    Capsule,
    Directional,
    Blade,
    Spread,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(clippy::enum_variant_names, reason = "they mirror the shaders' names")]
pub(super) enum BondOrder {
    ById,
    ByPlace,
    ByList,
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
        pair_count: u32,
        block_count: u32,
        masks: u32,
        declined: u32,
        block_starts: u32,
        tile_starts: u32,
        walks: u32,
        fragment_runs: u32,
        attacks: u32,
        blow_count: u32,
    }

    struct Pair {
        point: Vec3,
        min_radius: f32,
        axis: Vec3,
        max_radius: f32,
        low: Vec3,
        reach_squared: u32,
        high: Vec3,
        least_severity: f32,
        full_squared: f32,
        kind: u32,
        route: u32,
        first_block: u32,
        page: u32,
        graph: u32,
        members: u32,
        detail: u32,
    }

    struct Summary {
        hit_count: u32,
        unfinished: u32,
        redone_bonds: u32,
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
        id: u32,
        page: u32,
        sums: u32,
        toughness: f32,
        per_area: u32,
        threshold: f32,
        overrides: u32,
        override_count: u32,
    }

    struct BondStrength {
        bond: u32,
        toughness: f32,
        threshold: f32,
    }

    struct BondDamage {
        page: u32,
        sum: u32,
        units: u32,
        capacity: u32,
        bond: u32,
        victim: u32,
    }

    struct Question {
        operation: u32,
        a: f32,
        b: f32,
        c: f32,
    }

    struct Answer {
        value: u32,
        guard_tripped: u32,
    }
}

/// Appends `items` to `words`, and returns where they begin.
pub(super) fn append<T: Pod>(words: &mut Vec<u32>, items: impl IntoIterator<Item = T>) -> u32 {
    let start = words.len() as u32;
    for item in items {
        words.extend_from_slice(bytemuck::cast_slice(&[item]));
    }
    start
}

/// The size of `count` values of `T` on the device.
pub(super) fn bytes_of<T>(count: impl TryInto<u64>) -> u64 {
    count.try_into().unwrap_or(u64::MAX).saturating_mul(size_of::<T>() as u64)
}
