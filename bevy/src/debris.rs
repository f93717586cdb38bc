//! Clearing small pieces away.

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::body::{DestructibleBody, PieceOf};
use crate::settings::DestructionSettings;

/// On a small loose piece, which is despawned when its time is up. Remove it to keep the piece.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Debug, Clone, PartialEq)]
pub struct Debris {
    /// Counts down with the physics.
    pub remaining: Duration,
}

/// Whether an entity is a piece that is small and loose enough to be debris.
pub(crate) fn qualifies(world: &World, entity: Entity) -> bool {
    let most = world.resource::<DestructionSettings>().debris_volume;
    let body = world.get::<DestructibleBody>(entity);
    body.is_some_and(|body| {
        body.destructible() != entity && !body.is_anchored() && body.volume < most
    })
}

pub(crate) fn mark(world: &mut World, entity: Entity) {
    if qualifies(world, entity) {
        let remaining = world.resource::<DestructionSettings>().debris_lifetime;
        world.entity_mut(entity).insert_if_new(Debris { remaining });
    }
}

pub(crate) fn clear(
    mut commands: Commands,
    time: Res<Time<Physics>>,
    settings: Res<DestructionSettings>,
    mut debris: Query<(Entity, &mut Debris)>,
    moved: Query<(Entity, &Position, &DestructibleBody), (With<PieceOf>, Changed<Position>)>,
) {
    let mut all = Vec::new();
    for (entity, mut piece) in &mut debris {
        piece.remaining = piece.remaining.saturating_sub(time.delta());
        all.push((piece.remaining, entity));
    }
    let excess = all.len().saturating_sub(settings.max_debris);
    if excess > 0 {
        all.select_nth_unstable(excess - 1);
    }
    let expired =
        all.iter().enumerate().filter(|(rank, entry)| *rank < excess || entry.0.is_zero());
    let fallen =
        moved.iter().filter(|(_, at, body)| at.y < settings.min_height && !body.is_anchored());
    for entity in expired.map(|(_, entry)| entry.1).chain(fallen.map(|entry| entry.0)) {
        commands.entity(entity).try_despawn();
    }
}
