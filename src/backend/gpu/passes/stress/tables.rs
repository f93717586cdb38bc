//! A model as the device keeps it, for all the solves that patch it.

use super::words::{Sums, Words};
use crate::stress::Model;
use crate::stress::layout::Row;
use crate::stress::lists::MINUS;

/// Addresses in the model.
#[derive(Debug)]
pub struct ModelTables {
    pub faces: u32,
    /// Each node's centre and weight.
    pub nodes: u32,
    /// The finest level's, and those of every other that is smoothed.
    pub edges: Vec<EdgeTables>,
    pub smoothed: Vec<SmoothedTables>,
    /// Room for a [table](sag_table) of each axis's sag, after the words that are uploaded.
    pub sags: [u32; 3],
    /// The words with that room.
    pub size: usize,
}

#[derive(Debug)]
pub struct EdgeTables {
    /// The springs or the couplings.
    pub numbers: u32,
    /// The two rows of each edge's relative motion.
    pub pairs: u32,
    pub by_node: Sums,
    /// The finer edges that each is made of, and its centre. Springs have neither.
    pub parts: Option<(Sums, u32)>,
}

#[derive(Debug)]
pub struct SmoothedTables {
    pub smoother: u32,
    pub centres: u32,
    pub parents: u32,
    pub children: Sums,
}

impl ModelTables {
    /// Also returns the words that they are in. The ground, which is node 0, sums nothing.
    pub fn new(model: &Model) -> (Self, Vec<u32>) {
        let (hierarchy, mut words) = (&model.hierarchy, Words::at(0));
        let (mut edges, mut smoothed) = (Vec::new(), Vec::new());
        for (depth, level) in
            hierarchy.levels.iter().enumerate().take(hierarchy.groupings.len().max(1))
        {
            let ends = &level.network.ends;
            let parts = depth.checked_sub(1).map(|finer| {
                let parts = words.lists(&hierarchy.groupings[finer].parts, 0);
                (parts, words.table(ends.iter().map(|&ends| level.centre_between(ends))))
            });
            edges.push(EdgeTables {
                numbers: match depth {
                    0 => words.blocks(&model.springs, ends.len()),
                    _ => words.blocks(&hierarchy.matrices[depth].couplings, ends.len()),
                },
                pairs: words.table(ends.iter().map(|&[a, b]| [b, a | MINUS])),
                by_node: words.lists(&level.edges_at, 1),
                parts,
            });
            if let Some(grouping) = hierarchy.groupings.get(depth) {
                smoothed.push(SmoothedTables {
                    smoother: words
                        .blocks(&hierarchy.matrices[depth].smoother, level.centres.len()),
                    centres: words.slice(&level.centres),
                    parents: words.slice(&grouping.parents),
                    children: words.lists(&grouping.children, 1),
                });
            }
        }
        let faces = words.blocks(&model.faces, model.spring_count());
        let nodes = model.nodes.iter().map(|node| (node.centre, node.weight));
        let nodes = words.table(nodes.map(|([x, y, z], weight)| [x, y, z, weight]));
        let sag_words = if model.may_have_sag() { sag_words(model.nodes.len()) } else { 0 };
        let sags = [0, 1, 2].map(|axis| words.end() + (axis * sag_words) as u32);
        let size = words.all.len() + sags.len() * sag_words;
        (Self { faces, nodes, edges, smoothed, sags, size }, words.all)
    }
}

fn sag_words(nodes: usize) -> usize {
    2 * nodes.div_ceil(32) + 6 * nodes
}

/// A sparse table that has the motion of every node, for this address.
pub fn sag_table(address: u32, motions: &[Row]) -> Vec<u32> {
    let (mut words, nodes) = (Words::at(address), motions.len());
    words.sparse(&(0..nodes as u32).collect(), nodes, address + 2 * nodes.div_ceil(32) as u32, 6);
    words.table(motions.iter().map(Row::six));
    words.all
}
