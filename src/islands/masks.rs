//! The islands of a small graph, where a set of fragments fits in a few registers.

use std::array::from_fn;

use super::bitmap::{grow, list_ids};
use super::{Islands, Subject, claim};
use crate::graph::Word;
use crate::math::bits::ones;

/// Fragments, one bit each.
#[derive(Clone, Copy)]
struct Set<const WIDTH: usize>([u64; WIDTH]);

impl<const WIDTH: usize> Set<WIDTH> {
    const EMPTY: Self = Self([0; WIDTH]);

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] & other.0[at]))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] | other.0[at]))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at] & !other.0[at]))
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline(always)]
    fn contains(&self, id: u32) -> bool {
        self.0[id as usize / 64 % WIDTH] >> (id % 64) & 1 != 0
    }

    /// Ascending.
    #[inline(always)]
    fn ids(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.0).flat_map(|(at, &word)| ones(word).map(move |bit| 64 * at + bit))
    }
}

#[inline(always)]
fn insert<const WIDTH: usize>(set: &mut [u64; WIDTH], id: u32) {
    set[id as usize / 64 % WIDTH] |= 1 << (id % 64);
}

#[derive(Debug, Default)]
pub(super) struct Masks {
    /// A row for each seed: first the neighbours that it has lost, then those that it has left.
    /// All zero between searches, as `is_seed` is.
    rows: Vec<u64>,
    is_seed: Vec<u8>,
    broken_words: Vec<Word>,
    broken: Vec<u32>,
    seeds: Vec<u32>,
    lone: Vec<u32>,
    queue: Vec<u32>,
    /// The islands of several fragments, a row each, and each one's (lowest id, position).
    groups: Vec<u64>,
    order: Vec<(u32, usize)>,
    /// By the graph's own island, the greatest claim. They were never joined, so one of each stays.
    best: Vec<u64>,
}

impl Masks {
    #[inline(always)]
    pub(super) fn find<const WIDTH: usize>(
        &mut self,
        subject: &Subject,
        neighbours: &[u64],
        islands: &mut Islands,
    ) {
        let neighbours = neighbours.as_chunks::<WIDTH>().0;
        let (mut members, mut anchors) = (Set::<WIDTH>::EMPTY, Set::EMPTY);
        for word in subject.subgraph.fragments() {
            members.0[word.index as usize / 2 % WIDTH] |=
                u64::from(word.members) << (word.index % 2 * 32);
        }
        subject.anchors.iter().for_each(|&anchor| insert(&mut anchors.0, anchor));
        let (seeds, lone) = self.cut(subject, neighbours, members);
        self.flood(subject, neighbours, seeds.without(lone), members.without(lone));
        let rows = self.rows.as_chunks_mut::<WIDTH>().0;
        self.seeds.iter().for_each(|&seed| rows[seed as usize] = [0; WIDTH]);

        let (graph, groups) = (subject.graph, self.groups.as_chunks::<WIDTH>().0);
        let of_lone = |id: u32| claim(anchors.contains(id), 1, id);
        let of_group = |&(lowest, at): &(u32, usize)| {
            claim(!Set(groups[at]).and(anchors).is_empty(), Set(groups[at]).len(), lowest)
        };
        grow(&mut self.best, graph.fragments.len());
        let lone_claims = self.lone.iter().map(|&id| (id, of_lone(id)));
        let claims = lone_claims.chain(self.order.iter().map(|group| (group.0, of_group(group))));
        if graph.islands.is_some() {
            claims.clone().for_each(|(id, _)| self.best[graph.island_of(id) as usize] = 0);
            for (id, claim) in claims {
                let best = &mut self.best[graph.island_of(id) as usize];
                *best = claim.max(*best);
            }
        } else {
            self.best[0] = claims.fold(0, |best, (_, claim)| claim.max(best));
        }

        let leaves = |id: u32, claim: u64| claim != self.best[graph.island_of(id) as usize];
        let mut lone = &self.lone[..];
        for group in self
            .order
            .iter()
            .filter(|group| leaves(group.0, of_group(group)))
            .map(Some)
            .chain([None])
        {
            let before = group.map_or(lone.len(), |group| lone.partition_point(|&id| id < group.0));
            for &id in lone.split_off(..before).unwrap_or_default() {
                if leaves(id, of_lone(id)) {
                    islands.push_lone(id, anchors.contains(id));
                }
            }
            group.into_iter().for_each(|&(_, at)| islands.push(subject, Set(groups[at]).ids()));
        }
    }

