//! The finer fragments that take a crushed fragment's place.

use std::ops::Range;
use std::sync::Arc;

use super::Graph;
use crate::error::require_id;
use crate::limits::require_within;
use crate::{Error, Result};

#[derive(Debug, PartialEq)]
pub(super) struct Finer {
    graph: Graph,
    /// By fragment of `graph`, the coarser fragment that it is part of. Ascending.
    parents: Vec<u32>,
}

impl Graph {
    /// The most levels of fragments in a graph, counting its own.
    pub const MAX_LEVELS: usize = 8;

    /// Gives fragments finer ones, which take their place when they are crushed, or are hit hard when
    /// alone. Fragment `i` of `finer` is part of fragment `parents[i]` of this graph, in the same space.
    /// It has that fragment's material where it sets none, and may have finer fragments in turn.
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Graph, Placement, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let halves = Graph::new([[-0.25, 0.0, 0.0], [0.25, 0.0, 0.0]], [])?;
    /// let rock = world.add_graph(Graph::new([[0.0; 3]], [])?.with_finer(halves, [0, 0])?)?;
    /// let rock = world.add_object(rock, Placement::IDENTITY)?;
    /// world.crush_fragment(rock, 0)?;
    /// assert_eq!(world.step(&[])?.pieces().len(), 2);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// `finer` has bonds or anchors, there is not one parent for each of its fragments, the parents do
    /// not ascend or do not exist, or there would be over [`Self::MAX_LEVELS`].
    pub fn with_finer(self, finer: Self, parents: impl Into<Vec<u32>>) -> Result<Self> {
        let finer = Finer { graph: finer, parents: parents.into() };
        finer.validate(self.fragments().len()).map_err(|error| error.within("finer"))?;
        Ok(Self { finer: (!finer.parents.is_empty()).then(|| Arc::new(finer)), ..self })
    }

    /// The graph of all its fragments' [finer fragments](Self::with_finer), if any has them.
    pub fn finer(&self) -> Option<&Self> {
        Some(&self.finer.as_ref()?.graph)
    }

    /// The ids in [`Self::finer`] of one fragment's finer fragments.
    pub fn finer_fragments(&self, fragment: u32) -> Range<u32> {
        let parents = self.finer_parents();
        let start = parents.partition_point(|&parent| parent < fragment);
        start as u32..parents.partition_point(|&parent| parent <= fragment) as u32
    }

    /// For each fragment of [`Self::finer`], the fragment that it is part of.
    pub fn finer_parents(&self) -> &[u32] {
        self.finer.as_ref().map_or(&[], |finer| &finer.parents)
    }

    /// The graph, and then each finer one.
    pub(crate) fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |graph| graph.finer())
    }
}

impl Finer {
    fn validate(&self, coarser_fragments: usize) -> Result<()> {
        let Self { graph, parents } = self;
        require_within("levels", graph.levels().count() + 1, Graph::MAX_LEVELS)?;
        graph.require_one_each("parents", parents.len())?;
        if !(graph.bonds().is_empty() && graph.anchors().is_empty()) {
            let cause = "its fragments all come loose at once, so it can have no bonds or anchors";
            return Err(Error::invalid("graph", cause));
        }
        if !parents.is_sorted() {
            return Err(Error::invalid("parents", "they do not ascend"));
        }
        parents.last().map_or(Ok(()), |&last| require_id("fragment", last, coarser_fragments))
    }
}
