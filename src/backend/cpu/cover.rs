//! Traces the lines from one query to a block of bonds together. They are close, so one search finds
//! the solids for all of them, and they share an origin, so a plane is set up once for all of them.

use fearless_simd::{Level, dispatch, f32x8, i32x8, mask32x8, prelude::*, u32x8};

use super::lanes::{GROUPS, LANES, Lanes};
use crate::ObjectId;
use crate::backend::Shielded;
use crate::cover::{
    LARGEST, Lines, Matrix, NEVER_ENTERS, Occluder, Occluders, SMALLEST, SPENT, Shaft,
};
use crate::graph::{BLOCK, Hull, VectorBlock, Word};
use crate::math::bits::ones;
use crate::math::bounds::Aabb;
use crate::math::vector::{Vec3, per_axis};

/// A block's lines.
struct Packet<S: Simd> {
    lengths: [f32x8<S>; GROUPS],
    depths: [i32x8<S>; GROUPS],
    /// The lanes that are wanted and not yet spent.
    live: u32,
}

/// Up to a block of lines along the world's axes, each to some fragment.
pub(super) struct LineBlock {
    lines: VectorBlock,
    fragments: [u32; BLOCK],
    pub len: usize,
}

impl Default for LineBlock {
    fn default() -> Self {
        Self { lines: VectorBlock([[0.0; BLOCK]; 3]), fragments: [0; BLOCK], len: 0 }
    }
}

impl LineBlock {
    #[inline]
    pub(super) fn push(&mut self, line: Vec3, fragment: u32) {
        (0..3).for_each(|axis| self.lines.0[axis][self.len] = line[axis]);
        self.fragments[self.len] = fragment;
        self.len += 1;
    }
}

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct Tracer {
    hulls: Vec<Hull>,
}

impl Tracer {
    /// Multiplies the severities in the given lanes of a block of places by what cover leaves of
    /// them.
    #[inline(always)]
    pub(super) fn shield<S: Simd>(
        &mut self,
        simd: S,
        pair: &Shielded,
        Word { index: block, members: lanes }: Word,
        severities: &mut [f32; BLOCK],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let centroids = &pair.graph.sorted.blocks.centroids[block as usize];
                let mut world = [Lanes::splat(simd, [0.0; 3]); GROUPS];
                for (group, line) in world.iter_mut().enumerate() {
                    *line = lines_to(simd, &pair.lines, Lanes::load(simd, centroids, group));
                }
                let depths =
                    self.trace(simd, pair.occluders, pair.units_per_length, (world, lanes), None);
                for (severity, depth) in
                    severities.as_chunks_mut::<LANES>().0.iter_mut().zip(depths)
                {
                    let left: f32x8<S> = (i32x8::splat(simd, SPENT as i32) - depth).to_float();
                    (f32x8::load_array_ref(simd, severity) * (left * (1.0 / SPENT as f32)))
                        .store_slice(severity);
                }
            },
        );
    }

    /// The depth of each line of a block that is not empty. If their fragments are those of `object`,
    /// none shields its own lines.
    #[inline(never)]
    pub(super) fn depths(
        &mut self,
        simd: Level,
        occluders: Occluders,
        units_per_length: f32,
        block: &LineBlock,
        object: Option<ObjectId>,
    ) -> [u32; BLOCK] {
        let (lanes, except) =
            (u32::MAX >> (BLOCK - block.len), object.map(|id| (id, &block.fragments)));
        let mut found = [0; BLOCK];
        dispatch!(simd, simd => {
            let mut world = [Lanes::splat(simd, [0.0; 3]); GROUPS];
            for (group, line) in world.iter_mut().enumerate() {
                *line = Lanes::load(simd, &block.lines, group);
            }
            let depths = self.trace(simd, occluders, units_per_length, (world, lanes), except);
            for (found, depths) in found.chunks_mut(LANES).zip(depths) {
                depths.store_slice(found);
            }
        });
        found.map(i32::cast_unsigned)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn trace<S: Simd>(
        &mut self,
        simd: S,
        occluders: Occluders,
        units_per_length: f32,
        (world, lanes): ([Lanes<S>; GROUPS], u32),
        except: Option<(ObjectId, &[u32; BLOCK])>,
    ) -> [i32x8<S>; GROUPS] {
        let (lengths, depths) =
            ([f32x8::splat(simd, 0.0); GROUPS], [i32x8::splat(simd, 0); GROUPS]);
        let mut packet = Packet { lengths, depths, live: lanes };
        for (length, line) in packet.lengths.iter_mut().zip(world) {
            *length = line.dot(line).sqrt();
        }
        let shaft = Shaft::new([0.0; 3], &ends_of(simd, &world, lanes), 0.0);
        for (occluders, boxes) in occluders.occluders.chunks(8).zip(occluders.boxes) {
            for occluder in ones(shaft.touches_each(simd, boxes)).map(|at| &occluders[at as usize])
            {
                let mut local = world;
                local.iter_mut().for_each(
                    #[inline(always)]
                    |line| *line = times(simd, &occluder.to_local, *line),
                );
                self.hulls.clear();
                occluder.search(simd, &ends_of(simd, &local, packet.live), |hull| {
                    self.hulls.push(*hull)
                });
                let fragments =
                    except.filter(|&(id, _)| id == occluder.id).map(|(_, fragments)| fragments);
                for hull in &self.hulls {
                    let except = fragments.map_or(0, |ids| lanes_with(simd, ids, hull.fragment));
                    packet.cross(simd, &local, occluder, hull, except, units_per_length);
                    if packet.live == 0 {
                        return packet.depths;
                    }
                }
            }
        }
        packet.depths
    }
}

