//! Chooses how each pair of pieces is bonded, and numbers the bonds.

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::faces;
use super::gap::Gap;
use super::pairs::Neighbours;
use super::piece::{Piece, Tangled};
use super::{places, sunk, touch};
use crate::author::bond::{self, MeasuredBond, Pair};
use crate::author::workers;
use crate::geometry::Sets;
use crate::geometry::{Contact, Moments, Patch};

/// Two pieces only share an edge or a corner when others hold this share of their overlap.
const BURIED: f64 = 0.9;
const BURIED_SAMPLES: usize = 64;

/// The bonds of one pair, the largest first.
struct PairBonds {
    pair: Pair,
    bonds: SmallVec<[MeasuredBond; 1]>,
    has_faces: bool,
}

/// One bond for each pair that meets face to face, or that is needed to hold the model together, in
/// order. Any more come after those, so that finding them changes no other bond's id.
///
/// `overlaps` is ascending. The error is the first pair that is tangled.
pub(super) fn all(
    pieces: &[Piece],
    pairs: &[Pair],
    overlaps: &[Pair],
    gap: &Gap,
) -> Result<Vec<MeasuredBond>, Pair> {
    let neighbours = Neighbours::new(pieces.len(), pairs);
    let gap_of = |(a, b): Pair| gap.between(&pieces[a], &pieces[b]);
    let bonded = each(pairs, |pair| {
        let others = neighbours.around(pieces, pair, gap_of(pair));
        of_pair(pieces, pair, gap_of(pair), &others, overlaps.binary_search(&pair).is_ok())
    })?;

    let mut islands = Sets::new(pieces.len());
    let with_faces = bonded.iter().filter(|found| found.has_faces);
    with_faces.for_each(|found| islands.join(found.pair.0, found.pair.1));
    let (mut bonds, mut later) = (Vec::new(), Vec::new());
    for PairBonds { pair: (a, b), bonds: found, has_faces } in &bonded {
        // Without a face, a pair comes first only if it holds the model together.
        let early = usize::from(*has_faces || !islands.are_joined(*a, *b));
        bonds.extend(&found[..early]);
        later.extend(&found[early..]);
    }
    // A bond at every touch would tie each piece to all those that merely share a corner with it.
    bonded.iter().for_each(|found| islands.join(found.pair.0, found.pair.1));
    let apart: Vec<Pair> =
        pairs.iter().copied().filter(|&(a, b)| !islands.are_joined(a, b)).collect();
    bonds.extend(each(&apart, |pair| touch::bond(pieces, pair, gap_of(pair)))?);
    bonds.sort_by_key(|MeasuredBond { bond, .. }| (bond.a, bond.b));
    bonds.append(&mut later);
    Ok(bonds)
}

/// What `find` gives for the pairs, in order.
fn each<T: Send>(
    pairs: &[Pair],
    find: impl Fn(Pair) -> Result<Option<T>, Tangled> + Sync,
) -> Result<Vec<T>, Pair> {
    let mut all = Vec::new();
    // In batches, so that a refusal is quick and yet always names the same pair.
    for batch in pairs.chunks(1024) {
        let found = batch.par_iter().inspect(workers::check);
        let found: Vec<_> = found.map(|&pair| find(pair).map_err(|Tangled| pair)).collect();
        for outcome in found {
            all.extend(outcome?);
        }
    }
    Ok(all)
}

fn of_pair(
    pieces: &[Piece],
    pair: Pair,
    gap: f64,
    others: &[&Piece],
    is_overlap: bool,
) -> Result<Option<PairBonds>, Tangled> {
    let (first, second) = (&pieces[pair.0], &pieces[pair.1]);
    let mut patches = faces::patches(first, second, gap, others)?;
    let has_faces = faces::is_face(&Contact::of(&patches), first, second, gap);
    let inside = sunk::patches(first, second, gap)?;
    if !inside.is_empty() && (is_overlap || !is_buried(&inside, others)) {
        patches.retain(|patch| patch.separation() > -sunk::flush(gap));
        patches.extend(inside);
    } else if !has_faces {
        let copy = || PairBonds { pair, bonds: smallvec![between_copies(pieces, pair)], has_faces };
        return Ok(is_overlap.then(copy));
    }
    let places = places::of(&patches, gap).into_iter().filter(|contact| contact.area > 0.0);
    let bonds: SmallVec<_> =
        places.map(|place| bond::of_contact(pair, &place, second.centre - first.centre)).collect();
    Ok((!bonds.is_empty()).then_some(PairBonds { pair, bonds, has_faces }))
}

fn is_buried(patches: &[Patch], others: &[&Piece]) -> bool {
    let sample = || patches.iter().step_by(patches.len().div_ceil(BURIED_SAMPLES));
    let buried = sample().filter(|patch| others.iter().any(|other| other.contains(patch.centre())));
    buried.map(Patch::area).sum::<f64>() > BURIED * sample().map(Patch::area).sum::<f64>()
}

/// Two pieces that fill the same space have no surface between them. A cube's side stands in.
fn between_copies(pieces: &[Piece], (a, b): Pair) -> MeasuredBond {
    let (first, second) = (&pieces[a], &pieces[b]);
    let (middle, area) = (first.centre.midpoint(second.centre), first.area.min(second.area) / 6.0);
    let square = |normal| Moments::default().rectangle(normal).covering(area);
    bond::new((a, b), middle, second.centre - first.centre, area, square)
}
