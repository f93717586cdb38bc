//! The graph that the same seed, model or kit gave when saves were first of version 2. What was
//! stored then names a graph by the hash of that form.

use super::{Graph, Solid};
use crate::presets::earlier_form;

impl Graph {
    /// The graph without what authoring and the presets have gained since saves first named graphs by
    /// their [hash](Self::content_hash): sections, friction, the presets' ids and shear strengths, and
    /// solids that reach across seams. Two graphs with the same earlier form are one asset.
    #[must_use]
    pub fn earlier_form(&self) -> Self {
        let materials =
            self.materials.as_ref().and_then(|stored| stored.mapped(&self.layout, earlier_form));
        let graph =
            Self { sections: None, materials, extended_solids: Default::default(), ..self.clone() };
        if self.extended_solids.is_empty() {
            return graph;
        }
        let mut solids: Vec<Solid> = self.solids().to_vec();
        for &(solid, points) in self.extended_solids.iter() {
            solids[solid].points.truncate(points);
        }
        graph.clone().with_solids(solids).unwrap_or(graph)
    }
}
