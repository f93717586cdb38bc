//! Turns a run of a frame's pairs and direct damage into what the shaders read.

use super::breakables::{self, Breakables};
use super::occluders::OccluderLists;
use super::pair::{HitSource, PairInput, write_shot};
use super::runs::{MAX_QUERIES, RunLists};
use super::stress::list::SolveList;
use super::target::{TargetInput, TargetPlace};
use crate::backend::Shielded;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{
    self, BondOrder, FRAGMENT_RUN, GROUP, STATUS_WORDS, TILE, append_slice, bytes_of,
};
use crate::backend::gpu::memory::{MaskForm, Residence, TableUpload, Tables};
use crate::graph::{BLOCK, Word};
use crate::plan::Pair;
use crate::query::LocalQuery;
use crate::{Fault, Region};

/// Keeps a submission far too short for a watchdog, and the scratch memory to 128 MiB.
const MAX_BLOCKS: u32 = 1 << 20;
/// The most that one pair adds to `words` besides its fragment runs: a quad.
const PAIR_WORDS: u64 = 13;

/// What a batch is for, and so the type of its results.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    #[default]
    HitsToHost,
    /// Hits that must be complete without a look from the host.
    HitsOnDevice,
    /// Adds to the sums of damage, and reports the objects that break.
    Breaks,
    /// One [`layout::StressResult`] for each solve, and one for each overload.
    Stress,
}

impl Goal {
    pub fn result_bytes(self, count: u32) -> u64 {
        match self {
            Self::HitsToHost | Self::HitsOnDevice => bytes_of::<layout::Hit>(count),
            Self::Breaks => bytes_of::<Word>(count),
            Self::Stress => bytes_of::<layout::StressResult>(count),
        }
    }
}

/// One batch's input.
#[derive(Debug, Default)]
pub struct Input {
    pub goal: Goal,
    /// The pairs whose hits are listed, without some that cannot hit.
    pub origins: Vec<Pair>,
    pub runs: RunLists,
    pub words: Vec<u32>,
    pub tables: TableUpload,
    pub walks: Vec<layout::Walk>,
    /// (walk, first fragment) for each workgroup of the search for starts.
    pub fragment_runs: Vec<[u32; 2]>,
    pub direct: Vec<layout::BondDamage>,
    pub breakables: Breakables,
    pub occluders: OccluderLists,
    /// A batch that has solves has nothing else.
    pub solves: SolveList,
    /// The graph pages that the pairs use.
    pub pages: Vec<u32>,
    /// The pages of graphs and of sums that the pairs' damage needs together.
    pub damage_pages: Vec<(u32, u32)>,
    /// The pages of sums that direct damage needs.
    pub direct_pages: Vec<u32>,
    pub block_count: u32,
    /// Rounds that are sure to finish every walk. Almost always one is enough.
    pub surely_enough_rounds: u64,
    /// The first block of a pair that hits surfaces. Pairs on fragments come last.
    first_surface_block: Option<u32>,
    walk_words: u32,
}

