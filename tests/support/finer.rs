//! Pillars whose fragments have two finer levels, and a fight among them.

use shockfront::{Budget, Engine, Graph, Material, Placement, Query, RubbleSettings, Solid, World};

use super::scenes::{self, Dice};

/// Gives the graph's fragments the solids and volumes of cubes.
fn of_cubes(graph: Graph, side: f32) -> Graph {
    let cube = |(id, &at): (u32, &[f32; 3])| {
        Solid::cuboid(id, at.map(|x| x - side / 2.0), at.map(|x| x + side / 2.0))
    };
    let solids = Vec::from_iter((0..).zip(graph.fragments()).map(cube));
    graph.with_volumes(vec![side.powi(3); solids.len()]).unwrap().with_solids(solids).unwrap()
}

/// Every cube but the first is made of eight, for as many levels as are asked for.
fn subdivided(graph: Graph, side: f32, levels: usize) -> Graph {
    if levels == 0 {
        return graph;
    }
    let (mut centres, mut parents) = (Vec::new(), Vec::new());
    for (parent, centre) in (0_u32..).zip(graph.fragments()).skip(1) {
        for corner in 0..8 {
            let offset = |axis: usize| ((corner >> axis & 1) as f32 - 0.5) * side / 2.0;
            centres.push([0, 1, 2].map(|axis| centre[axis] + offset(axis)));
            parents.push(parent);
        }
    }
    let finer = of_cubes(Graph::new(centres, []).unwrap(), side / 2.0);
    graph.with_finer(subdivided(finer, side / 2.0, levels - 1), parents).unwrap()
}

/// Unit cubes up y from the origin, on an anchor that has no finer fragments.
pub fn pillar(cubes: u32) -> Graph {
    let centres = Vec::from_iter((0..cubes).map(|id| [0.0, id as f32 + 0.5, 0.0]));
    let graph = scenes::bonded(centres, (1..cubes).map(|id| (id - 1, id)));
    subdivided(of_cubes(graph, 1.0).with_anchors([0]).unwrap(), 1.0, 2)
}

/// A bond of a square metre takes 40, and a hit of 100 crushes.
pub fn stone() -> Material {
    Material::toughness_per_area(40.0).with_crush(100.0).with_density(8.0)
}

/// Nine pillars with rubble, under a budget that depends on the seed.
pub fn hall(engine: Engine, seed: u64) -> World {
    let mut world = World::new(engine);
    let heavy = [None, None, Some(Material::default().with_density(20.0).with_id(2))];
    let graphs = [pillar(4), pillar(3).with_fragment_materials(heavy).unwrap()];
    let graphs = graphs.map(|graph| world.add_graph(graph).unwrap());
    world.set_seed(seed);
    world.set_material(stone()).unwrap();
    for at in 0..9 {
        let placement = Placement::at([(at % 3) as f32 * 2.0, 0.0, (at / 3) as f32 * 2.0]);
        let object = world.add_object(graphs[at % 2], placement).unwrap();
        world.set_user_data(object, at as u64).unwrap();
    }
    let budget = match seed % 3 {
        0 => Budget::default(),
        1 => Budget::default().with_pieces_alive(40).with_pieces_per_split(5),
        _ => Budget::default().with_min_volume(0.1).with_pieces_per_frame(20),
    };
    world.set_budget(budget).unwrap();
    world.set_rubble(Some(RubbleSettings::default().with_ground(0.0))).unwrap();
    world
}

/// A blast and a shot at some fragments of whatever is left.
pub fn attack(world: &World, dice: &mut Dice) -> [Query; 2] {
    let objects = Vec::from_iter(world.scene().objects());
    let [at, target] = [0; 2].map(|_| {
        let id = dice.pick(&objects);
        let centre = world.contents(id).unwrap().center_of_mass;
        world.scene().placement(id).unwrap().to_world(centre)
    });
    let blast = Query::radial(dice.near(at, 0.6), 0.1, 0.7).with_fragments().with_impulse(30.0);
    let shot = Query::shot(dice.near([2.0, 8.0, 2.0], 2.0), target, 1.0);
    [blast.with_damage(dice.pick(&[5.0, 60.0, 150.0])).with_tag(1), shot.with_damage(30.0)]
}
