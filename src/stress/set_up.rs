//! Builds a model stage by stage, so that a large one can be spread over several steps.

use std::sync::Arc;

use fearless_simd::Level;

use super::bridges::Forest;
use super::hierarchy::Coarsening;
use super::parts::{Member, Parts};
use super::{Evening, Model, Structure};
use crate::Unsolved;

/// Work is counted in passes over a structure's bonds, and an iteration is one. Building a model
/// takes about as long as this many.
pub(crate) const MODEL_PASSES: u32 = 14;
/// With one more, to put the loads on the model.
pub(crate) const SET_UP_PASSES: u32 = MODEL_PASSES + 1;

#[derive(Debug, Default)]
pub(super) enum SetUp {
    #[default]
    NotBegun,
    Listed(Parts),
    Searched(Parts, Forest),
    /// The model lacks only its hierarchy.
    Coarsening(Box<(Model, Coarsening)>),
    Ended(Result<Arc<Model>, Unsolved>),
}

impl SetUp {
    /// Runs the stages that so many passes in all pay for.
    pub(super) fn advance(
        &mut self,
        structure: &Structure,
        evening: Evening,
        simd: Level,
        passes: u32,
    ) {
        while self.next_stage_ends_at().is_some_and(|end| end <= passes) {
            let next = std::mem::take(self).next(structure, evening, simd);
            *self = next.unwrap_or_else(|reason| Self::Ended(Err(reason)));
        }
    }

    pub(super) fn model(&self) -> Option<Result<Arc<Model>, Unsolved>> {
        if let Self::Ended(model) = self { Some(model.clone()) } else { None }
    }

    fn next_stage_ends_at(&self) -> Option<u32> {
        match self {
            Self::NotBegun => Some(2),
            Self::Listed(_) => Some(4),
            Self::Searched(..) => Some(7),
            Self::Coarsening(both) => Some(MODEL_PASSES.min(9 + 2 * both.1.stages_done())),
            Self::Ended(_) => None,
        }
    }

    fn next(self, structure: &Structure, evening: Evening, simd: Level) -> Result<Self, Unsolved> {
        Ok(match self {
            Self::NotBegun => Self::Listed(structure.parts()?),
            Self::Listed(parts) => {
                let forest = Forest::new(&parts.fragments, &parts.members);
                if structure.intact_bonds() == structure.graph.bonds().len() {
                    require_areas(&parts, &forest)?;
                }
                Self::Searched(parts, forest)
            }
            Self::Searched(parts, forest) => {
                let (model, network) = Model::without_hierarchy(parts, forest, evening)?;
                Self::Coarsening(Box::new((model, Coarsening::new(network))))
            }
            Self::Coarsening(mut both) => match both.1.advance(simd, &both.0.springs.blocks) {
                Some(hierarchy) => Self::Ended(Ok(Arc::new(Model { hierarchy, ..both.0 }))),
                None => Self::Coarsening(both),
            },
            Self::Ended(_) => self,
        })
    }
}

/// Refuses a structure that hangs together only by bonds with no area. An author who left areas
/// out should get an error, and not a collapse.
fn require_areas(parts: &Parts, forest: &Forest) -> Result<(), Unsolved> {
    let (fragments, all) = (&parts.fragments, &parts.members);
    if all.iter().all(|member| member.area > 0.0) {
        return Ok(());
    }
    let real: Vec<_> = all.iter().filter(|member| member.area > 0.0).copied().collect();
    let without = Forest::new(fragments, &real);
    if without.free.len() == forest.free.len() {
        return Ok(());
    }
    let mut islands = vec![0; fragments.len()];
    for (island, positions) in (1..).zip(&without.free) {
        positions.clone().for_each(|at| islands[without.order[at as usize] as usize] = island);
    }
    let joins =
        |member: &&Member| islands[member.ends[0] as usize] != islands[member.ends[1] as usize];
    all.iter().find(joins).map_or(Ok(()), |member| Err(Unsolved::ZeroArea(member.id)))
}
