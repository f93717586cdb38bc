//! Turns a run of a job's pairs into what the shaders read.

use std::collections::HashMap;

use super::context::Context;
use super::graphs::Residence;
use super::layout::{self, FRAGMENT_RUN, Kind, NONE, Route, TILE, append, bytes_of};
use crate::bounds::{Aabb, Bound};
use crate::graph::BLOCK;
use crate::job::{Pair, Target};
use crate::query::LocalQuery;
use crate::scene::{BondWord, Part};
use crate::{Falloff, Fault, Region, vector};

/// Keeps a dispatch far too short for a watchdog, and the scratch memory to 128 MiB.
const MOST_BLOCKS: u32 = 1 << 20;
/// Mesa 22 silently ends an invocation's loops after 65,535 iterations in all.
const LOOP_BUDGET: u32 = 50_000;
/// Covers the rounding of `may_reach` in `cull.wgsl`.
const CULLING_MARGIN: f32 = 1.0 + 1.0 / (1 << 19) as f32;

/// The ways in which a part is written into a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum PartForm {
    BondList { intact_only: bool },
    BondBits { intact_only: bool },
    FragmentBits,
}

/// One batch's input.
#[derive(Debug, Default)]
pub(super) struct Input {
    /// The job's pairs, without those that cannot hit.
    pub origins: Vec<Pair>,
    pub pairs: Vec<layout::Pair>,
    pub words: Vec<u32>,
    pub walks: Vec<layout::Walk>,
    /// (walk, first fragment) for each workgroup of the search for starts.
    pub fragment_runs: Vec<[u32; 2]>,
    /// The graph pages that the pairs use.
    pub pages: Vec<u32>,
    pub block_count: u32,
    /// Rounds that are sure to finish every walk. Almost always one is enough.
    pub surely_enough_rounds: u64,
    walk_words: u32,
    parts: HashMap<(u32, PartForm), u32>,
}

