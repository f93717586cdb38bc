//! Steps that are started, polled and taken through the runner's own calls.

use std::collections::BTreeSet;

use super::device::{tiny_limits, turn};
use super::driver::Driver;
use super::faults::SKIPS_SECOND_BATCH;
use super::scenes::{self, Dice};
use crate::backend::gpu::open::Gpu;
use crate::backend::gpu::submit::{Flight, Runner, uniform_job};
use crate::backend::{Blocking, Delivery, Reports, reference};
use crate::damage::Strength;
use crate::graph::Word;
use crate::handles::FamilyId;
use crate::plan::{Job, Planner};
use crate::{DeviceStats, Fault, Graph, Hits, Material, Placement, Query, Scene, SimdLevel};

/// Copies of one graph in one place, with their sums on a device and, to compare, on the host.
struct Steps {
    scene: Scene,
    runner: Runner,
    /// By family, which is the position among a job's targets.
    on_host: Vec<Vec<u32>>,
    strength: Strength,
}

impl Steps {
    fn new(gpu: &Gpu, graph: Graph, copies: usize) -> Self {
        let (mut scene, bonds) = (Scene::new(), graph.bonds().len());
        let graph = scene.add_graph(graph).unwrap();
        for _ in 0..copies {
            scene.add_object(graph, Placement::IDENTITY).unwrap();
        }
        let runner = Runner::new(&gpu.compiled).unwrap();
        let on_host = vec![vec![0; bonds]; copies];
        Self { scene, runner, on_host, strength: Strength::new(Material::toughness(2.0)) }
    }

    fn plan(&self, queries: &[Query]) -> (Job, Hits) {
        let (mut job, mut hits) = (Job::default(), Hits::default());
        Planner::new(SimdLevel::default().level).plan(&self.scene, queries, &mut job).unwrap();
        reference::brute_force(&self.scene, queries, &mut hits).unwrap();
        (job, hits)
    }

    /// Adds each (target, bond, damage) to the host's sums, and returns the sorted breaks.
    fn deal_on_host(&mut self, damage: impl Iterator<Item = (u32, u32, f32)>) -> Vec<(u32, u32)> {
        let (scale, mut breaks) = (self.strength.shared_scale().unwrap(), Vec::new());
        for (target, bond, damage) in damage {
            let sum = &mut self.on_host[target as usize][bond as usize];
            let before = std::mem::replace(sum, (*sum + scale.units(damage)).min(scale.capacity));
            breaks.extend((before < *sum && *sum == scale.capacity).then_some((target, bond)));
        }
        breaks.sort_unstable();
        breaks
    }

    /// Requires the host's breaks and sums, without ever waiting, and with a frame of hits started
    /// and collected meanwhile. Returns the figures, and the breaks.
    fn step(
        &mut self,
        queries: &[Query],
        direct: &[(u32, u32, f32)],
    ) -> Result<(DeviceStats, Vec<(u32, u32)>), Fault> {
        let ((job, hits), before) = (self.plan(queries), self.on_host.clone());
        let target = |id| job.targets.iter().position(|target| target.id == id).unwrap() as u32;
        let dealt = hits.iter().map(|hit| (target(hit.object), hit.bond, hit.severity));
        let expected = self.deal_on_host(dealt.chain(direct.iter().copied()));

        let capacity = self.strength.shared_scale().unwrap().capacity;
        let job = &uniform_job(job, &self.strength, direct);
        let families: Vec<_> = (0..before.len() as u32).map(FamilyId).collect();
        let from_host = &mut |family: FamilyId, sums: &mut [u32]| {
            assert!(sums.iter().all(|&sum| sum == 0));
            sums.copy_from_slice(&before[family.0 as usize]);
            sums.iter().any(|&sum| sum != 0)
        };
        let flight = &mut Flight::default();
        self.runner.start_damage(job, from_host, &families, flight)?;
        self.evaluate(&[Query::radial([0.0; 3], 1.0, 3.0); 3])?;
        while !self.runner.advance(flight, Blocking::No)? {
            std::thread::yield_now();
        }

        let reports = &mut Reports::default();
        reports.reset(job);
        let (mut sums, stats) = self.runner.take_damage(flight, reports)?;
        let mut breaks = Vec::new();
        for target in 0..job.damage_targets().count() as u32 {
            let bonds = reports.of(0, target).into_iter().flat_map(|report| report.broken);
            breaks.extend(bonds.flat_map(Word::ids).map(|bond| (target, bond)));
        }
        // These objects stay whole, so earlier breaks are reported again.
        breaks.retain(|&(target, bond)| before[target as usize][bond as usize] < capacity);
        sums.sort_by_key(|(family, _)| *family);
        assert_eq!(self.runner.release(flight, Blocking::No), Ok(true));
        assert!(
            breaks == expected
                && sums == Vec::from_iter(families.into_iter().zip(self.on_host.clone()))
        );
        Ok((stats, breaks))
    }

