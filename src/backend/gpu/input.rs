//! Turns a run of a job's pairs into what the shaders read.

use std::collections::HashMap;

use super::context::Context;
use super::graphs::Residence;
use super::heap::Allocation;
use super::layout::{self, BondOrder, FRAGMENT_RUN, Kind, NONE, TILE, append, bytes_of};
use super::masks::{MaskForm, write_mask};
use super::order::choose_order;
use crate::damage::Strength;
use crate::graph::BLOCK;
use crate::math::bounds::Bound;
use crate::math::vector;
use crate::plan::{Pair, Target};
use crate::query::LocalQuery;
use crate::{Falloff, Fault, Region};

/// Keeps a dispatch far too short for a watchdog, and the scratch memory to 128 MiB.
const MOST_BLOCKS: u32 = 1 << 20;
/// Mesa 22 silently ends an invocation's loops after 65,535 iterations in all.
const LOOP_BUDGET: u32 = 50_000;
/// Covers the rounding of `may_reach` in `cull.wgsl`.
const CULLING_MARGIN: f32 = 1.0 + 1.0 / (1 << 19) as f32;

/// The damage that a pair's hits deal.
#[derive(Clone, Copy)]
pub(super) struct PairDamage<'a> {
    pub damage: f32,
    pub strength: &'a Strength,
    pub sums: &'a Allocation,
}

/// A pair that can hit something, ready to be added to a batch.
pub(super) struct Entry<'a> {
    pub origin: Pair,
    pub target: &'a Target,
    pub query: LocalQuery,
    pub graph: Residence,
    pub attack: Option<PairDamage<'a>>,
}

/// One batch's input: pairs, or direct blows.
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
    /// The pages of graphs, if any, and of sums that damage needs together.
    pub damage_pages: Vec<(Option<u32>, u32)>,
    pub block_count: u32,
    pub blow_count: u32,
    /// Rounds that are sure to finish every walk. Almost always one is enough.
    pub surely_enough_rounds: u64,
    walk_words: u32,
    /// (damage, place of the victim) for each pair.
    attacks: Vec<[u32; 2]>,
    /// What is already in `words`, by target.
    parts: HashMap<(u32, MaskForm), u32>,
    victims: HashMap<u32, u32>,
}

impl Input {
    pub fn clear(&mut self) {
        self.origins.clear();
        self.pairs.clear();
        self.words.clear();
        self.walks.clear();
        self.fragment_runs.clear();
        self.pages.clear();
        self.damage_pages.clear();
        self.attacks.clear();
        self.parts.clear();
        self.victims.clear();
        self.blow_count = 0;
        (self.block_count, self.walk_words, self.surely_enough_rounds) = (0, 0, 0);
    }

    pub fn tile_count(&self) -> u32 {
        self.block_count.div_ceil(TILE)
    }

    pub fn slot_count(&self) -> u32 {
        self.block_count * BLOCK as u32
    }

    pub fn deals_damage(&self) -> bool {
        !self.damage_pages.is_empty()
    }

    pub fn most_hits(&self) -> u32 {
        self.slot_count() + self.blow_count
    }

    /// A little over the hits that there would be at this many for each that is possible.
    pub fn expected_hits(&self, rate: f64) -> u32 {
        ((f64::from(self.most_hits()) * rate) as u32 + 64).min(self.most_hits())
    }

    pub fn work_bytes(&self) -> u64 {
        bytes_of::<u32>(self.walk_words + 3 * self.block_count + self.tile_count())
    }

