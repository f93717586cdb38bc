//! A step's pairs, grouped by object and divided into shards of about equal work.
//!
//! Blasts that crowd the scene go to a grid. Threads search the tree for a share of the other queries each.
//! A sample of what they found then decides which objects go to which shard, and each shard gathers its own.

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;

use super::broadphase::{Broadphase, queries_at_once, validate};
use super::entries::{SlotEntry, sort_by_slot};
use super::grid::{self, BlastCounts, BlastGrid};
use super::job::{COVER_COST, PAIR_COST};
use crate::cover::{Cover, has_occluders};
use crate::limits::require_within;
use crate::threads::Threads;
use crate::{Query, Result, Scene};

const MIN_QUERIES_PER_SEARCH: usize = 48;
const SEARCHES_PER_THREAD: usize = 3;
/// Waking a thread takes about as long as damaging and splitting this many blocks of bonds.
const MIN_BLOCKS_PER_THREAD: u64 = 2048;
/// Enough that the threads finish together, although work is only estimated.
const SHARDS_PER_THREAD: usize = 8;
const SAMPLES_PER_SHARD: usize = 4;

#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
struct Search {
    broadphase: Broadphase,
    /// Ascending.
    found: Vec<SlotEntry>,
    scratch: Vec<SlotEntry>,
}

#[derive(Debug, Default)]
pub(crate) struct Sharding {
    /// The first holds the extras and the shots' pairs, and the second the objects under the grid. Those
    /// from `used` on only keep their memory.
    searches: Vec<Search>,
    used: usize,
    pub counts: BlastCounts,
    /// (slot, work) of every so many entries.
    samples: Vec<(u32, u64)>,
    /// Each shard's first slot, and then one past all slots.
    starts: Vec<u32>,
    threads: usize,
    pairs: usize,
}

impl Sharding {
    /// How many (query, object) pairs there are.
    pub(crate) fn pairs(&self) -> usize {
        self.pairs
    }

