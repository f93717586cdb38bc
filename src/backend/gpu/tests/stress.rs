//! The stress solver on the device, against the reference's kernels.

use std::sync::Arc;

use super::device::{Turn, turn};
use super::scenes::{Dice, bonded, chain, lattice};
use crate::backend::Blocking;
use crate::backend::gpu::open::Gpu;
use crate::backend::gpu::passes::StressStage;
use crate::backend::gpu::submit::{Flight, Runner};
use crate::backend::reference::stress::PlainKernels;
use crate::graph::Resolver;
use crate::stress::{Answer, Evening, Load, Loading, Scratch, Solve, SolveTask, Status, Structure};
use crate::{DeviceStats, Graph, Material, SimdLevel};

const GRAVITY: [f32; 3] = [0.4, -9.8, 0.0];

struct Bench {
    runner: Runner,
    stage: StressStage,
}

impl Bench {
    fn new(gpu: &Gpu) -> Self {
        let runner = Runner::new(&gpu.compiled).unwrap();
        Self { stage: gpu.lazy.stress_stage(&gpu.compiled).unwrap(), runner }
    }

    fn both_arithmetics(turn: &Turn) -> [Self; 2] {
        turn.both_arithmetics().map(|engine| Self::new(engine.gpu().unwrap()))
    }

    /// Requires the reference's answer wherever the device gives one.
    fn attempt(&mut self, tasks: &[SolveTask]) -> (Vec<Option<Answer>>, DeviceStats) {
        let (Self { runner, stage }, flight) = (self, &mut Flight::default());
        runner.start_stress(tasks, stage.clone(), flight).unwrap();
        let (answers, stats) = runner.take_stress(tasks, flight).unwrap();
        assert!(runner.release(flight, Blocking::No).unwrap());
        for (at, (task, answer)) in tasks.iter().zip(&answers).enumerate() {
            let expected = task.run(&PlainKernels, &mut None, &mut Scratch::default());
            let outline =
                |answer: &Answer| (answer.status, answer.iterations, answer.overloads.worst);
            if let Some(answer) = answer {
                assert_eq!(outline(answer), outline(&expected), "task {at}");
                assert!(*answer == expected, "task {at}");
            }
        }
        (answers, stats)
    }

    fn solve(&mut self, tasks: &[SolveTask]) -> (Vec<Answer>, DeviceStats) {
        let (answers, stats) = self.attempt(tasks);
        (
            answers.into_iter().map(|answer| answer.expect("it was left to the host")).collect(),
            stats,
        )
    }
}

fn task(
    graph: Graph,
    anchors: &[u32],
    strength: f32,
    gravity: [f32; 3],
    loads: &[Load],
) -> SolveTask {
    let volumes = vec![0.125; graph.fragments().len()];
    let material = Material::default().with_compression(2.0 * strength).with_tension(strength);
    let structure = Structure {
        graph: graph.with_volumes(volumes).unwrap(),
        subgraph: None,
        anchors: Some(anchors.into()),
        materials: Resolver::of(material.with_shear(strength / 2.0).with_friction(0.4)),
    };
    let solve =
        Solve::new(structure, Evening::None, Loading { gravity, scale: 1.0, loads: loads.into() });
    let problem = Arc::clone(solve.problem(SimdLevel::default().level).unwrap());
    SolveTask { problem, iterations: 200, wants_forces: true }
}

/// Anchored along one edge.
fn block(seed: u64, size: [u32; 3], strength: f32) -> SolveTask {
    let anchors: Vec<_> = (0..size[0]).collect();
    task(lattice(&mut Dice::new(seed), size, 0.1), &anchors, strength, GRAVITY, &[])
}

fn without_forces(task: SolveTask) -> SolveTask {
    SolveTask { wants_forces: false, ..task }
}

#[test]
fn structures_of_every_shape_are_solved_together_to_the_bit() {
    let Some(turn) = turn() else { return };
    let dice = &mut Dice::new(1);
    let stiffness = |_| Material::default().with_stiffness(dice.pick(&[1.0, 30.0, 1000.0]));
    let mixed =
        lattice(&mut Dice::new(2), [6, 9, 4], 0.1).with_fragment_materials((0..216).map(stiffness));
    let push = Load { fragment: 3, moment: [0.1, 0.2, 0.3], force: [50.0, 0.0, -20.0] };
    let tasks = [
        block(1, [12, 12, 12], 1.0),
        block(2, [20, 14, 1], 1e9),
        block(3, [2, 2, 1], 0.0),
        task(mixed.unwrap(), &[0, 5], f32::INFINITY, GRAVITY, &[]),
        task(lattice(dice, [5, 5, 5], 0.0), &[], 0.5, GRAVITY, &[push]),
        task(lattice(dice, [5, 5, 5], 0.0), &[0], 0.5, [0.0; 3], &[]),
        task(chain(200), &[0, 199], 3.0, GRAVITY, &[]),
        task(chain(9), &[0], 3.0, GRAVITY, &[]),
    ];
    assert!(tasks[0].problem.model.hierarchy.levels.len() > 1);
    for mut bench in Bench::both_arithmetics(&turn) {
        let (answers, _) = bench.solve(&tasks);
        assert!(answers.iter().all(|answer| answer.status == Status::Converged));
        let overloaded = answers.iter().map(|answer| !answer.overloads.springs.is_empty());
        assert!(overloaded.eq([true, false, true, false, true, false, true, false]));
    }
}

