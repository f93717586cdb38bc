//! Small frames through the real stages as they are compiled, since a compiler that passes the probe
//! may still treat a larger shader differently. It also makes lazy drivers compile now.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::backend::gpu::memory::until_answered;
use crate::backend::gpu::passes::{CoverStage, StressStage};
use crate::backend::gpu::submit::{Compiled, Flight, Runner, uniform_job};
use crate::backend::reference::{self, stress::PlainKernels};
use crate::backend::{Blocking, Delivery, Report, Reports};
use crate::clock::Instant;
use crate::damage::Strength;
use crate::graph::Resolver;
use crate::handles::FamilyId;
use crate::islands::Labelled;
use crate::math::random::Random;
use crate::math::vector::{self, Vec3};
use crate::plan::{Job, Planner};
use crate::stress::{Evening, Load, Loading, Models, Scratch, Solve, SolveTask, Structure};
use crate::{
    Bond, Fault, Graph, Hits, Material, Mismatch, Placement, Query, Region, Scene, Section,
    SimdLevel, Solid, Threads,
};

/// Enough that every operation of a crossing decides some hit.
const BLADES: usize = 48;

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
pub async fn cover_error(gpu: &Compiled, stage: CoverStage) -> Result<Option<String>, Fault> {
    let (job, expected) = frame_with_cover().map_err(|error| Fault::Driver(error.to_string()))?;
    let mut runner = Runner::new(gpu)?;
    runner.shared.cover_stage = Ok(stage);
    let hits = evaluate(&mut runner, &job).await?;
    Ok(Mismatch::between(&expected, &hits).map(|mismatch| mismatch.to_string()))
}

/// Whether the stress stage gives the reference's forces and overloads.
pub async fn solves_stress(gpu: &Compiled, stage: StressStage) -> Result<bool, Fault> {
    let no_test = || Fault::Driver("there is no test structure".into());
    let tasks = &stress_tasks().ok_or_else(no_test)?;
    let mut runner = Runner::new(gpu)?;
    let flight = &mut Flight::default();
    runner.start_stress(tasks, stage, &Threads::new(1), flight)?;
    arrival(&mut runner, flight).await?;
    let (answers, _) = runner.take_stress(tasks, flight)?;
    let expected =
        |task: &SolveTask| Some(task.run(&PlainKernels, &mut None, &mut Scratch::default()));
    Ok(answers.into_iter().eq(tasks.iter().map(expected)))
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
    let dealt = hits.iter().map(|hit| (0, hit.bond, job.queries[hit.query].damage * hit.severity));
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
    if runner.take_damage(flight, reports)?.0 != [(FamilyId(0), sums)] {
        return Ok(Some("sums of damage"));
    }
    let lists = reference::islands::label(graph, &graph.whole, &anchors, &breaks);
    let islands = Some(Labelled::new(lists.each_ref().map(Vec::as_slice)));
    let expected = Report { broken: &reference::islands::words_of(&breaks), islands };
    Ok((reports.of(0, 0) != Some(expected)).then_some("breaks and islands"))
}

/// In a cube of side 2.2. Its numbers use every bit, so that their differences are rounded too.
fn random_point(random: &mut Random) -> Vec3 {
    [(); 3].map(|()| random.between(-1.0, 1.0) * 1.1)
}

fn random_placement(random: &mut Random) -> crate::Result<Placement> {
    let [x, y, z] = random_point(random);
    Placement::at(random_point(random)).with_rotation([x, y, z, 0.5]).validated()
}

