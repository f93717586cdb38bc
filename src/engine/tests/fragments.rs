//! Steps that crush and push.

use super::fake::{Remote, Script};
use super::{on_cpu, step_in_flight};
use crate::hits::Element;
use crate::test_scenes::scenes::Dice;
use crate::test_scenes::solids;
use crate::{Backend, Config, Engine, Fault, Incident, Material, Quantity, Query, World};

/// Steps under cover both ways, one of them given up in flight.
fn story(engine: Engine) -> (World, impl PartialEq) {
    let dice = &mut Dice::new(7);
    let mut world = World::from_scene(engine, solids::yard(dice, 6, [0.0; 3], 3.0));
    world.set_material(Material::toughness(1.5).with_crush(0.98)).unwrap();
    let (mut results, mut counts) = (Vec::new(), [0; 2]);
    for round in 0..4 {
        let mut batch = solids::covered_batch(dice, world.scene(), 8);
        batch.push(Query::radial([0.0; 3], 0.0, 9.0).with_impulse(3.0).with_damage(0.1));
        if round == 2 {
            let before = world.snapshot().unwrap();
            world.submit_step(&batch).unwrap();
            world.restore(&before);
        }
        let events = match round % 2 {
            0 => step_in_flight(&mut world, &batch),
            _ => world.step(&batch).unwrap().to_vec(),
        };
        let changes = world.changes();
        counts =
            [counts[0] + changes.removed_fragments().len(), counts[1] + changes.pushes().len()];
        results.push((events, changes.pushes().to_vec(), changes.shots().to_vec()));
    }
    assert!(counts[0] > 0 && counts[1] > 0, "{counts:?}");
    let hash = world.state_hash();
    (world, (results, hash))
}

#[test]
fn a_fault_at_any_call_changes_no_crush_or_push() {
    let (expected, clean) = (story(on_cpu()).1, Remote::default());
    assert!(story(clean.engine(Backend::Gpu)).1 == expected);
    let calls = clean.get().calls;
    for call in 0..calls {
        for fault in [Fault::DeviceLost, Fault::TooLarge] {
            let remote = Remote::default();
            *remote.get() =
                Script { fails_after: Some((call, fault.clone())), ..Script::default() };
            let (mut world, outcome) = story(remote.engine(Backend::Gpu));
            assert!(outcome == expected, "{fault} at call {call}");
            assert!(world.engine_mut().take_incidents().len() <= 1, "{fault} at call {call}");
        }
    }
}

#[test]
fn verification_catches_wrong_hits_on_fragments_and_uses_the_reference_s() {
    let remote = Remote::default();
    remote.get().loses_a_reach = true;
    let expected = story(on_cpu()).1;
    assert!(story(remote.engine(Backend::Gpu)).1 != expected);
    let (mut world, outcome) =
        story(remote.engine(Config::from(Backend::Gpu).with_verify_every(1)));
    assert!(outcome == expected);
    match &world.engine_mut().take_incidents()[..] {
        [Incident::Mismatch { backend: Backend::Gpu, mismatch, .. }] => {
            assert_eq!(mismatch.quantity, Quantity::FragmentSeverity);
            assert!(matches!(mismatch.element, Element::Fragment(_)));
        }
        others => panic!("{others:?}"),
    }
}
