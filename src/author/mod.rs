//! Bond graphs from shapes, convex cells and artists' meshes, and assemblies of them.
//!
//! ```
//! use shockfront::author::Fracture;
//!
//! let wall = Fracture::cuboid([2.0, 1.5, 0.2]).with_pieces(200).with_seed(7).build()?;
//! assert_eq!(wall.graph().fragments().len(), wall.cells().len());
//! # Ok::<(), shockfront::Error>(())
//! ```

mod assembly;
mod bond;
mod bricks;
mod cell;
mod checks;
mod face;
#[cfg(feature = "gltf")]
mod file;
#[cfg(feature = "gltf")]
mod folder;
mod fracture;
mod fractured;
#[cfg(feature = "gltf")]
mod gltf;
mod import;
#[cfg(feature = "gltf")]
mod model;
mod opening;
mod scale;
mod sets;
mod shape;
mod solids;
mod voronoi;
mod workers;

pub use assembly::{Assembly, Origin, Part, PlacedPart, Welded};
pub use cell::Cell;
pub use checks::MAX_PIECES;
pub use face::Face;
#[cfg(all(feature = "gltf", feature = "level"))]
pub(crate) use folder::Folder;
pub use fracture::Fracture;
pub use fractured::Fractured;
pub use import::{Import, Imported, Mesh, Source, Split, Up, Warning, WiderGap};
pub use scale::scaled;
