//! Builds a model stage by stage, so that a large one can be spread over several steps.

use std::sync::Arc;

use super::parts::Parts;
use super::{Evening, Kernels, Model, Structure};
use crate::Unsolved;

/// Work is counted in passes over a structure's bonds, and an iteration is one. Building a model and
/// its patch takes about as long as this many. A solve is charged for both, whatever is cached.
pub(crate) const MODEL_PASSES: u32 = 14;
/// With one more, to put the loads on the model.
pub(crate) const SET_UP_PASSES: u32 = MODEL_PASSES + 1;

#[derive(Debug, Default)]
pub(super) enum SetUp {
    #[default]
    NotBegun,
    Listed(Parts),
    /// The model lacks some of its hierarchy.
    Coarsening(Box<Model>),
    Ended(Result<Arc<Model>, Unsolved>),
}

impl SetUp {
    /// Runs the stages that so many passes in all pay for.
    pub(super) fn advance(
        &mut self,
        structure: &Structure,
        evening: Evening,
        kernels: &dyn Kernels,
        passes: u32,
    ) {
        while self.next_stage_ends_at().is_some_and(|end| end <= passes) {
            let next = std::mem::take(self).next(structure, evening, kernels);
            *self = next.unwrap_or_else(|reason| Self::Ended(Err(reason)));
        }
    }

    pub(super) fn model(&self) -> Option<Result<Arc<Model>, Unsolved>> {
        if let Self::Ended(model) = self { Some(model.clone()) } else { None }
    }

    fn next_stage_ends_at(&self) -> Option<u32> {
        match self {
            Self::NotBegun => Some(1),
            Self::Listed(_) => Some(5),
            Self::Coarsening(model) => {
                Some(MODEL_PASSES.min(8 + 2 * model.hierarchy.stages_done()))
            }
            Self::Ended(_) => None,
        }
    }

    fn next(
        self,
        structure: &Structure,
        evening: Evening,
        kernels: &dyn Kernels,
    ) -> Result<Self, Unsolved> {
        Ok(match self {
            Self::NotBegun => Self::Listed(structure.parts()?),
            Self::Listed(parts) => {
                let graph_bonds =
                    if structure.subgraph.is_none() { parts.members.len() } else { 0 };
                Self::Coarsening(Box::new(Model::new(&parts, evening, graph_bonds)?))
            }
            Self::Coarsening(mut model) => match model.hierarchy.advance(kernels, &model.springs) {
                true => Self::Ended(Ok(model.into())),
                false => Self::Coarsening(model),
            },
            Self::Ended(_) => self,
        })
    }
}
