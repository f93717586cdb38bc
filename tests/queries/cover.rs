//! Solids, cover, shots, rays and hits on fragments, against answers worked out by hand.

use shockfront::{
    Backend, Error, Graph, Hits, Limits, Material, ObjectId, Placement, Query, Ray, Region, Scene,
    Solid,
};

use crate::equality::engines;
use crate::support::scenes::{Dice, Vec3, bonded, chain};
use crate::support::{assert_equal_to_reference, brute_force, engine};

/// A plate across x, 4 by 4, with no bond.
fn plate(thickness: f32) -> Graph {
    let solid = Solid::cuboid(0, [-thickness / 2.0, -2.0, -2.0], [thickness / 2.0, 2.0, 2.0]);
    Graph::new([[0.0; 3]], []).unwrap().with_solids([solid]).unwrap()
}

/// Two plates one above the other, and their bond at the origin.
fn wall(thickness: f32, material: Material) -> Graph {
    let half = |id, y| Solid::cuboid(id, [-thickness / 2.0, 0.0, -2.0], [thickness / 2.0, y, 2.0]);
    let graph = bonded(vec![[0.0, -1.0, 0.0], [0.0, 1.0, 0.0]], [(0, 1)]);
    let graph = graph.with_solids([half(0, -2.0), half(1, 2.0)]).unwrap();
    graph.with_fragment_materials([material; 2]).unwrap()
}

pub fn add(scene: &mut Scene, graph: Graph, placement: Placement) -> ObjectId {
    let graph = scene.add_graph(graph).unwrap();
    scene.add_object(graph, placement).unwrap()
}

fn at(x: f32) -> Placement {
    Placement::at([x, 0.0, 0.0])
}

/// A bond at this point with no solid round it.
pub fn probe(scene: &mut Scene, [x, y, z]: Vec3) -> ObjectId {
    add(scene, chain(2), Placement::at([x - 0.5, y, z]))
}

pub fn hits(scene: &Scene, queries: &[Query]) -> Hits {
    assert_equal_to_reference(&mut engines(), scene, queries);
    brute_force(scene, queries)
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 2e-4, "{actual} is not {expected}");
}

#[test]
fn depth_is_resistance_times_world_length_summed_over_objects() {
    let mut scene = Scene::new();
    add(&mut scene, plate(0.1), at(1.0).with_scale(2.0));
    let second = add(&mut scene, plate(0.1), at(2.0));
    scene.set_resistance(second, Some(3.0)).unwrap();
    let probes = [0.5, 1.5, 3.0].map(|x| probe(&mut scene, [x, 0.0, 0.0]));
    let blast = Query::radial([0.0; 3], 9.0, 9.0);
    let found = hits(&scene, &[blast.with_penetration(1.0), blast.with_penetration(0.4), blast]);
    for (query, expected) in [[1.0, 0.8, 0.5], [1.0, 0.5, 0.0], [1.0; 3]].into_iter().enumerate() {
        for (probe, expected) in probes.into_iter().zip(expected) {
            assert_near(found.reach(query, probe).severity(0), expected);
        }
    }
    assert!(found.reach(1, probes[2]).is_empty());
}

#[test]
fn layers_choose_what_shields_and_naming_an_object_does_not() {
    let mut scene = Scene::new();
    let shield = add(&mut scene, plate(0.5), at(1.0));
    scene.set_layers(shield, 2).unwrap();
    let behind = probe(&mut scene, [3.0, 0.0, 0.0]);
    let blast = Query::radial([0.0; 3], 9.0, 9.0).with_penetration(1.0);
    let found = hits(&scene, &[blast.on_object(behind), blast.on_layers(1), blast.above(0.6)]);
    let severities = [0, 1, 2].map(|query| found.reach(query, behind).severity(0));
    severities.into_iter().zip([0.5, 1.0, 0.0]).for_each(|(got, wanted)| assert_near(got, wanted));

    scene.move_object(shield, at(-1.0)).unwrap();
    assert_eq!(hits(&scene, &[blast]).reach(0, behind).severity(0), 1.0);
    scene.move_object(shield, at(2.0)).unwrap();
    assert_near(hits(&scene, &[blast]).reach(0, behind).severity(0), 0.5);
    scene.remove_object(shield).unwrap();
    assert_eq!(hits(&scene, &[blast]).reach(0, behind).severity(0), 1.0);
}

#[test]
fn a_capsule_is_shielded_along_its_axis_and_not_across_it() {
    let mut scene = Scene::new();
    add(&mut scene, plate(0.25), at(2.0));
    let [before, after] = [1.0, 3.0].map(|x| probe(&mut scene, [x, 5.0, 0.0]));
    let beam = Query::capsule([0.0; 3], [4.0, 0.0, 0.0], 6.0, 6.0).with_penetration(1.0);
    let found = hits(&scene, &[beam]);
    assert_eq!(found.reach(0, before).severity(0), 1.0);
    assert_near(found.reach(0, after).severity(0), 0.75);
}

