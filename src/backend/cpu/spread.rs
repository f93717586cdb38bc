//! Dijkstra's walk along the bonds, stopped where severity runs out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::kernels::Ramp;
use super::lanes::{GROUPS, LANES, Lanes};
use super::reorder::Reorder;
use crate::graph::{BLOCK, Baked};
use crate::hits::Store;
use crate::math::bits::{ids_below, ones};
use crate::math::vector::Vec3;
use crate::plan::Target;
use crate::query::LocalQuery;
use crate::{Falloff, Result};

#[derive(Debug, Default)]
pub(super) struct Spread {
    /// By fragment; all infinite between calls.
    travelled: Vec<f32>,
    reached: Vec<u32>,
    /// A distance's bits above a fragment's id: non-negative floats sort as their bits do.
    queue: BinaryHeap<Reverse<u64>>,
}

impl Spread {
    /// Writes the hits into the store's room, in id order, and returns how many.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        (point, falloff, intact_only): (Vec3, Falloff, bool),
        (query, target): (&LocalQuery, &Target),
        reorder: &mut Reorder,
        store: &mut Store,
    ) -> Result<usize> {
        let graph = &*target.graph;
        let Some(start) = nearest_fragment(simd, target, point) else { return Ok(0) };
        let open = |bond| match &target.subgraph {
            None => true,
            Some(subgraph) if intact_only => subgraph.is_intact(bond),
            Some(subgraph) => subgraph.has_bond(bond),
        };
        let edges = self.walk(graph, start, query.range(falloff), open);

        // Each bond is listed from both ends. Severity falls with distance, so the higher of the
        // two, which reordering keeps, is that of the shorter way.
        let room = reorder.room(edges + LANES);
        let (bonds, values) = room.inspect_err(|_| self.travelled.clear())?;
        let mut listed = 0;
        for &fragment in &self.reached {
            let so_far = std::mem::replace(&mut self.travelled[fragment as usize], f32::INFINITY);
            for edge in graph.adjacency.of(fragment) {
                (bonds[listed], values[listed]) = (edge.bond, so_far + edge.to_face);
                listed += usize::from(open(edge.bond));
            }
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
        reorder.write(count, graph.bonds.len(), store)
    }

    /// Fills `reached` and `travelled` out to `range`, and returns the edges that those fragments have.
    fn walk(&mut self, graph: &Baked, start: u32, range: f32, open: impl Fn(u32) -> bool) -> usize {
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
fn nearest_fragment<S: Simd>(simd: S, target: &Target, point: Vec3) -> Option<u32> {
    let (graph, subgraph) = (&*target.graph, target.subgraph.as_deref());
    let point = Lanes::splat(simd, point);
    let (mut least, mut nearest) = (f32::INFINITY, None);
    for word in 0..subgraph.map_or(graph.centres.len(), |subgraph| subgraph.fragments().len()) {
        let (block, members) = match subgraph {
            Some(subgraph) => {
                (subgraph.fragments()[word].index as usize, subgraph.fragments()[word].members)
            }
            None => (word, ids_below(graph.fragments.len(), word)),
        };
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
