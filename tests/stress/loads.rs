//! Forces from the game, and the pushes of blasts.

use shockfront::{Force, Material, Query, StressSettings};

use crate::support::structures::{cubes, strength, tower};
use crate::{assert_near, cantilever, overloads, pieces, settle, world_of};

#[test]
fn a_bridge_carries_a_truck_only_while_it_is_there_and_a_parked_one_costs_no_solve() {
    let deck = cubes([21, 1, 2], |_| true, |[x, ..]| x % 20 == 0);
    let (mut world, bridge) = world_of(deck, strength(5000.0));
    settle(&mut world);
    let empty = world.utilisation(bridge).unwrap();
    let mut solves = Vec::new();
    for _ in 0..120 {
        world.apply_force(bridge, Force::at([10.0, 0.5, 0.0], [0.0, -100.0, 0.0])).unwrap();
        assert_eq!(world.step(&[]).unwrap(), []);
        solves.push(world.engine().stats().solves);
    }
    assert!(solves.iter().sum::<usize>() < 20 && solves[90..] == [0; 30], "{solves:?}");
    let loaded = world.stress(bridge).unwrap().utilisation;
    assert_near(world.utilisation(bridge).unwrap().unwrap(), loaded, 0.02);
    assert!(Some(loaded) > empty);
    assert_eq!(settle(&mut world), []);
    assert_eq!(world.utilisation(bridge).unwrap(), empty);
    world.apply_impulse(bridge, Force::at([10.0, 0.5, 0.0], [0.0, -500.0, 0.0])).unwrap();
    assert!(!pieces(&settle(&mut world)).is_empty());
}

#[test]
fn a_force_off_a_fragment_s_centre_has_its_moment() {
    let (mut world, beam) = world_of(cantilever(3), Material::default());
    world.set_gravity(Some([0.0; 3])).unwrap();
    world.apply_force(beam, Force::at([9.0, 0.0, 0.0], [0.0, 2.0, 0.0]).on_fragment(2)).unwrap();
    let moments =
        world.stress(beam).unwrap().bonds.iter().map(|own| own.moment[2]).collect::<Vec<_>>();
    assert_eq!(moments, [17.0, 15.0, 0.0]);
}

#[test]
fn a_free_bar_that_is_pushed_at_one_end_passes_on_what_accelerates_the_rest() {
    let (mut world, bar) = world_of(cubes([5, 1, 1], |_| true, |_| false), Material::default());
    assert_eq!(world.stress(bar).unwrap().bonds[0].force, [0.0; 3]);
    world.apply_force(bar, Force::at([-0.5, 0.0, 0.0], [50.0, 0.0, 0.0])).unwrap();
    for (own, expected) in world.stress(bar).unwrap().bonds.iter().zip([40.0, 30.0, 20.0, 10.0]) {
        assert_near(own.compression, expected, 1e-5);
    }
}

#[test]
fn one_contact_breaks_a_falling_slab_in_two_over_a_beam() {
    let slab = cubes([12, 2, 5], |_| true, |_| false);
    let (mut world, slab) = world_of(slab, strength(1e9).with_tension(1500.0));
    assert_eq!(settle(&mut world), []);
    for (x, z) in [5.0, 6.0].into_iter().flat_map(|x| (0..5).map(move |z| (x, z as f32))) {
        world.apply_impulse(slab, Force::at([x, -0.5, z], [0.0, 250.0, 0.0])).unwrap();
    }
    let halves = pieces(&settle(&mut world));
    assert_eq!(halves.len(), 1, "{halves:?}");
    assert!(halves[0].island.fragments().len() >= 50);
    assert_eq!(settle(&mut world), []);
    assert_eq!(world.utilisation(slab), Ok(None));
}

#[test]
fn what_lands_on_a_stub_crushes_it() {
    let (mut world, stub) = world_of(tower([1, 3, 1]), strength(1000.0));
    assert_eq!(settle(&mut world), []);
    world.apply_impulse(stub, Force::at([0.0, 2.5, 0.0], [0.0, -500.0, 0.0])).unwrap();
    assert_eq!(overloads(&settle(&mut world)), [(0, shockfront::Failure::Compression)]);
}

#[test]
fn a_blast_that_breaks_no_bond_can_push_a_wall_over() {
    for (push_time, falls) in [(1.0 / 60.0, true), (100.0, false), (f32::INFINITY, false)] {
        let (mut world, _) = world_of(tower([4, 6, 1]), strength(1000.0));
        world.set_stress_settings(StressSettings::default().with_push_time(push_time)).unwrap();
        let blast = Query::radial([1.5, 4.0, 3.0], 4.0, 6.0).with_impulse(2.0);
        assert_eq!(world.step(&[blast]).unwrap(), []);
        assert_eq!(!pieces(&settle(&mut world)).is_empty(), falls, "{push_time}");
    }
}

#[test]
fn a_blow_that_comes_while_a_structure_waits_its_turn_is_not_lost() {
    let (mut world, post) = world_of(tower([1, 3, 1]), strength(1000.0));
    world.set_stress_settings(StressSettings::default().with_budget(0)).unwrap();
    for size in [1.0, 1250.0, 2.0] {
        world.apply_impulse(post, Force::at([0.0, 2.0, 0.0], [size, 0.0, 0.0])).unwrap();
        assert_eq!(world.step(&[]).unwrap(), []);
    }
    world.set_stress_settings(StressSettings::default()).unwrap();
    assert_eq!(overloads(&settle(&mut world)).len(), 1);
}

#[test]
fn a_bad_force_is_refused_by_name() {
    let (mut world, beam) = world_of(cantilever(2), strength(1000.0));
    let (good, before) = (Force::at([0.0; 3], [1.0; 3]), world.state_hash());
    let bad = [
        (Force::at([f32::NAN; 3], [1.0; 3]), "point"),
        (Force::at([0.0; 3], [f32::INFINITY; 3]), "force"),
        (good.on_fragment(3), "fragment 3"),
    ];
    for (force, name) in bad {
        assert!(world.apply_force(beam, force).unwrap_err().to_string().contains(name));
    }
    assert_eq!(world.state_hash(), before);
    world.set_gravity(None).unwrap();
    assert!(world.apply_force(beam, good).unwrap_err().to_string().contains("gravity"));
}

#[test]
fn a_prop_holds_from_the_first_step_and_the_beam_falls_once_it_is_gone() {
    let (mut world, beam) = world_of(cantilever(4), strength(1e6).with_tension(200.0));
    for _ in 0..100 {
        world
            .apply_force(beam, Force::at([2.5, 0.0, 0.0], [0.0, 40.0, 0.0]).on_fragment(3))
            .unwrap();
        assert_eq!(world.step(&[]).unwrap(), []);
    }
    assert_eq!(pieces(&settle(&mut world)).len(), 1);
}