impl Input {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.pairs.clear();
        self.words.clear();
        self.walks.clear();
        self.fragment_runs.clear();
        self.pages.clear();
        self.parts.clear();
        (self.block_count, self.walk_words, self.surely_enough_rounds) = (0, 0, 0);
    }

    pub fn tile_count(&self) -> u32 {
        self.block_count.div_ceil(TILE)
    }

    pub fn slot_count(&self) -> u32 {
        self.block_count * BLOCK as u32
    }

    pub fn work_bytes(&self) -> u64 {
        bytes_of::<u32>(self.walk_words + 2 * self.block_count + self.tile_count())
    }

    /// Adds a pair whose target has bonds, or returns false if the batch is full.
    pub fn push(
        &mut self,
        context: &Context,
        origin: Pair,
        target: &Target,
        query: &LocalQuery,
        graph: Residence,
    ) -> Result<bool, Fault> {
        let bound = query.bound;
        let route = choose_route(target, query, &bound);
        let blocks = match route {
            Route::ByList => target.block_count(),
            Route::ById | Route::ByPlace => target.graph.by_id.len(),
        } as u32;
        if !self.has_room(context, target, query, blocks) {
            return if self.pairs.is_empty() { Err(Fault::TooLarge) } else { Ok(false) };
        }

        let intact_only = matches!(query.region, Region::Spread { stop_at_broken: true, .. });
        let members = match route {
            Route::ByList => PartForm::BondList { intact_only },
            Route::ById | Route::ByPlace => PartForm::BondBits { intact_only },
        };
        let mut pair = layout::Pair {
            low: bound.core.min,
            high: bound.core.max,
            reach_squared: reach_squared(&bound),
            least_severity: query.floor,
            route: route as u32,
            first_block: self.block_count,
            page: graph.page,
            graph: graph.header,
            members: self.part(origin.target, target, members),
            ..Default::default()
        };
        match query.region {
            Region::Radial { center, falloff } => pair.blast(Kind::Radial, center, falloff),
            Region::Capsule { a, b, falloff } => {
                pair.axis = vector::sub(b, a);
                let is_point = vector::dot(pair.axis, pair.axis) < 1e-20;
                pair.blast(if is_point { Kind::Radial } else { Kind::Capsule }, a, falloff);
            }
            Region::Directional { origin, direction, falloff } => {
                pair.axis = direction;
                pair.blast(Kind::Directional, origin, falloff);
            }
            Region::SweptTriangle { corners } => self.blade(&mut pair, &corners),
            Region::SweptQuad { corners } => self.blade(&mut pair, &corners),
            Region::Spread { point, falloff, .. } => {
                pair.blast(Kind::Spread, point, falloff);
                pair.detail = self.walk_words;
                let walk = layout::Walk {
                    pair: self.pairs.len() as u32,
                    // Without its sign, as the shader compares bits and the range may be -0.
                    range: query.range(falloff).abs(),
                    steps_per_round: steps_per_round(graph)?,
                    fragments: self.part(origin.target, target, PartForm::FragmentBits),
                    bonds: self.part(origin.target, target, PartForm::BondBits { intact_only }),
                };
                self.push_walk(walk, target.graph.fragments.len() as u32);
            }
        }
        self.pairs.push(pair);
        self.origins.push(origin);
        self.block_count += blocks;
        if !self.pages.contains(&graph.page) {
            self.pages.push(graph.page);
        }
        Ok(true)
    }

    /// Moves the walks' tables into `words`, after which no pair can be added.
    pub fn close(&mut self, fenced: bool) -> layout::Batch {
        layout::Batch {
            fenced: fenced.into(),
            pair_count: self.pairs.len() as u32,
            block_count: self.block_count,
            masks: self.walk_words,
            declined: self.walk_words + self.block_count,
            tile_starts: self.walk_words + 2 * self.block_count,
            walks: append(&mut self.words, self.walks.iter().copied()),
            fragment_runs: append(&mut self.words, self.fragment_runs.iter().copied()),
            ..Default::default()
        }
    }

    /// Whether every buffer and dispatch stays within the device's limits with one more pair.
    fn has_room(
        &self,
        context: &Context,
        target: &Target,
        query: &LocalQuery,
        blocks: u32,
    ) -> bool {
        let is_spread = matches!(query.region, Region::Spread { .. });
        let fragments = if is_spread { target.graph.fragments.len() as u64 } else { 0 };
        let runs = self.fragment_runs.len() as u64 + fragments.div_ceil(FRAGMENT_RUN.into());
        let blocks = u64::from(self.block_count) + u64::from(blocks);
        let tiles = blocks.div_ceil(TILE.into());
        // Generous: a part in all its forms, a quad, and a walk.
        let part_words = target.part.as_ref().map_or(0, |_| 4 * target.graph.by_id.len() as u64);
        let words = self.words.len() as u64 + part_words + fragments.div_ceil(32) + 16;
        let upload = bytes_of::<layout::Batch>(1)
            + bytes_of::<layout::Pair>(self.pairs.len() + 1)
            + bytes_of::<layout::Walk>(self.walks.len() + 1)
            + bytes_of::<u32>(words + 2 * runs);
        let walk_words = u64::from(self.walk_words + layout::WALK_HEADER) + 3 * fragments;
        let work = bytes_of::<u32>(walk_words + 2 * blocks + tiles);
        let hits = bytes_of::<[layout::Hit; BLOCK]>(blocks);
        blocks <= MOST_BLOCKS.into()
            && tiles.max(runs) <= context.workgroup_limit.into()
            && upload.max(work).max(hits) <= context.binding_limit
    }

    fn blade(&mut self, pair: &mut layout::Pair, corners: &[[f32; 3]]) {
        pair.kind = Kind::Blade as u32;
        pair.detail = append(&mut self.words, [corners.len() as u32]);
        append(&mut self.words, corners.iter().copied());
    }

    fn push_walk(&mut self, walk: layout::Walk, fragments: u32) {
        let firsts = (0..fragments).step_by(FRAGMENT_RUN as usize);
        self.fragment_runs.extend(firsts.map(|first| [self.walks.len() as u32, first]));
        self.walk_words += layout::WALK_HEADER + 3 * fragments;
        // Each turn through the queue settles the paths that are one edge longer.
        let steps =
            u64::from(fragments + 1) * u64::from(fragments.div_ceil(layout::FRAGMENTS_PER_STEP));
        let rounds = steps.div_ceil(walk.steps_per_round.into());
        self.surely_enough_rounds = self.surely_enough_rounds.max(rounds);
        self.walks.push(walk);
    }

    /// Where the target's part is in `words`, or `NONE` if the target is whole.
    fn part(&mut self, index: u32, target: &Target, form: PartForm) -> u32 {
        let Some(part) = &target.part else { return NONE };
        let words = &mut self.words;
        *self.parts.entry((index, form)).or_insert_with(|| write_part(words, target, part, form))
    }
}

