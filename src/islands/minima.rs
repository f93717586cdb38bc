//! The islands of a small graph, found from its local minima.
//!
//! A minimum is a fragment with an intact bond, but none to a lower [rank](RankedEdges). Every island
//! has one, and a hole leaves few others. So the search floods from each minimum but the lowest, and
//! mostly meets a lower rank within a few fragments. A flood that meets none has found an island.

use fearless_simd::{Simd, prelude::*, u32x16};

use super::bitmap::{grow, is_set, list_ids, set, unset};
use super::{Bonds, Islands, Subject, priority};
use crate::graph::{MAX_RANKED, RankedEdges, Word};
use crate::math::bits::ones;

/// One bit for each fragment.
type Set = [u32; MAX_RANKED / 32];

#[derive(Debug, Default)]
pub(super) struct Minima {
    /// By fragment, a bit for each edge that is intact. Only the object's fragments have a meaning.
    edges: Vec<[u32; 32]>,
    /// (rank, fragment).
    minima: Vec<(u16, u32)>,
    /// Scratch space for lists of bonds and fragments.
    words: Vec<Word>,
    ids: Vec<u32>,
}

impl Minima {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn find<S: Simd>(
        &mut self,
        simd: S,
        subject: &Subject,
        bonds: Bonds,
        ranked: &RankedEdges,
        islands: &mut Islands,
    ) {
        self.mark_edges(subject, bonds, ranked);
        let mut bonded = self.scan(simd, subject, ranked, &mut islands.lone);
        if self.minima.len() > 1 {
            self.flood(subject, ranked, &mut bonded, islands);
        }
        if self.minima.is_empty() || !islands.loose.is_empty() || !subject.anchors.is_empty() {
            keep_best(subject, &bonded, islands);
        }
    }

    /// Fills `edges` from the bonds that are left or from all the others, whichever are fewer.
    #[inline(always)]
    fn mark_edges(&mut self, subject: &Subject, bonds: Bonds, ranked: &RankedEdges) {
        let Subject { graph, subgraph, intact, .. } = *subject;
        grow(&mut self.edges, ranked.all.len());
        let words = subgraph.fragments().iter().map(|word| word.index as usize);
        match bonds {
            Bonds::Intact(_) => words.for_each(|index| self.edges[index] = [0; 32]),
            Bonds::Broken(_) => self.edges[..ranked.all.len()].copy_from_slice(&ranked.all),
        }
        let listed = match bonds {
            Bonds::Broken(_) if !std::ptr::eq(subgraph, &graph.whole) => {
                grow(&mut self.words, graph.by_id.len() + 1);
                let mut len = 0;
                for (all, intact) in graph.whole.bonds().iter().zip(intact) {
                    self.words[len] = Word { index: all.index, members: all.members & !intact };
                    len += usize::from(all.members != *intact);
                }
                list_ids(&self.words[..len], 32 * len, &mut self.ids)
            }
            Bonds::Broken(listed) | Bonds::Intact(listed) => listed,
        };
        let edges = self.edges.as_flattened_mut();
        for &bond in listed {
            for end in ranked.ends[bond as usize] {
                edges[end.fragment as usize] ^= 1 << end.bit;
            }
        }
    }