impl Input {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.runs.clear();
        self.words.clear();
        (self.tables.buffer, self.tables.outgrown) = (None, None);
        self.walks.clear();
        self.fragment_runs.clear();
        self.direct.clear();
        self.breakables.clear();
        self.occluders.clear();
        self.solves = SolveList::default();
        self.pages.clear();
        self.damage_pages.clear();
        self.direct_pages.clear();
        self.first_surface_block = None;
        (self.block_count, self.walk_words, self.surely_enough_rounds) = (0, 0, 0);
    }

    pub fn tile_count(&self) -> u32 {
        self.block_count.div_ceil(TILE)
    }

    pub fn cover_workgroups(&self) -> u32 {
        cover_workgroups(self.block_count.into(), self.surface_blocks().into()) as u32
    }

    /// The blocks at the end that may hit surfaces.
    pub fn surface_blocks(&self) -> u32 {
        self.first_surface_block.map_or(0, |first| self.block_count - first)
    }

    pub fn severity_bytes(&self) -> u64 {
        severity_bytes(self.block_count.into(), self.surface_blocks().into())
    }

    pub fn slot_count(&self) -> u32 {
        self.block_count * BLOCK as u32
    }

    /// How many positions in the summary say where the pairs' hits start. Only hits have them.
    pub fn start_count(&self) -> usize {
        if self.origins.is_empty() { 0 } else { self.origins.len() + 1 }
    }

    pub fn max_results(&self) -> u32 {
        match self.goal {
            Goal::HitsToHost | Goal::HitsOnDevice => self.slot_count(),
            Goal::Breaks => self.breakables.max_results,
            Goal::Stress => self.solves.max_results(),
        }
    }

    /// Whether it reports on the damage that other batches deal, and deals none.
    pub fn only_reports(&self) -> bool {
        self.block_count == 0 && self.direct.is_empty() && !self.breakables.list.is_empty()
    }

    pub fn work_bytes(&self) -> u64 {
        let matches = if self.runs.has_grid() { self.runs.pair_count() } else { 0 };
        let others = self.walk_words + self.solves.work_words() + matches;
        work_bytes(others.into(), self.block_count.into())
    }

    /// Adds a run of pairs, or returns false if the batch or the tables are full.
    #[inline]
    pub fn push(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        entry: &PairInput,
        place: &mut TargetPlace,
    ) -> Result<bool, Fault> {
        let (target, order, graph) = (entry.target, entry.order(), place.graph);
        let (words, table_end) = (self.words.len(), tables.end());
        let (mut blocks, mut members) = (target.shape().blocks_in(order), None);
        let mut local = None;
        let has_room = match &entry.source {
            HitSource::Blasts | HitSource::Grid(_) => self.has_room(context, tables, entry, blocks),
            HitSource::Local(query, shielded) => {
                local = self.place_query(
                    context,
                    tables,
                    entry,
                    (query, shielded.as_ref()),
                    order,
                    graph,
                )?;
                local.is_some()
            }
            HitSource::Shot(hits) => {
                let listed = write_shot(hits, &mut self.words);
                (members, blocks, local) = (Some(listed.0), listed.1, Some(layout::Query::shot()));
                self.has_room(context, tables, entry, blocks)
            }
        };
        if !has_room {
            self.words.truncate(words);
            tables.truncate(table_end);
            return Ok(false);
        }

        let members = members.unwrap_or_else(|| {
            // Damage to a broken bond means nothing.
            if target.damage().is_some() {
                return tables.intact_bonds(target.object.id.index(), target.shape());
            }
            let intact_only = stops_at_broken(entry);
            let form = match order {
                BondOrder::ByList => MaskForm::BondList { intact_only },
                _ => MaskForm::BondBits { intact_only },
            };
            tables.mask(target.shape(), form)
        });
        self.runs.begin(self.block_count, target.record(tables, place), order, members);
        match (local, &entry.source) {
            (Some(query), _) => {
                self.runs.add_local(layout::Query { damage: entry.first().damage, ..query })
            }
            (None, &HitSource::Grid(place)) => self.runs.add_matched(entry.job, place),
            (None, _) => self.runs.add_blasts(&entry.job.queries, entry.queries),
        }
        self.first_surface_block = self.first_surface_block_with(entry);
        self.block_count += blocks * entry.pair_count();
        include(&mut self.pages, graph.page);
        match target.damage() {
            Some(damage) => include(&mut self.damage_pages, (graph.page, damage.sums.page)),
            None => self
                .origins
                .extend(entry.queries.iter().map(|&query| Pair { query, target: target.index })),
        }
        Ok(true)
    }

    /// The next pair's query, with its lines or its walk. If there is no room, it has only added words
    /// and tables.
    fn place_query(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        entry: &PairInput,
        (query, shielded): (&LocalQuery, Option<&Shielded>),
        order: BondOrder,
        graph: Residence,
    ) -> Result<Option<layout::Query>, Fault> {
        let shape = entry.target.shape();
        let write =
            || self.occluders.write(&mut self.words, tables, entry, shielded, &query.bound, order);
        let written = match entry.reads_solids().then(write).transpose()? {
            Some(None) => return Ok(None),
            written => written.flatten(),
        };
        if !self.has_room(context, tables, entry, shape.blocks_in(order)) {
            return Ok(None);
        }

        let mut placed = layout::Query::local(query, &mut self.words);
        if let Some(written) = written {
            self.occluders.keep(&written);
            placed.detail = written.lines;
        }
        if let Region::Spread { falloff, .. } = query.region {
            placed.detail = STATUS_WORDS + self.walk_words;
            let walk = layout::Walk {
                pair: self.runs.pair_count(),
                // Without its sign, as the shader compares bits and the range may be -0.
                range: query.range(falloff).abs(),
                steps_per_round: steps_per_round(graph)?,
                fragments: tables.mask(shape, MaskForm::FragmentBits),
                bonds: tables
                    .mask(shape, MaskForm::BondBits { intact_only: stops_at_broken(entry) }),
            };
            self.push_walk(walk, shape.graph.fragments.len() as u32);
        }
        Ok(Some(placed))
    }

    /// Adds direct damage, which must come after every pair, or returns false if the batch is full.
    pub fn push_direct(&mut self, context: &Context, damage: layout::BondDamage) -> bool {
        let upload = self.upload_bytes(0) + bytes_of::<layout::BondDamage>(1);
        let has_room = upload <= context.binding_limit
            && self.direct.len() as u32 / TILE < context.workgroup_limit;
        if has_room {
            include(&mut self.direct_pages, damage.page);
            self.direct.push(damage);
        }
        has_room
    }

    /// Adds an object to report on, which must come after all damage. Returns false if the batch or
    /// the tables are full.
    #[inline]
    pub fn push_breakable(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        target: &TargetInput,
        place: &mut TargetPlace,
    ) -> bool {
        let upload = self.upload_bytes(0) + bytes_of::<layout::Breakable>(1);
        let reports =
            bytes_of::<Word>(self.breakables.max_results + breakables::max_results(target));
        let has_room = upload.max(reports) <= context.binding_limit
            && (self.breakables.list.len() as u32) < context.workgroup_limit
            && tables.has_room(context, target.table_words());
        if has_room {
            self.breakables.push(tables, target, place);
        }
        has_room
    }

    /// Moves the lists into `words`, after which nothing can be added.
    pub fn close(&mut self, fenced: bool, serial: u32) -> layout::Batch {
        let masks = STATUS_WORDS + self.walk_words;
        let of_runs = self.runs.write(&mut self.words, self.block_count);
        let group_counts = masks + 3 * self.block_count + self.tile_count();
        layout::Batch {
            fenced: fenced.into(),
            serial,
            direct_count: self.direct.len() as u32,
            masks,
            declined: masks + self.block_count,
            block_pairs: masks + 2 * self.block_count,
            tile_starts: masks + 3 * self.block_count,
            group_counts,
            matches: group_counts + self.block_count.div_ceil(GROUP),
            walks: append_slice(&mut self.words, &self.walks),
            fragment_runs: append_slice(&mut self.words, &self.fragment_runs),
            direct: append_slice(&mut self.words, &self.direct),
            breakables: append_slice(&mut self.words, &self.breakables.list),
            shares: self.solves.write(&mut self.words),
            zero: layout::hidden_zero(),
            ..of_runs
        }
    }

    /// The size of the upload, apart from the tables, with a run that sends so many more queries.
    #[inline]
    fn upload_bytes(&self, queries: usize) -> u64 {
        let lists = self.runs.bytes_with(queries)
            + size_of_val(&self.words[..])
            + size_of_val(&self.walks[..])
            + size_of_val(&self.fragment_runs[..])
            + size_of_val(&self.direct[..])
            + size_of_val(&self.breakables.list[..]);
        bytes_of::<layout::Batch>(1) + lists as u64
    }

    /// Whether every buffer and dispatch stays within the device's limits with one more run, whose
    /// pairs have so many blocks each.
    #[inline]
    fn has_room(&self, context: &Context, tables: &Tables, entry: &PairInput, blocks: u32) -> bool {
        let is_spread = matches!(entry.first().region, Region::Spread { .. });
        let has_cover = entry.reads_solids() || !self.occluders.is_empty();
        let fragments =
            if is_spread { entry.target.object.graph.fragments.len() as u64 } else { 0 };
        let runs = fragments.div_ceil(FRAGMENT_RUN.into());
        let blocks =
            u64::from(self.block_count) + u64::from(blocks) * u64::from(entry.pair_count());
        let pairs = u64::from(self.runs.pair_count() + entry.pair_count());
        let is_sent = matches!(entry.source, HitSource::Grid(_)) && self.runs.has_grid();
        let queries = if is_sent { 0 } else { entry.queries.len() };
        let on_surfaces =
            self.first_surface_block_with(entry).map_or(0, |first| blocks - u64::from(first));
        let for_blocks = match has_cover {
            true => cover_workgroups(blocks, on_surfaces),
            false => blocks.div_ceil(TILE.into()),
        };
        let workgroups = for_blocks.max(self.fragment_runs.len() as u64 + runs);
        let upload = self.upload_bytes(queries)
            + bytes_of::<layout::Walk>(1)
            + bytes_of::<u32>(PAIR_WORDS + 2 * runs);
        let work = work_bytes(u64::from(self.walk_words) + walk_words(fragments) + pairs, blocks);
        // A step has only severities for its slots, which take more than the pairs do.
        let listed = if self.goal == Goal::Breaks { 0 } else { blocks };
        let hits =
            severity_bytes(blocks, on_surfaces).max(bytes_of::<[layout::Hit; BLOCK]>(listed));
        blocks <= u64::from(MAX_BLOCKS)
            && workgroups <= u64::from(context.workgroup_limit)
            && upload.max(work).max(hits) <= context.binding_limit
            && self.runs.query_count() + queries <= MAX_QUERIES
            && tables.has_room(context, entry.target.table_words())
    }

    fn first_surface_block_with(&self, next: &PairInput) -> Option<u32> {
        self.first_surface_block.or(next.surfaces.map(|_| self.block_count))
    }

    fn push_walk(&mut self, walk: layout::Walk, fragments: u32) {
        let firsts = (0..fragments).step_by(FRAGMENT_RUN as usize);
        self.fragment_runs.extend(firsts.map(|first| [self.walks.len() as u32, first]));
        self.walk_words += walk_words(fragments.into()) as u32;
        // Each turn through the queue settles the paths that are one edge longer.
        let steps =
            u64::from(fragments + 1) * u64::from(fragments.div_ceil(layout::FRAGMENTS_PER_STEP));
        let rounds = steps.div_ceil(walk.steps_per_round.into());
        self.surely_enough_rounds = self.surely_enough_rounds.max(rounds);
        self.walks.push(walk);
    }
}

