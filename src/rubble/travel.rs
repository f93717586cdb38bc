//! A piece's centre on its way through the grid, and the plane that it finds under itself.
//!
//! The centre only ever steps between gaps that adjoin, so no speed takes it through a solid.

use super::PackedRubble;
use super::fixed::{self, CELL, CELL_BITS, CELLS_PER_SECOND, Integer, UNIT, WORLD_EDGE};
use super::grid::{Cursor, Gap, SLOPE_BITS};
use super::piece::WAS_FREE;
use super::tick::Rules;
use super::tumble::Plane;

/// A centre climbs a step this high, and is inside a solid only when it is deeper than this.
const LIP: i32 = CELL / 16;
/// A piece looks this many cells round for a way out of a solid.
const MAX_WAY_OUT: i32 = 4;
/// How fast a piece works its way out of a solid, or up or down through a heap.
pub(super) const RISE_SPEED: i32 = 32 * CELLS_PER_SECOND;
/// A piece that is pressed against a wall, or has just left a solid, moves off at this speed.
const NUDGE: i32 = 2 * CELLS_PER_SECOND;
/// A new piece that is faster than this goes on through the wall that it came from.
const PIERCING_SPEED: i32 = 8 * CELLS_PER_SECOND;
/// The 65,536ths of its speed that a piece loses in flying its own thickness.
const AIR_DRAG: i32 = 20;
/// Slopes here have 8 fractional bits.
const MAX_SLOPE: i32 = 2 << 8;
/// Where a heap is too steep, a piece meets a plane of this slope and friction.
const SLIDING_SLOPE: i32 = 1 << 8;
const SLIDING_FRICTION: i32 = 1 << 5;
const SIDES: [(usize, i32); 4] = [(0, 1), (0, -1), (2, 1), (2, -1)];

/// What is under a piece that may touch it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ground {
    pub plane: Plane<i32>,
    /// The highest that the centre may be lifted to in this tick.
    pub highest: i32,
    pub ceiling: i32,
    pub is_heap: bool,
    /// Whether it is a heap, or an edge, that is past the angle of repose.
    pub is_steep: bool,
}

/// How far a velocity goes in a tick.
#[inline]
pub(super) fn distance(velocity: i32, rules: &Rules) -> i32 {
    velocity.times(rules.time, 12)
}

#[inline]
pub(super) fn is_inside(point: [i32; 3], gap: &Gap) -> bool {
    point[1] < gap.floor(point) - LIP
}

/// Moves a piece that is in free space. Returns its gap then, and the speed at which it met a wall.
#[inline(always)]
pub(super) fn fly(
    piece: &mut PackedRubble,
    mut gap: Gap,
    rules: &Rules,
    cursor: &mut Cursor,
) -> (Gap, i32) {
    let (mut velocity, mut point, mut impact) = (fixed::widen(piece.velocity), piece.position, 0);
    let path = velocity.map(|part| distance(part, rules));
    // Air slows a piece as it would stone of its thickness, so sheets fly less far than blocks.
    let depth = if piece.reach() > 0 { i32::from(piece.thickness).max(1) } else { piece.radius() };
    let drag = (AIR_DRAG * fixed::largest(path) / depth).min(1 << 14);
    velocity = fixed::add(velocity, fixed::scale(velocity, -drag, 16));
    let cells = path[0].abs().max(path[2].abs()) >> CELL_BITS;
    let halvings = i32::BITS - cells.leading_zeros();
    let mut step = path.map(|part| part >> halvings);
    for _ in 0..1 << halvings {
        if !advance_along::<0>(&mut point, step[0], &mut gap, cursor) {
            (impact, step[0]) = (impact.max(rebound(&mut velocity, 0, rules)), 0);
        }
        if !advance_along::<2>(&mut point, step[2], &mut gap, cursor) {
            (impact, step[2]) = (impact.max(rebound(&mut velocity, 2, rules)), 0);
        }
        point[1] = (point[1] + step[1]).max(gap.floor(point)).max(gap.span.bottom);
        if point[1] >= gap.ceiling {
            point[1] = gap.ceiling - 1;
            if velocity[1] > 0 {
                impact = impact.max(rebound(&mut velocity, 1, rules));
            }
        }
    }
    (piece.position, piece.velocity) = (fixed::limit(point, WORLD_EDGE), fixed::narrow(velocity));
    (gap, impact)
}

