//! Devices that are lost, slow, or do not run what they are given.

use std::cell::Cell;
use std::time::Duration;

use super::device::{Turn, engine_on, turn};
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

    /// Plays the frames, and destroys the device before one of the calls. Says if it got that far.
    fn survives_loss(&self, gpu: Gpu, calls_before: usize) -> bool {
        let (device, mut engine) = (gpu.context().device.clone(), engine_on(gpu));
        let calls = Cell::new(0);
        let call = || {
            if calls.replace(calls.get() + 1) == calls_before {
                device.destroy();
            }
        };
        let submit = |engine: &mut Engine, at: usize| {
            call();
            engine.submit(&self.scene, &self.frames[at].0).unwrap()
        };
        let mut on_cpu = Vec::new();
        let mut check = |engine: &mut Engine, ticket, at: usize| {
            call();
            assert_eq!(engine.wait(ticket).unwrap(), &self.frames[at].1);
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
            let Incident::Fallback { frame, fault } = &incident else { panic!("{incident}") };
            assert!(on_cpu.contains(frame) && *fault == Fault::DeviceLost, "{incident}");
        }
        let retired = engine.description().ends_with("the device was lost");
        assert_eq!(engine.gpu().is_none(), retired);
        retired
    }
}

#[test]
fn a_device_that_is_really_destroyed_before_during_or_after_a_frame_costs_no_frame() {
    let Some(turn) = turn() else { return };
    // Before the first submit, with two frames in flight, and with the first one collected.
    for calls in [0, 2, 3] {
        assert!(Play::new().survives_loss(turn.gpu_with(Default::default()), calls));
    }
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
