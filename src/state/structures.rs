//! An object as the stress solver is given it.

use std::sync::Arc;

use super::{Force, SolveKey, State};
use crate::stress::{Load, Loading, Structure};
use crate::{Error, Material, ObjectId, Result};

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

    /// The forces that await the next step on one object, each on a fragment that it has.
    pub(crate) fn pending_loads(&self, id: ObjectId, structure: &Structure) -> Arc<[Load]> {
        let resolve = |&Force { point, force, fragment }: &Force| {
            let fragment = fragment.or_else(|| structure.nearest_fragment(point))?;
            structure.has_fragment(fragment).then_some(Load { fragment, point, force })
        };
        self.pending.forces.get(&id).into_iter().flatten().filter_map(resolve).collect()
    }

    /// `None` for an object whose solve no other can share.
    pub(crate) fn solve_key(
        &self,
        id: ObjectId,
        structure: &Structure,
        loading: &Loading,
    ) -> Option<SolveKey> {
        let Structure { subgraph: None, anchors, materials, .. } = structure else { return None };
        let Material { density, stiffness, compression, tension, shear, strength_scale, .. } =
            materials.object;
        let ([x, y, z], scale) = (loading.gravity.map(Some), Some(loading.scale));
        let numbers =
            [x, y, z, scale, density, stiffness, compression, tension, shear, strength_scale];
        let numbers = numbers.map(|number| number.map(f32::to_bits));
        let is_plain = materials.bond_materials.is_none() && !materials.is_invulnerable;
        let graph =
            self.scene.graph_of(id).ok().filter(|_| is_plain && loading.loads.is_empty())?;
        Some(SolveKey { graph, anchors: anchors.clone(), numbers })
    }

    pub(crate) fn require_gravity(&self) -> Result<()> {
        let missing =
            || Error::invalid("gravity", "the world has none: set it, to zero if need be");
        self.statics.gravity.map(drop).ok_or_else(missing)
    }
}
