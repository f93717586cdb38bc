//! Finds the free islands, and the bridges: bonds that alone hold all that is behind them.
//!
//! Statics gives a bridge's force exactly, and what is behind it is solved as if its near fragment
//! were an anchor. So ropes, cantilevers and whatever hangs by one sliver cost no iteration.

use std::ops::Range;

use super::parts::{Fragment, Member};

pub(super) const NONE: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub(super) struct Bridge {
    /// Its position among the members.
    pub member: u32,
    /// The fragment on the side of the anchors.
    pub holder: u32,
    /// All that is behind it, as positions in [`Forest::order`].
    pub held: Range<u32>,
}

/// A depth-first search from the anchors, which count as one fragment, and then of what is left.
#[derive(Debug, Default)]
pub(super) struct Forest {
    /// The fragments that are no anchors, as they were found.
    pub order: Vec<u32>,
    /// Each bridge comes after all the bridges behind it.
    pub bridges: Vec<Bridge>,
    /// The islands with no anchor, as positions in `order`. They are at its end.
    pub free: Vec<Range<u32>>,
}

/// Each fragment's (neighbour, member).
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<[u32; 2]>,
}

impl Adjacency {
    fn new(fragments: usize, members: &[Member]) -> Self {
        let mut starts = vec![0; fragments + 1];
        members.iter().flat_map(|member| member.ends).for_each(|end| starts[end as usize] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut edges = vec![[0; 2]; 2 * members.len()];
        for (member, &Member { ends: [a, b], .. }) in members.iter().enumerate().rev() {
            for (from, to) in [(a, b), (b, a)] {
                starts[from as usize] -= 1;
                edges[starts[from as usize] as usize] = [to, member as u32];
            }
        }
        Self { starts, edges }
    }

    fn of(&self, fragment: u32) -> &[[u32; 2]] {
        let at = fragment as usize;
        &self.edges[self.starts[at] as usize..self.starts[at + 1] as usize]
    }
}

/// A fragment on the search's stack.
struct Visit<'a> {
    fragment: u32,
    /// The member that the search came by.
    via: u32,
    rest: std::slice::Iter<'a, [u32; 2]>,
    /// The lowest number that this fragment, or any found from it, has a bond to, besides `via`.
    lowest: u32,
}

impl Forest {
    pub(super) fn new(fragments: &[Fragment], members: &[Member]) -> Self {
        let adjacency = Adjacency::new(fragments.len(), members);
        // By fragment: 0 for an anchor, and otherwise one more than its position in the order.
        let mut numbers: Vec<u32> =
            fragments.iter().map(|fragment| if fragment.is_anchor { 0 } else { NONE }).collect();
        let (mut forest, mut stack) = (Self::default(), Vec::new());
        for (anchor, _) in (0..).zip(fragments).filter(|(_, fragment)| fragment.is_anchor) {
            forest.search(anchor, &adjacency, &mut numbers, &mut stack);
        }
        for root in 0..fragments.len() as u32 {
            if numbers[root as usize] == NONE {
                let first = forest.order.len() as u32;
                forest.order.push(root);
                numbers[root as usize] = first + 1;
                forest.search(root, &adjacency, &mut numbers, &mut stack);
                forest.free.push(first..forest.order.len() as u32);
            }
        }
        forest
    }

    fn search<'a>(
        &mut self,
        root: u32,
        adjacency: &'a Adjacency,
        numbers: &mut [u32],
        stack: &mut Vec<Visit<'a>>,
    ) {
        let visit = |fragment, via| Visit {
            fragment,
            via,
            rest: adjacency.of(fragment).iter(),
            lowest: NONE,
        };
        let mut current = visit(root, NONE);
        loop {
            while let Some(&[neighbour, member]) = current.rest.next() {
                let number = numbers[neighbour as usize];
                if number == NONE {
                    self.order.push(neighbour);
                    numbers[neighbour as usize] = self.order.len() as u32;
                    stack.push(std::mem::replace(&mut current, visit(neighbour, member)));
                } else {
                    current.lowest =
                        current.lowest.min(if member == current.via { NONE } else { number });
                }
            }
            let Some(parent) = stack.pop() else { return };
            let number = numbers[current.fragment as usize];
            if current.lowest >= number {
                let held = number - 1..self.order.len() as u32;
                self.bridges.push(Bridge { member: current.via, holder: parent.fragment, held });
            }
            current = Visit { lowest: parent.lowest.min(current.lowest), ..parent };
        }
    }

    /// By fragment, the nearest bridge that holds it, or [`NONE`].
    pub(super) fn nearest_bridges(&self, fragments: usize) -> Vec<u32> {
        let mut nearest = vec![NONE; fragments];
        for (index, bridge) in (0..).zip(&self.bridges) {
            let mut at = bridge.held.start;
            while at < bridge.held.end {
                let holding = &mut nearest[self.order[at as usize] as usize];
                at = match self.bridges.get(*holding as usize) {
                    Some(inner) => inner.held.end,
                    None => {
                        *holding = index;
                        at + 1
                    }
                };
            }
        }
        nearest
    }
}
