//! What queries and rays find among fragments and their solids.

use crate::{Material, ObjectId};

/// One fragment that one query reached.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FragmentHit {
    /// The query's position in its batch.
    pub query: usize,
    /// The object that has the fragment.
    pub object: ObjectId,
    /// The fragment's id in the object's graph.
    pub fragment: u32,
    /// Above 0, and at most 1.
    pub severity: f32,
}

/// How much of one blast reaches one [hitbox](crate::Hitbox).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Exposure {
    /// The blast's position in its batch.
    pub query: usize,
    /// The hitbox's position in its list.
    pub hitbox: usize,
    /// Above 0, and at most 1.
    pub severity: f32,
}

/// A point where a ray or a shot meets a solid.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct RayHit {
    /// The object that has the solid.
    pub object: ObjectId,
    /// The solid's fragment.
    pub fragment: u32,
    /// In world space.
    pub point: [f32; 3],
    /// The outward unit normal of the face through which the line entered the solid, in world
    /// space. A line that starts inside has the opposite of its direction.
    pub normal: [f32; 3],
    /// From the start of the line.
    pub distance: f32,
    /// The material that the fragment has in effect.
    pub material: Material,
}

/// How one shot went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ShotPath {
    /// The query's position in its batch.
    pub query: usize,
    /// Where it entered each solid that it reached, nearest first, whether or not the query may
    /// hit that object.
    pub entries: Vec<RayHit>,
    /// Where its penetration was spent, or `None` if it got to its end.
    pub stop: Option<RayHit>,
}
