//! What each piece is made of, and what knocked it off.

use super::breaks;
use super::kept::Changes;
use super::records::{Cause, PieceRecord};
use super::splits::SplitRef;
use crate::Graph;
use crate::step::broken::Broken;

pub(super) fn describe(changes: &Changes, list: &mut Vec<PieceRecord>) {
    list.reserve(changes.piece_count());
    let (mut first_fragment, mut bonds, mut causes) = (0, Vec::new(), Vec::new());
    for split @ SplitRef { broken, .. } in changes.splits() {
        let graph = broken.graph();
        let crushed = split.crushed.and_then(|fragment| changes.removal_of(split.object, fragment));
        let unheld =
            crushed.map_or((Cause::Unanchored, 0), |gone| (Cause::FragmentRemoved, gone.tag));
        let held_by: Vec<_> =
            split.pieces().map(|piece| largest_bond(broken, piece.fragments)).collect();
        bonds.clear();
        bonds.extend(held_by.iter().flatten());
        bonds.sort_unstable();
        bonds.dedup();
        causes.clear();
        breaks::describe(changes, broken, &bonds, &mut causes);
        for (piece, bond) in split.pieces().zip(held_by) {
            let held = bond.and_then(|bond| bonds.binary_search(&bond).ok()).map(|at| &causes[at]);
            let (cause, tag) = held.map_or(unheld, |held| (held.cause, held.tag));
            let largest = largest_fragment(graph, piece.fragments);
            list.push(PieceRecord {
                object: piece.object,
                parent: split.object,
                graph: split.graph,
                placement: split.placement,
                first_fragment,
                fragment_count: piece.fragments.len() as u32,
                anchored: piece.anchored,
                mass: piece.mass,
                center_of_mass: piece.center_of_mass,
                burst_velocity: piece.burst_velocity,
                material_id: broken.parent().materials.fragment(graph, largest).id,
                cause,
                tag,
            });
            first_fragment += piece.fragments.len() as u32;
        }
    }
}

/// Of the bonds that held these ascending fragments until this step; the lowest on a tie.
fn largest_bond(broken: Broken, fragments: &[u32]) -> Option<u32> {
    let (graph, is_inside) = (broken.graph(), |end: &u32| fragments.binary_search(end).is_ok());
    let edges =
        fragments.iter().flat_map(|&id| graph.layout.adjacency.of(id)).map(|edge| edge.bond);
    let outward = edges.filter(|&bond| !graph.layout.ends[bond as usize].iter().all(is_inside));
    let area = |bond: &u32| graph.bonds()[*bond as usize].area;
    let held = outward.filter(|bond| broken.bonds().binary_search(bond).is_ok());
    held.min_by(|a, b| area(b).total_cmp(&area(a)).then(a.cmp(b)))
}

/// The lowest on a tie, or if the graph has no volumes.
fn largest_fragment(graph: &Graph, fragments: &[u32]) -> u32 {
    let volume = |id: &u32| graph.volumes().map_or(0.0, |volumes| volumes[*id as usize]);
    fragments.iter().copied().min_by(|a, b| volume(b).total_cmp(&volume(a))).unwrap_or(0)
}
