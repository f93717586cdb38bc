use std::fmt;

use super::state::State;
use crate::damage::sums::Families;
use crate::{Result, World};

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
    pub(super) families: Families,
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
    /// The state now, to roll back to. On a GPU this reads back the damage that has changed.
    ///
    /// # Errors
    /// Memory ran out while frames were being replayed after a lost device.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let families = self.store.settle(&mut self.engine)?.clone();
        Ok(Snapshot { state: self.state.clone(), families })
    }

    /// Goes back to a snapshot of this world or of another. The same calls then give the same
    /// events and the same handles again.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.adopt(snapshot.clone());
    }

    pub(super) fn adopt(&mut self, Snapshot { state, families }: Snapshot) {
        self.state = state;
        self.workspace.events.clear();
        self.store.restore(families);
    }
}
