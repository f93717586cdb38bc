//! The stress solver on the device, against the reference's kernels.

use std::sync::Arc;

use super::device::{Turn, turn};
use super::driver::Driver;
use super::scenes::{Dice, bonded, chain, lattice};
use crate::backend::Blocking;
use crate::backend::gpu::open::Gpu;
use crate::backend::gpu::passes::StressStage;
use crate::backend::gpu::passes::stress::list::{SolveJob, SolveList};
use crate::backend::gpu::passes::stress::program::Program;
use crate::backend::gpu::passes::stress::tables::ModelTables;
use crate::backend::gpu::submit::{Flight, Runner};
use crate::backend::reference::stress::PlainKernels;
use crate::clock::Instant;
use crate::graph::Resolver;
use crate::stress::{
    Answer, Evening, Load, Loading, Models, Patch, Scratch, Solve, SolveTask, Status, Structure,
};
use crate::{Bond, DeviceStats, Graph, Material, Threads};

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
        runner.start_stress(tasks, stage.clone(), &Threads::new(2), flight).unwrap();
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
    task_of(&Models::default(), structure(graph, anchors, strength), gravity, loads)
}

fn structure(graph: Graph, anchors: &[u32], strength: f32) -> Structure {
    let volumes = vec![0.125; graph.fragments().len()];
    let material = Material::default().with_compression(2.0 * strength).with_tension(strength);
    Structure {
        graph: graph.with_volumes(volumes).unwrap(),
        subgraph: None,
        anchors: Some(anchors.into()),
        materials: Resolver::of(material.with_shear(strength / 2.0).with_friction(0.4)),
    }
}

fn task_of(models: &Models, structure: Structure, gravity: [f32; 3], loads: &[Load]) -> SolveTask {
    let solve =
        Solve::new(structure, Evening::None, Loading { gravity, scale: 1.0, loads: loads.into() });
    let problem = Arc::clone(solve.build_problem(models, &PlainKernels).unwrap());
    SolveTask { problem, iterations: 200, wants_forces: true }
}

/// Anchored along one edge.
fn block(seed: u64, size: [u32; 3], strength: f32) -> SolveTask {
    let anchors: Vec<_> = (0..size[0]).collect();
    task(lattice(&mut Dice::new(seed), size, 0.1), &anchors, strength, GRAVITY, &[])
}

/// One fragment that is bonded to so many anchors.
fn hub(spokes: u32) -> SolveTask {
    let dice = &mut Dice::new(8);
    let rim = (0..spokes).map(|_| dice.near([0.0, -9.0, 0.0], 5.0));
    let graph = bonded([[0.0; 3]].into_iter().chain(rim).collect(), (1..=spokes).map(|b| (0, b)));
    task(graph, &Vec::from_iter(1..=spokes), 1.0, GRAVITY, &[])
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
    assert!(tasks[0].problem.model().hierarchy.groupings.len() > 1);
    for mut bench in Bench::both_arithmetics(&turn) {
        let (answers, _) = bench.solve(&tasks);
        assert!(answers.iter().all(|answer| answer.status == Status::Converged));
        let overloaded = answers.iter().map(|answer| !answer.overloads.springs.is_empty());
        assert!(overloaded.eq([true, false, true, false, true, false, true, false]));
    }
}

/// Copies of a tower that share its model, each sawn further into and with other bonds broken all over.
fn damaged_towers(count: u32, size @ [wide, _, deep]: [u32; 3]) -> Vec<SolveTask> {
    let graph = lattice(&mut Dice::new(3), size, 0.1);
    let is_low = |&id: &u32| id / wide % size[1] == 0;
    let anchors = Vec::from_iter((0..graph.fragments().len() as u32).filter(is_low));
    let (whole, models) = (structure(graph, &anchors, 40.0), &Models::default());
    let damaged = |tower: u32| {
        let is_broken = |id: u32| {
            let Bond { a, b, .. } = whole.graph.bonds()[id as usize];
            let is_sawn = b == a + wide
                && a / wide % size[1] == 2 + tower % 3
                && a % wide <= tower % (wide - 1);
            is_sawn
                || Dice::new(u64::from(id * count + tower)).below(4 * deep as usize)
                    < tower as usize % 8
        };
        let subgraph = Some(Arc::new(whole.graph.layout.whole.without(is_broken)));
        let push =
            Load { fragment: 5 * wide + tower % wide, moment: [0.0; 3], force: [9.0, 0.0, 4.0] };
        task_of(models, Structure { subgraph, ..whole.clone() }, GRAVITY, &[push])
    };
    (0..count).map(damaged).collect()
}

