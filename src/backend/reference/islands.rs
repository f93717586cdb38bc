//! What a device must report of one broken object, by a flood from every fragment.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::graph::{GraphLayout, Subgraph, Word};

/// The lists of a [`Labelled`](crate::islands::Labelled), for an object that loses these bonds.
pub(crate) fn label(
    graph: &GraphLayout,
    subgraph: &Subgraph,
    anchors: &[u32],
    broken: &BTreeSet<u32>,
) -> [Vec<Word>; 4] {
    let islands = flood(graph, subgraph, broken);
    let rank = |island: &BTreeSet<u32>| {
        let is_anchored = island.iter().any(|id| anchors.binary_search(id).is_ok());
        (is_anchored, island.len(), Reverse(island.first().copied()))
    };
    let mut staying: BTreeMap<u32, &BTreeSet<u32>> = BTreeMap::new();
    for (&lowest, island) in &islands {
        let best = staying.entry(graph.island_of(lowest)).or_insert(island);
        if rank(island) > rank(best) {
            *best = island;
        }
    }
    let kept: BTreeSet<u32> = staying.into_values().flatten().copied().collect();

    let (mut lone, mut grouped) = (BTreeSet::new(), Vec::new());
    for (&lowest, island) in islands.iter().filter(|(lowest, _)| !kept.contains(lowest)) {
        match island.len() {
            1 => _ = lone.insert(lowest),
            _ => grouped.extend(island.iter().map(|&index| Word { index, members: lowest + 1 })),
        }
    }
    grouped.sort_by_key(|entry| entry.index);

    let (mut lost_bonds, mut lost_places) = (BTreeSet::new(), BTreeSet::new());
    if kept.len() > 1 || graph.islands.is_some() {
        for bond in (0..graph.bonds.len() as u32).filter(|&bond| subgraph.has_bond(bond)) {
            let is_lost = graph.ends[bond as usize].iter().any(|end| !kept.contains(end));
            if is_lost {
                lost_bonds.insert(bond);
            }
            if subgraph.is_intact(bond) && (is_lost || broken.contains(&bond)) {
                lost_places.insert(graph.place_of(bond));
            }
        }
    }
    [words_of(&lone), grouped, words_of(&lost_bonds), words_of(&lost_places)]
}

/// The words that have these ids.
pub(crate) fn words_of(ids: &BTreeSet<u32>) -> Vec<Word> {
    let mut words = BTreeMap::new();
    ids.iter().for_each(|id| *words.entry(id / 32).or_insert(0) |= 1 << (id % 32));
    words.into_iter().map(|(index, members)| Word { index, members }).collect()
}

/// Each island, by its lowest fragment.
fn flood(
    graph: &GraphLayout,
    subgraph: &Subgraph,
    broken: &BTreeSet<u32>,
) -> BTreeMap<u32, BTreeSet<u32>> {
    let (mut unseen, mut islands): (BTreeSet<u32>, _) =
        (subgraph.fragment_ids().collect(), BTreeMap::new());
    while let Some(lowest) = unseen.pop_first() {
        let (mut island, mut pending) = (BTreeSet::new(), vec![lowest]);
        while let Some(fragment) = pending.pop() {
            island.insert(fragment);
            for edge in graph.adjacency.of(fragment) {
                let holds = subgraph.is_intact(edge.bond) && !broken.contains(&edge.bond);
                if holds && unseen.remove(&edge.neighbour) {
                    pending.push(edge.neighbour);
                }
            }
        }
        islands.insert(lowest, island);
    }
    islands
}
