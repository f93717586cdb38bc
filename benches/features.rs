//! What a world's features cost beside the plain case, as ratios taken in one run on one thread.

mod support;

use std::hint::black_box;
use std::time::Duration;

use shockfront::bench::{Harness, timed};
use shockfront::{Attachment, Graph, Link, Material, ObjectId, Placement, Query, World};
use support::scenes::{Dice, bonded, chain, lattice};
use support::{cpu, print_medians};

const TOUGH: f32 = 1e6;

/// Prints the second setting's time over the first's.
fn compare<T: Copy>(title: &str, settings: [T; 2], mut run: impl FnMut(T) -> Duration) {
    print_medians(title, Harness::passes(9).compare_cases(settings, |setting| run(*setting)));
}

/// Objects of one graph, all at the origin.
fn world_of(graph: &Graph, count: usize, material: Material) -> (World, Vec<ObjectId>) {
    let mut world = World::new(cpu(1));
    let graph = world.add_graph(graph.clone()).unwrap();
    world.set_material(material).unwrap();
    let objects =
        (0..count).map(|_| world.add_object(graph, Placement::IDENTITY).unwrap()).collect();
    (world, objects)
}

fn everywhere() -> [Query; 1] {
    [Query::radial([0.0; 3], 1.0, 1e6)]
}

/// A damaged tower, with a material on every bond or on none, whole or in pieces of a few fragments.
fn tower(graph: &Graph, has_materials: bool, is_shattered: bool) -> (World, ObjectId) {
    let (mut world, objects) = world_of(graph, 1, Material::toughness(TOUGH));
    for (id, bond) in (0..).zip(graph.bonds()) {
        if has_materials {
            world.set_bond_material(objects[0], id, Material::toughness(2.0 * TOUGH)).unwrap();
        }
        if is_shattered && bond.a / 5 != bond.b / 5 {
            world.sever(objects[0], id).unwrap();
        }
    }
    world.step(&everywhere()).unwrap();
    world.step(&everywhere()).unwrap();
    (world, objects[0])
}

fn materials() {
    let dice = &mut Dice::new(1);
    let graph = lattice(dice, [22, 22, 22], 0.1);
    let blasts = [0; 128].map(|_| Query::radial(dice.near([0.0; 3], 9.0), 0.5, 2.5));
    let kinds = [Material::toughness(TOUGH), Material::toughness_per_area(TOUGH)];
    compare("a blast on 16 towers: toughness per area / plain", kinds, |material| {
        let (mut world, _) = world_of(&graph, 16, material);
        world.step(&everywhere()).unwrap();
        timed(|| world.step(&everywhere()).map(drop))
    });
    let with_all = |title: &str, is_shattered, run: &dyn Fn(&mut World, ObjectId)| {
        compare(
            &format!("{title}: a material on every bond / none"),
            [false, true],
            |has_materials| {
                let (mut world, object) = tower(&graph, has_materials, is_shattered);
                timed(|| run(&mut world, object))
            },
        );
    };
    with_all("a blast on a shattered tower", true, &|world, _| _ = world.step(&everywhere()));
    with_all("128 small blasts", false, &|world, _| _ = world.step(&blasts));
    with_all("1,000 `damage`", false, &|world, id| {
        (0..1000).for_each(|bond| _ = black_box(world.damage(id, bond)))
    });
    with_all("1,000 `set_bond_material`", false, &|world, id| {
        (0..1000).for_each(|bond| world.set_bond_material(id, bond, kinds[1]).unwrap());
    });
    compare("`set_material` on a tower: shattered / whole", [false, true], |is_shattered| {
        let (mut world, _) = tower(&graph, false, is_shattered);
        timed(|| world.set_material(Material::toughness(3.0 * TOUGH)))
    });
}

fn hashing() {
    let graph = lattice(&mut Dice::new(1), [7, 5, 2], 0.1);
    compare(
        "`state_hash` after a step on 100 objects: of 10,000 damaged / of 100",
        [100, 10_000],
        |count| {
            let (mut world, objects) = world_of(&graph, count, Material::toughness(TOUGH));
            world.step(&everywhere()).unwrap();
            world.state_hash().unwrap();
            world
                .step(&Vec::from_iter(
                    objects[..100].iter().map(|&id| everywhere()[0].on_object(id)),
                ))
                .unwrap();
            timed(|| world.state_hash())
        },
    );
}

fn linked(count: usize) -> (World, Vec<ObjectId>) {
    let (mut world, objects) = world_of(&chain(3), count, Material::toughness(TOUGH));
    for &object in &objects {
        world.add_link(Link::to_world(Attachment { object, fragment: 0 }, 1.0)).unwrap();
        world.damage_bond(object, 1, 1.0).unwrap();
    }
    (world, objects)
}

fn counts() {
    let tenfold = |title: &str, run: fn(usize) -> Duration| {
        compare(&format!("{title}: 40,000 / 4,000"), [4000, 40_000], run);
    };
    tenfold("removing objects with links and pending damage", |count| {
        let (mut world, objects) = linked(count);
        timed(|| objects.iter().for_each(|&id| world.remove_object(id).unwrap()))
    });
    tenfold("splitting objects with links", |count| {
        let (mut world, objects) = linked(count);
        objects.iter().for_each(|&id| world.sever(id, 0).unwrap());
        timed(|| world.step(&[]).map(drop))
    });
    tenfold("shattering one object with a link on each fragment", |count| {
        let (mut world, objects) = world_of(&chain(count as u32), 1, Material::toughness(0.0));
        for fragment in 0..count as u32 {
            world
                .add_link(Link::to_world(Attachment { object: objects[0], fragment }, 1.0))
                .unwrap();
        }
        timed(|| world.step(&everywhere()).map(drop))
    });
    tenfold("chipping each island that a graph began with", |count| {
        let centres = (0..3 * count).map(|x| [x as f32, 0.0, 0.0]).collect();
        let graph =
            bonded(centres, (0..3 * count as u32).filter(|id| id % 3 != 2).map(|id| (id, id + 1)));
        let (mut world, objects) = world_of(&graph, 1, Material::toughness(TOUGH));
        (0..count as u32).for_each(|island| world.sever(objects[0], 2 * island).unwrap());
        timed(|| world.step(&[]).map(drop))
    });
    tenfold("giving each graph of a damaged world a material", |count| {
        let (mut world, _) = world_of(&chain(2), 0, Material::toughness(TOUGH));
        let graphs = Vec::from_iter((0..count).map(|_| world.add_graph(chain(2)).unwrap()));
        graphs.iter().for_each(|&graph| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
        world.step(&everywhere()).unwrap();
        timed(|| {
            graphs
                .iter()
                .for_each(|&id| world.set_graph_material(id, Material::toughness(9.0)).unwrap())
        })
    });
}

fn main() {
    materials();
    hashing();
    counts();
}
