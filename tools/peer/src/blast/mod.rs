//! Stress with NVIDIA Blast's solver and with shockfront's CPU backend, each on one thread.
//!
//! The `blast-stress-solver` crate builds Blast without SIMD, unless `CXXFLAGS` undoes that as in
//! docs/contributing/benchmarks.md. The output says which build ran. shockfront uses SIMD either
//! way.
//!
//! Blast gives every bond the same spring and every fragment the same mass, so the answers differ.
//! It is timed to within 1% of its own converged answer, with the iterations known beforehand.

mod ours;
mod solver;

use blast_stress_solver::StressProcessor;
use serde_json::{Value, json};
use shockfront::Graph;
use shockfront::bench::timed;
use shockfront::level::Standard;
use solver::Structure;

use crate::{HARNESS, Result, engine, levels};

const GRAVITY: [f32; 3] = [0.0, -9.81, 0.0];
/// One bond in this many is in the hole.
const HOLE: usize = 20;

/// Takes the first graph of each file, or the generated wall and tower.
pub fn compare(files: &[String]) -> Result<Vec<Value>> {
    let mut graphs = Vec::new();
    for (name, level) in levels(files, &[Standard::Skirmish, Standard::Towers])? {
        let is_wanted = |name: &str| !files.is_empty() || ["wall", "tower"].contains(&name);
        let entry = level.graphs.into_iter().find(|entry| is_wanted(&entry.name));
        let entry = entry.ok_or(format!("{name} has no graph"))?;
        graphs.push((if files.is_empty() { entry.name } else { name }, standing(entry.graph)?));
    }
    let build = if StressProcessor::using_simd() { "with AVX and FMA" } else { "without SIMD" };
    eprintln!("Blast: blast-stress-solver 0.4.1, built {build}, on one thread");
    eprintln!("shockfront: {}", engine(1)?.description());
    eprintln!("graph      start    bonds  iterations   Blast ms  shockfront ms  ratio");
    let rows: Result<Vec<_>> = graphs.iter().map(|(name, graph)| race(name, graph)).collect();
    Ok(rows?.concat())
}

fn race(name: &str, graph: &Graph) -> Result<[Value; 2]> {
    let (structure, hole) = (Structure::new(graph), hole(graph));
    let (intact, cold_iterations) = structure.calibrate(|| structure.solver())?;
    let solved = || {
        let mut solver = structure.solver();
        solver.impulses.clone_from(&intact);
        solver
    };
    let (_, hole_iterations) = structure.calibrate(|| {
        let mut solver = solved();
        solver.remove(&hole);
        solver
    })?;
    ours::from_cold(graph).and(ours::after_hole(graph, &hole))?;

    let [their_cold, our_cold, their_hole, our_hole] = HARNESS
        .compare([
            &mut || timed(|| structure.iterate(&mut structure.solver(), cold_iterations)),
            &mut || ours::from_cold(graph).expect("it has been solved once"),
            &mut || {
                let mut solver = solved();
                timed(|| {
                    solver.remove(&hole);
                    structure.iterate(&mut solver, hole_iterations);
                })
            },
            &mut || ours::after_hole(graph, &hole).expect("it has been solved once"),
        ])
        .map(|times| times.median_ms());
    let row = |start: &str, iterations: u32, theirs: f64, ours: f64| {
        let (bonds, ratio) = (graph.bonds().len(), theirs / ours);
        eprintln!(
            "{name:10} {start:6} {bonds:7} {iterations:11} {theirs:10.3} {ours:14.3} {ratio:5.1}x"
        );
        json!({
            "graph": name, "start": start, "bonds": bonds, "blast_iterations": iterations,
            "blast_simd": StressProcessor::using_simd(), "blast_ms": theirs, "shockfront_ms": ours,
        })
    };
    Ok([
        row("cold", cold_iterations, their_cold, our_cold),
        row("hole", hole_iterations, their_hole, our_hole),
    ])
}

/// The least and the greatest coordinate of the fragments' centres along an axis.
fn span(graph: &Graph, axis: usize) -> [f32; 2] {
    let along = || graph.fragments().iter().map(|centre| centre[axis]);
    [along().fold(f32::MAX, f32::min), along().fold(f32::MIN, f32::max)]
}

/// The graph with anchors at its foot, unless it has some.
fn standing(graph: Graph) -> Result<Graph> {
    let [low, high] = span(&graph, 1);
    let is_low =
        |&id: &u32| graph.fragments()[id as usize][1] < low + (0.15 * (high - low)).min(0.5);
    let foot: Vec<u32> = (0..graph.fragments().len() as u32).filter(is_low).collect();
    Ok(if graph.anchors().is_empty() { graph.with_anchors(foot)? } else { graph })
}

/// The bonds nearest a point low on one side, and those of whatever that frees. Ascending.
fn hole(graph: &Graph) -> Vec<u32> {
    let point = [(0, 0.0), (1, 0.25), (2, 0.5)].map(|(axis, share)| {
        let [low, high] = span(graph, axis);
        low + share * (high - low)
    });
    let distance = |id: &u32| {
        let centroid = graph.bonds()[*id as usize].centroid;
        (0..3).map(|axis| (centroid[axis] - point[axis]).powi(2)).sum::<f32>()
    };
    let mut nearest: Vec<u32> = (0..graph.bonds().len() as u32).collect();
    nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.truncate(nearest.len() / HOLE);
    nearest.sort_unstable();
    let is_near = |id| nearest.binary_search(&id).is_ok();
    let mut islands = graph.islands_without(is_near);
    islands.retain(|island| !island.iter().any(|id| graph.anchors().contains(id)));
    let freed = islands.concat();
    let is_gone = |&id: &u32| is_near(id) || freed.contains(&graph.bonds()[id as usize].a);
    (0..graph.bonds().len() as u32).filter(is_gone).collect()
}