/// Every kind of query on one turned object, with materials of every kind.
fn frame() -> crate::Result<(Job, Hits, Graph)> {
    let random = &mut Random::new(1);
    let centres: Vec<_> = (0..40).map(|_| random_point(random)).collect();
    let bond = |id: u32| {
        let (a, b) = (id % 40, (id + 1 + id / 40) % 40);
        let (normal, area) =
            (random_placement(random)?.rotate([1.0, 0.0, 0.0]), random.between(0.7, 1.0));
        Ok(Bond { a, b, centroid: random_point(random), normal, area })
    };
    let mut bonds: Vec<_> = (0..120).map(bond).collect::<crate::Result<_>>()?;
    // A subnormal distance, for the guard to decline.
    bonds[0].centroid = [1e-21, 0.0, 0.0];

    let per_bond = Material::toughness(3.3).with_threshold(0.2);
    let materials = [None, Some(per_bond), None, Some(Material::toughness_per_area(5.3)), None];
    let graph = Graph::new(centres.clone(), bonds)?
        .with_fragment_materials(materials.into_iter().cycle().take(40))?
        .with_bond_materials([(7, Material::toughness(8.5)), (8, Material::toughness(0.1))])?
        .with_solids([3, 29].map(|id| Solid::cuboid(id, [id as f32 / 64.0; 3], [0.7; 3])))?;

    let mut scene = Scene::new();
    let (id, placement) =
        (scene.add_graph(graph.clone())?, random_placement(random)?.with_scale(1.3));
    let object = scene.add_object(id, placement)?;
    let origin = placement.translation;
    let mut queries = vec![
        Query::radial(origin, 0.0, 3e-21),
        Query::shot(origin, placement.to_world([1.0; 3]), 9.0),
    ];
    // These are on each side of the object in a step's grid, and must not be matched to it.
    let beside = |[x, z]: [f32; 2]| Query::radial(vector::add(origin, [x, 0.0, z]), 0.0, 1.0);
    queries.extend([[-30.0, 0.0], [30.0, 0.0], [0.0, -30.0], [0.0, 30.0]].map(beside));
    // A blade with its corners on fragments meets their bonds at its edges, where rounding decides.
    let corner = |random: &mut Random| placement.to_world(centres[random.below(centres.len())]);
    queries.extend((0..BLADES).map(|_| Query::swept_quad([(); 4].map(|()| corner(random)))));
    let mut point = || placement.to_world(random_point(random));
    for _ in 0..4 {
        queries.extend([
            Query::radial(point(), 0.3, 2.5),
            // Its layers keep it out of the grid.
            Query::capsule(point(), point(), 0.1, 1.7).on_layers(1),
            Query::directional(point(), point(), 0.2, 2.7).above(0.1),
            Query::spread(object, point(), 0.5, 6.1),
        ]);
    }
    for query in &mut queries {
        query.damage = if let Region::SweptQuad { .. } = query.region { 0.09 } else { 0.7 };
    }
    let (job, expected) = planned(&scene, &queries)?;
    Ok((job, expected, graph))
}

/// Two turned objects in each other's way, with enough solids for a tree of two levels. No face lies
/// along an axis, where a product with its normal would be exact in any order.
fn frame_with_cover() -> crate::Result<(Job, Hits)> {
    const FRAGMENTS: u32 = 36;
    let random = &mut Random::new(2);
    let places: Vec<_> =
        (0..FRAGMENTS).map(|_| random_placement(random)).collect::<crate::Result<_>>()?;
    let bond = |a| {
        let (b, centroid) = ((a + 1) % FRAGMENTS, random_point(random));
        Bond { a, b, centroid, normal: [0.36, -0.48, 0.8], area: 1.0 }
    };
    let bonds: Vec<_> = (0..FRAGMENTS).map(bond).collect();
    // Half the sides of a fragment's solids, and their resistance: most are small, some so thin that
    // widening thickens them, and one so large that lines end in it.
    let kind = |fragment: u32| match fragment % 6 {
        _ if fragment == 0 => ([0.3, 1.1, 1.1], Some(0.3)),
        1 => ([2e-5, 0.6, 0.6], Some(3e3)),
        2 => ([0.05, 0.1, 0.1], Some(9.0)),
        _ => ([0.05, 0.1, 0.1], None),
    };
    let solid = |at: u32| {
        let (fragment, layer) = (at % FRAGMENTS, (at / FRAGMENTS) as f32 - 1.5);
        let [x, y, z] = kind(fragment).0;
        let middle = layer * (2.0 * x + 0.03);
        let Solid { points, .. } =
            Solid::cuboid(fragment, [middle - x, -y, -z], [middle + x, y, z]);
        let points = points.into_iter().map(|point| places[fragment as usize].to_world(point));
        Solid { fragment, points: points.collect() }
    };
    let material =
        |fragment| kind(fragment).1.map(|value| Material::default().with_resistance(value));
    let graph = Graph::new(places.iter().map(|place| place.translation), bonds)?
        .with_fragment_materials((0..FRAGMENTS).map(material))?
        .with_solids((0..4 * FRAGMENTS).map(solid))?;

    let mut scene = Scene::new();
    let graph = scene.add_graph(graph)?;
    for scale in [0.9, 1.3] {
        scene.add_object(graph, random_placement(random)?.with_scale(scale))?;
    }
    let mut point = || random_point(random);
    let queries = [
        Query::radial(point(), 0.3, 4.1).with_fragments(),
        Query::radial(point(), 0.1, 1.3).with_fragments(),
        Query::capsule(point(), point(), 0.1, 2.3).with_fragments(),
        Query::capsule([-1.7, -1.3, -1.1], [1.3, 1.9, 1.2], 0.1, 2.3),
        Query::directional(point(), point(), 0.2, 3.7).above(0.1),
    ];
    planned(&scene, &queries.map(|query| query.with_penetration(4.7)))
}

