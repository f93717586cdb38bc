//! Sums of damage that live on the device.

use super::heap::{Allocation, Heap};
use super::transfers::Transfers;
use crate::Fault;
use crate::backend::HostSums;
use crate::backend::gpu::context::Context;
use crate::handles::FamilyId;
use crate::math::prefetch::prefetch;

/// Where each family's sums are: a word for each bond by id, and then a bit for each sum that has
/// filled since they came to the device.
#[derive(Debug, Default)]
pub struct SumPlaces(Vec<Option<Allocation>>);

/// Families' sums on one runner's device.
#[derive(Debug)]
pub struct DeviceSums {
    pub heap: Heap,
    pub places: SumPlaces,
    /// All zero between uses.
    from_host: Vec<u32>,
}

impl SumPlaces {
    #[inline]
    pub fn get(&self, family: FamilyId) -> Option<&Allocation> {
        self.0.get(family.index())?.as_ref()
    }

    #[inline]
    pub fn prefetch(&self, family: FamilyId) {
        prefetch(&self.0, family.index());
    }
}

impl DeviceSums {
    pub fn new(layout: &wgpu::BindGroupLayout) -> Self {
        let heap = Heap::new("sums", layout);
        Self { heap, places: SumPlaces::default(), from_host: Vec::new() }
    }

    pub fn remove(&mut self, family: FamilyId) {
        if let Some(allocation) = self.places.0.get_mut(family.index()).and_then(Option::take) {
            self.heap.free(&allocation);
        }
    }

    /// Gives a family sums here if it has none. Those of an undamaged one are cleared in place.
    pub fn admit(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        family: FamilyId,
        bonds: usize,
        on_host: &mut HostSums,
    ) -> Result<(), Fault> {
        if bonds == 0 || self.places.get(family).is_some() {
            return Ok(());
        }
        let (places, len) = (&mut self.places.0, bonds + bonds.div_ceil(32));
        places.resize(places.len().max(family.index() + 1), None);
        let place = self.heap.allocate(context, transfers, len as u32)?;
        let place = places[family.index()].insert(place);
        let buffer = &self.heap.page(place.page).buffer;
        self.from_host.resize(self.from_host.len().max(len), 0);
        if on_host(family, &mut self.from_host[..bonds]) {
            transfers.write(buffer, place.bytes().start, &self.from_host[..len]);
            self.from_host[..bonds].fill(0);
        } else {
            transfers.clear(buffer, place.bytes());
        }
        Ok(())
    }

    /// Each family's number, and its words.
    pub fn runs_of(&self, families: &[FamilyId]) -> Result<Vec<(u32, Allocation)>, Fault> {
        let places =
            families.iter().map(|&family| Some((family.0, self.places.get(family)?.clone())));
        places
            .collect::<Option<_>>()
            .ok_or_else(|| Fault::Driver("sums were asked for that the device lacks".into()))
    }
}

/// A family's words without the bits at their end.
pub fn sums_in(words: &[u32]) -> &[u32] {
    &words[..words.len() - words.len().div_ceil(33)]
}
