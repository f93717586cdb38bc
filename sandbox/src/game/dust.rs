//! A puff for each crushed fragment, which is only drawn.

use rapier3d::prelude::*;
use shockfront::World;

/// Where a fragment was crushed.
pub struct Dust {
    pub center: Vector,
    /// In steps.
    pub age: u32,
}

impl Dust {
    pub const LIFE: u32 = 24;
}

/// Ages the puffs, and adds those of the last step.
pub(super) fn follow(puffs: &mut Vec<Dust>, world: &World) {
    puffs.iter_mut().for_each(|dust| dust.age += 1);
    puffs.retain(|dust| dust.age < Dust::LIFE);
    let removed = world.changes().removed_fragments().iter();
    puffs.extend(removed.map(|fragment| Dust { center: fragment.position.into(), age: 0 }));
}
