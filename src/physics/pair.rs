//! The contacts between each two bodies, taken together.

use std::collections::BTreeSet;

use super::input::{Body, BodyKind, Contact, Side};
use crate::geometry::Sets;
use crate::math::wide::{Wide, advance, dot, length, sub, widen};
use crate::{ObjectId, World};

/// In metres: the distance between the points that a wide contact is shared among.
const SPACING: f64 = 0.7;
const MAX_SHARES: f64 = 6.0;
/// A kinematic body that comes on more slowly than this only supports what it touches.
const MIN_PUSHING_SPEED: f64 = 0.05;

/// A contact, with the sides in its pair's order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub at: [Wide; 2],
    pub manifold: u32,
    pub normal: Wide,
    pub impulse: f64,
    /// How fast the sides were closing before the step, and after it.
    pub speeds: [f64; 2],
}

#[derive(Debug, Clone)]
pub(super) struct Pair {
    pub bodies: [usize; 2],
    pub objects: [Option<ObjectId>; 2],
    /// By manifold.
    pub points: Vec<Point>,
}

/// What names a pair from one step to the next.
pub(super) type PairKey = [(u64, Option<ObjectId>); 2];

impl Pair {
    /// Every pair, ascending by key. An object that is gone counts as none.
    pub(super) fn all(world: &World, bodies: &[Body], contacts: &[Contact]) -> Vec<Self> {
        let key = |side: &Side| (bodies[side.body as usize].id, side.object);
        let in_order = |&contact: &Contact| match contact.sides {
            [a, b] if key(&a) > key(&b) => {
                Contact { sides: [b, a], normal: contact.normal.map(|part| -part), ..contact }
            }
            _ => contact,
        };
        let mut contacts = Vec::from_iter(contacts.iter().map(in_order));
        let keys = |contact: &Contact| contact.sides.each_ref().map(key);
        contacts.sort_by_key(|contact| (keys(contact), contact.manifold));
        let point = |&Contact { sides, manifold, normal, impulse }: &Contact| {
            let [a, b] = sides.map(|side| bodies[side.body as usize].velocities_at(side.point));
            let normal = widen(normal);
            let speeds = [0, 1].map(|when| dot(sub(a[when], b[when]), normal));
            let at = sides.map(|side| widen(side.point));
            Point { at, manifold, normal, impulse: impulse.into(), speeds }
        };
        let pair = |run: &[Contact]| Self {
            bodies: run[0].sides.map(|side| side.body as usize),
            objects: run[0].sides.map(|side| side.object.filter(|&id| world.scene().contains(id))),
            points: run.iter().map(point).collect(),
        };
        contacts.chunk_by(|a, b| keys(a) == keys(b)).map(pair).collect()
    }

    pub(super) fn key(&self, bodies: &[Body]) -> PairKey {
        [0, 1].map(|side| (bodies[self.bodies[side]].id, self.objects[side]))
    }

    pub(super) fn impulse(&self) -> f64 {
        self.points.iter().map(|point| point.impulse).sum()
    }

    /// The sum of the impulses on one side.
    pub(super) fn impulse_on(&self, side: usize) -> Wide {
        let add = |sum, point: &Point| advance(sum, point.normal, point.impulse * sign(side));
        self.points.iter().fold([0.0; 3], add)
    }

    pub(super) fn manifolds(&self) -> impl Iterator<Item = &[Point]> {
        self.points.chunk_by(|a, b| a.manifold == b.manifold)
    }

    pub(super) fn scale_impulses(&mut self, factor: f64) {
        self.points.iter_mut().for_each(|point| point.impulse *= factor);
    }

