//! A device that cannot be waited for.

use super::fake::{Remote, Script};
use super::{blast, chains, favour, on_cpu, step_in_flight};
use crate::engine::router::Side;
use crate::test_scenes::scenes::Dice;
use crate::test_scenes::structures::{attack, site};
use crate::{Backend, Fault, Incident, World};

fn browser() -> Remote {
    let remote = Remote::default();
    *remote.get() = Script { cannot_wait: true, latency: 2, ..Script::default() };
    remote
}

#[test]
fn a_call_that_waits_runs_on_the_cpu_says_so_and_keeps_the_device() {
    let calls: [fn(&mut World); 3] = [
        |world| _ = world.step(&blast()).unwrap(),
        |world| _ = world.evaluate(&blast()).unwrap(),
        |world| {
            let first = world.scene().objects().next().unwrap();
            world.stress(first).unwrap();
        },
    ];
    for call in calls {
        let remote = browser();
        let mut world = site(remote.engine(Backend::Gpu), 4);
        call(&mut world);
        assert_eq!(remote.get().calls, 0);
        let fallback = Incident::Fallback { frame: 0, fault: Fault::WouldBlock };
        assert_eq!(world.engine_mut().take_incidents(), [fallback]);
        step_in_flight(&mut world, &blast());
        assert_eq!(world.engine().stats().backend, Backend::Gpu);
    }
}

#[test]
fn steps_that_are_polled_waited_for_or_collected_early_give_the_same_collapse() {
    let [mut world, mut expected] = [browser().engine(Backend::Gpu), on_cpu()].map(|e| site(e, 4));
    for round in 0..9 {
        let [queries, _] =
            [&mut world, &mut expected].map(|world| [attack(world, &mut Dice::new(round))]);
        let events = match round % 3 {
            0 => step_in_flight(&mut world, &queries),
            1 => world.step(&queries).unwrap().to_vec(),
            _ => world.submit_step(&queries).and_then(|()| world.finish_step()).unwrap().to_vec(),
        };
        assert!(events == expected.step(&queries).unwrap());
        // The fake has a step's hits on fragments at once, so an early call collects those.
        let parts = world.engine().stats().device.as_ref().map_or(0, |stats| stats.submissions);
        assert!([2..=3, 0..=0, 0..=1][round as usize % 3].contains(&parts), "{round}: {parts}");
    }
    assert_eq!(world.state_hash(), expected.state_hash());
}

#[test]
fn auto_reports_no_call_that_waits_and_goes_on_using_the_device() {
    let (mut world, objects) = chains(browser().engine(Backend::Auto), 1, 9, 99.0);
    favour(world.engine_mut(), Side::Gpu);
    (0..8).for_each(|_| _ = step_in_flight(&mut world, &blast()));
    world.step(&blast()).unwrap();
    assert_eq!(world.engine_mut().take_incidents(), []);
    world.submit_step(&blast()).unwrap();
    world.finish_step().unwrap();
    step_in_flight(&mut world, &blast());
    assert_eq!(world.engine().stats().backend, Backend::Gpu);
    assert_eq!(world.damage(objects[0], 0), Ok(Some(11.0)));
}
