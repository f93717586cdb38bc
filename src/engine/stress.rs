//! The engine's part in solving structures: where they are solved, fallback and verification.

use std::sync::Arc;
use std::time::Duration;

use super::router::{Side, Workload};
use super::{Claim, Engine, FrameStats};
use crate::backend::cpu::stress::SimdKernels;
use crate::backend::reference::stress::PlainKernels;
use crate::backend::{Blocking, Lane};
use crate::clock::Instant;
use crate::graph::BLOCK;
use crate::hits::Element;
use crate::math::stamp::next_stamp;
use crate::stress::{
    Answer, Carried, Kernels, Models, Problem, SET_UP_PASSES, Scratch, Solve, SolveTask,
};
use crate::{Backend, DeviceStats, Incident, Mismatch, ObjectId, Quantity, Threads, Unsolved};

/// Waking a thread takes about as long as this much work.
const MIN_WORK_PER_THREAD: u64 = 16_384;

/// One solve's share of a batch.
#[derive(Debug)]
struct SolveRequest {
    /// An object that has this solve, to name in a mismatch.
    object: ObjectId,
    solve: Arc<Solve>,
    passes: u32,
    /// Known once the solve has been [set up](Self::set_up). There is none if that left no iteration, or failed.
    task: Option<Option<SolveTask>>,
    answer: Option<Answer>,
    is_from_device: bool,
    mismatch: Option<Mismatch>,
}

/// Solves that run together. It owns all that it reads, so it can run away from the engine.
#[derive(Debug, Default)]
pub(crate) struct StressBatch {
    requests: Vec<SolveRequest>,
    /// In bonds times passes.
    work: u64,
    pub wants_forces: bool,
    /// What a device has been given.
    awaited: Option<(Claim, Vec<SolveTask>)>,
    settings: Option<BatchSettings>,
    scratch: Vec<Scratch>,
    pub(super) cost: Duration,
    device: Option<DeviceStats>,
}

/// What the engine decided when the batch was started.
#[derive(Debug)]
struct BatchSettings {
    frame: u64,
    simd: SimdKernels,
    models: Arc<Models>,
    threads: Threads,
    side: Side,
    is_reference: bool,
    is_checked: bool,
}

impl StressBatch {
    /// Adds a solve that may go on to this many passes in all, set-up included, and returns its position.
    pub(crate) fn add(
        &mut self,
        object: ObjectId,
        solve: Arc<Solve>,
        passes: u32,
        work: u64,
    ) -> usize {
        let (task, answer, mismatch) = (None, None, None);
        self.requests.push(SolveRequest {
            object,
            solve,
            passes,
            task,
            answer,
            is_from_device: false,
            mismatch,
        });
        self.work = self.work.saturating_add(work);
        self.requests.len() - 1
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub(crate) fn is_awaited(&self) -> bool {
        self.awaited.is_some()
    }

    /// Empties the batch, and keeps its buffers.
    pub(crate) fn clear(&mut self) {
        self.requests.clear();
        (self.work, self.awaited, self.settings, self.cost) = (0, None, None, Duration::ZERO);
        self.device = None;
    }

    /// One solve's answer, once the batch has [run](Self::run). It must have been allowed an iteration.
    pub(crate) fn answer(&self, position: usize) -> Result<(&Problem, &Answer), Unsolved> {
        let request = &self.requests[position];
        Ok((request.solve.problem()?, request.answer.as_ref().ok_or(Unsolved::NotConverged)?))
    }

    /// Solves whatever no device has, and verifies the answers if it is their turn.
    pub(crate) fn run(&mut self) {
        let Self { requests, scratch, settings: Some(settings), wants_forces, work, cost, .. } =
            self
        else {
            return;
        };
        let (start, kernels) = (Instant::now(), settings.kernels());
        scratch.resize_with(settings.threads.count(), Scratch::default);
        let members = scratch.iter_mut().take(settings.threads_for(*work, requests.len()));
        settings.threads.share_all(members, requests.iter_mut(), |scratch, request| {
            request.set_up(settings, *wants_forces);
            let (Some(Some(task)), solve) = (&request.task, &request.solve) else { return };
            let answer = request.answer.get_or_insert_with(|| solve.resume(task, kernels, scratch));
            if settings.is_checked {
                let expected = task.run(&PlainKernels, &mut None, scratch);
                request.mismatch = mismatch(request.object, &task.problem, &expected, answer);
                *answer = expected;
            }
        });
        *cost += start.elapsed();
    }

    fn size(&self) -> Workload {
        Workload::new(usize::try_from(self.work / BLOCK as u64).unwrap_or(usize::MAX), None)
    }
}

impl BatchSettings {
    fn kernels(&self) -> &(dyn Kernels + Sync) {
        if self.is_reference { &PlainKernels } else { &self.simd }
    }

    fn threads_for(&self, work: u64, requests: usize) -> usize {
        (work / MIN_WORK_PER_THREAD).clamp(1, requests.max(1) as u64) as usize
    }
}

impl SolveRequest {
    /// Sets its solve up as far as it may, unless that has been done.
    fn set_up(&mut self, settings: &BatchSettings, wants_forces: bool) {
        let Self { solve, passes, task, .. } = self;
        task.get_or_insert_with(|| {
            if *passes <= SET_UP_PASSES {
                solve.set_up(&settings.models, settings.kernels(), *passes);
                return None;
            }
            let problem = solve.build_problem(&settings.models, settings.kernels()).ok()?;
            Some(SolveTask {
                problem: Arc::clone(problem),
                iterations: *passes - SET_UP_PASSES,
                wants_forces: wants_forces || settings.is_checked,
            })
        });
    }

