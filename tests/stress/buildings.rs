//! Fractured and welded structures of the preset materials.

use shockfront::author::{Assembly, Fracture, Part};
use shockfront::level::Standard;
use shockfront::{Event, Force, Graph, Material, ObjectId, Placement, Query, World};

use crate::support::structures::{GRAVITY, cubes, strength};
use crate::{fallen, overloads, pieces, settle, world_of};

#[allow(dead_code)]
#[path = "../../examples/building.rs"]
mod example;

fn house(storeys: u8) -> Graph {
    example::building(storeys).unwrap().weld().unwrap().graph
}

/// Removes the ground floor, but for one corner.
fn undercut(world: &mut World, house: ObjectId) {
    let graph = world.scene().graph(world.scene().graph_of(house).unwrap()).unwrap().clone();
    for (id, &[x, y, z]) in (0..).zip(graph.fragments()) {
        if (0.0..2.8).contains(&y) && (x > -3.5 || z > -3.5) {
            world.remove_fragment(house, id).unwrap();
        }
    }
}

/// The steps until a piece of half a house comes off one.
fn steps_to_fall(world: &mut World, mut queries: impl FnMut(usize) -> Vec<Query>) -> usize {
    let falls = |&step: &usize| {
        let pieces = pieces(world.step(&queries(step)).unwrap());
        pieces.iter().any(|piece| piece.island.fragments().len() > 800)
    };
    1 + (0..400).find(falls).expect("nothing fell")
}

/// The houses of `district`, at rest.
fn district() -> (World, Vec<ObjectId>, Vec<Vec<Query>>) {
    let level = Standard::District.generate(1).unwrap();
    let mut world = level.world(crate::support::engine(shockfront::Backend::Cpu)).unwrap();
    world.set_gravity(Some(GRAVITY)).unwrap();
    assert_eq!(settle(&mut world), []);
    let houses = world.scene().objects().collect();
    (world, houses, level.frames.into_iter().map(|frame| frame.queries).collect())
}

#[test]
fn a_column_of_any_preset_carries_its_strength_however_it_is_cut() {
    for &(name, material) in Material::PRESETS.iter().filter(|(name, _)| *name != "mortar") {
        let mut column = Assembly::new().with_anchors_below(-1.5);
        let plate = Part::block([0.3, 0.2, 0.3], 1, material).unwrap();
        column.add_grid(&plate, &[0.0], &[1.6, -1.6], &[0.0]);
        column.add(&Part::block([0.2, 1.4, 0.2], 128, material).unwrap(), Placement::IDENTITY);
        let graph = column.weld().unwrap().graph;
        for share in [0.2, 1.5] {
            let (mut world, object) = world_of(graph.clone(), material);
            let impulse = [0.0, -share * 0.16 * material.compression.unwrap() / 4.0, 0.0];
            world
                .apply_impulse(object, Force::at([0.0, 1.8, 0.0], impulse).on_fragment(0))
                .unwrap();
            settle(&mut world);
            let holder = world.fragment_holder(object, 0).unwrap().unwrap();
            assert_eq!(world.contents(holder).unwrap().anchored, share < 1.0, "{name} at {share}");
        }
    }
}

#[test]
fn a_solid_tower_of_a_hundred_metres_stands() {
    let tower = Fracture::cuboid([3.0, 50.0, 3.0]).with_pieces(1500).build().unwrap();
    let tower = tower.with_anchors_below(-49.9).unwrap();
    let (mut world, _) = world_of(tower.graph().clone(), Material::CONCRETE);
    assert_eq!(fallen(&settle(&mut world)), 0);
}

#[test]
fn a_house_of_up_to_ten_storeys_stands_untouched() {
    for storeys in [5, 7, 10] {
        let (mut world, _) = world_of(house(storeys), Material::default());
        assert_eq!(overloads(&settle(&mut world)), [], "{storeys}");
    }
}

