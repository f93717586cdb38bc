//! Hard contacts: what they deal, and whether a body breaks through.

use std::collections::{BTreeMap, BTreeSet};

use super::input::Body;
use super::opening::Opening;
use super::pair::{Pair, PairKey, Point, mean, narrow, sign};
use super::settings::ContactSettings;
use super::touched::Touched;
use crate::math::wide::length;
use crate::{ObjectId, Query, Result, World};

/// In seconds. A solver may take several steps to stop a body, and all within this time are one blow.
const BLOW_TIME: f32 = 0.05;
/// In metres. An impact is dealt at one point in each cube of this side.
const SPACING: f64 = 1.2;
/// A step that takes less of the closing speed than this says little about the masses.
const MIN_SLOWING: f64 = 0.1;

/// Two bodies met hard: the time for a sound, or for harm to a player.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Impact {
    /// Their positions in the list of bodies.
    pub bodies: [u32; 2],
    /// The object on each side, if any.
    pub objects: [Option<ObjectId>; 2],
    /// The [`id`](crate::Material::id) of the material that was touched on each side.
    pub material_ids: [Option<u32>; 2],
    /// The centre of pressure, in world space.
    pub position: [f32; 3],
    /// How fast they were closing.
    pub speed: f32,
    /// The energy that they lost.
    pub energy: f32,
    /// What that energy deals at one point.
    pub damage: f32,
    /// Whether one broke through the other.
    pub broke_through: bool,
}

/// A pair whose bodies were closing.
#[derive(Clone, Copy)]
pub(super) struct Blow {
    pub hit: Point,
    /// The mass that the contact felt, which allows for spin and for whatever is joined to the bodies.
    pub mass: f64,
}

impl Blow {
    pub(super) fn of(pair: &Pair) -> Option<Self> {
        let hit = mean(&pair.points).filter(|hit| hit.speeds[0] > 0.0)?;
        let [before, after] = hit.speeds;
        Some(Self { hit, mass: hit.impulse / (before - after).max(MIN_SLOWING * before) })
    }

    fn energy(&self) -> f64 {
        self.mass * self.hit.speeds[0] * self.hit.speeds[0] / 2.0
    }

    /// Speed decides, since a heavy body at rest has a large impulse too.
    pub(super) fn is_hard(&self, settings: &ContactSettings) -> bool {
        let (speed, least) = (self.hit.speeds[0], f64::from(settings.impact_speed));
        speed >= least || (speed >= least / 8.0 && self.energy() >= settings.impact_energy.into())
    }
}

/// What the rules make of a hard contact, as shares of its impulse.
pub(super) struct Verdict {
    /// What the bodies get back.
    pub returned: f64,
    /// What is a load on them.
    pub borne: f64,
}

/// The energy that each pair has been dealt lately, and how long ago.
#[derive(Debug, Clone, Default)]
pub(super) struct Blows(BTreeMap<PairKey, (f64, f32)>);

pub(super) struct Dealing<'a> {
    pub world: &'a mut World,
    pub settings: &'a ContactSettings,
    pub bodies: &'a [Body],
    pub blows: &'a mut Blows,
    pub queries: &'a mut Vec<Query>,
    pub impacts: &'a mut Vec<Impact>,
}

impl Blows {
    pub(super) fn age(&mut self, step: f32) {
        self.0.retain(|_, (_, age)| {
            let is_recent = *age < BLOW_TIME;
            *age += step;
            is_recent
        });
    }
}

