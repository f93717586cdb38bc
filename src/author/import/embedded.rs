//! Finds the loose parts of a mesh that are modelled into each other, and so are one piece.

use rayon::prelude::*;

use super::gap::Gap;
use super::pairs::Neighbours;
use super::piece::Piece;
use super::repair::OpenMesh;
use super::{intact, overlap, repair};
use crate::author::{Mesh, workers};
use crate::geometry::{Plane, Sets};

/// An ornament has at most this share of the volume of the part that it is on.
const ORNAMENT: f64 = 0.05;
const SAMPLES: usize = 64;

/// The parts in groups: each with those that are much inside it, and the small ones that are sunk
/// into it or whose open backs it covers, such as the studs on a door.
pub(in crate::author) fn groups(parts: &[Mesh]) -> Vec<Vec<usize>> {
    let (pieces, open): (Vec<Piece>, Vec<_>) =
        parts.par_iter().inspect(workers::check).map(repair::piece).unzip();
    let mut sets = Sets::new(parts.len());
    // Too many parts in one place are refused later, with the reason.
    let Ok((pairs, gap)) = Gap::new(&pieces, None).and_then(|gap| Ok((gap.pairs(&pieces)?, gap)))
    else {
        return sets.lists();
    };
    let is_exact = |id: usize| open[id].as_ref().is_none_or(|open| open.is_exact);
    let neighbours = Neighbours::new(pieces.len(), &pairs);
    let is_intact = intact::find(&pieces, &neighbours, |id| gap.between(&pieces[id], &pieces[id]));
    // An unbroken original holds all its pieces, and a guessed hull may hold too much.
    let is_host = |id: usize| {
        let has_closed_parts = || neighbours.of(id).iter().all(|&part| open[part].is_none());
        is_exact(id) && !(is_intact[id] && has_closed_parts())
    };
    for (a, b) in overlap::heavy(&pieces, &pairs, &gap) {
        if is_host(a) && is_host(b) {
            sets.join(a, b);
        }
    }
    for (small, large) in pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        let (piece, host) = (&pieces[small], &pieces[large]);
        if !is_host(large) || piece.enclosed >= ORNAMENT * host.enclosed {
            continue;
        }
        let (gap, mut samples) = (gap.between(piece, host), piece.samples(SAMPLES));
        let inside = |samples: &[Plane], height: f64| {
            samples.iter().filter(|sample| host.contains(sample.raised(height).point)).count()
        };
        let is_joined = match &open[small] {
            None => inside(&samples, -2.0 * gap) > SAMPLES / 8,
            Some(OpenMesh { unclosed: Some(unclosed), .. }) => {
                samples
                    .retain(|sample| !unclosed.is_near(sample.point, unclosed.bounds.slack(1e-3)));
                2 * inside(&samples, gap) > samples.len()
            }
            Some(_) => false,
        };
        if is_joined {
            sets.join(small, large);
        }
    }
    sets.lists()
}
