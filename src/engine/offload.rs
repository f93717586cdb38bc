//! The engine's device: which work it gets, and what happens to that work when it fails.
//!
//! Every kind of work goes the same way: [`Offload::choose`] picks its side, [`Offload::start`] puts
//! it in a [`Lane`], [`Offload::poll`] and [`Offload::take`] bring back its results, and
//! [`Offload::record`] learns its cost. Work that gives no results is the CPU's to do.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::incident::Incidents;
use super::journal::FamilyGraph;
use super::residency::Residency;
use super::router::{Router, Side, Workload};
use crate::backend::{Blocking, Delivery, Device, FamilySums, Lane, LateStage};
use crate::damage::Families;
use crate::handles::FamilyId;
use crate::plan::Job;
use crate::{Backend, Fault, Incident};

/// Names one piece of work on the device. The stamp tells a world's work from that of another
/// world, which may have used the same engine since.
#[derive(Debug, Clone, Copy)]
pub(super) struct Claim {
    pub lane: Lane,
    pub stamp: u64,
}

impl Claim {
    /// A slot belongs to one engine, so its frame needs no stamp.
    pub(super) fn hits(slot: usize) -> Self {
        Self { lane: Lane::Hits(slot), stamp: 0 }
    }
}

/// Work whose results are still to come from the device.
#[derive(Debug, Clone, Copy)]
struct Awaited {
    stamp: u64,
    frame: u64,
    /// The bonds of its largest graph, if only a graph can make it too large.
    largest: Option<usize>,
}

#[derive(Debug)]
struct Open {
    device: Box<dyn Device>,
    awaited: BTreeMap<Lane, Awaited>,
    residency: Residency,
    /// Read back since the last step, whose figures it goes into.
    bytes_read: u64,
    /// The time of a trivial frame. Only the `auto` backend has it, and routes by cost.
    round_trip: Option<Duration>,
    routers: BTreeMap<Lane, Router>,
    /// On `auto`, work on a graph of this many bonds has not fitted, and is not tried again.
    too_large: usize,
}

#[derive(Debug, Default)]
pub(super) struct Offload {
    open: Option<Open>,
    /// The device in use, or why there is none.
    pub status: String,
    pub incidents: Incidents,
}

impl Offload {
    /// Starts using a device. Given its `round_trip`, it gets only the work that it is faster at.
    #[cfg(any(test, feature = "gpu"))]
    pub(super) fn adopt(&mut self, device: Box<dyn Device>, round_trip: Option<Duration>) {
        self.close();
        self.open = Some(Open {
            device,
            awaited: BTreeMap::new(),
            residency: Residency::default(),
            bytes_read: 0,
            round_trip,
            routers: BTreeMap::new(),
            too_large: usize::MAX,
        });
    }

    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Whether a call that waits must do without the device.
    pub(super) fn cannot_wait(&self) -> bool {
        self.open.as_ref().is_some_and(|open| !open.device.can_wait())
    }

    #[cfg(feature = "gpu")]
    pub(super) fn device<D: Device>(&self) -> Option<&D> {
        (&*self.open.as_ref()?.device as &dyn std::any::Any).downcast_ref()
    }

    /// Stops using a backend that verification caught, if it is the device.
    pub(super) fn reject(&mut self, incident: Incident) {
        let is_device = matches!(incident, Incident::Mismatch { backend: Backend::Gpu, .. });
        self.incidents.record(incident);
        if is_device {
            self.retire(&Fault::WrongResult);
        }
    }

    /// `auto` keeps work on the CPU until its shaders have been compiled.
    pub(super) fn choose(&mut self, lane: Lane, work: Workload) -> Side {
        let fixed = if self.is_open() { Side::Gpu } else { Side::Cpu };
        let Some((router, device)) = self.router(lane) else { return fixed };
        router.choose(work, || is_ready(device, lane, work))
    }

    /// Whether the work could start without waiting for a compiler. If not, one is started.
    pub(super) fn is_ready_for(&mut self, lane: Lane, work: Workload) -> bool {
        self.open.as_mut().is_some_and(|open| is_ready(&mut *open.device, lane, work))
    }

    pub(super) fn record(&mut self, lane: Lane, side: Side, work: Workload, cost: Duration) {
        if let Some((router, _)) = self.router(lane) {
            router.record(side, work, cost);
        }
    }

