//! Cover, shots, rays and crushing in a world.

use shockfront::{
    Backend, Cause, Error, Event, Hitbox, Limits, Material, ObjectId, Placement, Query, Ray,
    Removal, Scene, World,
};

use crate::support::{engine, scenes};
use crate::{broken_bonds, cubes, cut, splits, world_of};

/// Five cubes as a wall, and behind its middle at z = 3 a bond that has no solids.
fn wall_and_target() -> (World, ObjectId, ObjectId) {
    let (mut world, wall) = world_of(cubes(5));
    let pair = world.add_graph(scenes::chain(2)).unwrap();
    let target = world.add_object(pair, Placement::at([1.5, 0.0, 3.0])).unwrap();
    (world, wall, target)
}

/// In front of the wall's middle.
fn grenade() -> Query {
    Query::radial([2.0, 0.0, -1.0], 9.0, 9.0).with_penetration(2.0)
}

/// What the grenade leaves of its severity behind the wall.
fn left(world: &mut World, target: ObjectId) -> f32 {
    (world.evaluate(&[grenade()]).unwrap().reach(0, target).severity(0) * 1000.0).round() / 1000.0
}

fn crushed(world: &World) -> Vec<(ObjectId, u32)> {
    let removed = world.changes().removed_fragments().iter();
    removed
        .filter(|own| own.cause == Removal::Crushed)
        .map(|own| (own.object, own.fragment))
        .collect()
}

#[test]
fn the_narrowest_resistance_shields_also_in_pieces_saves_rollbacks_and_scenes() {
    let (mut world, wall, target) = wall_and_target();
    let of = |resistance| Material::default().with_resistance(resistance);
    assert_eq!(left(&mut world, target), 0.5);
    let mut moments = Vec::new();
    for (level, expected) in [0.25, 0.875, 0.75, 0.75].into_iter().enumerate() {
        match level {
            0 => world.set_material(of(1.5)).unwrap(),
            1 => world.set_graph_material(world.scene().graph_of(wall).unwrap(), of(0.25)).unwrap(),
            2 => world.set_object_material(wall, of(0.5)).unwrap(),
            _ => assert_eq!(cut(&mut world, wall, &[1, 2])[0].pieces.len(), 2),
        }
        assert_eq!(left(&mut world, target), expected);
        let mut copy = World::from_scene(engine(Backend::Cpu), world.scene().clone());
        assert_eq!(left(&mut copy, target), expected);
        moments.push((world.snapshot().unwrap(), [world.save(), copy.save()], expected));
    }
    for (snapshot, saves, expected) in moments {
        world.restore(&snapshot);
        assert_eq!(left(&mut world, target), expected);
        for save in saves {
            world.load(&save.unwrap()).unwrap();
            assert_eq!(left(&mut world, target), expected);
        }
    }
}

#[test]
fn a_hole_lets_the_next_blast_through_but_not_the_one_that_made_it() {
    let (mut world, wall, target) = wall_and_target();
    world.set_object_material(wall, Material::toughness(f32::INFINITY).with_crush(50.0)).unwrap();
    let charge = Query::radial([2.0, 0.0, -0.6], 0.3, 0.4).with_fragments().with_damage(50.0);
    let blast = grenade().with_penetration(0.9).with_damage(20.0);
    assert_eq!(broken_bonds(world.step(&[charge, blast]).unwrap()), [1, 2]);
    assert_eq!((crushed(&world), world.damage(target, 0)), (vec![(wall, 2)], Ok(Some(0.0))));
    assert_eq!(splits(world.events())[0].pieces[0].island.fragments(), [3, 4]);
    assert!(world.changes().breaks().iter().all(|own| own.cause == Cause::FragmentRemoved));
    assert_eq!(world.step(&[blast]).unwrap()[0], Event::BondBroken { object: target, bond: 0 });
}

#[test]
fn a_hitbox_has_the_cover_from_before_a_step_in_flight_and_after_a_load() {
    let (mut world, wall, _) = wall_and_target();
    world.set_object_material(wall, Material::toughness(f32::INFINITY).with_crush(50.0)).unwrap();
    let left = |world: &mut World| {
        let found = world.exposures(&[grenade()], &[Hitbox::point([2.0, 0.0, 3.0])]).unwrap();
        (found[0].severity * 1000.0).round() / 1000.0
    };
    let charge = Query::radial([2.0, 0.0, -0.6], 0.2, 0.2).with_fragments().with_damage(50.0);
    let save = world.save().unwrap();
    for _ in 0..2 {
        world.submit_step(&[charge]).unwrap();
        assert_eq!(left(&mut world), 0.5);
        world.finish_step().unwrap();
        assert_eq!((crushed(&world), left(&mut world)), (vec![(wall, 2)], 1.0));
        world.load(&save).unwrap();
    }
}

