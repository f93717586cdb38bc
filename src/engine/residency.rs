//! Which families' sums a device has, and how recent they are.

use super::journal::FamilyGraph;
use crate::backend::Device;
use crate::damage::Families;
use crate::handles::FamilyId;
use crate::math::prefetch::prefetch;

/// 512 MiB of sums. A step that needs more runs on the CPU, whose sums follow the damage done.
const MAX_BONDS: usize = 1 << 27;

#[derive(Debug, Clone, Copy)]
struct Resident {
    version: u64,
    bonds: usize,
}

#[derive(Debug, Default)]
pub(super) struct Residency {
    by_family: Vec<Option<Resident>>,
    bonds: usize,
}

impl Residency {
    pub(super) fn can_hold(families: &[FamilyGraph]) -> bool {
        bond_count(families) <= MAX_BONDS
    }

    /// Whether the device's sums are the family's latest. Versions are unique in the process, so a
    /// rollback, a step that was given up and an engine that changed worlds need no other care.
    pub(super) fn is_current(&self, family: FamilyId, host: &Families) -> bool {
        let resident = self.by_family.get(family.index()).copied().flatten();
        resident.is_some_and(|resident| resident.version == host.version(family))
    }

    pub(super) fn evict(&mut self, device: &mut dyn Device, family: FamilyId) {
        if let Some(resident) = self.by_family.get_mut(family.index()).and_then(Option::take) {
            self.bonds -= resident.bonds;
            device.evict(family);
        }
    }

    /// Evicts every family that is not current.
    pub(super) fn sweep(&mut self, device: &mut dyn Device, host: &Families) {
        for family in (0..self.by_family.len() as u32).map(FamilyId) {
            if !self.is_current(family, host) {
                self.evict(device, family);
            }
        }
    }

    /// Evicts those of these ascending families that are not current, and all others if there would
    /// be no room for them.
    pub(super) fn prepare(
        &mut self,
        device: &mut dyn Device,
        host: &Families,
        wanted: &[FamilyGraph],
    ) {
        let mut missing = 0;
        wanted.iter().for_each(|(family, _)| prefetch(&self.by_family, family.index()));
        for (family, graph) in wanted {
            if !self.is_current(*family, host) {
                self.evict(device, *family);
                missing += graph.bonds.len();
            }
        }
        if self.bonds + missing > MAX_BONDS {
            for family in (0..self.by_family.len() as u32).map(FamilyId) {
                if wanted.binary_search_by_key(&family, |wanted| wanted.0).is_err() {
                    self.evict(device, family);
                }
            }
        }
    }

    /// Notes that the device has been asked to bring these families to a version.
    pub(super) fn admit(&mut self, families: &[FamilyGraph], version: u64) {
        for (family, graph) in families {
            self.by_family.resize((family.index() + 1).max(self.by_family.len()), None);
            let bonds = graph.bonds.len();
            let old = self.by_family[family.index()].replace(Resident { version, bonds });
            self.bonds = self.bonds + bonds - old.map_or(0, |old| old.bonds);
        }
    }
}

fn bond_count(families: &[FamilyGraph]) -> usize {
    families.iter().fold(0, |sum, (_, graph)| sum.saturating_add(graph.bonds.len()))
}
