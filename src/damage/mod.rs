//! What breaks and what falls off: a layer over hits.

mod budget;
mod material;

pub use budget::Budget;
pub use material::{Material, Toughness};
