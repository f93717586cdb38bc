//! Small frames through the real stages as they are compiled, since a compiler that passes the probe
//! may still treat a larger shader differently. It also makes lazy drivers compile now.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::backend::gpu::memory::until_answered;
use crate::backend::gpu::passes::StressStage;
use crate::backend::gpu::submit::{Compiled, Flight, Runner, uniform_job};
use crate::backend::reference::{self, stress::PlainKernels};
use crate::backend::{Blocking, Delivery, Report, Reports};
use crate::clock::Instant;
use crate::damage::Strength;
use crate::graph::Resolver;
use crate::handles::FamilyId;
use crate::islands::Labelled;
use crate::math::random::Random;
use crate::plan::{Job, Planner};
use crate::stress::{Evening, Loading, Scratch, Solve, SolveTask, Structure};
use crate::{
    Bond, Fault, Graph, Hits, Material, Mismatch, Placement, Query, Scene, Section, SimdLevel,
    Solid,
};

/// How long a trivial frame takes, or what the device got wrong.
pub async fn run(gpu: &Compiled) -> Result<Result<Duration, String>, Fault> {
    let (job, expected, graph) = frame().map_err(|error| Fault::Driver(error.to_string()))?;
    let mut runner = Runner::new(gpu)?;
    let mut fastest = Duration::MAX;
    // The first run uploads the graph and learns how many hits to expect.
    for _ in 0..3 {
        let start = Instant::now();
        let hits = evaluate(&mut runner, &job).await?;
        fastest = fastest.min(start.elapsed());
        if let Some(mismatch) = Mismatch::between(&expected, &hits) {
            return Ok(Err(mismatch.to_string()));
        }
    }
    let error = damage_error(&mut runner, job, &graph, &expected).await?;
    Ok(error.map_or(Ok(fastest), |what| Err(format!("its {what} differ from the CPU's"))))
}

/// What a cover stage gets wrong, if anything.
pub async fn cover_error(
    gpu: &Compiled,
    stage: wgpu::ComputePipeline,
) -> Result<Option<String>, Fault> {
    let (job, expected) = frame_with_cover().map_err(|error| Fault::Driver(error.to_string()))?;
    let mut runner = Runner::new(gpu)?;
    runner.shared.cover_stage = Ok(stage);
    let hits = evaluate(&mut runner, &job).await?;
    Ok(Mismatch::between(&expected, &hits).map(|mismatch| mismatch.to_string()))
}

/// Whether the stress stage gives the reference's forces and overloads.
pub async fn solves_stress(gpu: &Compiled, stage: StressStage) -> Result<bool, Fault> {
    let no_test = || Fault::Driver("there is no test structure".into());
    let tasks = &[stress_task().ok_or_else(no_test)?];
    let mut runner = Runner::new(gpu)?;
    let flight = &mut Flight::default();
    runner.start_stress(tasks, stage, flight)?;
    arrival(&mut runner, flight).await?;
    let (answers, _) = runner.take_stress(tasks, flight)?;
    Ok(answers == [Some(tasks[0].run(&PlainKernels, &mut None, &mut Scratch::default()))])
}

async fn arrival(runner: &mut Runner, flight: &mut Flight) -> Result<(), Fault> {
    let queue = runner.shared.context.queue.clone();
    until_answered(&queue, |blocking| runner.advance(flight, blocking)).await
}

async fn evaluate(runner: &mut Runner, job: &Job) -> Result<Hits, Fault> {
    let (mut flight, mut hits) = (Flight::default(), Hits::default());
    runner.start_hits(job, Delivery::Host, &mut flight)?;
    arrival(runner, &mut flight).await?;
    runner.take_hits(job, &mut flight, &mut hits)?.map_err(|_| Fault::OutOfMemory)?;
    runner.release(&mut flight, Blocking::No)?;
    job.complete(&mut hits);
    Ok(hits)
}

