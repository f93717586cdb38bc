//! Rubble on a device that fails, errs, is slow or cannot be waited for.

use super::fake::Remote;
use crate::backend::LateStage;
use crate::test_scenes::rubble::*;
use crate::{Backend, Config, Fault, Incident, Quantity};

#[test]
fn a_fault_at_any_call_changes_no_piece() {
    for (calls, fault) in
        (0..12).map(|at| (at * 37, [Fault::DeviceLost, Fault::TooLarge][at % 2].clone()))
    {
        let remote = Remote::default();
        remote.get().fails_after = Some((calls, fault));
        let mut world = yard(remote.engine(Backend::Gpu));
        play_yard(&mut world, YARD_STEPS);
        assert_eq!(hash(&mut world), GOLDEN_RUBBLE_HASH, "{calls}");
        assert!(!world.engine_mut().take_incidents().is_empty(), "{calls}");
    }
}

#[test]
fn verification_catches_a_wrong_piece_and_keeps_the_right_one() {
    let remote = Remote::default();
    let mut world = yard(remote.engine(Config::from(Backend::Gpu).with_verify_every(1)));
    play_yard(&mut world, 20);
    remote.get().moves_a_piece = true;
    play_yard(&mut world, YARD_STEPS - 20);
    let Incident::Mismatch { mismatch, .. } = world.engine_mut().take_incidents()[0] else {
        panic!()
    };
    assert_eq!((mismatch.quantity, mismatch.actual - mismatch.expected), (Quantity::Rubble, 1.0));
    assert_eq!((hash(&mut world), world.engine().backend()), (GOLDEN_RUBBLE_HASH, Backend::Cpu));
}

#[test]
fn a_game_that_polls_never_waits_for_rubble_even_if_it_reads_the_pieces() {
    let remote = Remote::default();
    (remote.get().cannot_wait, remote.get().latency) = (true, 2);
    let mut world = yard(remote.engine(Backend::Gpu));
    for step in 0..YARD_STEPS {
        let queries = yard_step(&mut world);
        world.submit_step(&queries).unwrap();
        while !world.poll_step() {}
        world.finish_step().unwrap();
        if step % 50 > 40 {
            while !world.poll_rubble() {}
            assert!(!pieces(&mut world).is_empty());
        }
    }
    while !world.poll_rubble() {}
    assert_eq!(
        (hash(&mut world), world.engine_mut().take_incidents()),
        (GOLDEN_RUBBLE_HASH, vec![])
    );
    assert_eq!(remote.get().rubble_uploads, 1);
}

#[test]
fn auto_tries_the_device_once_its_shaders_are_ready_with_the_same_bits() {
    let remote = Remote::default();
    remote.get().compiling = vec![LateStage::Rubble];
    let mut world = yard(remote.engine(Backend::Auto));
    play_yard(&mut world, 50);
    assert_eq!(remote.get().rubble_uploads, 0);
    remote.get().compiling.clear();
    play_yard(&mut world, YARD_STEPS - 50);
    assert!(remote.get().rubble_uploads > 0);
    assert_eq!(hash(&mut world), GOLDEN_RUBBLE_HASH);
}
