//! Looks for a gap that would join a model's islands.

use super::gap::typical_size;
use super::piece::{Piece, Tangled};
use super::{faces, pairs, touch};
use crate::author::bond::Pair;
use crate::geometry::Contact;
use crate::geometry::Sets;

/// No gap is offered above this share of a piece's diagonal.
const WIDEST: f64 = 0.2;
const MAX_TRIES: usize = 12;
/// A mere touch is not looked for between pieces with more pairs of triangles, as a wide gap takes in most.
const MAX_TRIANGLE_PAIRS: usize = 1 << 18;

/// A gap that joins pieces which stand further apart than the one that was used.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WiderGap {
    /// For [`Import::with_gap`](super::Import::with_gap).
    pub gap: f32,
    /// The most islands that it leaves.
    pub islands: usize,
}

/// The first gap that leaves one island, or else the last that halves their number. `intact` pieces
/// are in none.
pub(super) fn gap(
    pieces: &[Piece],
    islands: &[Vec<u32>],
    intact: &[bool],
    used: f64,
) -> Option<WiderGap> {
    let mut sets = Sets::new(pieces.len());
    for island in islands {
        island.iter().for_each(|&id| sets.join(island[0] as usize, id as usize));
    }
    let (mut count, mut best) = (islands.len(), None::<WiderGap>);
    for gap in round_gaps(used, WIDEST * typical_size(pieces)) {
        let Ok(pairs) = pairs::within(pieces, |_| gap) else { break };
        for (a, b) in pairs {
            let may_join = !intact[a] && !intact[b] && !sets.are_joined(a, b);
            if may_join && meet(pieces, (a, b), gap).ok()? {
                sets.join(a, b);
                count -= 1;
            }
        }
        if 2 * count <= best.map_or(islands.len(), |best| best.islands) {
            best = Some(WiderGap { gap: gap as f32, islands: count });
        }
        if count == 1 {
            break;
        }
    }
    best
}

fn meet(pieces: &[Piece], (a, b): Pair, gap: f64) -> Result<bool, Tangled> {
    let (first, second) = (&pieces[a], &pieces[b]);
    let contact = Contact::of(&faces::patches(first, second, gap, &[])?);
    let triangles = first.triangles.all.len() * second.triangles.all.len();
    Ok(faces::is_face(&contact, first, second, gap)
        || (triangles <= MAX_TRIANGLE_PAIRS && touch::bond(pieces, (a, b), gap)?.is_some()))
}

/// Numbers that are easy to type, and a little above those that an artist would choose for a joint.
fn round_gaps(above: f64, up_to: f64) -> impl Iterator<Item = f64> {
    let above = above.max(up_to / 2000.0);
    let decades = std::iter::successors(Some(1e-30), |decade| Some(decade * 10.0)).take(60);
    let gaps = decades.flat_map(|decade: f64| [1.2, 2.5, 6.0].map(|step| step * decade));
    let gaps = gaps.map(|gap| f64::from(gap as f32));
    gaps.filter(move |&gap| above < gap && gap <= up_to).take(MAX_TRIES)
}