#[test]
fn a_blast_inside_a_solid_is_shielded_by_the_way_out() {
    let mut scene = Scene::new();
    add(&mut scene, plate(1.0), at(0.0));
    let probes = [3.0, -3.0, 0.35, 0.25].map(|x| probe(&mut scene, [x, 0.0, 0.0]));
    let found = hits(&scene, &[Query::radial([0.25, 0.0, 0.0], 9.0, 9.0).with_penetration(1.0)]);
    for (probe, expected) in probes.into_iter().zip([0.75, 0.25, 0.9, 1.0]) {
        assert_near(found.reach(0, probe).severity(0), expected);
    }
}

/// Bricks 0.3 by 0.1 in running bond across x, 0.2 thick, whose corners are not round numbers.
fn bricks() -> Vec<Solid> {
    let brick = |id: u32| {
        let (course, first) = ((id / 4) as f32, (id % 4) as f32 + (id / 4 % 2) as f32 / 2.0);
        let corner = |x, up: f32| [x, (course + up) * 0.1, (first + up) * 0.3];
        Solid::cuboid(id, corner(-0.1, 0.0), corner(0.1, 1.0))
    };
    (0..16).map(brick).collect()
}

#[test]
fn no_line_along_the_joints_of_a_brick_wall_gets_through() {
    let dice = &mut Dice::new(7);
    let graph_of =
        |solids: Vec<Solid>| Graph::new([[0.0; 3]; 16], []).unwrap().with_solids(solids).unwrap();
    let turned = Placement::IDENTITY.with_rotation([0.1, 0.7, -0.1, 0.7]);
    // One object, one whose bricks were turned before they were rounded, and an object for each brick.
    for (form, placement) in (0..3).flat_map(|form| [(form, Placement::IDENTITY), (form, turned)]) {
        let mut scene = Scene::new();
        let bake = |own: Solid| {
            Solid::new(own.fragment, own.points.iter().map(|&p| placement.to_world(p)))
        };
        match form {
            0 => _ = add(&mut scene, graph_of(bricks()), placement),
            1 => _ = add(&mut scene, graph_of(bricks().into_iter().map(bake).collect()), at(0.0)),
            _ => bricks().into_iter().for_each(|own| {
                let [x, y, z] = own.points[0];
                let moved = own.points.iter().map(|p| [p[0] - x, p[1] - y, p[2] - z]);
                let place = Placement { translation: placement.to_world([x, y, z]), ..placement };
                add(&mut scene, graph_of(vec![Solid::new(0, moved)]), place);
            }),
        }
        let shot = |_| {
            let (y, z) =
                (dice.pick(&[0.1, 0.2, 0.3, 0.25]), dice.pick(&[0.3, 0.45, 0.6, 0.75, 0.5]));
            let (range, stray) =
                (dice.pick(&[0.5, 3.0, 40.0]), dice.pick(&[0.0, 1e-7, 1e-6, 1e-5, 1e-4]));
            let [_, up, along] = dice.near([0.0; 3], stray);
            let [a, b] = [-1.0, 1.0].map(|end| [end * range, y + end * up, z + end * along]);
            Query::shot(placement.to_world(a), placement.to_world(b), 0.19)
        };
        let shots: Vec<_> = (0..400).map(shot).collect();
        let found = hits(&scene, &shots);
        let through = found.shots().iter().filter(|path| path.stop.is_none()).count();
        assert_eq!((found.shots().len(), through), (400, 0), "form {form}, {placement:?}");

        for shot in &shots[..20] {
            let Region::Shot { a, b } = shot.region else { unreachable!() };
            let behind = probe(&mut scene, b);
            let blast = Query::radial(a, 100.0, 100.0).with_penetration(0.19).on_object(behind);
            assert!(hits(&scene, &[blast]).is_empty(), "form {form}, {blast:?}");
        }
    }
}

