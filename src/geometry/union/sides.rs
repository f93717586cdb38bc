//! Which parts of each triangle have the solid on just one side.

use std::collections::BTreeMap;

use glam::DVec3;

use super::Role;
use super::crossings::Crossings;
use crate::geometry::{
    ASKEW, Boundary, Sets, TriangleTree, crossing, edges, mean, quarter_turns, triangulate,
    vector_area,
};

/// Winding numbers count a shell that is taken away this many times, so that one sum holds both kinds.
const TAKEN_AWAY: i64 = 1 << 32;

/// Outlines within one triangle: of what keeps its facing, and of what is turned over.
type Outlines = [Vec<[u32; 2]>; 2];

pub(super) struct Sides<'a> {
    surface: &'a Boundary,
    tree: &'a TriangleTree,
    crossings: &'a Crossings,
    /// By triangle: how much greater the winding number is behind it.
    weights: Vec<i64>,
    /// Each edge's ends, the lower first, with each triangle along it.
    uses: Vec<(u64, u32)>,
}

fn key(from: u32, to: u32) -> u64 {
    u64::from(from.min(to)) << 32 | u64::from(from.max(to))
}

impl<'a> Sides<'a> {
    pub fn new(
        surface: &'a Boundary,
        tree: &'a TriangleTree,
        crossings: &'a Crossings,
        role: impl Fn(u32) -> Role,
    ) -> Self {
        let weight = |&tag: &u32| match role(tag) {
            Role::Added => 1,
            Role::TakenAway => TAKEN_AWAY,
            Role::Ignored => 0,
        };
        let mut uses = Vec::with_capacity(3 * surface.triangles.len());
        for (id, triangle) in (0..).zip(&surface.triangles) {
            uses.extend(edges(triangle).map(|(from, to)| (key(from, to), id)));
        }
        uses.sort_unstable();
        Self { surface, tree, crossings, weights: surface.tags.iter().map(weight).collect(), uses }
    }

    /// The solid's surface, in the points of the crossings, which it does not hold.
    pub fn boundary(&self) -> Boundary {
        let mut crossed = self.outlines();
        let mut regions = Sets::new(self.weights.len());
        for uses in self.uses.chunk_by(|a, b| a.0 == b.0) {
            if let &[(_, a), (_, b)] = uses
                && !crossed.contains_key(&a)
                && !crossed.contains_key(&b)
            {
                regions.join(a as usize, b as usize);
            }
        }
        let mut kept = vec![None; self.weights.len()];
        for region in regions.lists().iter().filter(|ids| !crossed.contains_key(&(ids[0] as u32))) {
            let size = |&&id: &&usize| self.normal(id).length_squared().to_bits();
            let id = *region.iter().take(64).max_by_key(size).unwrap_or(&region[0]);
            let side = self.kept(id, self.in_front(mean(&self.surface.corners(id)), &[id]));
            region.iter().for_each(|&id| kept[id] = side);
        }
        let mut boundary = Boundary::default();
        for (id, &tag) in self.surface.tags.iter().enumerate() {
            let mut add = |side: usize, [a, b, c]: [u32; 3]| {
                boundary.add(if side == 0 { [a, b, c] } else { [a, c, b] }, tag);
            };
            if let Some(side) = kept[id] {
                add(side, self.surface.triangles[id]);
            } else if let Some(outlines) = crossed.remove(&(id as u32)) {
                let size = self.surface.corners(id).map(|corner| corner.abs().max_element());
                let (points, slack) =
                    (&self.crossings.points, 1e-14 * size[0].max(size[1]).max(size[2]));
                for (side, outline) in outlines.iter().enumerate() {
                    triangulate(points, outline, self.normal(id), slack, |ids| add(side, ids));
                }
            }
        }
        boundary
    }

