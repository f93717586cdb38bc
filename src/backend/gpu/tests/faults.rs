//! Devices that are lost, slow, or do not run what they are given.

use std::cell::Cell;
use std::time::Duration;

use super::device::{Turn, engine_on, turn};
use super::driver::Driver;
use super::scenes::{self, Dice};
use super::{Edit, worlds};
use crate::backend::Blocking;
use crate::backend::gpu::open::{Gpu, GpuOptions, Opening};
use crate::backend::gpu::passes::Arithmetic;
use crate::backend::gpu::submit::{CompletionCounter, Readback};
use crate::{Backend, Engine, Fault, Hits, Incident, Placement, Query, Scene};

/// The second batch's pass is signalled, but neither marks a hit nor reaches its end.
pub const SKIPS_SECOND_BATCH: &[Edit] = &[
    ("if is_redo() {", "if batch.serial == 2u { return Block(); } if is_redo() {"),
    ("state.passes += 1u;", "if batch.serial == 2u { return; } state.passes += 1u;"),
];
const SKIPS_PROBE: &[Edit] = &[("id.x >= arrayLength(&questions)", "HAS_GUARD")];
/// The host has a kind of query that the shaders have not heard of.
const NO_CAPSULES: &[Edit] = &[("const CAPSULE = 1u;", "const CAPSULE = 99u;")];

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
        let (device, mut engine) = (gpu.compiled.context.device.clone(), engine_on(gpu));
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
    let context = &turn.gpu.compiled.context;
    let outcome = context.guarded(|| Ok(context.storage("too large", u64::MAX / 2)));
    assert!(matches!(outcome, Err(Fault::Driver(message)) if message.contains("too large")));
}

#[test]
fn a_panic_of_our_own_is_not_called_a_lost_device() {
    let Some(turn) = turn() else { return };
    let outcome: Result<(), _> =
        turn.gpu.compiled.context.guarded(|| std::panic::resume_unwind(Box::new("a mistake")));
    assert_eq!(outcome, Err(Fault::Driver("a panic: a mistake".into())));
}

#[test]
fn a_device_that_misses_its_time_limit_is_given_up_by_waiting_and_by_polling() {
    // Software OpenGL does its work inside the submission, and so is never late.
    let Some(turn) = turn().filter(|turn| turn.gpu.adapter().api != "gl") else { return };
    let mut scene = Scene::new();
    let graph = scene.add_graph(scenes::chain(100_000)).unwrap();
    let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
    let spread = [Query::spread(object, [0.0; 3], 10.0, 2e5)];
    for polls in [false, true] {
        let (mut gpu, mut context) = (turn.gpu.clone(), turn.gpu.compiled.context.fork());
        context.time_limit = Duration::ZERO;
        gpu.compiled.context = context.into();
        let mut engine = engine_on(gpu);
        let ticket = engine.submit(&scene, &spread).unwrap();
        while polls && !engine.is_ready(&ticket) {}
        assert_eq!(engine.wait(ticket).unwrap().len(), 99_999);
        let late = Incident::Fallback { frame: 0, fault: Fault::TimedOut };
        assert_eq!((engine.take_incidents(), engine.backend()), (vec![late], Backend::Cpu));
    }
    turn.gpu.compiled.context.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
}

#[test]
fn a_frame_that_never_ran_is_answered_by_the_cpu_and_so_is_any_later_one() {
    let Some(turn) = turn() else { return };
    let (play, gpu) = (Play::new(), Driver::new(&turn, &[SKIPS_SECOND_BATCH]).unprobed());
    let skipped = |frame| Incident::Fallback { frame, fault: Fault::Skipped };
    // The third frame ran, but the second may have carried graphs and masks that it needs.
    for first_taken in [1, 2] {
        let mut engine = engine_on(gpu.clone());
        assert_eq!(engine.evaluate(&play.scene, &play.frames[0].0).unwrap(), &play.frames[0].1);
        assert_eq!(engine.stats().backend, Backend::Gpu);
        let mut tickets =
            [1, 2].map(|at| (at, engine.submit(&play.scene, &play.frames[at].0).unwrap()));
        tickets.sort_by_key(|(at, _)| *at != first_taken);
        for (at, ticket) in tickets {
            assert_eq!(engine.wait(ticket).unwrap(), &play.frames[at].1);
            assert_eq!(engine.stats().backend, Backend::Cpu);
        }
        assert_eq!(engine.take_incidents(), [skipped(1), skipped(2)]);
    }
}