#[test]
fn a_line_that_grazes_a_long_joint_is_not_counted_on_both_sides() {
    let dice = &mut Dice::new(3);
    for _ in 0..8 {
        // Two courses of bricks of any length, turned before they are rounded.
        let [x, y, z] = dice.unit().map(|part| 0.6 * part);
        let turned = Placement::at(dice.near([0.0; 3], 1.0)).with_rotation([x, y, z, 0.8]);
        let mut solids = Vec::new();
        for y in [-0.3, 0.3] {
            let mut x = -2.0;
            while x < 2.0 {
                let start = x;
                x += dice.pick(&[0.02, 0.1, 0.5]) * dice.between(1.0, 2.0);
                let corners = Solid::cuboid(0, [start, 0.0, -0.3], [x, y, 0.3]).points;
                solids.push(Solid::new(0, corners.into_iter().map(|p| turned.to_world(p))));
            }
        }
        let mut scene = Scene::new();
        add(&mut scene, Graph::new([[0.0; 3]], []).unwrap().with_solids(solids).unwrap(), at(0.0));
        let behind = probe(&mut scene, turned.to_world([1.5, -1e-5, 0.0]));
        let blast = Query::radial(turned.to_world([-1.5, 1e-5, 0.0]), 9.0, 9.0);
        assert_near(
            hits(&scene, &[blast.with_penetration(4.0)]).reach(0, behind).severity(0),
            0.25,
        );
    }
}

#[test]
fn cover_is_as_exact_ten_kilometres_out() {
    let severities = [0.0, 10_240.0].map(|far| {
        let mut scene = Scene::new();
        let tilt = [0.0, 0.2, 0.1, 1.0];
        add(&mut scene, plate(0.01), Placement::at([far + 1.0, far, -far]).with_rotation(tilt));
        let behind =
            add(&mut scene, chain(5), Placement::at([far + 2.0, far, -far]).with_rotation(tilt));
        let blast = Query::radial([far, far + 0.5, -far], 9.0, 9.0).with_penetration(0.02);
        hits(&scene, &[blast]).reach(0, behind).severities().to_vec()
    });
    assert_eq!(severities[0], severities[1]);
    assert!(severities[0].len() == 4 && severities[0].iter().all(|own| (0.3..0.5).contains(own)));
}

#[test]
fn a_shot_goes_through_glass_and_stops_in_concrete() {
    let glass = Material::default().with_resistance(0.5).with_id(1);
    let concrete = Material::default().with_resistance(2.0).with_id(2);
    let mut scene = Scene::new();
    let pane = add(&mut scene, wall(0.04, glass), at(1.0));
    let [first, second] = [2.0, 3.0].map(|x| add(&mut scene, wall(0.4, concrete), at(x)));
    let shot = Query::shot([0.0, 1.5, 0.5], [9.0, 1.5, 0.5], 0.2);
    let found = hits(&scene, &[shot, shot.on_object(first), shot.with_penetration(9.0)]);

    let reached: Vec<_> =
        found.fragments().map(|hit| (hit.query, hit.object, hit.fragment)).collect();
    assert_eq!(reached[..3], [(0, pane, 1), (0, first, 1), (1, first, 1)]);
    assert_eq!(found.reach(0, pane).severity(0), 1.0);
    assert_near(found.reach(0, first).severity(0), 0.9);
    assert_near(found.reach(1, first).severity(0), 0.9);
    assert!(found.reach(0, second).is_empty() && found.reach(1, pane).is_empty());

    let path = &found.shots()[0];
    let entries: Vec<_> = path.entries.iter().map(|hit| (hit.material.id, hit.normal)).collect();
    assert_eq!(entries, [(Some(1), [-1.0, 0.0, 0.0]), (Some(2), [-1.0, 0.0, 0.0])]);
    assert_near(path.entries[0].point[0], 0.98);
    assert_near(path.entries[1].distance, 1.8);
    assert_eq!(path.stop.unwrap().object, first);
    assert_near(path.stop.unwrap().point[0], 1.89);
    assert_eq!((found.shots()[2].entries.len(), found.shots()[2].stop), (3, None));
}

#[test]
fn a_ray_gives_the_first_solid_and_its_face() {
    let mut scene = Scene::new();
    let steel = Material::default().with_id(9);
    let far = add(&mut scene, wall(0.5, steel), at(6.0));
    let near =
        add(&mut scene, plate(0.5), at(3.0).with_rotation([0.0, 1.0, 0.0, 0.0]).with_scale(2.0));
    scene.set_layers(near, 2).unwrap();
    let ray = Ray::new([0.0, -1.0, 0.0], [9.0, -1.0, 0.0]);
    let inside = Ray::new([3.0, 0.0, 0.0], [3.0, 9.0, 0.0]);
    let rays = [ray, ray.on_layers(1), ray.except(near), inside, Ray::new(ray.a, [2.4, -1.0, 0.0])];
    for mut engine in engines().into_iter().chain([engine(Backend::Reference)]) {
        let found = engine.cast_rays(&scene, &rays).unwrap();
        let [first, second, inside] = [0, 1, 3].map(|at| found[at].unwrap());
        assert_eq!((first.object, first.normal), (near, [-1.0, 0.0, 0.0]));
        assert_near(first.point[0], 2.5);
        assert_eq!((second.object, second.fragment, second.material), (far, 0, steel));
        assert_near(second.distance, 5.75);
        assert_eq!((inside.distance, inside.normal), (0.0, [0.0, -1.0, 0.0]));
        assert_eq!((found[2], found[4]), (found[1], None));
    }
}

