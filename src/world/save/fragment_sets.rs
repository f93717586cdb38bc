//! How a part of a graph is spelt: as the words of its masks that are not zero.

use std::collections::BTreeMap;

use super::bytes::{Reader, Writer, corrupt};
use crate::error::require_id;
use crate::graph::{SpareSubgraphs, Word};
use crate::islands::SubgraphBuilder;
use crate::scene::FragmentSet;
use crate::{Graph, Result};

/// Whether an object has broken, and if so its fragments and broken bonds as (word index, bits).
pub(in crate::world) fn write(out: &mut Writer, fragment_set: &FragmentSet) {
    out.put(!matches!(fragment_set, FragmentSet::Whole));
    match fragment_set {
        FragmentSet::Whole => {}
        FragmentSet::Fragment(only) => {
            out.list(&[(only / 32, 1_u32 << (only % 32))]);
            out.list::<(u32, u32)>(&[]);
        }
        FragmentSet::Subgraph(subgraph) => {
            nonzero_words(out, subgraph.fragments().iter().map(|word| (word.index, word.members)));
            nonzero_words(
                out,
                subgraph.bonds().iter().map(|word| (word.index, word.members & !word.intact)),
            );
        }
    }
}

pub(super) fn nonzero_words(out: &mut Writer, words: impl Iterator<Item = (u32, u32)> + Clone) {
    let words = words.filter(|&(_, bits)| bits != 0);
    out.put(words.clone().count() as u32);
    words.for_each(|word| out.put(word));
}

/// The buffers for reading fragment sets.
#[derive(Default)]
pub(super) struct FragmentSets {
    builder: SubgraphBuilder,
    spares: SpareSubgraphs,
}

impl FragmentSets {
    pub(super) fn read(&mut self, input: &mut Reader, graph: &Graph) -> Result<FragmentSet> {
        if !input.take::<bool>()? {
            return Ok(FragmentSet::Whole);
        }
        let fragments = ids(input, "fragment", graph.fragments().len())?;
        let broken: BTreeMap<u32, u32> = input.take::<Vec<_>>()?.into_iter().collect();
        let intact = |index| !broken.get(&index).copied().unwrap_or(0);
        Ok(self.builder.build(&graph.layout, &fragments, intact, &self.spares))
    }
}

/// Ascending ids below `count`, from a list of (word index, bits).
pub(super) fn ids(input: &mut Reader, kind: &str, count: usize) -> Result<Vec<u32>> {
    let words: Vec<(u32, u32)> = input.take()?;
    let in_range = words.last().is_none_or(|&(last, _)| (last as usize) < count.div_ceil(32));
    if !in_range || !words.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(corrupt(&format!("an object's {kind}s are out of order or out of range")));
    }
    let ids: Vec<u32> =
        words.iter().flat_map(|&(index, members)| Word { index, members }.ids()).collect();
    ids.last().map_or(Ok(()), |&last| require_id(kind, last, count))?;
    Ok(ids)
}
