//! The contact rules and the merged colliders, fed by hand. The sandbox and the Bevy plugin try them
//! with real solvers.

use shockfront::author::{Cell, Fracture, Fractured};
use shockfront::physics::{Body, BodyKind, Colliders, Contact, Contacts, Outcome, Side, Velocity};
use shockfront::{Graph, Material, ObjectId, Placement, Query, World};

#[allow(dead_code, reason = "its `main` is not run")]
#[path = "../../examples/building.rs"]
mod building;

const GROUND: Body = Body {
    id: 0,
    kind: BodyKind::Fixed,
    can_freeze: false,
    mass: 0.0,
    center: [0.0; 3],
    before: moving([0.0; 3]),
    after: moving([0.0; 3]),
};

const fn moving(linear: [f32; 3]) -> Velocity {
    Velocity { linear, angular: [0.0; 3] }
}

fn dynamic(id: u64, mass: f32, before: [f32; 3]) -> Body {
    Body { id, kind: BodyKind::Dynamic, mass, before: moving(before), ..GROUND }
}

fn touch(
    sides: [(u32, Option<ObjectId>); 2],
    point: [f32; 3],
    normal: [f32; 3],
    impulse: f32,
) -> Contact {
    Contact {
        sides: sides.map(|(body, object)| Side { body, object, point }),
        manifold: 0,
        normal,
        impulse,
    }
}

fn world_with(graph: &Graph, material: Material, rate: u32) -> (World, ObjectId) {
    let (mut world, object) = crate::world_of(graph.clone());
    world.set_material(material).unwrap();
    world.set_gravity(Some([0.0, -9.81, 0.0])).unwrap();
    world.set_time_step(1.0 / rate as f32).unwrap();
    (world, object)
}

fn wall(thickness: f32) -> Graph {
    let wall = Fracture::cuboid([3.0, 1.5, thickness / 2.0]).with_pieces(120).build().unwrap();
    wall.with_anchors_below(-1.5).unwrap().graph().clone()
}

/// The solver has stopped a car of 1,500 kg, whose front is 1.8 by 1.2 m.
fn crash(world: &mut World, wall: ObjectId, thickness: f32) -> Outcome {
    let corners = [[-0.9, -1.3], [0.9, -1.3], [0.9, -0.1], [-0.9, -0.1]];
    let sides = [(0, Some(wall)), (1, None)];
    let contacts =
        corners.map(|[x, y]| touch(sides, [x, y, thickness / 2.0], [0.0, 0.0, 1.0], 7500.0));
    let bodies = [GROUND, dynamic(1, 1500.0, [0.0, 0.0, -20.0])];
    Contacts::default().resolve(world, &bodies, &contacts).unwrap().clone()
}

#[test]
fn a_car_goes_through_glass_almost_unslowed_and_through_brick_slowly_and_stops_at_concrete() {
    let cases = [
        (Material::GLASS, 0.006, 19.0..20.0),
        (Material::BRICK, 0.2, 4.0..12.0),
        (Material::CONCRETE, 0.6, 0.0..0.1),
    ];
    for (material, thickness, speeds) in cases {
        for rate in [30, 240] {
            let (mut world, object) = world_with(&wall(thickness), material, rate);
            let outcome = crash(&mut world, object, thickness);
            let speed = outcome.velocities.first().map_or(0.0, |it| -it.velocity.linear[2]);
            assert!(speeds.contains(&speed), "{speed} m/s through {thickness} m");
            assert_eq!(outcome.impacts[0].broke_through, speed > 0.0);
            assert_eq!(outcome.impacts[0].material_ids, [material.id, None]);

            let changes = world.step(&outcome.queries).unwrap();
            let thrown: f32 = changes.pushes().iter().map(|push| -push.linear[2]).sum();
            assert!(
                thrown + 1500.0 * speed <= 30_000.0 && (thrown > 0.0) == (speed > 0.0),
                "{thrown}"
            );
            let is_open = |[x, y]: [f32; 2]| {
                let shot = Query::shot([x, y, 1.0], [x, y, -1.0], 10.0).on_object(object);
                world.evaluate(&[shot]).unwrap().fragments().next().is_none()
            };
            let open = [[-0.85, -1.25], [0.0, -0.7], [0.85, -0.15], [2.8, -1.4]].map(is_open);
            if speed > 0.0 {
                assert_eq!(open, [true, true, true, false]);
            }
        }
    }
}

#[test]
fn nothing_breaks_through_what_is_invulnerable() {
    let (mut world, object) = world_with(&wall(0.006), Material::GLASS, 60);
    world.set_invulnerable(object, true).unwrap();
    let outcome = crash(&mut world, object, 0.006);
    assert!(outcome.velocities.is_empty() && world.step(&outcome.queries).unwrap().is_empty());
}