/// A block on one edge, with enough springs for several workgroups and levels. Then, as only the
/// worst overloads come back, small blocks that fail in each way.
fn stress_tasks() -> Option<Vec<SolveTask>> {
    let strengths = |[compression, tension, shear]: [f32; 3]| {
        let material = Material::default().with_compression(compression).with_tension(tension);
        material.with_shear(shear).with_friction(0.6)
    };
    let on_edge = stress_task(7, 7, strengths([9.0, 7.0, 3.0]), [0.3, -1.0, 0.1]);
    let (random, weaknesses) =
        (&mut Random::new(4), [[0.3, 99.0, 99.0], [29.0, 0.01, 99.0], [99.0, 99.0, 0.5]]);
    let small =
        weaknesses.into_iter().cycle().zip([7, 4, 7, 1].repeat(9)).map(|(weak, anchors)| {
            let [x, y, _] = random_point(random);
            stress_task(2, anchors, strengths(weak), [0.4 * x - 0.5, 0.4 * y - 0.5, -1.0])
        });
    debug_assert!(on_edge.as_ref().is_some_and(|task| task.problem.start.is_some()));
    [on_edge].into_iter().chain(small).collect()
}

/// A cube of fragments, of which the first so many are anchors.
fn stress_task(side: u32, anchors: u32, material: Material, gravity: Vec3) -> Option<SolveTask> {
    let (mut random, strides) = (Random::new(gravity[0].to_bits().into()), [1, side, side * side]);
    let cell = |id: u32| strides.map(|stride| id / stride % side);
    let place = |id| cell(id).map(|at| at as f32 + random.between(-0.2, 0.2));
    let centres: Vec<_> = (0..side.pow(3)).map(place).collect();
    let edges = (0..side.pow(3)).flat_map(|id| (0..3).map(move |axis| (id, axis)));
    let edges = edges.filter(|&(id, axis)| cell(id)[axis] + 1 < side);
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
    let volumes = (0..side.pow(3)).map(|id| 1.0 + (id / 8) as f32 * 0.013);
    let graph = graph.with_volumes(Vec::from_iter(volumes)).ok()?;
    // A saw cut, and a few bonds all over, leave matrices to work out and aggregates to split.
    // They are few enough that a large cube starts from its sag.
    let is_cut = |id: u32, bond: &Bond| {
        id % 47 == 22 || (bond.b == bond.a + side && matches!(cell(bond.a), [x, 2, _] if x > 1))
    };
    let structure = Structure {
        subgraph: Some(Arc::new(
            graph.layout.whole.without(|id| is_cut(id, &graph.bonds()[id as usize])),
        )),
        graph,
        anchors: Some((0..anchors).collect()),
        materials: Resolver::of(material),
    };
    let push = Load { fragment: 99, force: [2.0, 1.0, -3.0], moment: [0.5, 0.25, 1.0] };
    let loading = Loading { gravity, scale: 1.3, loads: [push].into() };
    let solve = Solve::new(structure, Evening::None, loading);
    let problem = Arc::clone(solve.build_problem(&Models::default(), &PlainKernels).ok()?);
    Some(SolveTask { problem, iterations: 99, wants_forces: true })
}

fn planned(scene: &Scene, queries: &[Query]) -> crate::Result<(Job, Hits)> {
    let (mut job, mut expected) = (Job::default(), Hits::default());
    Planner::new(SimdLevel::default().level).plan(scene, queries, &mut job)?;
    reference::brute_force(scene, queries, &mut expected)?;
    Ok((job, expected))
}
