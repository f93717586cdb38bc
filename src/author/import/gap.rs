//! Measures how far apart a model's pieces stand.

use rayon::prelude::*;

use super::piece::Piece;
use super::{faces, pairs_within};
use crate::author::workers;

/// Blender's Cell Fracture leaves 0.002 between pieces whatever their size. This is that, and half.
const BLENDER_GAP: f64 = 0.003;
const SAMPLED_PAIRS: usize = 48;

/// A quarter more than the distance that nine tenths of the facing surfaces are within.
pub(super) fn measure(pieces: &[Piece]) -> f64 {
    let size = typical_size(pieces);
    let narrowest = (0.001 * size).max(BLENDER_GAP.min(0.01 * size));
    // Beyond this, a space between two pieces is taken to be meant.
    let widest = (0.01 * size).max(BLENDER_GAP.min(0.1 * size));

    let pairs = pairs_within(pieces, widest);
    let sample = pairs
        .par_iter()
        .step_by(pairs.len().div_ceil(SAMPLED_PAIRS).max(1))
        .inspect(workers::check);
    let separations = sample
        .map(|&(a, b)| faces::contact(&pieces[a], &pieces[b], widest))
        .filter(|contact| contact.area > 0.0)
        .map(|contact| (contact.separation().abs(), contact.area));
    (1.25 * quantile(0.9, separations.collect())).max(narrowest)
}

/// The diagonal of a piece. Weighing by area keeps a cloud of splinters from deciding it.
fn typical_size(pieces: &[Piece]) -> f64 {
    quantile(0.5, pieces.iter().map(|piece| (piece.bounds.diagonal(), piece.area)).collect())
}

/// The value with `share` of the weight at or below it, among `(value, weight)` pairs; else zero.
fn quantile(share: f64, mut values: Vec<(f64, f64)>) -> f64 {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut to_go = values.iter().map(|(_, weight)| weight).sum::<f64>() * share;
    let reached = values.iter().find(|(_, weight)| {
        to_go -= weight;
        to_go <= 0.0
    });
    reached.map_or(0.0, |&(value, _)| value)
}