#[test]
fn a_building_stands_survives_losing_a_column_and_falls_without_its_ground_floor() {
    let graph = house(3);
    let (mut world, house) = world_of(graph.clone(), Material::default());
    assert_eq!(settle(&mut world), []);
    let intact = world.snapshot().unwrap();
    let mut fallen_without = |is_gone: &dyn Fn([f32; 3]) -> bool| {
        world.restore(&intact);
        for (id, _) in (0..).zip(graph.fragments()).filter(|(_, centre)| is_gone(**centre)) {
            world.remove_fragment(house, id).unwrap();
        }
        world.step(&[]).unwrap();
        pieces(&settle(&mut world)).iter().map(|own| own.island.fragments().len()).sum::<usize>()
    };
    let is_in_column = |[x, y, z]: [f32; 3], [at_x, at_z]: [f32; 2]| {
        (x - at_x).abs() < 0.2 && (z - at_z).abs() < 0.2 && (0.0..2.8).contains(&y)
    };
    for column in [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0]] {
        assert!(fallen_without(&|centre| is_in_column(centre, column)) < 20, "{column:?}");
    }
    let fallen = fallen_without(&|[x, y, _]| (0.0..2.8).contains(&y) && x > -3.5);
    assert!(fallen > graph.fragments().len() / 2, "{fallen}");
}

#[test]
fn a_sign_with_no_stiffness_changes_nothing_of_a_collapse() {
    let [plain, signed] = [false, true].map(|has_sign| {
        let mut house = example::building(3).unwrap();
        if has_sign {
            let sign = Part::block([0.5, 0.3, 0.02], 6, Material::toughness(10.0)).unwrap();
            house.add(&sign, Placement::at([3.2, 4.4, 4.12]));
        }
        let graph = house.weld().unwrap().graph;
        assert_eq!(graph.islands().len(), 1);
        let (mut world, house) = world_of(graph, Material::default());
        assert_eq!(settle(&mut world), []);
        let standing = world.utilisation(house).unwrap().unwrap();
        undercut(&mut world, house);
        (standing, steps_to_fall(&mut world, |_| Vec::new()))
    });
    crate::assert_near(signed.0, plain.0, 0.02);
    assert!(signed.1 <= plain.1 * 3 / 2, "{signed:?} against {plain:?}");
}

#[test]
fn a_steel_foil_that_is_held_by_one_edge_falls() {
    let foil = Fracture::cuboid([15.0, 0.0005, 10.0]).with_pieces(3000).build().unwrap();
    let edge = (0..).zip(foil.graph().fragments()).filter(|(_, centre)| centre[0] < -14.5);
    let graph = foil.graph().clone().with_anchors(edge.map(|(id, _)| id)).unwrap();
    let (mut world, _) = world_of(graph, Material::STEEL);
    assert!(fallen(&settle(&mut world)) > 2700);
    assert_eq!(world.unsolved().count(), 0);
}

#[test]
fn a_house_on_one_corner_falls_under_fire_or_among_fifty_nearly_as_soon_as_in_peace() {
    let (mut world, houses, fire) = district();
    let (intact, last) = (world.snapshot().unwrap(), houses[houses.len() - 1]);
    undercut(&mut world, last);
    let in_peace = steps_to_fall(&mut world, |_| Vec::new());

    world.restore(&intact);
    fire.iter().take(3).for_each(|queries| _ = world.step(queries).unwrap());
    undercut(&mut world, last);
    let under_fire = steps_to_fall(&mut world, |step| fire[step % fire.len()].clone());

    world.restore(&intact);
    houses.iter().for_each(|&house| undercut(&mut world, house));
    let among_fifty = steps_to_fall(&mut world, |_| Vec::new());
    assert!(under_fire.max(among_fifty) <= 2 * in_peace, "{in_peace} {under_fire} {among_fifty}");
}

