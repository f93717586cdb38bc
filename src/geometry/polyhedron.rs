//! Cuts a solid of any shape down by planes, and closes each cut.

use glam::DVec3;
use smallvec::SmallVec;

use super::{Boundary, Plane, Polygon, cancel_edges, edges, fan, triangulate, vector_area};

const NONE: u32 = u32::MAX;

/// A [`Boundary`] while it is being cut. Cut faces stay as outlines until the end, so that a later
/// cut adds no corners inside them.
#[derive(Clone, Default)]
pub(crate) struct Polyhedron {
    points: Vec<DVec3>,
    /// The corners of each convex polygon in turn.
    corners: Vec<u32>,
    /// By polygon: its number of corners, and its tag.
    polygons: Vec<[u32; 2]>,
    caps: Vec<Cap>,
    /// A point that is this close to a plane is on it.
    tolerance: f64,
}

/// All that one plane has cut: any number of regions, with holes.
#[derive(Clone)]
struct Cap {
    normal: DVec3,
    tag: u32,
    outline: Vec<[u32; 2]>,
}

const BELOW: u8 = 1;
const ON: u8 = 2;
const ABOVE: u8 = 4;

/// One cut in progress.
struct Cut<'a> {
    whole: &'a Polyhedron,
    plane: Plane,
    /// By point of the whole.
    sides: Vec<u8>,
    new_ids: Vec<u32>,
    rest: Polyhedron,
    /// The rest's points from here on are in the plane.
    first_on: u32,
    /// By kept point, the latest crossing of an edge from it. Each crossing has the edge's far end,
    /// its new point, and the crossing before.
    latest: Vec<u32>,
    crossings: Vec<[u32; 3]>,
    /// The reverse of each edge in the plane that a kept face has.
    rim: Vec<[u32; 2]>,
}

impl Polyhedron {
    pub fn new(boundary: &Boundary, tolerance: f64) -> Self {
        Self {
            points: boundary.points.clone(),
            corners: boundary.triangles.as_flattened().to_vec(),
            polygons: boundary.tags.iter().map(|&tag| [3, tag]).collect(),
            caps: Vec::new(),
            tolerance,
        }
    }

    /// What is below all of the planes, whose normals have unit length. Each new face has its plane's tag.
    pub fn below(&self, planes: impl IntoIterator<Item = (Plane, u32)>) -> Self {
        let mut rest = None;
        for (plane, tag) in planes {
            rest = rest.as_ref().unwrap_or(self).cut(plane, tag).or(rest);
        }
        rest.unwrap_or_else(|| self.clone())
    }

    /// `None` if nothing is above the plane.
    fn cut(&self, plane: Plane, tag: u32) -> Option<Self> {
        let side = |&point: &DVec3| match plane.height(point) {
            height if height < -self.tolerance => BELOW,
            height if height > self.tolerance => ABOVE,
            _ => ON,
        };
        let sides: Vec<u8> = self.points.iter().map(side).collect();
        let found = sides.iter().fold(0, |found, side| found | side);
        if found & ABOVE == 0 {
            return None;
        }
        let mut cut = Cut::new(self, plane, sides);
        if found & BELOW == 0 {
            return Some(Self::default());
        }
        cut.polygons();
        self.caps.iter().for_each(|cap| cut.cap(cap));
        let Cut { mut rest, rim: mut outline, .. } = cut;
        cancel_edges(&mut outline);
        rest.caps.extend((!outline.is_empty()).then_some(Cap {
            normal: plane.normal,
            tag,
            outline,
        }));
        Some(rest)
    }

    fn each_polygon(&self) -> impl Iterator<Item = (&[u32], u32)> {
        let mut rest = &self.corners[..];
        self.polygons.iter().map(move |&[count, tag]| {
            let polygon;
            (polygon, rest) = rest.split_at(count as usize);
            (polygon, tag)
        })
    }

    /// The solids that it has fallen into.
    pub fn solids(&self) -> Vec<Boundary> {
        let mut whole = Boundary { points: self.points.clone(), ..Boundary::default() };
        for (polygon, tag) in self.each_polygon() {
            fan(polygon).for_each(|triangle| whole.add(triangle, tag));
        }
        for Cap { normal, tag, outline } in &self.caps {
            triangulate(&self.points, outline, *normal, self.tolerance, |ids| whole.add(ids, *tag));
        }
        whole.separated()
    }
}

impl<'a> Cut<'a> {
    fn new(whole: &'a Polyhedron, plane: Plane, sides: Vec<u8>) -> Self {
        let mut rest = Polyhedron {
            points: Vec::with_capacity(whole.points.len() + 16),
            corners: Vec::with_capacity(whole.corners.len() + 16),
            polygons: Vec::with_capacity(whole.polygons.len()),
            caps: Vec::with_capacity(whole.caps.len() + 1),
            tolerance: whole.tolerance,
        };
        let (mut new_ids, mut first_on) = (vec![NONE; sides.len()], 0);
        for wanted in [BELOW, ON] {
            first_on = rest.points.len() as u32;
            for id in (0..sides.len()).filter(|&id| sides[id] == wanted) {
                new_ids[id] = rest.points.len() as u32;
                rest.points.push(whole.points[id]);
            }
        }
        let (latest, crossings, rim) = (vec![NONE; first_on as usize], Vec::new(), Vec::new());
        Self { whole, plane, sides, new_ids, rest, first_on, latest, crossings, rim }
    }

