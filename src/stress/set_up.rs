//! Builds a model stage by stage, so that a large one can be spread over several steps.

use std::sync::Arc;

use super::draft::Draft;
use super::parts::Parts;
use super::{Evening, Kernels, Model, Structure};
use crate::Unsolved;

/// Work is counted in passes over a structure's bonds, and an iteration is one. Building a model and
/// its patch takes about as long as this many. A solve is charged for both, whatever is cached.
pub(crate) const MODEL_PASSES: u32 = 14;
/// With one more, to put the loads on the model.
pub(crate) const SET_UP_PASSES: u32 = MODEL_PASSES + 1;
/// The stages that work the springs out.
const SPRING_STAGES: u32 = 4;

#[derive(Debug, Default)]
pub(super) enum SetUp {
    #[default]
    NotBegun,
    Listed(Parts),
    /// With the stages that it has had.
    Drafting(Box<Draft>, u32),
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
            Self::Listed(_) => Some(2),
            Self::Drafting(_, stages) => Some(3 + stages),
            Self::Coarsening(model) => Some(MODEL_PASSES.min(9 + model.hierarchy.stages_done())),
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
            Self::Listed(parts) => Self::Drafting(Box::new(Draft::new(parts, evening)?), 0),
            Self::Drafting(draft, SPRING_STAGES) => {
                Self::Coarsening(Box::new(draft.into_model(structure.subgraph.is_none())))
            }
            Self::Drafting(mut draft, stages) => {
                draft.add_springs(evening, stages + 1, SPRING_STAGES);
                Self::Drafting(draft, stages + 1)
            }
            Self::Coarsening(mut model) => match model.hierarchy.advance(kernels, &model.springs) {
                true => Self::Ended(Ok(model.into())),
                false => Self::Coarsening(model),
            },
            Self::Ended(_) => self,
        })
    }
}