impl Dealing<'_> {
    pub(super) fn deal(&mut self, pair: &Pair, blow: Blow) -> Result<Verdict> {
        let (energy, [before, after]) = (blow.energy(), blow.hit.speeds);
        let damage = self.settings.damage(energy);
        let openings = [0, 1].map(|side| Opening::new(self.world, pair, side, &blow.hit, damage));
        let cheapest =
            openings.into_iter().flatten().min_by(|a, b| a.toughness.total_cmp(&b.toughness));
        let cost = |opening: &Opening| opening.toughness * f64::from(self.settings.break_energy);
        let Some((cost, opening)) =
            cheapest.map(|opening| (cost(&opening), opening)).filter(|&(cost, _)| cost < energy)
        else {
            self.strike(pair, &blow.hit, energy, false);
            return Ok(Verdict { returned: 0.0, borne: 1.0 });
        };

        // What is left of the speed once the bonds have broken, and then once the other body has taken the
        // freed fragments along.
        let unspent = before * (1.0 - cost / energy).sqrt();
        let [holed, other] =
            [opening.side, 1 - opening.side].map(|side| &self.bodies[pair.bodies[side]]);
        let carrier = if holed.is_dynamic() { f64::from(other.mass) } else { blow.mass };
        let is_slowed = other.is_dynamic() && carrier > 0.0;
        let speed = if is_slowed { unspent * carrier / (carrier + opening.mass) } else { unspent };
        if speed < after || after >= before {
            // They met late in the step, and the next one will take the rest.
            return Ok(Verdict { returned: 0.0, borne: 0.0 });
        }
        opening.make(self.world)?;
        if !holed.is_dynamic() {
            let along = sign(opening.side) * speed / length(blow.hit.normal).max(0.5);
            opening.throw(self.world, blow.hit.normal.map(|part| part * along), self.queries);
        }
        self.strike(pair, &blow.hit, cost, true);
        let slowing = before - after;
        Ok(Verdict {
            returned: (speed - after) / slowing,
            borne: ((before - unspent) / slowing).min(1.0),
        })
    }

    /// Spreads damage through both sides from the points of contact, and reports the impact.
    fn strike(&mut self, pair: &Pair, hit: &Point, energy: f64, broke_through: bool) {
        let earlier = self.blows.0.entry(pair.key(self.bodies)).or_insert((0.0, 0.0));
        let dealt = if broke_through { 0.0 } else { earlier.0 };
        *earlier = (earlier.0.max(energy), 0.0);
        if energy <= dealt && !broke_through {
            return;
        }
        let (mut cubes, mut points) = (BTreeSet::new(), pair.spread());
        points
            .retain(|point| cubes.insert(point.at[0].map(|part| (part / SPACING).floor() as i64)));
        let (settings, count) = (self.settings, points.len() as f64);
        let damage = settings.damage(energy / count) - settings.damage(dealt / count);
        let reach = settings.reach(energy / count);
        let sides = pair.objects.map(|object| Touched::new(self.world, object?));
        for (side, touched) in sides.iter().enumerate() {
            let Some(touched) = touched.as_ref().filter(|_| damage > 0.0) else { continue };
            if touched.has_bonds() {
                self.queries.extend(points.iter().map(|point| {
                    let at = narrow(point.at[side]);
                    let spread = Query::spread(touched.id, at, reach / 4.0, reach);
                    spread.stop_at_broken().with_damage(damage)
                }));
            } else if touched.may_shatter() {
                // Hits on a fragment do not add up, so it takes the whole blow at once.
                let reach = settings.reach(energy);
                let blow = Query::radial(narrow(hit.at[side]), reach / 4.0, reach).with_fragments();
                self.queries.push(blow.on_object(touched.id).with_damage(settings.damage(energy)));
            }
        }
        let material_id = |side: usize| {
            let touched = sides[side].as_ref()?;
            touched.materials.fragment(touched.graph, touched.fragment_at(hit.at[side])?).id
        };
        self.impacts.push(Impact {
            bodies: pair.bodies.map(|body| body as u32),
            objects: pair.objects,
            material_ids: [0, 1].map(material_id),
            position: narrow(hit.at[0]),
            speed: hit.speeds[0] as f32,
            energy: (energy - dealt) as f32,
            damage: settings.damage(energy) - settings.damage(dealt),
            broke_through,
        });
    }
}
