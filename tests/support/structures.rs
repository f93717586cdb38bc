//! Structures that carry their weight, and a seeded collapse.

use shockfront::{
    Bond, Engine, Event, Force, Graph, Material, ObjectId, Placement, Query, StressSettings, World,
};

use super::scenes::Dice;

pub const GRAVITY: [f32; 3] = [0.0, -10.0, 0.0];

/// Unit cubes at the cells of a grid that are `filled`, in the order x, y, z, each bonded to those
/// beside it. The cells that are `held` are anchors.
pub fn cubes(
    size: [u32; 3],
    filled: impl Fn([u32; 3]) -> bool,
    held: impl Fn([u32; 3]) -> bool,
) -> Graph {
    let [across, up, along] = size;
    let all =
        (0..across * up * along).map(|at| [at % across, at / across % up, at / (across * up)]);
    let cells: Vec<_> = all.filter(|&cell| filled(cell)).collect();
    let id_of =
        |[x, y, z]: [u32; 3]| cells.binary_search_by_key(&[z, y, x], |&[x, y, z]| [z, y, x]);
    let mut bonds = Vec::new();
    for (a, &cell) in (0..).zip(&cells) {
        for axis in 0..3 {
            let normal: [f32; 3] = std::array::from_fn(|own| f32::from(own == axis));
            let centroid = std::array::from_fn(|own| cell[own] as f32 + 0.5 * normal[own]);
            if let Ok(b) = id_of(std::array::from_fn(|own| cell[own] + u32::from(own == axis))) {
                bonds.push(Bond { a, b: b as u32, centroid, normal, area: 1.0 });
            }
        }
    }
    let graph = Graph::new(cells.iter().map(|cell| cell.map(|part| part as f32)), bonds).unwrap();
    let anchors = (0..).zip(&cells).filter(|(_, cell)| held(**cell)).map(|(id, _)| id);
    graph.with_volumes(vec![1.0; cells.len()]).unwrap().with_anchors(anchors).unwrap()
}

/// A block that stands on its lowest layer.
pub fn tower(size: [u32; 3]) -> Graph {
    cubes(size, |_| true, |[_, y, _]| y == 0)
}

/// The same fragments and anchors, with other bonds.
pub fn with_bonds(graph: &Graph, bonds: impl IntoIterator<Item = Bond>) -> Graph {
    let new = Graph::new(graph.fragments().iter().copied(), Vec::from_iter(bonds)).unwrap();
    let new = new.with_volumes(graph.volumes().unwrap()).unwrap();
    new.with_anchors(graph.anchors().iter().copied()).unwrap()
}

/// With areas from 1/1000 to 1, and a few bonds missing.
pub fn roughened(graph: &Graph, dice: &mut Dice) -> Graph {
    let rough = |bond: &Bond| {
        let side = dice.between(0.03, 1.0);
        (dice.below(12) > 0).then_some(Bond { area: side * side, ..*bond })
    };
    with_bonds(graph, graph.bonds().iter().filter_map(rough))
}

pub fn strength(stress: f32) -> Material {
    Material::default().with_compression(stress).with_tension(stress).with_shear(stress)
}

/// One object at the origin, under gravity.
pub fn standing(engine: Engine, graph: Graph, material: Material) -> (World, ObjectId) {
    let mut world = World::new(engine);
    let graph = world.add_graph(graph).unwrap();
    world.set_material(material).unwrap();
    world.set_gravity(Some(GRAVITY)).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY).unwrap();
    (world, object)
}

/// Rough towers of three sizes, some of them too weak, on a budget that makes solves span steps.
pub fn site(engine: Engine, seed: u64) -> World {
    let (mut world, dice) = (World::new(engine), &mut Dice::new(seed));
    world.set_material(strength(2500.0).with_tension(400.0)).unwrap();
    world.set_gravity(Some(GRAVITY)).unwrap();
    let settings = StressSettings::default().with_budget(40_000).with_push_time(1.0 / 60.0);
    world.set_stress_settings(settings).unwrap();
    for (row, size) in [[2, 5, 1], [4, 6, 2], [5, 10, 5]].into_iter().enumerate() {
        let graph = roughened(&tower(size), dice);
        let soft = Material::default().with_stiffness(0.02).with_density(0.5);
        let materials = graph.fragments().iter().map(|centre| (centre[0] == 1.0).then_some(soft));
        let graph = graph.clone().with_fragment_materials(materials).unwrap();
        let graph = world.add_graph(graph).unwrap();
        world.set_graph_material(graph, Material::toughness(1.0)).unwrap();
        for (column, lean) in [0.0, 0.0, 0.3].into_iter().enumerate() {
            let at = Placement::at([20.0 * column as f32, 0.0, 20.0 * row as f32]);
            world.add_object(graph, at.with_rotation([0.0, 0.0, lean, 1.0])).unwrap();
        }
    }
    world
}

/// Loads one object, and returns a blast with an impulse on another.
pub fn attack(world: &mut World, dice: &mut Dice) -> Query {
    let objects: Vec<_> = world.scene().objects().take(9).collect();
    let spot = |dice: &mut Dice| {
        let (id, scene) = (dice.pick(&objects), world.scene());
        let centre = dice.pick(scene.graph(scene.graph_of(id).unwrap()).unwrap().fragments());
        (id, scene.placement(id).unwrap().to_world(centre))
    };
    let ((id, point), (_, centre)) = (spot(dice), spot(dice));
    world.apply_force(id, Force::at(point, [(); 3].map(|()| dice.between(-200.0, 200.0)))).unwrap();
    Query::radial(centre, 0.8, 2.0).with_damage(1.0).with_impulse(dice.between(0.0, 2.0))
}

/// A frame of [`collapse`]: every fourth has an attack.
pub fn collapse_blast(world: &mut World, dice: &mut Dice, frame: usize) -> Option<Query> {
    (frame % 4 == 3).then(|| attack(world, dice))
}

/// Every frame's events.
pub fn collapse(world: &mut World, seed: u64, frames: usize) -> Vec<Vec<Event>> {
    let dice = &mut Dice::new(seed);
    let frame = |frame| {
        let blast = collapse_blast(world, dice, frame);
        world.step(blast.as_slice()).unwrap().to_vec()
    };
    (0..frames).map(frame).collect()
}

/// The state hash after 20 frames of site 1.
pub fn collapse_hash(engine: Engine) -> u64 {
    let mut world = site(engine, 1);
    collapse(&mut world, 1, 20);
    world.state_hash().unwrap()
}

/// On every backend and machine.
pub const GOLDEN_COLLAPSE_HASH: u64 = 0x04b4_5f6f_dbbc_078e;
