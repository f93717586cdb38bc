//! A seeded run of destruction that uses every feature of a world.

use shockfront::{
    Budget, Engine, Event, Joint, Limits, Material, ObjectId, Placement, Query, Scene, World,
};

use super::scenes::{self, Dice};

/// Both kinds of toughness at every level, in objects of several scales, and a blast for each step.
pub fn mixed_materials(engine: Engine) -> (World, [Query; 6]) {
    let dice = &mut Dice::new(6);
    let palette = [
        None,
        Some(Material::toughness(0.0)),
        Some(Material::toughness(3.0).with_threshold(0.5)),
        Some(Material::toughness_per_area(7.0)),
        Some(Material::toughness_per_area(0.0)),
        Some(Material::toughness_per_area(f32::INFINITY)),
        Some(Material::toughness(f32::INFINITY).with_threshold(0.0)),
        Some(Material::default().with_threshold(0.25)),
    ];
    let graph = scenes::lattice(dice, [9, 7, 5], 0.1);
    let fragments = Vec::from_iter(graph.fragments().iter().map(|_| dice.pick(&palette)));
    let bonds = (0..graph.bonds().len() as u32).step_by(5);
    let bonds = Vec::from_iter(bonds.filter_map(|bond| Some((bond, dice.pick(&palette)?))));
    let graph = graph.with_fragment_materials(fragments).unwrap().with_bond_materials(bonds);
    let mut world = World::new(engine);
    let graph = world.add_graph(graph.unwrap()).unwrap();
    world.set_material(Material::toughness(10.0)).unwrap();
    for (index, scale) in [1.0, 0.3, 0.7, 1.9, 1e-7, 1e-25].into_iter().enumerate() {
        let object = world.add_object(graph, Placement::IDENTITY.with_scale(scale)).unwrap();
        if index % 3 != 2 {
            let material = Material::toughness_per_area(4.0).with_threshold(0.1);
            world.set_object_material(object, material).unwrap();
        }
        for bond in (3..700).step_by(7) {
            world.set_bond_material(object, bond, dice.pick(&palette).unwrap_or_default()).unwrap();
        }
    }
    (world, [(); 6].map(|()| Query::radial(dice.near([0.0; 3], 2.0), 0.5, 3.0).with_damage(2.0)))
}

/// A town with materials at every level, and some anchors.
pub fn town(engine: Engine, seed: u64) -> World {
    let dice = &mut Dice::new(seed);
    let mut world = World::from_scene(engine, scenes::town(dice, 34, [0.0; 3], 9.0));
    world.set_seed(seed);
    world
        .set_material(Material::toughness(2.0).with_threshold(0.125).with_max_force(50.0))
        .unwrap();
    let graphs: Vec<_> = world.scene().graphs().collect();
    world.set_graph_material(graphs[4], Material::toughness_per_area(1.3)).unwrap();
    for id in world.scene().objects().collect::<Vec<_>>() {
        match (dice.below(6), bond_count(&world, id)) {
            (0, _) => world.set_object_material(id, Material::toughness(f32::INFINITY)).unwrap(),
            (1, _) => world.set_object_material(id, Material::toughness(0.7)).unwrap(),
            (2, _) => world.set_anchors(id, [0]).unwrap(),
            (3, bonds @ 9..) => {
                world.set_anchors(id, [0, 7]).unwrap();
                for _ in 0..8 {
                    let own = Material::toughness(dice.pick(&[0.0, 1e-41, 9.0, 1e30]));
                    world.set_bond_material(id, dice.below(bonds) as u32, own).unwrap();
                }
            }
            _ => {}
        }
    }
    if seed % 2 == 1 {
        let budget = Budget::default().with_pieces_per_split(12).with_pieces_alive(150);
        world.set_budget(budget).unwrap();
    }
    world
}

pub fn bond_count(world: &World, id: ObjectId) -> usize {
    let scene = world.scene();
    scene.graph(scene.graph_of(id).unwrap()).unwrap().bonds().len()
}

