//! How blasts throw rubble.

use bytemuck::{Pod, Zeroable};

use super::fixed::{self, CELL, CELL_BITS, Integer, MAX_SPEED, UNIT, UNIT_BITS, WORLD_EDGE};
use super::grid::Cursor;
use super::piece::{NEW, RESTING};
use super::{PackedRubble, RubbleSpace};
use crate::math::vector::{Vec3, per_axis};
use crate::math::wide::{self, widen};
use crate::{Falloff, Query};

/// Only a step's strongest blasts throw rubble.
pub(crate) const MAX_BLASTS: usize = 2048;
/// A piece feels only the strongest of those that reach it.
const MAX_BLASTS_PER_PIECE: usize = 8;
/// A lesser kick leaves a piece as it is.
const MIN_KICK: i32 = 2 * fixed::CELLS_PER_SECOND;
const MAX_SIGHT_STEPS: i32 = 64;
/// A line of sight may run this far under a floor.
const SIGHT_DEPTH: i32 = CELL / 4;
/// A blast this far into a floor or a ceiling is as if on it.
const BLAST_DEPTH: i32 = CELL / 2;

/// All that rubble needs of a query, in the world's units. A packet carries it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Blast {
    /// The same point, unless it is a capsule.
    pub ends: [Vec3; 2],
    pub falloff: Falloff,
    pub impulse: f32,
    pub layers: u32,
    pub has_cover: bool,
}

/// Lengths other than `start`, `low` and `high` are without their lowest `shift` bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedBlast {
    /// The [logarithm](fixed::logarithm) of its impulse. It is first, so blasts sort by it.
    strength: i32,
    /// The box round all that it reaches.
    pub low: [i32; 3],
    pub high: [i32; 3],
    start: [i32; 3],
    direction: [i32; 3],
    length: i32,
    inner: i32,
    outer: i32,
    shift: u32,
    has_cover: u32,
}

impl Blast {
    /// Those of a step's queries that push, and are not for one object. They are no more than a packet takes.
    pub(crate) fn among(queries: &[Query]) -> Vec<Self> {
        let pushing = queries.iter().filter(|query| query.impulse > 0.0 && query.object.is_none());
        let mut blasts = Vec::from_iter(pushing.filter_map(|query| {
            let (a, b, falloff) = query.region.axis_and_falloff()?;
            let (Query { impulse, layers, .. }, has_cover) = (*query, query.penetration.is_some());
            Some(Self { ends: [a, b], falloff, impulse, layers, has_cover })
        }));
        // The order of a step's queries must make no difference.
        blasts.sort_unstable_by_key(|blast| {
            std::cmp::Reverse((blast.numbers().map(f32::to_bits), blast.layers, blast.has_cover))
        });
        blasts.truncate(MAX_BLASTS);
        blasts
    }

    /// The impulse, the two radii and the two ends.
    pub(crate) fn numbers(&self) -> [f32; 9] {
        let ([[a, b, c], [d, e, f]], Falloff { min_radius, max_radius }) =
            (self.ends, self.falloff);
        [self.impulse, min_radius, max_radius, a, b, c, d, e, f]
    }

    pub(super) fn pack(&self, space: &RubbleSpace) -> PackedBlast {
        let [start, end] = self.ends.map(|end| space.point(widen(end)));
        let axis = per_axis(|axis| f64::from(end[axis] - start[axis]));
        let Falloff { min_radius, max_radius } = self.falloff;
        let [inner, outer] = [min_radius, min_radius.max(max_radius)]
            .map(|radius| ((f64::from(radius) / space.unit()) as i32).clamp(0, WORLD_EDGE));
        let length = wide::length(axis);
        let shift = ((length as u64 + outer as u64) | 1).ilog2().saturating_sub(UNIT_BITS - 1);
        PackedBlast {
            strength: fixed::logarithm((f64::from(self.impulse) / space.speed_unit()) as f32),
            low: per_axis(|axis| start[axis].min(end[axis]) - outer),
            high: per_axis(|axis| start[axis].max(end[axis]) + outer),
            start,
            direction: axis.map(|part| (part / length.max(1.0) * f64::from(UNIT)).round() as i32),
            length: (length as u64 >> shift) as i32,
            inner: inner >> shift,
            outer: outer >> shift,
            shift,
            has_cover: self.has_cover.into(),
        }
    }
}

impl PackedBlast {
    #[inline]
    pub(crate) fn touches(&self, low: [i32; 3], high: [i32; 3]) -> bool {
        (0..3).all(|axis| self.low[axis] <= high[axis] && low[axis] <= self.high[axis])
    }

    /// The piece's place from the nearest point of the axis, and the speed that it gets there.
    fn effect(&self, piece: &PackedRubble) -> ([i32; 3], i32) {
        let offset = per_axis(|axis| (piece.position[axis] - self.start[axis]) >> self.shift);
        let along = fixed::dot(offset, self.direction, UNIT_BITS).clamp(0, self.length);
        let away = fixed::add(offset, fixed::scale(self.direction, -along, UNIT_BITS));
        let left = (self.outer - fixed::length(away)).max(0);
        let severity = ((left << 8) / (self.outer - self.inner).max(1)).min(256);
        let full = fixed::power(self.strength + i32::from(piece.mobility));
        (away, ((full * severity) >> 8).min(MAX_SPEED))
    }
}

/// The velocity that blasts add to a piece.
pub(super) fn kick(piece: &PackedRubble, blasts: &[PackedBlast], cursor: &mut Cursor) -> [i32; 3] {
    let (mut total, mut felt) = ([0; 3], 0);
    for blast in blasts.iter().filter(|blast| blast.touches(piece.position, piece.position)) {
        let (away, speed) = blast.effect(piece);
        if speed < MIN_KICK || felt == MAX_BLASTS_PER_PIECE {
            continue;
        }
        felt += 1;
        // A new piece is still in the hole that it leaves.
        let has_cover = blast.has_cover != 0 && piece.flags & NEW == 0;
        if has_cover && !is_in_sight(piece.position, away, blast.shift, cursor) {
            continue;
        }
        let mut direction = match fixed::length(away) {
            0 => [0, UNIT, 0],
            distance => away.map(|part| (part * UNIT).over(distance)),
        };
        if piece.phase == RESTING {
            // The ground throws the blast back up.
            direction[1] = direction[1].max(UNIT / 2);
        }
        total = fixed::add(total, fixed::scale(direction, speed, UNIT_BITS));
    }
    total
}

/// Whether the line from a point back to a blast stays in free space.
fn is_in_sight(mut point: [i32; 3], away: [i32; 3], shift: u32, cursor: &mut Cursor) -> bool {
    let line = away.map(|part| -part << shift);
    let steps = ((fixed::largest(line) >> CELL_BITS) + 1).min(MAX_SIGHT_STEPS);
    let step = line.map(|part| part.over(steps));
    (1..steps).all(|done| {
        let before = point[1];
        point = fixed::limit(fixed::add(point, step), WORLD_EDGE);
        let gap = cursor.gap(point);
        let (floor, end) = (gap.floor(point), point[1] + step[1]);
        // The blast's own column is not looked at, since one on a wall would be inside it.
        let ends_near = (floor - BLAST_DEPTH..gap.ceiling + BLAST_DEPTH).contains(&end);
        before.min(point[1]) >= floor - SIGHT_DEPTH
            && before < gap.ceiling
            && (done + 1 < steps || ends_near)
    })
}
