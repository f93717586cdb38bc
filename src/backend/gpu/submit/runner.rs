//! One engine's use of a device: it splits frames into batches, and keeps their buffers for reuse.

use std::sync::Arc;

use super::batch::Batch;
use super::estimate::History;
use super::flight::Flight;
use super::readback::Readback;
use super::reads::HeapRead;
use super::shared::{Compiled, Shared};
use crate::backend::Blocking;
use crate::backend::gpu::layout::BondDamage;
use crate::backend::gpu::memory::Allocation;
use crate::backend::gpu::passes::{Goal, Input, PairInput, RunQueries, TargetInput, TargetPlace};
use crate::plan::{GridPlace, Job};
use crate::{DeviceStats, Fault};

/// After any fault but [`Fault::TooLarge`] and [`Fault::WouldBlock`], a runner must not be used
/// again.
#[derive(Debug)]
pub struct Runner {
    pub shared: Shared,
    /// The last batch to be returned is the first to be taken.
    idle: Vec<Batch>,
    idle_readbacks: Vec<Readback>,
    /// By the frame's target.
    places: Vec<Option<TargetPlace>>,
    history: History,
}

impl Runner {
    pub fn new(gpu: &Compiled) -> Result<Self, Fault> {
        Ok(Self {
            shared: Shared::new(gpu)?,
            idle: Vec::new(),
            idle_readbacks: Vec::new(),
            places: Vec::new(),
            history: History::default(),
        })
    }

    /// Makes `flight` anew, has `fill` give it batches and reads, and submits them without waiting.
    pub fn start(
        &mut self,
        flight: &mut Flight,
        goal: Goal,
        fill: impl FnOnce(&mut Self, &mut Flight) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        *flight = Flight::new(goal);
        self.call(flight, |runner, flight| {
            let filled = runner.guarded(|runner| fill(runner, flight));
            runner.launch(flight, filled)
        })
    }

    /// Moves the frame on, and says whether its results can be taken without waiting.
    pub fn advance(&mut self, flight: &mut Flight, blocking: Blocking) -> Result<bool, Fault> {
        self.call(flight, |runner, flight| flight.advance(&mut runner.shared, blocking))
    }

    /// Takes back a frame's buffers once the device has finished with them, and says if it has.
    pub fn release(&mut self, flight: &mut Flight, blocking: Blocking) -> Result<bool, Fault> {
        if flight.batches.is_empty() {
            return Ok(true);
        }
        self.call(flight, |runner, flight| {
            let has_answered = flight.has_answered(&runner.shared, blocking)?;
            if has_answered {
                runner.guarded(|runner| {
                    runner.take_back(flight);
                    Ok(())
                })?;
            }
            Ok(has_answered)
        })
    }

    /// Wraps each call from the engine, to count what it creates and to pass on a game's panic.
    pub fn call<T>(
        &mut self,
        flight: &mut Flight,
        work: impl FnOnce(&mut Self, &mut Flight) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let before = self.shared.context.resources_created();
        let outcome = work(self, flight);
        flight.stats.resources_created += self.shared.context.resources_created() - before;
        self.shared.context.resume_game_panic();
        outcome
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        Arc::clone(&self.shared.context).guarded(|| work(self))
    }

    /// Launches the batches that were `filled`, or if the frame was too large only its transfers.
    fn launch(&mut self, flight: &mut Flight, filled: Result<(), Fault>) -> Result<(), Fault> {
        match filled {
            Ok(()) | Err(Fault::TooLarge) => {}
            Err(fault) => return Err(fault),
        }
        self.guarded(|runner| {
            if filled.is_err() {
                runner.take_back(flight);
                // The tables list entries that those batches were to upload.
                runner.shared.tables.evict_all();
            }
            let has_copies = !runner.shared.transfers.is_empty() || !flight.reads.is_empty();
            if flight.batches.is_empty() && has_copies {
                runner.open_batch(flight);
            }
            runner.close_batch(flight);
            Ok(())
        })?;
        flight.launch(&mut self.shared, &self.history)?;
        filled
    }