/// Moves a centre by up to a cell along a level axis, unless a wall is in the way.
#[inline(always)]
fn advance_along<const AXIS: usize>(
    point: &mut [i32; 3],
    step: i32,
    gap: &mut Gap,
    cursor: &mut Cursor,
) -> bool {
    let mut next = *point;
    next[AXIS] += step;
    if next[AXIS] >> CELL_BITS != point[AXIS] >> CELL_BITS {
        // The two gaps must adjoin where the centre crosses from one column to the other.
        let mut edge = *point;
        edge[AXIS] = next[AXIS].clamp(point[AXIS] & -CELL, point[AXIS] | (CELL - 1));
        edge[1] = point[1].max(gap.floor(edge)).min(gap.ceiling - 1);
        next[1] = edge[1];
        let beyond = cursor.gap(next);
        if is_inside(edge, &beyond) {
            return false;
        }
        *gap = beyond;
    }
    *point = [next[0], next[1].max(gap.floor(next)).min(gap.ceiling - 1), next[2]];
    true
}

/// Off a wall or a ceiling, which also slows the piece along itself. Returns the speed of the blow.
#[inline(always)]
fn rebound(velocity: &mut [i32; 3], axis: usize, rules: &Rules) -> i32 {
    let speed = velocity[axis];
    let loss = speed.abs().times(rules.friction, 9);
    *velocity = velocity.map(|part| part - part.within(loss));
    velocity[axis] = -speed.times(rules.restitution, 8);
    speed.abs()
}

/// Moves a piece that is inside a solid towards the nearest free space. False if there is none.
pub(super) fn escape(
    piece: &mut PackedRubble,
    gap: &Gap,
    rules: &Rules,
    cursor: &mut Cursor,
) -> bool {
    let (point, is_new) = (piece.position, piece.flags & WAS_FREE == 0);
    let along = [piece.velocity[0].into(), 0, piece.velocity[2].into()];
    if is_new && fixed::largest(along) > PIERCING_SPEED {
        // One cell at a time, so that it is in free space again before the next wall.
        let step = along.map(|part| distance(part, rules).within(CELL));
        piece.position = fixed::limit(fixed::add(point, step), WORLD_EDGE);
        piece.velocity = fixed::narrow(along.map(|part| part - (part >> 4)));
        return true;
    }
    let (mut nearest, mut way) = (gap.floor(point) - point[1], (1, 1));
    // Only a piece that is cut out of a floor drops through it, and only onto something.
    let down = point[1] - gap.span.bottom;
    if is_new && down < nearest && down <= MAX_WAY_OUT * CELL {
        let under = cursor.gap([point[0], gap.span.bottom - 1, point[2]]);
        if !under.is_bottomless() {
            (nearest, way) = (down, (1, -1));
        }
    }
    for cells in 1..=MAX_WAY_OUT {
        for (axis, sign) in SIDES {
            let mut next = point;
            next[axis] += sign * cells * CELL;
            let within_cell = point[axis] & (CELL - 1);
            let length = cells * CELL - if sign > 0 { within_cell } else { CELL - within_cell };
            if length < nearest && !is_inside(next, &cursor.gap(next)) {
                (nearest, way) = (length, (axis, sign));
            }
        }
    }
    piece.velocity = [0; 3];
    if nearest > 2 * MAX_WAY_OUT * CELL {
        return false;
    }
    let (axis, sign) = way;
    let moved = point[axis] + sign * (nearest + 1).min(distance(RISE_SPEED, rules) + 1);
    piece.position[axis] = moved.within(WORLD_EDGE);
    piece.velocity[axis] = (sign * NUDGE) as i16;
    true
}

/// The height of the ground so many cells to one side, over the plane of the floor. `None` for a wall.
#[inline(always)]
fn height_beside(
    point: [i32; 3],
    gap: &Gap,
    (axis, sign): (usize, i32),
    cells: i32,
    cursor: &mut Cursor,
) -> Option<i32> {
    let mut probe = point;
    probe[axis] += sign * cells * CELL;
    let beside = cursor.gap(probe);
    let step = (beside.floor(probe) - gap.floor(probe)).within(1 << 24);
    // A piece may overhang a drop, unless its centre does.
    let lowest = if gap.span.is_edge { -4 * cells * CELL } else { 0 };
    (step <= LIP || !is_inside(probe, &beside)).then(|| (step + beside.heap).max(lowest))
}