#[test]
fn a_solve_goes_on_where_it_stopped_or_starts_again() {
    let Some(turn) = turn() else { return };
    let (mut bench, whole) = (Bench::new(&turn.gpu), block(4, [7, 9, 5], 1.0));
    let up_to = |iterations| SolveTask { iterations, ..whole.clone() };
    let loads = size_of_val(&whole.problem.loads[..]) as u64;
    bench.solve(&[up_to(2)]);
    assert!(bench.solve(&[up_to(4)]).1.bytes_uploaded < 256);
    assert!((loads / 2..2 * loads).contains(&bench.solve(&[up_to(3)]).1.bytes_uploaded));
    bench.solve(&[up_to(3), up_to(0), up_to(5)]);

    let mut given_up = Flight::default();
    bench.runner.start_stress(&[up_to(6)], bench.stage.clone(), &mut given_up).unwrap();
    assert_eq!(bench.solve(&[up_to(7), up_to(200)]).0[1].status, Status::Converged);
    assert!(bench.runner.release(&mut given_up, Blocking::Yes).unwrap());
}

#[test]
fn more_structures_take_no_more_dispatches_and_only_their_overloads_come_back() {
    let Some(turn) = turn() else { return };
    let [one, many] = [1, 24].map(|count| {
        let tasks: Vec<_> = (0..count).map(|_| without_forces(block(5, [8, 5, 6], 1e9))).collect();
        Bench::new(&turn.gpu).solve(&tasks).1
    });
    assert_eq!((many.dispatches, many.submissions), (one.dispatches, one.submissions));
    assert_eq!(many.bytes_read_back - one.bytes_read_back, 23 * 16 * (1 + one.reruns as u64));

    // A strength of zero overloads every bond at once, which is more than was expected.
    let graph = lattice(&mut Dice::new(5), [8, 5, 6], 0.1);
    let weak = without_forces(task(graph, &[0, 7], 0.0, [0.0, -1e12, 0.0], &[]));
    let (answers, _) = Bench::new(&turn.gpu).solve(&[weak]);
    assert!(answers[0].overloads.springs.len() > 500);
}

#[test]
fn memory_is_freed_with_its_problems_and_models() {
    let Some(turn) = turn() else { return };
    let mut bench = Bench::new(&turn.gpu);
    let held = [0; 6].map(|_| {
        let tasks = [2, 200].map(|iterations| SolveTask { iterations, ..block(6, [5, 5, 5], 1e9) });
        bench.solve(&tasks);
        let solves = &bench.runner.shared.solves;
        solves.models.used() + solves.states.used()
    });
    assert_eq!(held, [held[0]; 6]);
}

#[test]
fn small_limits_split_the_tasks_and_leave_one_that_is_too_large_to_the_host() {
    let Some(turn) = turn() else { return };
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: 512 << 10,
        max_compute_workgroups_per_dimension: 24,
        ..Default::default()
    };
    let mut tasks: Vec<_> = (0..30).map(|seed| block(seed, [4, 5, 4], 1.0)).collect();
    tasks[7] = block(7, [13, 13, 13], 1.0);
    let (answers, stats) = Bench::new(&turn.gpu_with(limits)).attempt(&tasks);
    assert!(answers.iter().enumerate().all(|(at, answer)| answer.is_some() == (at != 7)));
    assert!(stats.batches == 2 && stats.bytes_held > 3 * (512 << 10), "{stats:?}");
}

#[test]
fn a_fragment_with_too_many_bonds_to_loop_over_is_left_to_the_host() {
    let Some(turn) = turn() else { return };
    let hub = |spokes: u32| {
        let dice = &mut Dice::new(8);
        let rim = (0..spokes).map(|_| dice.near([0.0, -9.0, 0.0], 5.0));
        let graph =
            bonded([[0.0; 3]].into_iter().chain(rim).collect(), (1..=spokes).map(|b| (0, b)));
        task(graph, &Vec::from_iter(1..=spokes), 1.0, GRAVITY, &[])
    };
    let (answers, _) = Bench::new(&turn.gpu).attempt(&[49_000, 51_000].map(hub));
    assert!(matches!(answers[..], [Some(_), None]));
}

#[test]
fn a_solve_whose_numbers_fade_to_subnormal_is_left_to_the_host() {
    let Some(turn) = turn() else { return };
    // A beam on a support at every fragment passes on a small share of a load to each next one.
    let graph = lattice(&mut Dice::new(9), [120, 2, 1], 0.1);
    let push = Load { fragment: 120, moment: [0.0; 3], force: [1.0, 2.0, 3.0] };
    let tasks =
        [task(graph, &Vec::from_iter(0..120), 1.0, [0.0; 3], &[push]), block(9, [3; 3], 1.0)];
    for mut bench in Bench::both_arithmetics(&turn) {
        for _ in 0..2 {
            assert!(matches!(bench.attempt(&tasks).0[..], [None, Some(_)]));
        }
    }
}