    /// Fills as many batches as the device's limits call for. Each run is a target and some of the
    /// job's queries, and they may come in any order.
    pub fn fill<'a>(
        &mut self,
        flight: &mut Flight,
        job: &'a Job,
        runs: impl Iterator<Item = (TargetInput<'a>, RunQueries<'a>)>,
        direct: impl Iterator<Item = BondDamage>,
    ) -> Result<(), Fault> {
        self.places.clear();
        self.shared.tables.begin_frame();
        runs.filter(|(target, _)| target.shape().block_count() > 0).try_for_each(
            |(target, queries)| match queries {
                RunQueries::Listed(queries) => self.push_run(flight, job, &target, queries),
                RunQueries::InGrid(place) => self.push_grid_run(flight, job, &target, place),
            },
        )?;
        for damage in direct {
            // An empty batch takes it, so this ends.
            while !(flight.batches.last_mut())
                .is_some_and(|last| last.input.push_direct(&self.shared.context, damage))
            {
                self.open_batch(flight);
            }
        }
        Ok(())
    }

    /// Has a [filled](Self::fill) flight report on these objects once all its damage is dealt.
    pub fn report_on<'a>(
        &mut self,
        flight: &mut Flight,
        targets: impl Iterator<Item = TargetInput<'a>>,
    ) -> Result<(), Fault> {
        let mut targets = targets.filter(|target| target.shape().block_count() > 0).peekable();
        // Any batch of damage may have to run again, and the reports must then follow by themselves.
        if flight.batches.len() > 1 && targets.peek().is_some() {
            self.open_batch(flight);
        }
        targets.try_for_each(|target| {
            self.push_somewhere(flight, &target, |Shared { context, tables, .. }, input, place| {
                Ok(input.push_breakable(context, tables, &target, place))
            })
        })
    }

    /// The host lists the blasts after all if they cannot be one run of the last batch.
    #[inline]
    fn push_grid_run(
        &mut self,
        flight: &mut Flight,
        job: &Job,
        target: &TargetInput,
        place: GridPlace,
    ) -> Result<(), Fault> {
        if let Some(entry) = &PairInput::in_grid(job, target, place)
            && self.push_to_last(flight, target, &|shared, input, place| {
                input.push(&shared.context, &mut shared.tables, entry, place)
            })?
        {
            return Ok(());
        }
        let mut blasts = Vec::new();
        job.find_blasts(target.object, place, &mut blasts);
        blasts.chunks(1).try_for_each(|query| self.push_run(flight, job, target, query))
    }

    fn push_run(
        &mut self,
        flight: &mut Flight,
        job: &Job,
        target: &TargetInput,
        queries: &[u32],
    ) -> Result<(), Fault> {
        let Some(entry) = &PairInput::new(job, target, queries) else { return Ok(()) };
        if entry.reads_solids()
            && let Err(fault) = &self.shared.cover_stage
        {
            return Err(fault.clone());
        }
        let push = |Shared { context, tables, .. }: &mut Shared,
                    input: &mut Input,
                    place: &mut _| { input.push(context, tables, entry, place) };
        if queries.len() == 1 {
            return self.push_somewhere(flight, target, push);
        }
        if self.push_to_last(flight, target, &push)? {
            return Ok(());
        }
        // The batch ends within the run.
        queries.chunks(1).try_for_each(|query| self.push_run(flight, job, target, query))
    }

    /// Tries `push` on the last batch, then on a new one, and then with empty tables as well.
    #[inline]
    fn push_somewhere(
        &mut self,
        flight: &mut Flight,
        target: &TargetInput,
        push: impl Fn(&mut Shared, &mut Input, &mut TargetPlace) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        for attempt in 0..3 {
            match attempt {
                0 => {}
                1 => self.open_batch(flight),
                _ => self.shared.tables.evict_all(),
            }
            if self.push_to_last(flight, target, &push)? {
                return Ok(());
            }
        }
        Err(Fault::TooLarge)
    }

    /// Uploads the target's graph if it is new, and says whether the last batch took what `push` adds.
    #[inline]
    fn push_to_last(
        &mut self,
        flight: &mut Flight,
        target: &TargetInput,
        push: &impl Fn(&mut Shared, &mut Input, &mut TargetPlace) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        if flight.batches.is_empty() {
            self.open_batch(flight);
        }
        let index = target.index as usize;
        if self.places.len() <= index {
            self.places.resize(index + 1, None);
        }
        let Shared { context, graphs, transfers, .. } = &mut self.shared;
        let place = match &mut self.places[index] {
            Some(known) => known,
            new => new.insert(TargetPlace::new(graphs.residence(
                context,
                transfers,
                target.object.graph,
            )?)),
        };
        flight
            .batches
            .last_mut()
            .map_or(Ok(false), |last| push(&mut self.shared, &mut last.input, place))
    }

    /// One read for each page that holds any of the runs, so that none is larger than a binding.
    pub fn reads(&mut self, mut runs: Vec<(u32, Allocation)>) -> Vec<HeapRead> {
        runs.sort_unstable_by_key(|(_, place)| (place.page, place.words.start));
        runs.dedup_by_key(|(key, _)| *key);
        let read = |page: &[(u32, Allocation)]| {
            let idle = self.idle_readbacks.pop();
            let readback = idle.unwrap_or_else(|| Readback::new(&self.shared.context));
            HeapRead { runs: page.to_vec(), readback }
        };
        runs.chunk_by(|(_, a), (_, b)| a.page == b.page).map(read).collect()
    }

    /// Learns from a finished frame, and returns its figures.
    pub fn conclude(&mut self, flight: &mut Flight) -> DeviceStats {
        let batches = flight.batches.iter();
        self.history.learn(batches.filter_map(|batch| Some((&batch.input, batch.status?))));
        let bytes_held = self.shared.bytes()
            + flight.bytes_held()
            + self.idle.iter().map(Batch::bytes_held).sum::<u64>()
            + self.idle_readbacks.iter().map(Readback::bytes_held).sum::<u64>();
        DeviceStats { bytes_held, ..std::mem::take(&mut flight.stats) }
    }

    pub fn open_batch(&mut self, flight: &mut Flight) {
        self.close_batch(flight);
        let mut batch = self.idle.pop().unwrap_or_else(|| Batch::new(&self.shared));
        batch.input.goal = flight.goal;
        flight.batches.push(batch);
    }

    fn close_batch(&mut self, flight: &mut Flight) {
        if let Some(last) = flight.batches.last_mut() {
            self.shared.tables.close_batch(&self.shared.context, &mut last.input.tables);
        }
    }

    fn take_back(&mut self, flight: &mut Flight) {
        flight.batches.iter_mut().for_each(Batch::reset);
        flight.reads.iter_mut().for_each(|read| read.readback.unmap());
        // Reversed, so that the next frame gets the buffers that were sized for each place.
        self.idle.extend(flight.batches.drain(..).rev());
        self.idle_readbacks.extend(flight.reads.drain(..).rev().map(|read| read.readback));
    }
}
