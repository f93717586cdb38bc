//! A bond's damage as the caller counts it, and as a sum whose unit follows its toughness.

use super::State;
use crate::damage::FixedScale;
use crate::engine::DamageStore;
use crate::{ObjectId, Result};

impl State {
    /// The damage of a bond that has this sum.
    pub(crate) fn damage_of_sum(
        &self,
        bond: (ObjectId, u32),
        sum: u32,
        scale: Option<FixedScale>,
    ) -> f64 {
        let excess = self.pending.over_toughness.get(&bond);
        let excess = excess.map(|weighted| weighted / weight_of(scale));
        excess.or(scale.map(|scale| scale.damage(sum))).unwrap_or(0.0)
    }

    /// Gives each of an object's (intact bond, damage) that damage, in units of its present
    /// toughness. The object's sums must have been fetched.
    pub(crate) fn set_damage(
        &mut self,
        store: &mut DamageStore,
        id: ObjectId,
        damage: &[(u32, f64)],
    ) -> Result<()> {
        if damage.is_empty() {
            return Ok(());
        }
        let (family, strength) = (self.family_of(id)?, self.strength_of(id)?);
        let graph = &self.scene.object_and_graph(id)?.1.layout;
        store.edit(family, graph, |sums| {
            for &(bond, damage) in damage {
                let scale = strength.scale(graph, bond);
                let (units, most) =
                    scale.map_or((0, 0), |scale| (scale.units_of_sum(damage), scale.capacity - 1));
                match units > most {
                    true => {
                        self.pending.over_toughness.insert((id, bond), damage * weight_of(scale))
                    }
                    false => self.pending.over_toughness.remove(&(id, bond)),
                };
                sums.set(graph, bond, units.min(most));
            }
        });
        self.mark_damage(std::iter::once(id));
        Ok(())
    }
}

/// Damage past a bond's toughness is kept times this, so that it follows the scale as a sum does.
fn weight_of(scale: Option<FixedScale>) -> f64 {
    scale.map_or(1.0, |scale| scale.weight.into())
}
