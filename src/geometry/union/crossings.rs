//! Where triangles cross each other, given that no four of their corners lie in one plane.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use glam::DVec3;

use crate::geometry::{Boundary, TriangleTree, edges};
use crate::{Error, Result};

/// The pairs of triangles whose boxes may meet, and the crossings that they may make, besides
/// those for each triangle.
const SPARE_PAIRS: usize = 100_000_000;
const PAIRS_PER_TRIANGLE: usize = 1000;
const SPARE_CROSSINGS: usize = 1_000_000;
const CROSSINGS_PER_TRIANGLE: usize = 10;

/// What a new point is the meeting of.
#[derive(Clone, Copy)]
pub(super) enum Meeting {
    /// An edge, a triangle, and the share of the edge that comes before it.
    EdgeAndTriangle([u32; 2], u32, f64),
    Triangles([u32; 3]),
}

/// Points along a line, each with its share of the way.
type Stops = Vec<(f64, u32)>;

/// The line along which two triangles cross. It has the part of the first triangle that is in front
/// of the second on its left.
pub(super) struct Segment {
    pub triangles: [u32; 2],
    ends: [u32; 2],
    stops: Stops,
}

pub(super) struct Crossings {
    /// The surface's, and then one for each of the `meetings`.
    pub points: Vec<DVec3>,
    pub meetings: Vec<Meeting>,
    /// Ascending by their triangles.
    pub segments: Vec<Segment>,
    /// By the ends of an edge, the lower first.
    on_edges: BTreeMap<[u32; 2], Stops>,
}

