//! One piece's tick: what comes before it [tumbles](super::tumble), and what comes after.

use super::blast::{PackedBlast, kick};
use super::fixed::{self, CELLS_PER_SECOND, Integer, WORLD_EDGE};
use super::grid::{Cursor, Grid, TileKey};
use super::piece::*;
use super::tick::{Rules, Tick};
pub(crate) use super::travel::Ground;
use super::travel::{RISE_SPEED, distance, escape, find_ground, fly, is_inside};
use super::tumble::{Body, Contact, collide, turn};
use super::{PackedRubble, Shape, heap};

/// A piece rests once it has been this slow for this long, on a solid and on a heap.
const CALM_ON_SOLID: (i32, i32) = (CELLS_PER_SECOND * 3 / 4, 40);
const CALM_ON_HEAP: (i32, i32) = (CELLS_PER_SECOND * 4, 6);

/// What a piece has yet to do in a tick.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Next {
    Nothing,
    Turn,
    /// Turn, collide and [`end`].
    Collide(Ground),
}

/// A piece's whole turn, with nothing skipped. Returns the speed at which it hit something. If it
/// comes to a tile that is missing, it is left as it was.
pub(crate) fn advance(
    piece: &mut PackedRubble,
    Tick { rules, blasts, .. }: &Tick,
    shapes: &[Shape],
    grid: &Grid,
) -> Result<i32, TileKey> {
    let (mut moved, cursor) = (*piece, &mut grid.cursor());
    let (next, mut impact) = begin(&mut moved, rules, blasts, true, cursor);
    let mut body = Body::of(&moved);
    match next {
        Next::Nothing => {}
        Next::Turn => {
            turn(&mut body, rules);
            body.store(&mut moved);
        }
        Next::Collide(ground) => {
            turn(&mut body, rules);
            let contact = collide(&mut body, &shapes[moved.shape as usize], &ground.plane, rules);
            body.store(&mut moved);
            end(&mut moved, &ground, contact, rules, cursor);
            impact = impact.max(contact.impact);
        }
    }
    cursor.take_missing().map_or(Ok(impact), Err).inspect(|_| *piece = moved)
}

/// Wakes, throws and moves a piece. Returns what is left to do, and the speed at which it met a wall.
/// Unless it `may_have_sunk`, the ground under a resting piece is taken to be no lower than it was.
#[inline(always)]
pub(crate) fn begin(
    piece: &mut PackedRubble,
    rules: &Rules,
    blasts: &[PackedBlast],
    may_have_sunk: bool,
    cursor: &mut Cursor,
) -> (Next, i32) {
    if !piece.is_there() {
        return (Next::Nothing, 0);
    }
    if piece.fade > 0 {
        piece.fade = piece.fade.saturating_add(rules.elapsed as u8);
        if piece.fade == FADED {
            piece.phase = if piece.phase == RESTING { WAKING } else { GONE };
            return (Next::Nothing, 0);
        }
    }
    let is_thrown = !blasts.is_empty() && piece.flags & PUSHED == 0 && throw(piece, blasts, cursor);
    piece.flags &= WAS_FREE;
    if piece.phase == RESTING {
        if is_thrown {
            piece.phase = WAKING;
        } else if may_have_sunk {
            heap::follow_ground(piece, distance(RISE_SPEED, rules) + 1, cursor);
        }
        return (Next::Nothing, 0);
    }
    let gap = cursor.gap(piece.position);
    if is_inside(piece.position, &gap) {
        let has_way_out = escape(piece, &gap, rules, cursor);
        if touch(piece, rules) == MAX_TOUCH || !has_way_out {
            claim(piece, cursor);
        }
        return (Next::Nothing, 0);
    }
    piece.flags = WAS_FREE;
    let (gap, impact) = fly(piece, gap, rules, cursor);
    // A piece with nothing under it is given up sooner.
    piece.level += rules.elapsed << (2 * u32::from(gap.is_bottomless()));
    if piece.level > MAX_FLIGHT || fixed::largest(piece.position) == WORLD_EDGE {
        piece.phase = if piece.fade > 0 { GONE } else { LOST };
        return (Next::Nothing, 0);
    }
    let Some(ground) = find_ground(piece, &gap, rules, cursor) else {
        hop(piece, rules);
        return (Next::Turn, impact);
    };
    (Next::Collide(ground), impact)
}

/// Says whether any blast moved it.
fn throw(piece: &mut PackedRubble, blasts: &[PackedBlast], cursor: &mut Cursor) -> bool {
    let kick @ [x, _, z] = kick(piece, blasts, cursor);
    if kick == [0; 3] {
        return false;
    }
    piece.velocity = fixed::narrow(fixed::add(fixed::widen(piece.velocity), kick));
    piece.spin = fixed::narrow(fixed::add(fixed::widen(piece.spin), [z >> 2, 0, -x >> 2]));
    if piece.phase == MOVING {
        piece.touch = 0;
    }
    true
}

/// Counts a tick of touching, and returns the time so far.
#[inline]
fn touch(piece: &mut PackedRubble, rules: &Rules) -> i32 {
    let time = (i32::from(piece.touch) + rules.elapsed).min(MAX_TOUCH);
    (piece.touch, piece.level) = (time as u16, 0);
    time
}

/// Counts a tick in the air, so that no piece hops for ever.
#[inline]
fn hop(piece: &mut PackedRubble, rules: &Rules) {
    let time = i32::from(piece.touch);
    (piece.touch, piece.calm) = ((time + time.if_positive(rules.elapsed)).min(MAX_TOUCH) as u16, 0);
}

fn claim(piece: &mut PackedRubble, cursor: &mut Cursor) {
    (piece.level, piece.phase) = (heap::level(piece, cursor), CLAIMING);
}

/// Lifts a piece that has collided out of the ground, and has it claim its place if it is calm.
#[inline(always)]
pub(crate) fn end(
    piece: &mut PackedRubble,
    ground: &Ground,
    contact: Contact<i32>,
    rules: &Rules,
    cursor: &mut Cursor,
) {
    if contact.clearance > rules.margin {
        return hop(piece, rules);
    }
    let height = &mut piece.position[1];
    let wanted = (*height - contact.clearance.min(0)).min(ground.ceiling - 1).min(WORLD_EDGE);
    *height = wanted.min(ground.highest);
    let has_surfaced = *height == wanted;

    // The bar drops with time, so that no piece jitters for ever.
    let time = touch(piece, rules);
    let (slow, wait) = if ground.is_heap { CALM_ON_HEAP } else { CALM_ON_SOLID };
    let [speed, spin] = [piece.velocity, piece.spin].map(|it| fixed::largest(fixed::widen(it)));
    let is_slow = speed.max(spin) <= (slow * (256 + time)) >> 8;
    let is_calm = is_slow && has_surfaced && !ground.is_steep;
    piece.calm = if is_calm { piece.calm.saturating_add(rules.elapsed as u8) } else { 0 };
    if i32::from(piece.calm) >= wait || time == MAX_TOUCH {
        claim(piece, cursor);
    }
}

impl Body<i32> {
    #[inline(always)]
    pub(crate) fn of(piece: &PackedRubble) -> Self {
        Self {
            velocity: fixed::widen(piece.velocity),
            spin: fixed::widen(piece.spin),
            rotation: piece.rotation.map(i32::from),
            radius: piece.radius(),
        }
    }

    #[inline(always)]
    pub(crate) fn store(&self, piece: &mut PackedRubble) {
        piece.velocity = self.velocity.map(|part| part as i16);
        piece.spin = self.spin.map(|part| part as i16);
        piece.rotation = self.rotation.map(|part| part as i16);
    }
}
