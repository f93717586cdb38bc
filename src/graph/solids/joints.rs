//! Gives solids that touch the very same plane, so that a line leaves one exactly where it enters
//! the other: it finds no gap in a joint, and is not counted twice.

use super::faces::{Face, Plane, Polyhedron, fit};
use crate::math::vector::dot;

/// Past these, a solid shares no plane, and time stays linear. Its faces are widened instead.
const MAX_FACES: usize = 64;
pub(super) const MAX_NEIGHBOURS: usize = 256;
const OPPOSED: f32 = -0.99;
/// A joint's plane is fitted again at most this often. Each fit holds several times as far out.
const MAX_FITS: usize = 8;

/// A solid, and one of its faces.
type FaceId = (usize, usize);

/// `neighbours` lists, ascending, the other solids whose boxes each one's touches.
pub(super) fn share_planes(solids: &mut [Polyhedron], neighbours: &[Vec<u32>]) {
    let count = |own: &Polyhedron| if own.faces.len() <= MAX_FACES { own.faces.len() } else { 0 };
    let mut is_free: Vec<_> = solids.iter().map(|solid| vec![true; count(solid)]).collect();
    let mut faces: Vec<(f64, FaceId)> = Vec::new();
    for (index, solid) in solids.iter().enumerate() {
        faces.extend((0..count(solid)).map(|at| (solid.faces[at].area(), (index, at))));
    }
    // The largest have the truest planes.
    faces.sort_by(|a, b| b.0.total_cmp(&a.0));
    for &(_, first) in &faces {
        if std::mem::take(&mut is_free[first.0][first.1]) {
            let joint = Joint::grown(first, solids, neighbours, &mut is_free);
            for &(index, at) in &joint.faces {
                solids[index].faces[at].plane = joint.plane_for(&solids[index].faces[at]);
            }
        }
    }
    for (_, (index, at)) in faces {
        let (face, tolerance) = (&solids[index].faces[at], 8.0 * solids[index].tolerance);
        let others = neighbours[index].iter().flat_map(|&other| &solids[other as usize].faces);
        let against =
            others.filter(|own| are_opposed(face, own) && face.lies_in(&own.plane, tolerance));
        let are_same = against.map(|own| own.plane.opposite() == face.plane);
        solids[index].faces[at].is_shared = are_same.reduce(|a, b| a & b).unwrap_or(false);
    }
}

fn are_opposed(a: &Face, b: &Face) -> bool {
    dot(a.plane.normal, b.plane.normal) < OPPOSED
}

/// Faces on both sides of one plane. One cut or one course of bricks may have very many.
struct Joint {
    plane: Plane,
    faces: Vec<FaceId>,
    /// How far their corners may be from the plane.
    tolerance: f64,
}

impl Joint {
    /// Takes every free face that can be reached from the first, by crossing from side to side.
    fn grown(
        first: FaceId,
        solids: &[Polyhedron],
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

    fn is_front(&self, face: &Face) -> bool {
        dot(self.plane.normal, face.plane.normal) > 0.0
    }

    fn plane_for(&self, face: &Face) -> Plane {
        if self.is_front(face) { self.plane } else { self.plane.opposite() }
    }

    /// Whether the face lies in the plane, and the plane cuts nothing off its solid.
    fn admits(&self, solid: &Polyhedron, face: &Face) -> bool {
        let (plane, tolerance) = (self.plane_for(face), self.tolerance.max(2.0 * solid.tolerance));
        face.lies_in(&plane, tolerance) && solid.corners().all(|p| plane.height(p) <= tolerance)
    }

    /// Moves to the mean plane of its faces, if that suits them all.
    fn refit(&mut self, solids: &[Polyhedron]) -> bool {
        let members = || self.faces.iter().map(|&(own, at)| (&solids[own], &solids[own].faces[at]));
        let triangles = members().flat_map(|(_, face)| {
            face.triangles()
                .map(|[a, b, c]| if self.is_front(face) { [a, b, c] } else { [a, c, b] })
        });
        let fitted = Self { plane: fit(triangles), faces: Vec::new(), ..*self };
        let suits = members().all(|(solid, face)| fitted.admits(solid, face));
        self.plane = if suits { fitted.plane } else { self.plane };
        suits
    }
}
