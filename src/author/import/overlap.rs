//! Finds pieces that take up the same space, by sampling.

use glam::DVec3;
use rayon::prelude::*;

use super::gap::Gap;
use super::piece::Piece;
use crate::author::bond::Pair;
use crate::author::workers;
use crate::geometry::Bounds;

/// An overlap is heavy when this share of either piece is within the other.
const HEAVY: f64 = 0.2;
const SAMPLES: usize = 32;
const SAMPLE_TRIES: u32 = 256;
/// Steps of Martin Roberts's R3 sequence, which fills a box more evenly than random points do.
const R3: DVec3 = DVec3::new(0.819_172_513_396_164, 0.671_043_606_703_789, 0.549_700_477_901_97);

/// Those of `pairs` that overlap heavily. Only solids have an inside to overlap.
pub(super) fn heavy(pieces: &[Piece], pairs: &[Pair], gap: &Gap) -> Vec<Pair> {
    // Most pairs have a plane between them, and most pieces then need no samples.
    let may_overlap = |&&(a, b): &&Pair| {
        let (first, second) = (&pieces[a], &pieces[b]);
        !super::sunk::are_apart(first, second, gap.between(first, second))
    };
    let pairs: Vec<Pair> =
        pairs.par_iter().inspect(workers::check).filter(may_overlap).copied().collect();
    let samples: Vec<_> = pieces.iter().map(|_| std::sync::OnceLock::new()).collect();
    let is_much_inside = |inner: usize, outer: usize| {
        let piece = &pieces[inner];
        let samples =
            samples[inner].get_or_init(|| points_inside(piece, gap.between(piece, piece)));
        let shared = samples.iter().filter(|&&point| pieces[outer].contains(point));
        // A thin piece yields few samples, and one or two of them prove little.
        shared.count() as f64 > HEAVY * samples.len().max(SAMPLES / 2) as f64
    };
    let overlaps = |&(a, b): &Pair| is_much_inside(a, b) || is_much_inside(b, a);
    pairs.into_par_iter().inspect(workers::check).filter(overlaps).collect()
}

fn points_inside(piece: &Piece, gap: f64) -> Vec<DVec3> {
    let Bounds { min, max } = piece.bounds;
    // An overlap within the gap is no mistake, even if it swallows a splinter whole.
    if !piece.is_solid || piece.enclosed < 0.99 * piece.area * gap {
        return Vec::new();
    }
    let points = (1..=SAMPLE_TRIES).map(|i| min + (max - min) * (R3 * f64::from(i)).fract());
    points.filter(|&point| piece.contains(point)).take(SAMPLES).collect()
}
