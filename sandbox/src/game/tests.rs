use rapier3d::prelude::*;
use shockfront::author::{Cell, Fracture, Fractured};
use shockfront::{Backend, Budget, Engine, Event, Graph, Joint, LinkId, Material, ObjectId};

use super::{Game, RATE};

const DENSITY: f32 = 2000.0;

fn engine() -> Engine {
    Engine::new(Backend::Cpu).unwrap()
}

/// A game in which every piece is a body, however small.
fn without_rubble() -> Game {
    let mut game = Game::new(engine()).unwrap();
    game.world.set_budget(Budget::default()).unwrap();
    game
}

/// With no threshold, any damage at all would show.
fn add(game: &mut Game, model: &Fractured, at: [f32; 3]) -> ObjectId {
    let graph =
        game.add_model(model.graph(), Material::toughness(1250.0).with_density(DENSITY)).unwrap();
    game.add_object(graph, Pose::from_translation(at.into())).unwrap()
}

fn game_of(model: &Fractured, at: [f32; 3]) -> (Game, ObjectId) {
    let mut game = without_rubble();
    let object = add(&mut game, model, at);
    (game, object)
}

/// A cube of 1 m.
fn block() -> Fractured {
    Fracture::cuboid([0.5; 3]).with_pieces(20).build().unwrap()
}

fn anchored(half_extents: [f32; 3]) -> Fractured {
    let model = Fracture::cuboid(half_extents).with_pieces(80).build().unwrap();
    model.with_anchors_below(-half_extents[1]).unwrap()
}

/// Each event, after its frame.
fn play(game: &mut Game, steps: u32) -> Vec<(u64, Event)> {
    let mut events = Vec::new();
    for _ in 0..steps {
        game.step().unwrap();
        events.extend(game.world.events().iter().map(|event| (game.world.frame(), event.clone())));
    }
    events
}

fn body(game: &Game, object: ObjectId) -> &RigidBody {
    &game.physics.bodies[game.bodies.handle(object)]
}

fn loose(game: &Game) -> Vec<ObjectId> {
    let is_loose = |&id: &ObjectId| !game.world.contents(id).unwrap().anchored;
    game.bodies.iter().map(|(id, _)| id).filter(is_loose).collect()
}

#[track_caller]
fn assert_close(actual: f32, expected: f32, share: f32) {
    assert!((actual - expected).abs() <= share * expected, "{actual} is not {expected}");
}

#[test]
fn pieces_have_the_mass_and_centre_of_their_shapes() {
    let (mut game, wall) = game_of(&anchored([2.0, 1.5, 0.2]), [3.0, 1.5, 0.0]);
    game.blast(Vector::new(3.0, 1.2, -0.8), 1.8);
    play(&mut game, 1);
    assert!(body(&game, wall).is_fixed() && loose(&game).len() > 5);

    for piece in loose(&game) {
        let (body, contents) = (body(&game, piece), game.world.contents(piece).unwrap());
        let measured = game.physics.colliders[body.colliders()[0]].shape().mass_properties(DENSITY);
        // A loose piece's hulls are drawn in a little.
        assert!((0.85..1.0).contains(&(measured.mass() / body.mass())));
        let center = game.world.scene().placement(piece).unwrap().to_world(contents.center_of_mass);
        assert!(body.center_of_mass().distance(center.into()) < 1e-3);
    }
    let forwards: f32 = loose(&game).iter().map(|&piece| body(&game, piece).linvel().z).sum();
    assert!(forwards > 5.0, "the blast pushes from behind");
}

#[test]
fn a_graph_with_no_colliders_is_refused_and_leaves_no_object() {
    let mut game = Game::new(engine()).unwrap();
    let bare = Graph::new([[0.0; 3]], []).unwrap();
    assert!(game.add_model(&bare, Material::BRICK).is_err());
    let graph = game.world.add_graph(bare).unwrap();
    assert!(game.add_object(graph, Pose::IDENTITY).is_err());
    assert_eq!(game.world.scene().objects().count(), 0);
}

