//! What is in effect on an object: its materials and its anchors.

use super::{Object, Scene};
use crate::graph::{Overrides, Resolver};
use crate::material::require_rating;
use crate::{Graph, GraphId, ObjectId, Result};

impl Scene {
    /// Sets the [resistance](crate::Material::resistance) of an object's solids, where their
    /// fragments have none of their own: 1 by default. In a world, its materials set this.
    ///
    /// # Errors
    /// The handle is stale, or the resistance is negative or NaN.
    pub fn set_resistance(&mut self, id: ObjectId, resistance: Option<f32>) -> Result<()> {
        self.object(id)?;
        require_rating("resistance", resistance.unwrap_or(0.0)).map_err(|e| e.within(id))?;
        self.edit_overrides(id, |set| set.material.resistance = resistance)
    }

    pub(crate) fn edit_overrides(
        &mut self,
        id: ObjectId,
        edit: impl FnOnce(&mut Overrides),
    ) -> Result<()> {
        let object = self.objects.get_mut(id.0).ok_or(crate::Error::StaleObject(id))?;
        self.records.edit(&mut object.record, edit);
        Ok(())
    }

    #[inline]
    pub(crate) fn overrides(&self, object: &Object) -> Option<&Overrides> {
        self.records.get(object.record).overrides.as_deref()
    }

    #[inline]
    pub(crate) fn resolver(&self, object: &Object) -> Resolver {
        self.resolver_in(object.graph, self.overrides(object), object.placement.scale)
    }

    /// That of an object which may not exist.
    #[inline]
    pub(crate) fn resolver_in(
        &self,
        graph: GraphId,
        set: Option<&Overrides>,
        scale: f32,
    ) -> Resolver {
        let graph = self.graphs.get(graph.0).map_or(&self.material, |graph| &graph.material);
        Resolver::new(&self.material, graph, set, scale)
    }

    /// Ascending. They may include fragments that the object has lost.
    pub(crate) fn anchors<'a>(&'a self, object: &Object, graph: &'a Graph) -> &'a [u32] {
        let overridden = self.overrides(object).and_then(|set| set.anchors.as_deref());
        overridden.unwrap_or(graph.anchors())
    }

    /// Whether the object is there and has an anchor.
    pub(crate) fn is_anchored(&self, id: ObjectId) -> bool {
        self.object_and_graph(id).is_ok_and(|(object, graph)| {
            self.anchors(object, graph)
                .iter()
                .any(|&anchor| object.fragment_set.has_fragment(anchor))
        })
    }
}
