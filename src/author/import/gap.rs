//! How far apart two pieces may stand and still be bonded.

use rayon::prelude::*;

use super::faces;
use super::pairs;
use super::piece::Piece;
use crate::Result;
use crate::author::bond::Pair;
use crate::author::workers;
use crate::geometry::{Bounds, Contact};

/// Blender's Cell Fracture leaves 0.002 between pieces whatever their size. This is 1.5 times that.
const BLENDER_GAP: f64 = 0.003;
const SAMPLED_PAIRS: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The gap for pieces of the model's usual size and larger.
    pub widest: f64,
    /// The width of the model's joints, if that was measured. A given gap holds for every pair.
    joint: Option<f64>,
    /// The narrowest gap that rounding cannot account for.
    least: f64,
}

impl Gap {
    pub fn new(pieces: &[Piece], given: Option<f32>) -> Result<Self> {
        let least = 2.0 * Bounds::around(pieces.iter().map(|piece| piece.bounds)).rounding();
        if let Some(gap) = given {
            return Ok(Self { widest: f64::from(gap).max(least), joint: None, least });
        }
        let size = typical_size(pieces);
        let narrowest = (0.001 * size).max(BLENDER_GAP.min(0.01 * size));
        // Beyond this, a space between two pieces is taken to be meant.
        let widest = (0.01 * size).max(BLENDER_GAP.min(0.1 * size));
        let joint = joint(pieces, widest)?;
        Ok(Self { widest: joint.max(narrowest).max(least), joint: Some(joint), least })
    }

    /// The gap for one pair. It is narrower for small or thin pieces, so that a floor does not set
    /// the gap of what stands on it.
    pub fn between(&self, first: &Piece, second: &Piece) -> f64 {
        let Some(joint) = self.joint else { return self.widest };
        let joint = joint.min(reach(first).max(reach(second)));
        widest_joint(first, second).max(joint).min(self.widest).max(self.least)
    }

    pub fn pairs(&self, pieces: &[Piece]) -> Result<Vec<Pair>> {
        pairs::within(pieces, |piece| match self.joint {
            Some(_) => reach(piece).min(self.widest).max(self.least),
            None => self.widest,
        })
    }
}

/// No gap that is measured for a pair is above that of its larger piece.
fn reach(piece: &Piece) -> f64 {
    BLENDER_GAP.max(0.1 * piece.bounds.diagonal())
}

/// The widest space that the shapes of these two allow to be a joint.
fn widest_joint(first: &Piece, second: &Piece) -> f64 {
    let [a, b] = [first, second].map(|piece| piece.bounds.diagonal());
    let half_thickness =
        |piece: &Piece| if piece.is_solid { piece.enclosed / piece.area } else { f64::INFINITY };
    let by_size = (0.02 * a.max(b)).min(0.05 * a.min(b));
    by_size.min(half_thickness(first)).min(half_thickness(second)).max(BLENDER_GAP)
}

/// A quarter more than the distance that nine tenths of the facing surfaces are within.
fn joint(pieces: &[Piece], widest: f64) -> Result<f64> {
    let pairs = pairs::within(pieces, |piece| reach(piece).min(widest))?;
    let separation = |&(a, b): &Pair| {
        let (first, second) = (&pieces[a], &pieces[b]);
        let gap = widest_joint(first, second).min(widest);
        let contact = Contact::of(&faces::patches(first, second, gap, &[]).ok()?);
        (contact.area > 0.0).then(|| (contact.separation().abs(), contact.area))
    };
    let sample = pairs.par_iter().step_by(pairs.len().div_ceil(SAMPLED_PAIRS).max(1));
    Ok(1.25 * quantile(0.9, sample.inspect(workers::check).filter_map(separation).collect()))
}

/// The median diagonal of a piece. Weighing by area keeps a cloud of splinters from deciding it.
pub(super) fn typical_size(pieces: &[Piece]) -> f64 {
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
