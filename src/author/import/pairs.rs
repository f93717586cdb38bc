//! The pairs of pieces that are close enough to touch.

use glam::DMat3;

use super::frame;
use super::piece::Piece;
use crate::Result;
use crate::author::bond::Pair;
use crate::geometry::{Bounds, meeting_pairs};

/// The pairs that a model may have besides those for each piece.
const SPARE_PAIRS: usize = 30_000;

/// The pairs whose boxes come within the greater of their `reach`, ascending.
pub(super) fn within(pieces: &[Piece], reach: impl Fn(&Piece) -> f64) -> Result<Vec<Pair>> {
    let frame = frame::fitting(pieces, Piece::corners);
    let framed = |piece: &Piece| match piece.triangles.all.is_empty() {
        _ if frame == DMat3::IDENTITY => piece.bounds,
        true => Bounds::of([frame * piece.centre]),
        false => Bounds::of(piece.corners().flatten().map(|point| frame * point)),
    };
    let widest = pieces.iter().map(&reach).fold(0.0, f64::max);
    let narrowest = pieces.iter().map(&reach).fold(widest, f64::min);
    let grown = |piece: &Piece| framed(piece).grown(reach(piece) - narrowest / 2.0);
    let mut pairs = meeting_pairs(&pieces.iter().map(grown).collect::<Vec<_>>(), SPARE_PAIRS)?;
    pairs.retain(|&(a, b)| {
        let (first, second) = (&pieces[a], &pieces[b]);
        first.bounds.grown(reach(first).max(reach(second))).meets(second.bounds)
    });
    Ok(pairs)
}

/// For each piece, those that it is paired with.
pub(super) struct Neighbours(Vec<Vec<usize>>);

impl Neighbours {
    pub fn new(pieces: usize, pairs: &[Pair]) -> Self {
        let mut lists = vec![Vec::new(); pieces];
        for &(a, b) in pairs {
            lists[a].push(b);
            lists[b].push(a);
        }
        Self(lists)
    }

    pub fn of(&self, piece: usize) -> &[usize] {
        &self.0[piece]
    }

    /// The other solids that may lie where these two meet.
    pub fn around<'a>(&self, pieces: &'a [Piece], (a, b): Pair, gap: f64) -> Vec<&'a Piece> {
        let fewer = std::cmp::min_by_key(self.of(a), self.of(b), |list| list.len());
        let reaches = [a, b].map(|id| pieces[id].bounds.grown(gap));
        let others = fewer.iter().filter(|&&id| id != a && id != b).map(|&id| &pieces[id]);
        others
            .filter(|other| other.is_solid && reaches.iter().all(|r| r.meets(other.bounds)))
            .collect()
    }
}