    pub(super) fn record_hits(&mut self, work: Workload, hits: usize) {
        if let Some((router, _)) = self.router(Lane::Hits(0)) {
            router.record_hits(work, hits);
        }
    }

    /// Reports work that the device is not given, unless the engine was free to choose the CPU
    /// anyway.
    pub(super) fn decline(&mut self, frame: u64, fault: Fault) {
        if self.open.as_ref().is_none_or(|open| open.round_trip.is_none()) {
            self.incidents.record(Incident::Fallback { frame, fault });
        }
    }

    /// Says whether the device has taken the work. Earlier work in its lane is left to the CPU.
    /// `largest` is the bonds of the largest graph, unless something else may be what does not fit.
    pub(super) fn start(
        &mut self,
        claim: Claim,
        frame: u64,
        largest: Option<usize>,
        start: impl FnOnce(&mut dyn Device) -> Result<(), Fault>,
    ) -> bool {
        if let Some(open) = &mut self.open {
            open.awaited.insert(claim.lane, Awaited { stamp: claim.stamp, frame, largest });
        }
        self.attempt(claim, start).is_some()
    }

    /// Whether the device has the work.
    pub(super) fn has(&self, claim: Claim) -> bool {
        self.stamp_in(claim.lane) == Some(claim.stamp)
    }

    /// Moves the work on, and says whether it can be [taken](Self::take) without waiting.
    pub(super) fn poll(&mut self, claim: Claim, blocking: Blocking) -> bool {
        self.attempt(claim, |device| device.poll(claim.lane, blocking)) != Some(false)
    }

    /// Waits for the work's results, and frees its lane. `None` leaves the work to the CPU.
    pub(super) fn take<T>(
        &mut self,
        claim: Claim,
        take: impl FnOnce(&mut dyn Device) -> Result<T, Fault>,
    ) -> Option<T> {
        let results = self.attempt(claim, take);
        self.give_up(claim);
        results
    }

    /// Frees the work's lane, unless later work is in it.
    pub(super) fn give_up(&mut self, claim: Claim) {
        if self.stamp_in(claim.lane).is_none_or(|stamp| stamp == claim.stamp) {
            self.release(claim.lane, Blocking::No);
        }
    }

    /// Gives up whatever is in the lane, and says whether the device has finished with it.
    pub(super) fn release(&mut self, lane: Lane, blocking: Blocking) -> bool {
        let Some(Open { device, awaited, .. }) = &mut self.open else { return true };
        awaited.remove(&lane);
        let blocking = if device.can_wait() { blocking } else { Blocking::No };
        device.release(lane, blocking).unwrap_or_else(|fault| {
            self.retire(&fault);
            true
        })
    }

    /// [`Self::start`] for a frame of hits. It waits for the slot's last frame, which bounds the
    /// memory of frames that were given up.
    pub(super) fn start_hits(&mut self, slot: usize, frame: u64, job: &Job, delivery: Delivery) {
        if !self.release(Lane::Hits(slot), Blocking::Yes) {
            return self.decline(frame, Fault::WouldBlock);
        }
        let largest = job.targets.iter().map(|target| target.graph.bonds.len()).max().unwrap_or(0);
        if self.may_fit(largest) {
            let largest = (!job.reads_solids()).then_some(largest);
            self.start(Claim::hits(slot), frame, largest, |device| {
                device.start_hits(slot, job, delivery)
            });
        }
    }

    /// Whether a step that damages these families may be tried on the device.
    pub(super) fn accepts(&self, families: &[FamilyGraph]) -> bool {
        self.may_fit(largest_graph(families)) && Residency::can_hold(families)
    }

    /// Whether the device has the family's latest sums.
    pub(super) fn holds(&self, family: FamilyId, host: &Families) -> bool {
        self.open.as_ref().is_some_and(|open| open.residency.is_current(family, host))
    }

    pub(super) fn with_residency(&mut self, change: impl FnOnce(&mut Residency, &mut dyn Device)) {
        if let Some(Open { residency, device, .. }) = &mut self.open {
            change(residency, &mut **device);
        }
    }

    pub(super) fn evict(&mut self, family: FamilyId) {
        self.with_residency(|residency, device| residency.evict(device, family));
    }

    pub(super) fn sweep(&mut self, host: &Families) {
        self.with_residency(|residency, device| residency.sweep(device, host));
    }

