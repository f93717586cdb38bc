//! Seeded sequences of every `World` call, bad ones included, on all backends and against a model.
//!
//! To add a call: give it a variant in `call.rs`, odds in `pick.rs` and a rule in `rules.rs`. One
//! that involves several worlds, as a rollback does, is a method of `Run`.
//!
//! `SHOCKFRONT_SOAK=0..5000` plays those seeds in place of the usual few. A seed is the same
//! sequence either way, so `SHOCKFRONT_SOAK=17..18` repeats a failure.

mod call;
mod cosmetic;
mod effects;
mod finer;
mod gravity;
mod model;
mod packets;
mod pick;
mod reads;
mod rules;
mod run;
mod step;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use run::{Run, Tally};
use shockfront::{Backend, Config, Engine};

const CALLS_PER_SEED: usize = 240;

fn soak() -> Option<Range<u64>> {
    let text = std::env::var("SHOCKFRONT_SOAK").ok()?;
    let seeds =
        text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    Some(seeds.expect("SHOCKFRONT_SOAK is a range of seeds, such as 0..5000"))
}

/// Plays every seed even if one fails, and then lists those that did.
fn play(usual: Range<u64>, engines: impl Fn() -> Vec<Engine>) -> Tally {
    let (mut tally, mut failures) = (Tally::new(), Vec::new());
    for seed in soak().unwrap_or(usual) {
        let mut doing = String::new();
        let run = Run::new(seed, engines(), &mut tally, &mut doing);
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| run.play(CALLS_PER_SEED))) {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            failures.push(format!("seed {seed}: {message:.700}\n    at {doing}"));
        }
    }
    assert!(failures.is_empty(), "{} seeds failed:\n{}", failures.len(), failures.join("\n"));
    tally
}

#[test]
fn any_sequence_of_calls_follows_the_model_on_the_host() {
    let tally = play(0..48, || {
        let cpu = |threads| Config::from(Backend::Cpu).with_threads(threads);
        let configs = [cpu(1), cpu(3), cpu(1).with_verify_every(1), cpu(3).with_verify_every(3)];
        configs.map(|config| Engine::new(config).unwrap()).into()
    });
    if soak().is_some() {
        return;
    }
    // The sequences must reach what they are meant to test.
    let (never_fail, never_succeed) =
        (["SetSeed", "StateHash", "Save", "Unsolved"], ["LoadDamaged", "ApplyCorrupt"]);
    let calls =
        tally.keys().filter_map(|key| key.strip_suffix(" ok").or(key.strip_suffix(" failed")));
    let mut wanted = Vec::from(
        [
            "pieces",
            "debris",
            "rubble in motion",
            "snapped joints",
            "lost links",
            "rollbacks",
            "emptied objects",
            "cracks",
            "crushed fragments",
            "pushes",
            "shots",
            "freed objects",
            "calls that reached a piece",
        ]
        .map(String::from),
    );
    let causes = [
        "Query",
        "DirectDamage",
        "Severed",
        "Force",
        "MaterialChanged",
        "FragmentRemoved",
        "Overload",
    ];
    wanted.extend(causes.map(|cause| format!("breaks by {cause}")));
    for call in calls {
        wanted.extend((!never_succeed.contains(&call)).then(|| format!("{call} ok")));
        wanted.extend((!never_fail.contains(&call)).then(|| format!("{call} failed")));
    }
    wanted.retain(|what| tally.get(what).is_none_or(|&times| times == 0));
    assert!(wanted.is_empty(), "no seed had {wanted:?}: {tally:?}");
}

fn play_under_gravity(usual: Range<u64>, engines: impl Fn() -> Vec<Engine>) -> Tally {
    let mut tally = Tally::new();
    for seed in soak().unwrap_or(usual) {
        println!("seed {seed}");
        gravity::play(seed, engines(), &mut tally);
    }
    assert!(tally["overloads"] > 0 && tally["standing"] > 0, "{tally:?}");
    tally
}

#[test]
fn any_sequence_of_calls_under_gravity_gives_one_state() {
    play_under_gravity(0..6, || {
        let cpu = Config::from(Backend::Cpu);
        let configs =
            [Backend::Reference.into(), cpu.clone().with_threads(3), cpu.with_verify_every(3)];
        configs.map(|config| Engine::new(config).unwrap()).into()
    });
}

fn play_with_finer_fragments(usual: Range<u64>, engines: impl Fn() -> Vec<Engine>) {
    let mut tally = Tally::new();
    for seed in soak().unwrap_or(usual) {
        println!("seed {seed}");
        finer::play(seed, engines(), &mut tally);
    }
    assert!(tally.len() == 5 && tally.values().all(|&count| count > 0), "{tally:?}");
}

#[test]
fn any_sequence_of_calls_on_finer_fragments_gives_one_state() {
    play_with_finer_fragments(0..6, || {
        let cpu = |threads| Engine::new(Config::from(Backend::Cpu).with_threads(threads)).unwrap();
        vec![cpu(1), cpu(3)]
    });
}

#[cfg(feature = "gpu")]
#[test]
fn any_sequence_of_calls_follows_the_model_on_a_gpu() {
    use std::io::Write;

    use shockfront::gpu::{Gpu, GpuOptions};

    let gpu = match Gpu::open(&GpuOptions::default()) {
        Ok(gpu) => gpu,
        Err(error) => {
            let required = std::env::var("SHOCKFRONT_REQUIRE_GPU").is_ok_and(|value| value == "1");
            assert!(!required, "SHOCKFRONT_REQUIRE_GPU is set, but {error}");
            // Written directly, as the harness hides what `eprintln!` prints.
            _ = writeln!(std::io::stderr(), "SKIPPED the sequences of calls on a GPU: {error}");
            return;
        }
    };
    play(8..16, || {
        let verifying = |frames| Config::from(Backend::Gpu).with_verify_every(frames);
        let configs = [verifying(0), verifying(1), verifying(3), Backend::Auto.into()];
        configs.map(|config| Engine::with_gpu(config, gpu.clone()).unwrap()).into()
    });
    play_with_finer_fragments(0..3, || vec![Engine::with_gpu(Backend::Gpu, gpu.clone()).unwrap()]);
}

/// The text of every file in a folder and below it.
fn text_in(folder: &Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: &Path| {
        if path.is_dir() { text_in(path) } else { std::fs::read_to_string(path).unwrap() }
    };
    paths.map(|path| text(&path).replace('\r', "")).collect()
}

#[test]
fn the_sequences_use_every_public_method_of_a_world() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (library, tests) =
        (text_in(&root.join("src")), text_in(&root.join("tests/breaking/calls")));
    let blocks =
        library.split("\nimpl World {").skip(1).filter_map(|rest| rest.split("\n}").next());
    let signatures = blocks.flat_map(|block| block.split("\n    pub fn ").skip(1));
    let mut methods = Vec::from_iter(signatures.filter_map(|rest| rest.split(['(', '<']).next()));
    assert!(methods.contains(&"step") && methods.contains(&"load"));
    // These take or give a game's own device objects, and are tested on one.
    methods.retain(|name| !name.ends_with("_wgpu30"));
    methods.retain(|name| {
        ![".", "World::"].iter().any(|way| tests.contains(&format!("{way}{name}(")))
    });
    assert!(methods.is_empty(), "add these to tests/breaking/calls: {methods:?}");
}
