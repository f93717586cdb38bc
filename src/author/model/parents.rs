//! Finds the meshes that were broken further, into their children.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Model;
use super::pieces::Piece;
use crate::author::import::is_made_of;
use crate::author::workers;
use crate::limits::require_within;
use crate::{Graph, Result};

/// A broken piece with over this share of the model's volume is the unbroken original, and no fragment.
const ORIGINAL: f64 = 0.75;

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

/// For each piece, the one above it that it helps to fill. A piece that is only attached has none.
pub(super) fn wholes(model: &Model, pieces: &[Piece]) -> Vec<Option<usize>> {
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
    let above = |(id, piece): (usize, &Piece)| {
        model.nodes[piece.node()]
            .parent
            .and_then(|parent| nearest[parent])
            .filter(|&whole| whole != id)
    };
    let above = Vec::from_iter(pieces.iter().enumerate().map(above));
    let mut parts = vec![Vec::new(); pieces.len()];
    for (whole, piece) in
        above.iter().zip(pieces).filter_map(|(&whole, piece)| Some((whole?, piece)))
    {
        parts[whole].push(&piece.mesh);
    }
    let wholes = pieces.par_iter().zip(parts).inspect(workers::check);
    let is_broken: Vec<bool> =
        wholes.map(|(whole, parts)| !parts.is_empty() && is_made_of(&whole.mesh, &parts)).collect();
    above.into_iter().map(|whole| whole.filter(|&whole| is_broken[whole])).collect()
}

/// For each piece, whether it is one of the `wholes`.
pub(super) fn broken(wholes: &[Option<usize>]) -> Vec<bool> {
    let mut is_broken = vec![false; wholes.len()];
    wholes.iter().flatten().for_each(|&whole| is_broken[whole] = true);
    is_broken
}

/// The coarsest pieces, each with its parts as its finer meshes. Unbroken originals are left out, and
/// their names are added to `left_out`.
pub(super) fn nested(
    pieces: Vec<Piece>,
    mut wholes: Vec<Option<usize>>,
    left_out: &mut Vec<String>,
) -> Result<Vec<Piece>> {
    let depth = |id| {
        let line = std::iter::successors(Some(id), |&id: &usize| wholes[id]);
        line.take(Graph::MAX_LEVELS + 2).count()
    };
    let mut order = Vec::from_iter((0..pieces.len()).map(|id| (Reverse(depth(id)), id)));
    order.sort_unstable();
    // One more, for the original.
    require_within("levels", order[0].0.0, Graph::MAX_LEVELS + 1)?;
    let is_broken = broken(&wholes);
    let volume = |piece: &Piece| f64::from(piece.mesh.volume());
    let volumes: Vec<f64> = pieces.par_iter().inspect(workers::check).map(volume).collect();
    let total: f64 =
        (0..pieces.len()).filter(|&id| wholes[id].is_none()).map(|id| volumes[id]).sum();

    let mut pieces = Vec::from_iter(pieces.into_iter().map(Some));
    for &(_, id) in order.iter().rev() {
        wholes[id] = wholes[id].filter(|&whole| pieces[whole].is_some());
        if wholes[id].is_none() && is_broken[id] && volumes[id] > ORIGINAL * total {
            left_out.extend(pieces[id].take().map(|piece| piece.mesh.name));
        }
    }
    for (id, whole) in order.into_iter().filter_map(|(_, id)| Some((id, wholes[id]?))) {
        if let (Some(part), Some(whole)) = (pieces[id].take(), &mut pieces[whole]) {
            whole.mesh.finer.push(part.mesh);
        }
    }
    Ok(pieces.into_iter().flatten().collect())
}
