//! Finds meshes that are the unbroken original of others.

use super::pairs::Neighbours;
use super::piece::Piece;
use crate::geometry::{Bounds, Plane};

const SAMPLES: usize = 64;
/// The pieces of an original cover this share of its surface, or fill half of it.
const COVERED: f64 = 0.75;

/// For each piece, whether it is an original.
pub(super) fn find(
    pieces: &[Piece],
    neighbours: &Neighbours,
    gap: impl Fn(usize) -> f64,
) -> Vec<bool> {
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    // The smallest first, so that an original is not compared with both its halves and their pieces.
    order.sort_by(|&a, &b| pieces[a].area.total_cmp(&pieces[b].area));
    let mut is_intact = vec![false; pieces.len()];
    for id in order {
        let (whole, gap) = (&pieces[id], gap(id));
        let others = neighbours.of(id).iter().filter(|&&id| !is_intact[id]).map(|&id| &pieces[id]);
        let room = room(whole.bounds, gap);
        let parts: Vec<&Piece> = others
            .filter(|part| room.holds(part.bounds) && part.area < 0.95 * whole.area)
            .collect();
        is_intact[id] = parts.len() >= 2 && is_made_of(whole, &parts, gap);
    }
    is_intact
}

fn room(bounds: Bounds, gap: f64) -> Bounds {
    bounds.grown(0.02 * bounds.diagonal() + gap)
}

pub(super) fn is_made_of(whole: &Piece, parts: &[&Piece], gap: f64) -> bool {
    let span = Bounds::around(parts.iter().map(|part| part.bounds));
    if !room(span, gap).holds(whole.bounds) || !room(whole.bounds, gap).holds(span) {
        return false;
    }
    if whole.is_solid {
        let inside = parts.iter().filter(|part| part.is_solid && whole.contains(part.centre));
        let volume: f64 = inside.map(|part| part.enclosed).sum();
        // In a pile of pieces that lost their positions, one may swallow many, but has no room for them.
        if 2.0 * volume > whole.enclosed {
            return volume < 2.0 * whole.enclosed;
        }
    }
    let covers = |part: &Piece, Plane { normal, point }: Plane| match whole.is_solid {
        true if part.is_solid => {
            part.contains(point - normal * gap.min(whole.enclosed / whole.area))
        }
        _ => part.is_near(point, gap) || part.contains(point),
    };
    let samples = whole.samples(SAMPLES);
    let covered = samples.iter().filter(|&&sample| parts.iter().any(|part| covers(part, sample)));
    covered.count() as f64 > COVERED * SAMPLES as f64
}