#[test]
fn a_step_deals_a_blast_from_where_it_comes_out_of_a_solid() {
    for backend in [Backend::Cpu, Backend::Reference] {
        let (world, _, target) = wall_and_target();
        let mut world = World::from_scene(engine(backend), world.scene().clone());
        // The bond is 2.52 from where the blast is, and within its radius of the wall's face.
        let sunk = Query::radial([2.0, 0.0, 0.48], 2.505, 2.505).with_penetration(0.1);
        let breaks = world.step(&[sunk.with_damage(10.0)]).unwrap().breaks();
        assert_eq!(
            Vec::from_iter(breaks.iter().map(|it| (it.object, it.cause))),
            [(target, Cause::Query(0))]
        );
    }
}

#[test]
fn a_moved_piece_shields_where_it_now_is() {
    let (mut world, wall, target) = wall_and_target();
    assert_eq!(left(&mut world, target), 0.5);
    let pieces = &cut(&mut world, wall, &[1, 2])[0].pieces;
    let [middle, end] = [0, 1].map(|at| pieces[at].object.unwrap());
    assert_eq!(left(&mut world, target), 0.5);
    world.move_object(middle, Placement::at([0.0, 9.0, 0.0])).unwrap();
    assert_eq!(left(&mut world, target), 1.0);
    world.move_object(end, Placement::at([-2.0, 0.0, 1.5])).unwrap();
    assert_eq!(left(&mut world, target), 0.5);
    let hit = world.cast_rays(&[Ray::new([2.0, 0.0, -1.0], [2.0, 0.0, 9.0])]).unwrap()[0].unwrap();
    assert_eq!((hit.object, hit.fragment), (end, 4));
    assert_eq!(hit.material, Material::toughness(10.0));
}

#[test]
fn the_cause_of_a_break_and_the_size_of_a_crack_allow_for_cover_and_shots() {
    let (mut world, wall, target) = wall_and_target();
    let beside = Query::radial([2.0, 0.0, 3.0], 0.1, 0.1);
    let cracks = world.step(&[grenade().on_object(target).with_damage(4.0)]).unwrap().cracks();
    assert!(cracks.len() == 1 && (cracks[0].dealt - 2.0).abs() < 1e-3, "{cracks:?}");
    let shot = Query::shot([0.0, 0.0, -5.0], [0.0, 0.0, 5.0], 1.0).with_damage(10.0);
    let batch = [grenade().on_object(target).with_damage(8.0), beside.with_damage(5.0), shot];
    let breaks = world.step(&batch).unwrap().breaks();
    let causes = Vec::from_iter(breaks.iter().map(|own| (own.object, own.cause)));
    assert_eq!(causes, [(wall, Cause::Query(2)), (target, Cause::Query(1))]);
}

#[test]
fn a_shot_shatters_glass_and_stops_in_concrete() {
    let glass = Material::default().with_resistance(0.1).with_crush(5.0).with_id(1);
    let graph = cubes(3).with_fragment_materials([Some(glass), None, Some(glass)]).unwrap();
    let (mut world, row) = world_of(graph);
    world.set_object_material(row, Material::toughness(99.0).with_id(2)).unwrap();
    let shot = Query::shot([-5.0, 0.0, 0.0], [5.0, 0.0, 0.0], 0.6).with_damage(5.0);
    let paths = world.step(&[shot]).unwrap().shots().to_vec();
    let ids = Vec::from_iter(paths[0].entries.iter().map(|own| (own.fragment, own.material.id)));
    assert_eq!(ids, [(0, Some(1)), (1, Some(2))]);
    assert!((paths[0].stop.unwrap().point[0] - 1.0).abs() < 1e-3, "{paths:?}");
    assert_eq!(crushed(&world), [(row, 0)]);
    assert_eq!(world.step(&[]).unwrap().shots(), []);
}

#[test]
fn only_one_hard_hit_on_fragments_crushes_and_it_spares_neither_anchors_nor_lone_pieces() {
    let (mut world, row) = world_of(cubes(2).with_anchors([0]).unwrap());
    world.set_object_material(row, Material::default().with_crush(4.0)).unwrap();
    let lone = cut(&mut world, row, &[0])[0].pieces[0].object.unwrap();
    let blast = Query::radial([0.0; 3], 9.0, 9.0);
    let weak = blast.with_fragments().with_damage(3.9);
    assert_eq!(world.step(&[weak, weak, blast.with_damage(99.0).with_impulse(1.0)]).unwrap(), []);
    world.step(&[weak.with_damage(4.0)]).unwrap();
    assert_eq!(crushed(&world), [(row, 0), (lone, 1)]);
    assert_eq!((world.scene().object_count(), world.piece_count()), (0, 0));
}

#[test]
fn solids_and_their_points_count_against_the_limits_also_in_a_save() {
    let save = world_of(cubes(4)).0.save().unwrap();
    for (name, solids, points, limit) in [("solids", 3, 99, 3), ("solid_points", 99, 31, 31)] {
        let mut limits = Limits::default();
        (limits.solids, limits.solid_points) = (solids, points);
        let mut world = World::from_scene(engine(Backend::Cpu), Scene::with_limits(limits));
        let first = world.add_graph(cubes(3)).unwrap();
        assert_eq!(world.add_graph(cubes(1)), Err(Error::Limit { name, limit }));
        assert_eq!(world.load(&save), Err(Error::Limit { name, limit }));
        world.remove_graph(first).unwrap();
        world.add_graph(cubes(3)).unwrap();
    }
}
