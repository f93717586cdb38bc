//! The WebAssembly half of the page. `page/` has the other half.

mod bench;
mod checks;
mod host;
mod model;
mod play;
mod processor;
mod screen;
mod tally;
#[cfg(debug_assertions)]
mod waiting;

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/rubble.rs"]
mod rubble;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/scenes.rs"]
mod scenes;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/solids.rs"]
mod solids;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/structures.rs"]
mod structures;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/worlds.rs"]
mod worlds;