/// What the stages of a step get wrong, if anything.
async fn damage_error(
    runner: &mut Runner,
    job: Job,
    graph: &Graph,
    hits: &Hits,
) -> Result<Option<&'static str>, Fault> {
    let materials = Resolver::of(Material::toughness_per_area(6.1).with_threshold(0.07));
    let strength = Strength::of(graph, &Resolver { area_scale: 0.9, ..materials });
    let graph = &graph.layout;
    let direct: Vec<_> = (0..graph.bonds.len() as u32).step_by(3).map(|id| (0, id, 0.3)).collect();
    // These cut out runs of fragments: two of one, one of two and one of three.
    let side = |id: u32| [4, 5, 11, 13, 20, 23, 36, 37].partition_point(|&start| start <= id);
    let side = |id: u32| Some(side(id)).filter(|side| side % 2 == 1);
    let cuts = (0..).zip(&graph.ends).filter(|(_, [a, b])| side(*a) != side(*b));
    let direct: Vec<_> = direct.into_iter().chain(cuts.map(|(id, _)| (0, id, 99.0))).collect();
    let (mut sums, mut breaks) = (vec![0; graph.bonds.len()], BTreeSet::new());
    let dealt = hits.iter().map(|hit| (0, hit.bond, hit.severity));
    for (_, bond, damage) in dealt.chain(direct.iter().copied()) {
        if let Some(scale) = strength.scale(graph, bond) {
            let sum = &mut sums[bond as usize];
            let before = std::mem::replace(sum, (*sum + scale.units(damage)).min(scale.capacity));
            breaks.extend((before < *sum && *sum == scale.capacity).then_some(bond));
        }
    }

    let (mut job, anchors) = (uniform_job(job, &strength, &direct), [12, 36]);
    job.shards[0].targets.iter_mut().for_each(|target| target.anchors = Some(anchors.into()));
    let (flight, reports) = (&mut Flight::default(), &mut Reports::default());
    runner.start_damage(&job, &mut |_, _| false, &[FamilyId(0)], flight)?;
    arrival(runner, flight).await?;
    reports.reset(&job);
    if runner.take_damage(&job, flight, reports)?.0 != [(FamilyId(0), sums)] {
        return Ok(Some("sums of damage"));
    }
    let lists = reference::islands::label(graph, &graph.whole, &anchors, &breaks);
    let islands = Some(Labelled::new(lists.each_ref().map(Vec::as_slice)));
    let expected = Report { broken: &reference::islands::words_of(&breaks), islands };
    Ok((reports.of(0, 0) != Some(expected)).then_some("breaks and islands"))
}

fn frame() -> crate::Result<(Job, Hits, Graph)> {
    let mut random = Random::new(1);
    let mut point = || [(); 3].map(|()| random.between(-1.0, 1.0));
    let centres: Vec<_> = (0..40).map(|_| point()).collect();
    let mut bonds: Vec<_> = (0..120)
        .map(|id| {
            let (a, b) = (id % 40, (id + 1 + id / 40) % 40);
            Bond { a, b, centroid: point(), normal: [0.36, -0.48, 0.8], area: 0.9 }
        })
        .collect();
    // A subnormal distance, for the guard to decline.
    bonds[0].centroid = [1e-21, 0.0, 0.0];

    let materials = [None, Some(Material::toughness(3.3).with_threshold(0.2)), None, None];
    let graph = Graph::new(centres, bonds)?
        .with_fragment_materials(materials.into_iter().cycle().take(40))?
        .with_bond_materials([(7, Material::toughness(8.5)), (8, Material::toughness(0.1))])?
        .with_solids([3, 29].map(|id| Solid::cuboid(id, [id as f32 / 64.0; 3], [0.7; 3])))?;

    let mut scene = Scene::new();
    let id = scene.add_graph(graph.clone())?;
    let object = scene.add_object(id, Placement::IDENTITY)?;
    let mut queries =
        vec![Query::radial([0.0; 3], 0.0, 3e-21), Query::shot([0.0; 3], [1.0; 3], 9.0)];
    for _ in 0..3 {
        queries.extend([
            Query::radial(point(), 0.3, 1.9),
            Query::capsule(point(), point(), 0.1, 1.3),
            Query::directional(point(), point(), 0.2, 2.1).above(0.1),
            Query::swept_quad([point(), point(), point(), point()]),
            Query::spread(object, point(), 0.5, 4.7),
        ]);
    }
    let (job, expected) = planned(&scene, &queries)?;
    Ok((job, expected, graph))
}

