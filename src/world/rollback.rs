use std::fmt;

use super::World;
use super::damage::{DamagedBond, damaged_bonds};
use crate::engine::DamageStore;
use crate::rubble::Rubble;
use crate::state::State;
use crate::{ObjectId, Result};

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
    pub(super) rubble: Option<Rubble>,
}

impl Snapshot {
    /// The steps that the world had taken.
    pub fn frame(&self) -> u64 {
        self.state.frame
    }

    /// What [`World::damaged_bonds`] gave when the snapshot was taken.
    ///
    /// # Errors
    /// The handle was stale.
    pub fn damaged_bonds(&self, object: ObjectId) -> Result<Vec<DamagedBond>> {
        damaged_bonds(
            &self.state,
            &self.store,
            self.store.sums(self.state.family_of(object)?),
            object,
        )
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("frame", &self.state.frame).finish_non_exhaustive()
    }
}

impl World {
    /// The state now, to roll back to. It reads nothing back from a GPU, but for rubble that has moved.
    ///
    /// # Errors
    /// This thread's floating-point mode keeps a step in flight, or rubble, from finishing.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let snapshot = self.snapshot_without_rubble()?;
        Ok(Snapshot { rubble: self.rubble()?.map(|view| view.0.clone()), ..snapshot })
    }

    pub(super) fn snapshot_without_rubble(&mut self) -> Result<Snapshot> {
        let (state, _, mut step) = self.settled()?;
        Ok(Snapshot { state: state.clone(), store: step.store.snapshot(), rubble: None })
    }

    /// Goes back to a snapshot of this world or of another. The same calls then give the same
    /// events and the same handles again. A step in flight is given up.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.abandon_step();
        self.changes.clear();
        self.damaged_by_graph = None;
        let mut step = self.step.get();
        step.store.restore(&mut self.engine, &snapshot.store);
        self.state.restore(&snapshot.state, &step.shards.spares);
        drop(step);
        self.replace_rubble(snapshot.rubble.clone());
    }
}
