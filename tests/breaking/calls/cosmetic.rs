//! Rubble and drawing, which follow a world whatever is done to it, and change nothing in it.

use shockfront::{RubbleLanding, RubbleSettings, World};

/// Odd seeds have them, with so small a capacity that pieces fade.
pub fn set_up(world: &mut World, seed: u64) {
    let settings = RubbleSettings::default().with_capacity(40).with_ground(-3.0).with_cell(0.5);
    world.set_rubble((seed % 2 == 1).then_some(settings)).unwrap();
    world.set_cracks_drawn(seed % 4 == 1);
}

/// What a step reports of its rubble.
pub fn report(world: &mut World) -> (Vec<RubbleLanding>, usize, Option<usize>) {
    let (landings, moving) = (world.rubble_landings().unwrap().to_vec(), world.rubble_in_motion());
    assert!(world.poll_rubble());
    (landings, moving.unwrap(), world.rubble_slots().map(|slots| slots.count()))
}

/// The rubble's hash and the heap under a piece. It also holds the drawing's poses to the scene's.
pub fn state(world: &mut World) -> Option<(u64, Option<f32>)> {
    world.rubble_settings()?;
    let poses = world.drawing().unwrap().poses().to_vec();
    for id in world.scene().objects() {
        assert_eq!(poses[id.index()], world.scene().placement(id).unwrap().into());
    }
    let view = world.rubble().unwrap()?;
    let (hash, resting) = (view.hash(), view.pieces().find(|piece| piece.at_rest));
    Some((hash, resting.map(|piece| world.heap_height(piece.position).unwrap())))
}