    /// Returns the seeds, which are the ends of all the object's broken bonds, and those of them
    /// that have no neighbour left.
    #[inline(always)]
    fn cut<const WIDTH: usize>(
        &mut self,
        &Subject { graph, subgraph, intact, .. }: &Subject,
        neighbours: &[[u64; WIDTH]],
        members: Set<WIDTH>,
    ) -> (Set<WIDTH>, Set<WIDTH>) {
        grow(&mut self.rows, neighbours.len() * WIDTH);
        grow(&mut self.is_seed, 64 * WIDTH);
        grow(&mut self.broken_words, subgraph.counts().bonds.max(2 * WIDTH) + 1);
        let (words, mut len, mut count) = (&mut self.broken_words[..], 0, 0);
        for word in subgraph.bonds() {
            let members = word.members & !intact[word.index as usize];
            words[len] = Word { index: word.index, members };
            (len, count) = (len + usize::from(members != 0), count + members.count_ones() as usize);
        }
        self.broken.clear();
        list_ids(&words[..len], count, &mut self.broken);
        let (rows, is_seed) =
            (self.rows.as_chunks_mut::<WIDTH>().0, &mut self.is_seed[..64 * WIDTH]);
        for [a, b] in self.broken.iter().map(|&bond| graph.ends[bond as usize]) {
            insert(&mut rows[a as usize], b);
            insert(&mut rows[b as usize], a);
            (is_seed[a as usize % (64 * WIDTH)], is_seed[b as usize % (64 * WIDTH)]) = (1, 1);
        }
        let mut seeds = Set::<WIDTH>::EMPTY;
        for (at, bytes) in
            is_seed.as_chunks_mut::<8>().0.iter_mut().enumerate().take(neighbours.len().div_ceil(8))
        {
            // The product gathers the lowest bit of each byte in its highest byte.
            let bits =
                u64::from_le_bytes(std::mem::take(bytes)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            seeds.0[at / 8] |= bits << (at % 8 * 8);
        }
        self.seeds.clear();
        list(&seeds, words, &mut self.seeds);

        let (mut lone, mut lone_count) = (Set::EMPTY, 0);
        self.lone.resize(self.seeds.len(), 0);
        for &seed in &self.seeds {
            let left =
                Set(neighbours[seed as usize]).without(Set(rows[seed as usize])).and(members);
            (rows[seed as usize], self.lone[lone_count]) = (left.0, seed);
            lone_count += usize::from(left.is_empty());
        }
        self.lone.truncate(lone_count);
        self.lone.iter().for_each(|&id| insert(&mut lone.0, id));
        (seeds, lone)
    }

    /// Lists the islands that have one of these seeds, by lowest id.
    #[inline(always)]
    fn flood<const WIDTH: usize>(
        &mut self,
        subject: &Subject,
        neighbours: &[[u64; WIDTH]],
        seeds: Set<WIDTH>,
        mut unseen: Set<WIDTH>,
    ) {
        self.groups.clear();
        self.order.clear();
        while let Some(start) = { seeds.and(unseen).ids().next() } {
            let (mut open, before) = (Set::EMPTY, unseen);
            insert(&mut open.0, start);
            while !open.is_empty() {
                unseen = unseen.without(open);
                // Every island has a seed, so with none left, all that is unseen is in this one.
                if seeds.and(unseen).is_empty() && subject.graph.islands.is_none() {
                    unseen = Set::EMPTY;
                    break;
                }
                // Seeds go first: the way round a hole's rim is short.
                let (next, rows) = match open.and(seeds) {
                    rim if rim.is_empty() => (open, neighbours),
                    rim => (rim, self.rows.as_chunks().0),
                };
                self.queue.clear();
                list(&next, &mut self.broken_words, &mut self.queue);
                let reached =
                    self.queue.iter().fold(Set::EMPTY, |all, &id| all.or(Set(rows[id as usize])));
                open = open.without(next).or(reached.and(unseen));
            }
            let island = before.without(unseen);
            self.order.push((island.ids().next().unwrap_or(start), self.order.len()));
            self.groups.extend_from_slice(&island.0);
        }
        self.order.sort_unstable();
    }
}

/// Appends a set's ids, with few branches. `words` is scratch.
#[inline(always)]
fn list<const WIDTH: usize>(set: &Set<WIDTH>, words: &mut [Word], ids: &mut Vec<u32>) {
    let mut len = 0;
    for index in 0..2 * WIDTH {
        let members = (set.0[index / 2] >> (index % 2 * 32)) as u32;
        words[len] = Word { index: index as u32, members };
        len += usize::from(members != 0);
    }
    list_ids(&words[..len], set.len() as usize, ids);
}
