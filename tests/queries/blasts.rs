//! Blasts from inside the ground, on the surfaces of fragments and on hitboxes, against closed forms.

use shockfront::{
    Backend, Config, Engine, Error, Exposure, Graph, Hitbox, Limits, ObjectId, Placement, Query,
    Ray, Scene, Solid,
};

use crate::cover::{add, assert_near, hits, probe};
use crate::equality::engines;
use crate::support::scenes::{Dice, Vec3};
use crate::support::{engine, solids};

/// One fragment with one solid, and no bond.
fn body(solid: Solid) -> Graph {
    let count = solid.points.len() as f32;
    let centre = [0, 1, 2].map(|axis| solid.points.iter().map(|p| p[axis]).sum::<f32>() / count);
    Graph::new([centre], []).unwrap().with_solids([solid]).unwrap()
}

fn block(scene: &mut Scene, corner: Vec3, opposite: Vec3) -> ObjectId {
    add(scene, body(Solid::cuboid(0, corner, opposite)), Placement::IDENTITY)
}

fn on_fragment(scene: &Scene, blast: Query, object: ObjectId) -> f32 {
    let found = hits(scene, &[blast.with_fragments()]);
    found.fragments().find(|hit| hit.object == object).map_or(0.0, |hit| hit.severity)
}

/// The same from every engine.
fn exposures(scene: &Scene, blasts: &[Query], hitboxes: &[Hitbox]) -> Vec<Exposure> {
    let expected = engine(Backend::Reference).exposures(scene, blasts, hitboxes).unwrap().to_vec();
    let verifying = Engine::new(Config::from(Backend::Cpu).with_verify_every(1)).unwrap();
    for mut engine in engines().into_iter().chain([verifying]) {
        assert_eq!(engine.exposures(scene, blasts, hitboxes).unwrap(), expected);
        assert_eq!(engine.take_incidents(), []);
    }
    expected
}

fn on_hitbox(scene: &Scene, blast: Query, hitbox: Hitbox) -> f32 {
    exposures(scene, &[blast], &[hitbox]).first().map_or(0.0, |found| found.severity)
}

fn grenade(center: Vec3) -> Query {
    Query::radial(center, 4.0, 5.0).with_penetration(0.15)
}

