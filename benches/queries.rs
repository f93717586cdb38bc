//! Each kind of query on each backend. `shockfront bench` times whole levels.

use std::time::Duration;

use shockfront::bench::{Harness, LevelRun, Timed};
use shockfront::level::Standard;
use shockfront::{Backend, Engine, Region, Result};

const HARNESS: Harness = Harness::lasting(Duration::from_secs(2));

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

fn main() -> Result<()> {
    let mut level = Standard::Skirmish.generate(1)?;
    let queries: Vec<_> = level.frames.iter().flat_map(|frame| &frame.queries).copied().collect();
    level.frames.truncate(1);
    println!("{:15} {:14} {:>10} {:>10}  hash", "16 queries", "backend", "median ms", "Mbonds/s");
    for kind in ["radial", "capsule", "directional", "swept_triangle", "spread"] {
        let of_kind = queries.iter().filter(|query| kind_of(&query.region) == kind);
        level.frames[0].queries = of_kind.take(16).copied().collect();
        for backend in [Backend::Cpu, Backend::Gpu, Backend::Reference] {
            let skip = |error: &_| eprintln!("skipping {backend}: {error}");
            let Ok(engine) = Engine::new(backend).inspect_err(skip) else { continue };
            let run = LevelRun::new(&level, engine, Timed::Queries, HARNESS)?.play_all()?;
            let row = run.measurement(kind, backend);
            let name =
                format!("{backend}{}", if row.software_adapter { " (software)" } else { "" });
            let (ms, rate) = (row.frame_ms, row.bonds_per_second / 1e6);
            println!("{kind:15} {name:14} {ms:10.4} {rate:10.0}  {}", row.hash);
        }
    }
    Ok(())
}
