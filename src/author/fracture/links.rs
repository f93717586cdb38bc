//! Where chunks lie against each other.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use super::bodies::Bodies;
use super::chunks::Chunks;
use crate::Result;
use crate::author::bond::Pair;
use crate::author::workers;
use crate::geometry::{
    Boundary, Bounds, Contact, ContactFinder, Plane, distance_to, meeting_pairs,
};

/// Where two bodies meet, the face of one may be this many units of rounding from the other.
const JOINT: f64 = 16.0;

/// Each two chunks that share a face, ascending, with that face seen from the first.
pub(super) fn find(bodies: &Bodies, chunks: &Chunks) -> Result<Vec<(Pair, Contact)>> {
    let rounding = bodies.bounds.rounding();
    let around = |cell: usize| {
        let of_cell = &chunks.all[chunks.cells[cell].chunks.clone()];
        Bounds::around(of_cell.iter().map(|chunk| chunk.solid.bounds())).grown(JOINT * rounding)
    };
    let pairs =
        meeting_pairs(&Vec::from_iter((0..chunks.cells.len()).map(around)), usize::MAX / 2)?;
    let between = |finder: &mut ContactFinder, (earlier, later): Pair| {
        let mut search = Search { chunks, finder, cells: [earlier, later], found: BTreeMap::new() };
        let [first, second] = search.cells.map(|cell| &chunks.cells[cell]);
        if first.body != second.body {
            // The earlier body was taken away from the later, which so has a copy of its surface.
            let limits =
                Vec::from_iter(first.planes.iter().map(|plane| plane.raised(JOINT * rounding)));
            let is_joint = |tag| bodies.owner(tag) == Some(first.body);
            search.add([&is_joint, &is_joint], &limits, None, JOINT * rounding);
        } else if let Some([ours, theirs]) = shared_plane(&first.planes, &second.planes, rounding) {
            let mut limits = first.planes.clone();
            let plane = limits.remove(ours);
            let [ours, theirs] =
                [ours, theirs].map(|at| move |tag| tag == Boundary::CUT + at as u32);
            search.add([&ours, &theirs], &limits, Some(plane), f64::INFINITY);
        }
        search.found.into_iter().filter(|(_, contact)| contact.is_wider_than(2.0 * rounding))
    };
    let pairs = pairs.into_par_iter().inspect(workers::check);
    let mut links: Vec<_> =
        pairs.map_init(ContactFinder::default, between).flatten_iter().collect();
    links.sort_by_key(|&(pair, _)| pair);
    Ok(links)
}

/// The positions of the planes on which two cells stand back to back.
fn shared_plane(first: &[Plane], second: &[Plane], rounding: f64) -> Option<[usize; 2]> {
    first.iter().enumerate().find_map(|(ours, plane)| {
        let is_opposite = |other: &Plane| {
            plane.normal.dot(other.normal) < 1e-14 - 1.0
                && plane.height(other.point).abs() < rounding / 16.0
        };
        Some([ours, second.iter().position(is_opposite)?])
    })
}

struct Search<'a> {
    chunks: &'a Chunks,
    finder: &'a mut ContactFinder,
    cells: [usize; 2],
    found: BTreeMap<Pair, Contact>,
}

impl Search<'_> {
    /// Adds what the second cell's faces have within the `limits` of the first, each patch to the
    /// chunk there that is nearest, if that is within `reach`. `faces` picks each cell's faces by tag.
    fn add(
        &mut self,
        faces: [&dyn Fn(u32) -> bool; 2],
        limits: &[Plane],
        plane: Option<Plane>,
        reach: f64,
    ) {
        let chunks = self.chunks;
        let triangles = |side: usize, chunk: usize| {
            let solid = &chunks.all[chunk].solid;
            (0..solid.tags.len())
                .filter(move |&id| faces[side](solid.tags[id]))
                .map(|id| solid.corners(id))
        };
        let [ours, theirs] = self.cells.map(|cell| chunks.cells[cell].chunks.clone());
        let ours: Vec<(usize, Vec<[DVec3; 3]>)> = ours
            .map(|chunk| (chunk, Vec::from_iter(triangles(0, chunk))))
            .filter(|(_, triangles)| !triangles.is_empty())
            .collect();
        for (other, corners) in
            theirs.flat_map(|other| triangles(1, other).map(move |corners| (other, corners)))
        {
            let plane = plane.unwrap_or_else(|| Plane::of(&corners).flipped());
            let Some(patch) = self.finder.patch(plane, &corners, limits.iter().copied()) else {
                continue;
            };
            let centre = patch.centre();
            let distance = |(chunk, triangles): &(usize, Vec<[DVec3; 3]>)| {
                let distances = triangles.iter().map(|&corners| distance_to(corners, centre));
                let is_only = ours.len() == 1 && reach.is_infinite();
                (if is_only { 0.0 } else { distances.fold(f64::INFINITY, f64::min) }, *chunk)
            };
            let nearest = ours.iter().map(distance).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, chunk)) = nearest.filter(|&(distance, _)| distance <= reach) {
                self.found.entry((chunk, other)).or_default().add(&patch);
            }
        }
    }
}
