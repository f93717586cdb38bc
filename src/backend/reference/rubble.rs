//! Rubble written plainly: every piece has its whole turn, one after another.

use crate::math::stamp::next_stamp;
use crate::rubble::{CHUNK, Chunk, Mover, Outcome, PackedRubble, Summary, Surroundings, motion};

pub(crate) struct PlainMover;

impl Mover for PlainMover {
    fn advance(
        &self,
        chunks: &mut [Chunk<PackedRubble>],
        summaries: &mut [Summary],
        Surroundings { tick, shapes, grid, .. }: Surroundings,
    ) -> Outcome {
        summaries.fill(Summary::UNKNOWN);
        let (mut outcome, stamp) = (Outcome::default(), next_stamp());
        for (index, chunk) in chunks.iter_mut().enumerate() {
            for at in 0..CHUNK {
                let (slot, mut piece) = ((index * CHUNK + at) as u32, chunk.items()[at]);
                match motion::advance(&mut piece, tick, shapes, grid) {
                    Ok(impact) => outcome.note(slot, &piece, impact, tick),
                    Err(_) => outcome.deferred.push(slot),
                }
                if piece != chunk.items()[at] {
                    chunk.items_mut(stamp)[at] = piece;
                }
            }
        }
        outcome
    }
}