/// Ground from y = -1 to 0, in each of the ways that a level may build it.
fn grounds() -> [Vec<Graph>; 5] {
    let slab = |low, high| Solid::cuboid(0, [-50.0, low, -50.0], [50.0, high, 50.0]);
    let tiles = |gap: f32| {
        let tile = |[x, z]: [f32; 2]| {
            Solid::cuboid(0, [x * gap, -1.0, z * gap], [x * 50.0, 0.0, z * 50.0])
        };
        [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(tile)
    };
    [
        vec![body(slab(-1.0, 0.0))],
        vec![Graph::new([[0.0, -0.5, 0.0]], []).unwrap().with_solids(tiles(0.0)).unwrap()],
        tiles(0.0).map(body).into(),
        tiles(2e-4).map(body).into(),
        [slab(-1.0, -0.01), slab(-0.012, -0.004), slab(-0.004, 0.0)].map(body).into(),
    ]
}

#[test]
fn a_blast_just_inside_the_ground_acts_as_on_it_and_a_deep_one_is_smothered() {
    let tilted = Placement::at([30.0, 7.0, -20.0]).with_rotation([0.1, 0.7, -0.1, 0.7]);
    for (form, ground) in grounds().into_iter().enumerate() {
        for (resistance, placement) in [(1.0, Placement::IDENTITY), (1e3, tilted)] {
            let mut scene = Scene::new();
            for part in ground.clone() {
                let part = add(&mut scene, part, placement);
                scene.set_resistance(part, Some(resistance)).unwrap();
            }
            let [above, below] = [0.25, -2.0].map(|y| placement.to_world([3.0, y, 0.0]));
            let bonds = [above, below].map(|at| probe(&mut scene, at));
            let boxed = body(Solid::cuboid(0, [-3.2, 0.0, 1.0], [-3.0, 0.2, 1.2]));
            let boxed = add(&mut scene, boxed, placement);
            for depth in [0.0, 0.001, 0.005, 0.02, 0.07, 0.2, 0.5] {
                let center = placement.to_world([0.001, -depth, 0.002]);
                let (blast, expected) = (grenade(center), f32::from(depth < 0.1));
                let found = hits(&scene, &[blast]);
                let reached = [
                    found.reach(0, bonds[0]).severity(0),
                    on_fragment(&scene, blast, boxed),
                    on_hitbox(&scene, blast, Hitbox::sphere(above, 0.2)),
                ];
                assert_eq!(reached, [expected; 3], "form {form}, {depth} deep in {resistance}");
                assert!(found.reach(0, bonds[1]).is_empty(), "form {form}, {depth} deep");
            }
        }
    }
}

#[test]
fn a_blast_where_a_line_met_hard_ground_reaches_what_stands_on_it() {
    let (mut scene, dice) = (Scene::new(), &mut Dice::new(1));
    let ground = block(&mut scene, [-50.0, -1.0, -50.0], [50.0, 0.0, 50.0]);
    scene.set_resistance(ground, Some(1e3)).unwrap();
    let target = probe(&mut scene, [3.0, 0.25, 0.0]);
    let rays = [(); 50].map(|()| Ray::new(dice.near([0.0, 30.0, 0.0], 25.0), [0.0, -0.1, 0.0]));
    let met = engine(Backend::Cpu).cast_rays(&scene, &rays).unwrap().to_vec();
    for center in met.iter().map(|hit| hit.unwrap().point).chain([[-4.959e-5, 4.959e-5, 0.0]]) {
        let slight = grenade(center).with_penetration(1e-6);
        let sideways = Query::directional(center, [1.0, 0.0, 0.0], 4.0, 5.0).with_penetration(0.15);
        let found = hits(&scene, &[grenade(center), slight, sideways]);
        assert_eq!([0, 1, 2].map(|query| found.reach(query, target).severity(0)), [1.0; 3]);
    }
}

#[test]
fn a_blast_under_the_foot_of_a_wall_comes_out_on_the_nearer_side() {
    let mut scene = Scene::new();
    block(&mut scene, [-9.0, -1.0, -9.0], [9.0, 0.0, 9.0]);
    block(&mut scene, [-0.3, 0.0, -9.0], [0.0, 3.0, 9.0]);
    let sides = [2.0, -2.0].map(|x| probe(&mut scene, [x, 0.5, 0.0]));
    let found = hits(&scene, &[grenade([-0.02, -0.02, 0.0])]);
    assert_eq!(sides.map(|side| found.reach(0, side).severity(0)), [1.0, 0.0]);
}

#[test]
fn a_large_fragment_is_hit_at_its_nearest_point_however_it_lies_in_its_graph() {
    let slab = Solid::cuboid(0, [-2.0, 0.0, -0.1], [2.0, 4.0, 0.1]);
    let turned = Placement::at([1.0, 2.0, 3.0]).with_rotation([0.1, 0.7, -0.1, 0.7]);
    let baked = Solid::new(0, slab.points.iter().map(|&point| turned.to_world(point)));
    let (still, larger) = (Placement::IDENTITY, turned.with_scale(3.0));
    for (solid, placement, frame) in
        [(&slab, still, still), (&slab, larger, larger), (&baked, still, turned)]
    {
        let mut scene = Scene::new();
        let slab = add(&mut scene, body(solid.clone()), placement);
        let (at, scale) = (|point: Vec3| frame.to_world(point), frame.scale);
        let radial = |center| Query::radial(at(center), 0.0, 0.2 * scale);
        let beam = |a, b| Query::capsule(at(a), at(b), 0.0, 0.2 * scale);
        for (blast, expected) in [
            (radial([1.5, 0.3, 0.15]), 0.75),
            (radial([2.06, 4.08, 0.0]), 0.5),
            (radial([1.5, 0.3, 0.05]), 1.0),
            (radial([0.0, 2.0, 0.31]), 0.0),
            (beam([-7.0, 3.9, 1.0], [9.0, 3.8, -0.8]), 1.0),
            (beam([2.1, 1.0, -9.0], [2.1, 3.0, 5.0]), 0.5),
            (beam([1.0, 1.0, 9.0], [1.5, 1.0, 0.25]), 0.25),
        ] {
            assert_near(on_fragment(&scene, blast, slab), expected);
            assert_near(on_fragment(&scene, blast.with_penetration(0.01), slab), expected);
        }
    }
}

/// A rail 10 cm high at x = 1, and a target 1.8 m high at x = 2.
fn rail_and_target() -> (Scene, ObjectId, ObjectId) {
    let mut scene = Scene::new();
    let rail = block(&mut scene, [1.0, 0.85, -3.0], [1.2, 0.95, 3.0]);
    let target = block(&mut scene, [2.0, 0.0, -0.5], [2.3, 1.8, 0.5]);
    (scene, rail, target)
}

#[test]
fn partial_cover_shields_the_share_of_a_fragment_that_it_hides() {
    let (mut scene, rail, target) = rail_and_target();
    let blast = grenade([0.0, 0.9, 0.0]);
    // The rail's shadow is 0.2 m high there.
    assert_near(on_fragment(&scene, blast, target), 1.0 - 0.2 / 1.8);
    scene.remove_object(rail).unwrap();
    for ninths in 0..=9 {
        let edge = ninths as f32 / 9.0;
        let walls = [([-9.0, -9.0], [1.8 * edge, 9.0]), ([-9.0, -9.0], [9.0, edge - 0.5])];
        for ([low_y, low_z], [high_y, high_z]) in walls {
            let wall = block(&mut scene, [1.98, low_y, low_z], [1.99, high_y, high_z]);
            scene.set_resistance(wall, Some(99.0)).unwrap();
            assert_near(on_fragment(&scene, blast, target), 1.0 - edge);
            scene.remove_object(wall).unwrap();
        }
    }
}

#[test]
fn a_hitbox_has_the_falloff_of_its_nearest_point() {
    let player = Hitbox::capsule([3.0, 0.3, 0.0], [3.0, 1.5, 0.0], 0.3);
    let radial = |center| Query::radial(center, 1.0, 5.0);
    let beam = |a, b| Query::capsule(a, b, 0.0, 1.0);
    for (blast, hitbox, expected) in [
        (radial([0.0; 3]), Hitbox::point([0.0, 3.0, 0.0]), 0.5),
        (radial([0.0; 3]), Hitbox::sphere([0.0, 5.5, 0.0], 1.5), 0.25),
        (radial([0.0; 3]), Hitbox::sphere([0.0, 5.5, 0.0], 0.5), 0.0),
        (radial([0.0; 3]), Hitbox::sphere([0.0; 3], 3e38), 1.0),
        (radial([0.7, 1.0, 0.0]), player, 0.75),
        (radial([3.0, 4.8, 0.0]), player, 0.5),
        (radial([3.0, 4.8, 0.0]).above(0.6), player, 0.0),
        (Query::directional([0.7, 1.0, 0.0], [0.0, 1.0, 0.0], 1.0, 5.0), player, 0.75),
        (beam([-9.0, 0.0, 0.8], [15.0, 2.0, 0.8]), player, 0.5),
        (beam([3.55, -9.0, 0.0], [3.55, 9.0, 0.0]), player, 0.75),
        (beam([-9.0, 1.0, 0.0], [2.2, 1.0, 0.0]), player, 0.5),
    ] {
        assert_near(on_hitbox(&Scene::new(), blast, hitbox), expected);
    }
}

#[test]
fn cover_shields_the_share_of_a_hitbox_that_it_hides() {
    let player = Hitbox::capsule([2.3, 0.3, 0.0], [2.3, 1.5, 0.0], 0.3);
    let (mut scene, rail, target) = rail_and_target();
    scene.remove_object(target).unwrap();
    let near = grenade([0.0, 0.9, 0.0]);
    assert_eq!(on_hitbox(&scene, near, Hitbox::point([2.0, 0.9, 0.0])), 0.0);
    assert_near(
        on_hitbox(&scene, near.with_penetration(0.8), Hitbox::point([2.0, 0.9, 0.0])),
        0.75,
    );
    assert_eq!(on_hitbox(&scene, near.on_layers(2), player), 1.0);
    assert_eq!(on_hitbox(&scene, near.on_object(rail), player), 0.0);
    let outline = 0.6 * 1.2 + 0.09 * std::f32::consts::PI;
    assert!((on_hitbox(&scene, near, player) - (1.0 - 0.2 * 0.6 / outline)).abs() < 0.05);
    let beam = Query::capsule([0.0, 0.9, 0.0], [9.0, 0.9, 0.0], 0.1, 0.2).with_penetration(0.8);
    assert_near(on_hitbox(&scene, beam, player), 0.75);

    scene.remove_object(rail).unwrap();
    let far = Query::radial([-200.0, 0.9, 0.0], 300.0, 300.0).with_penetration(0.15);
    let ball = Hitbox::sphere([2.3, 0.9, 0.0], 0.3);
    // A ball's cap of half its radius has 19.6% of its outline.
    for (hitbox, top, side, expected) in [
        (player, 0.9, 9.0, 0.5),
        (player, 1.5, 9.0, 0.045 * std::f32::consts::PI / outline),
        (player, 1.9, 9.0, 0.0),
        (player, 9.0, 0.0, 0.5),
        (ball, 1.05, 9.0, 0.196),
        (ball, 9.0, -0.15, 0.804),
    ] {
        let wall = block(&mut scene, [1.7, -9.0, -9.0], [1.9, top, side]);
        let severity = on_hitbox(&scene, far, hitbox);
        assert!((severity - expected).abs() < 0.06, "{severity} is not {expected}");
        scene.remove_object(wall).unwrap();
    }
}

#[test]
fn exposures_in_random_scenes_match_the_reference() {
    for (seed, around) in [(1, [0.0; 3]), (2, [1e4, -1e4, 1e4])] {
        let dice = &mut Dice::new(seed);
        let scene = solids::yard(dice, 12, around, 3.0);
        let mut blasts = solids::covered_batch(dice, &scene, 40);
        blasts.retain(|blast| !matches!(blast.region, shockfront::Region::Shot { .. }));
        let hitboxes = [(); 40].map(|()| {
            let (a, length) = (dice.near(around, 4.0), dice.pick(&[0.0, 1.0]));
            Hitbox::capsule(a, dice.near(a, length), dice.pick(&[0.0, 0.3, 1.0]))
        });
        let found = exposures(&scene, &blasts, &hitboxes);
        assert!(found.len() > 50 && found.is_sorted_by_key(|it| (it.query, it.hitbox)));
    }
}

#[test]
fn bad_hitboxes_and_queries_that_are_no_blasts_are_refused_by_cause() {
    let mut limits = Limits::default();
    limits.pairs = 4;
    let (scene, blast, good) =
        (Scene::with_limits(limits), grenade([0.0; 3]), Hitbox::point([0.0; 3]));
    for mut engine in [Backend::Cpu, Backend::Reference].map(engine) {
        for (query, hitbox, message) in [
            (blast, Hitbox::sphere([0.0; 3], -1.0), "hitbox 1: radius: -1 is negative"),
            (blast, Hitbox::sphere([0.0; 3], f32::NAN), "hitbox 1: radius: NaN is not a finite"),
            (blast, Hitbox::capsule([0.0; 3], [f32::INFINITY; 3], 1.0), "hitbox 1: b: inf is not"),
            (blast.with_penetration(0.0), good, "query 1: penetration: 0 is not above zero"),
            (Query::shot([0.0; 3], [1.0; 3], 1.0), good, "query 1: only a radial, directional"),
        ] {
            let error = engine.exposures(&scene, &[blast, query], &[good, hitbox]).unwrap_err();
            assert!(error.to_string().starts_with(message), "{error}");
        }
        let refused = engine.exposures(&scene, &[blast; 2], &[good; 3]);
        assert_eq!(refused, Err(Error::Limit { name: "pairs", limit: 4 }));
    }
}
