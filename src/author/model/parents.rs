//! Finds the meshes that were broken further, into their children.

use rayon::prelude::*;

use super::Model;
use super::pieces::Piece;
use crate::author::import::is_made_of;
use crate::author::workers;

/// Every node, each after its parent.
pub(super) fn top_down(model: &Model) -> Vec<usize> {
    let (mut order, mut is_listed) = (Vec::new(), vec![false; model.nodes.len()]);
    for id in 0..model.nodes.len() {
        let start = order.len();
        let line = std::iter::successors(Some(id), |&id| model.nodes[id].parent);
        order.extend(line.take_while(|&id| !std::mem::replace(&mut is_listed[id], true)));
        order[start..].reverse();
    }
    order
}

/// For each piece, whether the pieces below it fill it. Those that are only attached to it do not.
pub(super) fn broken(model: &Model, pieces: &[Piece]) -> Vec<bool> {
    // For each node, the piece that is on it or nearest above it.
    let mut nearest = vec![None; model.nodes.len()];
    for (id, piece) in
        pieces.iter().enumerate().filter(|(_, piece)| piece.source.instance.is_none())
    {
        piece.source.nodes.iter().for_each(|&node| nearest[node] = Some(id));
    }
    for node in top_down(model) {
        nearest[node] =
            nearest[node].or(model.nodes[node].parent.and_then(|parent| nearest[parent]));
    }
    let mut parts = vec![Vec::new(); pieces.len()];
    for (id, piece) in pieces.iter().enumerate() {
        let above = model.nodes[piece.node()].parent.and_then(|parent| nearest[parent]);
        if let Some(whole) = above.filter(|&whole| whole != id) {
            parts[whole].push(&piece.mesh);
        }
    }
    let wholes = pieces.par_iter().zip(parts).inspect(workers::check);
    wholes.map(|(whole, parts)| !parts.is_empty() && is_made_of(&whole.mesh, &parts)).collect()
}
