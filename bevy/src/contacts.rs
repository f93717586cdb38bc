//! Avian's contacts, as damage and as loads.

use avian3d::prelude::*;
use bevy::prelude::*;
use shockfront::{Force, ObjectId};

use crate::body::DestructibleBody;
use crate::destruction::Destruction;
use crate::error::{DestructionError, logged};
use crate::settings::DestructionSettings;

/// Avian adds each substep's impulse to its total twice: once when it solves, and once when it relaxes.
const TRUE_IMPULSE: f32 = 0.5;

/// A spread through each body that the physics step stopped hard. Speed decides, since a heavy body at rest
/// has a large impulse too.
pub(crate) fn deal_impacts(
    mut destruction: ResMut<Destruction>,
    contacts: Res<ContactGraph>,
    settings: Res<DestructionSettings>,
    bodies: Query<&DestructibleBody>,
) {
    for pair in contacts.iter_active_touching() {
        let points = pair.manifolds.iter().flat_map(|manifold| &manifold.points);
        let pushed = points.filter(|point| point.normal_impulse > 0.0);
        let Some(fastest) = pushed.min_by(|a, b| a.normal_speed.total_cmp(&b.normal_speed)) else {
            continue;
        };
        let speed = -fastest.normal_speed;
        if speed < settings.impact_speed {
            continue;
        }
        let energy = TRUE_IMPULSE * pair.total_normal_impulse_magnitude() * speed / 2.0;
        let damage = settings.impact_damage * energy.sqrt();
        let reach = (settings.impact_reach * energy.cbrt()).min(settings.max_impact_reach);
        for body in bodies.iter_many([pair.collider1, pair.collider2]) {
            if body.fragments().len() > 1 && destruction.scene().contains(body.object()) {
                let spread =
                    shockfront::Query::spread(body.object(), fastest.point, reach / 4.0, reach);
                destruction.impacts.push(spread.stop_at_broken().with_damage(damage));
            }
        }
    }
}

/// Hands heavy contacts to the stress solver, without their friction. A sleeping body still weighs.
pub(crate) fn apply_loads(
    mut destruction: ResMut<Destruction>,
    contacts: Res<ContactGraph>,
    settings: Res<DestructionSettings>,
    time: Res<Time<Physics>>,
    bodies: Query<(&DestructibleBody, &Collider, &Position, &Rotation)>,
    mut errors: MessageWriter<DestructionError>,
) {
    if destruction.gravity().is_none() {
        return;
    }
    let to_force = TRUE_IMPULSE / time.delta_secs();
    let pairs = contacts.iter_active_touching().chain(contacts.iter_sleeping_touching());
    let is_heavy =
        |pair: &&ContactPair| pair.total_normal_impulse_magnitude() * to_force >= settings.min_load;
    for pair in pairs.filter(is_heavy) {
        for (entity, sign) in [(pair.collider1, -1.0), (pair.collider2, 1.0)] {
            let Ok((body, collider, position, rotation)) = bodies.get(entity) else { continue };
            if !destruction.scene().contains(body.object()) {
                continue;
            }
            let points = pair.manifolds.iter().flat_map(|manifold| {
                let pushed = manifold.points.iter().filter(|point| point.normal_impulse > 0.0);
                pushed.map(|point| (point.point, manifold.normal * point.normal_impulse))
            });
            for (point, impulse) in points {
                let local = rotation.0.inverse() * (point - position.0);
                let Some(fragment) = body.fragment_at(collider, local) else { continue };
                let force = impulse * sign * to_force;
                if let Err(error) = load(&mut destruction, body, fragment, point, force) {
                    errors.write(logged(Some(entity), error));
                }
            }
        }
    }
}

fn load(
    world: &mut shockfront::World,
    body: &DestructibleBody,
    fragment: u32,
    point: Vec3,
    force: Vec3,
) -> shockfront::Result<()> {
    let object = body.object();
    if body.fragments().len() > 1 {
        world.apply_force(object, Force::at(point, force).on_fragment(fragment))?;
    }
    // A load breaks only bonds, so without this one loose brick could prop up a building.
    if force.length() > crushing_force(world, object, fragment)? {
        world.remove_fragment(object, fragment)?;
    }
    Ok(())
}

fn crushing_force(
    world: &shockfront::World,
    object: ObjectId,
    fragment: u32,
) -> shockfront::Result<f32> {
    let (scene, strength) = (world.scene(), world.fragment_material(object, fragment)?.compression);
    let (graph, scale) = (scene.graph(scene.graph_of(object)?)?, scene.placement(object)?.scale);
    let area = graph.volumes().map(|all| (all[fragment as usize].cbrt() * scale).powi(2));
    Ok(strength.zip(area).map_or(f32::INFINITY, |(strength, area)| strength * area))
}

/// While the physics is paused its contacts are stale.
pub(crate) fn physics_has_stepped(time: Option<Res<Time<Physics>>>) -> bool {
    time.is_some_and(|time| !time.delta().is_zero())
}