    fn evaluate(&mut self, queries: &[Query]) -> Result<(), Fault> {
        let ((job, expected), mut hits) = (self.plan(queries), Hits::default());
        let flight = &mut Flight::default();
        self.runner.start_hits(&job, Delivery::Host, flight)?;
        self.runner.take_hits(&job, flight, &mut hits)?.unwrap();
        assert!(hits == expected);
        self.runner.release(flight, Blocking::No).map(drop)
    }
}

fn blast() -> [Query; 1] {
    [Query::radial([0.0; 3], 0.5, 9.0)]
}

#[test]
fn new_sums_queries_direct_damage_and_a_checkpoint_share_one_submission() {
    let Some(turn) = turn() else { return };
    let mut steps = Steps::new(&turn.gpu, scenes::lattice(&mut Dice::new(1), [3; 3], 0.1), 5);
    steps.deal_on_host([(1, 7, 1.5), (2, 0, 0.25)].into_iter());
    let (first, breaks) = steps.step(&blast(), &[(0, 3, 5.0), (4, 4, 0.5)]).unwrap();
    assert_eq!((first.submissions, breaks.len()), (1, 2));
    assert!(
        steps.runner.shared.sums.places.get(FamilyId(4)).is_some()
            && steps.runner.shared.sums.heap.bytes() > 5 * 4 * 54
    );

    // A family that has left comes back from the host, and an empty job only reads.
    steps.runner.shared.sums.remove(FamilyId(1));
    assert_eq!(steps.step(&blast(), &[(3, 3, 9.0)]).unwrap().0.submissions, 1);
    assert_eq!(steps.step(&[], &[]).unwrap().0.submissions, 1);
}

#[test]
fn sums_come_back_complete_when_the_step_has_to_run_again() {
    let Some(turn) = turn() else { return };
    let mut steps = Steps::new(&turn.gpu, scenes::chain(15_000), 1);
    let spread = Query::spread(steps.scene.objects().next().unwrap(), [0.0; 3], 1.0, 2e4);
    let reruns = [0; 2].map(|_| steps.step(&[spread], &[(0, 9, 0.5)]).unwrap().0.reruns);
    assert_eq!(reruns, [1, 0]);

    // A subnormal distance, which the fenced arithmetic declines.
    let (stats, _) = steps.step(&[Query::radial([0.5, 1e-21, 0.0], 0.0, 9.0)], &[]).unwrap();
    assert_eq!((stats.reruns, stats.redone_bonds > 0), (1, true));
}

#[test]
fn sums_on_several_pages_and_more_direct_damage_than_a_batch_holds_come_back() {
    let Some(turn) = turn() else { return };
    let mut steps = Steps::new(&turn.gpu_with(tiny_limits()), scenes::chain(129), 70);
    let direct: Vec<_> = (0..700).map(|at| (at % 70, at % 128, 1.25)).collect();
    for _ in 0..2 {
        assert!(steps.step(&blast(), &direct).unwrap().0.batches > 6);
    }
    assert!(steps.runner.shared.sums.heap.bytes() > 2 * (16 << 10));
}

#[test]
fn reports_as_long_as_the_last_steps_come_back_in_one_trip() {
    let Some(turn) = turn() else { return };
    let mut steps = Steps::new(&turn.gpu, scenes::chain(2049), 6);
    steps.strength = Strength::new(Material::toughness(1.0));
    let submissions = [0; 2].map(|_| {
        (0..6).for_each(|family| steps.runner.shared.sums.remove(FamilyId(family)));
        steps.on_host.iter_mut().for_each(|sums| sums.fill(0));
        let (stats, breaks) = steps.step(&[Query::radial([0.0; 3], 3e3, 3e3)], &[]).unwrap();
        assert_eq!(breaks.len(), 6 * 2048);
        stats.submissions
    });
    // The first step shows how many breaks to expect.
    assert_eq!(submissions, [2, 1]);
}