impl<S: Simd> Packet<S> {
    /// Adds one solid's depth to the live lanes but those of `except`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn cross(
        &mut self,
        simd: S,
        lines: &[Lanes<S>; GROUPS],
        occluder: &Occluder,
        hull: &Hull,
        except: u32,
        units_per_length: f32,
    ) {
        let one = f32x8::splat(simd, 1.0);
        let (mut entries, mut exits) = ([f32x8::splat(simd, NEVER_ENTERS); GROUPS], [one; GROUPS]);
        let all_planes = occluder.solids.hulls().planes(hull);
        let (mut inside, mut unused) = (self.live & !except, all_planes.count);
        for planes in &all_planes.eights {
            let ([x, y, z], facing) = occluder.slopes(simd, planes);
            let slopes = [x.to_array(), y.to_array(), z.to_array()];
            let facing = facing.to_bitmask() as u32;
            let slope = |lane: u32| per_axis(|axis| slopes[axis][lane as usize % LANES]);
            for lane in ones(facing) {
                let slope = Lanes::splat(simd, slope(lane));
                for (entry, line) in entries.iter_mut().zip(lines) {
                    *entry = entry.min(slope.dot(*line));
                }
            }
            for lane in ones(!facing & ((1 << unused.min(8)) - 1)) {
                let slope = Lanes::splat(simd, slope(lane));
                for (exit, line) in exits.iter_mut().zip(lines) {
                    *exit = exit.max(slope.dot(*line));
                }
            }
            let mut open = 0;
            for group in 0..GROUPS {
                open |=
                    (entries[group].simd_gt(exits[group]).to_bitmask() as u32) << (group * LANES);
            }
            (inside, unused) = (inside & open, unused.saturating_sub(8));
            if inside == 0 {
                return;
            }
        }
        let (units, spent) =
            (occluder.units_within(hull, all_planes, units_per_length), SPENT as i32);
        for (group, inside) in inside.to_le_bytes().into_iter().enumerate() {
            let share = one / exits[group] - one / entries[group];
            let depth = share * (self.lengths[group] * units);
            let depth =
                mask32x8::from_bitmask(simd, inside.into()).select(depth, f32x8::splat(simd, 0.0));
            let total = self.depths[group]
                + depth.min(f32x8::splat(simd, spent as f32)).to_int::<i32x8<S>>();
            self.depths[group] = total.min(i32x8::splat(simd, spent));
            self.live &= !((total.simd_ge(spent).to_bitmask() as u32) << (group * LANES));
        }
    }
}

/// [`Lines::to`] for eight points.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn lines_to<S: Simd>(simd: S, lines: &Lines, points: Lanes<S>) -> Lanes<S> {
    match *lines {
        Lines::FromPoint { origin, ref to_world } => {
            times(simd, to_world, bounded(simd, points - Lanes::splat(simd, origin)))
        }
        Lines::AlongAxis { start, axis, world_axis } => {
            let (axis, [x, y, z]) = (Lanes::splat(simd, axis), world_axis);
            let t = (points - Lanes::splat(simd, start)).dot(axis) / axis.dot(axis);
            let t = t.simd_lt(SMALLEST).select(f32x8::splat(simd, 0.0), t);
            let t = t.simd_gt(1.0).select(f32x8::splat(simd, 1.0), t);
            bounded(simd, Lanes([t * x, t * y, t * z]))
        }
    }
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn times<S: Simd>(simd: S, &Matrix([x, y, z]): &Matrix, v: Lanes<S>) -> Lanes<S> {
    let (x, y, z) = (Lanes::splat(simd, x), Lanes::splat(simd, y), Lanes::splat(simd, z));
    bounded(simd, Lanes([x.dot(v), y.dot(v), z.dot(v)]))
}

/// [`bounded_vector`](crate::cover::bounded_vector) for eight vectors.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn bounded<S: Simd>(simd: S, Lanes(mut parts): Lanes<S>) -> Lanes<S> {
    let [x, y, z] = parts;
    let fits = x.abs().simd_le(LARGEST) & y.abs().simd_le(LARGEST) & z.abs().simd_le(LARGEST);
    for part in &mut parts {
        *part = (fits & part.abs().simd_ge(SMALLEST)).select(*part, f32x8::splat(simd, 0.0));
    }
    Lanes(parts)
}

/// The box round the ends of the lines in these lanes.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn ends_of<S: Simd>(simd: S, lines: &[Lanes<S>; GROUPS], lanes: u32) -> Aabb {
    let mut ends = Aabb::EMPTY;
    for axis in 0..3 {
        let (mut low, mut high) = (f32x8::splat(simd, LARGEST), f32x8::splat(simd, -LARGEST));
        for (line, lanes) in lines.iter().zip(lanes.to_le_bytes()) {
            let wanted = mask32x8::from_bitmask(simd, lanes.into());
            low = wanted.select(low.min(line.0[axis]), low);
            high = wanted.select(high.max(line.0[axis]), high);
        }
        (ends.min[axis], ends.max[axis]) = (low.reduce_min(), high.reduce_max());
    }
    ends
}

#[inline(always)]
fn lanes_with<S: Simd>(simd: S, ids: &[u32; BLOCK], id: u32) -> u32 {
    let mut lanes = 0;
    for (group, ids) in ids.as_chunks::<LANES>().0.iter().enumerate() {
        lanes |=
            (u32x8::load_array_ref(simd, ids).simd_eq(id).to_bitmask() as u32) << (group * LANES);
    }
    lanes
}
