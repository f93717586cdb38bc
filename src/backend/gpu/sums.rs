//! Sums of damage that live on the device.

use std::collections::HashMap;

use super::context::Context;
use super::heap::{Allocation, Heap};
use super::layout::bytes_of;
use super::runner::Shared;
use crate::Fault;
use crate::damage::FamilyId;

/// One world's sums on one runner's device.
#[derive(Debug)]
pub(crate) struct DeviceSums {
    pub(super) runner: u64,
    pub(super) heap: Heap,
    by_family: HashMap<FamilyId, Allocation>,
    readback: Option<wgpu::Buffer>,
    /// Read back since the last step, whose figures it goes into.
    pub(super) bytes_read: u64,
}

impl DeviceSums {
    pub(super) fn new(shared: &Shared, runner: u64) -> Self {
        let heap = Heap::new("sums", &shared.gpu.pipelines().sums_group);
        Self { runner, heap, by_family: HashMap::new(), readback: None, bytes_read: 0 }
    }

    pub fn remove(&mut self, family: FamilyId) {
        if let Some(allocation) = self.by_family.remove(&family) {
            self.heap.free(&allocation);
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(FamilyId) -> bool) {
        for (_, allocation) in self.by_family.extract_if(|&family, _| !keep(family)) {
            self.heap.free(&allocation);
        }
    }

    pub(super) fn place_of(&self, family: FamilyId) -> &Allocation {
        &self.by_family[&family]
    }

    pub(super) fn bytes(&self) -> u64 {
        self.heap.bytes() + self.readback.as_ref().map_or(0, wgpu::Buffer::size)
    }

    /// Gives each (family, bond count, host's sums) a copy here if it has none. Returns the bytes
    /// uploaded: an undamaged family is cleared in place.
    pub(super) fn admit<'a>(
        &mut self,
        context: &Context,
        families: impl Iterator<Item = (FamilyId, usize, Option<&'a [u32]>)>,
    ) -> Result<u64, Fault> {
        let (mut uploaded, mut undamaged) = (0, Vec::new());
        for (family, bonds, sums) in families {
            if self.by_family.contains_key(&family) {
                continue;
            }
            let allocation = self.heap.allocate(context, bonds as u32)?;
            match sums {
                Some(sums) => {
                    self.heap.write(context, &allocation, sums);
                    uploaded += bytes_of::<u32>(bonds);
                }
                None => undamaged.push(allocation.clone()),
            }
            self.by_family.insert(family, allocation);
        }
        if !undamaged.is_empty() {
            let mut encoder = context.encoder();
            for run in joined(undamaged) {
                let buffer = &self.heap.page(run.page).buffer;
                encoder.clear_buffer(buffer, run.offset(), Some(run.bytes()));
            }
            context.queue.submit([encoder.finish()]);
        }
        Ok(uploaded)
    }

    /// Waits for these families' sums, and shows each to `take`.
    pub(super) fn read(
        &mut self,
        context: &Context,
        families: &mut [FamilyId],
        mut take: impl FnMut(FamilyId, &[u32]),
    ) -> Result<(), Fault> {
        let places = &self.by_family;
        families.sort_unstable_by_key(|family| (places[family].page, places[family].words.start));
        // A page at a time, so that the readback is no larger than a binding.
        for families in families.chunk_by(|a, b| places[a].page == places[b].page) {
            let runs = joined(families.iter().map(|family| places[family].clone()));
            let bytes = runs.iter().map(Allocation::bytes).sum();
            let readback =
                self.readback.get_or_insert_with(|| context.readback("sums", context.roomy(bytes)));
            context.reserve(readback, "sums", bytes);
            let (mut encoder, mut at) = (context.encoder(), 0);
            for run in runs {
                let buffer = &self.heap.page(run.page).buffer;
                encoder.copy_buffer_to_buffer(buffer, run.offset(), readback, at, run.bytes());
                at += run.bytes();
            }
            context.finish_and_read(encoder, readback, bytes, |mut words| {
                for family in families {
                    let (own, rest) = words.split_at(places[family].words.len());
                    take(*family, own);
                    words = rest;
                }
            })?;
            self.bytes_read += bytes;
        }
        Ok(())
    }
}

/// Merges each allocation with the next if they touch, which saves a command each.
fn joined(allocations: impl IntoIterator<Item = Allocation>) -> Vec<Allocation> {
    let mut runs: Vec<Allocation> = Vec::new();
    for next in allocations {
        match runs.last_mut() {
            Some(run) if (run.page, run.words.end) == (next.page, next.words.start) => {
                run.words.end = next.words.end;
            }
            _ => runs.push(next),
        }
    }
    runs
}