/// Two turned objects in each other's way, with enough solids for a tree of two levels.
fn frame_with_cover() -> crate::Result<(Job, Hits)> {
    let mut random = Random::new(2);
    let mut point = || [(); 3].map(|()| random.between(-1.0, 1.0));
    let centres: Vec<_> = (0..36).map(|_| point()).collect();
    let bond =
        |a| Bond { a, b: (a + 1) % 36, centroid: point(), normal: [0.6, 0.0, 0.8], area: 1.0 };
    let bonds: Vec<_> = (0..36).map(bond).collect();
    let solid = |at: u32| {
        let corner = centres[at as usize % 36].map(|part| part - 0.1 * (at / 36) as f32);
        Solid::cuboid(at % 36, corner, corner.map(|part| part + 0.2))
    };
    let resistances = [None, Some(0.3), Some(40.0)];
    let materials =
        resistances.map(|given| given.map(|value| Material::default().with_resistance(value)));
    let graph = Graph::new(centres.clone(), bonds)?
        .with_fragment_materials(materials.into_iter().cycle().take(36))?
        .with_solids((0..144).map(solid))?;

    let mut scene = Scene::new();
    let graph = scene.add_graph(graph)?;
    for scale in [0.9, 1.3] {
        let [x, y, z] = point();
        let placement = Placement::at(point()).with_rotation([x, y, z, 0.5]).with_scale(scale);
        scene.add_object(graph, placement)?;
    }
    let queries = [
        Query::radial(point(), 0.3, 4.1).with_fragments(),
        Query::capsule(point(), point(), 0.1, 2.3).with_fragments(),
        Query::directional(point(), point(), 0.2, 3.7).above(0.1),
    ];
    planned(&scene, &queries.map(|query| query.with_penetration(2.7)))
}

/// An overloaded block, with enough springs for several workgroups and levels.
fn stress_task() -> Option<SolveTask> {
    const SIDE: u32 = 7;
    let (mut random, strides) = (Random::new(3), [1, SIDE, SIDE * SIDE]);
    let cell = |id: u32| strides.map(|stride| id / stride % SIDE);
    let place = |id| cell(id).map(|at| at as f32 + random.between(-0.2, 0.2));
    let centres: Vec<_> = (0..SIDE.pow(3)).map(place).collect();
    let edges = (0..SIDE.pow(3)).flat_map(|id| (0..3).map(move |axis| (id, axis)));
    let edges = edges.filter(|&(id, axis)| cell(id)[axis] + 1 < SIDE);
    let bonds = edges.map(|(a, axis)| {
        // No component is zero, so that a dot product in another order is another number.
        let (mut centroid, mut normal, mut long) =
            (centres[a as usize], [0.8, 0.36, -0.48], [0.6, -0.48, 0.64]);
        centroid[axis] += 0.5;
        normal.rotate_right(axis);
        long.rotate_right(axis);
        let sides = [random.between(0.8, 1.2), random.between(0.3, 0.8)];
        let section = (a % 4 > 0).then_some(Section { axis: long, sides });
        (Bond { a, b: a + strides[axis], centroid, normal, area: sides[0] * sides[1] }, section)
    });
    let (bonds, sections): (Vec<_>, Vec<_>) = bonds.unzip();
    let graph = Graph::new(centres.clone(), bonds).ok()?.with_sections(sections).ok()?;
    let graph = graph.with_volumes(vec![1.0; centres.len()]).ok()?;
    let structure = Structure {
        graph,
        subgraph: None,
        anchors: Some((0..SIDE).collect()),
        materials: Resolver::of(
            Material::default()
                .with_compression(9.0)
                .with_tension(7.0)
                .with_shear(3.0)
                .with_friction(0.6),
        ),
    };
    let loading = Loading { gravity: [0.3, -1.0, 0.1], scale: 1.0, ..Loading::default() };
    let solve = Solve::new(structure, Evening::None, loading);
    let problem = Arc::clone(solve.problem(SimdLevel::default().level).ok()?);
    Some(SolveTask { problem, iterations: 99, wants_forces: true })
}

fn planned(scene: &Scene, queries: &[Query]) -> crate::Result<(Job, Hits)> {
    let (mut job, mut expected) = (Job::default(), Hits::default());
    Planner::new(SimdLevel::default().level).plan(scene, queries, &mut job)?;
    reference::brute_force(scene, queries, &mut expected)?;
    Ok((job, expected))
}
