//! Convex hulls by Quickhull. Sidedness is decided exactly, so coplanar points need no tolerance.

use smallvec::SmallVec;

use crate::math::wide::{Wide, cross, dot, length, sub, widen};
use crate::{Error, Result};

struct Triangle {
    corners: [usize; 3],
    /// By edge, each from its corner to the next.
    neighbours: [usize; 3],
    /// The points that see this face and are not yet within the hull.
    outside: SmallVec<[u32; 6]>,
    /// The one of them that is farthest, and its height.
    apex: Option<(f64, usize)>,
    is_buried: bool,
}

struct Quickhull {
    points: Vec<Wide>,
    faces: Vec<Triangle>,
    /// If set, heights are distances, and a point that is no farther from a face does not see it.
    slack: Option<f64>,
    /// By point: the newest face that starts with it.
    starting_at: Vec<usize>,
}

/// The hull's triangles as positions in `points`, counter-clockwise from outside.
pub(super) fn triangles(points: &[[f32; 3]]) -> Result<Vec<[usize; 3]>> {
    let mut hull = Quickhull::new(points).started(None)?;
    // New faces go to the end of the list, so one pass meets them all.
    let mut face = 0;
    while face < hull.faces.len() {
        hull.add_apex(face);
        face += 1;
    }
    Ok(hull.surface())
}

/// As [`triangles`], for up to `max_points` of those that stand out most, and by more than `slack`.
#[cfg(feature = "author")]
pub(super) fn fewer_triangles(
    points: &[[f32; 3]],
    slack: f64,
    max_points: usize,
) -> Result<Vec<[usize; 3]>> {
    let mut hull = Quickhull::new(points).started(Some(slack))?;
    let (mut queue, mut queued, mut corners) = (std::collections::BinaryHeap::new(), 0, 4);
    while corners < max_points {
        let new = (queued..hull.faces.len())
            .filter_map(|id| Some((hull.faces[id].apex?.0.to_bits(), id)));
        queue.extend(new);
        queued = hull.faces.len();
        let Some((_, face)) = queue.pop() else { break };
        corners += usize::from(hull.add_apex(face));
    }
    Ok(hull.surface())
}

/// Whether the points, which are finite, all lie in one plane.
pub(crate) fn is_flat(points: &[[f32; 3]]) -> bool {
    Quickhull::new(points).first_tetrahedron().is_none()
}

fn farthest(ids: impl Iterator<Item = usize>, distance: impl Fn(usize) -> f64) -> Option<usize> {
    ids.max_by(|&a, &b| distance(a).total_cmp(&distance(b)))
}

impl Quickhull {
    fn new(points: &[[f32; 3]]) -> Self {
        let points = points.iter().copied().map(widen).collect();
        Self { points, faces: Vec::new(), slack: None, starting_at: Vec::new() }
    }

    /// With the faces of its first tetrahedron.
    fn started(mut self, slack: Option<f64>) -> Result<Self> {
        let [a, b, c, d] = self
            .first_tetrahedron()
            .ok_or_else(|| Error::invalid("hull", "it needs 4 points that are not in one plane"))?;
        (self.slack, self.starting_at) = (slack, vec![0; self.points.len()]);
        self.add_face([a, b, c], [1, 2, 3]);
        self.add_face([b, a, d], [0, 3, 2]);
        self.add_face([c, b, d], [0, 1, 3]);
        self.add_face([a, c, d], [0, 2, 1]);
        self.share_out(0, Vec::from_iter(0..self.points.len() as u32));
        Ok(self)
    }

    fn surface(&self) -> Vec<[usize; 3]> {
        self.faces.iter().filter(|face| !face.is_buried).map(|face| face.corners).collect()
    }

    /// Positive, exactly, when `point` is in front of the triangle.
    fn height(&self, [a, b, c]: [usize; 3], point: usize) -> f64 {
        let at = |id: usize| {
            let [x, y, z] = self.points[id];
            robust::Coord3D { x, y, z }
        };
        -robust::orient3d(at(a), at(b), at(c), at(point))
    }

