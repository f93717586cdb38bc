//! Dijkstra's walk along the bonds, stopped where severity runs out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::kernels::{Ramp, Walk};
use super::lanes::{GROUPS, LANES, Lanes};
use crate::graph::{BLOCK, GraphLayout, Subgraph};
use crate::math::bits::ones;
use crate::math::vector::Vec3;
use crate::query::LocalQuery;

#[derive(Debug, Default)]
pub(super) struct Spread {
    /// By fragment; all infinite between calls.
    travelled: Vec<f32>,
    reached: Vec<u32>,
    /// By bond, the way to its face; all infinite between calls.
    to_face: Vec<f32>,
    /// Room for the hits.
    bonds: Vec<u32>,
    severities: Vec<f32>,
    /// A distance's bits above a fragment's id: non-negative floats sort as their bits do.
    queue: BinaryHeap<Reverse<u64>>,
}

impl Spread {
    /// The bonds that a spread hits, each once and in any order, and their severities.
    #[inline(always)]
    pub(super) fn hits<S: Simd>(
        &mut self,
        simd: S,
        Walk { point, falloff, stop_at_broken }: Walk,
        query: &LocalQuery,
        graph: &GraphLayout,
        subgraph: Option<&Subgraph>,
    ) -> (&[u32], &[f32]) {
        let Some(start) = nearest_fragment(simd, graph, subgraph.unwrap_or(&graph.whole), point)
        else {
            return (&[], &[]);
        };
        let open = |bond| match subgraph {
            None => true,
            Some(subgraph) if stop_at_broken => subgraph.is_intact(bond),
            Some(subgraph) => subgraph.has_bond(bond),
        };
        let room = self.walk(graph, start, query.range(falloff), open) + LANES;
        let Self { travelled, reached, to_face, bonds, severities: values, .. } = self;
        bonds.resize(room.max(bonds.len()), 0);
        values.resize(bonds.len(), 0.0);
        to_face.resize(graph.bonds.len().max(to_face.len()), f32::INFINITY);
        let (bonds, values, to_face) = (&mut bonds[..room], &mut values[..room], &mut to_face[..]);

        // A bond may be reached from both ends. Severity falls with distance: the shorter way counts.
        let mut met = 0;
        for &fragment in reached.iter() {
            let so_far = std::mem::replace(&mut travelled[fragment as usize], f32::INFINITY);
            for edge in graph.adjacency.of(fragment) {
                let (way, best) = (so_far + edge.to_face, &mut to_face[edge.bond as usize]);
                bonds[met] = edge.bond;
                met += usize::from(*best == f32::INFINITY);
                *best = if way < *best { way } else { *best };
            }
        }
        let mut listed = 0;
        for at in 0..met {
            let bond = bonds[at];
            let way = std::mem::replace(&mut to_face[bond as usize], f32::INFINITY);
            (bonds[listed], values[listed]) = (bond, way);
            listed += usize::from(open(bond));
        }
        values[listed..][..LANES].fill(f32::NAN);

        let ramp = Ramp::new(simd, falloff);
        let mut count = 0;
        for first in (0..listed).step_by(LANES) {
            let severity = ramp.at(f32x8::from_slice(simd, &values[first..][..LANES]));
            let ids = u32x8::from_slice(simd, &bonds[first..][..LANES]);
            let hit = severity.simd_ge(query.floor);
            ids.compress(hit).store_slice(&mut bonds[count..][..LANES]);
            severity.compress(hit).store_slice(&mut values[count..][..LANES]);
            count += hit.to_bitmask().count_ones() as usize;
        }
        (&bonds[..count], &values[..count])
    }

    /// Fills `reached` and `travelled` out to `range`, and returns the edges that those fragments
    /// have.
    fn walk(
        &mut self,
        graph: &GraphLayout,
        start: u32,
        range: f32,
        open: impl Fn(u32) -> bool,
    ) -> usize {
        if self.travelled.len() < graph.fragments.len() {
            self.travelled.resize(graph.fragments.len(), f32::INFINITY);
        }
        self.reached.clear();
        let travelled = &mut self.travelled[..];
        travelled[start as usize] = 0.0;
        self.queue.push(Reverse(start.into()));
        let mut edge_count = 0;
        while let Some(Reverse(entry)) = self.queue.pop() {
            let (so_far, fragment) = (f32::from_bits((entry >> 32) as u32), entry as u32);
            if so_far > travelled[fragment as usize] {
                continue;
            }
            self.reached.push(fragment);
            let edges = graph.adjacency.of(fragment);
            edge_count += edges.len();
            // Which edges shorten a path cannot be guessed, so they are found without a branch.
            for edges in edges.chunks(32) {
                let shorter = edges.iter().rev().fold(0_u32, |shorter, edge| {
                    let (further, best) =
                        (so_far + edge.to_neighbour, travelled[edge.neighbour as usize]);
                    shorter << 1 | u32::from((further < best) & (further <= range))
                });
                for edge in ones(shorter).map(|at| &edges[at as usize]) {
                    let (further, best) =
                        (so_far + edge.to_neighbour, &mut travelled[edge.neighbour as usize]);
                    if further < *best && open(edge.bond) {
                        *best = further;
                        let entry = u64::from(further.to_bits()) << 32 | u64::from(edge.neighbour);
                        self.queue.push(Reverse(entry));
                    }
                }
            }
        }
        edge_count
    }
}

#[inline(always)]
fn nearest_fragment<S: Simd>(
    simd: S,
    graph: &GraphLayout,
    subgraph: &Subgraph,
    point: Vec3,
) -> Option<u32> {
    let point = Lanes::splat(simd, point);
    let (mut least, mut nearest) = (f32::INFINITY, None);
    for word in subgraph.fragments() {
        let (block, members) = (word.index as usize, word.members);
        let mut squared = [0.0; BLOCK];
        let mut contenders = 0;
        for group in 0..GROUPS {
            let lanes = Lanes::load(simd, &graph.centres[block], group).squared_distance(point);
            lanes.store_slice(&mut squared[group * LANES..][..LANES]);
            contenders |= (lanes.simd_le(least).to_bitmask() as u32) << (group * LANES);
        }
        for lane in ones(contenders & members) {
            if squared[lane as usize] < least || nearest.is_none() {
                (least, nearest) = (squared[lane as usize], Some((block * BLOCK) as u32 + lane));
            }
        }
    }
    nearest
}
