//! Sums of damage that live on the device.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use wgpu::CommandEncoder;

use super::context::Context;
use super::heap::{Allocation, Heap};
use super::readback::Readback;
use super::seal::Seal;
use super::shared::Shared;
use crate::Fault;
use crate::damage::FamilyId;

/// Writes a family's sums, by bond id, into a zeroed slice. False if it left them all zero.
pub(crate) type HostSums<'a> = dyn FnMut(FamilyId, &mut [u32]) -> bool + 'a;

/// Families' sums on one runner's device.
#[derive(Debug)]
pub(crate) struct DeviceSums {
    pub(super) heap: Heap,
    by_family: HashMap<FamilyId, Allocation>,
    /// All zero between uses.
    from_host: Vec<u32>,
}

impl DeviceSums {
    pub(super) fn new(shared: &Shared) -> Self {
        let heap = Heap::new("sums", &shared.gpu.pipelines().write_group);
        Self { heap, by_family: HashMap::new(), from_host: Vec::new() }
    }

    /// The device memory that they take.
    pub fn bytes(&self) -> u64 {
        self.heap.bytes()
    }

    pub fn remove(&mut self, family: FamilyId) {
        if let Some(allocation) = self.by_family.remove(&family) {
            self.heap.free(&allocation);
        }
    }

    pub(super) fn place_of(&self, family: FamilyId) -> Option<&Allocation> {
        self.by_family.get(&family)
    }

    /// Gives a family sums here if it has none. Those of an undamaged one are cleared in place.
    pub(super) fn admit(
        &mut self,
        Shared { context, transfers, .. }: &mut Shared,
        (family, bonds): (FamilyId, usize),
        on_host: &mut HostSums,
    ) -> Result<(), Fault> {
        let (Entry::Vacant(vacancy), 1..) = (self.by_family.entry(family), bonds) else {
            return Ok(());
        };
        let place = vacancy.insert(self.heap.allocate(context, transfers, bonds as u32)?);
        let buffer = &self.heap.page(place.page).buffer;
        self.from_host.resize(self.from_host.len().max(bonds), 0);
        let sums = &mut self.from_host[..bonds];
        if on_host(family, sums) {
            transfers.write(buffer, place.bytes().start, sums);
            sums.fill(0);
        } else {
            transfers.clear(buffer, place.bytes());
        }
        Ok(())
    }

    /// One read for each page that holds any of `families`, so that none is larger than a binding.
    pub(super) fn reads(
        &self,
        families: &[FamilyId],
        mut readback: impl FnMut() -> Readback,
    ) -> Result<Vec<SumsRead>, Fault> {
        let places = families.iter().map(|&family| Some((family, self.place_of(family)?.clone())));
        let mut places: Vec<_> = places
            .collect::<Option<_>>()
            .ok_or_else(|| Fault::Driver("sums were asked for that the device lacks".into()))?;
        places.sort_unstable_by_key(|(_, place)| (place.page, place.words.start));
        places.dedup_by_key(|(family, _)| *family);
        let pages = places.chunk_by(|(_, a), (_, b)| a.page == b.page);
        Ok(pages.map(|page| SumsRead { families: page.to_vec(), readback: readback() }).collect())
    }
}

/// Some sums of one page, on their way to the host.
#[derive(Debug)]
pub(super) struct SumsRead {
    /// Ascending by place.
    families: Vec<(FamilyId, Allocation)>,
    pub readback: Readback,
}

impl SumsRead {
    /// Records the copies, and returns their size.
    pub fn record(
        &mut self,
        context: &Context,
        encoder: &mut CommandEncoder,
        heap: &Heap,
        seal: &Seal,
    ) -> u64 {
        // Neighbours are copied together, which saves a command each.
        let runs = self.families.chunk_by(|(_, a), (_, b)| a.words.end == b.words.start);
        let sources = runs.map(|run| {
            let (first, last) = (&run[0].1, &run[run.len() - 1].1);
            (&heap.page(first.page).buffer, first.bytes().start..last.bytes().end)
        });
        self.readback.record(context, encoder, sources, seal)
    }

    /// Shows each family's sums, which must have arrived, to `take`.
    pub fn read(&self, take: &mut dyn FnMut(FamilyId, &[u32])) -> Result<(), Fault> {
        self.readback.read(|mut words| {
            for (family, place) in &self.families {
                let (own, rest) = words.split_at(place.words.len());
                take(*family, own);
                words = rest;
            }
        })
    }
}
