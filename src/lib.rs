//! Destruction queries over thousands of pre-fractured objects, with the same bits on every GPU and CPU.
//!
//! A [`Graph`] is an asset's fragments and the [`Bond`]s between them. A [`Scene`] places graphs as
//! objects. An [`Engine`] evaluates a frame's [`Query`]s against the scene, and gives the [`Hits`]:
//! each bond that was reached, with its severity. A [`World`] adds strength on top, and turns hits
//! into [`Changes`]: broken bonds, and pieces that came off.
//!
//! ```
//! use shockfront::{Backend, Bond, Engine, Graph, Placement, Query, Scene};
//!
//! let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
//! let mut scene = Scene::new();
//! let pair = scene.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
//! let object = scene.add_object(pair, Placement::at([10.0, 0.0, 0.0]))?;
//!
//! let mut engine = Engine::new(Backend::Auto)?;
//! let hits = engine.evaluate(&scene, &[Query::radial([10.0, 0.0, 0.0], 0.0, 2.0)])?;
//! assert_eq!(hits.reach(0, object).severity(0), 0.75);
//! # Ok::<(), shockfront::Error>(())
//! ```
//!
//! Vectors go in as anything that converts to `[f32; 3]`, such as any version of glam's, and come
//! out as arrays. Lengths are in any one unit.
//!
//! | feature | adds |
//! |---|---|
//! | `gpu` (default) | The GPU backend, and the `gpu` module |
//! | `author`, `gltf` | The `author` module: graphs from shapes, cells, meshes and glTF |
//! | `serde` | `Serialize` and `Deserialize` for events and handles |
//! | `level` | The `level` module: level files |
//! | `draco`, `meshopt` | `gltf`, and its two kinds of compression; `meshopt` needs a C++ compiler |
//! | `fbx`, `obj` | `gltf`, and import of those formats; they need a C compiler |
//! | `cli` (default) | Every format, `level` and the `shockfront` command |
#![deny(unsafe_code)]

// The unit tests share their scenes with the integration tests.
#[cfg(test)]
extern crate self as shockfront;

mod arena;
#[cfg(feature = "author")]
pub mod author;
mod backend;
#[doc(hidden)]
pub mod bench;
mod clock;
mod cover;
mod damage;
pub mod drawing;
mod engine;
mod error;
#[cfg(any(feature = "level", feature = "gltf"))]
mod format;
mod geometry;
#[cfg(feature = "gpu")]
pub mod gpu;
mod graph;
mod handles;
mod hits;
mod islands;
#[cfg(feature = "level")]
pub mod level;
mod limits;
#[cfg(all(doctest, feature = "cli", feature = "gpu"))]
mod manual;
mod material;
mod math;
pub mod physics;
mod plan;
mod presets;
mod query;
mod rubble;
mod scene;
mod spares;
mod state;
mod step;
mod stress;
#[cfg(test)]
mod test_scenes;
mod threads;
mod world;

pub use backend::{DeviceStats, Fault};
pub use engine::{Backend, Config, Engine, FrameStats, Incident, Ticket};
pub use error::{Error, PacketError, Result, Unsolved};
pub use graph::{Bond, Graph, Section, Solid};
pub use handles::{GraphId, LinkId, ObjectId};
pub use hits::{
    Element, Exposure, FragmentHit, Hit, Hits, Mismatch, Quantity, RayHit, Reach, ShotPath,
};
pub use limits::Limits;
pub use material::{Material, Toughness};
pub use math::SimdLevel;
pub use query::{Falloff, Hitbox, Query, Ray, Region};
pub use rubble::{
    PackedRubble, RubbleLanding, RubblePiece, RubbleSettings, RubbleSlots, RubbleSource,
    RubbleSpace, RubbleView,
};
pub use scene::{Placement, Scene};
pub use state::{Attachment, Budget, Edit, Force, Joint, Link, StressSettings};
pub use step::{
    Break, BrokenLink, Cause, ChangedObject, Changes, Crack, Event, Island, Piece, PieceRecord,
    PieceRef, Push, Removal, RemovedFragment, ShotPoint, Split, SplitRef,
};
pub use stress::Failure;
pub use threads::{Task, Threads};
pub use world::{BondStress, DamagedBond, Snapshot, Stress, World};
