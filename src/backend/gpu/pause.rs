//! Holds back the library's submissions while a game needs its device idle.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock};

/// One for the process, so that it also covers a GPU that is still being opened.
static SUBMITTING: RwLock<()> = RwLock::new(());

thread_local! {
    /// Whether this thread has the lock, which it must not take twice.
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` while no other thread submits for this library, on any device.
///
/// `Surface::configure` waits until its device is idle, and fails if anything is submitted
/// meanwhile. Call it in here if an engine, or the opening of a [`Gpu`](crate::gpu::Gpu), uses that
/// device on another thread. Such a thread waits at its next submission until `work` returns.
///
/// ```
/// # use shockfront::gpu::wgpu30::{wgpu, without_submissions};
/// fn resize(surface: &wgpu::Surface, device: &wgpu::Device, to: &wgpu::SurfaceConfiguration) {
///     without_submissions(|| surface.configure(device, to));
/// }
/// ```
pub fn without_submissions<T>(work: impl FnOnce() -> T) -> T {
    holding(|| SUBMITTING.write().unwrap_or_else(PoisonError::into_inner), work)
}

pub(super) fn when_allowed<T>(submit: impl FnOnce() -> T) -> T {
    holding(|| SUBMITTING.read().unwrap_or_else(PoisonError::into_inner), submit)
}

fn holding<G, T>(lock: impl FnOnce() -> G, work: impl FnOnce() -> T) -> T {
    struct Held<G>(G);
    impl<G> Drop for Held<G> {
        fn drop(&mut self) {
            IS_HELD.set(false);
        }
    }
    let _held = (!IS_HELD.replace(true)).then(|| Held(lock()));
    work()
}