fn cube() -> Graph {
    Fractured::from_cells([Cell::cuboid([-0.5; 3], [0.5; 3]).unwrap()]).unwrap().graph().clone()
}

#[test]
fn a_blow_crushes_by_its_impulse_and_a_weight_by_its_force_whatever_the_time_step() {
    for rate in [30, 60, 480] {
        let is_crushed = |impulse: f32, steps: u32| {
            let (mut world, block) =
                world_with(&cube(), Material::default().with_compression(1e5), rate);
            let contact =
                touch([(0, Some(block)), (1, None)], [0.0, 0.5, 0.0], [0.0, 1.0, 0.0], impulse);
            let mut contacts = Contacts::default();
            for _ in 0..steps {
                contacts
                    .resolve(&mut world, &[GROUND, dynamic(1, 1e4, [0.0; 3])], &[contact])
                    .unwrap();
                world.step(&[]).unwrap();
            }
            !world.scene().contains(block)
        };
        assert_eq!([9e3, 11e3].map(|impulse| is_crushed(impulse, 1)), [false, true], "at {rate}");
        assert_eq!([9e4, 11e4].map(|force| is_crushed(force / rate as f32, rate)), [false, true]);
    }
}

#[test]
fn a_chunk_shatters_into_its_finer_fragments_when_it_lands_hard_or_is_crushed() {
    let chunk = Fracture::cuboid([0.5; 3]).with_pieces(1).with_finer(8).build().unwrap();
    for (speed, impulse, pieces) in [(3.0, 7200.0, 0), (20.0, 48_000.0, 8), (0.0, 1e7, 8)] {
        let (mut world, object) = world_with(chunk.graph(), Material::CONCRETE, 60);
        let sides = [(0, None), (1, Some(object))];
        let contact = touch(sides, [0.0, -0.5, 0.0], [0.0, 1.0, 0.0], impulse);
        let bodies = [GROUND, dynamic(1, 2400.0, [0.0, -speed, 0.0])];
        let outcome = Contacts::default().resolve(&mut world, &bodies, &[contact]).unwrap().clone();
        assert_eq!(world.step(&outcome.queries).unwrap().piece_count(), pieces, "at {speed} m/s");
    }
}

#[test]
fn a_block_that_a_kinematic_body_presses_against_a_wall_does_no_harm() {
    let (mut world, object) = world_with(&wall(0.2), Material::BRICK, 60);
    let walking = moving([0.0, 0.0, -3.0]);
    let player =
        Body { id: 2, kind: BodyKind::Kinematic, before: walking, after: walking, ..GROUND };
    let bodies = [GROUND, dynamic(1, 50.0, [0.0; 3]), player];
    let press = |sides, z| touch(sides, [0.0, 0.0, z], [0.0, 0.0, 1.0], 1e5);
    let all = [press([(0, Some(object)), (1, None)], 0.1), press([(1, None), (2, None)], 0.6)];
    for (contacts, is_harmless) in [(&all[..], true), (&all[..1], false)] {
        let mut rules = Contacts::default();
        let mut step = |_| {
            let queries = rules.resolve(&mut world, &bodies, contacts).unwrap().queries.clone();
            world.step(&queries).unwrap().is_empty()
        };
        assert_eq!((0..30).all(&mut step), is_harmless);
    }
}

#[test]
fn a_piece_freezes_at_rest_and_thaws_when_it_is_struck_or_pushed_or_its_support_goes() {
    let blast = Query::radial([2.0, 1.0, 0.0], 2.0, 3.0).with_impulse(5000.0);
    for disturbance in 0..4 {
        let (mut world, floor) = world_with(&cube(), Material::CONCRETE, 60);
        let graph = world.scene().graph_of(floor).unwrap();
        let piece = world.add_object(graph, Placement::at([0.0, 1.0, 0.0])).unwrap();
        world.step(&[]).unwrap();
        let lying =
            Body { can_freeze: true, center: [0.0, 1.0, 0.0], ..dynamic(1, 2400.0, [0.0; 3]) };
        let weight =
            touch([(0, Some(floor)), (1, Some(piece))], [0.0, 0.5, 0.0], [0.0, 1.0, 0.0], 392.0);
        let mut rules = Contacts::default();
        let mut freezes = |_: &u32| {
            rules.resolve(&mut world, &[GROUND, lying], &[weight]).unwrap().frozen == [piece]
        };
        assert!(matches!((0..60).find(&mut freezes), Some(44..=46)));
        world.step(&[]).unwrap();
        assert!(rules.thaw_disturbed(&world).is_empty() && rules.is_frozen(piece));

        match disturbance {
            0 => world.remove_object(floor).unwrap(),
            1 => world.move_object(floor, Placement::at([0.0, -0.1, 0.0])).unwrap(),
            2 => _ = world.step(&[blast]).unwrap(),
            _ => {
                let bodies =
                    [Body { kind: BodyKind::Fixed, ..lying }, dynamic(2, 1500.0, [-9.0, 0.0, 0.0])];
                let hit = touch(
                    [(0, Some(piece)), (1, None)],
                    [0.5, 1.0, 0.0],
                    [1.0, 0.0, 0.0],
                    13_500.0,
                );
                let outcome = rules.resolve(&mut world, &bodies, &[hit]).unwrap();
                assert_eq!(
                    (&outcome.thawed[..], outcome.velocities[0].velocity.linear[0]),
                    (&[piece][..], -9.0)
                );
                continue;
            }
        }
        assert_eq!(rules.thaw_disturbed(&world), [piece]);
    }
}

