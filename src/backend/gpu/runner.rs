//! One engine's use of a device: it splits frames into batches, and keeps their buffers for reuse.

use std::sync::Arc;

use super::Gpu;
use super::batch::{Batch, Goal};
use super::flight::Flight;
use super::forecast::{History, Output};
use super::graphs::Residence;
use super::layout::BondDamage;
use super::pair::Entry;
use super::readback::Readback;
use super::shared::Shared;
use crate::backend::Blocking;
use crate::cover::Cover;
use crate::{DeviceStats, Fault};

/// After any fault but [`Fault::TooLarge`] and [`Fault::WouldBlock`], a runner must not be used again.
#[derive(Debug)]
pub(crate) struct Runner {
    pub(super) shared: Shared,
    /// The last batch to be returned is the first to be taken.
    idle: Vec<Batch>,
    pub(super) idle_readbacks: Vec<Readback>,
    /// By the frame's target.
    residences: Vec<Option<Residence>>,
    history: History,
}

impl Runner {
    pub fn new(gpu: Gpu) -> Result<Self, Fault> {
        Ok(Self {
            shared: Shared::new(gpu)?,
            idle: Vec::new(),
            idle_readbacks: Vec::new(),
            residences: Vec::new(),
            history: History::default(),
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.shared.gpu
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
    pub(super) fn call<T>(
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

    pub(super) fn guarded<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        Arc::clone(&self.shared.context).guarded(|| work(self))
    }

    /// Readies the cover stage if a job with this cover needs it. It must come before [`Self::fill`].
    pub(super) fn expect_cover(&mut self, cover: Option<&Cover>) -> Result<(), Fault> {
        if self.shared.cover.is_none() && cover.is_some_and(|own| !own.occluders.is_empty()) {
            self.shared.cover = Some(self.shared.gpu.cover_stage()?);
        }
        Ok(())
    }

    /// Launches the batches that were `filled`, or if the frame was too large only its transfers.
    pub(super) fn launch(
        &mut self,
        flight: &mut Flight,
        filled: Result<(), Fault>,
        goal: Goal,
        output: Output,
    ) -> Result<(), Fault> {
        match filled {
            Ok(()) | Err(Fault::TooLarge) => {}
            Err(fault) => return Err(fault),
        }
        self.guarded(|runner| {
            if filled.is_err() {
                runner.take_back(flight);
                // They list tables that those batches were to upload.
                runner.shared.tables.evict_all();
            }
            let has_copies = !runner.shared.transfers.is_empty() || !flight.reads.is_empty();
            if flight.batches.is_empty() && has_copies {
                runner.open_batch(flight);
            }
            runner.close_batch(flight);
            Ok(())
        })?;
        flight.launch(&mut self.shared, goal, &self.history, output)?;
        filled
    }

    /// Fills as many batches as the device's limits call for. Entries may come in any order.
    pub(super) fn fill<'a>(
        &mut self,
        flight: &mut Flight,
        entries: impl Iterator<Item = Entry<'a>>,
        direct: impl Iterator<Item = BondDamage>,
    ) -> Result<(), Fault> {
        self.residences.clear();
        self.shared.tables.begin_frame();
        for entry in entries.filter(|entry| entry.shape.block_count() > 0) {
            let graph = self.residence(&entry)?;
            let push = |Shared { context, tables, .. }: &mut Shared, flight: &mut Flight| {
                let last = flight.batches.last_mut();
                last.map_or(Ok(false), |last| last.input.push(context, tables, &entry, graph))
            };
            if push(&mut self.shared, flight)? {
                continue;
            }
            self.open_batch(flight);
            if push(&mut self.shared, flight)? {
                continue;
            }
            self.shared.tables.evict_all();
            if !push(&mut self.shared, flight)? {
                return Err(Fault::TooLarge);
            }
        }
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

    /// Learns from a finished frame, and returns its figures.
    pub(super) fn conclude(&mut self, flight: &mut Flight) -> DeviceStats {
        let Flight { batches, reads, stats, .. } = flight;
        self.history.learn(batches.iter().filter_map(|batch| Some((&batch.input, batch.status?))));
        let readbacks = reads.iter().map(|read| &read.readback).chain(&self.idle_readbacks);
        stats.bytes_held = self.shared.bytes()
            + batches.iter().chain(&self.idle).map(Batch::bytes_held).sum::<u64>()
            + readbacks.map(Readback::bytes_held).sum::<u64>();
        std::mem::take(stats)
    }

    /// Where the entry's graph is, which is uploaded if it is new.
    fn residence(&mut self, entry: &Entry) -> Result<Residence, Fault> {
        let index = entry.origin.target as usize;
        self.residences.resize(self.residences.len().max(index + 1), None);
        let Shared { context, graphs, transfers, .. } = &mut self.shared;
        Ok(match &mut self.residences[index] {
            Some(known) => *known,
            new => *new.insert(graphs.residence(context, transfers, entry.shape.graph)?),
        })
    }

    pub(super) fn open_batch(&mut self, flight: &mut Flight) {
        self.close_batch(flight);
        flight.batches.push(self.idle.pop().unwrap_or_else(|| Batch::new(&self.shared)));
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
