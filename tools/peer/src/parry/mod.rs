//! Cover with parry's BVH and with shockfront's CPU backend, each on one thread.
//!
//! Parry is timed on the lines alone. Shockfront's time also has the broadphase, the severities in
//! the open and the list of hits.

mod hulls;
mod lines;

use std::hint::black_box;

use hulls::{Method, Solids};
use lines::Line;
use serde_json::{Value, json};
use shockfront::bench::timed;
use shockfront::level::{Level, Standard};
use shockfront::{Engine, Hits, Query, Region, Scene};

use crate::{HARNESS, Result, engine, levels};

/// The penetration of the queries that have none.
const PENETRATION: f32 = 1.0;
/// A level with more lines is thinned to about this many lines, by taking every nth query.
const MAX_LINES: usize = 400_000;
const TOLERANCE: f32 = 0.002;
/// Parry's casts iterate to a tolerance, and it merges faces that nearly lie in one plane.
const MIN_AGREEMENT: f64 = 0.99;

pub fn compare(files: &[String]) -> Result<Vec<Value>> {
    let levels = levels(files, &[Standard::City, Standard::Barrage, Standard::District])?;
    eprintln!("{:35}ns a line", "");
    eprintln!(
        "level     queries   lines  shockfront    cast (ratio, agreeing)    clip (ratio, agreeing)"
    );
    levels.iter().map(|(name, level)| race(name, level)).collect()
}

fn race(name: &str, level: &Level) -> Result<Value> {
    let (scene, solids, mut engine) = (level.scene()?, Solids::new(level)?, engine(1)?);
    let queries = sample(level, &scene, &mut engine)?;
    let lines = lines::of_batch(&mut engine, &scene, &queries)?;
    let left = |method, line: &Line| {
        let query = &queries[line.query];
        solids.left(method, &line.ray, query.penetration.unwrap_or(PENETRATION), query.layers)
    };

    let hits = engine.evaluate(&scene, &queries)?;
    let [cast_agrees, clip_agrees] = [Method::Cast, Method::Clip].map(|method| {
        let agreeing = lines.iter().filter(|line| agrees(hits, line, left(method, line)));
        agreeing.count() as f64 / lines.len() as f64
    });
    if !(cast_agrees >= MIN_AGREEMENT && clip_agrees >= MIN_AGREEMENT) {
        let shares = format!("{cast_agrees} by casts and {clip_agrees} by clipping");
        return Err(format!("{name}: the share of lines that agree is only {shares}").into());
    }

    let trace = |method| lines.iter().for_each(|line| _ = black_box(left(method, line)));
    let [ours, cast, clip] = HARNESS
        .compare([
            &mut || timed(|| engine.evaluate(&scene, &queries).map(Hits::len)),
            &mut || timed(|| trace(Method::Cast)),
            &mut || timed(|| trace(Method::Clip)),
        ])
        .map(|times| times.median_ms() * 1e6 / lines.len() as f64);
    let column =
        |ns: f64, share: f64| format!("{ns:7.0} {:7.1}x {:7.3}%", ns / ours, share * 100.0);
    let (queries, lines) = (queries.len(), lines.len());
    eprintln!(
        "{name:9} {queries:7} {lines:7} {ours:11.1} {}  {}",
        column(cast, cast_agrees),
        column(clip, clip_agrees)
    );
    Ok(json!({
        "level": name, "queries": queries, "lines": lines, "shockfront_ns": ours,
        "cast_ns": cast, "cast_agreeing": cast_agrees, "clip_ns": clip, "clip_agreeing": clip_agrees,
    }))
}

/// The level's queries that send out lines, each with a penetration and no threshold.
fn sample(level: &Level, scene: &Scene, engine: &mut Engine) -> Result<Vec<Query>> {
    let (mut queries, mut lines) = (Vec::new(), 0);
    for mut query in level.frames.iter().flat_map(|frame| &frame.queries).copied() {
        let penetration = query.penetration.take().unwrap_or(PENETRATION);
        query.above = 0.0;
        lines += match query.region {
            Region::Shot { .. } => 1,
            Region::Radial { .. } | Region::Directional { .. } | Region::Capsule { .. } => {
                engine.evaluate(scene, &[query])?.len()
            }
            _ => continue,
        };
        queries.push(query.with_penetration(penetration));
    }
    Ok(queries.into_iter().step_by(lines.div_ceil(MAX_LINES).max(1)).collect())
}

/// Whether a bond has the same severity, or a shot is stopped by both or by neither.
fn agrees(hits: &Hits, line: &Line, left: f32) -> bool {
    let Some(open) = &line.bond else {
        let path = hits.shots().iter().find(|path| path.query == line.query);
        return path.is_some_and(|path| path.stop.is_some() == (left == 0.0));
    };
    let ours = hits.reach(line.query, open.object).severity(open.bond);
    (ours - open.severity * left).abs() <= TOLERANCE
}
