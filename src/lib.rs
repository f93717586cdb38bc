//! Destruction queries over thousands of pre-fractured objects, with the same bits everywhere.
#![allow(dead_code, unused_imports)]

// The GPU's unit tests share their scenes with the integration tests.
#[cfg(all(test, feature = "gpu"))]
extern crate self as shockfront;

mod arena;
#[cfg(feature = "author")]
pub mod author;
mod bits;
mod bounds;
mod broadphase;
mod cpu;
mod damage;
mod engine;
mod error;
#[cfg(feature = "gpu")]
pub mod gpu;
mod graph;
mod hits;
mod job;
#[cfg(feature = "level")]
pub mod level;
mod limits;
mod query;
mod random;
mod reference;
mod scene;
mod vector;

pub use cpu::SimdLevel;
pub use damage::{
    Attachment, Budget, Event, Island, Joint, Link, Material, Piece, Snapshot, Split, Toughness,
    World,
};
pub use engine::{Backend, Config, DeviceStats, Engine, Fault, FrameStats, Incident, Ticket};
pub use error::{Error, Result};
pub use graph::{Bond, Graph};
pub use hits::{Hit, Hits, Mismatch, Reach};
pub use limits::Limits;
pub use query::{Falloff, Query, Region};
pub use scene::{GraphId, LinkId, ObjectId, Placement, Scene};
