//! The nodes in order from the ground, each with two of the springs that join it to earlier ones.
//!
//! A node that still has both is behind no bridge, unless those earlier ones are. That is so for most of
//! a damaged solid, which the search for bridges can then pass over.

use super::layout::GROUND;
use super::lists::{Lists, MINUS};

#[derive(Debug, Clone, Copy)]
pub(super) struct Supported {
    pub node: u32,
    /// As [spring, the node at its other end]. If there is no second, that names this node.
    pub by: [[u32; 2]; 2],
}

/// Breadth first. `neighbours` has the other end of each entry of `springs_at`.
pub(super) fn support_order(
    nodes: usize,
    springs_at: &Lists,
    neighbours: &[u32],
) -> Vec<Supported> {
    let (mut order, mut places) = (Vec::<Supported>::with_capacity(nodes), vec![None; nodes]);
    let mut below = GROUND;
    for next in 0.. {
        for at in springs_at.range(below).filter(|&at| neighbours[at] != GROUND) {
            let (node, spring) = (neighbours[at], springs_at.entries[at] & !MINUS);
            match places[node as usize] {
                None => {
                    places[node as usize] = Some(order.len());
                    order.push(Supported { node, by: [[spring, below], [spring, node]] });
                }
                Some(place) if place >= next && order[place].by[1][1] == node => {
                    order[place].by[1] = [spring, below]
                }
                Some(_) => {}
            }
        }
        let Some(Supported { node, .. }) = order.get(next) else { break };
        below = *node;
    }
    order
}
