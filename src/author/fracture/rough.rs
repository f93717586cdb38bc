//! Roughens cut faces. The two sides of a cut get the same triangles, so they still fit.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::chunks::{Chunk, Chunks};
use crate::author::workers;
use crate::geometry::{Boundary, Bounds, Sets, distance_to, edges, narrow, outline, vector_area};
use crate::math::random::Random;

/// A face gets at most about this many new corners.
const MAX_CORNERS: f64 = 128.0;
/// New corners stand about this many times the roughness apart.
const SPACING: f64 = 4.0;
/// A corner moves by at most this share of its distance from any other face, so it breaks through none.
const CLEARANCE: f64 = 0.4;

/// A connected part of one cut face of a chunk.
struct Region {
    chunk: usize,
    tag: u32,
    triangles: Vec<usize>,
    outline: Vec<[u32; 2]>,
}

/// A region as triangles over the chunk's points, and then over these new ones.
struct Relief {
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

fn place(chunk: &Chunk, id: u32) -> [u32; 3] {
    narrow(chunk.solid.points[id as usize]).map(f32::to_bits)
}

/// A face that several neighbours share, as a brick's bed is, stays flat.
pub(super) fn roughen(chunks: &mut Chunks, height: f64, seed: u64) {
    let all = &chunks.all;
    let (mut waiting, mut pairs) = (BTreeMap::new(), Vec::new());
    for region in (0..all.len()).flat_map(|chunk| regions(chunk, &all[chunk].solid)) {
        let key = |[start, end]: [usize; 2]| {
            let places = region
                .outline
                .iter()
                .map(|edge| [edge[start], edge[end]].map(|id| place(&all[region.chunk], id)));
            std::collections::BTreeSet::from_iter(places.filter(|[from, to]| from != to))
        };
        match waiting.remove(&key([1, 0])) {
            Some(other) => pairs.push([other, region]),
            None => drop(waiting.insert(key([0, 1]), region)),
        }
    }
    let relief = |(id, pair): (usize, &[Region; 2])| {
        relief(all, pair, height, &mut Random::new(seed ^ Random::new(id as u64).next_u64()))
    };
    let reliefs: Vec<Relief> =
        pairs.par_iter().inspect(workers::check).enumerate().map(relief).collect();

    let old_counts = Vec::from_iter(all.iter().map(|chunk| chunk.solid.points.len() as u32));
    for ([ours, theirs], relief) in
        pairs.iter().zip(reliefs).filter(|(_, relief)| !relief.points.is_empty())
    {
        let their_ids: BTreeMap<_, _> = theirs
            .outline
            .iter()
            .map(|&[id, _]| (place(&chunks.all[theirs.chunk], id), id))
            .collect();
        let twin = |id: u32| their_ids.get(&place(&chunks.all[ours.chunk], id)).copied();
        let twins =
            BTreeMap::from_iter(ours.outline.iter().filter_map(|&[id, _]| Some((id, twin(id)?))));
        let first_new = old_counts[ours.chunk];
        if relief
            .triangles
            .as_flattened()
            .iter()
            .any(|id| *id < first_new && !twins.contains_key(id))
        {
            continue;
        }
        for (region, is_back) in [(ours, false), (theirs, true)] {
            let solid = &mut chunks.all[region.chunk].solid;
            let first = solid.points.len() as u32;
            solid.points.extend(&relief.points);
            // A triangle with a repeated corner is dropped at the end.
            region.triangles.iter().for_each(|&id| solid.triangles[id] = [0; 3]);
            for triangle in &relief.triangles {
                let [a, b, c] = triangle.map(|id| match id.checked_sub(first_new) {
                    Some(new) => first + new,
                    None => {
                        if is_back {
                            twins[&id]
                        } else {
                            id
                        }
                    }
                });
                solid.add(if is_back { [c, b, a] } else { [a, b, c] }, region.tag);
            }
        }
    }
    for chunk in &mut chunks.all {
        chunk.solid.remove_repeats();
        *chunk = Chunk::new(std::mem::take(&mut chunk.solid), chunk.cell);
    }
}

fn regions(chunk: usize, solid: &Boundary) -> Vec<Region> {
    let (mut sets, mut users) = (Sets::new(solid.tags.len()), BTreeMap::new());
    for (id, &tag) in solid.tags.iter().enumerate().filter(|&(_, &tag)| tag >= Boundary::CUT) {
        solid.triangles[id]
            .iter()
            .for_each(|&point| sets.join(id, *users.entry((tag, point)).or_insert(id)));
    }
    let region = |triangles: Vec<usize>| {
        let (tag, corners) =
            (solid.tags[triangles[0]], triangles.iter().map(|&id| solid.triangles[id]));
        (tag >= Boundary::CUT).then(|| Region {
            chunk,
            tag,
            outline: outline(corners),
            triangles: triangles.clone(),
        })
    };
    sets.lists().into_iter().filter_map(region).collect()
}

fn relief(chunks: &[Chunk], pair: &[Region; 2], height: f64, random: &mut Random) -> Relief {
    let (region, solid) = (&pair[0], &chunks[pair[0].chunk].solid);
    let faces = || region.triangles.iter().map(|&id| solid.corners(id));
    let (normal, area) =
        faces().map(|corners| vector_area(&corners)).sum::<DVec3>().normalize_and_length();
    let (across, up) = normal.any_orthonormal_pair();
    let origin = solid.corners(region.triangles[0])[0];
    let flatten = |point: DVec3| DVec2::new((point - origin).dot(across), (point - origin).dot(up));
    let mut flat =
        Triangulation::new(solid.points.iter().copied().map(flatten).collect(), region, solid);

    let length =
        |&[from, to]: &[u32; 2]| solid.points[from as usize].distance(solid.points[to as usize]);
    let half_width = area / region.outline.iter().map(length).sum::<f64>();
    let Bounds { min, max } = Bounds::of(faces().flatten().map(|point| flatten(point).extend(0.0)));
    let spacing = (SPACING * height).min(half_width).max((area / MAX_CORNERS).sqrt());
    let spacing = spacing.max(min.distance(max) / MAX_CORNERS);
    let [columns, rows] = [0, 1].map(|axis| ((max - min)[axis] / spacing).ceil() as usize);
    let clearance = |point: DVec3| {
        let others = pair.iter().flat_map(|Region { chunk, tag, .. }| {
            let solid = &chunks[*chunk].solid;
            solid.surface().zip(&solid.tags).filter(move |(_, other)| *other != tag)
        });
        others.map(|(corners, _)| distance_to(corners, point)).fold(f64::INFINITY, f64::min)
    };
    let mut points = Vec::new();
    for (column, row) in (0..columns * rows).map(|id| (id % columns, id / columns)) {
        let [x, y] = [column, row].map(|step| (step as f64 + 0.2 + 0.6 * random.unit()) * spacing);
        let at = DVec2::new(min.x + x, min.y + y);
        let (Some(host), point) = (flat.host(at), origin + across * at.x + up * at.y) else {
            continue;
        };
        let room = clearance(point);
        if room > 0.1 * spacing {
            flat.insert(at, host);
            points.push(
                point + normal * (height.min(CLEARANCE * room) * (2.0 * random.unit() - 1.0)),
            );
        }
    }
    Relief { points, triangles: flat.triangles() }
}

/// Triangles in a plane, which are kept from being slivers by Delaunay's flips.
struct Triangulation {
    points: Vec<DVec2>,
    /// By each edge of each triangle: the triangle's third corner.
    apexes: BTreeMap<(u32, u32), u32>,
    is_sound: bool,
}

impl Triangulation {
    fn new(points: Vec<DVec2>, region: &Region, solid: &Boundary) -> Self {
        let mut new = Self { points, apexes: BTreeMap::new(), is_sound: true };
        region.triangles.iter().for_each(|&id| new.add(solid.triangles[id]));
        // Triangles that fold over each other may share an edge in one direction, and are left alone.
        new.is_sound = new.apexes.len() == 3 * region.triangles.len();
        new.flip(new.apexes.keys().copied().filter(|_| new.is_sound).collect());
        new
    }