/// Positive, exactly, when `point` is in front of the triangle.
fn height([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let at = |DVec3 { x, y, z }| robust::Coord3D { x, y, z };
    -robust::orient3d(at(a), at(b), at(c), at(point))
}

/// The share of the way at which a line goes through a triangle's plane, if it does.
fn share(corners: [DVec3; 3], line: [DVec3; 2]) -> Option<f64> {
    let [start, end] = line.map(|point| height(corners, point));
    (start.min(end) < 0.0 && start.max(end) > 0.0).then(|| start / (start - end))
}

/// The ends of the segment of two triangles: each a corner that they share, or an edge of one and
/// the other triangle.
fn ends(surface: &Boundary, pair: [u32; 2]) -> Option<[([u32; 2], u32); 2]> {
    let ids = pair.map(|id| surface.triangles[id as usize]);
    let mut shared = ids[0].iter().filter(|id| ids[1].contains(id));
    let mut ends = [shared.next().map(|&corner| ([corner; 2], 0)); 2];
    if shared.next().is_some() {
        return None;
    }
    let corners = pair.map(|id| surface.corners(id as usize));
    let mut heights = [[0.0; 3]; 2];
    for (ours, theirs) in [(0, 1), (1, 0)] {
        for at in (0..3).filter(|&at| !ids[theirs].contains(&ids[ours][at])) {
            heights[ours][at] = height(corners[theirs], corners[ours][at]);
        }
        if heights[ours].iter().all(|&x| x >= 0.0) || heights[ours].iter().all(|&x| x <= 0.0) {
            return None;
        }
    }
    for (ours, theirs) in [(0, 1), (1, 0)] {
        for (from, to) in edges(&[0, 1, 2]) {
            let (start, end) = (heights[ours][from], heights[ours][to]);
            let [p, q] = [from, to].map(|at| corners[ours][at]);
            let passes = |(a, b)| (height([p, q, a], b) > 0.0) == (start < 0.0);
            if start.min(end) < 0.0 && start.max(end) > 0.0 && edges(&corners[theirs]).all(passes) {
                let [from, to] = [from, to].map(|at| ids[ours][at]);
                ends[usize::from(start < 0.0) ^ ours] =
                    Some(([from.min(to), from.max(to)], pair[theirs]));
            }
        }
    }
    Some([ends[0]?, ends[1]?]).filter(|[start, end]| start != end)
}

fn tangled() -> Error {
    Error::invalid(
        "model",
        "too many of its triangles cross each other: look for copies in one place",
    )
}

impl Crossings {
    pub fn new(surface: &Boundary, tree: &TriangleTree) -> Result<Self> {
        let count = surface.triangles.len();
        let most = SPARE_CROSSINGS + CROSSINGS_PER_TRIANGLE * count;
        let (mut found, mut pairs) = (Vec::new(), 0);
        let search = tree.pairs(|pair| {
            found.extend(ends(surface, pair).map(|ends| (pair, ends)));
            pairs += 1;
            match found.len() > most || pairs > SPARE_PAIRS + PAIRS_PER_TRIANGLE * count {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        if search.is_break() {
            return Err(tangled());
        }
        found.sort_unstable();
        let (points, on_edges) = (surface.points.clone(), BTreeMap::new());
        let mut all = Self { points, meetings: Vec::new(), segments: Vec::new(), on_edges };
        let mut known = BTreeMap::new();
        for (triangles, ends) in found {
            let ends = ends.map(|end @ (edge, triangle)| match edge {
                [corner, same] if corner == same => corner,
                _ => *known.entry(end).or_insert_with(|| all.add_end(surface, edge, triangle)),
            });
            all.segments.push(Segment { triangles, ends, stops: Vec::new() });
        }
        all.add_triple_points(surface, most)?;
        let lines = all.segments.iter_mut().map(|segment| &mut segment.stops);
        for stops in lines.chain(all.on_edges.values_mut()) {
            stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        Ok(all)
    }

    fn line(&self, ends: [u32; 2]) -> [DVec3; 2] {
        ends.map(|id| self.points[id as usize])
    }

    fn add_point(&mut self, ends: [u32; 2], share: f64, meeting: Meeting) -> u32 {
        let [from, to] = self.line(ends);
        self.points.push(from + (to - from) * share);
        self.meetings.push(meeting);
        self.points.len() as u32 - 1
    }

    fn add_end(&mut self, surface: &Boundary, edge: [u32; 2], triangle: u32) -> u32 {
        let share = share(surface.corners(triangle as usize), self.line(edge)).unwrap_or(0.0);
        let id = self.add_point(edge, share, Meeting::EdgeAndTriangle(edge, triangle, share));
        self.on_edges.entry(edge).or_default().push((share, id));
        id
    }

    /// Adds the points where three triangles meet, each to the three segments through it.
    fn add_triple_points(&mut self, surface: &Boundary, most: usize) -> Result<()> {
        let mut tried = 0;
        for first in 0..self.segments.len() {
            let [a, b] = self.segments[first].triangles;
            for second in first + 1..self.segments.len() {
                let [same, c] = self.segments[second].triangles;
                if same != a {
                    break;
                }
                tried += 1;
                let third =
                    self.segments.binary_search_by_key(&[b, c], |segment| segment.triangles);
                let Ok(third) = third else { continue };
                let stop = |(segment, across): (usize, u32)| {
                    share(surface.corners(across as usize), self.line(self.segments[segment].ends))
                };
                if let [Some(s), Some(t), Some(u)] = [(first, c), (second, b), (third, a)].map(stop)
                {
                    let id =
                        self.add_point(self.segments[first].ends, s, Meeting::Triangles([a, b, c]));
                    for (segment, share) in [(first, s), (second, t), (third, u)] {
                        self.segments[segment].stops.push((share, id));
                    }
                }
            }
            if self.meetings.len() > 3 * most || tried > SPARE_PAIRS {
                return Err(tangled());
            }
        }
        Ok(())
    }

    /// The points along an edge, from its lower end to its higher.
    pub fn along_edge(&self, ends: [u32; 2]) -> Vec<u32> {
        path(ends, self.on_edges.get(&ends).map_or(&[], Vec::as_slice))
    }
}

impl Segment {
    pub fn path(&self) -> Vec<u32> {
        path(self.ends, &self.stops)
    }
}

fn path([start, end]: [u32; 2], stops: &[(f64, u32)]) -> Vec<u32> {
    [start].into_iter().chain(stops.iter().map(|&(_, id)| id)).chain([end]).collect()
}
