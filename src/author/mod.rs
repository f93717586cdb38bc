//! Bond graphs from shapes, convex cells and artists' meshes, whole or in pieces, and assemblies of them.
//!
//! ```
//! use shockfront::author::Fracture;
//!
//! let wall = Fracture::cuboid([2.0, 1.5, 0.2]).with_pieces(200).with_seed(7).build()?;
//! assert_eq!(wall.graph().fragments().len(), wall.cells().len());
//! # Ok::<(), shockfront::Error>(())
//! ```

mod assembly;
mod asset;
mod bond;
mod cell;
mod checks;
mod face;
#[cfg(feature = "gltf")]
mod file;
mod finer;
#[cfg(feature = "gltf")]
mod folder;
mod fracture;
mod fractured;
#[cfg(feature = "gltf")]
mod gltf;
mod import;
mod mesh;
#[cfg(feature = "gltf")]
mod model;
mod opening;
mod presets;
mod scale;
mod shells;
mod solids;
mod surface;
mod workers;

pub use assembly::{Assembly, Origin, Part, PlacedPart, Welded};
pub use asset::Asset;
pub use cell::Cell;
pub use checks::MAX_PIECES;
pub use face::Face;
#[cfg(all(feature = "gltf", feature = "level"))]
pub(crate) use folder::Folder;
pub use fracture::{Fracture, Pattern};
pub use fractured::Fractured;
pub use import::{Import, Imported, Source, Split, Up, Warning, WiderGap};
pub use mesh::{Mesh, Slot, Vertex};
#[cfg(feature = "level")]
pub(crate) use presets::for_name as preset_for_name;
pub use scale::scaled;
