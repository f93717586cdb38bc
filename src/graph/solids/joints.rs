//! Gives solids that touch the very same plane, so that a line leaves one exactly where it enters
//! the other: it finds no gap in a joint, and is not counted twice.

use super::planes::RoundedPlane;
use crate::geometry::{Convex, Face, FacePlane, doubled_area};
use crate::math::vector::dot;
use crate::math::wide::length;

/// With more faces or neighbours, a solid shares no plane, so that time stays linear. Its
/// faces are widened instead.
const MAX_FACES: usize = 64;
pub(super) const MAX_NEIGHBOURS: usize = 256;
/// Faces whose normals have a dot product below this may lie against each other.
const OPPOSED: f32 = -0.99;
/// A joint's plane is fitted again at most this often. Each fit holds several times as far out.
const MAX_FITS: usize = 8;

/// A solid, and one of its faces.
type FaceId = (usize, usize);

/// `neighbours` lists, ascending, the other solids whose boxes each one's touches. Returns, by solid
/// and face, whether each solid that lies against the face has exactly the opposite plane.
pub(super) fn share_planes(
    solids: &mut [Convex<RoundedPlane>],
    neighbours: &[Vec<u32>],
) -> Vec<Vec<bool>> {
    let count = |solid: &Convex<RoundedPlane>| {
        if solid.faces.len() <= MAX_FACES { solid.faces.len() } else { 0 }
    };
    let mut is_free: Vec<_> = solids.iter().map(|solid| vec![true; count(solid)]).collect();
    let mut faces: Vec<(f64, FaceId)> = Vec::new();
    for (index, solid) in solids.iter().enumerate() {
        let area = |face| solid.triangles(face).map(doubled_area).map(length).sum();
        faces.extend((0..count(solid)).map(|at| (area(&solid.faces[at]), (index, at))));
    }
    // The largest faces have the truest planes.
    faces.sort_by(|a, b| b.0.total_cmp(&a.0));
    for &(_, first) in &faces {
        if std::mem::take(&mut is_free[first.0][first.1]) {
            let joint = Joint::grown(first, solids, neighbours, &mut is_free);
            for &(index, at) in &joint.faces {
                solids[index].faces[at].plane = joint.plane_for(&solids[index].faces[at]);
            }
        }
    }
    let shared_faces = |(solid, near): (&Convex<RoundedPlane>, &Vec<u32>)| {
        let is_shared = |face| {
            let others = near.iter().flat_map(|&other| &solids[other as usize].faces);
            let against = others.filter(|other| {
                are_opposed(face, other) && solid.lies_in(face, &other.plane, 8.0 * solid.tolerance)
            });
            let are_same = against.map(|other| other.plane.opposite() == face.plane);
            are_same.reduce(|a, b| a & b).unwrap_or(false)
        };
        solid.faces[..count(solid)].iter().map(is_shared).collect()
    };
    solids.iter().zip(neighbours).map(shared_faces).collect()
}

fn are_opposed(a: &Face<RoundedPlane>, b: &Face<RoundedPlane>) -> bool {
    dot(a.plane.normal, b.plane.normal) < OPPOSED
}

/// Faces on both sides of one plane. One cut or one course of bricks may have very many.
struct Joint {
    plane: RoundedPlane,
    faces: Vec<FaceId>,
    /// How far their corners may be from the plane.
    tolerance: f64,
}

impl Joint {
    /// Takes every free face that can be reached from the first, by crossing from side to side.
    fn grown(
        first: FaceId,
        solids: &[Convex<RoundedPlane>],
        neighbours: &[Vec<u32>],
        is_free: &mut [Vec<bool>],
    ) -> Self {
        let face = |(index, at): FaceId| &solids[index].faces[at];
        let mut joint = Self { plane: face(first).plane, faces: vec![first], tolerance: 0.0 };
        for _ in 0..MAX_FITS {
            let (before, mut next) = (joint.faces.len(), 0);
            while let Some(&member) = joint.faces.get(next) {
                joint.tolerance = joint.tolerance.max(2.0 * solids[member.0].tolerance);
                for index in neighbours[member.0].iter().map(|&index| index as usize) {
                    for (at, is_free) in is_free[index].iter_mut().enumerate() {
                        let other = face((index, at));
                        let is_across = *is_free && are_opposed(face(member), other);
                        if is_across && joint.admits(&solids[index], other) {
                            *is_free = false;
                            joint.faces.push((index, at));
                        }
                    }
                }
                next += 1;
            }
            if joint.faces.len() == before || !joint.refit(solids) {
                break;
            }
        }
        joint
    }

    fn is_front(&self, face: &Face<RoundedPlane>) -> bool {
        dot(self.plane.normal, face.plane.normal) > 0.0
    }

    fn plane_for(&self, face: &Face<RoundedPlane>) -> RoundedPlane {
        if self.is_front(face) { self.plane } else { self.plane.opposite() }
    }

    /// Whether the face lies in the plane, and the plane cuts nothing off its solid.
    fn admits(&self, solid: &Convex<RoundedPlane>, face: &Face<RoundedPlane>) -> bool {
        let (plane, tolerance) = (self.plane_for(face), self.tolerance.max(2.0 * solid.tolerance));
        solid.lies_in(face, &plane, tolerance)
            && solid.points.iter().all(|&p| plane.height(p) <= tolerance)
    }

    /// Moves to the mean plane of its faces, if that suits them all.
    fn refit(&mut self, solids: &[Convex<RoundedPlane>]) -> bool {
        let members = || self.faces.iter().map(|&(id, at)| (&solids[id], &solids[id].faces[at]));
        let triangles = members().flat_map(|(solid, face)| {
            solid
                .triangles(face)
                .map(|[a, b, c]| if self.is_front(face) { [a, b, c] } else { [a, c, b] })
        });
        let fitted = Self { plane: RoundedPlane::fit(triangles), faces: Vec::new(), ..*self };
        let suits = members().all(|(solid, face)| fitted.admits(solid, face));
        self.plane = if suits { fitted.plane } else { self.plane };
        suits
    }
}
