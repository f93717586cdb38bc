//! Sorts a step's breaks into holes. A hole is a set of [seeds](super::search) that are tied
//! together by broken bonds, or by being in one group. A group is open if it has an intact bond to
//! a fragment that is not a seed.
//!
//! Any path that crossed a hole can go round it if the hole's open groups are still joined. So a
//! hole with one open group cuts nothing off, however far it is from the others.

use super::bitmap::grow;
use crate::graph::GraphLayout;

#[derive(Debug, Default)]
pub(super) struct Holes {
    /// By fragment, a union-find forest over the seeds.
    parents: Vec<u32>,
}

impl Holes {
    /// The forest, in which the caller points each seed at the first of its group.
    #[inline]
    pub(super) fn parents(&mut self, graph: &GraphLayout) -> &mut [u32] {
        grow(&mut self.parents, graph.fragments.len());
        &mut self.parents
    }

    /// `open` has a (seed, hole) for each open group. Keeps the groups that share a hole, since they
    /// may be cut apart, or else one group. Holes are then numbered by their first position in `open`.
    #[inline]
    pub(super) fn keep_doubtful(
        &mut self,
        graph: &GraphLayout,
        broken: &[u32],
        open: &mut Vec<(u32, u32)>,
    ) {
        if open.len() > 1 {
            let parents = &mut self.parents[..];
            for [a, b] in broken.iter().map(|&bond| graph.ends[bond as usize]) {
                let (a, b) = (root(parents, a), root(parents, b));
                parents[a.max(b) as usize] = a.min(b);
            }
            open.iter_mut().for_each(|(seed, hole)| *hole = root(&mut self.parents, *seed));
            open.sort_unstable_by_key(|&(seed, hole)| (hole, seed));
        }
        let (mut at, mut kept) = (0, 0);
        while let Some(&(_, hole)) = open.get(at) {
            let count = open[at..].iter().take_while(|group| group.1 == hole).count();
            if count > 1 {
                (0..count).for_each(|nth| open[kept + nth] = (open[at + nth].0, kept as u32));
                kept += count;
            }
            at += count;
        }
        open.truncate(kept.max(1));
        open.iter_mut().take(1).for_each(|(_, hole)| *hole = 0);
    }
}

/// The root of a node in a union-find forest, with path compression.
#[inline(always)]
pub(super) fn root(parents: &mut [u32], node: u32) -> u32 {
    // Two steps nearly always get there, and take no branch.
    let mut above = parents[parents[node as usize] as usize];
    while parents[above as usize] != above {
        let next = parents[parents[above as usize] as usize];
        parents[above as usize] = next;
        above = next;
    }
    parents[node as usize] = above;
    above
}
