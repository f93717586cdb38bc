//! What is left of a broken object, in the forms that the shaders read.

use super::layout::append;
use crate::graph::Baked;
use crate::graph::{BondWord, Subgraph};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MaskForm {
    BondList { intact_only: bool },
    BondBits { intact_only: bool },
    FragmentBits,
}

/// No pair needs more words of masks than this: a list of bonds, their bits, and the fragments'.
pub(super) fn most_mask_words(graph: &Baked) -> usize {
    3 * graph.by_id.len() + graph.fragments.len().div_ceil(32)
}

/// Appends the subgraph to `words`.
pub(super) fn write_mask(words: &mut Vec<u32>, graph: &Baked, subgraph: &Subgraph, form: MaskForm) {
    let bonds = |intact_only: bool| {
        let lanes = move |word: &BondWord| if intact_only { word.intact } else { word.members };
        subgraph.bonds().iter().map(move |word| [word.index, lanes(word)])
    };
    let mut bit_set = |len: usize, sparse: &mut dyn Iterator<Item = [u32; 2]>| {
        let start = words.len();
        words.resize(start + len, 0);
        sparse.for_each(|[index, bits]| words[start + index as usize] = bits);
    };
    match form {
        MaskForm::BondBits { intact_only } => bit_set(graph.by_id.len(), &mut bonds(intact_only)),
        MaskForm::FragmentBits => bit_set(
            graph.fragments.len().div_ceil(32),
            &mut subgraph.fragments().iter().map(|word| [word.index, word.members]),
        ),
        MaskForm::BondList { intact_only } => _ = append(words, bonds(intact_only)),
    }
}
