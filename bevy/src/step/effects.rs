//! What a step did that its packet does not say. A server sends these along, so that its clients have the same messages.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use shockfront::{Material, ObjectId, RayHit, Region, ShotPath};

use super::follow::entities_of;
use crate::body::DestructibleBody;
use crate::cover::CoverObjects;
use crate::destruction::Destruction;
use crate::instance::Instance;
use crate::messages::{CoverHit, Creak, HardContact, ShotHit, ShotTraced};
use crate::net::Id;
use crate::settings::DestructionSettings;
use crate::weapons::Weapon;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Effect {
    Creak {
        object: Id,
        utilisation: f32,
    },
    Impact {
        objects: [Option<Id>; 2],
        /// The ordinary rigid bodies.
        #[serde(skip)]
        bodies: [Option<Entity>; 2],
        material_ids: [Option<u32>; 2],
        position: [f32; 3],
        speed: f32,
        energy: f32,
        broke_through: bool,
    },
    Shot {
        ends: [[f32; 3]; 2],
        stop: Option<[f32; 3]>,
        entries: Vec<Entry>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    object: Id,
    fragment: u32,
    position: [f32; 3],
    normal: [f32; 3],
    /// A client looks it up, as it has yet to apply the step.
    #[serde(skip)]
    material: Option<Material>,
}

/// The impacts that the step in flight is dealing.
#[derive(Resource, Default)]
pub(crate) struct Effects(pub Vec<Effect>);

/// All those of the step that has just ended.
pub(super) fn take(world: &mut World, weapons: &[Weapon]) -> Vec<Effect> {
    let mut effects = std::mem::take(&mut world.resource_mut::<Effects>().0);
    let least = world.resource::<DestructionSettings>().creak_utilisation;
    let changes = world.resource::<Destruction>().changes();
    effects.extend(changes.solved().iter().filter_map(|&(object, utilisation)| {
        let utilisation = utilisation.ok().filter(|&utilisation| utilisation >= least)?;
        Some(Effect::Creak { object: object.into(), utilisation })
    }));
    let entry = |&RayHit { object, fragment, point, normal, material, .. }: &RayHit| Entry {
        object: object.into(),
        fragment,
        position: point,
        normal,
        material: Some(material),
    };
    effects.extend(changes.shots().iter().filter_map(|path: &ShotPath| {
        let weapon = weapons.get(path.query).filter(|weapon| weapon.is_games)?;
        let Region::Shot { a, b } = weapon.query.region else { return None };
        let entries = path.entries.iter().map(entry).collect();
        Some(Effect::Shot { ends: [a, b], stop: path.stop.map(|hit| hit.point), entries })
    }));
    effects
}

impl Effect {
    /// Writes its message. The entities must be as they were before the step.
    pub fn write(&self, world: &mut World) -> Option<()> {
        match *self {
            Self::Creak { object, utilisation } => {
                world.write_message(creak(world, object.into(), utilisation)?);
            }
            Self::Impact {
                objects,
                bodies,
                material_ids,
                position,
                speed,
                energy,
                broke_through,
            } => {
                let entity = |id: Id| world.resource::<Destruction>().entity(id.into());
                let bodies = [0, 1].map(|side| objects[side].and_then(entity).or(bodies[side]));
                let position = position.into();
                let contact =
                    HardContact { bodies, material_ids, position, speed, energy, broke_through };
                world.write_message(contact);
            }
            Self::Shot { ends, stop, ref entries } => {
                let ([from, to], stop) = (ends.map(Vec3::from), stop.map(Vec3::from));
                let mut shot =
                    ShotTraced { from, to, entries: Vec::new(), cover: Vec::new(), stop };
                entries.iter().for_each(|entry| entry.add_to(world, &mut shot));
                world.write_message(shot);
            }
        }
        Some(())
    }
}

fn creak(world: &World, object: ObjectId, utilisation: f32) -> Option<Creak> {
    let (body, destructible) = entities_of(world, object)?;
    let (destruction, held) =
        (world.resource::<Destruction>(), world.get::<DestructibleBody>(body)?);
    let (center, model) =
        (held.contents.center_of_mass, &world.get::<Instance>(destructible)?.model);
    let (fragment, _) = model.levels[held.level].nearest(held.fragments(), center.into())?;
    let position = destruction.scene().placement(object).ok()?.to_world(center).into();
    let material = destruction.fragment_material(object, fragment).ok()?;
    Some(Creak { destructible, body, position, utilisation, material })
}

impl Entry {
    fn add_to(&self, world: &World, shot: &mut ShotTraced) {
        let (object, fragment) = (ObjectId::from(self.object), self.fragment);
        let (position, normal) = (self.position.into(), self.normal.into());
        let looked_up = || world.resource::<Destruction>().fragment_material(object, fragment).ok();
        let material = self.material.or_else(looked_up).unwrap_or_default();
        match entities_of(world, object) {
            Some((body, destructible)) => {
                shot.entries.push(ShotHit {
                    destructible,
                    body,
                    fragment,
                    position,
                    normal,
                    material,
                });
            }
            None => {
                let collider = world.resource::<CoverObjects>().collider(object);
                shot.cover.push(CoverHit { collider, position, normal, material_id: material.id });
            }
        }
    }
}