    /// The points that push. A solver keeps only the corners of a contact however wide it is, so each is
    /// shared along the line to its manifold's centre of pressure, which keeps the force and its moment.
    pub(super) fn spread(&self) -> Vec<Point> {
        let mut spread = Vec::new();
        for manifold in self.manifolds() {
            let Some(middle) = mean(manifold) else { continue };
            let pushing = || manifold.iter().filter(|point| point.impulse > 0.0);
            let arms = pushing().map(|point| length(sub(point.at[0], middle.at[0])));
            let count = (arms.fold(0.0, f64::max) / SPACING).ceil().clamp(1.0, MAX_SHARES);
            for (point, step) in pushing().flat_map(|it| (0..count as u32).map(move |k| (it, k))) {
                let share = if count > 1.0 { (f64::from(step) + 0.5) / count } else { 0.0 };
                let towards = |side: usize| sub(middle.at[side], point.at[side]);
                let at = [0, 1].map(|side| advance(point.at[side], towards(side), share));
                spread.push(Point { at, impulse: point.impulse / count, ..*point });
            }
        }
        spread
    }
}

/// Which way a pair's normal pushes a side.
pub(super) fn sign(side: usize) -> f64 {
    if side == 0 { -1.0 } else { 1.0 }
}

pub(super) fn narrow(vector: Wide) -> [f32; 3] {
    vector.map(|part| (part as f32).clamp(f32::MIN, f32::MAX))
}

/// The points' mean, weighted by impulse, with their whole impulse. `None` if none pushes.
pub(super) fn mean(points: &[Point]) -> Option<Point> {
    let impulse: f64 = points.iter().map(|point| point.impulse).sum();
    let first = points.first().filter(|_| impulse > 0.0)?;
    let mut mean =
        Point { at: [[0.0; 3]; 2], normal: [0.0; 3], impulse, speeds: [0.0; 2], ..*first };
    for point in points {
        let weight = point.impulse / impulse;
        mean.at = [0, 1].map(|side| advance(mean.at[side], point.at[side], weight));
        mean.normal = advance(mean.normal, point.normal, weight);
        mean.speeds = [0, 1].map(|when| mean.speeds[when] + point.speeds[when] * weight);
    }
    Some(mean)
}

/// A kinematic body that presses another against a wall makes impulses without bound. So among the
/// bodies that it pushes, no contact counts for more than weight and a change of velocity explain.
pub(super) fn limit_squeezed(pairs: &mut [Pair], bodies: &[Body], fall: Wide) {
    let pushed_by = |pair: &Pair, side: usize| {
        let (pusher, other) = (&bodies[pair.bodies[side]], pair.bodies[1 - side]);
        let is_pushing = |point: &Point| {
            let velocity = pusher.velocities_at(narrow(point.at[side]))[1];
            point.impulse > 0.0 && -sign(side) * dot(velocity, point.normal) > MIN_PUSHING_SPEED
        };
        (pusher.kind == BodyKind::Kinematic && pair.points.iter().any(is_pushing)).then_some(other)
    };
    let pushed = pairs.iter().flat_map(|pair| [pushed_by(pair, 0), pushed_by(pair, 1)]);
    let pushed = Vec::from_iter(pushed.flatten());
    if pushed.is_empty() {
        return;
    }
    let mut sets = Sets::new(bodies.len());
    for &Pair { bodies: [a, b], .. } in pairs.iter().filter(|pair| pair.impulse() > 0.0) {
        if bodies[a].is_dynamic() && bodies[b].is_dynamic() {
            sets.join(a, b);
        }
    }
    let squeezed = BTreeSet::from_iter(pushed.into_iter().map(|body| sets.root(body)));
    let mut masses = vec![0.0; bodies.len()];
    for (at, body) in bodies.iter().enumerate() {
        masses[sets.root(at)] += f64::from(body.mass);
    }
    for pair in pairs {
        let Some(middle) = mean(&pair.points) else { continue };
        let mut explained = |at: usize| {
            let (body, set) = (&bodies[at], sets.root(at));
            let change = sub(widen(body.after.linear), widen(body.before.linear));
            let own = f64::from(body.mass) * dot(change, middle.normal).abs();
            let weight = masses[set] * dot(fall, middle.normal).abs();
            (body.is_dynamic() && squeezed.contains(&set)).then_some(own + weight)
        };
        if let Some(most) = pair.bodies.map(&mut explained).into_iter().flatten().reduce(f64::max) {
            pair.scale_impulses((most / middle.impulse).min(1.0));
        }
    }
}
