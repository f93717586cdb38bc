//! Sums of damage that live on the device.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::heap::{Allocation, Heap};
use super::transfers::Transfers;
use crate::Fault;
use crate::backend::HostSums;
use crate::backend::gpu::context::Context;
use crate::handles::FamilyId;

/// Where each family's sums are, by bond id.
pub type SumPlaces = HashMap<FamilyId, Allocation>;

/// Families' sums on one runner's device.
#[derive(Debug)]
pub struct DeviceSums {
    pub heap: Heap,
    pub places: SumPlaces,
    /// All zero between uses.
    from_host: Vec<u32>,
}

impl DeviceSums {
    pub fn new(layout: &wgpu::BindGroupLayout) -> Self {
        let heap = Heap::new("sums", layout);
        Self { heap, places: HashMap::new(), from_host: Vec::new() }
    }

    pub fn remove(&mut self, family: FamilyId) {
        if let Some(allocation) = self.places.remove(&family) {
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
        let (Entry::Vacant(vacancy), 1..) = (self.places.entry(family), bonds) else {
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

    /// Each family's number, and its sums.
    pub fn runs_of(&self, families: &[FamilyId]) -> Result<Vec<(u32, Allocation)>, Fault> {
        let places =
            families.iter().map(|&family| Some((family.0, self.places.get(&family)?.clone())));
        places
            .collect::<Option<_>>()
            .ok_or_else(|| Fault::Driver("sums were asked for that the device lacks".into()))
    }
}