    /// For each triangle that others cross.
    fn outlines(&self) -> BTreeMap<u32, Outlines> {
        let mut all = BTreeMap::<u32, Outlines>::new();
        for segment in &self.crossings.segments {
            let [a, b] = segment.triangles.map(|id| id as usize);
            for step in segment.path().windows(2) {
                let winding = self.in_front(self.middle(step), &[a, b]);
                for (ours, theirs, from, to) in [(a, b, step[0], step[1]), (b, a, step[1], step[0])]
                {
                    let outlines = all.entry(ours as u32).or_default();
                    let sides =
                        [winding, winding + self.weights[theirs]].map(|w| self.kept(ours, w));
                    for (side, edge) in sides.into_iter().zip([[from, to], [to, from]]) {
                        if let Some(side) = side.filter(|_| sides[0] != sides[1]) {
                            outlines[side].push(edge);
                        }
                    }
                }
            }
        }
        for (&id, outlines) in all.iter_mut().filter(|(id, _)| self.weights[**id as usize] != 0) {
            for (from, to) in edges(&self.surface.triangles[id as usize]) {
                let ends = [from.min(to), from.max(to)];
                let (users, turns) = self.round_edge(ends, id);
                for step in self.crossings.along_edge(ends).windows(2) {
                    let winding = self.winding(self.middle(step), &users) + turns;
                    if let Some(side) = self.kept(id as usize, winding) {
                        outlines[side].push(if from < to {
                            [step[0], step[1]]
                        } else {
                            [step[1], step[0]]
                        });
                    }
                }
            }
        }
        all
    }

    /// Whether a triangle is kept as it is (0) or turned over (1), given the winding number in front of it.
    fn kept(&self, triangle: usize, winding: i64) -> Option<usize> {
        let is_solid = |winding: i64| winding != 0 && winding.abs() < TAKEN_AWAY / 2;
        let is_ahead = is_solid(winding);
        (is_ahead != is_solid(winding + self.weights[triangle])).then_some(usize::from(is_ahead))
    }

    fn normal(&self, triangle: usize) -> DVec3 {
        vector_area(&self.surface.corners(triangle))
    }

    fn middle(&self, step: &[u32]) -> DVec3 {
        self.crossings.points[step[0] as usize].midpoint(self.crossings.points[step[1] as usize])
    }

    /// The winding number just along the ray from a point that is on the `touched` triangles.
    fn winding(&self, point: DVec3, touched: &[usize]) -> i64 {
        let mut sum = 0;
        self.tree.along(point, ASKEW, |id| {
            let found = crossing(self.surface.corners(id), point, ASKEW);
            sum += found
                .filter(|_| !touched.contains(&id))
                .map_or(0, |(_, sign)| sign * self.weights[id]);
        });
        sum
    }

    /// The winding number just in front of all the triangles that a point is within.
    fn in_front(&self, point: DVec3, touched: &[usize]) -> i64 {
        let entered = touched.iter().filter(|&&id| self.normal(id).dot(ASKEW) < 0.0);
        self.winding(point, touched) - entered.map(|&id| self.weights[id]).sum::<i64>()
    }

    /// The triangles along an edge, and how the winding number changes from the ray's direction round
    /// to the front of one of them.
    fn round_edge(&self, [low, high]: [u32; 2], wanted: u32) -> (Vec<usize>, i64) {
        let first = self.uses.partition_point(|&(edge, _)| edge < key(low, high));
        let users = self.uses[first..].iter().take_while(|&&(edge, _)| edge == key(low, high));
        let users: Vec<usize> = users.map(|&(_, id)| id as usize).collect();
        let start = self.surface.points[low as usize];
        let along = (self.surface.points[high as usize] - start).normalize_or_zero();
        let across = along.cross(ASKEW);
        let place = |id: usize| {
            let triangle = &self.surface.triangles[id];
            let far = triangle.iter().find(|&&corner| corner != low && corner != high);
            let away = self.surface.points[*far.unwrap_or(&low) as usize] - start;
            let angle = quarter_turns(away.dot(across.cross(along)), away.dot(across));
            (angle.to_bits(), id, edges(triangle).any(|edge| edge == (low, high)))
        };
        // A triangle that runs along the edge faces the way that the angle grows.
        let goal = place(wanted as usize);
        let passed =
            users.iter().map(|&id| place(id)).filter(|&at| at < goal || (at == goal && goal.2));
        let turns =
            passed.map(|(_, id, is_forward)| self.weights[id] * if is_forward { -1 } else { 1 });
        let turns = turns.sum();
        (users, turns)
    }
}
