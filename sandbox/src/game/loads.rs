//! Contacts as loads on the fragments that they touch.

use anyhow::Result;
use rapier3d::prelude::*;
use shockfront::{Force, ObjectId, World};

use super::STEP;
use super::bodies::{Bodies, object_of};

/// In newtons. Each change of load is a new solve, which light rubble is not worth.
const MIN_FORCE: f32 = 20_000.0;

/// Hands the last physics step's contact forces to the world's next step. Friction is left out.
pub(super) fn report(world: &mut World, bodies: &Bodies, physics: &PhysicsWorld) -> Result<()> {
    for pair in physics.contact_pairs() {
        let owners = [pair.collider1, pair.collider2]
            .map(|id| physics.bodies.get(physics.colliders.get(id)?.parent()?));
        let [Some(a), Some(b)] = owners else { continue };
        for manifold in pair.solver_manifolds() {
            let points = manifold.points.iter();
            for contact in points.filter(|contact| contact.data.impulse > MIN_FORCE * STEP) {
                let Some([of_a, of_b]) = parts_at(pair, contact.local_p1) else { continue };
                let point = a.position().transform_point(contact.local_p1);
                let force = manifold.data.normal * contact.data.impulse / STEP;
                for (body, part, force) in [(a, of_a, -force), (b, of_b, force)] {
                    let Some(object) = object_of(body) else { continue };
                    let fragment = bodies.fragments(object)[part as usize];
                    world.apply_force(object, Force::at(point, force).on_fragment(fragment))?;
                    if force.length() > crushing_force(world, object, fragment)? {
                        world.remove_fragment(object, fragment)?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// The parts of the two colliders that meet at a point in the first one's space. The solver's
/// manifolds are merged from those of many parts, and do not say.
fn parts_at(pair: &ContactPair, point: Vector) -> Option<[u32; 2]> {
    let contacts = pair.manifolds().iter().flat_map(|manifold| {
        manifold
            .points
            .iter()
            .map(move |contact| (contact.local_p1.distance_squared(point), manifold))
    });
    let (_, nearest) = contacts.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some([nearest.subshape1, nearest.subshape2])
}

/// A load breaks only bonds, so without this one loose brick could prop up a building.
fn crushing_force(world: &World, object: ObjectId, fragment: u32) -> Result<f32> {
    let strength = world.fragment_material(object, fragment)?.compression;
    let graph = world.scene().graph(world.scene().graph_of(object)?)?;
    let area = graph.volumes().map(|volumes| volumes[fragment as usize].cbrt().powi(2));
    Ok(strength.zip(area).map_or(f32::INFINITY, |(strength, area)| strength * area))
}
