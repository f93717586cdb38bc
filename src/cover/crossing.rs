//! Where a single line enters and leaves solids.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use smallvec::SmallVec;

use super::{Occluder, SPENT, bounded_vector};
use crate::graph::{Hull, HullPlanes};
use crate::math::bounds::Aabb;
use crate::math::vector::{self, Vec3, dot};
use crate::{ObjectId, RayHit, Scene};

/// Entries are kept as 1 over a share of the line. This stands for the infinite one of a line that
/// starts inside the solid.
pub(crate) const NEVER_ENTERS: f32 = (1_u128 << 100) as f32;

/// A shot's or a ray's segment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    pub start: Vec3,
    pub offset: Vec3,
    pub length: f32,
}

/// The stretch of a line that is inside one solid.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Crossing {
    pub object: ObjectId,
    pub hull: Hull,
    /// Where the line enters and leaves, as shares of its length.
    pub enter: f32,
    pub leave: f32,
    /// The normal of the face that the line enters by, in the object's space; `None` if it starts inside.
    pub normal: Option<Vec3>,
    /// The units of depth that the whole line would have in there.
    pub weight: f32,
}

impl Crossing {
    /// The depth that it adds to the line up to this share of its length.
    #[inline]
    pub(crate) fn depth_before(&self, share: f32) -> u32 {
        ((self.leave.min(share) - self.enter) * self.weight).min(SPENT as f32) as u32
    }

    /// Orders crossings along a line, the same whatever order they were found in.
    pub(crate) fn key(&self) -> impl Ord + use<> {
        (self.enter.to_bits(), self.object, self.hull.solid)
    }
}

impl Line {
    pub(crate) fn new(a: Vec3, b: Vec3) -> Self {
        let offset = bounded_vector(vector::sub(b, a));
        Self { start: a, offset, length: dot(offset, offset).sqrt() }
    }

    /// Appends its crossings of one object's solids.
    pub(crate) fn cross(
        &self,
        simd: Level,
        occluder: &Occluder,
        units_per_length: f32,
        crossings: &mut Vec<Crossing>,
    ) {
        let local = occluder.to_local.times(self.offset);
        dispatch!(simd, simd => {
            let mut near = SmallVec::<[Hull; 32]>::new();
            occluder.search(simd, &Aabb::point(local), |hull| near.push(*hull));
            for &hull in &near {
                let planes = occluder.solids.hulls().planes(&hull);
                if let Some((enter, leave, normal)) = stretch(simd, occluder, planes, local) {
                    let weight = self.length * occluder.units_within(&hull, planes, units_per_length);
                    crossings.push(Crossing { object: occluder.id, hull, enter, leave, normal, weight });
                }
            }
        });
    }

    /// A share of its length before which it meets none of the object's solids.
    pub(crate) fn share_before(&self, occluder: &Occluder) -> f32 {
        occluder.squared_distance().sqrt() / (1.001 * self.length).max(f32::MIN_POSITIVE)
    }

    /// The point at this share of its length, in the solid of a crossing in this scene.
    pub(crate) fn hit(&self, scene: &Scene, crossing: &Crossing, share: f32) -> Option<RayHit> {
        let (object, fragment) = (scene.object(crossing.object).ok()?, crossing.hull.fragment);
        let share = if share > 1.0 / NEVER_ENTERS { share } else { 0.0 };
        let backwards =
            || self.offset.map(|part| if part == 0.0 { 0.0 } else { -part / self.length });
        Some(RayHit {
            object: crossing.object,
            fragment,
            point: vector::add(self.start, vector::scale(self.offset, share)),
            normal: crossing
                .normal
                .map_or_else(backwards, |normal| object.placement.rotate(normal)),
            distance: self.length * share,
            material: scene.resolver(object).fragment(scene.graph(object.graph).ok()?, fragment),
        })
    }
}

/// Where a line with this offset in the occluder's space enters and leaves, and the normal there.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn stretch<S: Simd>(
    simd: S,
    occluder: &Occluder,
    hull: &HullPlanes,
    line: Vec3,
) -> Option<(f32, f32, Option<Vec3>)> {
    let (mut entry, mut exit, mut face) = (NEVER_ENTERS, 1.0_f32, None);
    for planes in &hull.eights {
        let ([x, y, z], facing) = occluder.slopes(simd, planes);
        let inverses = (x * line[0] + y * line[1]) + z * line[2];
        let entries = facing.select(inverses, f32x8::splat(simd, NEVER_ENTERS));
        let last = entries.reduce_min();
        if last < entry {
            (entry, face) = (last, Some((planes, entries.simd_eq(last).to_bitmask())));
        }
        exit = exit.max(facing.select(f32x8::splat(simd, 1.0), inverses).reduce_max());
        if entry <= exit {
            return None;
        }
    }
    let normal = face.map(|(planes, lanes)| planes.normal(lanes.trailing_zeros() as usize % 8));
    Some((1.0 / entry, 1.0 / exit, normal))
}
