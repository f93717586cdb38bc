//! Closes the gap of a seam whose parts stand apart, so that no ray or shot passes where there is a bond.
//!
//! The faces of one part are moved out to the other. That leaves no channel where seams cross, and a
//! solid keeps its number of faces.

use std::collections::BTreeMap;

use super::layout::Layout;
use super::solid::PartSolid;
use crate::geometry::{Contact, Convex, Patch, narrow, vector_area};

/// A position in [`Layout::solids`], and one of that solid's faces.
pub(super) type FaceId = (usize, usize);

/// The faces of one part that stand short of another: their patches, and their widest gap.
#[derive(Default)]
pub(super) struct Gaps(BTreeMap<FaceId, (Contact, f64)>);

impl Gaps {
    pub fn add(&mut self, face: FaceId, patch: &Patch, gap: f64) {
        let (contact, widest) = self.0.entry(face).or_default();
        contact.add(patch);
        *widest = widest.max(gap);
    }

    /// How far to move each face. It takes the part whose faces are smaller, or the first of two that
    /// are alike, so that a post reaches down to a floor and the floor stays level.
    pub fn closed(mut parts: [Self; 2], layout: &Layout) -> Vec<(FaceId, f64)> {
        for Self(faces) in &mut parts {
            faces.retain(|_, (contact, _)| contact.is_wider_than(layout.rounding));
        }
        let area_of = |&(solid, at): &FaceId| -> f64 {
            let hull = &layout.solids[solid].hull;
            hull.triangles(&hull.faces[at]).map(|corners| vector_area(&corners).length()).sum()
        };
        let [first, second] = parts.each_ref().map(|gaps| gaps.0.keys().map(area_of).sum::<f64>());
        let Self(faces) =
            &parts[usize::from(first == 0.0 || (second > 0.0 && second < 0.99 * first))];
        faces.iter().map(|(&face, &(_, gap))| (face, gap)).collect()
    }
}

/// The corners that a solid gains when each (face, distance) is moved out.
pub(super) fn new_corners(solid: &PartSolid, moves: &[(FaceId, f64)]) -> Vec<[f32; 3]> {
    let mut distances = vec![0.0_f64; solid.hull.faces.len()];
    for &((_, at), distance) in moves {
        distances[at] = distances[at].max(distance);
    }
    let planes = solid.hull.planes().zip(&distances).map(|(plane, &by)| plane.raised(by));
    // The box stops a sharp corner from running far out.
    let bounds = solid.bounds.grown(4.0 * distances.iter().copied().fold(0.0, f64::max));
    let is_new = |&corner: &_| {
        let mut faces = solid.hull.planes().zip(&distances);
        faces.any(|(plane, &by)| by > 0.0 && plane.height(corner) > by / 16.0)
    };
    Convex::below(bounds, planes).points.into_iter().filter(is_new).map(narrow).collect()
}
