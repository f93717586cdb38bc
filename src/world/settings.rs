//! The one way in which a setting reaches the world, and the calls for those that are no materials.

use std::sync::Arc;

use super::World;
use crate::damage::Strength;
use crate::math::float_mode;
use crate::state::{ObjectSetting, Setting};
use crate::{Budget, GraphId, ObjectId, Result, RubbleSettings};

impl World {
    /// Sets the seed that each split's seed is derived from: 0 by default.
    pub fn set_seed(&mut self, seed: u64) {
        self.state.seed = seed;
    }

    /// Says how long later steps are, in seconds: 1/60 by default. What breaks does not depend on it.
    ///
    /// # Errors
    /// It is not finite and above zero.
    pub fn set_time_step(&mut self, seconds: f32) -> Result<()> {
        self.set(Setting::TimeStep(seconds))
    }

    /// The [time step](Self::set_time_step).
    pub fn time_step(&self) -> f32 {
        self.state.time_step.0
    }

    /// Bounds the pieces of later steps.
    ///
    /// # Errors
    /// `min_volume` is negative or not finite.
    pub fn set_budget(&mut self, budget: Budget) -> Result<()> {
        self.set(Setting::Budget(budget))
    }

    /// Has later steps simulate the debris that the [budget](Self::set_budget) refuses, a piece for each
    /// fragment. New settings keep the pieces that there are, and `None` drops them.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn set_rubble(&mut self, settings: Option<RubbleSettings>) -> Result<()> {
        self.set(Setting::Rubble(settings))?;
        self.follow_rubble_settings();
        Ok(())
    }

    /// Sets an object's layers. Its later pieces inherit them.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn set_layers(&mut self, id: ObjectId, layers: u32) -> Result<()> {
        self.set(Setting::Object(id, ObjectSetting::Layers(layers)))
    }

    /// Fixes these fragments of one object to the world, in place of its graph's anchors.
    ///
    /// # Errors
    /// The handle is stale, or a fragment does not exist.
    pub fn set_anchors(
        &mut self,
        id: ObjectId,
        fragments: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        self.set(Setting::Object(id, ObjectSetting::Anchors(fragments.into_iter().collect())))
    }

    /// Makes an object proof against damage, crushing, forces and loads, whatever its materials, or
    /// undoes that. It keeps the damage that it has, and its later pieces inherit this.
    /// [`sever`](Self::sever) and [`remove_fragment`](Self::remove_fragment) still break it.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn set_invulnerable(&mut self, id: ObjectId, is_on: bool) -> Result<()> {
        self.set(Setting::Object(id, ObjectSetting::Invulnerable(is_on)))
    }

    /// Gives an object a number of the game's own, which its later pieces inherit. It is state like any
    /// other, in saves, packets and the state hash, so peers must agree on it.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn set_user_data(&mut self, id: ObjectId, data: u64) -> Result<()> {
        self.set(Setting::Object(id, ObjectSetting::UserData(data)))
    }

    /// Checks a setting and applies it, keeps the damage that bonds have, and notes it for packets.
    pub(super) fn set(&mut self, setting: Setting) -> Result<()> {
        setting.validate()?;
        if !setting.is_captured_by_step() {
            self.complete_step()?;
        }
        match setting {
            Setting::Material(_) => {
                let damaged = self.damaged_objects().into_iter().map(|(_, id)| id).collect();
                self.set_keeping_damage(&setting, damaged)?;
            }
            Setting::GraphMaterial(graph, _) => {
                let damaged = self.damaged_objects_of(graph);
                self.set_keeping_damage(&setting, damaged)?;
            }
            Setting::Object(id, ObjectSetting::Material(_)) => {
                self.set_keeping_damage(&setting, vec![id])?
            }
            Setting::Object(id, ObjectSetting::BondMaterial(bond, _)) => {
                let damage = self.exact_damage(id, bond)?.filter(|&damage| damage > 0.0);
                self.state.set(&setting)?;
                let damage = damage.map(|damage| (bond, damage));
                self.state.set_damage(&mut self.step.get().store, id, damage.as_slice())?;
            }
            _ => self.state.set(&setting)?,
        }
        if let Some(log) = &mut self.state.log {
            log.set(setting);
        }
        Ok(())
    }

    /// A sum's unit follows its bond's toughness, so the sums of the affected objects are converted.
    fn set_keeping_damage(&mut self, setting: &Setting, affected: Vec<ObjectId>) -> Result<()> {
        float_mode::require_default()?;
        let (state, engine, mut step) = self.settled()?;
        let before: Vec<Strength> =
            affected.iter().map(|&id| state.strength_of(id)).collect::<Result<_>>()?;
        let objects = affected.iter().filter_map(|&id| state.scene().object(id).ok());
        step.store.fetch(engine, objects.filter_map(|object| state.family_and_graph(object)));
        state.set(setting)?;

        let mut damage = Vec::new();
        for (id, before) in affected.into_iter().zip(before) {
            let (object, graph) = state.scene().object_and_graph(id)?;
            let (graph, is_changed) =
                (Arc::as_ref(&graph.layout), state.strength_of(id)?.base != before.base);
            let Some(subgraph) = object.fragment_set.subgraph(graph).filter(|_| is_changed) else {
                continue;
            };
            let sums = step.store.sums(state.scene().family(object));
            damage.clear();
            damage.extend(sums.damaged(graph, subgraph).map(|(bond, sum)| {
                (bond, state.damage_of_sum((id, bond), sum, before.scale(graph, bond)))
            }));
            // Sums that are shared would be copied.
            drop(sums);
            state.set_damage(&mut step.store, id, &damage)?;
        }
        Ok(())
    }

    /// The objects that may have damage, each with its graph.
    fn damaged_objects(&self) -> Vec<(GraphId, ObjectId)> {
        let (step, scene) = (self.step.get(), self.scene());
        let damaged =
            scene.objects.iter().filter(|(_, object)| step.store.is_touched(scene.family(object)));
        damaged.map(|(key, object)| (object.graph, ObjectId(key))).collect()
    }

    /// The list is kept until the next step, so that giving every graph a material is not quadratic.
    fn damaged_objects_of(&mut self, graph: GraphId) -> Vec<ObjectId> {
        let damaged = self.damaged_by_graph.take().unwrap_or_else(|| {
            let mut damaged = self.damaged_objects();
            damaged.sort_unstable();
            damaged
        });
        let from = damaged[damaged.partition_point(|&(of, _)| of < graph)..].iter();
        let of_graph = from.map_while(|&(of, id)| (of == graph).then_some(id));
        let alive = of_graph.filter(|&id| self.scene().contains(id)).collect();
        self.damaged_by_graph = Some(damaged);
        alive
    }
}
