//! The library's step: submitted after each physics step, and followed by the entities before the next.

mod contacts;
mod effects;
mod follow;
mod placements;
mod submit;

use std::collections::BTreeSet;

use bevy::prelude::*;
pub(crate) use contacts::{Velocities, note_velocities, physics_has_stepped, resolve_contacts};
pub(crate) use effects::{Effect, Effects};
pub(crate) use follow::follow;
pub(crate) use placements::{carry_anchored_pieces, follow_gravity, follow_time, move_objects};
pub(crate) use submit::{poll, submit};

use crate::destruction::Destruction;
use crate::error::logged;
use crate::{body, instance, net, save};

pub(crate) fn collect(world: &mut World) {
    finish(world);
    let destruction = world.resource::<Destruction>();
    let gone = destruction.entities.iter().filter(|&(&id, _)| !destruction.scene().contains(id));
    let gone: BTreeSet<_> = gone.map(|(&object, &entity)| (object, entity)).collect();
    for (_, entity) in gone {
        body::remove(world, entity);
    }
    instance::remove_abandoned(world);
}

/// Ends the step in flight, if there is one.
pub(crate) fn finish(world: &mut World) {
    let mut destruction = world.resource_mut::<Destruction>();
    match (destruction.submitted.take(), destruction.has_step_in_flight()) {
        (weapons, true) => {
            if let Err(error) = destruction.finish_step() {
                world.write_message(logged(None, error));
                return;
            }
            let weapons = weapons.unwrap_or_default();
            let effects = effects::take(world, &weapons);
            net::send_step(world, &effects);
            effects.iter().for_each(|effect| _ = effect.write(world));
            follow(world, &weapons);
        }
        // The game has restored or loaded the library's world by itself, which gave the step up.
        (Some(_), false) => save::adopt_as_it_is(world),
        (None, false) => {}
    }
}
