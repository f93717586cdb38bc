//! Runs a frame whose hits become damage on the device, so that only what breaks comes back.

use super::flight::Flight;
use super::runner::Runner;
use super::shared::Shared;
use crate::backend::gpu::layout;
use crate::backend::gpu::memory::{SumPlaces, sums_in};
use crate::backend::gpu::passes::{Damaging, Goal, Role, RunQueries, Runs, TargetInput};
use crate::backend::{Blocking, FamilySums, HostSums, Reports};
use crate::cover::has_occluders;
use crate::damage::Strength;
use crate::handles::FamilyId;
use crate::math::stamp::next_stamps;
use crate::plan::{BlastCounts, BlastGrid, DamageTarget, GridPlace, Job, Shard, Target};
use crate::spares::Spare;
use crate::{DeviceStats, Fault, Graph};

/// The records and masks of more targets would not stay in the cache.
const MAX_PREFETCHED: usize = 4096;
/// How early a target's subgraph is asked for.
const TARGETS_AHEAD: usize = 8;

impl Runner {
    /// Starts adding the job's damage to the device's sums, and does not wait for it. A family that
    /// has none there yet starts from `on_host`. The sums of `read_back` return with the breaks.
    ///
    /// The sums take one flight at a time. After a fault, or if the flight is released before all
    /// has arrived, any share of the damage may have been dealt.
    pub fn start_damage(
        &mut self,
        job: &Job,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        self.start(flight, Goal::Breaks, |runner, flight| {
            let Shared { context, transfers, sums, tables, .. } = &mut runner.shared;
            // A loop that does nothing else has many fetches from memory under way at once.
            for (_, target) in job.damage_targets().take(MAX_PREFETCHED) {
                tables.prefetch(target.id.index(), target.family);
                sums.places.prefetch(target.family);
            }
            for (family, graph) in job.families() {
                sums.admit(context, transfers, family, graph.bonds.len(), on_host)?;
            }
            // Filling borrows the whole runner, and does not touch the places.
            let places = std::mem::take(&mut sums.places);
            flight.first_stamp = next_stamps(job.damage_target_count());
            let targets = targets(job, &places, flight.first_stamp);
            let (runs, direct) = (all_runs(job, targets.clone()), direct_damage(job, &places));
            let filled = runner
                .fill(flight, job, runs, direct)
                .and_then(|()| runner.report_on(flight, targets.map(|(target, ..)| target)));
            runner.shared.sums.places = places;
            filled?;
            flight.reads = runner.reads(runner.shared.sums.runs_of(read_back)?);
            Ok(())
        })
    }

    /// Waits for the step, adds to its `reports`, and returns the sums that were asked for.
    pub fn take_damage(
        &mut self,
        flight: &mut Flight,
        reports: &mut Reports,
    ) -> Result<(Vec<FamilySums>, DeviceStats), Fault> {
        self.advance(flight, Blocking::Yes)?;
        reports.first_stamp = flight.first_stamp;
        for batch in &flight.batches {
            let added =
                batch.read(|_, words| reports.add(&batch.input.breakables.targets, words))?;
            added.ok_or_else(|| Fault::Driver("the device broke what does not exist".into()))?;
        }
        let mut all = Vec::new();
        let keep =
            &mut |family, words: &[u32]| all.push((FamilyId(family), sums_in(words).to_vec()));
        flight.reads.iter().try_for_each(|read| read.read(keep))?;
        Ok((all, self.conclude(flight)))
    }
}

/// The targets that take damage, each with its listed queries and its place under the grid.
fn targets<'a>(
    job: &'a Job,
    places: &'a SumPlaces,
    first_stamp: u64,
) -> impl Iterator<Item = (TargetInput<'a>, &'a [u32], GridPlace)> + Clone {
    let all =
        job.shards.iter().flat_map(|shard| (0..shard.targets.len()).map(move |at| (shard, at)));
    (0..).zip(all).filter_map(move |(index, (shard, at))| {
        let later = shard.targets.get(at + TARGETS_AHEAD);
        if let Some(subgraph) = later.and_then(|later| later.subgraph.as_ref()) {
            subgraph.prefetch();
        }
        let target = Some(&shard.targets[at]).filter(|target| target.takes_damage())?;
        let (anchors, sums) = (shard.anchors_of(target), places.get(target.family)?);
        let role = Role::TakesDamage(Damaging {
            family: target.family,
            strength: &target.strength,
            sums,
            anchors,
            next_stamp: first_stamp + u64::from(index),
        });
        let input = TargetInput { index, object: shard.target(target), role };
        Some((input, shard.listed_queries(target), target.in_grid))
    })
}

