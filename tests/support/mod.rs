//! Scenes and checks that the test binaries share.
#![allow(dead_code, reason = "each test binary uses its own part")]

#[cfg(feature = "level")]
pub mod cases;
pub mod finer;
pub mod rubble;
pub mod scenes;
pub mod solids;
pub mod structures;
pub mod worlds;

use shockfront::{Backend, Config, Engine, Hits, Mismatch, Query, Scene, SimdLevel};

pub fn engine(backend: Backend) -> Engine {
    Engine::new(backend).unwrap()
}

/// The CPU backend at every SIMD level that the machine has, on one thread and on three.
pub fn cpu_engines() -> Vec<Engine> {
    let configs = SimdLevel::available().into_iter().flat_map(|simd| {
        [1, 3].map(|threads| Config::from(Backend::Cpu).with_simd(simd).with_threads(threads))
    });
    configs.map(|config| Engine::new(config).unwrap()).collect()
}

pub fn brute_force(scene: &Scene, queries: &[Query]) -> Hits {
    engine(Backend::Reference).evaluate(scene, queries).unwrap().clone()
}

/// Requires each engine to give brute force's bits, with no incident. Returns the number of hits.
pub fn assert_equal_to_reference(
    engines: &mut [Engine],
    scene: &Scene,
    queries: &[Query],
) -> usize {
    let expected = brute_force(scene, queries);
    for engine in engines {
        let name = engine.description().to_owned();
        if let Some(mismatch) =
            Mismatch::between(&expected, engine.evaluate(scene, queries).unwrap())
        {
            panic!("{name}: {mismatch}\n{:?}", queries[mismatch.query]);
        }
        assert_eq!(engine.take_incidents(), [], "{name}");
    }
    expected.len()
}
