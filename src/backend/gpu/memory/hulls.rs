//! A graph's solids as `cover/search.wgsl` reads them: planes, under a tree of boxes.
//!
//! They go to the device in chunks of neighbours, as queries come near. A chunk has its planes and
//! the two lowest levels of the tree. The levels above are written again whenever chunks are added.

use std::ops::ControlFlow;

use bytemuck::{Pod, Zeroable};

use crate::backend::gpu::layout::{BRANCHES, COVER_THREADS, NONE, Node, append};
use crate::cover::Shaft;
use crate::graph::{Hull, Hulls};
use crate::math::bounds::{Aabb, EightBoxes};

pub const NODE_WORDS: u32 = size_of::<Entry>() as u32 / 4;
pub const PLANE_WORDS: u32 = 5;
/// The level of the host's tree on which each box is a chunk's.
const CHUNK_LEVEL: u32 = 2;
const CHUNK_HULLS: usize = BRANCHES.pow(CHUNK_LEVEL) as usize;
const HEADER_WORDS: usize = size_of::<HullTree>() / 4;

/// The start of the table, which only the host reads. For each of the graph's chunks, where the node
/// round it is, or `NONE`, comes next.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct HullTree {
    pub roots: u32,
    pub root_count: u32,
    /// The levels of nodes above the hulls.
    pub levels: u32,
    /// The most steps that a search can take.
    pub steps: u32,
    /// Those on the device.
    pub hull_count: u32,
    /// The most planes in one hull.
    pub max_planes: u32,
    /// The most hulls in one fragment.
    pub max_hulls: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    node: Node,
    /// `NONE` unless the node is a hull.
    fragment: u32,
}

impl HullTree {
    pub fn at(words: &[u32], start: u32) -> Self {
        bytemuck::cast_slice(&words[start as usize..][..HEADER_WORDS])[0]
    }
}

/// The chunks that lines within `shaft` may meet inside `bounds`, and that the table at `start` lacks.
pub fn missing_chunks(
    (words, start): (&[u32], Option<u32>),
    hulls: &Hulls,
    shaft: impl FnOnce() -> Shaft,
    bounds: &Aabb,
) -> Vec<u32> {
    let mut missing = Vec::new();
    if start
        .is_some_and(|start| HullTree::at(words, start).hull_count as usize == hulls.all().len())
    {
        return missing;
    }
    if hulls.all().len() <= CHUNK_HULLS {
        return vec![0];
    }
    let shaft = shaft();
    let is_met = |chunk: Aabb| {
        let common = chunk.intersection(*bounds);
        (0..3).all(|axis| common.min[axis] <= common.max[axis]) && shaft.touches(&common)
    };
    let test = |boxes: &EightBoxes| {
        (0..8).fold(0, |bits, lane| bits | u32::from(is_met(boxes.get(lane))) << lane)
    };
    _ = hulls.tree.search_level(CHUNK_LEVEL, test, |chunk| {
        let node = |start: u32| words[start as usize + HEADER_WORDS + chunk as usize];
        missing.extend(start.is_none_or(|start| node(start) == NONE).then_some(chunk));
        ControlFlow::Continue(())
    });
    missing
}

/// Appends some chunks, and a table that has them and those of the table at `old`. Returns its start.
pub fn write_hulls(words: &mut Vec<u32>, hulls: &Hulls, old: Option<u32>, added: &[u32]) -> u32 {
    let count = hulls.all().len().div_ceil(CHUNK_HULLS);
    let (mut tree, mut chunks) = match old {
        Some(old) => {
            (HullTree::at(words, old), words[old as usize + HEADER_WORDS..][..count].to_vec())
        }
        None => (HullTree::default(), vec![NONE; count]),
    };
    for &chunk in added {
        chunks[chunk as usize] = write_chunk(words, hulls, chunk as usize, &mut tree);
    }

    // A search starts from the lowest level that has no more nodes than there are invocations.
    let resident = chunks.iter().filter(|&&at| at != NONE);
    let mut nodes = Vec::from_iter(resident.map(|&at| entry_at(words, at)));
    let mut counts =
        vec![tree.hull_count, nodes.iter().map(|entry| entry.node.count).sum(), nodes.len() as u32];
    while counts.len() > 1 && counts[counts.len() - 2] <= COVER_THREADS {
        let children = |&Entry { node, .. }: &Entry| {
            (0..node.count).map(move |child| node.first + child * NODE_WORDS)
        };
        nodes = nodes.iter().flat_map(children).map(|at| entry_at(words, at)).collect();
        counts.pop();
    }
    while nodes.len() > COVER_THREADS as usize {
        nodes = write_level(words, &nodes);
        counts.push(nodes.len() as u32);
    }
    (tree.root_count, tree.levels) = (nodes.len() as u32, counts.len() as u32 - 1);
    tree.roots = append(words, nodes);
    // Each step on one level leaves at most one step on the next that is not full.
    let mut on_level = 1;
    tree.steps = 1;
    for parents in counts[1..].iter().rev() {
        on_level += parents / (COVER_THREADS / BRANCHES);
        tree.steps += on_level;
    }
    let start = append(words, [tree]);
    words.extend(chunks);
    start
}

/// Returns where the node round the chunk is.
fn write_chunk(words: &mut Vec<u32>, hulls: &Hulls, chunk: usize, tree: &mut HullTree) -> u32 {
    let write_hull = |place: usize| {
        let hull: &Hull = hulls.at(place as u32);
        let planes = hulls.planes(hull);
        words.push(planes.thinness.to_bits());
        let rows = planes.lanes().map(|(eight, lane)| -> [f32; PLANE_WORDS as usize] {
            let [x, y, z] = eight.normal(lane);
            [x, y, z, eight.offsets[lane], eight.widened[lane]]
        });
        tree.hull_count += 1;
        tree.max_planes = tree.max_planes.max(planes.count);
        tree.max_hulls = tree.max_hulls.max(hulls.of_fragment(hull.fragment).len() as u32);
        let Aabb { min, max } = hulls.tree.bounds_at(place);
        let node = Node { low: min, first: append(words, rows), high: max, count: planes.count };
        Entry { node, fragment: hull.fragment }
    };
    let places = chunk * CHUNK_HULLS..hulls.all().len().min((chunk + 1) * CHUNK_HULLS);
    let mut nodes: Vec<Entry> = places.map(write_hull).collect();
    for _ in 0..CHUNK_LEVEL {
        nodes = write_level(words, &nodes);
    }
    append(words, nodes)
}

/// Appends the nodes, and returns their parents.
fn write_level(words: &mut Vec<u32>, nodes: &[Entry]) -> Vec<Entry> {
    let parent = |children: &[Entry]| {
        let Aabb { min, max } =
            Aabb::around(children.iter().flat_map(|child| [child.node.low, child.node.high]));
        let (first, count) = (append(words, children.iter().copied()), children.len() as u32);
        Entry { node: Node { low: min, first, high: max, count }, fragment: NONE }
    };
    nodes.chunks(BRANCHES as usize).map(parent).collect()
}

fn entry_at(words: &[u32], at: u32) -> Entry {
    bytemuck::cast_slice(&words[at as usize..][..NODE_WORDS as usize])[0]
}
