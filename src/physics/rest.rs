//! Freezing pieces that have come to rest, and thawing them when something disturbs them.

use std::collections::BTreeMap;

use super::impact::Blow;
use super::input::{Body, BodyKind};
use super::loads::Load;
use super::pair::{Pair, Point, sign};
use super::settings::ContactSettings;
use super::touched::Touched;
use crate::math::wide::{Wide, advance, dot, length, sub, widen};
use crate::{ObjectId, Placement, World};

/// In metres and in radians: a piece that stays within these lies still, however it jitters.
const MAX_DRIFT: f64 = 0.02;
const MAX_TURN: f64 = 0.02;
/// A contact that pushes a piece down by more than this share does not hold it up.
const FROM_ABOVE: f64 = 0.5;
/// In metres a second: a slower body does not thaw a piece, nor does one that would give it less.
const THAWING_SPEED: f64 = 0.3;
const THAWING_GAIN: f64 = 0.1;
/// A body of the game's thaws a piece by pushing sideways with this share of the weight on it.
const FRICTION: f64 = 0.3;

/// Where an object was.
#[derive(Debug, Clone, Copy)]
struct Mark {
    /// One of its points, in the graph's space.
    point: [f32; 3],
    placement: Placement,
}

#[derive(Debug, Clone)]
struct Frozen {
    mark: Mark,
    /// The fragments that hold it up, and where they were.
    supports: Vec<(ObjectId, u32, Mark)>,
    /// What it weighs on them. A physics engine has no contacts between fixed bodies.
    loads: Vec<Load>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Rest {
    /// Where each piece has lain, and for how long.
    still: BTreeMap<ObjectId, (Mark, f32)>,
    frozen: BTreeMap<ObjectId, Frozen>,
}

impl Mark {
    fn new(world: &World, object: ObjectId, point: [f32; 3]) -> Option<Self> {
        let placement = world.scene().placement(object).ok()?;
        Some(Self { point: placement.to_local(point), placement })
    }

    fn holds(&self, world: &World, object: ObjectId) -> bool {
        let is_near = |now: Placement| {
            let [from, to] = [self.placement, now].map(|at| widen(at.to_world(self.point)));
            let parts = self.placement.rotation.into_iter().zip(now.rotation);
            let cosine: f64 = parts.map(|(a, b)| f64::from(a) * f64::from(b)).sum();
            length(sub(to, from)) <= MAX_DRIFT
                && 4.0 * (1.0 - cosine * cosine) <= MAX_TURN * MAX_TURN
        };
        world.scene().placement(object).is_ok_and(|now| now == self.placement || is_near(now))
    }
}

impl Rest {
    pub(super) fn is_frozen(&self, object: ObjectId) -> bool {
        self.frozen.contains_key(&object)
    }

    pub(super) fn thaw(&mut self, object: ObjectId) -> bool {
        self.frozen.remove(&object).is_some()
    }

    /// What the frozen pieces weigh on fragments that are still there.
    pub(super) fn loads(&self, world: &World) -> Vec<Load> {
        let loads = self.frozen.values().flat_map(|frozen| &frozen.loads);
        loads.filter(|load| has_fragment(world, load.object, load.fragment)).copied().collect()
    }

    /// The frozen piece in a pair, if the other body would have moved it. `fall` is gravity times the step.
    pub(super) fn knocked(&self, pair: &Pair, bodies: &[Body], fall: Wide) -> Option<ObjectId> {
        let side = (0..2).find(|&side| pair.objects[side].is_some_and(|id| self.is_frozen(id)))?;
        let (mass, other) =
            (f64::from(bodies[pair.bodies[side]].mass), &bodies[pair.bodies[1 - side]]);
        let is_struck = |blow: Blow| {
            let speed = blow.hit.speeds[0];
            speed > THAWING_SPEED && blow.mass * speed > THAWING_GAIN * mass
        };
        let is_shoved = || {
            let (impulse, pull) = (pair.impulse_on(side), length(fall));
            let down = if pull > 0.0 { dot(impulse, fall) / pull } else { 0.0 };
            let sideways = if pull > 0.0 { advance(impulse, fall, -down / pull) } else { impulse };
            length(sideways) > FRICTION * (mass * pull + down)
        };
        let is_knocked = match other.kind {
            BodyKind::Fixed => false,
            BodyKind::Kinematic => pair.points.iter().any(|point| point.speeds[0] > THAWING_SPEED),
            BodyKind::Dynamic => {
                Blow::of(pair).is_some_and(is_struck) || (!other.can_freeze && is_shoved())
            }
        };
        pair.objects[side].filter(|_| is_knocked)
    }

