//! A device that fails at each step of a run of frames.

use std::time::Duration;

use super::device::{Turn, engine_on, turn};
use super::sabotage::Failure;
use super::scenes::{self, Dice};
use crate::gpu::Gpu;
use crate::{Backend, Engine, Fault, Hits, Incident, Query, Scene};

struct Play {
    scene: Scene,
    frames: Vec<(Vec<Query>, Hits)>,
}

impl Play {
    fn new() -> Self {
        let dice = &mut Dice::new(4);
        let scene = scenes::town(dice, 15, [0.0; 3], 5.0);
        let mut reference = Engine::new(Backend::Reference).unwrap();
        let frame = |_| {
            let queries = scenes::batch(dice, &scene, 6);
            let hits = reference.evaluate(&scene, &queries).unwrap().clone();
            assert!(!hits.is_empty());
            (queries, hits)
        };
        Self { frames: (0..4).map(frame).collect(), scene }
    }

    /// Plays the frames, checks every answer, and returns whether the failure struck.
    fn survives(&self, gpu: Gpu, failure: &Failure, after_steps: usize, fault: &Fault) -> bool {
        let mut engine = engine_on(gpu);
        engine.runner().shop.context.sabotage.plan(failure.clone(), after_steps);
        let submit = |engine: &mut Engine, at: usize| {
            engine.submit(&self.scene, &self.frames[at].0).unwrap()
        };
        let mut on_cpu = Vec::new();
        let mut check = |engine: &mut Engine, ticket, at: usize| {
            assert_eq!(
                engine.wait(ticket).unwrap(),
                &self.frames[at].1,
                "after {after_steps} steps"
            );
            on_cpu.extend((engine.stats().backend == Backend::Cpu).then_some(at as u64));
        };
        let [first, second] = [0, 1].map(|at| submit(&mut engine, at));
        engine.is_ready(&second);
        check(&mut engine, first, 0);
        let third = submit(&mut engine, 2);
        check(&mut engine, third, 2);
        check(&mut engine, second, 1);
        let fourth = submit(&mut engine, 3);
        check(&mut engine, fourth, 3);

        for incident in engine.take_incidents() {
            let Incident::Fallback { frame, fault: reported } = &incident else {
                panic!("{incident}")
            };
            assert!(on_cpu.contains(frame) && reported == fault, "{incident}");
        }
        let retired = engine.description().ends_with(&fault.to_string());
        assert_eq!(engine.gpu().is_none(), retired);
        assert!(retired || on_cpu.is_empty());
        retired
    }

    /// The number of steps at which the failure could strike.
    fn sweep(&self, gpu: &Gpu, failure: Failure, fault: Fault) -> usize {
        (0..).take_while(|&steps| self.survives(gpu.clone(), &failure, steps, &fault)).count()
    }
}

#[test]
fn a_device_that_is_lost_or_out_of_memory_at_any_step_costs_no_frame() {
    let Some(turn) = turn() else { return };
    for fault in [Fault::DeviceLost, Fault::OutOfMemory] {
        assert!(Play::new().sweep(&turn.gpu, Failure::Report(fault.clone()), fault) >= 16);
    }
}

#[test]
fn a_device_that_is_really_destroyed_before_during_or_after_a_frame_costs_no_frame() {
    let Some(turn) = turn() else { return };
    // Before the first submit, with two frames in flight, and while the first is being read.
    for steps in [0, 2, 4] {
        let gpu = turn.gpu_with(Default::default());
        assert!(Play::new().survives(gpu, &Failure::Destroy, steps, &Fault::DeviceLost));
    }
}

fn impatient(turn: &Turn) -> Gpu {
    let mut gpu = turn.gpu.clone();
    gpu.time_limit = Duration::from_millis(50);
    gpu
}

#[test]
fn a_device_that_never_answers_is_given_up_by_waiting_and_by_polling() {
    let Some(turn) = turn() else { return };
    let play = Play::new();
    assert!(play.survives(impatient(&turn), &Failure::Silence, 0, &Fault::TimedOut));

    let mut engine = engine_on(impatient(&turn));
    engine.runner().shop.context.sabotage.plan(Failure::Silence, 0);
    let ticket = engine.submit(&play.scene, &play.frames[0].0).unwrap();
    while !engine.is_ready(&ticket) {
        std::thread::yield_now();
    }
    assert_eq!(engine.wait(ticket).unwrap(), &play.frames[0].1);
    assert_eq!(engine.take_incidents(), [Incident::Fallback { frame: 0, fault: Fault::TimedOut }]);
}

#[test]
fn an_error_from_wgpu_becomes_a_fault() {
    let Some(turn) = turn() else { return };
    let context = turn.gpu.context();
    let outcome = context.guarded(|| Ok(context.storage("too large", u64::MAX / 2)));
    assert!(matches!(outcome, Err(Fault::Driver(message)) if message.contains("too large")));
}

/// A software adapter stands in for hardware, which `auto` would otherwise refuse.
#[test]
fn auto_tries_both_sides_and_gives_the_same_hits_on_each() {
    let Some(turn) = turn() else { return };
    let mut gpu = turn.gpu.clone();
    gpu.adapter.is_software = false;
    gpu.probe.round_trip = Duration::ZERO;
    let (play, mut engine) = (Play::new(), Engine::with_gpu(Backend::Auto, gpu).unwrap());
    assert_eq!(engine.backend(), Backend::Auto);
    let sides = [0; 6].map(|_| {
        assert_eq!(engine.evaluate(&play.scene, &play.frames[0].0).unwrap(), &play.frames[0].1);
        engine.stats().backend
    });
    assert_eq!(sides, *[[Backend::Cpu; 3], [Backend::Gpu; 3]].as_flattened());
}
