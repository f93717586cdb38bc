//! Turns a run of a frame's pairs and direct damage into what the shaders read.

use std::collections::HashMap;

use super::breakables::{BreakableInput, Breakables};
use super::occluders::OccluderLists;
use super::pair::{HitSource, PairDamage, PairInput, choose_order};
use super::stress::list::SolveList;
use crate::backend::Shielded;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{
    self, BondOrder, FRAGMENT_RUN, GROUP, Kind, STATUS_WORDS, TILE, append, bytes_of,
};
use crate::backend::gpu::memory::{MaskForm, Residence, TableUpload, Tables, max_mask_words};
use crate::graph::{BLOCK, Word};
use crate::plan::Pair;
use crate::query::LocalQuery;
use crate::{Fault, Region};

/// Keeps a submission far too short for a watchdog, and the scratch memory to 128 MiB.
const MAX_BLOCKS: u32 = 1 << 20;
/// The most that one pair adds to `words` besides its fragment runs: a quad, and a damage target.
const PAIR_WORDS: u64 = 13 + size_of::<(layout::DamageTarget, layout::Scaling)>() as u64 / 4;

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
    /// The frame's pairs, without those that cannot hit.
    pub origins: Vec<Pair>,
    pub pairs: Vec<layout::Pair>,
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
    /// The kinds of pair whose pipelines are needed.
    pub kinds: Vec<u32>,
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
    /// (damage, place of the damage target) for each pair.
    pair_damage: Vec<[u32; 2]>,
    /// The places in `words` of the damage targets, by target.
    damage_targets: HashMap<u32, u32>,
}

