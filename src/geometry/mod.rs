//! Convex solids, the clipping of polygons, and the contact between surfaces.
//!
//! Everything is f64 `+ - * /` and square root, which give the same bits on every machine. Cover
//! needs only hulls and their faces, so those build without the `author` feature and its glam.

#[cfg(feature = "author")]
mod bounds;
mod clip;
#[cfg(feature = "author")]
mod coarse;
#[cfg(feature = "author")]
mod contact;
mod convex;
#[cfg(feature = "author")]
mod cut;
mod hull;
#[cfg(feature = "author")]
mod measure;
#[cfg(feature = "author")]
mod moments;
mod polygon;
#[cfg(all(test, feature = "author"))]
mod tests;

pub(crate) use clip::{Clipped, clip_polygon};
pub(crate) use convex::{Convex, Face, FacePlane, doubled_area};
pub(crate) use hull::is_flat;
pub(crate) use polygon::{edges, fan};
#[cfg(feature = "author")]
pub(crate) use {
    bounds::{Bounds, BoundsTree, meeting_pairs},
    clip::Clipper,
    coarse::{THINNEST, widest_triangle},
    contact::{Contact, ContactFinder, Patch, smaller_surface, walls},
    measure::{Plane, Polygon, cone_volume, mass, mean, narrow, vector_area, widen},
    moments::{Moments, Rectangle},
};
