//! What the benches share beside the harness.
#![allow(dead_code, reason = "each bench uses a part")]

#[path = "../../tests/support/scenes.rs"]
pub mod scenes;

use shockfront::bench::Times;
use shockfront::{Backend, Config, Engine};
use stats_alloc::INSTRUMENTED_SYSTEM;

pub fn cpu(threads: usize) -> Engine {
    Engine::new(Config::from(Backend::Cpu).with_threads(threads)).unwrap()
}

pub fn print_ratio(title: &str, unit: &str, [base, other]: [f64; 2]) {
    println!("{title:68} {other:9.4} {unit} / {base:9.4} {unit} = {:6.2}", other / base);
}

pub fn print_medians(title: &str, times: [Times; 2]) {
    print_ratio(title, "ms", times.map(|times| times.median_ms()));
}

/// For a bench that makes [`INSTRUMENTED_SYSTEM`] its allocator.
pub fn live_bytes() -> isize {
    let stats = INSTRUMENTED_SYSTEM.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}
