//! A game's threads, their floating-point modes, and callbacks.

use std::ffi::{c_char, c_void};
use std::ptr::{from_ref, null_mut};
use std::sync::Mutex;

use shockfront_c::*;

use crate::support::*;

unsafe extern "C" fn keep_task(user: *mut c_void, task: ShockTask) {
    unsafe { &*user.cast::<Mutex<Vec<ShockTask>>>() }.lock().unwrap().push(task);
}

fn keeping_tasks(tasks: &Mutex<Vec<ShockTask>>) -> ShockWorldDef {
    let user = from_ref(tasks).cast_mut().cast();
    ShockWorldDef { threads: 2, spawn: Some(keep_task), user, ..cpu() }
}

fn hash_after_a_grenade() -> u64 {
    let (mut world, _) = wall_in_rust();
    world.step(&[grenade()]).unwrap();
    world.state_hash().unwrap()
}

#[test]
fn tasks_may_run_late_be_dropped_or_outlast_their_world_and_each_ends_once() {
    let tasks = Mutex::default();
    let (world, _) = wall_in_c(&keeping_tasks(&tasks), wall_asset());
    let submit = || ok!(shock_world_submit_step(world, converted(&[grenade()]).as_ptr(), 1));
    let take_tasks = || std::mem::take(&mut *tasks.lock().unwrap());
    submit();
    for task in take_tasks() {
        assert_eq!(
            [shock_task_drop(task), shock_task_run(task)],
            [ShockStatus::Ok, ShockStatus::StaleHandle]
        );
    }
    ok!(shock_world_finish_step(world));
    assert_eq!(get!(shock_world_state_hash(world)), hash_after_a_grenade());

    submit();
    ok!(shock_world_destroy(world));
    let late = take_tasks();
    assert!(
        !late.is_empty() && late.into_iter().all(|task| shock_task_run(task) == ShockStatus::Ok)
    );
    assert_eq!(take_tasks(), [], "a task called `spawn` after its world was destroyed");
}

#[test]
fn a_callback_that_calls_its_own_world_is_refused_and_does_not_hang() {
    unsafe extern "C" fn policy(user: *mut c_void, hit: *const ShockHit) -> f32 {
        let (world, statuses) = unsafe { &mut *user.cast::<(ShockWorld, Vec<ShockStatus>)>() };
        statuses.extend([shock_world_set_seed(*world, 1), shock_world_destroy(*world)]);
        unsafe { (*hit).severity * 900.0 }
    }
    let mut user = (wall_in_c(&cpu(), wall_asset()).0, Vec::<ShockStatus>::new());
    let (world, queries) = (user.0, converted(&[grenade()]));
    ok!(shock_world_step_with(world, queries.as_ptr(), 1, Some(policy), (&raw mut user).cast()));
    assert!(!user.1.is_empty() && user.1.iter().all(|&status| status == ShockStatus::Busy));
    let (mut twin, _) = wall_in_rust();
    assert!(!twin.step_with(&[grenade()], |hit| hit.severity * 900.0).unwrap().is_empty());
    assert_eq!(get!(shock_world_state_hash(world)), twin.state_hash().unwrap());
}

#[test]
fn calls_on_one_world_from_many_threads_take_turns() {
    let (world, _) = wall_in_c(&cpu(), wall_asset());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..25).for_each(|_| step(world, &[grenade()])));
        }
    });
    assert_eq!(get!(shock_world_info(world)).frame, 100);
}

#[test]
fn warnings_reach_the_log() {
    static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    unsafe extern "C" fn keep_line(_: *mut c_void, message: *const c_char) {
        LINES.lock().unwrap().push(text(message));
    }
    let bond = ShockBond { b: 1, normal: [0.0, 1.0, 0.0].into(), area: 1.0, ..zeroed() };
    let centers = [[0.0; 3], [0.0, 1.0, 0.0]].map(Into::into);
    let weightless = ShockGraphDef {
        centers: centers.as_ptr(),
        fragment_count: 2,
        bonds: &bond,
        bond_count: 1,
        anchors: &0,
        anchor_count: 1,
        ..zeroed()
    };
    let (world, object) = wall_in_c(&cpu(), get!(shock_asset_from_arrays(&weightless)));
    ok!(shock_set_log(Some(keep_line), null_mut()));
    step(world, &[]);
    ok!(shock_set_log(None, null_mut()));
    assert!(LINES.lock().unwrap().iter().any(|line| line.contains("no volumes")));
    assert_eq!(lent!(shock_changes_solved(world))[0].outcome, ShockSolveOutcome::NoVolumes);
    let status = unsafe { shock_object_utilisation(world, object, &mut zeroed()) };
    assert_eq!(status, ShockStatus::Unsolved);
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod float_mode {
    use std::arch::asm;

    use super::*;

    /// The default; subnormals flushed; and that with rounding towards zero, and on x86-64 with traps too.
    #[cfg(target_arch = "x86_64")]
    const MODES: [u64; 3] = [0x1f80, 0x9fc0, 0xf140];
    #[cfg(target_arch = "aarch64")]
    const MODES: [u64; 3] = [0, 0x100_0000, 0x1c0_0000];

    /// Returns the mode that it replaced, without its status flags.
    fn swap_mode(mode: u64) -> u64 {
        let mut earlier = 0_u64;
        #[cfg(target_arch = "x86_64")]
        unsafe {
            asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut earlier, in(reg) &mode)
        };
        #[cfg(target_arch = "aarch64")]
        unsafe {
            asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) earlier, in(reg) mode)
        };
        earlier & !0x3f
    }

    #[test]
    fn every_mode_gives_the_same_bits_and_is_left_as_it_was() {
        let (expected, queries) = (hash_after_a_grenade(), converted(&[grenade()]));
        for mode in MODES {
            let tasks = Mutex::default();
            swap_mode(mode);
            let (world, _) = wall_in_c(&keeping_tasks(&tasks), wall_asset());
            ok!(shock_world_submit_step(world, queries.as_ptr(), 1));
            let task = tasks.lock().unwrap().pop().unwrap();
            let helper = std::thread::spawn(move || {
                swap_mode(mode);
                (shock_task_run(task), swap_mode(MODES[0]))
            });
            assert_eq!(helper.join().unwrap(), (ShockStatus::Ok, mode));
            ok!(shock_world_finish_step(world));
            assert_eq!(shock_world_finish_step(world), ShockStatus::NoStepInFlight);
            let hash = get!(shock_world_state_hash(world));
            assert_eq!((swap_mode(MODES[0]), hash), (mode, expected));
        }
    }

    #[test]
    fn subnormal_damage_counts_even_if_a_callback_starts_to_flush() {
        unsafe extern "C" fn flushing_policy(_: *mut c_void, _: *const ShockHit) -> f32 {
            swap_mode(MODES[1]);
            f32::from_bits(2)
        }
        let (world, _) = wall_in_c(&cpu(), wall_asset());
        let kind = std::mem::MaybeUninit::new(ShockToughnessKind::PerBond);
        let toughness =
            ShockToughness { kind, value: std::mem::MaybeUninit::new(f32::from_bits(1)) };
        ok!(shock_world_set_material(world, &ShockMaterial { toughness, ..zeroed() }));
        let queries = converted(&[grenade()]);
        ok!(shock_world_step_with(world, queries.as_ptr(), 1, Some(flushing_policy), null_mut()));
        assert_eq!(swap_mode(MODES[0]), MODES[0]);
        assert!(get!(shock_changes_counts(world)).broken_bonds > 0);
    }
}
