//! What stays on the device between frames, and the ways in and out of it.

mod graphs;
mod heap;
pub mod hulls;
mod intact;
mod mapping;
mod masks;
mod sums;
mod tables;
mod tiles;
mod transfers;

pub use graphs::{Graphs, Residence};
pub use heap::{Allocation, Heap};
pub use hulls::HullTree;
pub use mapping::{CAN_WAIT, Mapping, until_answered, view};
pub use masks::{MaskForm, Shape, max_mask_words};
pub use sums::{DeviceSums, SumPlaces, sums_in};
pub use tables::{RecordKind, TableUpload, Tables};
pub use tiles::{DeviceTiles, grow};
pub use transfers::{Staging, Transfers};

/// For keys that the library makes itself, and which so need no defence against collisions.
type StampMap<K, V> =
    std::collections::HashMap<K, V, std::hash::BuildHasherDefault<rustc_hash::FxHasher>>;
