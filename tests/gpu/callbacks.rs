//! The rest of what a game does with a shared device: its callbacks, and its surface.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use shockfront::gpu::wgpu30::{wgpu, without_submissions};
use shockfront::gpu::{Gpu, GpuOptions};
use shockfront::{Backend, Engine};

use crate::device::{Turn, engine_on, turn};
use crate::frames::frames;

fn shared_engine(turn: &Turn) -> (wgpu::Device, Engine) {
    let (device, queue) = turn.game_device(Default::default());
    let gpu = Gpu::from_wgpu30(device.clone(), queue, &GpuOptions::default()).unwrap();
    (device, engine_on(gpu))
}

fn buffer(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::MAP_READ;
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    device.create_buffer(&descriptor)
}

/// Has the next poll or submission, by anyone, run `callback`.
fn leave_pending(device: &wgpu::Device, callback: impl FnOnce() + Send + 'static) -> wgpu::Buffer {
    let buffer = buffer(device, 4);
    buffer.map_async(wgpu::MapMode::Read, .., |_| callback());
    buffer
}

#[test]
fn an_error_in_a_games_callback_reaches_the_games_handler() {
    let Some(turn) = turn() else { return };
    let ((device, mut engine), (scene, frames)) = (shared_engine(&turn), frames(1));
    let errors = Arc::new(AtomicUsize::new(0));
    let count = errors.clone();
    device.on_uncaptured_error(Arc::new(move |_| _ = count.fetch_add(1, Ordering::SeqCst)));
    let make_error = || {
        let shared = device.clone();
        leave_pending(&device, move || drop(buffer(&shared, u64::MAX / 2)))
    };

    let _while_submitting = make_error();
    let ticket = engine.submit(&scene, &frames[0].0).unwrap();
    assert_eq!(errors.load(Ordering::SeqCst), 1);
    let _while_polling = make_error();
    assert_eq!(engine.wait(ticket).unwrap(), &frames[0].1);
    assert_eq!(errors.load(Ordering::SeqCst), 2);
    assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
}

#[test]
fn a_panic_in_a_games_callback_reaches_the_game_and_costs_no_frame_in_flight() {
    let Some(turn) = turn() else { return };
    let ((device, mut engine), (scene, frames)) = (shared_engine(&turn), frames(2));
    let panics_in = |call: &mut dyn FnMut()| {
        let _pending = leave_pending(&device, || resume_unwind(Box::new("the game's")));
        let panic = catch_unwind(AssertUnwindSafe(call)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the game's"));
    };

    let first = engine.submit(&scene, &frames[0].0).unwrap();
    panics_in(&mut || _ = engine.evaluate(&scene, &frames[1].0));
    let [second, third] = [1, 0].map(|at| engine.submit(&scene, &frames[at].0).unwrap());
    let mut third = Some(third);
    panics_in(&mut || _ = engine.wait(third.take().unwrap()));

    assert_eq!(engine.wait(first).unwrap(), &frames[0].1);
    assert_eq!(engine.wait(second).unwrap(), &frames[1].1);
    assert_eq!(engine.evaluate(&scene, &frames[1].0).unwrap(), &frames[1].1);
    assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
}

#[test]
fn the_device_can_be_kept_idle_while_another_thread_runs_frames() {
    // OpenGL allows a context to only one thread at a time.
    let Some(turn) = turn().filter(|turn| turn.gpu.adapter().api != "gl") else { return };
    let ((device, mut engine), (scene, frames)) = (shared_engine(&turn), frames(1));
    let (is_done, mut busy) = (AtomicBool::new(false), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut run = || {
                for _ in 0..40 {
                    let tickets = [0; 3].map(|_| engine.submit(&scene, &frames[0].0).unwrap());
                    for ticket in tickets {
                        assert_eq!(engine.wait(ticket).unwrap(), &frames[0].1);
                    }
                }
            };
            let outcome = catch_unwind(AssertUnwindSafe(&mut run));
            is_done.store(true, Ordering::SeqCst);
            outcome.unwrap();
        });
        while !is_done.load(Ordering::SeqCst) {
            // `Surface::configure` makes this call, and fails unless the queue is then empty.
            let status = without_submissions(|| device.poll(wgpu::PollType::wait_indefinitely()));
            busy += usize::from(!status.unwrap().is_queue_empty());
            std::thread::yield_now();
        }
    });
    assert_eq!(busy, 0);
    // The thread that holds the others back may still run frames itself.
    without_submissions(|| assert!(engine.evaluate(&scene, &frames[0].0).is_ok()));
    assert_eq!((engine.stats().backend, engine.take_incidents()), (Backend::Gpu, vec![]));
}
