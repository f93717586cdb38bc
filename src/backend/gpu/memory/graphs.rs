//! The graphs on the device. Each is uploaded when a frame first needs it, and then stays.

use std::sync::{Arc, Weak};

use super::StampMap;
use super::heap::{Allocation, Heap};
use super::transfers::Transfers;
use crate::Fault;
use crate::backend::gpu::context::Context;
use crate::backend::gpu::layout::{self, append};
use crate::graph::{BondBlocks, GraphLayout};
use crate::math::vector::distance;

/// Where a graph is on the device.
#[derive(Clone, Copy, Debug)]
pub struct Residence {
    pub page: u32,
    pub header: u32,
    /// The most bonds that one fragment has.
    pub widest_fragment: u32,
}

#[derive(Debug)]
struct ResidentGraph {
    graph: Weak<GraphLayout>,
    allocation: Allocation,
    residence: Residence,
}

#[derive(Debug)]
pub struct Graphs {
    pub heap: Heap,
    by_uid: StampMap<u64, ResidentGraph>,
}

impl Graphs {
    pub fn new(layout: &wgpu::BindGroupLayout) -> Self {
        Self { heap: Heap::new("graphs", layout), by_uid: StampMap::default() }
    }

    /// Uploads `graph` if it is new.
    pub fn residence(
        &mut self,
        context: &Context,
        transfers: &mut Transfers,
        graph: &Arc<GraphLayout>,
    ) -> Result<Residence, Fault> {
        if let Some(entry) = self.by_uid.get(&graph.uid) {
            return Ok(entry.residence);
        }
        let size = u32::try_from(word_count(graph)).map_err(|_| Fault::TooLarge)?;
        let allocation = match self.heap.try_allocate(size) {
            Some(allocation) => allocation,
            None => {
                self.free_dead_graphs();
                self.heap.allocate(context, transfers, size)?
            }
        };
        let words = pack(graph, allocation.words.start);
        debug_assert_eq!(words.len(), size as usize);
        self.heap.write(transfers, &allocation, &words);

        let degrees = graph.adjacency.starts.windows(2).map(|run| run[1] - run[0]);
        let residence = Residence {
            page: allocation.page,
            header: allocation.words.start,
            widest_fragment: degrees.max().unwrap_or(0),
        };
        self.by_uid.insert(
            graph.uid,
            ResidentGraph { graph: Arc::downgrade(graph), allocation, residence },
        );
        Ok(residence)
    }

    fn free_dead_graphs(&mut self) {
        for (_, dead) in self.by_uid.extract_if(|_, entry| entry.graph.strong_count() == 0) {
            self.heap.free(&dead.allocation);
        }
    }
}

const HEADER_WORDS: usize = size_of::<layout::Graph>() / 4;

/// The length of [`pack`], known without doing the work for a graph that turns out not to fit.
pub fn word_count(graph: &GraphLayout) -> usize {
    let (fragments, bonds, boxes) = (graph.fragments.len(), graph.bonds.len(), graph.by_id.len());
    let by_place = if graph.by_place().is_some() { 12 * boxes + bonds } else { 0 };
    HEADER_WORDS + 4 * fragments + 1 + 17 * bonds + 12 * boxes + by_place + islands(graph).1.len()
}

/// How many islands the graph has, and each fragment's if the shaders have a use for that.
fn islands(graph: &GraphLayout) -> (u32, &[u32]) {
    let labels = graph.islands.as_deref().unwrap_or_default();
    let count = labels.iter().max().map_or(1, |last| last + 1);
    (count, if count <= layout::MAX_GRAPH_ISLANDS { labels } else { &[] })
}

/// The graph as `graph.wgsl` reads it, for a place in its page that begins at `base`.
fn pack(graph: &GraphLayout, base: u32) -> Vec<u32> {
    let mut packed = Vec::with_capacity(word_count(graph));
    packed.resize(HEADER_WORDS, 0);
    let words = &mut packed;
    let bonds = || graph.bonds.iter();
    let face_distances = bonds().map(|bond| {
        [bond.a, bond.b].map(|end| distance(graph.fragments[end as usize], bond.centroid))
    });
    let edges = graph.adjacency.edges.iter().map(|edge| layout::Edge {
        neighbour: edge.neighbour,
        bond: edge.bond,
        span: edge.to_neighbour,
    });
    let by_place = || graph.by_place().into_iter();
    let ids_by_place = by_place().flat_map(|sorted| sorted.ids.as_flattened()).copied();
    let (island_count, islands) = islands(graph);
    let header = layout::Graph {
        bond_count: graph.bonds.len() as u32,
        fragment_count: graph.fragments.len() as u32,
        centres: base + append(words, graph.fragments.iter().copied()),
        centroids: base + append(words, bonds().map(|bond| bond.centroid)),
        normals: base + append(words, bonds().map(|bond| bond.normal)),
        ends: base + append(words, bonds().map(|bond| [bond.a, bond.b])),
        face_distances: base + append(words, face_distances),
        areas: base + append(words, bonds().map(|bond| bond.area)),
        boxes_by_id: base + append(words, boxes(&graph.by_id)),
        boxes_by_place: base + append(words, by_place().flat_map(|sorted| boxes(&sorted.blocks))),
        ids_by_place: base + append(words, ids_by_place.take(graph.bonds.len())),
        edge_starts: base + append(words, graph.adjacency.starts.iter().copied()),
        edges: base + append(words, edges),
        island_count,
        islands: base + append(words, islands.iter().copied()),
    };
    packed[..HEADER_WORDS].copy_from_slice(bytemuck::cast_slice(&[header]));
    packed
}

fn boxes(blocks: &BondBlocks) -> impl Iterator<Item = [[f32; 3]; 4]> {
    (0..blocks.len()).map(|block| {
        let [centroids, centres] = [&blocks.centroid_boxes, &blocks.segment_boxes]
            .map(|boxes| boxes[block / 8].get(block % 8));
        [centroids.min, centroids.max, centres.min, centres.max]
    })
}