#[test]
fn a_spinning_body_hands_its_motion_to_its_pieces() {
    let (mut game, object) = game_of(&block(), [0.0, 10.0, 0.0]);
    let (velocity, spin) = (Vector::new(4.0, 1.0, 0.0), Vector::new(0.0, 3.0, 5.0));
    let whole = &mut game.physics.bodies[game.bodies.handle(object)];
    whole.set_linvel(velocity, true);
    whole.set_angvel(spin, true);
    let (mass, center) = (whole.mass(), whole.center_of_mass());

    let shatter = shockfront::Query::radial(center, 2.0, 3.0).with_damage(1250.0);
    game.world.step(&[shatter]).unwrap();
    game.bodies.follow(&game.world, &mut game.physics).unwrap();

    assert_eq!(loose(&game).len(), 20);
    let mut momentum = Vector::ZERO;
    for piece in loose(&game).into_iter().map(|piece| body(&game, piece)) {
        let expected = velocity + spin.cross(piece.center_of_mass() - center);
        assert!(piece.linvel().distance(expected) < 1e-2 && piece.angvel() == spin);
        momentum += piece.linvel() * piece.mass();
    }
    assert!((momentum / mass).distance(velocity) < 1e-3);
}

#[test]
fn a_cut_tower_falls_and_its_top_is_hit_again_where_it_lands() {
    let (mut game, tower) = game_of(&anchored([0.5, 2.5, 0.5]), [0.0, 2.5, 0.0]);
    // Too tough for the fall, but not for a weapon.
    let material = Material::toughness(600.0).with_threshold(6400.0).with_resistance(0.1);
    game.world.set_object_material(tower, material).unwrap();
    game.slash(Vector::Y * 1.5, Vector::Z, Vector::X * 3.0);
    play(&mut game, 5 * RATE);

    let by_mass =
        |a: &ObjectId, b: &ObjectId| body(&game, *a).mass().total_cmp(&body(&game, *b).mass());
    let top = loose(&game).into_iter().max_by(by_mass).unwrap();
    let (landed, mass) = (body(&game, top).center_of_mass(), body(&game, top).mass());
    assert!(body(&game, tower).is_fixed() && mass > 2.0 * DENSITY);
    assert!(landed.x > 1.5 && landed.y < 1.3, "it lies at {landed}");

    game.blast(Vector::Y * 4.0, 1.5);
    assert_eq!(play(&mut game, 1), [], "nothing is left where it stood");
    game.blast(landed, 1.5);
    let events = play(&mut game, 1);
    assert!(
        events.iter().filter_map(|(_, event)| event.as_split()).any(|split| split.object == top)
    );
}

#[test]
fn a_ball_goes_through_a_wall_and_leaves_it_standing() {
    let (mut game, wall) = game_of(&anchored([3.0, 2.0, 0.2]), [0.0, 2.0, 0.0]);
    game.shoot(Vector::new(0.0, 2.0, 6.0), Vector::new(0.0, 2.0, 0.0));
    play(&mut game, RATE / 2);
    assert!(game.physics.bodies[game.weapons.balls[0]].translation().z < -2.0);
    assert!(loose(&game).iter().any(|&piece| body(&game, piece).center_of_mass().z < -1.0));
    assert!(game.world.contents(wall).unwrap().fragments().len() > 40);
}

#[test]
fn a_ball_that_leaves_the_ground_is_removed() {
    let mut game = Game::new(engine()).unwrap();
    game.shoot(Vector::new(195.0, 1.0, 0.0), Vector::new(210.0, 0.0, 0.0));
    play(&mut game, 2 * RATE);
    assert_eq!((game.weapons.balls.len(), game.physics.bodies.len()), (0, 1));
}

#[test]
fn weapons_fired_during_a_step_act_in_the_next() {
    let outcome = |is_fired_early: bool| {
        let (mut game, _) = game_of(&anchored([2.0, 1.5, 0.2]), [0.0, 1.5, 0.0]);
        let fire = |game: &mut Game| {
            game.blast(Vector::new(1.0, 1.2, -0.5), 1.5);
            game.slash(Vector::new(-1.0, 2.0, 0.0), Vector::X * 1.5, Vector::Z);
        };
        game.start_step().unwrap();
        if is_fired_early {
            fire(&mut game);
            assert!(game.start_step().is_err());
        }
        while !game.poll_step() {
            std::thread::yield_now();
        }
        game.finish_step().unwrap();
        if !is_fired_early {
            fire(&mut game);
        }
        play(&mut game, RATE / 3)
    };
    let events = outcome(true);
    assert!(!events.is_empty() && events == outcome(false));
}

#[test]
fn a_hard_landing_breaks_a_block() {
    let (mut game, _) = game_of(&block(), [0.0, 5.0, 0.0]);
    assert_eq!(play(&mut game, RATE * 9 / 10), [], "it is still falling");
    play(&mut game, RATE / 2);
    assert!(game.world.piece_count() > 0);
}

