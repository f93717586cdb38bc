//! A GPU as the engine sees it: one flight at a time in each lane.

use std::collections::BTreeMap;

use super::guard::discard;
use super::memory::CAN_WAIT;
use super::open::{Compilations, Gpu};
use super::submit::{Batch, DeviceRubble, Flight, Runner};
use crate::backend::{
    Blocking, Delivery, Device, FamilySums, HostSums, Lane, LateStage, Reports, RubbleAnswer,
    RubbleWork,
};
use crate::handles::FamilyId;
use crate::plan::{Job, Pair};
use crate::stress::{Answer, SolveTask};
use crate::{DeviceStats, Fault, Hits, ObjectId, Threads};

/// Some of a frame's hits, on the device. A frame has several of these, in order, only if it tests
/// more bonds than one binding could hold hits for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceHits {
    /// In WGSL, `struct { count: u32, reserved: array<u32, 2>, starts: array<u32> }`. Pair `i` has
    /// the hits from `starts[i]` up to `starts[i + 1]`.
    pub summary: wgpu::Buffer,
    /// In WGSL, an array of `struct { bond: u32, severity: f32 }`, of which `count` are valid.
    pub hits: wgpu::Buffer,
    /// Each pair's query, by its position in the frame, and object. A pair may have no hits.
    pub pairs: Vec<(usize, ObjectId)>,
    /// The pairs in which queries [reach fragments](crate::Query::with_fragments). They are numbered
    /// on from [`Self::pairs`], and their hits have a fragment in place of a bond.
    pub fragment_pairs: Vec<(usize, ObjectId)>,
}

/// One lane's flights, of which only the latest is wanted.
#[derive(Debug, Default)]
struct Flights {
    latest: Option<Flight>,
    /// Oldest first. The device may still be using their buffers.
    past: Vec<Flight>,
}

#[derive(Debug)]
pub(crate) struct GpuDevice {
    runner: Runner,
    lanes: BTreeMap<Lane, Flights>,
    rubble: Option<DeviceRubble>,
    compilations: Compilations,
    pub gpu: Gpu,
}

impl GpuDevice {
    pub fn new(gpu: Gpu) -> Result<Self, Fault> {
        let (runner, compilations) = (Runner::new(&gpu.compiled)?, Compilations::default());
        Ok(Self { runner, lanes: BTreeMap::new(), rubble: None, compilations, gpu })
    }

    /// The buffers of a frame that was started with [`Delivery::Device`].
    pub fn hits(&self, slot: usize, job: &Job) -> Option<Vec<DeviceHits>> {
        let named = |pairs: &[Pair], first_query: usize| {
            let object = |pair: &Pair| job.targets[pair.target as usize].id;
            pairs.iter().map(|pair| (pair.query as usize - first_query, object(pair))).collect()
        };
        let describe = |batch: &Batch| {
            let all = &batch.input.origins;
            let (on_bonds, on_fragments) =
                all.split_at(all.partition_point(|&pair| !job.is_on_fragments(pair.query)));
            DeviceHits {
                summary: batch.buffers.summary.clone(),
                hits: batch.buffers.results.clone(),
                pairs: named(on_bonds, 0),
                fragment_pairs: named(on_fragments, job.batch_len),
            }
        };
        let flight = self.lanes.get(&Lane::Hits(slot))?.latest.as_ref()?;
        Some(flight.batches.iter().map(describe).collect())
    }

    pub fn rubble_pieces(&self) -> Option<&wgpu::Buffer> {
        self.rubble.as_ref().map(|rubble| &rubble.pieces)
    }

    fn rubble(&mut self) -> Result<&mut DeviceRubble, Fault> {
        self.rubble.as_mut().ok_or_else(|| Fault::Driver("there is no rubble".into()))
    }

    /// Gives up the lane's flight for a new one, and readies the cover stage if that is needed.
    fn begin(
        &mut self,
        lane: Lane,
        job: Option<&Job>,
    ) -> Result<(&mut Runner, &mut Flight), Fault> {
        self.release(lane, Blocking::No)?;
        if job.is_some_and(Job::reads_solids) {
            self.runner.shared.cover_stage = self.gpu.lazy.cover_stage(&self.gpu.compiled);
        }
        Ok((&mut self.runner, self.lanes.entry(lane).or_default().latest.insert(Flight::default())))
    }

    /// Adds the buffers of the other lanes' flights to the figures of one in `lane`.
    fn with_all_memory(&self, lane: Lane, mut stats: DeviceStats) -> DeviceStats {
        for (&other, Flights { latest, past }) in &self.lanes {
            let flights = past.iter().chain(latest.iter().filter(|_| other != lane));
            stats.bytes_held += flights.map(Flight::bytes_held).sum::<u64>();
        }
        stats
    }

