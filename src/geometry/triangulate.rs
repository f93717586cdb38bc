//! Fills a flat region, holes and all, with triangles between the corners of its edges.
//!
//! Whatever the edges are, the triangles' unshared edges are exactly those, so a surface stays closed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, DVec3};

use super::edges;

#[derive(Clone, Copy)]
struct Corner {
    id: u32,
    at: DVec2,
}

type Ring = Vec<Corner>;

/// Emits triangles for the region on the left of the `outline`'s edges, seen from the tip of
/// `normal`. Triangles thinner than `slack` are made only where no others can be.
pub(crate) fn triangulate(
    points: &[DVec3],
    outline: &[[u32; 2]],
    normal: DVec3,
    slack: f64,
    mut emit: impl FnMut([u32; 3]),
) {
    let Some(&[first, _]) = outline.first() else { return };
    let axis = normal.abs().max_position();
    let (x, y) = ((axis + 1) % 3, (axis + 2) % 3);
    let (x, y) = if normal[axis] < 0.0 { (y, x) } else { (x, y) };
    let flatten = |id: u32| {
        let offset = points[id as usize] - points[first as usize];
        Corner { id, at: DVec2::new(offset[x], offset[y]) }
    };
    let (mut holes, mut regions): (Vec<Ring>, Vec<Ring>) =
        rings(outline, flatten).into_iter().partition(|ring| area(ring) < 0.0);
    // From right to left, so that no bridge crosses a hole that is yet to be joined.
    holes.sort_by(|a, b| b[rightmost(b)].at.x.total_cmp(&a[rightmost(a)].at.x));
    let host_of = |hole: &Ring| {
        let longest = edges(hole).max_by(|a, b| length(a.0, a.1).total_cmp(&length(b.0, b.1)))?;
        // A little way into the hole, as its edge may lie along its host's.
        let (edge, size) = (longest.1.at - longest.0.at, -area(hole));
        let inwards = -edge.perp() * (size / 64.0 / edge.length_squared());
        let inside = longest.0.at.midpoint(longest.1.at) + inwards;
        let holds = |ring: &Ring| encloses(ring, inside) && area(ring) > 0.999 * size;
        let hosts = (0..regions.len()).filter(|&id| holds(&regions[id]));
        hosts.min_by(|&a, &b| area(&regions[a]).total_cmp(&area(&regions[b])))
    };
    let hosts: Vec<Option<usize>> = holes.iter().map(host_of).collect();
    for (hole, host) in holes.into_iter().zip(hosts) {
        match host {
            Some(host) => bridge(&mut regions[host], &hole),
            None => regions.push(hole),
        }
    }
    regions.iter().for_each(|ring| Ears::new(ring).clip(slack, &mut emit));
}

/// Grows with the angle of a direction, from 0 to 4, and needs no trigonometry.
pub(crate) fn quarter_turns(x: f64, y: f64) -> f64 {
    let share = x / (x.abs() + y.abs()).max(f64::MIN_POSITIVE);
    if y >= 0.0 { 1.0 - share } else { 3.0 + share }
}

/// Chains edges into rings. Where several leave a corner, a ring takes the sharpest left turn.
fn rings(outline: &[[u32; 2]], flatten: impl Fn(u32) -> Corner) -> Vec<Ring> {
    let mut steps = outline.to_vec();
    steps.sort_unstable();
    let (mut is_taken, mut rings) = (vec![false; steps.len()], Vec::new());
    for start in 0..steps.len() {
        let (mut ring, mut step) = (Ring::new(), start);
        while !std::mem::replace(&mut is_taken[step], true) {
            let [from, to] = steps[step].map(&flatten);
            ring.push(from);
            let first = steps.partition_point(|edge| edge[0] < to.id);
            let onward = (first..steps.len()).take_while(|&next| steps[next][0] == to.id);
            let turn = |next: usize| {
                let (back, ahead) = (from.at - to.at, flatten(steps[next][1]).at - to.at);
                quarter_turns(back.dot(ahead), back.perp_dot(ahead))
            };
            let free = onward.filter(|&next| next == start || !is_taken[next]);
            match free.max_by(|&a, &b| turn(a).total_cmp(&turn(b))) {
                Some(next) => step = next,
                None => ring.push(to),
            }
        }
        rings.extend((ring.len() >= 3).then_some(ring));
    }
    rings
}