/// Moves, removes and directly damages a few objects, and returns the frame's queries.
pub fn disturb(world: &mut World, dice: &mut Dice) -> Vec<Query> {
    for _ in 0..6 {
        let id = dice.pick(&world.scene().objects().collect::<Vec<_>>());
        let bond = dice.below(bond_count(world, id).max(1)) as u32;
        match (dice.below(6), bond_count(world, id)) {
            (0, _) => world.remove_object(id).unwrap(),
            (1, _) | (_, 0) => world.move_object(id, dice.placement([0.0; 3], 9.0)).unwrap(),
            (2, _) => world.sever(id, bond).unwrap(),
            (3, _) => world.report_force(Joint::Bond(id, bond), dice.between(0.0, 99.0)).unwrap(),
            _ => world.damage_bond(id, bond, dice.between(0.0, 3.0)).unwrap(),
        }
    }
    let queries = scenes::batch(dice, world.scene(), 12).into_iter();
    queries.map(|query| query.with_damage(dice.between(0.0, 1.2))).collect()
}

/// 400 objects on flat ground, a few of them large, unbreakable or on another layer.
pub fn field(engine: Engine, limits: Limits) -> World {
    let (dice, mut scene) = (&mut Dice::new(7), Scene::with_limits(limits));
    let sizes = [[2, 1, 1], [2, 2, 2], [3, 3, 3], [7, 5, 2], [9, 9, 9], [15, 15, 15]];
    let graphs = sizes.map(|size| scene.add_graph(scenes::lattice(dice, size, 0.15)).unwrap());
    for index in 0..400 {
        let graph = if index % 200 < 2 { graphs[4 + index % 2] } else { dice.pick(&graphs[..4]) };
        let placement = Placement { translation: on_ground(dice), ..dice.placement([0.0; 3], 0.0) };
        let id = scene.add_object(graph, placement).unwrap();
        scene.set_layers(id, dice.pick(&[1, 1, 1, 1, 2, 3])).unwrap();
    }
    let mut world = World::from_scene(engine, scene);
    world.set_material(Material::toughness(9.0)).unwrap();
    for id in Vec::from_iter(world.scene().objects().skip(5).step_by(17)) {
        world.set_object_material(id, Material::toughness(f32::INFINITY)).unwrap();
    }
    world
}

fn on_ground(dice: &mut Dice) -> [f32; 3] {
    [dice.between(-40.0, 40.0), dice.between(0.0, 2.0), dice.between(-40.0, 40.0)]
}

/// Blasts that crowd a [`field`], among some that a step's grid cannot take. The first of those are twins
/// of some that it can, and tie with them for a break's cause.
pub fn barrage(dice: &mut Dice) -> Vec<Query> {
    let blast = |index: usize| {
        let (at, radius) = (on_ground(dice), dice.between(5.0, 11.0));
        let blast = match index % 5 {
            0 => Query::directional(at, dice.unit(), 1.0, radius),
            1 => Query::capsule(at, dice.near(at, 3.0), 1.0, radius),
            _ => Query::radial(at, 1.0, radius),
        };
        match index % 50 {
            7 => blast.with_penetration(9.0).on_layers(1),
            8 => blast.on_layers(2),
            9 => blast.with_impulse(1.0).on_layers(1),
            _ => blast.on_layers(1),
        }
    };
    let blasts = Vec::from_iter((0..400).map(blast));
    blasts[..9].iter().map(|blast| blast.on_layers(3)).chain(blasts.iter().copied()).collect()
}

/// Steps a [`field`] under a barrage and all other kinds of damage. Returns its breaks, pieces and cracks.
pub fn shell(world: &mut World) -> impl PartialEq + use<> {
    let dice = &mut Dice::new(world.frame());
    let queries = [barrage(dice), disturb(world, dice)].concat();
    let changes = world.step(&queries).unwrap();
    (changes.to_vec(), changes.breaks().to_vec(), changes.cracks().to_vec())
}

/// Every frame's events.
pub fn play(world: &mut World, seed: u64, frames: usize) -> Vec<Vec<Event>> {
    let dice = &mut Dice::new(seed);
    let frame = |_| {
        let queries = disturb(world, dice);
        world.step(&queries).unwrap().to_vec()
    };
    (0..frames).map(frame).collect()
}

/// The state hash after 12 frames of town 1, on every backend and machine.
pub const GOLDEN_STATE_HASH: u64 = 0x1337_43b8_d680_2b12;
