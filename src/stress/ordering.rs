//! An order in which to eliminate a network's nodes, by least degree.

use super::layout::GROUND;

/// A round also takes nodes with this many neighbours over the fewest. That adds a little to the factor,
/// and spares a device rounds, which wait for each other.
const DEGREE_SLACK: usize = 3;

#[derive(Debug)]
pub(super) struct Ordering {
    /// Every node that has an edge, but the ground. Each round takes nodes that share no edge, so that a device can
    /// work on them at once, and a chain needs few rounds.
    pub pivots: Vec<u32>,
    /// By node, its neighbours when it is eliminated, ascending.
    pub neighbours: Vec<Vec<u32>>,
}

/// The products of blocks that it takes to eliminate a node.
fn products(degree: usize) -> usize {
    degree * (degree + 1) / 2
}

impl Ordering {
    /// `None` if the factor would take more than `allowed` products of blocks.
    pub(super) fn new(nodes: usize, ends: &[[u32; 2]], allowed: usize) -> Option<Self> {
        // Degrees grow as nodes go, so a network that starts near the limit is not worth trying.
        let degree = 2 * ends.len() / nodes;
        if (nodes - 1).saturating_mul(products(degree) * degree.div_ceil(4)) > allowed {
            return None;
        }
        let mut neighbours = Vec::from_iter((0..nodes).map(|_| Vec::with_capacity(2 * degree + 2)));
        for &[a, b] in ends {
            neighbours[a as usize].push(b);
            neighbours[b as usize].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        let left = (1..nodes as u32).filter(|&node| !neighbours[node as usize].is_empty());
        let (mut pivots, mut left) = (Vec::with_capacity(nodes), Vec::from_iter(left));
        let (mut touched_in, mut is_marked, mut spent) = (vec![0; nodes], vec![false; nodes], 0);
        for round in 1.. {
            left.sort_unstable_by_key(|&node| (neighbours[node as usize].len(), node));
            let Some(&least) = left.first() else { break };
            let min_degree = neighbours[least as usize].len();
            if spent + left.len() * products(min_degree) / 3 > allowed {
                return None;
            }
            left.retain(|&node| {
                let is_due =
                    neighbours[node as usize].len() <= min_degree + DEGREE_SLACK + min_degree / 8;
                if touched_in[node as usize] == round || !is_due {
                    return true;
                }
                // Eliminating a node joins all its neighbours to each other.
                let mut clique = std::mem::take(&mut neighbours[node as usize]);
                clique.sort_unstable();
                clique.iter().chain([&node]).for_each(|&other| is_marked[other as usize] = true);
                for (at, &other) in clique.iter().enumerate().filter(|&(_, &other)| other != GROUND)
                {
                    let theirs = &mut neighbours[other as usize];
                    drop_marked(theirs, &is_marked);
                    let kept = theirs.len();
                    theirs.extend_from_slice(&clique);
                    theirs.swap_remove(kept + at);
                    touched_in[other as usize] = round;
                }
                clique.iter().for_each(|&other| is_marked[other as usize] = false);
                spent += products(clique.len());
                neighbours[node as usize] = clique;
                pivots.push(node);
                false
            });
        }
        neighbours[GROUND as usize].clear();
        Some(Self { pivots, neighbours })
    }
}

/// Keeps the nodes that are not marked, without a branch to mispredict.
fn drop_marked(nodes: &mut Vec<u32>, is_marked: &[bool]) {
    let mut len = 0;
    for at in 0..nodes.len() {
        nodes[len] = nodes[at];
        len += usize::from(!is_marked[nodes[at] as usize]);
    }
    nodes.truncate(len);
}