#[test]
fn damaged_structures_share_a_model_and_are_patched_on_the_device_to_the_bit() {
    let Some(turn) = turn() else { return };
    let tasks = damaged_towers(8, [6, 24, 5]);
    let patches = || tasks.iter().map(|task| &task.problem.patch);
    assert!(patches().all(|patch| Arc::ptr_eq(&patch.model, &tasks[0].problem.patch.model)));
    assert!(patches().any(|patch| !patch.fixed.nodes.0.is_empty()));
    assert!(patches().any(|patch| !patch.levels[1].new_ends.is_empty()));
    assert!(patches().any(|patch| patch.stale[1].couplings.ids().count() > 100));
    let last_nodes = |patch: &Arc<Patch>| patch.levels.last().unwrap().nodes;
    assert!(patches().map(last_nodes).max() > patches().map(last_nodes).min());
    for mut bench in Bench::both_arithmetics(&turn) {
        assert!(bench.solve(&tasks).0.iter().all(|answer| answer.status == Status::Converged));
    }
}

#[test]
fn stiffnesses_that_the_fenced_arithmetic_declines_are_summed_in_integers() {
    let Some(turn) = turn() else { return };
    let declines_half = (
        "let sum = column_sum(phase, item, column);",
        "var sum = column_sum(phase, item, column);
        if HAS_GUARD && item % 2u == 0u { sum = Six(Vector(admit(1u)), Vector()); }",
    );
    let gpu = Driver::new(&turn, &[&[declines_half]]).unprobed();
    let (answers, _) = Bench::new(&gpu).solve(&damaged_towers(3, [6, 24, 5]));
    assert!(answers.iter().all(|answer| answer.status == Status::Converged));
}

#[test]
fn structures_of_different_depths_run_their_longest_stages_together() {
    let solves = [[3, 3, 3], [9, 9, 9], [12, 40, 12]].map(|size| {
        let problem = block(1, size, 1.0).problem;
        Program::new(&ModelTables::new(problem.model()).0, &problem, true).unwrap().solve
    });
    let longest = solves.map(|solve| solve.longest_stage);
    assert!(longest[0] < longest[1] && longest[1] < longest[2], "{longest:?}");
    let (mut list, mut words) = (SolveList::default(), Vec::new());
    solves.iter().for_each(|&solve| list.push(SolveJob { solve, turns: 1, upload: Vec::new() }));
    let round = list.write(&mut words) as usize;
    assert_eq!(words[round..][..2], [solves[2].stage_count, longest[2]]);
}

#[test]
fn chipped_structures_start_from_the_sag_of_their_axis_which_is_uploaded_once() {
    let Some(turn) = turn() else { return };
    let graph = lattice(&mut Dice::new(3), [7, 9, 6], 0.1);
    let anchors = Vec::from_iter((0..7 * 9 * 6).filter(|id| id / 7 % 9 == 0));
    let (whole, models) = (structure(graph, &anchors, 40.0), &Models::default());
    // The last fragment is left hanging by one bond, and the one before it by none.
    let chipped = |gravity| {
        let ends = |id: u32| whole.graph.layout.ends[id as usize];
        let is_broken = |id| matches!(ends(id), [376, _] | [_, 376] | [370, 377]) || id % 97 == 0;
        let subgraph = Some(Arc::new(whole.graph.layout.whole.without(is_broken)));
        task_of(models, Structure { subgraph, ..whole.clone() }, gravity, &[])
    };
    let tasks = [GRAVITY, [0.0, 3.0, 0.0], [0.0, 1.0, -9.0], [5.0, 0.0, 0.0]].map(chipped);
    let axis = |task: &SolveTask| task.problem.start.as_ref().map(|start| start.axis);
    assert_eq!(tasks.each_ref().map(axis), [1, 1, 2, 0].map(Some));
    assert_eq!(tasks[0].problem.patch.fixed.nodes.len(), 2);
    for mut bench in Bench::both_arithmetics(&turn) {
        bench.solve(&[SolveTask { iterations: 1, ..tasks[0].clone() }]);
        let [known, new] = [1, 2].map(|at| bench.solve(&tasks[at..=at]).1.bytes_uploaded);
        assert!(new > known + 24 * 300, "{known} and {new}");
        assert!(bench.solve(&tasks).0.iter().all(|answer| answer.status == Status::Converged));
    }
}

