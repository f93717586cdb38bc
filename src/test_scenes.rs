//! The integration tests' scenes, for the unit tests.
#![allow(dead_code, reason = "other tests use the rest")]

#[path = "../tests/support/rubble.rs"]
pub(crate) mod rubble;
#[path = "../tests/support/scenes.rs"]
pub(crate) mod scenes;
#[path = "../tests/support/solids.rs"]
pub(crate) mod solids;
#[path = "../tests/support/structures.rs"]
pub(crate) mod structures;
#[path = "../tests/support/worlds.rs"]
pub(crate) mod worlds;