    /// Times the pieces that lie still, and freezes those that have done so for long enough on nothing
    /// that moves.
    pub(super) fn freeze(
        &mut self,
        world: &World,
        settings: &ContactSettings,
        (bodies, pairs): (&[Body], &[Pair]),
        frozen: &mut Vec<ObjectId>,
    ) {
        let mut contacts = BTreeMap::<ObjectId, Vec<(&Pair, usize)>>::new();
        for (pair, side) in pairs.iter().flat_map(|pair| [(pair, 0), (pair, 1)]) {
            let body = &bodies[pair.bodies[side]];
            if let Some(object) =
                pair.objects[side].filter(|_| body.can_freeze && body.is_dynamic())
            {
                contacts.entry(object).or_default().push((pair, side));
            }
        }
        let timed = contacts.iter().filter_map(|(&object, touches)| {
            let kept = self.still.get(&object).filter(|(mark, _)| mark.holds(world, object));
            let center = bodies[touches[0].0.bodies[touches[0].1]].center;
            let kept = kept.map(|&(mark, time)| (mark, time + world.time_step()));
            Some((object, kept.or_else(|| Some((Mark::new(world, object, center)?, 0.0)))?))
        });
        self.still = timed.collect();
        for (object, touches) in contacts {
            let due = self.still.get(&object).filter(|still| still.1 >= settings.freeze_time);
            if let Some(new) =
                due.and_then(|due| self.seat(world, settings, bodies, &touches, (object, due.0)))
            {
                self.frozen.insert(object, new);
                frozen.push(object);
            }
        }
    }

    /// `None` unless something holds the piece up, and all that does is still.
    fn seat(
        &self,
        world: &World,
        settings: &ContactSettings,
        bodies: &[Body],
        touches: &[(&Pair, usize)],
        (object, mark): (ObjectId, Mark),
    ) -> Option<Frozen> {
        let gravity = widen(world.gravity().unwrap_or_default());
        let (mut supports, mut loads, mut is_held) = (Vec::new(), Vec::new(), false);
        for &(pair, side) in touches {
            let holds = |point: &&Point| {
                point.impulse > 0.0
                    && sign(side) * dot(point.normal, gravity) <= FROM_ABOVE * length(gravity)
            };
            if !pair.points.iter().any(|point| holds(&point)) {
                continue;
            }
            let under = pair.objects[1 - side];
            let is_still =
                |id| self.still.get(&id).is_some_and(|it| it.1 >= settings.freeze_time / 2.0);
            if bodies[pair.bodies[1 - side]].kind != BodyKind::Fixed && !under.is_some_and(is_still)
            {
                return None;
            }
            is_held = true;
            let Some(under) = under.and_then(|id| Touched::new(world, id)) else { continue };
            for point in pair.points.iter().filter(holds) {
                let fragment = under.fragment_at(point.at[1 - side])?;
                let mark = Mark::new(world, under.id, super::pair::narrow(point.at[1 - side]))?;
                supports.push((under.id, fragment, mark));
            }
            if pair.impulse() >= f64::from(settings.min_load * world.time_step()) {
                loads.extend(Load::on(world, pair, 1 - side));
            }
        }
        supports.dedup_by_key(|support| (support.0, support.1));
        let mark = Mark { placement: world.scene().placement(object).ok()?, ..mark };
        is_held.then_some(Frozen { mark, supports, loads })
    }

    /// Thaws the pieces that the last step pushed or broke, that were moved, or whose supports have moved or gone.
    pub(super) fn thaw_disturbed(&mut self, world: &World, thawed: &mut Vec<ObjectId>) {
        let changes = world.changes();
        let pushed = changes.pushes().iter().filter_map(|push| {
            let mass = world.contents(push.object.filter(|&id| self.is_frozen(id))?).ok()?.mass;
            let least = THAWING_GAIN * f64::from(mass.unwrap_or(0.0));
            push.object.filter(|_| length(widen(push.linear)) > least)
        });
        let hit =
            Vec::from_iter(pushed.chain(changes.changed_objects().iter().map(|it| it.object)));
        thawed.extend(hit.into_iter().filter(|&object| self.thaw(object)));
        self.frozen.retain(|&object, frozen| {
            let is_there = |&(under, fragment, mark): &(ObjectId, u32, Mark)| {
                has_fragment(world, under, fragment) && mark.holds(world, under)
            };
            let stays = frozen.mark.holds(world, object) && frozen.supports.iter().all(is_there);
            thawed.extend((!stays && world.scene().contains(object)).then_some(object));
            stays
        });
        thawed.sort_unstable();
    }
}

fn has_fragment(world: &World, object: ObjectId, fragment: u32) -> bool {
    world.scene().object_and_graph(object).is_ok_and(|(object, graph)| {
        (fragment as usize) < graph.fragments().len() && object.fragment_set.has_fragment(fragment)
    })
}