#[test]
fn a_readback_that_still_holds_an_earlier_answer_is_refused() {
    let Some(turn) = turn() else { return };
    let context = &turn.gpu.compiled.context;
    let (mut counter, mut readback) =
        (CompletionCounter::new(context, &turn.gpu.compiled.pipelines), Readback::new(context));
    let outcomes = [true, false].map(|runs| {
        let mut encoder = context.encoder();
        counter.expected = counter.next_serial();
        context.queue.write_buffer(&counter.buffer, 0, &counter.expected.to_ne_bytes());
        readback.record(context, &mut encoder, std::iter::empty(), &counter);
        let commands = if runs { encoder } else { context.encoder() };
        readback.request(context.submit(commands.finish()).unwrap());
        readback.has_arrived(context, Blocking::Yes)
    });
    assert_eq!(outcomes, [Ok(true), Err(Fault::Skipped)]);
}

#[test]
fn a_probe_that_never_ran_is_a_fault_and_no_verdict_on_the_arithmetic() {
    let Some(turn) = turn() else { return };
    let refusal = Driver::new(&turn, &[SKIPS_PROBE]).start(&GpuOptions::default()).unwrap_err();
    assert_eq!(refusal, Fault::Skipped.to_string());
}

#[test]
fn a_kind_of_query_that_the_shaders_do_not_know_is_a_fault() {
    let Some(turn) = turn() else { return };
    for arithmetic in [Arithmetic::Fenced, Arithmetic::Integer] {
        let options = GpuOptions::default().with_arithmetic(arithmetic);
        let refusal = Driver::new(&turn, &[NO_CAPSULES]).start(&options).unwrap_err();
        assert!(refusal.ends_with("a kind of query that it does not know"), "{refusal}");
    }
}

#[test]
fn an_opening_gives_its_outcome_once() {
    fn shareable(opening: Opening) -> impl std::ops::DerefMut<Target = Opening> + Send + Sync {
        Box::new(opening)
    }
    let Some(turn) = turn() else { return };
    let mut opening = shareable(Opening::start(&GpuOptions::default(), true));
    let outcome = |opening: &mut Opening| loop {
        match opening.poll() {
            Some(outcome) => break outcome,
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    };
    let gpu = outcome(&mut opening).unwrap();
    assert_eq!(gpu.adapter(), turn.gpu.adapter());
    assert!(opening.poll().is_none());
    let hardware = outcome(&mut Opening::start(&GpuOptions::default(), false));
    assert_eq!(hardware.is_err(), gpu.adapter().is_software);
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
    let sides = [0; 5].map(|_| {
        assert_eq!(engine.evaluate(&play.scene, &play.frames[0].0).unwrap(), &play.frames[0].1);
        engine.stats().backend
    });
    assert_eq!(sides[..], [&[Backend::Cpu; 3][..], &[Backend::Gpu; 2]].concat());
}

#[test]
fn a_late_stage_is_compiled_on_another_thread_which_submits_nothing_to_a_game_s_device() {
    use crate::backend::LateStage;
    use crate::backend::gpu::open::Compilations;

    let Some(turn) = turn() else { return };
    let of_library = super::driver::Driver::new(&turn, &[]).unprobed();
    for (gpu, is_tested) in [(of_library, true), (turn.gpu_with(Default::default()), false)] {
        let mut compilations = Compilations::default();
        assert!(!compilations.prepare(&gpu, LateStage::Cover));
        while !compilations.prepare(&gpu, LateStage::Cover) {
            std::thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(gpu.lazy.is_ready(LateStage::Cover), is_tested);
        assert!(
            !gpu.lazy.is_ready(LateStage::Stress) && gpu.lazy.cover_stage(&gpu.compiled).is_ok()
        );
    }
}
