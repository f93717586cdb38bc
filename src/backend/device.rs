//! What the engine knows of a backend that answers later and can fail.

use std::any::Any;
use std::fmt::Debug;

use super::{DeviceStats, Fault, Reports, RubbleAnswer, RubbleWork};
use crate::Hits;
use crate::handles::FamilyId;
use crate::plan::Job;
use crate::stress;
use crate::threads::Threads;

/// Whether a call may wait until the device has answered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Blocking {
    #[default]
    No,
    Yes,
}

/// Where a frame's hits are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) enum Delivery {
    Host,
    /// In device buffers, complete without a look from the host.
    Device,
}

/// A place on a device for one piece of work at a time. Lanes run beside each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lane {
    /// A frame of hits, by its slot.
    Hits(usize),
    Damage,
    Stress,
    /// It keeps the pieces from one tick to the next, until it is released.
    Rubble,
}

/// Shaders that a device compiles only once they are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LateStage {
    Cover,
    Stress,
    Rubble,
}

/// A family and its sums of damage, by bond id.
pub(crate) type FamilySums = (FamilyId, Vec<u32>);

/// Writes a family's sums, by bond id, into a zeroed slice. False if it left them all zero.
pub(crate) type HostSums<'a> = dyn FnMut(FamilyId, &mut [u32]) -> bool + 'a;

/// `Send` and `Sync`, except where a device is a browser's, which only its own thread can use.
#[cfg(not(all(target_family = "wasm", feature = "gpu")))]
pub(crate) trait Portable: Send + Sync {}
#[cfg(not(all(target_family = "wasm", feature = "gpu")))]
impl<T: Send + Sync> Portable for T {}
#[cfg(all(target_family = "wasm", feature = "gpu"))]
pub(crate) trait Portable {}
#[cfg(all(target_family = "wasm", feature = "gpu"))]
impl<T> Portable for T {}

/// Work is started in a [`Lane`], which gives up what the lane had, and is then polled, taken and
/// released. Each kind of work has a call to start it and one to take its results.
///
/// Only a call that says so may wait. After any fault but [`Fault::TooLarge`] and
/// [`Fault::WouldBlock`], the device is not used again.
pub(crate) trait Device: Any + Debug + Portable {
    /// If not, a call that would wait gives [`Fault::WouldBlock`], and its work can be given up.
    fn can_wait(&self) -> bool;

    /// Says whether the stage has been compiled, and if not starts on that without waiting. Work
    /// that needs the stage any sooner waits for it.
    fn prepare(&mut self, stage: LateStage) -> bool;

    /// Moves the lane's work on, and says whether it can be taken at once.
    fn poll(&mut self, lane: Lane, blocking: Blocking) -> Result<bool, Fault>;

    /// Gives up the lane's work, and says whether the device has finished with it.
    fn release(&mut self, lane: Lane, blocking: Blocking) -> Result<bool, Fault>;

    fn start_hits(&mut self, slot: usize, job: &Job, delivery: Delivery) -> Result<(), Fault>;

    /// Waits for the frame. The inner error is the frame's, and would be the same on any backend.
    fn take_hits(
        &mut self,
        slot: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Result<crate::Result<DeviceStats>, Fault>;

    /// Starts adding the job's damage to the sums that the device keeps. It gets those that it
    /// lacks from `on_host`. The sums of `read_back` come with the results.
    fn start_damage(
        &mut self,
        job: &Job,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
    ) -> Result<(), Fault>;

    /// Waits for the step. It adds to `reports`, which have been reset for the job.
    fn take_damage(
        &mut self,
        reports: &mut Reports,
    ) -> Result<(Vec<FamilySums>, DeviceStats), Fault>;

    /// Waits for sums that the device keeps. It uses [`Lane::Damage`].
    fn read_sums(&mut self, families: &[FamilyId]) -> Result<Vec<FamilySums>, Fault>;

    /// The device keeps each solve that is still running for as long as its problem lives, to go on
    /// from there.
    fn start_stress(&mut self, tasks: &[stress::SolveTask], threads: &Threads)
    -> Result<(), Fault>;

    /// Waits for an answer to each task: `None` for one that the device leaves to the host.
    fn take_stress(
        &mut self,
        tasks: &[stress::SolveTask],
    ) -> Result<(Vec<Option<stress::Answer>>, DeviceStats), Fault>;

    /// Unless the work brings a field, the answer to the last must have been taken.
    fn start_rubble(&mut self, work: RubbleWork) -> Result<(), Fault>;

    /// Waits for the answer.
    fn take_rubble(&mut self) -> Result<RubbleAnswer, Fault>;

    /// Frees a family's sums, if it has them.
    fn evict(&mut self, family: FamilyId);

    /// Waits, no longer than its time limit, for all the work that it has.
    fn close(&mut self) -> Result<(), Fault>;

    /// Drops a device that has failed.
    fn discard(self: Box<Self>, _: &Fault) {}
}