    fn add(&mut self, [a, b, c]: [u32; 3]) {
        self.apexes.extend([((a, b), c), ((b, c), a), ((c, a), b)]);
    }

    fn triangles(&self) -> Vec<[u32; 3]> {
        self.apexes
            .iter()
            .filter(|&(&(a, b), &c)| a < b && a < c)
            .map(|(&(a, b), &c)| [a, b, c])
            .collect()
    }

    fn coordinates(&self, id: u32) -> robust::Coord<f64> {
        robust::Coord { x: self.points[id as usize].x, y: self.points[id as usize].y }
    }

    fn host(&self, DVec2 { x, y }: DVec2) -> Option<[u32; 3]> {
        let is_left = |(a, b)| {
            robust::orient2d(self.coordinates(a), self.coordinates(b), robust::Coord { x, y }) > 0.0
        };
        let triangles = self.apexes.iter().map(|(&(a, b), &c)| [a, b, c]);
        triangles
            .filter(|&[a, b, c]| self.is_sound && a < b && a < c)
            .find(|ids| edges(ids).all(is_left))
    }

    fn insert(&mut self, point: DVec2, host: [u32; 3]) {
        let id = self.points.len() as u32;
        self.points.push(point);
        edges(&host).for_each(|(a, b)| self.add([a, b, id]));
        self.flip(edges(&host).collect());
    }

    fn flip(&mut self, mut pending: Vec<(u32, u32)>) {
        while let Some((a, b)) = pending.pop() {
            let (Some(&c), Some(&d)) = (self.apexes.get(&(a, b)), self.apexes.get(&(b, a))) else {
                continue;
            };
            let [p, q, r, s] = [a, b, c, d].map(|id| self.coordinates(id));
            let is_convex = robust::orient2d(p, s, r) > 0.0 && robust::orient2d(s, q, r) > 0.0;
            let is_free = !self.apexes.contains_key(&(c, d)) && !self.apexes.contains_key(&(d, c));
            if is_convex && is_free && robust::incircle(p, q, r, s) > 0.0 {
                self.apexes.remove(&(a, b));
                self.apexes.remove(&(b, a));
                self.add([a, d, c]);
                self.add([d, b, c]);
                pending.extend([(a, d), (d, b), (b, c), (c, a)]);
            }
        }
    }
}