    fn sides_of(&self, ids: &[u32]) -> u8 {
        ids.iter().fold(0, |found, &id| found | self.sides[id as usize])
    }

    /// The point where an edge goes through the plane, which the faces along that edge share.
    fn crossing(&mut self, from: u32, to: u32) -> u32 {
        let (below, above) =
            if self.sides[from as usize] == BELOW { (from, to) } else { (to, from) };
        let latest = &mut self.latest[self.new_ids[below as usize] as usize];
        let mut at = *latest;
        while let Some(&[end, point, earlier]) = self.crossings.get(at as usize) {
            if end == above {
                return point;
            }
            at = earlier;
        }
        let [from, to] = [below, above].map(|id| self.whole.points[id as usize]);
        let (start, end) = (self.plane.height(from), self.plane.height(to));
        let point = self.rest.points.len() as u32;
        self.rest.points.push(from + (to - from) * (start / (start - end)));
        self.crossings.push([above, point, *latest]);
        *latest = self.crossings.len() as u32 - 1;
        point
    }

    fn note_rim(rim: &mut Vec<[u32; 2]>, first_on: u32, edges: impl Iterator<Item = (u32, u32)>) {
        rim.extend(
            edges.filter(|&(from, to)| from.min(to) >= first_on).map(|(from, to)| [to, from]),
        );
    }

    fn polygons(&mut self) {
        let whole = self.whole;
        for (polygon, tag) in whole.each_polygon() {
            let (sides, start) = (self.sides_of(polygon), self.rest.corners.len());
            if sides == BELOW {
                self.rest.corners.extend(polygon.iter().map(|&id| self.new_ids[id as usize]));
                self.rest.polygons.push([polygon.len() as u32, tag]);
                continue;
            }
            // A face in the plane goes with the material behind it.
            let faces_up = || {
                let corners: Polygon =
                    polygon.iter().map(|&id| whole.points[id as usize]).collect();
                vector_area(&corners).dot(self.plane.normal) > 0.0
            };
            if sides & BELOW == 0 && !(sides == ON && faces_up()) {
                continue;
            }
            for (from, to) in edges(polygon) {
                if self.sides[from as usize] != ABOVE {
                    self.rest.corners.push(self.new_ids[from as usize]);
                }
                if self.sides_of(&[from, to]) == BELOW | ABOVE {
                    let point = self.crossing(from, to);
                    self.rest.corners.push(point);
                }
            }
            Self::note_rim(&mut self.rim, self.first_on, edges(&self.rest.corners[start..]));
            self.rest.polygons.push([(self.rest.corners.len() - start) as u32, tag]);
        }
    }

    fn cap(&mut self, cap: &Cap) {
        let sides = self.sides_of(cap.outline.as_flattened());
        if sides & BELOW == 0 && !(sides == ON && cap.normal.dot(self.plane.normal) > 0.0) {
            return;
        }
        // What is kept of the face lies on the left of this direction.
        let line = cap.normal.cross(self.plane.normal);
        let mut outline = Vec::with_capacity(cap.outline.len() + 2);
        for &edge @ [from, to] in &cap.outline {
            let run = || self.whole.points[to as usize] - self.whole.points[from as usize];
            let [start, end] = edge.map(|id| self.new_ids[id as usize]);
            match self.sides_of(&edge) {
                ON if sides & ABOVE != 0 && run().dot(line) <= 0.0 => {}
                found if found & ABOVE == 0 => outline.push([start, end]),
                found if found & BELOW == 0 => {}
                _ if end == NONE => outline.push([start, self.crossing(from, to)]),
                _ => outline.push([self.crossing(from, to), end]),
            }
        }
        if sides & ABOVE != 0 {
            let [starts, ends] = [0, 1].map(|end| {
                let on_line =
                    outline.iter().map(|edge| edge[end]).filter(|&id| id >= self.first_on);
                let place = |id: u32| (self.rest.points[id as usize].dot(line), id);
                let mut places: SmallVec<[(f64, u32); 8]> = on_line.map(place).collect();
                places.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                places
            });
            let closing = ends.iter().zip(&starts).map(|(end, start)| [end.1, start.1]);
            outline.extend(closing.filter(|[from, to]| from != to));
        }
        Self::note_rim(&mut self.rim, self.first_on, outline.iter().map(|&edge| edge.into()));
        self.rest.caps.push(Cap { outline, ..*cap });
    }
}