    pub(crate) fn shard_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many threads the work is worth.
    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// One shard's entries, ascending.
    pub(crate) fn entries<'a>(
        &'a self,
        shard: usize,
        merged: &'a mut Vec<SlotEntry>,
    ) -> &'a [SlotEntry] {
        let mut runs = self.searches[..self.used].iter().filter_map(|Search { found, .. }| {
            let at = |start| found.partition_point(|entry| entry.slot() < start);
            Some(&found[at(self.starts[shard])..at(self.starts[shard + 1])])
                .filter(|r| !r.is_empty())
        });
        let first = runs.next().unwrap_or_default();
        let Some(second) = runs.next() else { return first };
        merged.clear();
        [first, second].into_iter().chain(runs).for_each(|run| merged.extend_from_slice(run));
        merged.sort_unstable();
        merged
    }

    /// Validates the queries and finds their pairs.
    pub(super) fn search(
        &mut self,
        simd: Level,
        threads: &Threads,
        scene: &Scene,
        queries: &[Query],
        grid: Option<&mut BlastGrid>,
    ) -> Result<()> {
        validate(scene, &[])?;
        let most = if threads.count() > 1 { threads.count() * SEARCHES_PER_THREAD } else { 1 };
        let share = queries.len().div_ceil(most).max(MIN_QUERIES_PER_SEARCH);
        let count = queries.len().div_ceil(share);
        self.used = 2 + count;
        self.searches.resize_with(self.used.max(self.searches.len()), Search::default);
        let (under_grid, mut pairs) = (&mut self.searches[1].found, 0);
        under_grid.clear();
        let grid = grid.map(|grid| {
            pairs = grid::list_objects((grid, &mut self.counts), scene, queries, under_grid);
            &*grid
        });
        require_within("pairs", pairs, scene.limits().pairs)?;
        let is_wanted = |query: &Query| !grid.is_some_and(|grid| grid.has(query));
        if count > 1 && queries.iter().any(is_wanted) {
            // Brought up to date once, and not by whichever thread wins the lock.
            drop(scene.tree());
        }
        let (at_once, pairs) = (queries_at_once(scene.object_count()), AtomicUsize::new(pairs));
        let tasks = self.searches[2..].iter_mut().zip(queries.chunks(share)).enumerate();
        threads.share(
            0..count,
            tasks,
            |_, (index, (Search { broadphase, found, scratch }, queries))| {
                validate(scene, queries)?;
                found.clear();
                for (first, queries) in
                    (index * share..).step_by(at_once).zip(queries.chunks(at_once))
                {
                    let new = broadphase.search_unsorted(simd, scene, queries, is_wanted);
                    let total = pairs.fetch_add(new.len(), Ordering::Relaxed) + new.len();
                    require_within("pairs", total, scene.limits().pairs)?;
                    found.extend(
                        new.iter().map(|c| SlotEntry::new(c.object, first + c.query as usize)),
                    );
                }
                sort_by_slot(found, scene.objects.slot_count(), scratch);
                Ok(())
            },
        )?;
        self.pairs = pairs.into_inner();
        Ok(())
    }

    /// Adds the shots' pairs, and a (slot, number) for each object that the step has other business with.
    pub(super) fn add_entries(
        &mut self,
        cover: Option<&Cover>,
        extras: impl Iterator<Item = (u32, usize)>,
    ) {
        let entries = &mut self.searches[0].found;
        entries.clear();
        let struck = cover.iter().flat_map(|cover| cover.struck());
        entries.extend(struck.map(|(shot, id)| SlotEntry::new(id.0.index, shot as usize)));
        self.pairs += entries.len();
        entries.extend(extras.map(|(slot, number)| SlotEntry::new(slot, number)));
        entries.sort_unstable();
    }

    /// Chooses each shard's range of slots.
    pub(super) fn divide(&mut self, threads: usize, scene: &Scene, cover: Option<&Cover>) {
        let cost = if has_occluders(cover) { COVER_COST } else { 1 };
        let Self { searches, used, counts, samples, starts, .. } = self;
        let entries = || searches[..*used].iter().flat_map(|search| &search.found);
        let count: usize = searches[..*used].iter().map(|search| search.found.len()).sum();
        let stride = count.div_ceil(threads * SHARDS_PER_THREAD * SAMPLES_PER_SHARD).max(1);
        samples.clear();
        if threads > 1 {
            samples.extend(entries().step_by(stride).map(|entry| {
                let pairs = entry.cells().map_or(1, |cells| counts.place(cells).blasts);
                (entry.slot(), work_of(scene, entry.slot()) as u64 * u64::from(pairs))
            }));
        }
        let total: u64 = samples.iter().map(|&(_, work)| work).sum();
        let blocks = total.saturating_mul((stride * cost) as u64);
        self.threads = (blocks / MIN_BLOCKS_PER_THREAD).clamp(1, threads as u64) as usize;
        starts.clear();
        starts.push(0);
        if self.threads > 1 {
            samples.sort_unstable();
            let (shards, mut before) = (self.threads * SHARDS_PER_THREAD, 0);
            for &(slot, work) in samples.iter() {
                // Shards shrink towards the end, so that no thread is left with a large one.
                let left = shards.saturating_sub(starts.len()) as u64;
                let due = total - total * left * left / (shards * shards) as u64;
                if before >= due && starts.last() < Some(&slot) {
                    starts.push(slot);
                }
                before += work;
            }
        }
        starts.push(u32::MAX);
    }
}

/// An estimate of one pair's cost, in blocks of bonds.
fn work_of(scene: &Scene, slot: u32) -> usize {
    let blocks = scene.objects.at(slot).and_then(|(_, object)| {
        Some(object.fragment_set.subgraph(&scene.graph(object.graph).ok()?.layout)?.counts().bonds)
    });
    blocks.unwrap_or(0) + PAIR_COST
}
