//! Deals damage again on the host, apart from any world's sums.

use fearless_simd::Level;

use crate::backend::cpu::DamageAccumulator;
use crate::damage::{Families, Sums};
use crate::handles::FamilyId;
use crate::plan::{DamageTarget, Job, Shard};

/// Whatever family a target is of, its damage goes to this one.
const FAMILY: FamilyId = FamilyId(0);

#[derive(Default)]
pub(crate) struct Replay {
    accumulator: DamageAccumulator,
    families: Families,
}

impl Replay {
    /// Starts from these sums, and not from none.
    pub(crate) fn onto(sums: Sums) -> Self {
        let mut replay = Self::default();
        replay.families.reserve(1);
        replay.families.lock(FAMILY).sums = sums;
        replay
    }

    pub(crate) fn deal(&mut self, job: &Job, shard: &Shard, target: &DamageTarget) {
        let target = DamageTarget { family: FAMILY, ..target.clone() };
        self.families.reserve(1);
        self.accumulator.deal(Level::new(), (job, shard, &target), &self.families);
    }

    /// Leaves it with no damage.
    pub(crate) fn take(&mut self) -> Sums {
        let sums = self.families.get(FAMILY).sums;
        self.families.clear(FAMILY);
        sums
    }
}
