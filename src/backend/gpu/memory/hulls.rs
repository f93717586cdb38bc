//! A graph's solids as `cover/search.wgsl` reads them: planes, under a tree of boxes.

use bytemuck::{Pod, Zeroable};

use crate::backend::gpu::layout::{BRANCHES, COVER_THREADS, NONE, Node, append};
use crate::graph::{Hull, Solids};

pub const NODE_WORDS: u32 = size_of::<Node>() as u32 / 4 + 1;
pub const PLANE_WORDS: u32 = 5;

/// The start of the table, which only the host reads.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct HullTree {
    pub roots: u32,
    pub root_count: u32,
    /// The levels of nodes above the hulls.
    pub levels: u32,
    /// The most steps that a search can take.
    pub steps: u32,
    pub hull_count: u32,
    /// The most planes in one hull.
    pub max_planes: u32,
    /// The most hulls in one fragment.
    pub max_hulls: u32,
}

/// Appends a [`HullTree`] and all that it refers to.
pub fn write_hulls(words: &mut Vec<u32>, solids: &Solids) {
    let (hulls, start) = (solids.hulls(), append(words, [HullTree::default()]) as usize);
    let write_planes = |hull: &Hull| {
        let planes = hulls.planes(hull).iter().flat_map(|eight| {
            (0..8).map(|lane| {
                let [x, y, z] = eight.normal(lane);
                let plane: [f32; PLANE_WORDS as usize] =
                    [x, y, z, eight.offsets[lane], eight.widened[lane]];
                plane
            })
        });
        (append(words, planes.take(hull.plane_count as usize)), hull.plane_count, hull.fragment)
    };
    let mut nodes: Vec<_> = hulls.hulls.iter().map(write_planes).collect();
    let (mut counts, mut roots) = (Vec::new(), 0);
    for boxes in &hulls.levels {
        let count = nodes.len() as u32;
        counts.push(count);
        roots = words.len() as u32;
        for (at, &(first, count, fragment)) in nodes.iter().enumerate() {
            let bounds = boxes[at / 8].get(at % 8);
            append(words, [Node { low: bounds.min, first, high: bounds.max, count }]);
            words.push(fragment);
        }
        if count <= COVER_THREADS {
            break;
        }
        let parent = |at: u32| (roots + at * NODE_WORDS, BRANCHES.min(count - at), NONE);
        nodes = (0..count).step_by(BRANCHES as usize).map(parent).collect();
    }
    // Each step on one level leaves at most one step on the next that is not full.
    let (mut steps, mut on_level) = (1, 1);
    for parents in counts[1..].iter().rev() {
        on_level += parents / (COVER_THREADS / BRANCHES);
        steps += on_level;
    }
    let of_fragments = (0..solids.fragment_bounds.len() as u32).map(|id| hulls.of_fragment(id));
    let tree = HullTree {
        roots,
        root_count: nodes.len() as u32,
        levels: counts.len() as u32 - 1,
        steps,
        hull_count: hulls.hulls.len() as u32,
        max_planes: hulls.hulls.iter().map(|hull| hull.plane_count).max().unwrap_or(0),
        max_hulls: of_fragments.map(|hulls| hulls.len() as u32).max().unwrap_or(0),
    };
    words[start..][..size_of::<HullTree>() / 4].copy_from_slice(bytemuck::cast_slice(&[tree]));
}