    /// Lists the minima and the fragments that have no bond left, and returns those that have one.
    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        subject: &Subject,
        ranked: &RankedEdges,
        lone: &mut Vec<Word>,
    ) -> Set {
        let (mut bonded, mut lone_count, mut minimum_count) = (Set::default(), 0, 0);
        let [mut lone_words, mut minima] = [[Word::default(); MAX_RANKED / 32]; 2];
        for &Word { index, members } in subject.subgraph.fragments() {
            let (edges, downward) = (&self.edges[index as usize], &ranked.downward[index as usize]);
            let (mut has_none, mut has_none_down) = (0, 0);
            for first in [0, 16] {
                let edges = u32x16::from_slice(simd, &edges[first..][..16]);
                let down = edges & u32x16::from_slice(simd, &downward[first..][..16]);
                has_none |= (edges.simd_eq(0).to_bitmask() as u32) << first;
                has_none_down |= (down.simd_eq(0).to_bitmask() as u32) << first;
            }
            bonded[index as usize] = members & !has_none;
            lone_words[lone_count] = Word { index, members: members & has_none };
            lone_count += usize::from(members & has_none != 0);
            minima[minimum_count] = Word { index, members: members & has_none_down & !has_none };
            minimum_count += usize::from(minima[minimum_count].members != 0);
        }
        lone.extend_from_slice(&lone_words[..lone_count]);
        self.minima.clear();
        for word in &minima[..minimum_count] {
            word.ids().for_each(|id| self.minima.push((ranked.ranks[id as usize], id)));
        }
        bonded
    }

    /// Moves every island but that of the lowest minimum from `bonded` to `islands`.
    #[inline(always)]
    fn flood(
        &mut self,
        subject: &Subject,
        ranked: &RankedEdges,
        bonded: &mut Set,
        islands: &mut Islands,
    ) {
        self.minima.sort_unstable();
        grow(&mut self.ids, ranked.ranks.len() + 1);
        let (edges, queue) = (self.edges.as_flattened(), &mut self.ids[..]);
        let mut seen = Set::default();
        for &(rank, minimum) in &self.minima[1..] {
            // What an earlier flood has seen is joined to a lower minimum.
            let earlier = seen;
            let (mut expanded, mut len, mut meets_lower) = (0, 1, is_set(&earlier, minimum));
            queue[0] = minimum;
            set(&mut seen, minimum);
            while !meets_lower && expanded < len {
                let id = queue[expanded] as usize;
                let neighbours = &ranked.neighbours[subject.graph.adjacency.starts[id] as usize..];
                for next in ones(edges[id]).map(|bit| u32::from(neighbours[bit as usize])) {
                    meets_lower |= (ranked.ranks[next as usize] < rank) | is_set(&earlier, next);
                    queue[len] = next;
                    len += usize::from(!is_set(&seen, next));
                    set(&mut seen, next);
                }
                expanded += 1;
            }
            if !meets_lower {
                queue[..len].sort_unstable();
                queue[..len].iter().for_each(|&id| unset(bonded, id));
                islands.push(subject.anchors, queue[..len].iter().copied());
            }
        }
    }
}

/// Of `islands` and the one that is the `rest`, leaves in `islands` all but that which stays.
#[inline(always)]
fn keep_best(subject: &Subject, rest: &Set, islands: &mut Islands) {
    let rest_words = || {
        let indices = subject.subgraph.fragments().iter().map(|word| word.index);
        indices.map(|index| Word { index, members: rest[index as usize] })
    };
    let of_rest = rest_words().find_map(|word| word.ids().next()).map(|lowest| {
        let len = rest_words().map(|word| word.members.count_ones()).sum();
        priority(subject.anchors.iter().any(|&id| is_set(rest, id)), len, lowest)
    });
    let loose = islands.loose.iter().enumerate().map(|(at, island)| (islands.priority(island), at));
    let best_loose = loose.max();
    // Of the lone fragments only the first anchor can stay, or else the first.
    let anchor = subject.anchors.iter().copied().find(|&id| Word::has(&islands.lone, id));
    let lone = anchor.or_else(|| islands.lone.first()?.ids().next());
    let of_lone = lone.map(|id| priority(anchor.is_some(), 1, id));

    let of_loose = best_loose.map(|(priority, _)| priority);
    if of_rest < of_loose.max(of_lone) {
        match (best_loose, lone) {
            (Some((_, at)), _) if of_loose > of_lone => _ = islands.loose.swap_remove(at),
            (_, Some(id)) => islands.lone.retain_mut(|word| {
                word.members &= !(u32::from(word.index == id / 32) << (id % 32));
                word.members != 0
            }),
            _ => {}
        }
        if of_rest.is_some() {
            islands.push(subject.anchors, rest_words().flat_map(|word| word.ids()));
        }
    }
    islands.sort();
}