fn length(from: Corner, to: Corner) -> f64 {
    from.at.distance_squared(to.at)
}

fn area(ring: &Ring) -> f64 {
    edges(ring).map(|(from, to)| (from.at - ring[0].at).perp_dot(to.at - ring[0].at)).sum()
}

fn rightmost(ring: &Ring) -> usize {
    (0..ring.len()).max_by(|&a, &b| ring[a].at.x.total_cmp(&ring[b].at.x)).unwrap_or(0)
}

/// Positive if `point` is on the left of the line from `from` to `to`.
fn side(from: DVec2, to: DVec2, point: DVec2) -> f64 {
    (to - from).perp_dot(point - from)
}

fn encloses(ring: &Ring, point: DVec2) -> bool {
    let crosses = |&(from, to): &(Corner, Corner)| {
        (from.at.y <= point.y) != (to.at.y <= point.y)
            && (side(from.at, to.at, point) > 0.0) == (from.at.y < to.at.y)
    };
    edges(ring).filter(crosses).count() % 2 == 1
}

/// Makes a hole part of the ring round it, by two edges to the nearest corner that it sees.
fn bridge(ring: &mut Ring, hole: &Ring) {
    let (start, count) = (rightmost(hole), ring.len());
    let from = hole[start].at;
    let mut nearest: Vec<usize> = (0..count).collect();
    nearest.sort_by_cached_key(|&at| {
        (ring[at].at.x < from.x, length(ring[at], hole[start]).to_bits())
    });
    let is_seen = |&at: &usize| {
        let [before, to, after] = [at + count - 1, at, at + 1].map(|at| ring[at % count].at);
        let sides = [side(before, to, from) > 0.0, side(to, after, from) > 0.0];
        let faces_it =
            if side(before, to, after) > 0.0 { sides == [true; 2] } else { sides != [false; 2] };
        let blocks = |(p, q): (Corner, Corner)| {
            [p.at, q.at].iter().all(|&end| end != from && end != to)
                && side(from, to, p.at) * side(from, to, q.at) <= 0.0
                && side(p.at, q.at, from) * side(p.at, q.at, to) < 0.0
        };
        to == from || (faces_it && !edges(ring).any(blocks))
    };
    let at = nearest.iter().copied().find(is_seen).unwrap_or(nearest[0]);
    let detour = hole[start..].iter().chain(&hole[..=start]).copied().chain([ring[at]]);
    ring.splice(at + 1..at + 1, Vec::from_iter(detour));
}

/// What is left of a ring as triangles are clipped from it.
struct Ears<'a> {
    ring: &'a [Corner],
    /// By corner: the one before it and the one after, or `None` once it is clipped.
    links: Vec<Option<[usize; 2]>>,
    left: usize,
}

impl<'a> Ears<'a> {
    fn new(ring: &'a [Corner]) -> Self {
        let left = ring.len();
        let links = (0..left).map(|at| Some([(at + left - 1) % left, (at + 1) % left])).collect();
        Self { ring, links, left }
    }

    fn clip(mut self, slack: f64, emit: &mut impl FnMut([u32; 3])) {
        self.trim(Vec::from_iter(0..self.ring.len()), slack, emit);
        while self.left > 2 {
            if !self.clip_ears(slack, usize::MAX, emit) && !self.clip_ears(0.0, 1, emit) {
                // The ring is flat or crosses itself, and the smallest triangle does least harm.
                let size = |at| Some((self.corners(at).map(|[a, b, c]| side(a, b, c))?.abs(), at));
                let sizes = (0..self.ring.len()).filter_map(size);
                let Some((_, at)) = sizes.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
                let neighbours = self.remove(at, emit);
                self.trim(neighbours.into(), slack, emit);
            }
        }
    }