/// Fits a plane to the floor and the heaps round a piece, and turns it back from walls beside it.
/// `None` if the piece is well above them.
#[inline(always)]
pub(super) fn find_ground(
    piece: &mut PackedRubble,
    gap: &Gap,
    rules: &Rules,
    cursor: &mut Cursor,
) -> Option<Ground> {
    let (point, reach) = (piece.position, piece.reach());
    let above = point[1] - gap.floor(point);
    if above - gap.heap > 2 * piece.radius() + rules.margin {
        return None;
    }
    // A piece lies on what is under its sides, and slides towards what is a piece's width away.
    let (near, far) = (reach.max(1), 2 * reach + 1);
    let (mut sides, mut drops) = ([gap.heap; 4], [0; 4]);
    for (at, side @ (axis, sign)) in SIDES.into_iter().enumerate() {
        let Some(height) = height_beside(point, gap, side, near, cursor) else {
            let towards = sign * i32::from(piece.velocity[axis]);
            if reach > 0 && towards > 0 {
                piece.velocity[axis] = (-sign * towards.times(rules.restitution, 8)) as i16;
            }
            continue;
        };
        sides[at] = height;
        if gap.heap > 0 || gap.span.is_edge {
            let beyond = height_beside(point, gap, side, far, cursor);
            drops[at] = beyond.map_or(0, |height| (gap.heap - height).clamp(0, 4 * far * CELL));
        }
    }
    let steepest = |[x, z]: [i32; 2]| x.abs().max(z.abs()) + x.abs().min(z.abs()) * 3 / 8;
    let stable = rules.repose * far * (CELL >> 8);
    let stable = stable - (i32::from(piece.thickness) >> 1).min(stable >> 1);
    let is_steep = steepest([drops[0].max(drops[1]), drops[2].max(drops[3])]) > stable;
    // A piece keeps its way while that leads down at all, or it would rock to and fro on a crest.
    let downhill = [0, 1].map(|at| {
        let (ahead, behind, speed) = (drops[2 * at], drops[2 * at + 1], piece.velocity[2 * at]);
        let is_ahead = ahead > 0 && (behind == 0 || speed > 0 || (speed == 0 && ahead >= behind));
        if is_ahead { ahead } else { -behind }
    });
    let slope = [0, 1].map(|at| {
        let of_heap = match is_steep {
            true => -(downhill[at] * SLIDING_SLOPE / steepest(downhill)),
            false => (((sides[2 * at] - sides[2 * at + 1]) >> 3) / near).within(rules.repose),
        };
        (of_heap + (i32::from(gap.span.slope[at]) << (8 - SLOPE_BITS))).within(MAX_SLOPE)
    });
    let between = (sides[0] + sides[1]).max(sides[2] + sides[3]) >> 1;
    let height = if reach > 0 { gap.heap.max(between) } else { gap.heap };
    let is_heap = height > piece.radius() >> 2;
    // Its corners fit between those of the pieces under it.
    let height = height - (gap.heap >> 1).min(piece.radius() >> 2) - ((height - gap.heap) >> 1);
    let outwards = [-slope[0] << 4, UNIT, -slope[1] << 4];
    let normal = match slope {
        [0, 0] => outwards,
        _ => fixed::scale(outwards, (UNIT << 12) / fixed::length(outwards), 12),
    };
    let (friction, drag) = match (is_steep, is_heap) {
        (true, _) => (SLIDING_FRICTION, rules.time >> 7),
        (false, true) => (2 * rules.repose, rules.time >> 4),
        (false, false) => (rules.friction, 0),
    };
    let plane = Plane {
        normal,
        distance: (above - height).within(1 << 19).times(normal[1] >> 1, 11),
        friction,
        restitution: if is_heap { rules.restitution >> 2 } else { rules.restitution },
        drag,
    };
    // A piece is lifted clear of a solid at once, and through a heap by degrees.
    let fallen = distance(-i32::from(piece.velocity[1]), rules).max(0);
    let clear = point[1] - above + piece.radius();
    let highest = clear.max(point[1] + fallen + distance(RISE_SPEED, rules) + 1);
    Some(Ground { plane, highest, ceiling: gap.ceiling, is_heap, is_steep })
}
