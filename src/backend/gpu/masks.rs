//! What is left of a broken object, in the forms that the shaders read.

use super::layout::append;
use crate::plan::Target;
use crate::scene::{BondWord, Subgraph};

/// The ways in which a subgraph is written into a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MaskForm {
    BondList { intact_only: bool },
    BondBits { intact_only: bool },
    FragmentBits,
}

/// Appends the subgraph to `words`, and returns where it begins.
pub(super) fn write_mask(
    words: &mut Vec<u32>,
    target: &Target,
    subgraph: &Subgraph,
    form: MaskForm,
) -> u32 {
    let bonds = |intact_only: bool| {
        let lanes = move |word: &BondWord| if intact_only { word.intact } else { word.members };
        subgraph.bonds().iter().map(move |word| [word.index, lanes(word)])
    };
    let mut bit_set = |len: usize, sparse: &mut dyn Iterator<Item = [u32; 2]>| {
        let start = words.len();
        words.resize(start + len, 0);
        sparse.for_each(|[index, bits]| words[start + index as usize] = bits);
        start as u32
    };
    match form {
        MaskForm::BondBits { intact_only } => {
            bit_set(target.graph.by_id.len(), &mut bonds(intact_only))
        }
        MaskForm::FragmentBits => bit_set(
            target.graph.fragments.len().div_ceil(32),
            &mut subgraph.fragments().iter().map(|word| [word.index, word.members]),
        ),
        MaskForm::BondList { intact_only } => append(words, bonds(intact_only)),
    }
}