#[test]
fn a_fragment_is_hit_at_its_surface_and_does_not_shield_itself() {
    let mut scene = Scene::new();
    let [front, back] = [1.0, 3.0].map(|x| add(&mut scene, plate(0.5), at(x)));
    let blast = Query::directional([0.0; 3], [0.0, 1.0, 0.0], 0.0, 4.0);
    let found = hits(&scene, &[blast, blast.with_fragments().with_penetration(1.0)]);
    let reached: Vec<_> = found.fragments().collect();
    assert_eq!((found.len(), reached.len()), (0, 2));
    assert_eq!((reached[0].query, reached[0].object, reached[0].severity), (1, front, 0.8125));
    assert_eq!(reached[1].object, back);
    // Its lines cross the front plate at up to 45 degrees.
    assert!((0.29..0.5).contains(&(reached[1].severity / 0.3125)), "{reached:?}");
}

#[test]
fn bad_solids_and_misplaced_cover_are_refused_by_cause() {
    let cube = Solid::cuboid(0, [0.0; 3], [1.0; 3]);
    let with_point = |point| Solid::new(0, cube.points.iter().copied().chain([point]));
    for (solid, cause) in [
        (
            Solid::new(0, [[0.0; 3], [1.0; 3], [2.0, 0.0, 0.0]]),
            "there are 3, and a solid has 4 to 4096",
        ),
        (Solid::new(0, vec![[0.0; 3]; 4097]), "there are 4097"),
        (Solid::cuboid(0, [0.0; 3], [1.0, 0.0, 1.0]), "flat"),
        (with_point([f32::NAN; 3]), "not a finite number"),
        (with_point([2e9; 3]), "beyond 1e9"),
        (Solid::cuboid(2, [0.0; 3], [1.0; 3]), "fragment 2: it does not exist"),
    ] {
        let error = chain(2).with_solids([cube.clone(), solid]).unwrap_err().to_string();
        assert!(error.starts_with("solid 1: ") && error.contains(cause), "{error}");
    }

    let mut scene = Scene::new();
    let object = add(&mut scene, plate(1.0), at(0.0));
    let (blade, spread) =
        (Query::swept_triangle([[0.0; 3]; 3]), Query::spread(object, [0.0; 3], 0.0, 1.0));
    let shot = Query::shot([0.0; 3], [1.0; 3], 1.0);
    for (query, cause) in [
        (Region::Shot { a: [0.0; 3], b: [1.0; 3] }.into(), "penetration: a shot needs one"),
        (shot.with_penetration(0.0), "penetration: 0 is not above zero"),
        (shot.with_penetration(f32::INFINITY), "penetration: inf is not a finite"),
        (shot.with_impulse(-1.0), "impulse: -1 is negative"),
        (Query::shot([0.0; 3], [f32::NAN; 3], 1.0), "b: NaN"),
        (blade.with_penetration(1.0), "penetration: a blade sends out no lines"),
        (spread.with_penetration(1.0), "penetration: a spread sends out no lines"),
        (blade.with_fragments(), "fragments: a blade hits only bonds"),
        (spread.with_impulse(1.0), "impulse: a spread has no direction"),
    ] {
        for backend in [Backend::Cpu, Backend::Reference] {
            let error = engine(backend).evaluate(&scene, &[shot, query]).unwrap_err().to_string();
            assert!(error.starts_with("query 1: ") && error.contains(cause), "{error}");
        }
    }
    let ray = Ray::new([f32::INFINITY; 3], [0.0; 3]);
    let error = engine(Backend::Cpu).cast_rays(&scene, &[ray]).unwrap_err();
    assert_eq!(error.to_string(), "ray 0: a: inf is not a finite number");
    assert!(scene.set_resistance(object, Some(-1.0)).is_err());
}

#[test]
fn occluders_count_against_the_limit_on_pairs_on_every_backend() {
    let mut limits = Limits::default();
    limits.pairs = 5;
    let mut scene = Scene::with_limits(limits);
    (0..3).for_each(|x| _ = add(&mut scene, plate(0.1), at(x as f32)));
    let blast = Query::radial([0.0; 3], 9.0, 9.0);
    for query in [blast.with_penetration(1.0), blast.with_fragments()] {
        for mut engine in engines().into_iter().chain([engine(Backend::Reference)]) {
            let refused = Error::Limit { name: "pairs", limit: 5 };
            assert_eq!(engine.evaluate(&scene, &[query; 2]).unwrap_err(), refused);
            assert!(engine.evaluate(&scene, &[query]).is_ok());
        }
    }
}
