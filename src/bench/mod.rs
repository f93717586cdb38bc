//! The timing harness of `shockfront bench`, the benches, the comparisons and the web page. It is
//! public only so that they can share it, and may change in any release.

#[cfg(feature = "level")]
mod measurement;
#[cfg(feature = "level")]
mod run;
mod times;
mod turns;

#[cfg(feature = "level")]
pub use measurement::{DeviceCosts, Measurement, is_software};
#[cfg(feature = "level")]
pub use run::{LevelRun, Timed};
#[cfg(all(feature = "level", feature = "author"))]
pub use run::{breakable_level, rubble_level};
pub use times::{Times, add_time, timed};
pub use turns::Harness;
