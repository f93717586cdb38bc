//! Convex solids and those of any shape, their cutting and union, and the contact between surfaces.
//!
//! Everything is f64 `+ - * /` and square root, which give the same bits on every machine. Cover
//! needs only hulls and their faces, so those build without the `author` feature and its glam.

#[cfg(feature = "author")]
mod boundary;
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
#[cfg(feature = "author")]
mod decompose;
mod hull;
#[cfg(feature = "author")]
mod measure;
#[cfg(feature = "author")]
mod moments;
mod polygon;
#[cfg(feature = "author")]
mod polyhedron;
mod sets;
#[cfg(all(test, feature = "author"))]
mod tests;
#[cfg(feature = "author")]
mod triangle_tree;
#[cfg(feature = "author")]
mod triangulate;
#[cfg(feature = "author")]
mod union;

pub(crate) use clip::{Clipped, clip_polygon};
pub(crate) use convex::{Convex, Face, FacePlane, PointPlane, doubled_area};
pub(crate) use hull::is_flat;
pub(crate) use polygon::{edges, fan};
pub(crate) use sets::Sets;
#[cfg(feature = "author")]
pub(crate) use {
    boundary::{ASKEW, Boundary, cancel_edges, loops, outline},
    bounds::{Bounds, BoundsTree, meeting_pairs},
    clip::Clipper,
    coarse::widest_triangle,
    contact::{Contact, ContactFinder, Patch, smaller_surface, walls},
    decompose::{MAX_HULL_POINTS, decompose},
    measure::{
        Plane, Polygon, cone_volume, distance_to, mass, mean, narrow, nearest_on, rounded,
        vector_area, widen,
    },
    moments::{Moments, Rectangle},
    polyhedron::Polyhedron,
    triangle_tree::{TriangleTree, crossing},
    triangulate::{quarter_turns, triangulate},
    union::{Role, outward_steps, union},
};
