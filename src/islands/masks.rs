//! The islands of a small graph, found with a mask of each fragment's neighbours.

use fearless_simd::Simd;

use super::bitmap::{grow, list_ids};
use super::set::{Set, insert};
use super::{Bonds, Islands, Subject, priority};
use crate::graph::{Subgraph, Word};

#[derive(Debug, Default)]
pub(super) struct Masks {
    /// The neighbours that each cut fragment has left. All zero between searches, as `flags` are.
    rows: Vec<u64>,
    flags: Vec<[u8; 32]>,
    /// Scratch space for lists of bonds and fragments.
    words: Vec<Word>,
    ids: Vec<u32>,
    cut: Vec<u32>,
    /// The islands of several fragments, a row each, and each one's (lowest id, position).
    groups: Vec<u64>,
    order: Vec<(u32, usize)>,
    /// By graph island, the highest priority among its parts. That part stays with the object.
    best: Vec<u64>,
}

/// The fragments whose neighbours are in [`Masks::rows`], as they differ from the graph's.
#[derive(Clone, Copy)]
struct Cut<const WIDTH: usize> {
    all: Set<WIDTH>,
    /// Those that have just lost a bond.
    seeds: Set<WIDTH>,
}

impl Masks {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn find<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        subject: &Subject,
        bonds: Bonds,
        neighbours: &[u64],
        islands: &mut Islands,
    ) {
        let neighbours = neighbours.as_chunks::<WIDTH>().0;
        let members = Set::<WIDTH>::from_words(subject.subgraph.fragments());
        grow(&mut self.rows, neighbours.len() * WIDTH);
        grow(&mut self.flags, 2 * WIDTH);
        let cut = match bonds {
            Bonds::Broken(broken) => self.sever(simd, subject, broken),
            Bonds::Intact(intact) => self.join(simd, subject, intact),
        };

        let mut cut_list = std::mem::take(&mut self.cut);
        let cut_ids = cut.all.list(&mut cut_list);
        let lone = match bonds {
            Bonds::Broken(_) => self.invert(simd, cut_ids, neighbours, members),
            Bonds::Intact(_) => members.without(cut.all),
        };
        let cut = Cut { seeds: cut.seeds.without(lone), ..cut };
        self.group(subject, neighbours, cut, members.without(lone));
        let rows = self.rows.as_chunks_mut::<WIDTH>().0;
        cut_ids.iter().for_each(|&id| rows[id as usize] = [0; WIDTH]);
        self.cut = cut_list;
        self.list_loose(subject, lone, islands);
    }

    /// Fills the rows with the neighbours that have been lost, now or earlier.
    #[inline(always)]
    fn sever<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        subject: &Subject,
        broken: &[u32],
    ) -> Cut<WIDTH> {
        let Subject { graph, subgraph, .. } = *subject;
        let rows = self.rows.as_chunks_mut::<WIDTH>().0;
        let flags = &mut self.flags[..2 * WIDTH];
        let seeds = note_ends(simd, &graph.ends, broken, rows, flags);
        if std::ptr::eq(subgraph, &graph.whole) {
            return Cut { all: seeds, seeds };
        }
        let earlier = broken_earlier(subgraph, &mut self.words, &mut self.ids);
        Cut { all: seeds.or(note_ends(simd, &graph.ends, earlier, rows, flags)), seeds }
    }

    /// Turns these fragments' rows of lost neighbours into those that are left. Returns the
    /// fragments that have none.
    #[inline(always)]
    fn invert<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        ids: &[u32],
        neighbours: &[[u64; WIDTH]],
        members: Set<WIDTH>,
    ) -> Set<WIDTH> {
        let (rows, flags) = (self.rows.as_chunks_mut::<WIDTH>().0, &mut self.flags[..2 * WIDTH]);
        for &id in ids {
            let left = Set(neighbours[id as usize]).without(Set(rows[id as usize])).and(members);
            rows[id as usize] = left.0;
            flags.as_flattened_mut()[id as usize] = left.is_empty().into();
        }
        Set::take_flags(simd, flags)
    }

    /// Fills the rows with the neighbours that are left. A fragment that has none is not touched.
    #[inline(always)]
    fn join<S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        subject: &Subject,
        intact: &[u32],
    ) -> Cut<WIDTH> {
        let (rows, flags) = (self.rows.as_chunks_mut::<WIDTH>().0, &mut self.flags[..2 * WIDTH]);
        let bonded = note_ends(simd, &subject.graph.ends, intact, rows, flags);
        Cut { all: bonded, seeds: bonded }
    }

    /// Lists the islands of `unseen` that have a seed, by lowest id.
    #[inline(always)]
    fn group<const WIDTH: usize>(
        &mut self,
        subject: &Subject,
        neighbours: &[[u64; WIDTH]],
        Cut { all: cut, seeds }: Cut<WIDTH>,
        mut unseen: Set<WIDTH>,
    ) {
        self.groups.clear();
        self.order.clear();
        let is_connected = subject.graph.islands.is_none();
        // Flood the cut fragments alone first. That finds the small pieces, and mostly one rim: a
        // group that goes on into uncut fragments.
        let (mut unvisited, mut rims) = (cut.and(unseen), 0);
        while let Some(start) = seeds.and(unvisited).first() {
            let (mut open, mut reached, before) = (Set::EMPTY, Set::EMPTY, unvisited);
            insert(&mut open.0, start);
            let mut is_rim = false;
            while !open.is_empty() {
                unvisited = unvisited.without(open);
                if is_rim && seeds.and(unvisited).is_empty() {
                    break;
                }
                reached = reached.or(open.neighbours(self.rows.as_chunks().0));
                (open, is_rim) = (reached.and(unvisited), !reached.without(cut).is_empty());
            }
            if is_rim {
                rims += 1;
            } else {
                self.add_group(before.without(unvisited));
                unseen = unseen.without(before.without(unvisited));
            }
        }
        if rims == 1 && is_connected {
            self.add_group(std::mem::replace(&mut unseen, Set::EMPTY));
        }
        while let Some(start) = seeds.and(unseen).first() {
            let (mut open, before) = (Set::EMPTY, unseen);
            insert(&mut open.0, start);
            while !open.is_empty() {
                unseen = unseen.without(open);
                // Every island has a seed, so with none left, all that is unseen is in this one.
                if seeds.and(unseen).is_empty() && is_connected {
                    unseen = Set::EMPTY;
                    break;
                }
                let of_cut = open.and(cut).neighbours(self.rows.as_chunks().0);
                let reached = of_cut.or(open.without(cut).neighbours(neighbours));
                open = reached.and(unseen);
            }
            self.add_group(before.without(unseen));
        }
        self.order.sort_unstable();
    }

    #[inline(always)]
    fn add_group<const WIDTH: usize>(&mut self, group: Set<WIDTH>) {
        self.order.push((group.first().unwrap_or_default(), self.order.len()));
        self.groups.extend_from_slice(&group.0);
    }

    /// Adds the lone fragments and the groups to `islands`, in order, but for those that stay.
    #[inline(always)]
    fn list_loose<const WIDTH: usize>(
        &mut self,
        subject: &Subject,
        mut lone: Set<WIDTH>,
        islands: &mut Islands,
    ) {
        let (graph, groups) = (subject.graph, self.groups.as_chunks::<WIDTH>().0);
        let mut anchors = Set::<WIDTH>::EMPTY;
        subject.anchors.iter().for_each(|&anchor| insert(&mut anchors.0, anchor));
        let of_lone = |id: u32| priority(anchors.contains(id), 1, id);
        let of_group = |&(lowest, at): &(u32, usize)| {
            priority(!Set(groups[at]).and(anchors).is_empty(), Set(groups[at]).len(), lowest)
        };
        grow(&mut self.best, graph.fragments.len());
        // Of lone fragments in one island of the graph, only the first can stay, or the first anchor.
        let mut rivals = lone;
        if graph.islands.is_none() {
            rivals = Set::EMPTY;
            if let Some(first) = lone.and(anchors).first().or_else(|| lone.first()) {
                insert(&mut rivals.0, first);
            }
        }
        let ranks = rivals
            .ids()
            .map(|id| (id, of_lone(id)))
            .chain(self.order.iter().map(|group| (group.0, of_group(group))));
        ranks.clone().for_each(|(id, _)| self.best[graph.island_of(id) as usize] = 0);
        for (id, rank) in ranks {
            let best = &mut self.best[graph.island_of(id) as usize];
            *best = rank.max(*best);
        }

        let leaves = |id: u32, rank: u64| rank != self.best[graph.island_of(id) as usize];
        for id in rivals.ids().filter(|&id| !leaves(id, of_lone(id))) {
            lone.0[id as usize / 64] ^= 1 << (id % 64);
        }
        let (words, len) = lone.words();
        islands.lone.extend_from_slice(&words[..len]);
        for &(_, at) in self.order.iter().filter(|group| leaves(group.0, of_group(group))) {
            islands.push(subject.anchors, Set(groups[at]).ids());
        }
    }
}

/// Adds each bond to the rows of its two ends, and returns those.
#[inline(always)]
fn note_ends<S: Simd, const WIDTH: usize>(
    simd: S,
    ends: &[[u32; 2]],
    bonds: &[u32],
    rows: &mut [[u64; WIDTH]],
    flags: &mut [[u8; 32]],
) -> Set<WIDTH> {
    for [a, b] in bonds.iter().map(|&bond| ends[bond as usize]) {
        insert(&mut rows[a as usize], b);
        insert(&mut rows[b as usize], a);
        [a, b].into_iter().for_each(|end| flags.as_flattened_mut()[end as usize] = 1);
    }
    Set::take_flags(simd, flags)
}

/// The subgraph's bonds that were broken before this step.
#[inline(always)]
fn broken_earlier<'a>(
    subgraph: &Subgraph,
    words: &mut Vec<Word>,
    ids: &'a mut Vec<u32>,
) -> &'a [u32] {
    grow(words, subgraph.counts().bonds + 1);
    let mut len = 0;
    for word in subgraph.bonds() {
        words[len] = Word { index: word.index, members: word.members & !word.intact };
        len += usize::from(word.members != word.intact);
    }
    list_ids(&words[..len], 32 * len, ids)
}