    fn latest(&mut self, lane: Lane) -> Result<(&mut Runner, &mut Flight), Fault> {
        let flight = self.lanes.get_mut(&lane).and_then(|flights| flights.latest.as_mut());
        Ok((&mut self.runner, flight.ok_or_else(|| Fault::Driver("work was taken twice".into()))?))
    }
}

impl Device for GpuDevice {
    fn can_wait(&self) -> bool {
        CAN_WAIT
    }

    fn prepare(&mut self, stage: LateStage) -> bool {
        self.compilations.prepare(&self.gpu, stage)
    }

    fn poll(&mut self, lane: Lane, blocking: Blocking) -> Result<bool, Fault> {
        if lane == Lane::Rubble {
            return self.rubble()?.poll(blocking);
        }
        let (runner, flight) = self.latest(lane)?;
        runner.advance(flight, blocking)
    }

    fn release(&mut self, lane: Lane, blocking: Blocking) -> Result<bool, Fault> {
        if let Some(mut rubble) = self.rubble.take_if(|_| lane == Lane::Rubble) {
            return rubble.poll(blocking);
        }
        let Some(Flights { latest, past }) = self.lanes.get_mut(&lane) else { return Ok(true) };
        past.extend(latest.take());
        while let Some(oldest) = past.first_mut()
            && self.runner.release(oldest, blocking)?
        {
            past.remove(0);
        }
        Ok(past.is_empty())
    }

    fn start_hits(&mut self, slot: usize, job: &Job, delivery: Delivery) -> Result<(), Fault> {
        let (runner, flight) = self.begin(Lane::Hits(slot), Some(job))?;
        runner.start_hits(job, delivery, flight)
    }

    fn take_hits(
        &mut self,
        slot: usize,
        job: &Job,
        hits: &mut Hits,
    ) -> Result<crate::Result<DeviceStats>, Fault> {
        let (runner, flight) = self.latest(Lane::Hits(slot))?;
        Ok(runner
            .take_hits(job, flight, hits)?
            .map(|stats| self.with_all_memory(Lane::Hits(slot), stats)))
    }

    fn start_damage(
        &mut self,
        job: &Job,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
    ) -> Result<(), Fault> {
        let (runner, flight) = self.begin(Lane::Damage, Some(job))?;
        runner.start_damage(job, on_host, read_back, flight)
    }

    fn take_damage(
        &mut self,
        reports: &mut Reports,
    ) -> Result<(Vec<FamilySums>, DeviceStats), Fault> {
        let (runner, flight) = self.latest(Lane::Damage)?;
        let (sums, stats) = runner.take_damage(flight, reports)?;
        Ok((sums, self.with_all_memory(Lane::Damage, stats)))
    }

    fn read_sums(&mut self, families: &[FamilyId]) -> Result<Vec<FamilySums>, Fault> {
        let nothing = &Job::default();
        self.start_damage(nothing, &mut |_, _| false, families)?;
        let (sums, _) = self.take_damage(&mut Reports::default())?;
        self.release(Lane::Damage, Blocking::No).map(|_| sums)
    }

    fn start_stress(&mut self, tasks: &[SolveTask], threads: &Threads) -> Result<(), Fault> {
        let stage = self.gpu.lazy.stress_stage(&self.gpu.compiled)?;
        let (runner, flight) = self.begin(Lane::Stress, None)?;
        runner.start_stress(tasks, stage, threads, flight)
    }

    fn take_stress(
        &mut self,
        tasks: &[SolveTask],
    ) -> Result<(Vec<Option<Answer>>, DeviceStats), Fault> {
        let (runner, flight) = self.latest(Lane::Stress)?;
        let (answers, stats) = runner.take_stress(tasks, flight)?;
        Ok((answers, self.with_all_memory(Lane::Stress, stats)))
    }

    fn start_rubble(&mut self, work: RubbleWork) -> Result<(), Fault> {
        if work.field.is_some() {
            let pipelines = self.gpu.lazy.rubble_stage(&self.gpu.compiled)?;
            self.rubble = Some(DeviceRubble::new(&self.gpu.compiled, pipelines)?);
        }
        self.rubble()?.start(work).inspect_err(|fault| {
            self.rubble.take_if(|_| *fault == Fault::TooLarge);
        })
    }

    fn take_rubble(&mut self) -> Result<RubbleAnswer, Fault> {
        self.rubble()?.take()
    }

    fn evict(&mut self, family: FamilyId) {
        self.runner.shared.sums.remove(family);
    }

    fn close(&mut self) -> Result<(), Fault> {
        let lanes: Vec<_> = self.lanes.keys().copied().chain([Lane::Rubble]).collect();
        lanes.into_iter().try_for_each(|lane| self.release(lane, Blocking::Yes).map(drop))
    }

    fn discard(self: Box<Self>, fault: &Fault) {
        discard(self, fault);
    }
}