#[test]
fn new_damage_uploads_little_in_one_trip_and_takes_no_new_memory() {
    let Some(turn) = turn() else { return };
    let tasks = Vec::from_iter(damaged_towers(6, [6, 24, 5]).into_iter().map(without_forces));
    let mut bench = Bench::new(&turn.gpu);
    let first = bench.solve(&tasks).1;
    bench.solve(&tasks);
    let steady = bench.solve(&tasks[1..]).1;
    assert_eq!((steady.resources_created, steady.reruns), (0, 0));
    assert!(steady.bytes_uploaded / 5 < first.bytes_uploaded / 12, "{first:?} {steady:?}");
}

#[test]
fn an_iteration_of_a_tower_has_a_short_serial_path() {
    let tasks = damaged_towers(8, [12, 64, 12]);
    assert!(tasks[0].problem.model().spring_count() > 25_000);
    let (tables, _) = ModelTables::new(tasks[0].problem.model());
    for task in tasks {
        let Program { turns, solve, .. } = Program::new(&tables, &task.problem, true).unwrap();
        let stages = solve.stage_count;
        assert!(turns <= 300 && stages <= 22, "{turns} turns, {stages} stages");
    }
}

#[test]
fn a_long_solve_takes_short_submissions_which_each_have_the_whole_time_limit() {
    let Some(turn) = turn() else { return };
    // Each iteration goes through the hub's bonds one after another.
    let [short, long] = [200, 12_000].map(|spokes| {
        let (mut bench, task) =
            (Bench::new(&turn.gpu), SolveTask { iterations: 16, ..hub(spokes) });
        let started = Instant::now();
        let submissions = bench.solve(&[without_forces(task)]).1.submissions;
        (submissions, bench.runner.shared.context.silent_since(started) > started)
    });
    assert_eq!(short, (1, false));
    assert!(long.0 >= 8 && long.1, "{long:?}");
}

#[test]
fn a_device_without_coherent_memory_takes_more_dispatches_for_the_same_answer() {
    let Some(turn) = turn() else { return };
    let tasks = [block(4, [7, 9, 5], 1.0)];
    let [with, without] = [true, false].map(|is_coherent| {
        let mut compiled = turn.gpu.compiled.clone();
        let mut context = compiled.context.fork();
        context.is_coherent &= is_coherent;
        compiled.context = Arc::new(context);
        let mut bench = Bench { runner: Runner::new(&compiled).unwrap(), ..Bench::new(&turn.gpu) };
        bench.solve(&tasks).1.dispatches
    });
    assert!(without > 2 * with || !turn.gpu.compiled.context.is_coherent, "{without} and {with}");
}

#[test]
fn solves_past_the_cap_on_memory_are_left_to_the_host() {
    let Some(turn) = turn() else { return };
    let (mut compiled, tasks) = (turn.gpu.compiled.clone(), damaged_towers(6, [6, 24, 5]));
    let mut context = compiled.context.fork();
    context.stress_bytes = 2 << 20;
    compiled.context = Arc::new(context);
    let mut bench = Bench { runner: Runner::new(&compiled).unwrap(), ..Bench::new(&turn.gpu) };
    let solved = bench.attempt(&tasks).0.iter().flatten().count();
    assert!((1..6).contains(&solved), "{solved}");
    let solves = &bench.runner.shared.solves;
    assert!(solves.models.bytes() + solves.states.bytes() <= 4 << 20);
}

#[test]
fn a_solve_goes_on_where_it_stopped_or_starts_again() {
    let Some(turn) = turn() else { return };
    let (mut bench, whole) = (Bench::new(&turn.gpu), block(4, [7, 9, 5], 1.0));
    let up_to = |iterations| SolveTask { iterations, ..whole.clone() };
    let with_model = bench.solve(&[up_to(2)]).1.bytes_uploaded;
    assert!(bench.solve(&[up_to(4)]).1.bytes_uploaded < 256);
    assert!((256..with_model / 8).contains(&bench.solve(&[up_to(3)]).1.bytes_uploaded));
    bench.solve(&[up_to(3), up_to(0), up_to(5)]);

    let mut given_up = Flight::default();
    bench
        .runner
        .start_stress(&[up_to(6)], bench.stage.clone(), &Threads::new(1), &mut given_up)
        .unwrap();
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
    assert!(stats.batches >= 2 && stats.bytes_held > 3 * (512 << 10), "{stats:?}");
}

#[test]
fn a_fragment_with_too_many_bonds_to_loop_over_is_left_to_the_host() {
    let Some(turn) = turn() else { return };
    let (answers, _) = Bench::new(&turn.gpu).attempt(&[190_000, 210_000].map(hub));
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
