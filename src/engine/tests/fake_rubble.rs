//! The fake device's rubble. Like a real one, it has only the tiles that it is given.

use crate::backend::reference::rubble::PlainMover;
use crate::backend::{RubbleAnswer, RubbleRead, RubbleStage, RubbleWork};
use crate::rubble::grid::Tile;
use crate::rubble::{Field, Tick};

#[derive(Debug, Default)]
pub(super) struct FakeRubble {
    field: Option<Field>,
    tick: Tick,
    pub answer: RubbleAnswer,
}

impl FakeRubble {
    pub(super) fn start(&mut self, work: RubbleWork) {
        let mut field = work.field.or(self.field.as_ref()).unwrap().clone();
        self.field = Some(field.clone());
        match work.stage {
            RubbleStage::Begin(tick) => self.tick = tick.clone(),
            RubbleStage::Resume(tiles) => self.tick.tiles.extend_from_slice(tiles),
            RubbleStage::Idle => {}
        }
        let mut answer = RubbleAnswer::default();
        if !matches!(work.stage, RubbleStage::Idle) {
            let report = field.run(&mut self.tick.clone(), work.shapes, &PlainMover, |key| {
                answer.wanted.push(key);
                Tile::default()
            });
            answer.report = answer.wanted.is_empty().then_some(report);
        }
        if answer.wanted.is_empty() {
            let pieces = field.pieces.iter().take(self.tick.slots).map(|(_, &piece)| piece);
            answer.pieces = (work.read == RubbleRead::Pieces).then(|| pieces.collect());
            self.field = Some(field);
        }
        self.answer = answer;
    }
}