/// One for each block, and more for those that may hit surfaces.
fn cover_workgroups(blocks: u64, on_surfaces: u64) -> u64 {
    blocks + on_surfaces * u64::from(layout::SURFACE_WORKGROUPS - 1)
}

/// A severity for each slot, and then the lines to surfaces.
#[inline]
fn severity_bytes(blocks: u64, on_surfaces: u64) -> u64 {
    bytes_of::<[f32; BLOCK]>(blocks + on_surfaces * u64::from(layout::SURFACE_WORDS))
}

fn walk_words(fragments: u64) -> u64 {
    u64::from(layout::WALK_HEADER) + 2 * fragments
}

/// `others` are the words that do not follow from the blocks.
fn work_bytes(others: u64, blocks: u64) -> u64 {
    let counts = blocks.div_ceil(TILE.into()) + blocks.div_ceil(GROUP.into());
    bytes_of::<u32>(u64::from(STATUS_WORDS) + others + 3 * blocks + counts)
}

fn stops_at_broken(entry: &PairInput) -> bool {
    matches!(entry.first().region, Region::Spread { stop_at_broken: true, .. })
}

#[inline]
fn include<T: PartialEq>(set: &mut Vec<T>, item: T) {
    if !set.contains(&item) {
        set.push(item);
    }
}

fn steps_per_round(graph: Residence) -> Result<u32, Fault> {
    let iterations_per_step = graph.widest_fragment.div_ceil(layout::THREADS_PER_FRAGMENT) + 3;
    Some(layout::LOOP_BUDGET / iterations_per_step)
        .filter(|&steps| steps > 0)
        .ok_or(Fault::TooLarge)
}
