//! Knows a graph again, without keeping it alive.

use std::sync::{Arc, Weak};

use super::{Graph, GraphLayout, GraphMaterials, Section};

/// All of a graph that bears on its stress.
#[derive(Debug)]
pub(crate) struct WeakGraph {
    layout: Weak<GraphLayout>,
    anchors: Weak<[u32]>,
    volumes: Option<Weak<[f32]>>,
    sections: Option<Weak<[Option<Section>]>>,
    materials: Option<Weak<GraphMaterials>>,
}

impl Graph {
    pub(crate) fn downgrade(&self) -> WeakGraph {
        WeakGraph {
            layout: Arc::downgrade(&self.layout),
            anchors: Arc::downgrade(&self.anchors),
            volumes: self.volumes.as_ref().map(Arc::downgrade),
            sections: self.sections.as_ref().map(Arc::downgrade),
            materials: self.materials.as_ref().map(Arc::downgrade),
        }
    }
}

impl WeakGraph {
    pub(crate) fn is_alive(&self) -> bool {
        self.layout.strong_count() > 0
    }

    /// Whether it was made from this graph, or from a clone.
    pub(crate) fn is(&self, graph: &Graph) -> bool {
        is_same(Some(&self.layout), Some(&graph.layout))
            && is_same(Some(&self.anchors), Some(&graph.anchors))
            && is_same(self.volumes.as_ref(), graph.volumes.as_ref())
            && is_same(self.sections.as_ref(), graph.sections.as_ref())
            && is_same(self.materials.as_ref(), graph.materials.as_ref())
    }
}

fn is_same<T: ?Sized>(weak: Option<&Weak<T>>, strong: Option<&Arc<T>>) -> bool {
    weak.map(|weak| weak.as_ptr().cast::<()>()) == strong.map(|strong| Arc::as_ptr(strong).cast())
}