    fn task(&self) -> Option<&SolveTask> {
        self.task.as_ref()?.as_ref()
    }
}

fn mismatch(
    object: ObjectId,
    problem: &Problem,
    expected: &Answer,
    actual: &Answer,
) -> Option<Mismatch> {
    if expected == actual {
        return None;
    }
    let numbers = |load: Carried| {
        load.force.into_iter().chain(load.moment).map(move |part| (load.bond, part))
    };
    let is_comparable = !expected.forces.is_empty() && expected.forces.len() == actual.forces.len();
    let force = is_comparable.then(|| {
        let [wanted, got] =
            [expected, actual].map(|answer| problem.carried(&answer.forces).flat_map(numbers));
        wanted.zip(got).find(|(wanted, got)| wanted != got)
    });
    let worst = ((0, expected.overloads.worst), (0, actual.overloads.worst));
    let ((bond, expected), (_, actual)) = force.flatten().unwrap_or(worst);
    let element = Element::Bond(bond);
    Some(Mismatch { quantity: Quantity::Stress, query: 0, object, element, expected, actual })
}

impl Engine {
    /// Starts a batch of a step, or of a frame of its own, on the device if that is where it belongs.
    pub(super) fn start_stress(
        &mut self,
        batch: &mut StressBatch,
        frame: u64,
        is_checked: bool,
        chosen: Option<Side>,
    ) {
        self.models.sweep();
        if batch.is_empty() {
            return;
        }
        let start = Instant::now();
        let side = chosen.unwrap_or_else(|| self.offload.choose(Lane::Stress, batch.size()));
        let (simd, threads) = (SimdKernels(self.cpu.simd.level), self.cpu.threads.clone());
        let is_reference = self.config.backend == Backend::Reference;
        let settings = batch.settings.insert(BatchSettings {
            frame,
            simd,
            models: Arc::clone(&self.models),
            threads,
            side,
            is_reference,
            is_checked,
        });
        if side == Side::Gpu {
            let members = 0..settings.threads_for(batch.work, batch.requests.len());
            settings.threads.share_all(members, batch.requests.iter_mut(), |_, request| {
                request.set_up(settings, batch.wants_forces);
            });
            let tasks =
                Vec::from_iter(batch.requests.iter().filter_map(SolveRequest::task).cloned());
            let claim = Claim { lane: Lane::Stress, stamp: next_stamp() };
            if !tasks.is_empty()
                && self.offload.start(claim, frame, None, |device| {
                    device.start_stress(&tasks, &settings.threads)
                })
            {
                batch.awaited = Some((claim, tasks));
            }
        }
        batch.cost += start.elapsed();
    }

    /// Says whether no device owes the batch anything any more.
    pub(super) fn poll_stress(&mut self, batch: &mut StressBatch, blocking: Blocking) -> bool {
        let Some((claim, tasks)) = &batch.awaited else { return true };
        let start = Instant::now();
        if self.offload.poll(*claim, blocking) {
            let (answers, stats) =
                self.offload.take(*claim, |device| device.take_stress(tasks)).unzip();
            batch.device = stats;
            let sent = batch.requests.iter_mut().filter(|request| request.task().is_some());
            for (request, answer) in sent.zip(answers.unwrap_or_default()) {
                (request.is_from_device, request.answer) = (answer.is_some(), answer);
            }
            batch.awaited = None;
        }
        batch.cost += start.elapsed();
        !batch.is_awaited()
    }

    /// Ends a batch that has run. Its answers stay until it is cleared.
    pub(super) fn end_stress(&mut self, batch: &StressBatch) {
        let Some(BatchSettings { frame, side, is_checked, .. }) = batch.settings else { return };
        for request in &batch.requests {
            let backend = if request.is_from_device { Backend::Gpu } else { Backend::Cpu };
            if let Some(mismatch) = request.mismatch {
                self.offload.reject(Incident::Mismatch { frame, backend, mismatch });
            }
        }
        if !is_checked {
            self.offload.record(Lane::Stress, side, batch.size(), batch.cost);
        }
        self.stats.add_device(batch.device.as_ref());
        let iterated = batch.requests.iter().filter(|request| request.answer.is_some());
        (self.stats.solves, self.stats.solver_work) = (iterated.count(), batch.work);
        self.stats.solves_on_device =
            batch.requests.iter().filter(|request| request.is_from_device).count();
    }

    pub(super) fn abandon_stress(&mut self, batch: &mut StressBatch) {
        if let Some((claim, _)) = batch.awaited.take() {
            self.offload.give_up(claim);
        }
    }

    /// Runs a batch as a frame of its own, and waits for it.
    pub(crate) fn solve_now(&mut self, batch: &mut StressBatch) {
        self.poll_opening();
        let is_checked = self.config.backend != Backend::Reference && self.checks_next_frame();
        let chosen = self.forced_side(Blocking::Yes);
        self.start_stress(batch, self.frames, is_checked, chosen);
        self.frames += 1;
        self.poll_stress(batch, Blocking::Yes);
        batch.run();
        self.stats = FrameStats::new(self.config.backend == Backend::Reference, 0);
        self.end_stress(batch);
    }
}