impl layout::Pair {
    fn blast(&mut self, kind: Kind, point: [f32; 3], falloff: Falloff) {
        self.kind = kind as u32;
        self.point = point;
        (self.min_radius, self.max_radius) = (falloff.min_radius, falloff.max_radius);
        // A float below the rounded square is at most the true square, so its root is in the radius.
        self.full_squared = falloff.min_radius.max(0.0) * falloff.min_radius.max(0.0);
    }
}

fn write_part(words: &mut Vec<u32>, target: &Target, part: &Part, form: PartForm) -> u32 {
    let bonds = |intact_only: bool| {
        let lanes = move |word: &BondWord| if intact_only { word.intact } else { word.members };
        part.bonds.iter().map(move |word| [word.index, lanes(word)])
    };
    let mut bit_set = |len: usize, sparse: &mut dyn Iterator<Item = [u32; 2]>| {
        let start = words.len();
        words.resize(start + len, 0);
        sparse.for_each(|[index, bits]| words[start + index as usize] = bits);
        start as u32
    };
    match form {
        PartForm::BondBits { intact_only } => {
            bit_set(target.graph.by_id.len(), &mut bonds(intact_only))
        }
        PartForm::FragmentBits => bit_set(
            target.graph.fragments.len().div_ceil(32),
            &mut part.fragments.iter().map(|word| [word.index, word.members]),
        ),
        PartForm::BondList { intact_only } => append(words, bonds(intact_only)),
    }
}

/// Spatial order culls better, but scatters its reads and writes. It pays when the query reaches
/// a small share of a large graph.
fn choose_route(target: &Target, query: &LocalQuery, bound: &Bound) -> Route {
    let graph = &target.graph;
    let mostly_whole = 2 * target.block_count() > graph.by_id.len();
    let is_local = || match query.region {
        Region::Spread { .. } => true,
        _ => share_within(bound, &graph.bounds) < 0.75,
    };
    if graph.by_place.is_some() && mostly_whole && is_local() {
        Route::ByPlace
    } else if target.part.is_some() {
        Route::ByList
    } else {
        Route::ById
    }
}

/// Roughly the share of `bounds` that `bound` covers.
fn share_within(bound: &Bound, bounds: &Aabb) -> f32 {
    let radius = bound.radius_squared.sqrt();
    let share = |axis: usize| {
        let low = (bound.core.min[axis] - radius).max(bounds.min[axis]);
        let high = (bound.core.max[axis] + radius).min(bounds.max[axis]);
        // A flat axis gives NaN, which `min` turns into 1.
        ((high - low) / (bounds.max[axis] - bounds.min[axis])).min(1.0)
    };
    (0..3).map(share).product()
}

/// The bits that `may_reach` compares with. Close to overflow they switch culling off.
pub(super) fn reach_squared(bound: &Bound) -> u32 {
    if bound.radius_squared > 1e37 {
        NONE
    } else {
        (bound.radius_squared * CULLING_MARGIN).to_bits()
    }
}

fn steps_per_round(graph: Residence) -> Result<u32, Fault> {
    let iterations_per_step = graph.widest_fragment.div_ceil(layout::THREADS_PER_FRAGMENT) + 3;
    Some(LOOP_BUDGET / iterations_per_step).filter(|&steps| steps > 0).ok_or(Fault::TooLarge)
}