    /// Waits for the sums of those of these families that the device [holds](Self::holds).
    pub(super) fn read_sums(
        &mut self,
        families: impl Iterator<Item = FamilyId>,
        host: &Families,
    ) -> Vec<FamilySums> {
        // The journal is replayed for those that are not read.
        let can_wait = !self.cannot_wait();
        let held: Vec<_> = families.filter(|&id| can_wait && self.holds(id, host)).collect();
        let Some(open) = self.open.as_mut().filter(|_| !held.is_empty()) else { return Vec::new() };
        let outcome = open.device.read_sums(&held);
        for (_, sums) in outcome.iter().flatten() {
            open.bytes_read += size_of_val(&sums[..]) as u64;
        }
        outcome.map_err(|fault| self.fail(fault, None)).unwrap_or_default()
    }

    pub(super) fn take_bytes_read(&mut self) -> u64 {
        self.open.as_mut().map_or(0, |open| std::mem::take(&mut open.bytes_read))
    }

    fn may_fit(&self, bonds: usize) -> bool {
        self.open.as_ref().is_some_and(|open| bonds < open.too_large)
    }

    fn router(&mut self, lane: Lane) -> Option<(&mut Router, &mut dyn Device)> {
        let Open { device, routers, round_trip: Some(round_trip), .. } = self.open.as_mut()? else {
            return None;
        };
        // Frames of hits cost the same in any slot.
        let kind = if let Lane::Hits(_) = lane { Lane::Hits(0) } else { lane };
        Some((routers.entry(kind).or_insert_with(|| Router::new(*round_trip)), &mut **device))
    }

    fn stamp_in(&self, lane: Lane) -> Option<u64> {
        Some(self.open.as_ref()?.awaited.get(&lane)?.stamp)
    }

    /// One call for awaited work. `None` if the device does not have it, or it has just fallen back.
    pub(super) fn attempt<T>(
        &mut self,
        claim: Claim,
        call: impl FnOnce(&mut dyn Device) -> Result<T, Fault>,
    ) -> Option<T> {
        let has_work = self.has(claim);
        let outcome = call(&mut *self.open.as_mut().filter(|_| has_work)?.device);
        outcome.map_err(|fault| self.fail(fault, Some(claim.lane))).ok()
    }

    /// Leaves the lane that met a fault to the CPU, and all other work too unless the device is
    /// sound.
    fn fail(&mut self, fault: Fault, lane: Option<Lane>) {
        if !matches!(fault, Fault::TooLarge | Fault::WouldBlock) {
            return self.retire(&fault);
        }
        let Some((open, lane)) = self.open.as_mut().zip(lane) else { return };
        let Some(Awaited { frame, largest, .. }) = open.awaited.remove(&lane) else { return };
        if let Some(largest) =
            largest.filter(|_| fault == Fault::TooLarge && open.round_trip.is_some())
        {
            open.too_large = open.too_large.min(largest);
        }
        self.incidents.record(Incident::Fallback { frame, fault });
    }

    /// Stops using the device. The work that it still owed runs on the CPU.
    fn retire(&mut self, fault: &Fault) {
        let Some(Open { device, awaited, .. }) = self.open.take() else { return };
        for frame in BTreeSet::from_iter(awaited.values().map(|work| work.frame)) {
            self.incidents.record(Incident::Fallback { frame, fault: fault.clone() });
        }
        self.status = format!("the GPU was retired: {fault}");
        device.discard(fault);
    }

    /// Lets go of the device, waiting no longer than the time limit for the work that it has.
    fn close(&mut self) {
        if let Some(open) = self.open.as_mut().filter(|open| open.device.can_wait()) {
            open.awaited.clear();
            open.device.close().unwrap_or_else(|fault| self.retire(&fault));
        }
        self.open = None;
    }
}

impl Drop for Offload {
    fn drop(&mut self) {
        self.close();
    }
}

fn is_ready(device: &mut dyn Device, lane: Lane, work: Workload) -> bool {
    match lane {
        Lane::Stress => device.prepare(LateStage::Stress),
        Lane::Rubble => device.prepare(LateStage::Rubble),
        Lane::Hits(_) | Lane::Damage => !work.has_cover || device.prepare(LateStage::Cover),
    }
}

pub(super) fn largest_graph(families: &[FamilyGraph]) -> usize {
    families.iter().map(|(_, graph)| graph.bonds.len()).max().unwrap_or(0)
}