#[test]
fn a_load_that_crosses_a_bridge_is_felt_however_many_houses_wait() {
    let (mut world, houses, _) = district();
    let graph = world.scene().graph_of(houses[0]).unwrap();
    for _ in houses.len()..150 {
        world.add_object(graph, Placement::at([0.0, 0.0, 500.0])).unwrap();
    }
    let chipped = Vec::from_iter(world.scene().objects());
    let deck = world.add_graph(cubes([41, 1, 2], |_| true, |[x, ..]| x % 40 == 0)).unwrap();
    world
        .set_graph_material(deck, strength(1e9).with_tension(12_000.0).with_density(0.01))
        .unwrap();
    let bridge = world.add_object(deck, Placement::IDENTITY).unwrap();
    assert_eq!(settle(&mut world), []);
    (0..).zip(chipped).for_each(|(at, house)| world.sever(house, 4000 + at).unwrap());

    // A truck at 20 m/s. Its moment is too much only in the middle third of the span.
    let failed_at = (0..120).find(|&step| {
        let truck = Force::at([step as f32 / 3.0, 0.5, 0.4], [0.0, -800.0, 0.0]);
        world.apply_force(bridge, truck).unwrap();
        let is_failure = |event: &Event| matches!(event, Event::BondOverloaded { object, .. } if *object == bridge);
        world.step(&[]).unwrap().iter().any(is_failure)
    });
    assert!(failed_at.is_some_and(|step| (20..80).contains(&step)), "{failed_at:?}");
}

#[test]
fn a_bullet_s_push_on_a_house_starts_no_solve_and_a_car_s_does() {
    let (mut world, house) = world_of(house(3), Material::default());
    settle(&mut world);
    let mut solves = |impulse: f32, at: [f32; 3]| {
        let shot = Query::shot([at[0], at[1], 9.0], at, 0.1).with_impulse(impulse);
        assert_eq!(world.step(&[shot]).unwrap().shots()[0].entries[0].object, house);
        let mut solves = 0;
        while !world.is_at_rest() {
            world.step(&[]).unwrap();
            solves += world.engine().stats().solves;
        }
        solves
    };
    for at in [[0.7, 1.0, 3.0], [-3.2, 7.7, 3.0], [4.0, 4.0, 3.0], [1.0, 5.9, 3.0]] {
        assert_eq!(solves(8.0, at), 0, "{at:?}");
    }
    assert!(solves(3000.0, [0.7, 1.0, 3.0]) > 0);
}

#[test]
fn a_running_person_bounces_off_a_wall_of_four_tonnes_and_a_car_does_not() {
    let wall = Fracture::cuboid([2.0, 1.35, 0.1]).with_pieces(60).build().unwrap();
    let wall = wall.with_anchors_below(-1.34).unwrap();
    for rate in [30.0, 60.0, 240.0] {
        for (impulse, breaks) in [(400.0, false), (30_000.0, true)] {
            let (mut world, object) = world_of(wall.graph().clone(), Material::BRICK);
            world.set_time_step(1.0 / rate).unwrap();
            world.apply_impulse(object, Force::at([0.0, 0.2, 0.1], [0.0, 0.0, -impulse])).unwrap();
            let events = settle(&mut world);
            assert_eq!(
                (!events.is_empty(), fallen(&events) > 0),
                (breaks, breaks),
                "{rate} {impulse}"
            );
        }
    }
}

#[test]
fn a_thin_sheet_that_is_strong_enough_stands_with_about_its_true_stress() {
    for (thickness, pieces) in [(0.02, 100), (0.002, 600), (0.0005, 1500)] {
        let span = 1.0;
        let sheet = Fracture::cuboid([span / 2.0, thickness / 2.0, 1.0])
            .with_pieces(pieces)
            .build()
            .unwrap();
        let edge = (0..).zip(sheet.graph().fragments()).filter(|(_, centre)| centre[0] < -0.4);
        let graph = sheet.graph().clone().with_anchors(edge.map(|(id, _)| id)).unwrap();
        // A quarter of the strength at the root of a cantilever.
        let material = strength(4.0 * 3.0 * 10.0 * span * span / thickness);
        let (mut world, object) = world_of(graph, material);
        let events = settle(&mut world);
        let worst = world.utilisation(object).unwrap().unwrap();
        assert!(events.is_empty() && (0.15..=1.0).contains(&worst), "{thickness}: {worst}");
    }
}