/// Whether the device labels an object of this graph that loses these bonds. If it does, the labels
/// must be the reference's.
fn labels(gpu: &Gpu, graph: Graph, broken: BTreeSet<u32>) -> bool {
    let mut steps = Steps::new(gpu, graph.clone(), 1);
    let direct: Vec<_> = broken.iter().map(|&bond| (0, bond, 9.0)).collect();
    let job = &uniform_job(steps.plan(&blast()).0, &steps.strength, &direct);
    let (flight, reports) = (&mut Flight::default(), &mut Reports::default());
    reports.reset(job);
    steps.runner.start_damage(job, &mut |_, _| false, &[], flight).unwrap();
    steps.runner.take_damage(flight, reports).unwrap();
    let (report, graph) = (reports.of(0, 0).unwrap(), &graph.layout);
    assert_eq!(report.broken, reference::islands::words_of(&broken));
    let expected = reference::islands::label(graph, &graph.whole, &[], &broken);
    report.islands.inspect(|islands| assert!(islands.lists() == expected)).is_some()
}

#[test]
fn a_workgroup_labels_up_to_4000_fragments_in_any_order_and_leaves_more_to_the_host() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(1);
    let mut ids: Vec<u32> = (0..4000).collect();
    dice.shuffle(&mut ids);
    let line = || (0..4000).map(|x| [x as f32, 0.0, 0.0]).collect();
    let shuffled = scenes::bonded(line(), ids.windows(2).map(|two| (two[0], two[1])));
    let backwards = scenes::bonded(line(), (1..4000).rev().map(|id| (id, id - 1)));
    let dense = (0..4000).flat_map(|a| (a + 1..4000.min(a + 13)).map(move |b| (a, b)));
    let lattice = scenes::lattice(dice, [20, 20, 10], 0.1);
    for graph in [scenes::chain(4000), shuffled, backwards, scenes::bonded(line(), dense), lattice]
    {
        for percent in [0, 70, 100] {
            let bonds = 0..graph.bonds().len() as u32;
            let broken = bonds.filter(|&bond| bond == 7 || dice.below(100) < percent).collect();
            assert!(labels(&turn.gpu, graph.clone(), broken));
        }
    }
    assert!(!labels(&turn.gpu, scenes::chain(4001), [7].into()));

    let limits = wgpu::Limits { max_compute_workgroup_storage_size: 2048, ..Default::default() };
    let small = turn.gpu_with(limits);
    assert_eq!([400, 401].map(|len| labels(&small, scenes::chain(len), [7].into())), [true, false]);
}

#[test]
fn an_object_whose_labels_take_too_many_steps_is_left_to_the_host() {
    let Some(turn) = turn() else { return };
    let gpu = Driver::new(&turn, &[&[("MAX_STEPS = 4096u", "MAX_STEPS = 1u")]]).unprobed();
    assert!(!labels(&gpu, scenes::lattice(&mut Dice::new(1), [9; 3], 0.1), [7].into()));
}

#[test]
fn breaks_and_sums_of_a_step_that_never_ran_are_a_fault() {
    let Some(turn) = turn() else { return };
    let gpu = Driver::new(&turn, &[SKIPS_SECOND_BATCH]).unprobed();
    for only_reads in [false, true] {
        let mut steps = Steps::new(&gpu, scenes::chain(50), 1);
        let (step, nothing) = (steps.plan(&blast()).0, Job::default());
        let second =
            if only_reads { (nothing, &[FamilyId(0)][..]) } else { (step.clone(), &[][..]) };
        let outcomes = [(step, &[][..]), second].map(|(job, read_back)| {
            let Steps { runner, strength, .. } = &mut steps;
            let (job, flight) = (&uniform_job(job, strength, &[]), &mut Flight::default());
            runner.start_damage(job, &mut |_, _| false, read_back, flight)?;
            runner.advance(flight, Blocking::Yes)
        });
        assert_eq!(outcomes, [Ok(true), Err(Fault::Skipped)]);
    }
}