#[test]
fn bad_contacts_and_settings_are_refused_by_name() {
    let (mut world, object) = world_with(&cube(), Material::BRICK, 60);
    let good = touch([(0, Some(object)), (1, None)], [0.0; 3], [0.0, 1.0, 0.0], 1e9);
    let cases = [
        (Contact { impulse: f32::NAN, ..good }, "impulse"),
        (Contact { normal: [0.0; 3], ..good }, "normal"),
        (touch([(0, None), (7, None)], [0.0; 3], [0.0, 1.0, 0.0], 1.0), "body"),
        (touch([(0, None), (1, None)], [f32::INFINITY; 3], [0.0, 1.0, 0.0], 1.0), "point"),
    ];
    let mut rules = Contacts::default();
    for (bad, name) in cases {
        let error = rules
            .resolve(&mut world, &[GROUND, dynamic(1, 1.0, [0.0; 3])], &[good, bad])
            .unwrap_err();
        assert!(
            error.to_string().contains("contact 1") && error.to_string().contains(name),
            "{error}"
        );
    }
    assert!(world.step(&[]).unwrap().is_empty());
    let mut settings = rules.settings();
    settings.min_load = f32::NAN;
    assert!(rules.set_settings(settings).unwrap_err().to_string().contains("min_load"));
}

fn volume(points: impl IntoIterator<Item = [f32; 3]>) -> f32 {
    Fractured::from_cells([Cell::hull(points).unwrap()]).unwrap().graph().volumes().unwrap()[0]
}

#[test]
fn merged_hulls_fill_exactly_the_fragments_that_are_left_and_a_chip_changes_one_group() {
    let graph = building::building(3).unwrap().weld().unwrap().graph;
    let colliders = Colliders::new(&graph).unwrap();
    let mut fragments = Vec::from_iter(0..graph.fragments().len() as u32);
    let mut groups = colliders.groups(&fragments).unwrap();
    let count: usize = groups.iter().map(|group| group.hulls.len()).sum();
    assert!(groups.len() <= 20 && count < fragments.len() / 5, "{count} in {}", groups.len());
    let volumes =
        Vec::from_iter(colliders.hulls().iter().map(|hull| volume(hull.points().iter().copied())));
    for chip in 0..40 {
        fragments.remove(chip * 997 % fragments.len());
        let after = colliders.groups(&fragments).unwrap();
        assert_eq!(after.iter().filter(|group| !groups.contains(group)).count(), 1);
        groups = after;
        let filled: f32 =
            groups.iter().flat_map(|it| &it.hulls).map(|&id| volumes[id as usize]).sum();
        let expected: f32 = fragments.iter().map(|&id| graph.volumes().unwrap()[id as usize]).sum();
        assert!((filled - expected).abs() < 0.01, "{filled} is not {expected}");
    }
    assert!(colliders.groups(&[1 << 20]).is_err());
}

#[test]
fn an_unbroken_convex_shape_is_its_own_hull_and_a_loose_one_is_a_little_smaller() {
    let corners = [[0.0, 0.0, 0.0], [3.0, 0.2, 0.0], [0.4, 2.0, 0.1], [0.5, 0.6, 2.5]];
    let shape = Fracture::hull(corners).with_pieces(300).build().unwrap();
    let colliders = Colliders::new(shape.graph()).unwrap();
    let groups = colliders.groups(&Vec::from_iter(0..300)).unwrap();
    let hull = &colliders.hulls()[groups[0].hulls[0] as usize];
    assert_eq!((groups.len(), groups[0].hulls.len(), hull.points().len()), (1, 1, 4));
    assert!((0.97..1.0).contains(&(volume(hull.loose_points()) / volume(corners))));
}
