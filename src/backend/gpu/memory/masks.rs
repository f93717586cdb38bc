//! What is left of a broken object, in the forms that the shaders read.

use std::sync::Arc;

use crate::backend::gpu::layout::{BondOrder, append};
use crate::graph::{BondWord, GraphLayout, Subgraph};

/// An object's bonds and fragments.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub graph: &'a Arc<GraphLayout>,
    /// `None` while the object is whole and intact.
    pub subgraph: Option<&'a Subgraph>,
}

impl Shape<'_> {
    /// The blocks of 32 bonds that it has.
    pub fn block_count(self) -> usize {
        self.subgraph.map_or(self.graph.by_id.len(), |subgraph| subgraph.bonds().len())
    }

    /// Whether a list of its blocks is no longer than a word for each of the graph's.
    pub fn is_sparse(self) -> bool {
        self.subgraph.is_some() && 2 * self.block_count() <= self.graph.by_id.len()
    }

    /// The length of the mask of its intact bonds.
    #[inline]
    pub fn mask_words(self) -> usize {
        if self.is_sparse() { 2 * self.block_count() } else { self.graph.by_id.len() }
    }

    /// The blocks that a pair goes through when it tests the bonds in this order.
    pub fn blocks_in(self, order: BondOrder) -> u32 {
        (if order == BondOrder::ByList { self.block_count() } else { self.graph.by_id.len() })
            as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaskForm {
    BondList { intact_only: bool },
    BondBits { intact_only: bool },
    FragmentBits,
}

/// No pair needs more words of masks than this: a list of bonds and its length, their bits, and the fragments'.
pub fn max_mask_words(graph: &GraphLayout) -> usize {
    1 + 3 * graph.by_id.len() + graph.fragments.len().div_ceil(32)
}

/// Appends the subgraph to `words`.
pub fn write_mask(words: &mut Vec<u32>, graph: &GraphLayout, subgraph: &Subgraph, form: MaskForm) {
    let bonds = |intact_only: bool| {
        let lanes = move |word: &BondWord| if intact_only { word.intact } else { word.members };
        subgraph.bonds().iter().map(move |word| [word.index, lanes(word)])
    };
    match form {
        MaskForm::BondBits { intact_only } => {
            write_bits(words, graph.bonds.len(), bonds(intact_only))
        }
        MaskForm::FragmentBits => write_fragments(words, subgraph, graph.fragments.len()),
        MaskForm::BondList { intact_only } => _ = append(words, bonds(intact_only)),
    }
}

/// Appends [`MaskForm::FragmentBits`], for a graph of so many fragments.
pub fn write_fragments(words: &mut Vec<u32>, subgraph: &Subgraph, count: usize) {
    write_bits(words, count, subgraph.fragments().iter().map(|word| [word.index, word.members]));
}

fn write_bits(words: &mut Vec<u32>, count: usize, sparse: impl Iterator<Item = [u32; 2]>) {
    let start = words.len();
    words.resize(start + count.div_ceil(32), 0);
    sparse.for_each(|[index, bits]| words[start + index as usize] = bits);
}
