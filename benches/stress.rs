//! What solving costs on one thread, set-up included: `cargo bench --bench stress`.

mod support;

use std::time::Duration;

use shockfront::author::Fracture;
use shockfront::bench::{Harness, add_time, timed};
use shockfront::level::Standard;
use shockfront::{Force, Graph, Material, Placement, Result, World};
use support::cpu;

const GRAVITY: Option<[f32; 3]> = Some([0.0, -9.81, 0.0]);

/// Four times as tall as it is wide, and anchored by its lowest twentieth.
fn tower(pieces: usize) -> Result<Graph> {
    let graph = Fracture::cuboid([3.0, 12.0, 3.0]).with_pieces(pieces).build()?.graph().clone();
    let foot = (0..).zip(graph.fragments()).filter(|(_, centre)| centre[1] < -10.8);
    let foot: Vec<u32> = foot.map(|(id, _)| id).collect();
    graph.with_anchors(foot)
}

fn settle(world: &mut World, gravity: Option<[f32; 3]>) -> Result<()> {
    world.set_gravity(gravity)?;
    while !world.is_at_rest() {
        world.step(&[])?;
    }
    Ok(())
}

/// The time from giving a world gravity until it is at rest.
fn settling_time(graph: &Graph) -> Result<Duration> {
    let mut world = World::new(cpu(1));
    let graph = world.add_graph(graph.clone())?;
    world.add_object(graph, Placement::IDENTITY)?;
    world.set_material(Material::CONCRETE)?;
    Ok(timed(|| settle(&mut world, GRAVITY).unwrap()))
}

/// The microseconds of a step with no query, once the world has settled under this gravity.
fn resting_step(world: &mut World, gravity: Option<[f32; 3]>) -> Result<f64> {
    const STEPS: u32 = 10_000;
    settle(world, gravity)?;
    let time = timed(|| (0..STEPS).for_each(|_| world.step(&[]).map(drop).unwrap()));
    Ok(time.as_secs_f64() * 1e6 / f64::from(STEPS))
}

/// The longest of the next steps, in milliseconds. They end early if the world comes to rest.
fn longest_step(world: &mut World, steps: usize) -> f64 {
    let mut longest = Duration::ZERO;
    for _ in 0..steps {
        longest = longest.max(timed(|| world.step(&[]).map(drop).unwrap()));
        if world.is_at_rest() {
            break;
        }
    }
    longest.as_secs_f64() * 1e3
}

/// Work that the default budget must spread over steps.
fn print_longest_steps(small: &Graph, large: &Graph) -> Result<()> {
    let standing = |graph: &Graph, objects: u32| -> Result<_> {
        let mut world = World::new(cpu(1));
        let graph = world.add_graph(graph.clone())?;
        let place =
            |at: u32| Placement::at([(at % 300) as f32 * 9.0, 0.0, (at / 300) as f32 * 9.0]);
        let ids = (0..objects)
            .map(|at| world.add_object(graph, place(at)))
            .collect::<Result<Vec<_>>>()?;
        world.set_material(Material::CONCRETE)?;
        world.step(&[])?;
        world.set_gravity(GRAVITY)?;
        Ok((world, ids[0]))
    };
    let (mut world, id) = standing(large, 1)?;
    println!(
        "longest step, first solve of the largest tower: {:.1} ms",
        longest_step(&mut world, 999)
    );
    world.sever(id, 0)?;
    println!("longest step, after it loses a bond: {:.1} ms", longest_step(&mut world, 999));
    for at in 0..1000 {
        world.apply_force(id, Force::at([3.0, at as f32 / 50.0 - 9.0, 0.0], [-1e4, 0.0, 0.0]))?;
    }
    println!("longest step, under 1,000 forces: {:.1} ms", longest_step(&mut world, 20));
    let (mut world, _) = standing(small, 100_000)?;
    println!(
        "longest step, first gravity on 100,000 objects: {:.1} ms",
        longest_step(&mut world, 999)
    );
    Ok(())
}

fn main() -> Result<()> {
    let district = Standard::District.generate(1)?;
    let graphs = [
        ("tower of 400", tower(400)?),
        ("tower of 4,000", tower(4000)?),
        ("tower of 40,000", tower(40_000)?),
        ("building", district.graphs[0].graph.clone()),
    ];
    let times = Harness::passes(15)
        .compare_cases(graphs.each_ref(), |(_, graph)| settling_time(graph).unwrap());
    for ((name, graph), times) in graphs.iter().zip(times) {
        let (bonds, time) = (graph.bonds().len(), times.median_ms());
        let each = time * 1e6 / bonds as f64;
        println!("{name:16} {bonds:7} bonds {time:8.2} ms {each:6.0} ns a bond");
    }
    print_longest_steps(&graphs[0].1, &graphs[2].1)?;
    let mut world = district.world(cpu(1))?;
    let without = resting_step(&mut world, None)?;
    let with = resting_step(&mut world, GRAVITY)?;
    println!("district at rest: {with:.2} µs a step with gravity, {without:.2} without");

    let demolition = Standard::Demolition.generate(1)?;
    let (mut world, mut solves, mut total) = (demolition.world(cpu(1))?, 0, Duration::ZERO);
    for frame in &demolition.frames {
        add_time(&mut total, || world.step(&frame.queries).map(drop))?;
        solves += world.engine().stats().solves;
    }
    let time = total.as_secs_f64() * 1e3 / demolition.frames.len() as f64;
    let is_large = |id: &_| {
        world.contents(*id).is_ok_and(|part| !part.anchored && part.fragments().len() > 2000)
    };
    let fallen = world.scene().objects().filter(is_large).count();
    println!("demolition: {time:.0} ms a step, {solves} solves, {fallen} towers down");
    Ok(())
}
