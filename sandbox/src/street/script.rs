//! The attack that plays out on each level.

use anyhow::Result;
use rapier3d::prelude::Vector;
use rapier3d::prelude::glamx::vec3;

use super::{BUILDING, GANTRY, Level, Street, TERRACE};
use crate::game::Game;

/// Where a blast goes off by each line of a building's columns, along x and along z.
const LINES: [f32; 3] = [3.5, 0.5, -3.5];
/// The steps from one such blast to the next.
const PAUSE: u64 = 6;
/// The steps from the attack on one building of the terrace to that on the next.
const STAGGER: u64 = 75;

impl Street {
    /// Steps the game, with whatever the script has for this frame.
    pub fn step(&mut self) -> Result<()> {
        let (frame, game) = (self.game.world.frame(), &mut self.game);
        match (self.level, frame) {
            (Level::Yard, _) => attack_yard(game, frame),
            (Level::Terrace, 30..) => _ = demolish_terrace(game, frame - 30),
            (Level::Terrace, _) => {}
        }
        game.step()
    }
}

fn attack_yard(game: &mut Game, frame: u64) {
    match frame {
        24 => game.blast(vec3(-7.6, 1.3, -3.7), 2.5),
        78 => game.shoot(vec3(-1.0, 1.8, 16.0), vec3(0.6, 2.0, -2.6)),
        132 => game.slash(vec3(-3.4, 2.2, -2.6), vec3(1.5, 0.35, -0.6), vec3(1.6, -0.5, 3.6)),
        180 => game.blast(vec3(0.1, 0.2, 4.6), 3.0),
        240 => game.blast(GANTRY + vec3(-0.6, 4.15, 0.0), 1.4),
        // The back row is left to fail under the weight.
        300.. => blast_columns(game, BUILDING, frame - 300, 2),
        _ => {}
    }
}

/// Shoots out each ground floor in turn. Call it before each step, counting from 0, until it says
/// that it is done.
pub fn demolish_terrace(game: &mut Game, step: u64) -> bool {
    for (start, (at, _)) in (0..=step).step_by(STAGGER as usize).zip(TERRACE) {
        blast_columns(game, at, step - start, LINES.len());
    }
    step >= STAGGER * TERRACE.len() as u64
}

/// A blast by each column of this many rows of a building, from the street's side to the back.
pub(super) fn blast_columns(game: &mut Game, building: Vector, step: u64, rows: usize) {
    let blast = (step / PAUSE) as usize;
    let (row, column) = (blast / LINES.len(), blast % LINES.len());
    if step.is_multiple_of(PAUSE) && row < rows {
        game.blast(building + vec3(LINES[column], 1.2, LINES[row]), 2.8);
    }
}
