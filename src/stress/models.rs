//! The models of whole graphs, which all their objects and large pieces share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::set_up::SetUp;
use super::{Evening, Structure};
use crate::graph::{Resolver, WeakGraph};
use crate::threads::lock;

/// A piece with less than one in this many of its graph's bonds has a model of its own, since every
/// iteration takes some time for the springs that are gone too.
const MIN_SHARE: usize = 8;
/// Past these, at about 200 bytes a bond, the models that were used longest ago are dropped.
const MAX_BONDS: usize = 1 << 19;
const MAX_MODELS: usize = 256;

/// A cache: whether a solve shares a model follows from its structure alone.
#[derive(Debug, Default)]
pub(crate) struct Models {
    /// The one that was used last is last.
    all: Mutex<Vec<SharedModel>>,
    /// Spares a step the lock while there are none.
    has_any: AtomicBool,
}

#[derive(Debug)]
struct SharedModel {
    graph: WeakGraph,
    key: ModelKey,
    bonds: usize,
    set_up: Arc<Mutex<SetUp>>,
}

#[derive(Debug, PartialEq)]
struct ModelKey {
    material: [Option<u32>; 7],
    is_invulnerable: bool,
    evening: Evening,
    anchors: Option<Arc<[u32]>>,
}

/// The structure whose model a solve patches, and that model as far as it is built.
#[derive(Debug)]
pub(super) struct Modelled {
    pub structure: Structure,
    pub set_up: Arc<Mutex<SetUp>>,
    pub is_shared: bool,
}

impl Models {
    pub(super) fn find(&self, structure: &Structure, evening: Evening) -> Modelled {
        let Structure { graph, anchors, materials, .. } = structure;
        let bonds = graph.bonds().len();
        // Springs are evened after a solve has failed, which aggregates made to measure may also cure.
        let is_near_whole = structure.is_whole()
            || (evening == Evening::None && structure.intact_bonds() * MIN_SHARE >= bonds);
        if !is_near_whole || structure.has_bond_elasticity() {
            return Modelled {
                structure: structure.clone(),
                set_up: Arc::default(),
                is_shared: false,
            };
        }
        let (material, is_invulnerable) =
            (materials.object.stress_key(), materials.is_invulnerable);
        let key = ModelKey { material, is_invulnerable, evening, anchors: anchors.clone() };
        let mut all = lock(&self.all);
        let found = all.iter().rposition(|model| model.graph.is(graph) && model.key == key);
        let model = match found {
            Some(at) => all.remove(at),
            None => SharedModel { graph: graph.downgrade(), key, bonds, set_up: Arc::default() },
        };
        let mut room = MAX_BONDS.saturating_sub(bonds);
        let fits =
            |model: &&SharedModel| room.checked_sub(model.bonds).map(|left| room = left).is_some();
        let dropped = all.len() - all.iter().rev().take(MAX_MODELS - 1).take_while(fits).count();
        all.drain(..dropped);
        let set_up = Arc::clone(&model.set_up);
        all.push(model);
        self.has_any.store(true, Ordering::Relaxed);
        let materials = Resolver { bond_materials: None, ..materials.clone() };
        let structure = Structure { subgraph: None, materials, ..structure.clone() };
        Modelled { structure, set_up, is_shared: true }
    }

    /// Drops the models of graphs that are gone.
    pub(crate) fn sweep(&self) {
        if self.has_any.load(Ordering::Relaxed) {
            let mut all = lock(&self.all);
            all.retain(|model| model.graph.is_alive());
            self.has_any.store(!all.is_empty(), Ordering::Relaxed);
        }
    }
}
