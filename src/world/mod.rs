//! The public calls of a world. Each checks its input, and has the state or the step do the work.

mod damage;
mod drawing;
mod edits;
mod flight;
mod gravity;
mod hash;
mod links;
mod materials;
mod packet;
mod reads;
mod requests;
mod rollback;
mod rubble;
mod save;
mod settings;
mod stepping;

#[cfg(feature = "author")]
pub(crate) use save::{
    Reader, Writer,
    graph::{read_graph, write_graph},
};

use std::fmt;

pub use damage::DamagedBond;
pub use gravity::{BondStress, Stress};
use packet::{CopyGraphs, Recording};
pub use rollback::Snapshot;

use crate::drawing::Drawn;
use crate::engine::RubbleRun;
use crate::rubble::StepInput;
use crate::state::State;
use crate::step::Step;
use crate::threads::Background;
use crate::{Changes, Engine, GraphId, ObjectId, Scene};

/// A scene whose objects take damage, break and come apart.
///
/// ```
/// use shockfront::{Backend, Bond, Engine, Event, Graph, Material, Placement, Query, World};
///
/// let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
/// let mut world = World::new(Engine::new(Backend::Cpu)?);
/// let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
/// let object = world.add_object(pair, Placement::IDENTITY)?;
/// world.set_material(Material::toughness(10.0))?;
///
/// let blast = Query::radial([0.0, 0.0, 0.0], 1.0, 2.0);
/// assert_eq!(world.step(&[blast.with_damage(3.0)])?, []);
/// assert_eq!(world.step(&[blast.with_damage(7.0)])?[0], Event::BondBroken { object, bond: 0 });
/// assert_eq!(world.scene().object_count(), 2);
/// # Ok::<(), shockfront::Error>(())
/// ```
pub struct World {
    state: State,
    engine: Engine,
    step: Background<Step>,
    flight: Flight,
    /// What the packet of the step in flight needs, if it is recorded.
    recording: Option<Recording>,
    /// Those of the latest step that was collected.
    changes: Changes,
    copy_graphs: CopyGraphs,
    rubble: Option<Box<RubbleRun>>,
    /// What the step that is under way has for it.
    rubble_input: Option<StepInput>,
    /// The objects that may have damage, ascending, once a graph's material has been set.
    damaged_by_graph: Option<Vec<(GraphId, ObjectId)>>,
    drawn: Drawn,
}

/// Where a submitted step is.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Flight {
    None,
    OnDevice,
    OnHost,
    /// The world has changed, and the caller has yet to collect the results.
    Committed,
}

impl World {
    /// An empty world.
    pub fn new(engine: Engine) -> Self {
        Self::from_scene(engine, Scene::new())
    }

    /// A world that starts with a scene's graphs, objects and limits. Their handles stay good, and
    /// its resistances become materials. Another world's scene brings its materials and anchors.
    pub fn from_scene(engine: Engine, scene: Scene) -> Self {
        Self {
            state: State::from_scene(scene),
            engine,
            step: Background::default(),
            flight: Flight::None,
            recording: None,
            changes: Changes::default(),
            copy_graphs: CopyGraphs::default(),
            rubble: None,
            rubble_input: None,
            damaged_by_graph: None,
            drawn: Drawn::default(),
        }
    }

    /// The graphs and the objects, pieces included.
    pub fn scene(&self) -> &Scene {
        self.state.scene()
    }

    /// The engine that runs the queries.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The engine, for its incidents or to bring its GPU back.
    pub fn engine_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// The steps taken so far.
    pub fn frame(&self) -> u64 {
        self.state.frame
    }

    /// The pieces that are objects now.
    pub fn piece_count(&self) -> usize {
        self.state.pieces_alive() as usize
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("frame", &self.state.frame)
            .field("scene", self.scene())
            .finish_non_exhaustive()
    }
}