    /// Clips the spikes of no width at these corners, and returns those that are left. Rounding may
    /// turn a spike inside out, and an ear at its foot would then cover what is not in the region.
    fn trim(
        &mut self,
        mut corners: Vec<usize>,
        slack: f64,
        emit: &mut impl FnMut([u32; 3]),
    ) -> Vec<usize> {
        let mut left = Vec::new();
        while let Some(at) = corners.pop().filter(|_| self.left > 2) {
            let Some([a, b, c]) = self.corners(at) else { continue };
            let [back, ahead] = [a.distance(b), c.distance(b)];
            let turns_back = (a - b).dot(c - b) > 0.0 || back.min(ahead) <= slack;
            if turns_back && side(a, b, c).abs() <= slack * back.max(ahead) {
                corners.extend(self.remove(at, emit));
            } else {
                left.push(at);
            }
        }
        left
    }

    fn corners(&self, at: usize) -> Option<[DVec2; 3]> {
        self.links[at].map(|[before, after]| [before, at, after].map(|at| self.ring[at].at))
    }

    /// Clips up to `most` ears, those with the shortest new edge first, and says if there were any.
    fn clip_ears(&mut self, slack: f64, most: usize, emit: &mut impl FnMut([u32; 3])) -> bool {
        let entry = |ears: &Self, at: usize| {
            let [a, b, c] = ears.corners(at)?;
            let base = a.distance(c);
            (side(a, b, c) > slack * base).then_some(Reverse((base.to_bits(), at)))
        };
        let (all, before) = (0..self.ring.len(), self.left);
        let mut queue: BinaryHeap<_> = all.clone().filter_map(|at| entry(self, at)).collect();
        // If any corner is inside an ear, one that is not convex is.
        let mut blockers: Vec<usize> =
            all.filter(|&at| self.links[at].is_some() && entry(self, at).is_none()).collect();
        while self.left > 2
            && before - self.left < most
            && let Some(Reverse((base, at))) = queue.pop()
        {
            if entry(self, at) != Some(Reverse((base, at))) || self.is_blocked(at, &blockers, slack)
            {
                continue;
            }
            let neighbours = self.remove(at, emit);
            for next in self.trim(neighbours.into(), slack, emit) {
                match entry(self, next) {
                    Some(ear) => queue.push(ear),
                    None if !blockers.contains(&next) => blockers.push(next),
                    None => {}
                }
            }
        }
        self.left < before
    }

    fn is_blocked(&self, at: usize, blockers: &[usize], slack: f64) -> bool {
        let Some(ear @ [a, b, c]) = self.corners(at) else { return true };
        let margin = -slack * a.distance(c);
        blockers.iter().any(|&other| {
            let point = self.ring[other].at;
            side(c, a, point) >= margin
                && side(a, b, point) >= 0.0
                && side(b, c, point) >= 0.0
                && self.links[other].is_some()
                && !ear.contains(&point)
        })
    }

    /// Emits the triangle at a corner, and returns the corner's neighbours.
    fn remove(&mut self, at: usize, emit: &mut impl FnMut([u32; 3])) -> [usize; 2] {
        let [before, after] = self.links[at].take().unwrap_or([at; 2]);
        self.links[before] = self.links[before].map(|[earlier, _]| [earlier, after]);
        self.links[after] = self.links[after].map(|[_, later]| [before, later]);
        self.left -= 1;
        let [a, b, c] = [before, at, after].map(|at| self.ring[at].id);
        if a != b && b != c && c != a {
            emit([a, b, c]);
        }
        [before, after]
    }
}