impl Input {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.pairs.clear();
        self.words.clear();
        self.tables.buffer = None;
        self.walks.clear();
        self.fragment_runs.clear();
        self.direct.clear();
        self.breakables.clear();
        self.occluders.clear();
        self.solves = SolveList::default();
        self.kinds.clear();
        self.pages.clear();
        self.damage_pages.clear();
        self.direct_pages.clear();
        self.pair_damage.clear();
        self.damage_targets.clear();
        self.first_surface_block = None;
        (self.block_count, self.walk_words, self.surely_enough_rounds) = (0, 0, 0);
    }

    pub fn tile_count(&self) -> u32 {
        self.block_count.div_ceil(TILE)
    }

    pub fn cover_workgroups(&self) -> u32 {
        cover_workgroups(self.block_count.into(), self.first_surface_block) as u32
    }

    pub fn slot_count(&self) -> u32 {
        self.block_count * BLOCK as u32
    }

    /// How many positions in the summary say where the pairs' hits start. Only hits have them.
    pub fn start_count(&self) -> usize {
        let has_hits = matches!(self.goal, Goal::HitsToHost | Goal::HitsOnDevice);
        if has_hits && !self.pairs.is_empty() { self.pairs.len() + 1 } else { 0 }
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
        self.pairs.is_empty() && self.direct.is_empty() && !self.breakables.list.is_empty()
    }

    pub fn work_bytes(&self) -> u64 {
        work_bytes((self.walk_words + self.solves.work_words()).into(), self.block_count.into())
    }

    /// Adds a pair, or returns false if the batch or the tables are full.
    pub fn push(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        entry: &PairInput,
        graph: Residence,
    ) -> Result<bool, Fault> {
        let (words, table_end) = (self.words.len(), tables.end());
        let placed = match &entry.source {
            HitSource::Query(query, shielded) => {
                self.place_query(context, tables, entry, query, shielded.as_ref(), graph)?
            }
            HitSource::Shot(hits) => Some(layout::Pair::of_shot(hits, &mut self.words))
                .filter(|&(_, blocks)| self.has_room(context, tables, entry, blocks)),
        };
        let Some((pair, blocks)) = placed else {
            self.words.truncate(words);
            tables.truncate(table_end);
            return Ok(false);
        };
        let first_block = self.block_count;
        self.pairs.push(layout::Pair {
            first_block,
            page: graph.page,
            graph: graph.header,
            ..pair
        });
        self.origins.push(entry.origin);
        self.first_surface_block = self.first_surface_block_with(entry);
        self.block_count += blocks;
        // Any pipeline of the mark stage copies a shot's hits.
        let is_shot = pair.kind == Kind::Shot as u32;
        include(&mut self.kinds, if is_shot { Kind::Radial as u32 } else { pair.kind });
        include(&mut self.pages, graph.page);
        if let Some(damage) = entry.damage {
            let place = self.damage_target(tables, entry, damage);
            self.pair_damage.push([damage.damage.to_bits(), place]);
            include(&mut self.damage_pages, (graph.page, damage.sums.page));
        }
        Ok(true)
    }

    /// The pair and its number of blocks. If there is no room, it has only added words and tables.
    fn place_query(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        entry: &PairInput,
        query: &LocalQuery,
        shielded: Option<&Shielded>,
        graph: Residence,
    ) -> Result<Option<(layout::Pair, u32)>, Fault> {
        let shape = entry.shape;
        let order = choose_order(shape, query);
        let blocks = shape.blocks_in(order);
        let write =
            || self.occluders.write(&mut self.words, tables, entry, shielded, &query.bound, order);
        let written = match entry.reads_solids().then(write).transpose()? {
            Some(None) => return Ok(None),
            written => written.flatten(),
        };
        if !self.has_room(context, tables, entry, blocks) {
            return Ok(None);
        }

        let intact_only = matches!(query.region, Region::Spread { stop_at_broken: true, .. });
        // Damage to a broken bond means nothing.
        let hits_intact_only = intact_only || entry.damage.is_some();
        let members = match order == BondOrder::ByList {
            true => MaskForm::BondList { intact_only: hits_intact_only },
            false => MaskForm::BondBits { intact_only: hits_intact_only },
        };
        let mut pair = layout::Pair {
            order: order as u32,
            members: tables.mask(shape, members),
            ..layout::Pair::of_query(query, &mut self.words)
        };
        if let Some(written) = written {
            self.occluders.keep(&written);
            pair.detail = written.lines;
        }
        if let Region::Spread { falloff, .. } = query.region {
            pair.detail = STATUS_WORDS + self.walk_words;
            let walk = layout::Walk {
                pair: self.pairs.len() as u32,
                // Without its sign, as the shader compares bits and the range may be -0.
                range: query.range(falloff).abs(),
                steps_per_round: steps_per_round(graph)?,
                fragments: tables.mask(shape, MaskForm::FragmentBits),
                bonds: tables.mask(shape, MaskForm::BondBits { intact_only }),
            };
            self.push_walk(walk, shape.graph.fragments.len() as u32);
        }
        Ok(Some((pair, blocks)))
    }

    /// Adds direct damage, which must come after every pair, or returns false if the batch is full.
    pub fn push_direct(&mut self, context: &Context, damage: layout::BondDamage) -> bool {
        let upload = self.upload_bytes() + bytes_of::<layout::BondDamage>(1);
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
    pub fn push_breakable(
        &mut self,
        context: &Context,
        tables: &mut Tables,
        entry: &BreakableInput,
        graph: Residence,
    ) -> bool {
        let upload = self.upload_bytes() + bytes_of::<layout::Breakable>(1);
        let reports = bytes_of::<Word>(self.breakables.max_results + entry.max_results());
        let has_room = upload.max(reports) <= context.binding_limit
            && (self.breakables.list.len() as u32) < context.workgroup_limit
            && tables.has_room(context, entry.table_words());
        if has_room {
            self.breakables.push(tables, entry, graph);
        }
        has_room
    }

    /// Moves the lists into `words`, after which nothing can be added.
    pub fn close(&mut self, fenced: bool, serial: u32) -> layout::Batch {
        let masks = STATUS_WORDS + self.walk_words;
        layout::Batch {
            fenced: fenced.into(),
            serial,
            pair_count: self.pairs.len() as u32,
            block_count: self.block_count,
            direct_count: self.direct.len() as u32,
            masks,
            declined: masks + self.block_count,
            block_pairs: masks + 2 * self.block_count,
            tile_starts: masks + 3 * self.block_count,
            group_counts: masks + 3 * self.block_count + self.tile_count(),
            walks: append(&mut self.words, self.walks.iter().copied()),
            fragment_runs: append(&mut self.words, self.fragment_runs.iter().copied()),
            pair_damage: append(&mut self.words, self.pair_damage.iter().copied()),
            direct: append(&mut self.words, self.direct.iter().copied()),
            breakables: append(&mut self.words, self.breakables.list.iter().copied()),
            shares: self.solves.write(&mut self.words),
            zero: layout::hidden_zero(),
        }
    }

    /// The size of the upload, apart from the tables.
    fn upload_bytes(&self) -> u64 {
        let lists = size_of_val(&self.pairs[..])
            + size_of_val(&self.words[..])
            + size_of_val(&self.walks[..])
            + size_of_val(&self.fragment_runs[..])
            + size_of_val(&self.pair_damage[..])
            + size_of_val(&self.direct[..])
            + size_of_val(&self.breakables.list[..]);
        bytes_of::<layout::Batch>(1) + lists as u64
    }

    /// Whether every buffer and dispatch stays within the device's limits with one more pair.
    fn has_room(&self, context: &Context, tables: &Tables, entry: &PairInput, blocks: u32) -> bool {
        let is_spread = matches!(
            entry.source,
            HitSource::Query(LocalQuery { region: Region::Spread { .. }, .. }, _)
        );
        let has_cover = entry.reads_solids() || !self.occluders.is_empty();
        let fragments = if is_spread { entry.shape.graph.fragments.len() as u64 } else { 0 };
        let runs = fragments.div_ceil(FRAGMENT_RUN.into());
        let blocks = u64::from(self.block_count) + u64::from(blocks);
        let for_blocks = match has_cover {
            true => cover_workgroups(blocks, self.first_surface_block_with(entry)),
            false => blocks.div_ceil(TILE.into()),
        };
        let workgroups = for_blocks.max(self.fragment_runs.len() as u64 + runs);
        let upload = self.upload_bytes()
            + bytes_of::<(layout::Pair, layout::Walk)>(1)
            + bytes_of::<u32>(PAIR_WORDS + 2 + 2 * runs);
        let work = work_bytes(u64::from(self.walk_words) + walk_words(fragments), blocks);
        let hits = bytes_of::<[layout::Hit; BLOCK]>(blocks);
        blocks <= u64::from(MAX_BLOCKS)
            && workgroups <= u64::from(context.workgroup_limit)
            && upload.max(work).max(hits) <= context.binding_limit
            && tables.has_room(context, table_words(entry))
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

    /// Where the entry's [`layout::DamageTarget`] is in `words`.
    fn damage_target(&mut self, tables: &mut Tables, entry: &PairInput, damage: PairDamage) -> u32 {
        let PairDamage { strength, sums, .. } = damage;
        *self.damage_targets.entry(entry.origin.target).or_insert_with(|| {
            let materials =
                strength.bond_materials.as_deref().filter(|materials| materials.len() > 0);
            let target = layout::DamageTarget {
                page: sums.page,
                sums: sums.words.start,
                toughness: strength.base.toughness,
                flags: (u32::from(strength.base.per_area) * layout::PER_AREA)
                    | (u32::from(strength.is_scaled()) * layout::SCALED),
                threshold: strength.base.threshold,
                strengths: (strength.stored.as_deref())
                    .map_or(layout::NONE, |stored| tables.strengths(entry.shape.graph, stored)),
                materials: materials
                    .map_or(0, |materials| tables.materials(entry.shape.graph, materials)),
                material_count: materials.map_or(0, |materials| materials.len() as u32),
            };
            let at = append(&mut self.words, [target]);
            if strength.is_scaled() {
                let kinds =
                    strength.kinds().map(|of| tables.toughness_kinds(entry.shape.graph, of));
                let (area_scale, toughness_kinds) =
                    (strength.area_scale, kinds.unwrap_or(layout::NONE));
                append(&mut self.words, [layout::Scaling { area_scale, toughness_kinds }]);
            }
            at
        })
    }
}

/// One for each block, and more for those that may hit surfaces.
fn cover_workgroups(blocks: u64, first_surface_block: Option<u32>) -> u64 {
    let shared = first_surface_block.map_or(0, |first| blocks - u64::from(first));
    blocks + shared * u64::from(layout::SURFACE_WORKGROUPS - 1)
}

fn walk_words(fragments: u64) -> u64 {
    u64::from(layout::WALK_HEADER) + 2 * fragments
}

fn work_bytes(walk_words: u64, blocks: u64) -> u64 {
    let counts = blocks.div_ceil(TILE.into()) + blocks.div_ceil(GROUP.into());
    bytes_of::<u32>(u64::from(STATUS_WORDS) + walk_words + 3 * blocks + counts)
}

/// The most that an entry adds to the tables, apart from its cover.
fn table_words(PairInput { shape, damage, .. }: &PairInput) -> usize {
    let masks = shape.subgraph.map_or(0, |_| max_mask_words(shape.graph));
    let materials = damage.and_then(|damage| damage.strength.bond_materials.as_deref());
    let stored = damage.and_then(|damage| damage.strength.stored.as_ref());
    let is_scaled = damage.is_some_and(|damage| damage.strength.is_scaled());
    masks
        + stored.map_or(0, |_| if is_scaled { 4 } else { 2 } * shape.graph.bonds.len())
        + materials.map_or(0, |materials| materials.len() * size_of::<layout::BondMaterial>() / 4)
}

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
