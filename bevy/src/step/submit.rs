//! Starts the step, which runs while the game updates and renders.

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::cover::CoverObjects;
use crate::destructible::Destructible;
use crate::destruction::Destruction;
use crate::error::{DestructionError, logged};
use crate::receivers::Receivers;
use crate::register::Waiting;
use crate::weapons::{Blast, Damage, Shot, Weapon};

pub(crate) fn submit(
    destruction: ResMut<Destruction>,
    (mut blasts, mut shots, mut others): (
        MessageReader<Blast>,
        MessageReader<Shot>,
        MessageReader<Damage>,
    ),
    (cover, time): (Res<CoverObjects>, Res<Time<Physics>>),
    mut receivers: Receivers,
    mut waiting: Query<(&mut Waiting, &Destructible)>,
    mut errors: MessageWriter<DestructionError>,
) {
    let Destruction { world, queries: plugins, submitted, .. } = destruction.into_inner();
    let weapon = |query, dealer| Weapon { query, dealer, is_games: true };
    let mut weapons = Vec::from_iter(blasts.read().map(|&it| weapon(it.into(), it.dealer)));
    weapons.extend(shots.read().map(|&it| weapon(it.into(), it.dealer)));
    weapons.extend(others.read().map(|damage| weapon(damage.0, None)));
    // While the physics is paused, so are rubble and collapses.
    if weapons.is_empty() && plugins.is_empty() && time.delta().is_zero() {
        return;
    }
    let clear = |weapon: &Weapon| cover.clear_of_shooter(world, weapon.query);
    let mut queries = Vec::from_iter(weapons.iter().map(clear));
    receivers.expose(world, &cover, &weapons, &queries);
    queries.extend(plugins.iter().map(|weapon| weapon.query));
    weapons.append(plugins);

    let mut refuse = |error| _ = errors.write(logged(None, error));
    if world.submit_step(&queries).is_err() {
        // One bad query fails the whole batch, so it is sought out and the rest are kept.
        let all = weapons.into_iter().zip(queries);
        (weapons, queries) =
            all.filter(|it| world.evaluate(&[it.1]).map_err(&mut refuse).is_ok()).unzip();
        if let Err(error) = world.submit_step(&queries) {
            return refuse(error);
        }
    }
    for (mut waiting, destructible) in &mut waiting {
        if destructible.source().is_some_and(|source| source.is_in_memory()) {
            waiting.miss(&weapons);
        }
    }
    *submitted = Some(weapons);
}

/// A step on a GPU needs a call to go on to its work on the host.
pub(crate) fn poll(mut destruction: ResMut<Destruction>) {
    if destruction.has_step_in_flight() {
        destruction.poll_step();
    }
}
