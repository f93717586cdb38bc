//! The generated level of buildings.

use super::{Frame, Level, LevelGraph, LevelObject};
use crate::author::{Assembly, Fractured, Part};
use crate::math::random::Random;
use crate::{Material, Placement, Query, Result};

const BUILDINGS: usize = 50;
const BUILDINGS_PER_ROW: usize = 10;
/// Metres between neighbours.
const PITCH: f32 = 16.0;
const FRAMES: usize = 16;
const GRENADES: usize = 8;
const SHOTS: usize = 160;
/// At 60 frames a second.
const SIEGE_FRAMES: usize = 300;
const FRAMES_PER_GRENADE: usize = 60;
const FRAMES_PER_SHOT: usize = 3;

const FLOORS: [f32; 3] = [0.0, 3.0, 6.0];
/// Where the columns and walls stand, along x and along z.
const LINES: [f32; 3] = [-4.0, 0.0, 4.0];
/// The middles of the rooms.
const BAYS: [f32; 2] = [-2.0, 2.0];

pub(super) fn generate(seed: u64) -> Result<Level> {
    let random = &mut Random::new(seed);
    let objects: Vec<LevelObject> =
        (0..BUILDINGS).map(|index| object(index, random)).collect::<Result<_>>()?;
    let frame = |_| {
        let query = |index| {
            let building = objects[random.below(BUILDINGS)].placement;
            if index < GRENADES { grenade(building, random) } else { shot(building, random) }
        };
        Frame { queries: (0..GRENADES + SHOTS).map(query).collect(), ..Frame::default() }
    };
    let frames = (0..FRAMES).map(frame).collect();
    let graphs = vec![LevelGraph::new("building", building()?.weld()?.graph)];
    Ok(Level { graphs, objects, frames, seed, ..Level::default() })
}

/// The district under gravity, at the rate of fire of a game.
pub(super) fn siege(seed: u64) -> Result<Level> {
    let (level, random) = (generate(seed)?, &mut Random::new(!seed));
    let frame = |number: usize| {
        let mut queries = Vec::new();
        let building = |random: &mut Random| level.objects[random.below(BUILDINGS)].placement;
        if number.is_multiple_of(FRAMES_PER_GRENADE) {
            queries.push(grenade(building(random), random));
        }
        if number.is_multiple_of(FRAMES_PER_SHOT) {
            queries.push(shot(building(random), random));
        }
        Frame { queries, ..Frame::default() }
    };
    let frames = (0..SIEGE_FRAMES).map(frame).collect();
    Ok(Level { frames, gravity: Some([0.0, -9.81, 0.0]), ..level })
}

/// Three storeys of four rooms on a concrete frame. `examples/building.rs` makes the same.
fn building() -> Result<Assembly> {
    let slab = Part::block([2.1, 0.1, 2.1], 36, Material::CONCRETE)?;
    let column = Part::block([0.2, 1.4, 0.2], 8, Material::CONCRETE)?;
    let beam = Part::block([1.8, 0.05, 0.1], 2, Material::STEEL)?;
    let pane = Part::block([0.6, 0.675, 0.003], 12, Material::GLASS)?;
    let door = Part::block([0.6, 1.125, 0.02], 6, Material::TIMBER)?;
    let bricks = Fractured::brick_wall([1.8, 1.35, 0.1], [0.6, 0.45, 0.2])?;
    let wall = |sill: f32| -> Result<Part> {
        let cut = bricks.with_opening([-0.6, sill, -1.0], [0.6, 0.9, 1.0])?;
        Ok(Part::new(cut.graph(), Material::BRICK).with_seam(Material::MORTAR))
    };
    // Each part with the height of its middle above the floor.
    let window = [(wall(-0.45)?, 1.35), (pane, 1.575), (beam.clone(), 2.75)];
    let doorway = [(wall(-1.35)?, 1.35), (door, 1.125), (beam, 2.75)];

    let quarter_turn = [0.0, 1.0, 0.0, 1.0];
    let mut house = Assembly::new().with_anchors_below(-0.2);
    house.add_grid(&slab, &[-2.1, 2.1], &[-0.1, 2.9, 5.9, 8.9], &[-2.1, 2.1]);
    house.add_grid(&column, &LINES, &[1.4, 4.4, 7.4], &LINES);
    for floor in FLOORS {
        for (line, bay) in LINES.into_iter().flat_map(|line| BAYS.map(|bay| (line, bay))) {
            let is_entrance = (floor, line, bay) == (0.0, 4.0, 2.0);
            for (part, y) in if line == 0.0 || is_entrance { &doorway } else { &window } {
                house.add(part, Placement::at([bay, floor + y, line]));
                house.add(part, Placement::at([line, floor + y, bay]).with_rotation(quarter_turn));
            }
        }
    }
    Ok(house)
}

/// A turn about y, not yet normalised. A sine would differ between machines.
pub(super) fn random_yaw(random: &mut Random) -> [f32; 4] {
    [0.0, random.between(0.01, 1.0), 0.0, random.between(-1.0, 1.0)]
}

fn object(index: usize, random: &mut Random) -> Result<LevelObject> {
    let along = |cell: usize, cells: usize| (cell as f32 - (cells - 1) as f32 / 2.0) * PITCH;
    let spot = [
        along(index % BUILDINGS_PER_ROW, BUILDINGS_PER_ROW),
        0.0,
        along(index / BUILDINGS_PER_ROW, BUILDINGS / BUILDINGS_PER_ROW),
    ];
    Ok(LevelObject::new(0, Placement::at(spot).with_rotation(random_yaw(random)).validated()?))
}

/// A point in the open air of one of a building's rooms, in its own space.
fn in_a_room([low, high]: [f32; 2], random: &mut Random) -> [f32; 3] {
    let [x, z] = [(); 2].map(|()| BAYS[random.below(BAYS.len())] + random.between(-1.6, 1.6));
    [x, FLOORS[random.below(FLOORS.len())] + random.between(low, high), z]
}

fn grenade(building: Placement, random: &mut Random) -> Query {
    let center = building.to_world(in_a_room([0.1, 1.2], random));
    Query::radial(center, 1.0, 4.0).with_damage(2000.0).with_penetration(0.15)
}

/// Fired from the height of a shoulder in a room, in any direction that is about level.
fn shot(building: Placement, random: &mut Random) -> Query {
    let [x, y, z] = in_a_room([1.2, 1.6], random);
    let [across, along] = [random.between(0.01, 1.0), random.between(-1.0, 1.0)];
    let side = [-1.0, 1.0][random.below(2)];
    let stretch = 30.0 / (across * across + along * along).sqrt();
    let end = [x + side * across * stretch, y + random.between(-3.0, 3.0), z + along * stretch];
    let (a, b) = (building.to_world([x, y, z]), building.to_world(end));
    Query::shot(a, b, 0.1).with_damage(100.0)
}
