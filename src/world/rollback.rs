use std::fmt;

use super::state::State;
use super::work::recycle;
use crate::engine::DamageStore;
use crate::{Result, Scene, World};

/// A world's whole state at one moment. It shares the graphs, and the damage of every object that
/// has not been hit since, so its size follows the objects and not their bonds.
///
/// ```
/// # use shockfront::{Backend, Engine, Graph, Placement, World};
/// # let mut world = World::new(Engine::new(Backend::Cpu)?);
/// # let rock = world.add_graph(Graph::new([[0.0; 3]], [])?)?;
/// let before = world.snapshot()?;
/// let first = world.add_object(rock, Placement::IDENTITY)?;
/// world.restore(&before);
/// assert!(!world.scene().contains(first));
/// assert_eq!(world.add_object(rock, Placement::IDENTITY)?, first);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    pub(super) state: State,
    pub(super) store: DamageStore,
}

impl Snapshot {
    /// The steps that the world had taken.
    pub fn frame(&self) -> u64 {
        self.state.frame
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("frame", &self.state.frame).finish_non_exhaustive()
    }
}

impl World {
    /// The state now, to roll back to. It reads nothing back from a GPU.
    ///
    /// # Errors
    /// A step is in flight and this thread's floating-point mode keeps it from finishing.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let (state, _, mut work) = self.settled()?;
        Ok(Snapshot { state: state.clone(), store: work.store.snapshot() })
    }

    /// Goes back to a snapshot of this world or of another. The same calls then give the same
    /// events and the same handles again. A step in flight is given up.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.abandon_step();
        self.forget_results();
        self.changes.clear();
        let mut work = self.work.get();
        work.store.restore(&mut self.engine, &snapshot.store);
        // The steps that follow a rollback need about as much memory as those that it undid.
        let mut scene = std::mem::take(&mut self.state.scene);
        scene
            .objects
            .values_mut()
            .for_each(|own| recycle(std::mem::take(&mut own.fragment_set), &work.spares));
        scene.clone_from(&snapshot.state.scene);
        let is_recording = self.state.edits.is_some();
        self.state = snapshot.state.clone_with(scene);
        self.state.set_recording(is_recording);
    }
}

impl State {
    fn clone_with(&self, scene: Scene) -> Self {
        Self {
            scene,
            graph_materials: self.graph_materials.clone(),
            records: self.records.clone(),
            links: self.links.clone(),
            pending: self.pending.clone(),
            statics: self.statics.clone(),
            edits: self.edits.clone(),
            hashes: self.hashes.clone(),
            ..*self
        }
    }
}
