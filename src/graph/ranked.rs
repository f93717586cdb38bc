//! A small graph's edges in the order of a breadth-first walk, as a bit each.

use super::Adjacency;

/// Past this, going through every fragment costs more than searching from the breaks.
pub(crate) const MAX_RANKED: usize = 1024;

/// One end of a bond: a fragment, and the bond's position among that fragment's edges.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct EdgeBit {
    pub fragment: u16,
    pub bit: u16,
}

/// A fragment's rank is its position in the walk, so all but the first have a neighbour of lower
/// rank. Each fragment's edges are ordered by their neighbours' ranks.
#[derive(Debug)]
pub(crate) struct RankedEdges {
    /// By bond.
    pub ends: Vec<[EdgeBit; 2]>,
    /// By fragment, in words of 32: a bit for each edge, and for those that lead to a lower rank.
    pub all: Vec<[u32; 32]>,
    pub downward: Vec<[u32; 32]>,
    pub ranks: Vec<u16>,
    /// Laid out as the edges of the [`Adjacency`] are.
    pub neighbours: Vec<u16>,
}

impl RankedEdges {
    /// `None` if the graph is too large or is not one island, or a fragment has over 32 bonds.
    pub(super) fn new(adjacency: &Adjacency) -> Option<Self> {
        let count = adjacency.starts.len() - 1;
        if !(1..=MAX_RANKED).contains(&count)
            || (0..count as u32).any(|id| adjacency.of(id).len() > 32)
        {
            return None;
        }
        // A walk that begins at the edge of the graph has flat fronts.
        let order = walk(adjacency, *walk(adjacency, 0).last()?);
        if order.len() < count {
            return None;
        }
        let mut ranks = vec![0; count];
        (0..).zip(order).for_each(|(rank, id)| ranks[id as usize] = rank);

        let mut ends = vec![[EdgeBit::default(); 2]; adjacency.edges.len() / 2];
        let [mut all, mut downward] = [(); 2].map(|()| vec![[0; 32]; count.div_ceil(32)]);
        let (mut neighbours, mut edges) = (Vec::with_capacity(adjacency.edges.len()), Vec::new());
        for id in 0..count {
            adjacency.of(id as u32).clone_into(&mut edges);
            edges.sort_by_key(|edge| ranks[edge.neighbour as usize]);
            for (bit, edge) in (0..).zip(&edges) {
                let is_downward = ranks[edge.neighbour as usize] < ranks[id];
                ends[edge.bond as usize][usize::from(is_downward)] =
                    EdgeBit { fragment: id as u16, bit };
                all.as_flattened_mut()[id] |= 1 << bit;
                downward.as_flattened_mut()[id] |= u32::from(is_downward) << bit;
                neighbours.push(edge.neighbour as u16);
            }
        }
        Some(Self { ends, all, downward, ranks, neighbours })
    }
}

/// The fragments that are joined to this one, nearest first.
fn walk(adjacency: &Adjacency, first: u32) -> Vec<u32> {
    let (mut order, mut is_seen) = (vec![first], vec![false; adjacency.starts.len() - 1]);
    is_seen[first as usize] = true;
    let mut at = 0;
    while let Some(&id) = order.get(at) {
        let neighbours = adjacency.of(id).iter().map(|edge| edge.neighbour);
        order.extend(neighbours.filter(|&id| !std::mem::replace(&mut is_seen[id as usize], true)));
        at += 1;
    }
    order
}