#[test]
fn a_block_at_rest_is_frozen_until_a_blast_throws_it() {
    let mut game = without_rubble();
    let cube = add_cube(&mut game, 0.3, Material::STEEL, Vector::Y * 0.3);
    play(&mut game, RATE);
    assert!(body(&game, cube).is_fixed());
    game.blast(Vector::new(-1.0, 0.3, 0.0), 3.0);
    play(&mut game, 1);
    assert!(body(&game, cube).linvel().x > 0.1);
}

#[test]
fn a_heavy_load_set_down_gently_does_no_damage() {
    let (mut game, object) = game_of(&block(), [0.0, 0.55, 0.0]);
    let slab = Fracture::cuboid([1.5, 0.5, 1.5]).with_pieces(4).build().unwrap();
    let slab = add(&mut game, &slab, [0.0, 1.6, 0.0]);
    assert_eq!(play(&mut game, 2 * RATE), []);

    assert_close(body(&game, slab).center_of_mass().y, 1.5, 0.05);
    for bond in 0..block().graph().bonds().len() as u32 {
        assert_eq!(game.world.damage(object, bond), Ok(Some(0.0)));
    }
}

const WEIGHT: f32 = 200.0 * 9.81;

/// A plank of 200 kg under a fixed beam. The ratings are shares of its weight.
fn hung_plank(ratings: [f32; 2]) -> (Game, ObjectId, [LinkId; 2]) {
    let (mut game, beam) = game_of(&anchored([1.5, 0.2, 0.2]), [0.0, 9.2, 0.0]);
    let plank = Fractured::brick_wall([1.0, 0.05, 0.25], [0.5, 0.1, 0.5]).unwrap();
    let plank = add(&mut game, &plank, [0.0, 7.0, 0.0]);
    let links = [(-0.9, ratings[0]), (0.9, ratings[1])].map(|(x, rating)| {
        let ends = [(beam, Vector::new(x, 9.0, 0.0)), (plank, Vector::new(x, 7.05, 0.0))];
        game.add_hanger(ends, 0.0, rating * WEIGHT).unwrap()
    });
    (game, plank, links)
}

#[test]
fn two_hangers_each_report_half_the_weight() {
    let (mut game, _, _) = hung_plank([0.8, 0.8]);
    assert_eq!(play(&mut game, 2 * RATE), []);
    for hanger in &game.hangers {
        assert_close(hanger.force(&game.physics).unwrap(), WEIGHT / 2.0, 0.02);
    }
}

#[test]
fn a_hanger_reports_the_same_when_its_load_or_a_body_on_that_takes_more_substeps() {
    for is_on_the_plank in [false, true] {
        let (mut game, plank, _) = hung_plank([0.8, 0.8]);
        let pebble = RigidBodyBuilder::dynamic().translation(Vector::new(0.2, 7.1, 0.0));
        let (pebble, _) = game.physics.insert(pebble, ColliderBuilder::cuboid(0.05, 0.05, 0.05));
        let eager = if is_on_the_plank { pebble } else { game.bodies.handle(plank) };
        game.physics.bodies[eager].set_additional_solver_iterations(8);
        play(&mut game, 2 * RATE);
        for hanger in &game.hangers {
            assert_close(hanger.force(&game.physics).unwrap(), WEIGHT / 2.0, 0.02);
        }
    }
}

#[test]
fn the_weaker_hanger_snaps_and_then_the_other() {
    let (mut game, plank, [strong, weak]) = hung_plank([0.8, 0.45]);
    let snaps = play(&mut game, 2 * RATE).into_iter().filter_map(|(frame, event)| match event {
        Event::JointBroken { joint: Joint::Link(link), force } => {
            Some((frame, link, force / WEIGHT))
        }
        _ => None,
    });
    let [first, second] = snaps.collect::<Vec<_>>()[..] else { panic!("two should snap") };
    assert_eq!([first.1, second.1], [weak, strong]);
    assert!(first.0 < second.0 && first.2 < 0.6 && second.2 > 0.8, "{first:?}, {second:?}");
    assert!(body(&game, plank).center_of_mass().y < 5.0);
}

#[test]
fn each_hanger_keeps_its_half_of_a_cut_plank() {
    let (mut game, plank, links) = hung_plank([9.0, 9.0]);
    game.world.sever(plank, 1).unwrap();
    play(&mut game, 2 * RATE);
    let halves = links.map(|link| game.world.link(link).unwrap().b.unwrap().object);
    assert_ne!(halves[0], halves[1]);
    assert!(halves.iter().all(|&half| body(&game, half).center_of_mass().y > 6.0));
}

