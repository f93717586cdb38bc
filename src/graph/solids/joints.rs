//! Gives solids that touch the very same plane, so that a line leaves one exactly where it enters
//! the other: it finds no gap in a joint, and is not counted twice.
//!
//! A face's plane follows from its patch: the faces that can be reached from it by crossing from side
//! to side. Every face of a patch finds the same one, so it cannot matter which is asked for first.

use std::collections::HashMap;
use std::sync::Arc;

use super::planes::RoundedPlane;
use super::shapes::{FaceId, Shape, Shapes};
use crate::geometry::{Convex, Face, FacePlane};
use crate::math::vector::dot;

/// In a larger patch each face keeps its own plane, so that one solid never waits for very many.
const MAX_PATCH: usize = 128;
/// A joint's plane is fitted again at most this often. Each fit holds several times as far out.
const MAX_FITS: usize = 8;

pub(super) struct Joints<'a> {
    pub shapes: Shapes<'a>,
    /// Those worked out so far. It has all the faces of a patch or none, unless the patch is too large.
    pub planes: &'a mut HashMap<FaceId, RoundedPlane>,
}

/// One face of a patch.
struct Member {
    id: FaceId,
    shape: Arc<Shape>,
    /// The positions in the patch of the faces across from it.
    across: Vec<usize>,
}

impl Joints<'_> {
    /// A face's plane, and whether there are faces against it that all have exactly the opposite.
    pub fn plane(&mut self, face: FaceId) -> (RoundedPlane, bool) {
        let (plane, against) = (self.joint_plane(face), self.shapes.against(face));
        let is_same = |&other: &FaceId| self.joint_plane(other).opposite() == plane;
        (plane, !against.is_empty() && against.iter().all(is_same))
    }

    fn joint_plane(&mut self, face: FaceId) -> RoundedPlane {
        if !self.planes.contains_key(&face) {
            let (patch, is_whole) = self.patch(face);
            self.planes.extend(patch.iter().map(|member| (member.id, member.face().plane)));
            if is_whole && patch.len() > 1 {
                self.share_planes(&patch);
            }
        }
        self.planes[&face]
    }

    /// The patch, or else some of it if it is too large. It does not cross between two settled
    /// faces, so a wall whose bricks lie along the axes has no patches to go through.
    fn patch(&mut self, first: FaceId) -> (Vec<Member>, bool) {
        let member = |id: FaceId, shapes: &mut Shapes| Member {
            id,
            shape: shapes.get(id.0),
            across: Vec::new(),
        };
        let (mut patch, mut next) = (vec![member(first, &mut self.shapes)], 0);
        while next < patch.len() {
            let is_settled = self.is_settled(patch[next].id);
            for other in self.shapes.against(patch[next].id) {
                if is_settled && self.is_settled(other) {
                    continue;
                }
                let at = patch.iter().position(|member| member.id == other).unwrap_or(patch.len());
                if at == MAX_PATCH || self.planes.contains_key(&other) {
                    return (patch, false);
                }
                if at == patch.len() {
                    patch.push(member(other, &mut self.shapes));
                }
                patch[next].across.push(at);
            }
            next += 1;
        }
        (patch, true)
    }

    /// Whether all the faces against this one have its plane from their own corners.
    fn is_settled(&mut self, face: FaceId) -> bool {
        let opposite = self.shapes.plane(face).opposite();
        self.shapes.against(face).into_iter().all(|other| self.shapes.plane(other) == opposite)
    }

    fn share_planes(&mut self, patch: &[Member]) {
        // The largest faces have the truest planes.
        let mut order = Vec::from_iter(0..patch.len());
        let area = |at: usize| patch[at].shape.extents[patch[at].id.1].1;
        order.sort_by(|&a, &b| area(b).total_cmp(&area(a)).then(patch[a].id.cmp(&patch[b].id)));
        let mut is_free = vec![true; patch.len()];
        for first in order {
            if std::mem::take(&mut is_free[first]) {
                let joint = Joint::grown(&patch[first], patch, &mut is_free);
                let plane = |member: &&Member| (member.id, joint.plane_for(member.face()));
                self.planes.extend(joint.members.iter().map(plane));
            }
        }
    }
}

impl Member {
    fn solid(&self) -> &Convex<RoundedPlane> {
        &self.shape.hull
    }

    fn face(&self) -> &Face<RoundedPlane> {
        &self.shape.hull.faces[self.id.1]
    }
}

/// Faces on both sides of one plane, such as those between two courses of bricks.
struct Joint<'a> {
    plane: RoundedPlane,
    members: Vec<&'a Member>,
    /// How far their corners may be from the plane.
    tolerance: f64,
}

impl<'a> Joint<'a> {
    /// Takes every free face that lies in its plane and can be reached from the first.
    fn grown(first: &'a Member, patch: &'a [Member], is_free: &mut [bool]) -> Self {
        let mut joint = Self { plane: first.face().plane, members: vec![first], tolerance: 0.0 };
        for _ in 0..MAX_FITS {
            let (before, mut next) = (joint.members.len(), 0);
            while let Some(&member) = joint.members.get(next) {
                joint.tolerance = joint.tolerance.max(2.0 * member.solid().tolerance);
                for &at in &member.across {
                    if is_free[at] && joint.admits(&patch[at]) {
                        is_free[at] = false;
                        joint.members.push(&patch[at]);
                    }
                }
                next += 1;
            }
            if joint.members.len() == before || !joint.refit() {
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
    fn admits(&self, member: &Member) -> bool {
        let (solid, face) = (member.solid(), member.face());
        let (plane, tolerance) = (self.plane_for(face), self.tolerance.max(2.0 * solid.tolerance));
        solid.lies_in(face, &plane, tolerance)
            && solid.points.iter().all(|&p| plane.height(p) <= tolerance)
    }

    /// Moves to the mean plane of its faces, if that suits them all.
    fn refit(&mut self) -> bool {
        let triangles = self.members.iter().flat_map(|member| {
            let is_front = self.is_front(member.face());
            let turned = move |[a, b, c]: [_; 3]| if is_front { [a, b, c] } else { [a, c, b] };
            member.solid().triangles(member.face()).map(turned)
        });
        let fitted = Self { plane: RoundedPlane::fit(triangles), members: Vec::new(), ..*self };
        let suits = self.members.iter().all(|member| fitted.admits(member));
        self.plane = if suits { fitted.plane } else { self.plane };
        suits
    }
}
