//! An object as the stress solver is given it.

use std::sync::Arc;

use super::{Force, SolveKey, State};
use crate::stress::{Load, Loading, Structure};
use crate::{Error, ObjectId, Result};

impl State {
    /// `None` for a stale handle or a lone fragment.
    pub(crate) fn structure_of(&self, id: ObjectId) -> Option<Structure> {
        let (object, graph) = self.scene.object_and_graph(id).ok()?;
        (!object.fragment_set.is_lone()).then(|| Structure {
            graph: graph.clone(),
            subgraph: object.fragment_set.shared(),
            anchors: self.scene.overrides(object).and_then(|set| set.anchors.clone()),
            materials: self.scene.resolver(object),
        })
    }

    /// What acts on an object as it stands now. Gravity does not stress one that is free.
    pub(crate) fn loading_of(
        &self,
        id: ObjectId,
        is_anchored: bool,
        loads: Arc<[Load]>,
    ) -> Loading {
        let placement = self.scene.placement(id).unwrap_or_default();
        let gravity = self.statics.gravity.filter(|_| is_anchored).unwrap_or_default();
        // Adding zero makes every zero positive, so that equal loadings have equal bits.
        let gravity = placement.unrotate(gravity).map(|part| part + 0.0);
        Loading { gravity, scale: placement.scale, loads }
    }

    /// The forces on one object in the next step. Each push counts as an impulse that takes `seconds`.
    pub(crate) fn pending_forces(
        &self,
        id: ObjectId,
        structure: &Structure,
        seconds: f32,
    ) -> Vec<Load> {
        let graph = &structure.graph.layout;
        let resolve = |&Force { point, force, fragment }: &Force| {
            let nearest = || graph.nearest_fragment(point, |id| structure.has_fragment(id));
            Some(Load::at(graph, fragment.or_else(nearest)?, point, force))
        };
        let forces = self.pending.forces.get(&id).into_iter().flatten().filter_map(resolve);
        let pushes = self.pending.pushes.get(&id).into_iter().flatten();
        let settings = self.statics.settings;
        let per_impulse = f64::from(settings.lag() / settings.push_time) / f64::from(seconds);
        let all = forces.chain(pushes.map(|push| push.times(per_impulse)));
        Load::list(all.filter(|load| structure.has_fragment(load.fragment)))
    }

    /// `None` for an object whose solve no other can share.
    pub(crate) fn solve_key(
        &self,
        id: ObjectId,
        structure: &Structure,
        loading: &Loading,
    ) -> Option<SolveKey> {
        let Structure { subgraph: None, anchors, materials, .. } = structure else { return None };
        let is_plain = materials.bond_materials.is_none() && !materials.is_invulnerable;
        let graph =
            self.scene.graph_of(id).ok().filter(|_| is_plain && loading.loads.is_empty())?;
        let [x, y, z] = loading.gravity;
        let (loading, material) =
            ([x, y, z, loading.scale].map(f32::to_bits), materials.object.stress_key());
        Some(SolveKey { graph, anchors: anchors.clone(), loading, material })
    }

    pub(crate) fn require_gravity(&self) -> Result<()> {
        let missing =
            || Error::invalid("gravity", "the world has none: set it, to zero if need be");
        self.statics.gravity.map(drop).ok_or_else(missing)
    }
}
