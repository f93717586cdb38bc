use rapier3d::prelude::glamx::vec3;
use rapier3d::prelude::*;
use shockfront::{Backend, Engine, Event, ObjectId, RubblePiece};

use super::script::blast_columns;
use super::{BUILDING, Level, Street};
use crate::game::{Game, RATE};

fn engine() -> Engine {
    Engine::new(Backend::Cpu).unwrap()
}

/// Where each fragment of a body began in its graph, and where it is in the world.
fn fragments(game: &Game) -> impl Iterator<Item = (Vector, Vector)> {
    game.bodies.iter().flat_map(|(_, body)| {
        let homes = game.world.scene().graph(body.graph).unwrap().fragments();
        let homes = body.contents.fragments().iter().map(|&id| Vector::from(homes[id as usize]));
        let pose = game.physics.bodies[body.handle].position();
        homes.map(|home| (home, pose.transform_point(home)))
    })
}

/// How many are left of the building's fragments above its ground floor, and how far they have
/// fallen on average.
fn upper_storeys(game: &Game) -> (usize, f32) {
    let upper = fragments(game).filter(|(home, _)| home.y > 3.0);
    let falls: Vec<f32> = upper.map(|(home, now)| home.y - now.y).collect();
    (falls.len(), falls.iter().sum::<f32>() / falls.len() as f32)
}

/// Steps until its stress is solved, and gives its utilisation.
fn settle(game: &mut Game, building: ObjectId) -> f32 {
    (0..RATE / 2).for_each(|_| game.step().unwrap());
    assert!(game.world.is_at_rest());
    game.world.utilisation(building).unwrap().unwrap()
}

#[test]
fn the_building_stands_survives_losing_a_column_and_falls_in_a_heap_without_its_ground_floor() {
    let (game, models) = (Game::new(engine()).unwrap(), Default::default());
    let mut street = Street { level: Level::Terrace, game, models };
    street.add_buildings(&[(BUILDING, 3)]).unwrap();
    let mut game = street.game;
    let (building, intact) = (game.bodies.iter().next().unwrap().0, upper_storeys(&game));
    let utilisation = settle(&mut game, building);
    assert!(0.0 < utilisation && utilisation < 1.0, "{utilisation}");
    assert_eq!(game.world.piece_count(), 0);

    let is_in_corner =
        |home: Vector| (home - vec3(4.0, 1.4, 4.0)).abs().cmplt(vec3(0.2, 1.4, 0.2)).all();
    let graph = game.world.scene().graph(game.world.scene().graph_of(building).unwrap()).unwrap();
    let column = (0..).zip(graph.fragments()).filter(|&(_, &home)| is_in_corner(home.into()));
    let column: Vec<u32> = column.map(|(id, _)| id).collect();
    assert_eq!(column.len(), 8);
    column.into_iter().for_each(|id| game.world.remove_fragment(building, id).unwrap());
    let weakened = settle(&mut game, building);
    assert!(weakened != utilisation && weakened < 1.0, "{weakened}");
    assert_eq!(upper_storeys(&game), intact);

    let mut overloads = 0;
    for step in 0..u64::from(8 * RATE) {
        blast_columns(&mut game, BUILDING, step, 3);
        game.step().unwrap();
        let is_overload = |event: &&Event| matches!(event, Event::BondOverloaded { .. });
        overloads += game.world.events().iter().filter(is_overload).count();
    }
    let (left, fall) = upper_storeys(&game);
    assert!(overloads > 0, "its weight does some of the work");
    assert!(left < intact.0 / 3 && fall > 3.0, "{left} are in bodies, {fall} lower");

    let rubble = Vec::from_iter(game.world.rubble().unwrap().unwrap().pieces());
    let is_in_heap = |piece: &&RubblePiece| {
        piece.at_rest && (Vector::from(piece.position) - BUILDING).abs().max_element() < 8.0
    };
    let heaped = rubble.iter().filter(is_in_heap).count();
    assert!(heaped > intact.0 * 2 / 3, "{heaped} of {} lie where it stood", rubble.len());
}

#[test]
fn the_street_stands_until_it_is_attacked() {
    let mut game = Street::new(Level::Yard, engine()).unwrap().game;
    for _ in 0..2 * RATE {
        game.step().unwrap();
        assert_eq!(game.world.events(), []);
    }
    assert_eq!(game.world.links().count(), 2);
}

#[test]
fn the_script_spares_the_crate_in_cover_and_snaps_the_hangers_one_at_a_time() {
    let mut street = Street::new(Level::Yard, engine()).unwrap();
    let near =
        |game: &Game, at: Vector| fragments(game).filter(|(_, now)| now.distance(at) < 0.5).count();
    let crates = [vec3(-2.5, 0.45, 4.6), vec3(1.3, 0.45, 4.2)];
    let before = crates.map(|at| near(&street.game, at));
    assert!(before[0] > 0 && before[1] > 0);

    // The tower then falls beside them.
    (0..200).for_each(|_| street.step().unwrap());
    assert_eq!(crates.map(|at| near(&street.game, at)), [before[0], 0]);

    let mut holding = Vec::new();
    while holding.last() != Some(&0) && street.game.world.frame() < u64::from(6 * RATE) {
        street.step().unwrap();
        holding.push(street.game.world.links().count());
    }
    holding.dedup();
    assert_eq!(holding, [2, 1, 0]);
}
