//! Closes the holes of a shell with the least area, using only the corners of their rims.

use glam::DVec3;

use crate::geometry::{Boundary, Bounds, Plane, edges, loops, outline, triangulate, vector_area};

/// A rim is flat if it is within this share of its diagonal of a plane.
const FLAT: f64 = 1e-3;
/// The search for the least area takes the cube of a rim's corners, so longer rims are filled as if flat.
const MAX_SEARCHED_CORNERS: usize = 128;
/// Rims are tried in pairs only if a shell has no more than these.
const MAX_PAIRED_RIMS: usize = 256;

#[derive(Default)]
pub(super) struct Lids {
    pub triangles: Vec<[u32; 3]>,
    /// The area of those that are not flat.
    pub bent_area: f64,
}

/// The edge of a hole, running as its lid will.
struct Rim {
    ids: Vec<u32>,
    corners: Vec<DVec3>,
    facing: DVec3,
    slack: f64,
}

impl Rim {
    fn lies_in(&self, plane: Plane) -> bool {
        self.corners.iter().all(|&corner| plane.height(corner).abs() <= self.slack)
    }

    fn outline(&self) -> impl Iterator<Item = [u32; 2]> {
        edges(&self.ids).map(Into::into)
    }
}

pub(super) fn over(shell: &Boundary) -> Lids {
    let rim = |mut ids: Vec<u32>| {
        ids.reverse();
        let corners: Vec<DVec3> = ids.iter().map(|&id| shell.points[id as usize]).collect();
        let slack = Bounds::of(corners.iter().copied()).slack(FLAT);
        Rim { facing: vector_area(&corners), ids, corners, slack }
    };
    let mut rims =
        Vec::from_iter(loops(outline(shell.triangles.iter().copied())).into_iter().map(rim));
    rims.sort_by(|a, b| a.facing.length_squared().total_cmp(&b.facing.length_squared()));
    let area = |triangles: &[[u32; 3]]| -> f64 {
        triangles
            .iter()
            .map(|ids| vector_area(&ids.map(|id| shell.points[id as usize])).length())
            .sum()
    };
    let (mut lids, rounding) = (Lids::default(), shell.bounds().rounding());
    while let Some(rim) = rims.pop() {
        let (plane, others) =
            (Plane::of(&rim.corners), if rims.len() < MAX_PAIRED_RIMS { rims.len() } else { 0 });
        let is_flat = rim.lies_in(plane);
        // Rims within another in its plane leave the wall of a pipe open, not its bore.
        let room = Bounds::of(rim.corners.iter().copied()).grown(rim.slack);
        let is_within = |other: &mut Rim| {
            is_flat
                && other.lies_in(plane)
                && other.corners.iter().all(|&corner| room.contains(corner))
        };
        let within: Vec<Rim> = rims.extract_if(..others, is_within).collect();
        let mut lid = Vec::new();
        if is_flat || rim.ids.len() > MAX_SEARCHED_CORNERS {
            let outline = Vec::from_iter(within.iter().chain([&rim]).flat_map(Rim::outline));
            triangulate(&shell.points, &outline, rim.facing, rounding, |ids| lid.push(ids));
        } else {
            lid = least_area(&rim);
        }
        // Two rims that face each other closely are the ends of a missing band, as behind a hoop.
        let opposes =
            |other: &Rim| other.facing.dot(rim.facing) < -0.5 * rim.facing.length_squared();
        let bands = (0..others).filter(|&id| within.is_empty() && opposes(&rims[id]));
        let bands = bands.map(|id| (id, band(&rim, &rims[id])));
        let best = bands.min_by(|a, b| area(&a.1).total_cmp(&area(&b.1)));
        // A band as large as the shell would only line it, as it would a tube with no ends.
        let is_better = |(id, band): &(usize, Vec<[u32; 3]>)| {
            area(band) < (area(&lid) + rims[*id].facing.length()).min(0.98 * shell.area())
        };
        match best.filter(is_better) {
            Some((id, band)) => {
                rims.remove(id);
                lids.triangles.extend(band);
            }
            None => {
                lids.bent_area += if is_flat { 0.0 } else { area(&lid) };
                lids.triangles.extend(lid);
            }
        }
    }
    lids
}

/// Joins two rims, going forwards round one and backwards round the other, by the shorter step each time.
fn band(first: &Rim, second: &Rim) -> Vec<[u32; 3]> {
    let (ours, theirs) = (first.ids.len(), second.ids.len());
    let distance = |at: usize| second.corners[at].distance_squared(first.corners[0]).to_bits();
    let start = (0..theirs).min_by_key(|&at| distance(at)).unwrap_or(0);
    let on_first = |step: usize| (first.ids[step % ours], first.corners[step % ours]);
    let on_second = |step: usize| {
        let at = (start + 2 * theirs - step) % theirs;
        (second.ids[at], second.corners[at])
    };
    let (mut i, mut j, mut triangles) = (0, 0, Vec::new());
    while i < ours || j < theirs {
        let [a, next_a, b, next_b] = [on_first(i), on_first(i + 1), on_second(j), on_second(j + 1)];
        if j == theirs || (i < ours && next_a.1.distance(b.1) <= next_b.1.distance(a.1)) {
            triangles.push([a.0, next_a.0, b.0]);
            i += 1;
        } else {
            triangles.push([next_b.0, b.0, a.0]);
            j += 1;
        }
    }
    triangles
}

/// The triangles of least area, by dynamic programming over the rim's spans.
fn least_area(Rim { ids, corners, .. }: &Rim) -> Vec<[u32; 3]> {
    let count = ids.len();
    // By a span's first and last corner: its least area, and the third corner of the triangle on them.
    let mut best = vec![vec![(0.0, 0); count]; count];
    for length in 2..count {
        for (first, last) in (0..count - length).map(|first| (first, first + length)) {
            let area = |apex: usize| {
                let own = vector_area(&[corners[first], corners[apex], corners[last]]).length();
                (own + best[first][apex].0 + best[apex][last].0, apex)
            };
            best[first][last] =
                (first + 1..last).map(area).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        }
    }
    let (mut pending, mut triangles) = (vec![(0, count - 1)], Vec::new());
    while let Some((first, last)) = pending.pop() {
        if last > first + 1 {
            let apex = best[first][last].1;
            triangles.push([first, apex, last].map(|at| ids[at]));
            pending.extend([(first, apex), (apex, last)]);
        }
    }
    triangles
}
