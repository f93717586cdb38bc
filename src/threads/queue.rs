//! Where a caller offers borrowed work to helpers.
//!
//! A scope of rayon's would allocate for each helper, would wait for helpers that have not begun,
//! and would not work on a game's own task system.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::lock;

/// How long a thread polls before it gives way: roughly 100 µs, which is about what waking it costs.
const SPINS: usize = 4000;

#[derive(Default)]
pub(super) struct JobQueue {
    offers: Mutex<Vec<Offer>>,
    /// The offers' seats in all, to poll without the lock.
    seats: AtomicUsize,
    /// Helpers that are summoned or are looking for a seat.
    idle: AtomicUsize,
}

struct Offer {
    call: *const Call<'static>,
    seats: usize,
}

// SAFETY: a `Call` is `Sync`, and the pointer is only used as a shared reference.
#[allow(unsafe_code)]
unsafe impl Send for Offer {}

struct Call<'a> {
    help: &'a (dyn Fn() + Sync),
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Withdraws an offer and waits for its helpers, even if the caller is unwinding.
struct Withdrawal<'a>(&'a JobQueue, &'a Call<'a>);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let Self(queue, call) = *self;
        let mut offers = lock(&queue.offers);
        if let Some(at) = offers.iter().position(|offer| std::ptr::addr_eq(offer.call, call)) {
            queue.seats.fetch_sub(offers.swap_remove(at).seats, Ordering::Relaxed);
        }
        drop(offers);
        while !spin_until(|| call.helpers.load(Ordering::Acquire) == 0) {
            std::thread::yield_now();
        }
    }
}

impl JobQueue {
    /// Runs `own`, while up to `seats` helpers run `help`. Returns when all who began have finished.
    pub(super) fn offer(
        &self,
        help: &(dyn Fn() + Sync),
        seats: usize,
        caller_share: impl FnOnce(),
    ) {
        let call = Call { help, helpers: AtomicUsize::new(0), panic: Mutex::new(None) };
        let withdrawal = Withdrawal(self, &call);
        let mut offers = lock(&self.offers);
        offers.push(Offer { call: std::ptr::from_ref(&call).cast(), seats });
        self.seats.fetch_add(seats, Ordering::Relaxed);
        drop(offers);
        caller_share();
        drop(withdrawal);
        if let Some(panic) = lock(&call.panic).take() {
            resume_unwind(panic);
        }
    }

    pub(super) fn idle_helpers(&self) -> usize {
        self.idle.load(Ordering::Relaxed)
    }

    /// Takes a seat if there is one, and works until the offer has no more tasks.
    #[allow(unsafe_code)]
    pub(super) fn help(&self, on_seated: impl FnOnce()) -> bool {
        if self.seats.load(Ordering::Relaxed) == 0 {
            return false;
        }
        let mut offers = lock(&self.offers);
        let Some(offer) = offers.iter_mut().find(|offer| offer.seats > 0) else { return false };
        offer.seats -= 1;
        self.seats.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: the offer is on the queue, so its `Withdrawal` has not passed the lock that is
        // held here. It then keeps the call alive until `helpers` is back at zero.
        let call = unsafe { &*offer.call };
        call.helpers.fetch_add(1, Ordering::Relaxed);
        drop(offers);
        on_seated();
        if let Err(panic) = catch_unwind(AssertUnwindSafe(call.help)) {
            *lock(&call.panic) = Some(panic);
        }
        call.helpers.fetch_sub(1, Ordering::Release);
        true
    }
}

/// A request for one helper, which counts as idle until it is dropped.
pub(super) struct WakeRequest(Arc<JobQueue>);

impl WakeRequest {
    pub(super) fn new(queue: &Arc<JobQueue>) -> Self {
        queue.idle.fetch_add(1, Ordering::Relaxed);
        Self(Arc::clone(queue))
    }

    /// Helps until no offer has come for a while: a step makes several in quick succession.
    pub(super) fn answer(self) {
        let queue = &*self.0;
        while spin_until(|| queue.help(|| _ = queue.idle.fetch_sub(1, Ordering::Relaxed))) {
            queue.idle.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl Drop for WakeRequest {
    fn drop(&mut self) {
        self.0.idle.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Returns false if it gave up.
pub(super) fn spin_until(mut condition: impl FnMut() -> bool) -> bool {
    (0..SPINS).any(|_| {
        condition() || {
            std::hint::spin_loop();
            false
        }
    })
}
