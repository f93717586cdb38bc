//! A device that fails at each step of a run of frames.

use std::time::Duration;

use super::device::{Turn, engine_on, turn};
use super::sabotage::Failure;
use super::scenes::{self, Dice};
use super::worlds;
use crate::backend::gpu::Gpu;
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
        engine.runner().shared.context.sabotage.plan(failure.clone(), after_steps);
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
        assert!(Play::new().sweep(&turn.gpu, Failure::Report(fault.clone()), fault) >= 14);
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

#[test]
fn a_device_lost_at_any_step_of_a_world_deals_every_frames_damage_once() {
    let Some(turn) = turn() else { return };
    let play = |engine: Engine| {
        let mut world = worlds::town(engine, 1);
        let early = worlds::play(&mut world, 1, 3);
        let hash = world.state_hash().unwrap();
        let late = worlds::play(&mut world, 2, 2);
        ((early, hash, late, world.state_hash().unwrap()), world.engine().gpu().is_none())
    };
    let (expected, _) = play(Engine::new(Backend::Cpu).unwrap());
    let strikes = (0..).take_while(|&steps| {
        let engine = engine_on(turn.gpu.clone());
        engine.runner().shared.context.sabotage.plan(Failure::Report(Fault::DeviceLost), steps);
        let (outcome, retired) = play(engine);
        assert!(outcome == expected, "after {steps} steps");
        retired
    });
    assert!(strikes.count() >= 15);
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
    engine.runner().shared.context.sabotage.plan(Failure::Silence, 0);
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
fn auto(turn: &Turn) -> Engine {
    let mut gpu = turn.gpu.clone();
    gpu.adapter.is_software = false;
    gpu.probe.round_trip = Duration::ZERO;
    Engine::with_gpu(Backend::Auto, gpu).unwrap()
}

#[test]
fn auto_moves_damage_between_the_sides_and_a_later_loss_replays_none_of_it_twice() {
    let Some(turn) = turn() else { return };
    let [on_cpu, shared] = [Engine::new(Backend::Cpu).unwrap(), auto(&turn)].map(|engine| {
        let (mut world, dice) = (worlds::town(engine, 1), &mut Dice::new(1));
        let (mut events, mut sides) = (Vec::new(), Vec::new());
        for frame in 0..40 {
            let queries = worlds::disturb(&mut world, dice);
            events.extend_from_slice(world.step(&queries[..1 + frame % 3]).unwrap());
            sides.push(world.engine().stats().backend);
        }
        *world.engine_mut() = Engine::new(Backend::Cpu).unwrap();
        sides.dedup();
        (events, world.state_hash().unwrap(), sides.len())
    });
    assert!(on_cpu.0 == shared.0 && on_cpu.1 == shared.1);
    assert!(shared.2 > 2, "only {} changes of side", shared.2 - 1);
}

#[test]
fn auto_tries_both_sides_and_gives_the_same_hits_on_each() {
    let Some(turn) = turn() else { return };
    let (play, mut engine) = (Play::new(), auto(&turn));
    assert_eq!(engine.backend(), Backend::Auto);
    let sides = [0; 6].map(|_| {
        assert_eq!(engine.evaluate(&play.scene, &play.frames[0].0).unwrap(), &play.frames[0].1);
        engine.stats().backend
    });
    assert_eq!(sides, *[[Backend::Cpu; 3], [Backend::Gpu; 3]].as_flattened());
}