/// The job's pairs. Under cover they come by query, so that few batches have to list the same
/// occluders.
fn all_runs<'a>(
    job: &'a Job,
    targets: impl Iterator<Item = (TargetInput<'a>, &'a [u32], GridPlace)>,
) -> impl Iterator<Item = (TargetInput<'a>, RunQueries<'a>)> {
    let runs = Runs::new(job);
    let mut by_target = targets.flat_map(move |(target, listed, place)| {
        let listed = runs.of(target.shape(), listed).map(RunQueries::Listed);
        listed
            .chain((place.blasts > 0).then_some(RunQueries::InGrid(place)))
            .map(move |run| (target, run))
    });
    let mut by_query = Vec::new();
    if has_occluders(job.cover.as_deref()) {
        by_query.extend(&mut by_target);
        by_query.sort_by_key(|(_, run)| match run {
            RunQueries::Listed(queries) => queries[0],
            RunQueries::InGrid(_) => u32::MAX,
        });
    }
    by_query.into_iter().chain(by_target)
}

fn direct_damage(job: &Job, places: &SumPlaces) -> impl Iterator<Item = layout::BondDamage> {
    let targets = job.damage_targets().filter(|(_, target)| !target.direct.is_empty());
    targets.flat_map(|(shard, target)| {
        let (graph, place) = (&shard.graph_of(target).layout, places.get(target.family));
        shard.direct_of(target).iter().filter_map(move |&(bond, damage)| {
            let scale = target.strength.scale(graph, bond)?;
            let (place, units) = (place?, scale.units(damage));
            (units > 0).then_some(layout::BondDamage {
                page: place.page,
                sum: place.words.start + bond,
                units,
                capacity: scale.capacity,
                filled: place.words.start + graph.bonds.len() as u32 + bond / 32,
                bit: 1 << (bond % 32),
            })
        })
    })
}

/// A job in which every target is a family of its own, numbered as it is, with the same strength.
/// `direct` is (target, bond, damage). Its grid has what blasts it can, however few.
pub fn uniform_job(job: Job, strength: &Strength, direct: &[(u32, u32, f32)]) -> Job {
    let (mut shard, mut grid, mut counts) = <(Shard, BlastGrid, BlastCounts)>::default();
    grid.lay(job.batch());
    grid.index();
    counts.count(&grid);
    let is_listed = |query| !job.is_on_fragments(query) && !grid.queries.contains(&query);
    let on_bonds: Vec<_> = job.pairs.iter().filter(|pair| is_listed(pair.query)).collect();
    for (index, Target { id, placement, graph, subgraph, .. }) in (0..).zip(job.targets) {
        let starts = (shard.queries.len() as u32, shard.direct.len() as u32);
        shard
            .queries
            .extend(on_bonds.iter().filter(|pair| pair.target == index).map(|pair| pair.query));
        shard.direct.extend(direct.iter().filter(|on| on.0 == index).map(|on| (on.1, on.2)));
        let cells = grid.cells_of(&placement.world_bounds(&graph.bounds), u32::MAX);
        shard.graphs.push(Graph::from_layout(graph));
        shard.targets.push(DamageTarget {
            id,
            placement,
            graph: index,
            subgraph,
            anchors: None,
            family: FamilyId(index),
            strength: strength.clone(),
            queries: starts.0..shard.queries.len() as u32,
            in_grid: cells.map(|cells| counts.place(cells)).unwrap_or_default(),
            direct: starts.1..shard.direct.len() as u32,
        });
    }
    let family_count = shard.targets.len();
    Job {
        queries: job.queries,
        batch_len: job.batch_len,
        cover: job.cover,
        grid,
        shards: vec![shard],
        family_count,
        ..Job::default()
    }
}
