//! The one place where the host deals damage: for a step, for a replay and for verification.
//!
//! Queries run over blocks of places, and their damage goes straight into the sums, with no list
//! of hits and no return to id order.

use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};

use super::accumulate::{Dealt, NewlyBroken, TargetAccumulator};
use super::cover::Tracer;
use super::kernels::{Blocks, Group, Kernel, Pass, Walk, with_kernel};
use super::lanes::LANES;
use super::spread::Spread;
use crate::backend::Shielded;
use crate::damage::Families;
use crate::graph::{GraphLayout, Subgraph, Word};
use crate::math::bits::ones;
use crate::math::bounds::{Bound, EightBoxes};
use crate::plan::{DamageTarget, Job, Shard};
use crate::query::LocalQuery;

/// Blocks that are tested before their damage is added. Adding as it goes would leave the
/// processor waiting for each block's square roots and divisions.
const BATCH: usize = 32;

/// One thread's scratch memory.
#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(crate) struct DamageAccumulator {
    queries: Vec<u32>,
    selected: Vec<Word>,
    dealt: Vec<Dealt>,
    spread: Spread,
    broken: NewlyBroken,
    tracer: Tracer,
    listed: Vec<(u32, f32)>,
}

impl DamageAccumulator {
    /// Adds the job's damage to one target's sums, and returns the places of the bonds whose sums
    /// this fills. Some may be broken already.
    pub(crate) fn deal(
        &mut self,
        level: Level,
        (job, shard, target): (&Job, &Shard, &DamageTarget),
        families: &Families,
    ) -> &[Word] {
        if !target.takes_damage() {
            return &[];
        }
        let graph = &*shard.graph_of(target).layout;
        let mut family = families.lock(target.family);
        let Self { queries, selected, dealt, spread, broken, tracer, listed } = self;
        let sums = families.writer(&mut family, graph);
        let mut accumulator = TargetAccumulator::new(graph, target, sums, broken);
        dealt.resize(BATCH, Dealt::NONE);
        for &number in job.queries_on((shard, target), queries) {
            let (query, subgraph) = (&job.queries[number as usize], target.subgraph.as_deref());
            let (accumulator, damage) = (&mut accumulator, query.damage);
            if query.is_shot() {
                job.shot_hits(number, shard.target(target), listed);
                accumulator
                    .add_each(listed.iter().map(|&(bond, severity)| (bond, damage * severity)));
            }
            let Some(local) = job.local(number, shard.target(target)) else { continue };
            let occluders = job.occluders(number);
            let shielded = Shielded::new(occluders, query, &local.region, graph, &target.placement);
            let cover = shielded.as_ref().map(|shielded| (&mut *tracer, shielded));
            let sweep = DamagePass {
                selected,
                dealt,
                spread,
                accumulator,
                query: &local,
                damage,
                graph,
                subgraph,
                cover,
            };
            dispatch!(level, simd => with_kernel(simd, &local.region, sweep));
        }
        if !target.direct.is_empty() {
            accumulator.add_each(shard.direct_of(target).iter().copied());
        }
        if accumulator.has_written() {
            // A replay brings the sums up to a version that the family has already.
            family.version = family.version.max(job.stamp);
        }
        broken.get()
    }
}

/// Deals one query's damage to one object.
struct DamagePass<'a, 'b> {
    selected: &'a mut Vec<Word>,
    dealt: &'a mut [Dealt],
    spread: &'a mut Spread,
    accumulator: &'a mut TargetAccumulator<'b>,
    query: &'a LocalQuery,
    damage: f32,
    graph: &'a GraphLayout,
    subgraph: Option<&'a Subgraph>,
    cover: Option<(&'a mut Tracer, &'a Shielded<'a>)>,
}

impl<S: Simd> Pass<S> for DamagePass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn sweep<K: Kernel<S>>(self, simd: S, kernel: K) {
        let Self { selected, dealt, accumulator, query, graph, mut cover, .. } = self;
        // Under cover the severities are wanted first.
        let damage = if cover.is_some() { 1.0 } else { self.damage };
        let places = self.subgraph.unwrap_or(&graph.whole).intact_places();
        let selected = if places.len() <= 2 {
            places
        } else {
            select(simd, &query.bound, K::boxes(&graph.sorted.blocks), places, selected);
            &selected[..]
        };
        let blocks = Blocks::from(&graph.sorted.blocks);
        let (zero, floor) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, query.floor));
        let radius_squared = f32x8::splat(simd, query.bound.radius_squared);
        for selected in selected.chunks(BATCH) {
            let mut count = 0;
            for &places in selected {
                let block = places.index as usize;
                let Some(squared) = kernel.near(simd, blocks, block, radius_squared) else {
                    continue;
                };
                let out = &mut dealt[count];
                out.places = places;
                for (group, squared) in squared.into_iter().enumerate() {
                    let severity = kernel.severity(simd, Group { blocks, block, group }, squared);
                    let hit = severity.simd_ge(floor).select(severity * damage, zero);
                    hit.store_slice(&mut out.damage[group * LANES..][..LANES]);
                }
                count += 1;
            }
            if let Some((tracer, pair)) = &mut cover {
                shield(simd, tracer, pair, query.floor, self.damage, &mut dealt[..count]);
            }
            if count > 0 {
                accumulator.add_blocks(simd, &dealt[..count]);
            }
        }
    }

    #[inline(always)]
    fn spread(self, simd: S, walk: Walk) {
        let Self { spread, accumulator, query, damage, graph, subgraph, .. } = self;
        let (bonds, severities) = spread.hits(simd, walk, query, graph, subgraph);
        accumulator
            .add_each(bonds.iter().zip(severities).map(|(&bond, &value)| (bond, damage * value)));
    }

    fn nothing(self) {}
}

/// Turns blocks of severities in the open into the damage that cover leaves.
#[inline(never)]
fn shield<S: Simd>(
    simd: S,
    tracer: &mut Tracer,
    pair: &Shielded,
    floor: f32,
    damage: f32,
    dealt: &mut [Dealt],
) {
    for Dealt { damage: values, places } in dealt {
        let hit = values.iter().rev().fold(0, |lanes, &value| lanes << 1 | u32::from(value > 0.0));
        if hit & places.members != 0 {
            tracer.shield(simd, pair, Word { members: hit & places.members, ..*places }, values);
        }
        values
            .iter_mut()
            .for_each(|value| *value = if *value >= floor { *value * damage } else { 0.0 });
    }
}

/// Lists the blocks of `places` that have an intact bond and that the bound touches.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    bound: &Bound,
    boxes: &[EightBoxes],
    places: &[Word],
    selected: &mut Vec<Word>,
) {
    selected.clear();
    let has_every_block = places.last().is_some_and(|last| last.index as usize + 1 == places.len());
    if has_every_block {
        for (words, boxes) in places.chunks(8).zip(boxes) {
            let touched = ones(bound.touches_each(simd, boxes));
            let touched = touched.filter_map(|lane| words.get(lane as usize));
            selected.extend(touched.filter(|word| word.members != 0));
        }
        return;
    }
    for words in places.chunk_by(|a, b| a.index / 8 == b.index / 8) {
        let touched = bound.touches_each(simd, &boxes[words[0].index as usize / 8]);
        let is_wanted = |word: &&Word| (word.members != 0) & (touched >> (word.index % 8) & 1 != 0);
        selected.extend(words.iter().filter(is_wanted));
    }
}
