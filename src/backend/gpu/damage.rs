//! Runs a frame whose hits become damage on the device, so that only the breaks come back.

use super::batch::Goal;
use super::cover::Shielded;
use super::flight::Flight;
use super::forecast::Output;
use super::layout;
use super::pair::{Entry, PairDamage, Shape, Source};
use super::runner::Runner;
use super::sums::{DeviceSums, HostSums};
use crate::backend::{Blocking, Break};
use crate::damage::{DamageJob, DamageTarget, FamilyId, Shard, Strength};
use crate::plan::{Job, Pair, Target};
use crate::{DeviceStats, Fault, Graph};

impl Runner {
    pub fn new_sums(&self) -> DeviceSums {
        DeviceSums::new(&self.shared)
    }

    /// Starts adding the job's damage to `sums`, and does not wait for it. A family that is not among them
    /// yet starts from `on_host`. The sums of `read_back`, after the job, return with its breaks.
    ///
    /// `sums` take one flight at a time. After a fault, or if the flight is released before all has
    /// arrived, any share of the damage may have been dealt.
    pub fn start_damage(
        &mut self,
        job: &DamageJob,
        sums: &mut DeviceSums,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        flight.stats = DeviceStats::default();
        self.call(flight, |runner, flight| {
            let mut bonds = 0;
            let is_ready = runner.expect_cover(job.cover.as_deref());
            let filled = runner.guarded(|runner| {
                for (family, graph) in job.families() {
                    sums.admit(&mut runner.shared, (family, graph.bonds.len()), on_host)?;
                    bonds = graph.bonds.len().saturating_add(bonds);
                }
                is_ready?;
                runner.fill(flight, entries(job, sums), direct_damage(job, sums))?;
                flight.reads = runner.reads(sums.places(read_back)?);
                Ok(())
            });
            runner.launch(flight, filled, Goal::Damage(&sums.heap), Output::Breaks { bonds })
        })
    }

    /// Moves the step on, and says whether it can be [taken](Self::take_damage) without waiting.
    pub fn advance_damage(
        &mut self,
        sums: &DeviceSums,
        flight: &mut Flight,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        self.call(flight, |runner, flight| {
            flight.advance(&mut runner.shared, Goal::Damage(&sums.heap), usize::MAX, blocking)
        })
    }

    /// Waits for the step, and shows its breaks, in any order, and the sums that were asked for.
    /// Nothing is shown until all has arrived and every break has been checked.
    pub fn take_damage(
        &mut self,
        job: &DamageJob,
        sums: &DeviceSums,
        flight: &mut Flight,
        on_breaks: &mut dyn FnMut(&[Break]),
        on_sums: &mut dyn FnMut(FamilyId, &[u32]),
    ) -> Result<DeviceStats, Fault> {
        self.advance_damage(sums, flight, Blocking::Yes)?;
        let bonds: Vec<_> =
            job.targets().map(|(shard, own)| shard.graph_of(own).bonds().len()).collect();
        let exists =
            |own: &Break| bonds.get(own.target as usize).is_some_and(|&n| n > own.bond as usize);
        for batch in &flight.batches {
            if !batch.read(|_, breaks| breaks.iter().all(exists))? {
                return Err(Fault::Driver("the device broke a bond that does not exist".into()));
            }
        }
        for batch in &flight.batches {
            batch.read(|_, breaks| on_breaks(breaks))?;
        }
        let on_sums = &mut |family, sums: &[u32]| on_sums(FamilyId(family), sums);
        flight.reads.iter().try_for_each(|read| read.read(on_sums))?;
        let mut stats = self.conclude(flight);
        stats.bytes_held += sums.bytes();
        Ok(stats)
    }
}

/// Under cover they come by query, so that few batches have to list the same occluders.
fn entries<'a>(job: &'a DamageJob, sums: &'a DeviceSums) -> impl Iterator<Item = Entry<'a>> {
    let mut by_target = (0..).zip(job.targets()).flat_map(|(index, (shard, target))| {
        let pair = move |&query| (Pair { query, target: index }, shard, target);
        shard.queries_of(target).iter().map(pair)
    });
    let mut by_query = Vec::new();
    if job.cover.as_ref().is_some_and(|cover| !cover.occluders.is_empty()) {
        by_query.extend(&mut by_target);
        by_query.sort_by_key(|(pair, ..)| pair.query);
    }
    by_query.into_iter().chain(by_target).filter_map(move |(origin, shard, target)| {
        let (graph, subgraph) = (&shard.graph_of(target).layout, target.subgraph.as_deref());
        let (query, cover) = (&job.queries[origin.query as usize], job.cover.as_deref());
        let numbered = (origin.query, query);
        let source = match cover.filter(|_| query.is_shot()) {
            Some(cover) => {
                Source::shot(|hits| cover.shot_hits(numbered, (target.id, graph, subgraph), hits))?
            }
            None => {
                let local = target.local(query, graph)?;
                let shield = |cover| Shielded::new(cover, numbered, &local, &target.placement);
                Source::Query(local, cover.and_then(shield))
            }
        };
        let (strength, sums) = (&target.strength, sums.place_of(target.family)?);
        let damage = Some(PairDamage { damage: query.damage, strength, sums });
        Some(Entry { origin, shape: Shape { graph, subgraph }, source, damage })
    })
}

fn direct_damage(job: &DamageJob, sums: &DeviceSums) -> impl Iterator<Item = layout::BondDamage> {
    let targets = (0..).zip(job.targets()).filter(|(_, (_, target))| !target.direct.is_empty());
    targets.flat_map(|(index, (shard, target))| {
        let (graph, place) = (&shard.graph_of(target).layout, sums.place_of(target.family));
        shard.direct_of(target).iter().filter_map(move |&(bond, damage)| {
            let scale = target.strength.scale(graph, bond)?;
            let (place, units) = (place?, scale.units(damage));
            (units > 0).then_some(layout::BondDamage {
                page: place.page,
                sum: place.words.start + bond,
                units,
                capacity: scale.capacity,
                bond,
                target_id: index,
            })
        })
    })
}

/// A job in which every target is a family of its own, numbered as it is, with the same strength.
/// `direct` is (target, bond, damage).
pub(super) fn uniform_job(job: Job, strength: &Strength, direct: &[(u32, u32, f32)]) -> DamageJob {
    let mut shard = Shard::default();
    let on_bonds: Vec<_> = job.pairs.iter().filter(|&&pair| !job.is_on_fragments(pair)).collect();
    for (index, Target { id, placement, graph, subgraph }) in (0..).zip(job.targets) {
        let starts = (shard.queries.len() as u32, shard.direct.len() as u32);
        shard
            .queries
            .extend(on_bonds.iter().filter(|pair| pair.target == index).map(|pair| pair.query));
        shard.direct.extend(direct.iter().filter(|own| own.0 == index).map(|own| (own.1, own.2)));
        shard.graphs.push(Graph::from_layout(graph));
        shard.targets.push(DamageTarget {
            id,
            placement,
            graph: index,
            subgraph,
            family: FamilyId(index),
            strength: strength.clone(),
            queries: starts.0..shard.queries.len() as u32,
            direct: starts.1..shard.direct.len() as u32,
        });
    }
    let family_count = shard.targets.len();
    DamageJob {
        queries: job.queries,
        cover: job.cover,
        shards: vec![shard],
        family_count,
        ..DamageJob::default()
    }
}
