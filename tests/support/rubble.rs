//! Worlds with rubble.

use shockfront::{
    Bond, Budget, Engine, Graph, GraphId, Material, ObjectId, Placement, Query, RubblePiece,
    RubbleSettings, Solid, World,
};

/// Of [`golden_rubble_hash`], on every backend and platform.
pub const GOLDEN_RUBBLE_HASH: u64 = 0x3013_75ac_296c_e0a4;

/// A world in which every piece that comes off is rubble.
pub fn empty(engine: Engine, settings: RubbleSettings) -> World {
    let mut world = World::new(engine);
    world.set_material(Material::toughness(1.0).with_density(2000.0)).unwrap();
    world.set_budget(Budget::default().with_pieces_alive(0)).unwrap();
    world.set_rubble(Some(settings)).unwrap();
    world
}

/// Boxes of this size, centred on the origin. Each is bonded to a first fragment with no solid, which
/// is what stays when the bonds go.
pub fn bricks(counts: [u32; 3], size: [f32; 3]) -> Graph {
    let [nx, ny, nz] = counts;
    let centre = |at: u32| {
        let cell = [at % nx, at / nx % ny, at / nx / ny];
        [0, 1, 2].map(|axis| (cell[axis] as f32 - (counts[axis] - 1) as f32 / 2.0) * size[axis])
    };
    let centres = Vec::from_iter((0..nx * ny * nz).map(centre));
    let numbered = || (1..).zip(centres.iter().copied());
    let bond = |(b, centroid)| Bond { a: 0, b, centroid, normal: [0.0, 1.0, 0.0], area: 0.01 };
    let solid = |(id, centre): (u32, [f32; 3])| {
        let [low, high] = [-0.5, 0.5].map(|side| [0, 1, 2].map(|at| centre[at] + side * size[at]));
        Solid::cuboid(id, low, high)
    };
    let graph =
        Graph::new([&[[0.0; 3]], &centres[..]].concat(), Vec::from_iter(numbered().map(bond)))
            .unwrap();
    let volumes = vec![size.iter().product::<f32>(); centres.len() + 1];
    graph.with_volumes(volumes).unwrap().with_solids(numbered().map(solid)).unwrap()
}

/// An unbreakable box with these half extents.
pub fn slab(world: &mut World, half: [f32; 3], placement: Placement) -> ObjectId {
    let solid = Solid::cuboid(0, half.map(|part| -part), half);
    let graph = Graph::new([[0.0; 3]], []).unwrap().with_solids([solid]).unwrap();
    let graph = world.add_graph(graph).unwrap();
    world.add_object(graph, placement).unwrap()
}

/// Adds an object of [`bricks`] that the next step turns to rubble.
pub fn crumble(world: &mut World, graph: GraphId, placement: Placement) -> ObjectId {
    let object = world.add_object(graph, placement).unwrap();
    let bonds = world.scene().graph(graph).unwrap().bonds().len() as u32;
    (0..bonds).for_each(|bond| world.sever(object, bond).unwrap());
    object
}

pub fn pieces(world: &mut World) -> Vec<RubblePiece> {
    world.rubble().unwrap().unwrap().pieces().collect()
}

pub fn hash(world: &mut World) -> u64 {
    world.rubble().unwrap().unwrap().hash()
}

/// Steps until the rubble is at rest, and returns how many steps that took.
pub fn settle(world: &mut World) -> usize {
    let is_at_rest = |_: &usize| {
        world.step(&[]).unwrap();
        world.rubble_in_motion().unwrap() == 0
    };
    (1..5000).find(is_at_rest).expect("the rubble never came to rest")
}

pub const YARD_STEPS: u32 = 240;

/// Ground with an edge, a ramp, a table and a wall of bricks, for [`yard_step`].
pub fn yard(engine: Engine) -> World {
    let mut world = empty(engine, RubbleSettings::default().with_capacity(420).with_burst(3.0));
    slab(&mut world, [7.0, 0.5, 4.0], Placement::at([0.0, -0.5, 0.0]));
    let tilt = [0.1, 0.2, 0.25, 1.0];
    slab(&mut world, [1.2, 0.05, 1.0], Placement::at([-2.0, 0.7, 0.0]).with_rotation(tilt));
    slab(&mut world, [1.0, 0.05, 1.0], Placement::at([1.5, 1.0, 0.0]));
    let wall = world.add_graph(bricks([8, 6, 1], [0.4, 0.2, 0.2])).unwrap();
    world
        .add_object(wall, Placement::at([0.0, 0.6, -1.5]).with_rotation([0.0, 0.1, 0.0, 1.0]))
        .unwrap();
    world.add_graph(bricks([4, 3, 3], [0.3, 0.12, 0.2])).unwrap();
    world
}

/// Does what comes before the yard's next step, and returns its queries. Bricks of many sizes rain past
/// the capacity and over the edge, blasts throw them, the table slides away, and the wall is holed.
pub fn yard_step(world: &mut World) -> Vec<Query> {
    let (step, table) = (world.frame() as u32, world.scene().objects().nth(2).unwrap());
    if step % 12 == 0 {
        let (turn, graph) = (step / 12, world.scene().graphs().last().unwrap());
        let spot = [[1.5, 2.0, 0.0], [-2.0, 2.5, 0.2], [0.0, 0.1, 1.0], [6.9, 1.0, 3.9]];
        let placement = Placement::at(spot[turn as usize % 4])
            .with_rotation([0.1 * turn as f32, 0.3, -0.2, 1.0])
            .with_scale([1.0, 0.2, 2.5][turn as usize % 3]);
        crumble(world, graph, placement);
    }
    if (150..170).contains(&step) {
        let slid = Placement::at([1.5 + 0.1 * (step - 150) as f32, 1.0, 0.0]);
        world.move_object(table, slid).unwrap();
    }
    match step {
        70 => vec![Query::radial([0.2, 0.6, -1.2], 0.5, 0.9).with_damage(5.0).with_impulse(3000.0)],
        130 => vec![
            Query::radial([0.5, 0.0, 0.5], 0.5, 3.0).with_impulse(4000.0).with_penetration(0.2),
            Query::capsule([-3.0, 0.0, 1.0], [-1.0, 0.0, 2.0], 0.2, 1.0).with_impulse(1e5),
        ]
        .into_iter()
        .map(|blast| blast.with_damage(0.0))
        .collect(),
        _ => Vec::new(),
    }
}

pub fn play_yard(world: &mut World, steps: u32) {
    for _ in 0..steps {
        let queries = yard_step(world);
        world.step(&queries).unwrap();
    }
}

pub fn golden_rubble_hash(engine: Engine) -> u64 {
    let mut world = yard(engine);
    play_yard(&mut world, YARD_STEPS);
    assert_eq!(world.engine_mut().take_incidents(), []);
    hash(&mut world)
}
