//! Heavy contacts, as loads on the fragments that they touch.

use std::collections::BTreeMap;

use super::pair::{Pair, PairKey, narrow, sign};
use super::touched::Touched;
use crate::{Force, ObjectId, Result, World};

/// In seconds. A solver stops a body within a step however short, so impulse over step would grow with
/// the frame rate. Averaged over this time, a blow is felt as its impulse and a weight as its force.
const AVERAGING_TIME: f64 = 0.1;

#[derive(Debug, Clone, Default)]
pub(super) struct Loads {
    /// The force between each two bodies.
    pairs: BTreeMap<PairKey, f64>,
    /// The force that presses on each fragment, from all sides.
    fragments: BTreeMap<(ObjectId, u32), f64>,
}

/// A contact's force on one fragment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Load {
    pub object: ObjectId,
    pub fragment: u32,
    force: Force,
    size: f64,
    has_bonds: bool,
    /// A load breaks only bonds, so without crushing one loose brick could prop up a building.
    crushing_force: f64,
}

impl Load {
    /// Those on one side of a pair.
    pub(super) fn on(world: &World, pair: &Pair, side: usize) -> Vec<Self> {
        let touched = pair.objects[side].and_then(|object| Touched::new(world, object));
        let can_fail = |it: &Touched| {
            it.graph.materials.is_some() || it.materials.object.compression.is_some()
        };
        let Some(touched) = touched.filter(|it| it.has_bonds() || can_fail(it)) else {
            return Vec::new();
        };
        let loads = pair.spread().into_iter().filter_map(|point| {
            let fragment = touched.fragment_at(point.at[side])?;
            let size = point.impulse / f64::from(world.time_step());
            let force = narrow(point.normal.map(|part| part * size * sign(side)));
            let material = touched.materials.fragment(touched.graph, fragment);
            let scale = material.strength_scale.unwrap_or(1.0);
            let bearing = material.compression.zip(touched.cross_section(fragment));
            Some(Self {
                object: touched.id,
                fragment,
                force: Force::at(narrow(point.at[side]), force).on_fragment(fragment),
                size,
                has_bonds: touched.has_bonds(),
                crushing_force: bearing
                    .map_or(f64::INFINITY, |(stress, area)| f64::from(stress * scale) * area),
            })
        });
        loads.collect()
    }
}

/// The share of an average that a step replaces.
fn renewal(world: &World) -> f64 {
    (f64::from(world.time_step()) / AVERAGING_TIME).min(1.0)
}

impl Loads {
    pub(super) fn fade(&mut self, world: &World) {
        let fade = |force: &mut f64| {
            *force *= 1.0 - renewal(world);
            *force > 1.0
        };
        self.pairs.retain(|_, force| fade(force));
        self.fragments.retain(|_, force| fade(force));
    }

    /// Counts a step's impulse, and says whether the pair is now worth the solves that it would start.
    pub(super) fn is_heavy(
        &mut self,
        world: &World,
        key: PairKey,
        impulse: f64,
        least: f32,
    ) -> bool {
        let force = impulse / f64::from(world.time_step());
        if force < least.into() && !self.pairs.contains_key(&key) {
            return false;
        }
        let average = self.pairs.entry(key).or_default();
        *average += force * renewal(world);
        *average >= least.into()
    }

    /// The object must have the fragment.
    pub(super) fn apply(&mut self, world: &mut World, load: &Load) -> Result<()> {
        let &Load { object, fragment, .. } = load;
        if load.has_bonds {
            world.apply_force(object, load.force)?;
        }
        let pressed = self.fragments.entry((object, fragment)).or_default();
        *pressed += load.size * renewal(world);
        if *pressed > load.crushing_force {
            *pressed = 0.0;
            world.crush_fragment(object, fragment)?;
        }
        Ok(())
    }
}
