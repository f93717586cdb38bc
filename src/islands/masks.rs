//! The islands of a small graph, where a set of fragments is one word.

use super::{Islands, Subject, claim};
use crate::math::bits::ones;

pub(super) const MOST_FRAGMENTS: usize = 64;

#[inline(always)]
pub(super) fn find(subject: &Subject, islands: &mut Islands) {
    let Subject { graph, subgraph, intact, anchors } = *subject;
    let mut neighbours = [0_u64; MOST_FRAGMENTS];
    for word in subgraph.bonds() {
        let ends = &graph.ends[word.index as usize * 32..];
        for [a, b] in ones(intact[word.index as usize]).map(|bit| ends[bit as usize]) {
            neighbours[a as usize % 64] |= 1 << b;
            neighbours[b as usize % 64] |= 1 << a;
        }
    }
    let words = subgraph.fragments().iter();
    let mut unseen = words.fold(0, |all, word| all | u64::from(word.members) << (32 * word.index));
    let anchors = anchors.iter().fold(0_u64, |all, anchor| all | 1 << anchor);

    // Islands that the graph began with were never joined, so one of each stays.
    let (mut found, mut count, mut best) = ([0; MOST_FRAGMENTS], 0, [0; MOST_FRAGMENTS]);
    let rank = |island: u64| {
        let lowest = island.trailing_zeros();
        (
            graph.island_of(lowest) as usize,
            claim(island & anchors != 0, island.count_ones(), lowest),
        )
    };
    while unseen != 0 {
        let (mut open, before) = (unseen & unseen.wrapping_neg(), unseen);
        while open != 0 {
            unseen &= !open;
            open = ones(open).fold(0, |next, id| next | neighbours[id as usize % 64]) & unseen;
        }
        let (label, claim) = rank(before ^ unseen);
        best[label] = claim.max(best[label]);
        found[count] = before ^ unseen;
        count += 1;
    }
    for &island in &found[..count] {
        let (label, claim) = rank(island);
        if claim != best[label] {
            islands.push(subject, ones(island));
        }
    }
}