#[test]
fn a_blast_throws_a_block_unless_a_wall_shields_it() {
    let barrier =
        Fractured::from_cells([Cell::cuboid([-0.6, 0.0, -2.0], [0.6, 2.0, 2.0]).unwrap()]);
    let (mut game, _) =
        game_of(&barrier.unwrap().with_anchors_below(0.0).unwrap(), [-1.0, 0.0, 0.0]);
    let [hidden, exposed] = [-2.2, 2.2].map(|x| add(&mut game, &block(), [x, 0.5, 0.0]));
    let graph = game.world.scene().graph_of(exposed).unwrap();
    game.world.set_graph_material(graph, Material::default().with_density(500.0)).unwrap();
    game.blast(Vector::Y * 0.5, 3.0);
    assert_eq!(play(&mut game, 1), []);
    assert!(body(&game, exposed).linvel().x > 1.0, "{}", body(&game, exposed).linvel());
    assert!(body(&game, hidden).linvel().x.abs() < 0.01);
}

/// A loose cube of one fragment.
fn add_cube(game: &mut Game, half_side: f32, material: Material, at: Vector) -> ObjectId {
    let cube = Fractured::from_cells([Cell::cuboid([-half_side; 3], [half_side; 3]).unwrap()]);
    let graph = game.add_model(cube.unwrap().graph(), material).unwrap();
    game.add_object(graph, Pose::from_translation(at)).unwrap()
}

#[test]
fn a_crushed_fragment_leaves_no_collider_and_an_emptied_object_no_body() {
    let (mut game, object) = game_of(&block(), [5.0, 0.5, 0.0]);
    add_cube(&mut game, 0.2, Material::BRICK, Vector::Y * 0.2);
    game.world.remove_fragment(object, 3).unwrap();
    game.shoot(Vector::new(0.0, 0.35, 3.0), Vector::Y * 0.35);
    play(&mut game, RATE / 5);
    assert_eq!(loose(&game), [object]);
    let collider = &game.physics.colliders[body(&game, object).colliders()[0]];
    assert_eq!(collider.shape().as_compound().unwrap().shapes().len(), 19);
}

#[test]
fn a_falling_load_crushes_a_weak_block_and_not_a_strong_one_whatever_the_time_step() {
    for rate in [30, 60, 480] {
        for (compression, is_crushed) in [(3e5, true), (15e5, false)] {
            let mut game = Game::new(engine()).unwrap();
            game.physics.integration_parameters.dt = 1.0 / rate as f32;
            game.world.set_time_step(1.0 / rate as f32).unwrap();
            let brick = Material::BRICK.with_compression(compression);
            let block = add_cube(&mut game, 0.3, brick, Vector::Y * 0.3);
            add_cube(&mut game, 0.4, Material::STEEL, Vector::Y * 2.0);
            play(&mut game, rate);
            assert_eq!(!game.world.scene().contains(block), is_crushed, "{compression} at {rate}");
        }
    }
}

#[test]
fn small_pieces_get_no_body_and_stay_as_rubble() {
    let mut game = Game::new(engine()).unwrap();
    add(&mut game, &anchored([2.0, 1.5, 0.2]), [0.0, 1.5, 0.0]);
    game.blast(Vector::new(0.0, 2.2, -0.8), 1.8);
    play(&mut game, 1);
    let thrown = game.world.rubble_slots().unwrap().count();
    assert!(thrown > 5 && loose(&game).is_empty());
    play(&mut game, 8 * RATE);
    let rubble = game.world.rubble().unwrap().unwrap();
    assert_eq!(rubble.pieces().filter(|piece| piece.at_rest).count(), thrown);
}

#[test]
fn a_falling_slab_breaks_over_a_beam_by_its_load_alone() {
    let mut game = without_rubble();
    let beam = add_cube(&mut game, 0.3, Material::STEEL, Vector::Y * 0.3);
    let slab = Fractured::brick_wall([3.0, 0.1, 0.25], [0.5, 0.2, 0.5]).unwrap();
    let unharmed = Material::CONCRETE.with_threshold(1e9);
    let graph = game.add_model(slab.graph(), unharmed).unwrap();
    game.add_object(graph, Pose::from_translation(Vector::Y * 1.7)).unwrap();
    let events = play(&mut game, RATE * 2 / 3);
    let first = events.iter().find_map(|(_, event)| match *event {
        Event::BondOverloaded { bond, .. } => Some(slab.graph().bonds()[bond as usize]),
        _ => None,
    });
    assert!(first.unwrap().centroid[0].abs() < 0.6, "it breaks over the beam");
    assert!(loose(&game).len() > 2 && loose(&game).contains(&beam));
}
