//! Contacts as loads on the fragments that they touch.

use std::collections::BTreeMap;

use anyhow::Result;
use rapier3d::prelude::*;
use shockfront::{Force, ObjectId, World};

use super::bodies::{Bodies, object_of};
use super::impacts::Impacts;

/// In newtons. Each change of load is a new solve, which light pieces are not worth.
const MIN_FORCE: f32 = 20_000.0;
/// In seconds. A fragment feels a blow as its impulse over this time, and a weight as its force.
const CRUSH_TIME: f32 = 0.1;

/// The force that presses on each fragment, from all sides. It lags behind the contacts, because a solver stops a
/// body within one step however short, so that impulse over step would grow with the frame rate.
#[derive(Default)]
pub(super) struct Loads(BTreeMap<(ObjectId, u32), f32>);

impl Loads {
    /// Hands the last physics step's contacts to the world's next step. Friction is left out.
    pub(super) fn report(
        &mut self,
        world: &mut World,
        bodies: &Bodies,
        physics: &PhysicsWorld,
        impacts: &Impacts,
    ) -> Result<()> {
        let step = world.time_step();
        self.0.retain(|_, force| {
            *force *= 1.0 - step / CRUSH_TIME;
            *force > MIN_FORCE * step / CRUSH_TIME
        });
        for pair in physics.contact_pairs() {
            let owners = [pair.collider1, pair.collider2]
                .map(|id| physics.bodies.get(physics.colliders.get(id)?.parent()?));
            let [Some(a), Some(b)] = owners else { continue };
            for manifold in pair.solver_manifolds() {
                let points = manifold.points.iter();
                for contact in points.filter(|contact| contact.data.impulse > MIN_FORCE * step) {
                    let Some([of_a, of_b]) = parts_at(pair, contact.local_p1) else { continue };
                    let point = a.position().transform_point(contact.local_p1);
                    let impulse = manifold.data.normal * contact.data.impulse;
                    for (body, part, impulse) in [(a, of_a, -impulse), (b, of_b, impulse)] {
                        let Some(object) = object_of(body) else { continue };
                        let fragment = bodies.fragments(object)[part as usize];
                        if !impacts.is_ploughing(object) {
                            let load = Force::at(point, impulse).on_fragment(fragment);
                            world.apply_impulse(object, load)?;
                        }
                        self.press(world, (object, fragment), contact.data.impulse)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn press(&mut self, world: &mut World, part: (ObjectId, u32), impulse: f32) -> Result<()> {
        let (force, (object, fragment)) = (self.0.entry(part).or_default(), part);
        *force += impulse / CRUSH_TIME;
        if *force > crushing_force(world, object, fragment)? {
            world.remove_fragment(object, fragment)?;
        }
        Ok(())
    }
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
