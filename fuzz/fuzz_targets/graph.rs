//! Any bits, as a graph, a placement and queries, are refused or give the reference's answer.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use shockfront::{Backend, Bond, Graph, Material, Placement, Query, World};
use shockfront_fuzz::{backends_agree, engine, save_reads_back};

/// Raw bits are mostly absurd, so half the numbers are small quarters that meet each other.
fn number(input: &mut Unstructured) -> Result<f32> {
    if input.arbitrary()? {
        input.arbitrary()
    } else {
        Ok(f32::from(input.arbitrary::<i8>()?) / 4.0)
    }
}

fn point(input: &mut Unstructured) -> Result<[f32; 3]> {
    Ok([number(input)?, number(input)?, number(input)?])
}

fn bond(input: &mut Unstructured) -> Result<Bond> {
    let normal = if input.arbitrary()? { point(input)? } else { [0.6, 0.0, -0.8] };
    let (a, b) = (input.int_in_range(0..=12)?, input.int_in_range(0..=12)?);
    Ok(Bond { a, b, centroid: point(input)?, normal, area: number(input)? })
}

fn play(input: &mut Unstructured) -> Result<()> {
    let fragments =
        (0..input.int_in_range(0..=12)?).map(|_| point(input)).collect::<Result<Vec<_>>>()?;
    let bonds =
        (0..input.int_in_range(0..=40)?).map(|_| bond(input)).collect::<Result<Vec<_>>>()?;
    let Ok(graph) = Graph::new(fragments, bonds) else { return Ok(()) };
    let mut world = World::new(engine(Backend::Cpu));
    let graph = world.add_graph(graph).unwrap();
    let ([x, y, z], w) = (point(input)?, number(input)?);
    let placement =
        Placement::at(point(input)?).with_rotation([x, y, z, w]).with_scale(number(input)?);
    let Ok(object) = world.add_object(graph, placement) else { return Ok(()) };
    while !input.is_empty() {
        let [a, b, c, [min, max, above]] =
            [point(input)?, point(input)?, point(input)?, point(input)?];
        let query = match input.int_in_range(0..=6)? {
            0 => Query::radial(a, min, max),
            1 => Query::capsule(a, b, min, max),
            2 => Query::directional(a, b, min, max),
            3 => Query::swept_triangle([a, b, c]),
            4 => Query::swept_quad([a, b, c, point(input)?]),
            5 => Query::spread(object, a, min, max).stop_at_broken(),
            _ => {
                _ = world.set_material(Material::toughness_per_area(min).with_threshold(max));
                continue;
            }
        };
        let queries = [query.above(above).with_damage(number(input)?)];
        if world.step(&queries).is_ok() {
            backends_agree(&mut world, &queries);
        }
    }
    save_reads_back(&mut world);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = play(&mut Unstructured::new(bytes));
});