    /// Four points, the last behind the triangle of the others.
    fn first_tetrahedron(&self) -> Option<[usize; 4]> {
        let ids = || 0..self.points.len();
        let offset = |id: usize| sub(self.points[id], self.points[0]);
        let b = farthest(ids(), |p| length(offset(p)))?;
        let c = farthest(ids(), |p| length(cross(offset(p), offset(b))))?;
        let d = farthest(ids(), |p| self.height([0, b, c], p).abs())?;
        let height = self.height([0, b, c], d);
        (height != 0.0).then_some(if height < 0.0 { [0, b, c, d] } else { [0, c, b, d] })
    }

    /// Replaces the faces that the apex of `seen` sees with a cone up to it, if there is an apex.
    fn add_apex(&mut self, seen: usize) -> bool {
        let Triangle { corners, apex: Some((_, apex)), is_buried: false, .. } = self.faces[seen]
        else {
            return false;
        };
        // A sliver's normal may have misled the search for its apex.
        if self.slack.is_some() && self.height(corners, apex) <= 0.0 {
            return false;
        }
        let (first, mut orphans) = (self.faces.len(), Vec::new());
        let mut pending: SmallVec<[usize; 16]> = smallvec::smallvec![seen];
        self.faces[seen].is_buried = true;
        while let Some(face) = pending.pop() {
            orphans.extend(std::mem::take(&mut self.faces[face].outside));
            let Triangle { corners, neighbours, .. } = self.faces[face];
            for (at, neighbour) in neighbours.into_iter().enumerate() {
                if self.faces[neighbour].is_buried {
                    continue;
                } else if self.height(self.faces[neighbour].corners, apex) > 0.0 {
                    self.faces[neighbour].is_buried = true;
                    pending.push(neighbour);
                    continue;
                }
                let (from, to, new) = (corners[at], corners[(at + 1) % 3], self.faces.len());
                let beyond = &mut self.faces[neighbour];
                beyond.neighbours[beyond.corners.iter().position(|&id| id == to).unwrap_or(0)] =
                    new;
                self.starting_at[from] = new;
                self.add_face([from, to, apex], [neighbour; 3]);
            }
        }
        for face in first..self.faces.len() {
            let next = self.starting_at[self.faces[face].corners[1]];
            (self.faces[face].neighbours[1], self.faces[next].neighbours[2]) = (next, face);
        }
        self.share_out(first, orphans);
        true
    }

    fn add_face(&mut self, corners: [usize; 3], neighbours: [usize; 3]) {
        self.faces.push(Triangle {
            corners,
            neighbours,
            outside: SmallVec::new(),
            apex: None,
            is_buried: false,
        });
    }

    /// Gives each of `points` to the first face from `first` on that it sees.
    fn share_out(&mut self, first: usize, mut points: Vec<u32>) {
        for face in first..self.faces.len() {
            if points.is_empty() {
                return;
            }
            let corners = self.faces[face].corners;
            let [a, b, c] =
                [self.points[corners[0]], self.points[corners[1]], self.points[corners[2]]];
            let normal = cross(sub(b, a), sub(c, a));
            let (mut outside, mut apex, scale) =
                (SmallVec::new(), None::<(f64, usize)>, 1.0 / length(normal));
            points.retain(|&id| {
                let height = match self.slack {
                    None => self.height(corners, id as usize),
                    Some(slack) => dot(normal, sub(self.points[id as usize], a)) * scale - slack,
                };
                if height > 0.0 {
                    outside.push(id);
                    apex = apex.filter(|&(most, _)| most > height).or(Some((height, id as usize)));
                    return false;
                }
                true
            });
            (self.faces[face].outside, self.faces[face].apex) = (outside, apex);
        }
    }
}
