//! Seeded sequences of calls under gravity. The model has no solver, so worlds that reach the same
//! state in different ways are held against each other, and against a full solve.

use shockfront::{
    Backend, Engine, Event, Force, ObjectId, Placement, Query, StressSettings, World,
};

use super::run::Tally;
use crate::support::engine;
use crate::support::scenes::Dice;
use crate::support::structures::{GRAVITY, attack, site, strength};

const STEPS: usize = 30;

/// The calls that do not wait for a step in flight. They are on the first objects, which stay.
fn call_at_once(world: &mut World, dice: &mut Dice) -> Option<Query> {
    let id = dice.pick(&Vec::from_iter(world.scene().objects().take(9)));
    let at = world.scene().placement(id).unwrap();
    match dice.below(12) {
        0 => {
            let turned = at.with_rotation([dice.between(-0.3, 0.3), 0.0, 0.0, 1.0]);
            world.move_object(id, turned).unwrap();
        }
        1 => {
            let budget = dice.pick(&[0, 1, 3000, 40_000, u64::MAX]);
            world.set_stress_settings(StressSettings::default().with_budget(budget)).unwrap();
        }
        2 => world
            .apply_force(id, Force::at(at.translation, [0.0, 0.0, 30.0]).on_fragment(9))
            .unwrap(),
        6 => world.move_object(id, at.with_scale(dice.between(0.9, 1.1))).unwrap(),
        7 => world.sever(id, dice.below(8) as u32).unwrap(),
        8 => world.set_time_step(dice.pick(&[0.004, 0.02, 0.3])).unwrap(),
        3..6 => return Some(attack(world, dice)),
        _ => {}
    }
    None
}

/// The calls that wait for it.
fn call_between(world: &mut World, dice: &mut Dice) {
    let all = Vec::from_iter(world.scene().objects());
    let (id, any) = (dice.pick(&all[..9]), dice.pick(&all));
    match dice.below(24) {
        0 => world.set_gravity(Some([dice.between(-3.0, 3.0), -10.0, 0.0])).unwrap(),
        1 => {
            let before = world.gravity();
            world.set_gravity(None).unwrap();
            world.set_gravity(before.or(Some(GRAVITY))).unwrap();
        }
        2 => world.set_object_material(id, strength(dice.between(50.0, 3000.0))).unwrap(),
        3 => _ = world.set_safety_factor(id, dice.between(0.7, 1.5)),
        4 => world.set_anchors(any, [0, 3, 8]).unwrap(),
        5 => _ = world.remove_fragment(id, 5),
        6 => {
            let far = Placement::at([-30.0, 0.0, 0.0]);
            world.add_object(world.scene().graph_of(id).unwrap(), far).unwrap();
        }
        7 if !all[..9].contains(&any) => world.remove_object(any).unwrap(),
        _ => {}
    }
}

/// At rest, what a world has kept is what a solve from nothing gives.
fn assert_settled(world: &mut World, tally: &mut Tally) {
    world.set_stress_settings(StressSettings::default()).unwrap();
    assert!((0..500).any(|_| world.step(&[]).is_ok() && world.is_at_rest()));
    assert!(world.step(&[]).unwrap().solved().is_empty() && world.is_at_rest());
    let ids: Vec<ObjectId> = world.scene().objects().collect();
    for (&id, stress) in ids.iter().zip(world.stresses(&ids).unwrap()) {
        assert!(stress.utilisation <= 1.0 && stress == world.stress(id).unwrap());
        assert_eq!(world.utilisation(id).unwrap().unwrap_or(0.0), stress.utilisation);
        let islands = world.islands(id).unwrap();
        assert!(islands.iter().all(|own| own.anchored == islands[0].anchored));
        *tally.entry("standing".into()).or_default() += usize::from(stress.utilisation > 0.0);
    }
}

pub fn play(seed: u64, engines: Vec<Engine>, tally: &mut Tally) {
    let mut worlds = Vec::from_iter(engines.into_iter().map(|engine| site(engine, seed)));
    let [mut owner, mut by_packets] = [0; 2].map(|_| site(engine(Backend::Cpu), seed));
    owner.record_packets(true).unwrap();
    let (ways, mut blast) = (&mut Dice::new(!seed), None::<Query>);
    for step in 0..STEPS {
        let dice = |call: u64| Dice::new(seed << 16 | (step as u64) << 1 | call);
        call_between(&mut owner, &mut dice(0));
        // Packets leave motion to the game.
        for id in Vec::from_iter(by_packets.scene().objects().take(9)) {
            by_packets.move_object(id, owner.scene().placement(id).unwrap()).unwrap();
        }
        let events = owner.step(blast.as_slice()).unwrap().to_vec();
        assert_eq!(by_packets.apply_packet(&owner.packet().unwrap()).unwrap(), events);
        let next = call_at_once(&mut owner, &mut dice(1));

        for world in &mut worlds {
            call_between(world, &mut dice(0));
            match ways.below(4) {
                0 => {
                    let save = world.save().unwrap();
                    world.load(&save).unwrap();
                }
                1 => {
                    let before = world.snapshot().unwrap();
                    world.step(&[]).unwrap();
                    world.submit_step(&[]).unwrap();
                    world.restore(&before);
                }
                _ => {}
            }
            world.submit_step(blast.as_slice()).unwrap();
            call_at_once(world, &mut dice(1));
            assert_eq!(world.finish_step().unwrap(), events, "step {step}");
            assert_eq!(world.state_hash(), owner.state_hash(), "step {step}");
            assert_eq!(world.engine_mut().take_incidents(), []);
            *tally.entry("on a device".into()).or_default() +=
                world.engine().stats().solves_on_device;
        }
        let overloads = events.iter().filter(|own| matches!(own, Event::BondOverloaded { .. }));
        *tally.entry("overloads".into()).or_default() += overloads.count();
        blast = next;
    }
    assert_settled(&mut owner, tally);
}
