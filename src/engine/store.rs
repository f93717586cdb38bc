//! A world's accumulated damage, wherever it was dealt.

use super::Engine;
use super::journal::{FamilyGraph, Journal};
use crate::backend::FamilySums;
use crate::damage::{Families, Sums, SumsWriter};
use crate::graph::GraphLayout;
use crate::handles::FamilyId;
use crate::math::stamp::next_stamp;
use crate::plan::Job;

/// The steps for which a family's sums on the host may fall behind, which bounds a replay.
const CHECKPOINT_AGE: u64 = 256;
/// The same while snapshots are being taken, since a rollback replays too.
const CHECKPOINT_AGE_WITH_SNAPSHOTS: u64 = 16;

#[derive(Debug, Clone, Default)]
pub(crate) struct DamageStore {
    pub(super) sums: Families,
    pub(super) journal: Journal,
    /// For how many more steps a snapshot counts as recent.
    snapshot_steps: u64,
}

impl DamageStore {
    /// A copy that shares all the sums, and waits for no device.
    pub(crate) fn snapshot(&mut self) -> Self {
        self.snapshot_steps = CHECKPOINT_AGE;
        self.clone()
    }

    /// Goes back to a snapshot. The device keeps the sums that are the same there.
    pub(crate) fn restore(&mut self, engine: &mut Engine, snapshot: &Self) {
        self.sums.clone_from(&snapshot.sums);
        self.journal.clone_from(&snapshot.journal);
        self.snapshot_steps = snapshot.snapshot_steps;
        engine.offload.sweep(&self.sums);
    }

    /// Forgets a family, so that its id can start afresh.
    pub(crate) fn remove(&mut self, engine: &mut Engine, family: FamilyId) {
        self.sums.clear(family);
        self.journal.settle(family);
        engine.offload.evict(family);
    }

    /// Frees the memory that is kept for later damage.
    pub(crate) fn drop_spares(&mut self) {
        self.sums.drop_spares();
    }

    /// Whether the family may have damage.
    pub(crate) fn is_touched(&self, family: FamilyId) -> bool {
        self.sums.version(family) != 0
    }

    /// Makes the host's sums of these families current. This may wait for a device.
    pub(crate) fn fetch(
        &mut self,
        engine: &mut Engine,
        families: impl Iterator<Item = FamilyGraph>,
    ) {
        if self.journal.is_empty() {
            return;
        }
        let behind = distinct(families.filter(|(family, _)| self.journal.is_behind(*family)));
        let ids = || behind.iter().map(|(family, _)| *family);
        let read = engine.offload.read_sums(ids(), &self.sums);
        self.take_checkpoint(&behind, &read);
        self.journal.replay(&mut engine.cpu, &mut self.sums, ids());
    }

    /// The jobs that bring a copy of a family's sums on the host up to date, oldest first.
    pub(crate) fn lacking(&self, family: FamilyId) -> impl Iterator<Item = &Job> {
        self.journal.lacking(family)
    }

    /// The sums of a family that has been [fetched](Self::fetch).
    pub(crate) fn sums(&self, family: FamilyId) -> Sums {
        self.sums.get(family).sums
    }

    /// Changes the sums of a family that has been [fetched](Self::fetch).
    pub(crate) fn edit(
        &mut self,
        family: FamilyId,
        graph: &GraphLayout,
        edit: impl FnOnce(&mut SumsWriter),
    ) {
        self.sums.edit(family, graph, edit);
        self.sums.set_version(family, next_stamp());
    }

    /// The sums that a step deals damage to.
    pub(crate) fn families(&self) -> &Families {
        &self.sums
    }

    /// Starts a step, and returns the age at which a family is due for a checkpoint.
    pub(super) fn begin_step(&mut self) -> u64 {
        self.journal.begin_step();
        self.journal.trim();
        self.snapshot_steps = self.snapshot_steps.saturating_sub(1);
        if self.snapshot_steps > 0 { CHECKPOINT_AGE_WITH_SNAPSHOTS } else { CHECKPOINT_AGE }
    }

    /// Takes in the latest sums of some of these ascending families.
    pub(super) fn take_checkpoint(&mut self, families: &[FamilyGraph], read: &[FamilySums]) {
        overwrite(&mut self.sums, families, read);
        read.iter().for_each(|&(family, _)| self.journal.settle(family));
        self.journal.trim();
    }
}

/// Replaces the sums of some of these ascending families with what a device gave.
pub(super) fn overwrite(sums: &mut Families, families: &[FamilyGraph], read: &[FamilySums]) {
    for (family, by_id) in read {
        if let Some(graph) = graph_of(families, *family) {
            sums.edit(*family, graph, |sums| sums.set_all(graph, by_id));
        }
    }
}

pub(super) fn graph_of(ascending: &[FamilyGraph], family: FamilyId) -> Option<&GraphLayout> {
    Some(&ascending[ascending.binary_search_by_key(&family, |(id, _)| *id).ok()?].1)
}

/// The families in ascending order, each once.
pub(super) fn distinct(families: impl Iterator<Item = FamilyGraph>) -> Vec<FamilyGraph> {
    let mut families: Vec<_> = families.collect();
    // They come in a few ascending runs, which the stable sort only merges.
    families.sort_by_key(|(id, _)| *id);
    families.dedup_by_key(|(id, _)| *id);
    families
}
