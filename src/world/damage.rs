//! The damage that bonds have accumulated.

use std::sync::Arc;

use super::World;
use crate::damage::Sums;
use crate::engine::{DamageStore, Replay};
use crate::math::float_mode;
use crate::state::State;
use crate::{ObjectId, Result};

/// An intact bond that has damage.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct DamagedBond {
    /// Its id in the object's graph.
    pub bond: u32,
    /// All the damage that it has accumulated.
    pub damage: f32,
    /// That damage over its toughness, at most 1.
    pub fraction: f32,
}

impl World {
    /// The damage that an intact bond has accumulated, or `None` if it is not intact.
    /// On a GPU this waits for a readback.
    ///
    /// # Errors
    /// The handle is stale, or the graph has no such bond.
    pub fn damage(&mut self, id: ObjectId, bond: u32) -> Result<Option<f32>> {
        Ok(self.exact_damage(id, bond)?.map(|damage| damage as f32))
    }

    /// An object's intact bonds that have damage, ascending. It reads nothing from a GPU: the host
    /// deals the object's recent steps again. With a step in flight it gives them as they were before,
    /// and may wait for the host's work.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn damaged_bonds(&self, object: ObjectId) -> Result<Vec<DamagedBond>> {
        let step = self.step.get();
        damaged_bonds(
            &self.state,
            &step.store,
            step.sums_before(self.state.family_of(object)?),
            object,
        )
    }

    /// [`Self::damage`] before it is rounded.
    pub(super) fn exact_damage(&mut self, id: ObjectId, bond: u32) -> Result<Option<f64>> {
        float_mode::require_default()?;
        let (state, engine, mut step) = self.settled()?;
        state.require_bond(id, bond)?;
        if !state.is_intact(id, bond) {
            return Ok(None);
        }
        let (family, graph) = (state.family_of(id)?, &state.graph_of(id)?.layout);
        step.store.fetch(engine, std::iter::once_with(|| (family, Arc::clone(graph))));
        let sum = step.store.sums(family).of(graph, bond);
        Ok(Some(state.damage_of_sum((id, bond), sum, state.strength_of(id)?.scale(graph, bond))))
    }
}

/// `sums` are the host's for the object's family, which lack the steps in the store's journal.
pub(super) fn damaged_bonds(
    state: &State,
    store: &DamageStore,
    sums: Sums,
    id: ObjectId,
) -> Result<Vec<DamagedBond>> {
    float_mode::require_default()?;
    let (object, graph) = state.scene().object_and_graph(id)?;
    let (graph, family) = (&*graph.layout, state.scene().family(object));
    let Some(subgraph) = object.fragment_set.subgraph(graph) else { return Ok(Vec::new()) };
    let (mut replay, strength) = (Replay::onto(sums), state.strength_of(id)?);
    for job in store.lacking(family) {
        let members = job.damage_targets().filter(|(_, target)| target.family == family);
        members.for_each(|(shard, target)| replay.deal(job, shard, target));
    }
    let describe = |(bond, sum): (u32, u32)| {
        let scale = strength.scale(graph, bond)?;
        let damage = state.damage_of_sum((id, bond), sum.min(scale.capacity), Some(scale));
        let fraction = (damage / scale.damage(scale.capacity)).min(1.0) as f32;
        Some(DamagedBond { bond, damage: damage as f32, fraction })
    };
    let mut damaged: Vec<_> = replay.take().damaged(graph, subgraph).filter_map(describe).collect();
    damaged.sort_unstable_by_key(|damaged| damaged.bond);
    Ok(damaged)
}
