//! Each kind of query on each backend, and the standard levels. A hash of the hits precedes each timing.

use std::hint::black_box;
use std::time::Duration;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Engine, Region};

fn engines(backends: &[Backend]) -> Vec<(String, Engine)> {
    let start = |&backend: &Backend| {
        let engine = Engine::new(backend)
            .inspect_err(|error| eprintln!("skipping {backend}: {error}"))
            .ok()?;
        let suffix = if engine.description().contains("software") { "-software" } else { "" };
        Some((format!("{backend}{suffix}"), engine))
    };
    backends.iter().filter_map(start).collect()
}

/// One iteration is one frame, and its throughput is the bonds of the objects that were hit.
fn time_level(
    criterion: &mut Criterion,
    (group, name): (&str, &str),
    level: &Level,
    engines: &mut [(String, Engine)],
) {
    let scene = level.scene().unwrap();
    let bonds_of =
        |object| scene.graph(scene.graph_of(object).unwrap()).unwrap().bonds().len() as u64;
    let mut cpu = Engine::new(Backend::Cpu).unwrap();
    let mut bonds = 0;
    for frame in &level.frames {
        let hits = cpu.evaluate(&scene, &frame.queries).unwrap();
        bonds += hits.reaches().map(|reach| bonds_of(reach.object())).sum::<u64>();
    }
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(bonds / level.frames.len() as u64));
    group.sampling_mode(SamplingMode::Flat);
    for (backend, engine) in engines {
        let (mut frames, mut hashed) = (level.frames.iter().cycle(), false);
        group.bench_function(BenchmarkId::new(name, &*backend), |bencher| {
            if !std::mem::replace(&mut hashed, true) {
                let hashes = level
                    .frames
                    .iter()
                    .map(|f| engine.evaluate(&scene, &f.queries).unwrap().hash());
                eprintln!(
                    "\nhash {:016x}",
                    hashes.fold(0, |all: u64, hash| all.rotate_left(7) ^ hash)
                );
            }
            bencher.iter(|| {
                black_box(engine.evaluate(&scene, &frames.next().unwrap().queries).unwrap().len())
            });
        });
    }
    group.finish();
}

fn kinds(criterion: &mut Criterion) {
    let mut engines = engines(&[Backend::Cpu, Backend::Gpu, Backend::Reference]);
    let skirmish = Standard::Skirmish.generate(1).unwrap();
    for kind in ["radial", "capsule", "directional", "swept_triangle", "spread"] {
        let mut level = skirmish.clone();
        let all = skirmish.frames.iter().flat_map(|frame| &frame.queries);
        level.frames.truncate(1);
        level.frames[0].queries =
            all.filter(|query| kind_of(&query.region) == kind).take(16).copied().collect();
        time_level(criterion, ("16 queries", kind), &level, &mut engines);
    }
}

fn kind_of(region: &Region) -> &'static str {
    match region {
        Region::Radial { .. } => "radial",
        Region::Capsule { .. } => "capsule",
        Region::Directional { .. } => "directional",
        Region::SweptTriangle { .. } => "swept_triangle",
        Region::Spread { .. } => "spread",
        _ => "other",
    }
}

fn levels(criterion: &mut Criterion) {
    let mut engines = engines(&[Backend::Cpu, Backend::Gpu]);
    for standard in Standard::ALL {
        let level = standard.generate(1).unwrap();
        time_level(criterion, ("level", &standard.to_string()), &level, &mut engines);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = kinds, levels
}
criterion_main!(benches);
