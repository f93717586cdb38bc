//! How a save, or another machine, names a destructible.

use bevy::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// In metres: how far from its namesake a destructible may have been spawned.
const MAX_DISTANCE: f32 = 0.5;

/// Names a [`Destructible`](crate::Destructible) in saves and between machines. Spawn the two together.
///
/// Without it, one is known by its model and by where it was first placed, to within half a metre.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[reflect(Component, Debug, Clone, PartialEq)]
pub struct DestructibleId(pub u64);

/// It stays on the entity when that is mended.
#[derive(Component, Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Identity {
    pub key: u64,
    /// The [hash](crate::model::Model::hash) of its model.
    pub model: u64,
    /// Where it was first placed, unless it has a [`DestructibleId`].
    pub home: Option<[f32; 3]>,
}

impl Identity {
    pub fn new(model: u64, placed: Transform, id: Option<DestructibleId>) -> Self {
        let Transform { translation, rotation, scale } = placed;
        let numbers =
            [translation.extend(0.0), rotation.into(), scale.extend(0.0)].map(<[f32; 4]>::from);
        let key = match id {
            Some(DestructibleId(id)) => xxh3_64(&id.to_le_bytes()),
            None => xxh3_64_with_seed(bytemuck::bytes_of(&numbers), model),
        };
        Self { key, model, home: id.is_none().then_some(translation.into()) }
    }
}

/// Pairs keys with the `spare` destructibles that `fit` them and were spawned near their homes, nearest first.
/// Those that it pairs are no longer spare.
pub(crate) fn pair(
    world: &World,
    keys: &[(u64, [f32; 3])],
    spare: &mut Vec<Entity>,
    mut fit: impl FnMut(u64, Entity) -> bool,
) -> Vec<(u64, Entity)> {
    let mut near = Vec::new();
    for &entity in spare.iter() {
        let Some(&Identity { home: Some(at), .. }) = world.get(entity) else { continue };
        let distances = keys.iter().map(|&(key, home)| (Vec3::from(home).distance(at.into()), key));
        near.extend(distances.filter(|it| it.0 <= MAX_DISTANCE).map(|it| (it.0, it.1, entity)));
    }
    near.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut pairs, mut taken) = (std::collections::BTreeMap::new(), Vec::new());
    for (_, key, entity) in near {
        if !pairs.contains_key(&key) && !taken.contains(&entity) && fit(key, entity) {
            pairs.insert(key, entity);
            taken.push(entity);
        }
    }
    spare.retain(|entity| !taken.contains(entity));
    pairs.into_iter().collect()
}
