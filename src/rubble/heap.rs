//! What a resting piece adds to the heaps, and what holds it up.
//!
//! A heap is the sum of its pieces' thicknesses, so the order in which they come and go cannot matter.

use super::PackedRubble;
use super::fixed::{CELL, CELL_BITS};
use super::grid::{Cursor, Grid, Span, TileKey};
use super::piece::{MAX_TOUCH, RESTING, SINKING, WAKING};

/// Pieces that would rest in one tick compete for this many places.
pub(crate) const CLAIM_BITS: u32 = 16;
/// A floor this many cells under a piece's own takes none of it, so a ledge casts no heap below.
const MAX_STEP_DOWN: i32 = 4;

/// A point at the piece's height in each column that it covers.
#[inline]
fn footprint(piece: &PackedRubble) -> impl Iterator<Item = [i32; 3]> + use<> {
    let ([x, y, z], reach) = (piece.position, piece.reach());
    let side = -reach..reach + 1;
    side.clone().flat_map(move |j| side.clone().map(move |i| [x + i * CELL, y, z + j * CELL]))
}

/// The tiles under its footprint, with repeats.
pub(crate) fn tiles_under(piece: &PackedRubble) -> [TileKey; 4] {
    let ([x, y, z], far) = (piece.position, piece.reach() * CELL);
    [[-far, -far], [far, -far], [-far, far], [far, far]]
        .map(|[i, j]| TileKey::under([x + i, y, z + j]))
}

/// Whether a resting piece is part of this span's heap.
#[inline]
fn lies_on(piece: &PackedRubble, span: &Span) -> bool {
    let height = piece.position[1] - span.top;
    (0..=(i32::from(piece.touch) + MAX_STEP_DOWN) * CELL).contains(&height)
}

/// The sum over its footprint of how far the ground, without the piece, comes up towards its centre.
#[inline]
pub(crate) fn level(piece: &PackedRubble, cursor: &mut Cursor) -> i32 {
    let depth = 2 * piece.radius();
    footprint(piece).fold(0, |sum, point| {
        let gap = cursor.gap(point);
        let is_part = piece.phase == RESTING && lies_on(piece, &gap.span);
        let surface = gap.span.top + gap.heap - i32::from(is_part) * i32::from(piece.thickness);
        sum + (surface - point[1] + depth).clamp(0, depth)
    })
}

/// Looks at a resting piece's ground. If that has sunk by an eighth of the piece's thickness, the piece
/// follows it down by up to `most`, and wakes only once no heap is left under it. Waking them all would
/// keep a heap churning, as each piece that left would take the ground from others.
pub(super) fn follow_ground(piece: &mut PackedRubble, most: i32, cursor: &mut Cursor) {
    let (columns, thickness) = ((2 * piece.reach() + 1).pow(2), i32::from(piece.thickness));
    let drop = (piece.level - level(piece, cursor)).max(0) / columns;
    if drop > (thickness >> 3) + 16 {
        let gap = cursor.gap(piece.position);
        let room = piece.position[1] - gap.span.top - (piece.radius() >> 1);
        let is_held =
            lies_on(piece, &gap.span) && gap.heap > thickness + (thickness >> 1) && room > 0;
        (piece.phase, piece.velocity[1]) = match is_held {
            true => (SINKING, drop.min(most).min(room) as i16),
            false => (WAKING, 0),
        };
    }
}

/// Pieces of like size that overlap have the same claim, so that each lands on the last.
#[inline]
pub(crate) fn claim(piece: &PackedRubble) -> u32 {
    let bits = (piece.reach() + 1).min(3) as u32;
    let [x, y, z] = piece.position;
    let [x, y, z] = [x >> (CELL_BITS + bits), y >> 16, z >> (CELL_BITS + bits)].map(|it| it as u32);
    let mixed = x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca6b) ^ bits;
    (mixed ^ z.wrapping_mul(0xc2b2_ae35)).wrapping_mul(0x27d4_eb2f) >> (32 - CLAIM_BITS)
}

/// Makes a piece part of the heap.
pub(crate) fn lay_down(piece: &mut PackedRubble, grid: &mut Grid) {
    let height = piece.position[1] - grid.cursor().gap(piece.position).span.top;
    (piece.phase, piece.calm) = (RESTING, 0);
    (piece.velocity, piece.spin) = Default::default();
    piece.touch = (height >> CELL_BITS).clamp(0, MAX_TOUCH) as u16;
    deposit(piece, grid, 1, |_| true);
}

/// Adds its thickness so many times to its heaps, on the tiles that are wanted.
pub(crate) fn deposit(
    piece: &PackedRubble,
    grid: &mut Grid,
    times: i32,
    is_wanted: impl Fn(TileKey) -> bool,
) {
    for point in footprint(piece).filter(|&point| is_wanted(TileKey::under(point))) {
        grid.heap_up(point, times * i32::from(piece.thickness), |span| lies_on(piece, span));
    }
}
