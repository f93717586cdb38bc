//! Takes the loose islands out of one object. Objects do not affect each other here, so threads can
//! share them out.

use std::ops::Range;
use std::sync::Arc;

use super::state::State;
use crate::damage::sums::Breaks;
use crate::islands::editor::SubgraphEditor;
use crate::islands::search::{Search, Subject};
use crate::math::random::Random;
use crate::math::vector::per_axis;
use crate::scene::Subgraph;
use crate::{Island, ObjectId, Piece, Result};

/// 1 / √3, rounded down: three components this large make a length of 1.
const BURST_COMPONENT: f32 = 0.577;

/// An object that has just lost bonds.
#[derive(Debug)]
pub(super) struct SplitTask {
    pub object: ObjectId,
    /// Out of the scene for the time being.
    pub subgraph: Arc<Subgraph>,
    /// Its runs in the frame's breaks.
    pub runs: Range<usize>,
    pub seed: u32,
    /// What came off. None has an object yet.
    pub pieces: Vec<Piece>,
    /// The parts of those of `pieces` that have several fragments, in the same order.
    pub parts: Vec<Arc<Subgraph>>,
}

/// One thread's scratch memory.
#[derive(Debug, Default)]
#[repr(align(128))] // Threads must not share a cache line.
pub(super) struct SplitScratch {
    search: Search,
    carver: SubgraphEditor,
}

impl SplitScratch {
    pub(super) fn divide(
        &mut self,
        state: &State,
        fresh: &Breaks,
        parting: &mut SplitTask,
    ) -> Result<()> {
        let Self { search, carver } = self;
        let id = parting.object;
        let (graph, anchors, density) =
            (state.graph_of(id)?, state.anchors_of(id)?, state.density_of(id)?);
        let subgraph = Arc::make_mut(&mut parting.subgraph);
        carver.open(&graph.baked, subgraph);
        let broken =
            fresh.runs[parting.runs.clone()].iter().flat_map(|(_, run)| &fresh.bonds[run.clone()]);
        search.run(
            Subject { graph: &graph.baked, subgraph, intact: &carver.intact, anchors },
            broken.copied(),
        );

        parting.pieces.reserve_exact(search.loose.len());
        for island in &search.loose {
            let fragments = &search.fragments[island.fragments.clone()];
            if fragments.len() > 1 {
                parting.parts.push(Arc::new(carver.part_of(&graph.baked, fragments)));
            }
            carver.remove(&graph.baked, subgraph, fragments);
            let mut random = Random::new(u64::from(parting.seed) << 32 | u64::from(fragments[0]));
            let most = if island.anchored { 0.0 } else { BURST_COMPONENT };
            parting.pieces.push(Piece {
                object: None,
                island: Island::new(graph, fragments, island.anchored, density),
                burst_velocity: per_axis(|_| random.between(-most, most)),
            });
        }
        carver.close(subgraph);
        Ok(())
    }
}