    /// Adds a pair, or returns false if the batch is full.
    pub fn push(&mut self, context: &Context, entry: &Entry) -> Result<bool, Fault> {
        let &Entry { origin, target, ref query, graph, attack } = entry;
        let bound = query.bound;
        let route = choose_order(target, query, &bound);
        let blocks = match route {
            BondOrder::ByList => target.block_count(),
            BondOrder::ById | BondOrder::ByPlace => target.graph.by_id.len(),
        } as u32;
        if !self.has_room(context, entry, blocks) {
            return if self.pairs.is_empty() { Err(Fault::TooLarge) } else { Ok(false) };
        }

        let intact_only = matches!(query.region, Region::Spread { stop_at_broken: true, .. });
        let members = match route {
            BondOrder::ByList => MaskForm::BondList { intact_only },
            BondOrder::ById | BondOrder::ByPlace => MaskForm::BondBits { intact_only },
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
            members: self.subgraph(origin.target, target, members),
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
                    fragments: self.subgraph(origin.target, target, MaskForm::FragmentBits),
                    bonds: self.subgraph(origin.target, target, MaskForm::BondBits { intact_only }),
                };
                self.push_walk(walk, target.graph.fragments.len() as u32);
            }
        }
        self.pairs.push(pair);
        self.origins.push(origin);
        self.block_count += blocks;
        include(&mut self.pages, graph.page);
        if let Some(attack) = attack {
            let victim = self.victim(origin.target, target, attack);
            self.attacks.push([attack.damage.to_bits(), victim]);
            include(&mut self.damage_pages, (Some(graph.page), attack.sums.page));
        }
        Ok(true)
    }

    /// Gives an empty batch as many of `blows` as it can hold.
    pub fn fill_with_blows(
        &mut self,
        context: &Context,
        blows: impl Iterator<Item = layout::BondDamage>,
    ) {
        let room = (context.binding_limit - bytes_of::<layout::Batch>(1))
            / bytes_of::<layout::BondDamage>(1);
        let most = room.min(u64::from(context.workgroup_limit) * u64::from(TILE));
        for blow in blows.take(most as usize) {
            include(&mut self.damage_pages, (None, blow.page));
            append(&mut self.words, [blow]);
            self.blow_count += 1;
        }
    }

    /// Moves the tables into `words`, after which no pair can be added.
    pub fn close(&mut self, fenced: bool) -> layout::Batch {
        layout::Batch {
            fenced: fenced.into(),
            pair_count: self.pairs.len() as u32,
            block_count: self.block_count,
            masks: self.walk_words,
            declined: self.walk_words + self.block_count,
            block_starts: self.walk_words + 2 * self.block_count,
            tile_starts: self.walk_words + 3 * self.block_count,
            walks: append(&mut self.words, self.walks.iter().copied()),
            fragment_runs: append(&mut self.words, self.fragment_runs.iter().copied()),
            attacks: append(&mut self.words, self.attacks.iter().copied()),
            blow_count: self.blow_count,
            zero: 0,
        }
    }

    /// Whether every buffer and dispatch stays within the device's limits with one more pair.
    fn has_room(&self, context: &Context, entry: &Entry, blocks: u32) -> bool {
        let Entry { target, query, attack, .. } = entry;
        let is_spread = matches!(query.region, Region::Spread { .. });
        let fragments = if is_spread { target.graph.fragments.len() as u64 } else { 0 };
        let runs = self.fragment_runs.len() as u64 + fragments.div_ceil(FRAGMENT_RUN.into());
        let blocks = u64::from(self.block_count) + u64::from(blocks);
        let tiles = blocks.div_ceil(TILE.into());
        // Generous: a subgraph in all its forms, a quad, and a walk.
        let part_words =
            target.subgraph.as_ref().map_or(0, |_| 4 * target.graph.by_id.len() as u64);
        let words = self.words.len() as u64 + part_words + fragments.div_ceil(32) + 16;
        let upload = bytes_of::<layout::Batch>(1)
            + bytes_of::<layout::Pair>(self.pairs.len() + 1)
            + bytes_of::<layout::Walk>(self.walks.len() + 1)
            + bytes_of::<u32>(words + 2 * runs)
            + attack.map_or(0, |attack| {
                bytes_of::<[u32; 2]>(self.attacks.len() + 1)
                    + bytes_of::<layout::DamageTarget>(1)
                    + bytes_of::<layout::BondStrength>(
                        attack.strength.bond_materials.as_ref().map_or(0, |own| own.len()),
                    )
            });
        let walk_words = u64::from(self.walk_words + layout::WALK_HEADER) + 3 * fragments;
        let work = bytes_of::<u32>(walk_words + 3 * blocks + tiles);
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

    /// Where the target's strength is in `words`.
    fn victim(
        &mut self,
        target: u32,
        object: &Target,
        PairDamage { strength, sums, .. }: PairDamage,
    ) -> u32 {
        *self.victims.entry(target).or_insert_with(|| {
            let own =
                strength.bond_materials.as_ref().map_or(Vec::new(), |own| own.by_id(&object.graph));
            let overrides = own.iter().map(|&(bond, material)| {
                let own = strength.base.with(&material);
                let toughness = own.toughness_of(object.graph.bonds[bond as usize].area);
                layout::BondStrength { bond, toughness, threshold: own.threshold }
            });
            let victim = layout::DamageTarget {
                id: target,
                page: sums.page,
                sums: sums.words.start,
                toughness: strength.base.toughness,
                per_area: strength.base.per_area.into(),
                threshold: strength.base.threshold,
                overrides: append(&mut self.words, overrides),
                override_count: own.len() as u32,
            };
            append(&mut self.words, [victim])
        })
    }

    /// Where the target's subgraph is in `words`, or `NONE` if the target is whole.
    fn subgraph(&mut self, index: u32, target: &Target, form: MaskForm) -> u32 {
        let Some(subgraph) = &target.subgraph else { return NONE };
        let words = &mut self.words;
        *self
            .parts
            .entry((index, form))
            .or_insert_with(|| write_mask(words, target, subgraph, form))
    }
}

impl layout::Pair {
    fn blast(&mut self, kind: Kind, point: [f32; 3], falloff: Falloff) {
        self.kind = kind as u32;
        self.point = point;
        (self.min_radius, self.max_radius) = (falloff.min_radius, falloff.max_radius);
        // A float below the rounded square is at most the true square: its root is in the radius.
        self.full_squared = falloff.min_radius.max(0.0) * falloff.min_radius.max(0.0);
    }
}

fn include<T: PartialEq>(set: &mut Vec<T>, item: T) {
    if !set.contains(&item) {
        set.push(item);
    }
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
