//! Every family's sums, on the host.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::sums::{Buffer, Sums, SumsWriter};
use crate::graph::GraphLayout;
use crate::handles::FamilyId;
use crate::math::prefetch::prefetch;
use crate::spares::Spares;
use crate::threads::lock;

#[derive(Debug, Clone, Default)]
pub(crate) struct Family {
    pub sums: Sums,
    /// The stamp of the last change to its damage, wherever that was dealt; 0 before any. A copy on
    /// a device is good for as long as it has the same.
    pub version: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Families {
    /// Locked by the thread that is damaging a member. Those past the end are undamaged.
    slots: Vec<Mutex<Family>>,
    spares: Box<Spares<Buffer>>,
}

impl Families {
    /// Makes room for the families below `count`.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.slots.resize_with(count.max(self.slots.len()), Mutex::default);
    }

    /// A copy that shares the sums.
    pub(crate) fn get(&self, family: FamilyId) -> Family {
        self.slots.get(family.index()).map(|slot| lock(slot).clone()).unwrap_or_default()
    }

    pub(crate) fn version(&self, family: FamilyId) -> u64 {
        self.slots.get(family.index()).map_or(0, |slot| lock(slot).version)
    }

    /// There must be [room](Self::reserve) for it. Taking no lock, a loop of these overlaps its fetches from memory.
    #[inline]
    pub(crate) fn set_version(&mut self, family: FamilyId, version: u64) {
        self.slots[family.index()].get_mut().unwrap_or_else(PoisonError::into_inner).version =
            version;
    }

    /// Asks for the memory that [`Self::lock`] needs.
    #[inline]
    pub(crate) fn prefetch(&self, family: FamilyId) {
        prefetch(&self.slots, family.index());
    }

    /// There must be [room](Self::reserve) for it.
    #[inline]
    pub(crate) fn lock(&self, family: FamilyId) -> MutexGuard<'_, Family> {
        lock(&self.slots[family.index()])
    }

    #[inline]
    pub(crate) fn writer<'a>(
        &'a self,
        family: &'a mut Family,
        graph: &GraphLayout,
    ) -> SumsWriter<'a> {
        SumsWriter::new(&mut family.sums, graph, &self.spares)
    }

    /// Changes a family's sums, and leaves its version to the caller.
    pub(crate) fn edit(
        &mut self,
        id: FamilyId,
        graph: &GraphLayout,
        edit: impl FnOnce(&mut SumsWriter),
    ) {
        self.reserve(id.index() + 1);
        edit(&mut self.writer(&mut self.lock(id), graph));
    }

    /// Makes a family undamaged.
    pub(crate) fn clear(&mut self, family: FamilyId) {
        if let Some(slot) = self.slots.get(family.index()) {
            std::mem::take(&mut *lock(slot)).sums.recycle(&self.spares);
        }
    }

    /// Keeps the memory of a [copy](Self::get) for later damage, unless the family still has it.
    pub(crate) fn recycle(&self, mut copy: Sums) {
        copy.recycle(&self.spares);
    }

    /// Frees the memory that is kept for later damage.
    pub(crate) fn drop_spares(&mut self) {
        *self.spares = Spares::default();
    }
}

impl Clone for Families {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        for mut family in self.slots.drain(..).filter_map(|slot| slot.into_inner().ok()) {
            family.sums.recycle(&self.spares);
        }
        self.slots.extend(source.slots.iter().map(|slot| Mutex::new(lock(slot).clone())));
    }
}
