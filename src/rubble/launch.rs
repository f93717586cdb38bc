//! A new piece's size and first motion.

use std::sync::Arc;

use super::fixed::{self, CELL, MAX_SPEED, TURN_BITS, WORLD_EDGE};
use super::ledger::Origin;
use super::piece::{MIN_RADIUS, MOVING, NEW, PUSHED};
use super::shapes::{Measure, Shapes};
use super::space::{inverse, place, product, rotate};
use super::tick::{Birth, PackedLanding};
use super::{PackedRubble, RubbleSpace};
use crate::graph::Resolver;
use crate::math::random::burst;
use crate::math::wide::{self, Wide, advance, cross, widen};
use crate::{Graph, GraphId, ObjectId, Placement, Scene};

/// Loose rubble takes this many times the room of its solids.
const BULKING: f64 = 1.25;
/// A piece's frontal area over its radius squared, on average over directions.
const FRONTAL_AREA: f64 = 1.7;
/// A push that is uneven over a piece spins it at about this share of its speed.
const TUMBLE: f64 = 0.5;
/// The outermost parts of a piece that shatters fly out at this share of the speed of its landing.
const SCATTER: f64 = 0.3;

/// An island that has left its object and is no object itself. Each of its fragments becomes a piece.
pub(crate) struct Debris<'a> {
    pub parent: ObjectId,
    pub graph_id: GraphId,
    pub graph: &'a Graph,
    pub materials: &'a Resolver,
    pub placement: Placement,
    pub fragments: &'a [u32],
    /// Its split's.
    pub seed: u32,
    /// The linear and angular impulse on it, or `None` on a remote copy, which is not told.
    pub push: Option<[[f32; 3]; 2]>,
}

pub(super) struct Launcher<'a> {
    pub space: &'a RubbleSpace,
    pub shapes: &'a mut Arc<Shapes>,
    pub burst: f64,
    pub time_step: f64,
    pub pieces: Vec<(Origin, PackedRubble)>,
}

impl Launcher<'_> {
    /// `before` is where its parent stood a step ago.
    pub(super) fn launch(&mut self, debris: &Debris, before: Option<Placement>) {
        let Debris { graph, placement, materials, .. } = debris;
        let (first, scale) = (self.pieces.len(), f64::from(placement.scale));
        let mut parts = smallvec::SmallVec::<[(Wide, f64); 1]>::new();
        let (mut total, mut moment) = (0.0, [0.0; 3]);
        for &fragment in debris.fragments {
            let shape = Shapes::of(self.shapes, debris.graph_id, graph, fragment);
            let (material, mut piece) =
                (materials.fragment(graph, fragment), PackedRubble::default());
            let volume =
                resize(&mut piece, &self.shapes.measures[shape as usize], scale, self.space);
            let mass = (volume * f64::from(material.density.unwrap_or(1.0))).max(1e-30);
            let (centre, radius) = (centre_of(debris, placement, fragment), self.radius(&piece));
            piece.mobility =
                fixed::logarithm((FRONTAL_AREA * radius * radius / mass) as f32) as i16;
            (piece.shape, piece.phase) = (shape, MOVING);
            piece.flags = if debris.push.is_some() { NEW | PUSHED } else { NEW };
            piece.position = self.space.point(centre);
            piece.rotation = self.space.packed_orientation(placement.rotation);
            let (scale_bits, material_id) = (placement.scale.to_bits(), material.id);
            self.pieces.push((Origin { object: debris.parent, scale_bits, material_id }, piece));
            parts.push((centre, mass));
            (total, moment) = (total + mass, advance(moment, centre, mass));
        }

        // The island is pushed as one rigid body, with the same inertia about every axis.
        let middle = moment.map(|part| part / total);
        let inertia =
            parts.iter().zip(&self.pieces[first..]).map(|(&(centre, mass), (_, piece))| {
                let (arm, radius) = (wide::sub(centre, middle), self.radius(piece));
                mass * (wide::dot(arm, arm) * 2.0 / 3.0 + radius * radius / 4.0)
            });
        let (inertia, [linear, angular]) = (inertia.sum::<f64>(), debris.push.unwrap_or_default());
        let pushed = widen(linear).map(|part| part / total);
        let turning = widen(angular).map(|part| part / inertia);
        let before = before.filter(|before| self.is_plausible(debris, before));
        let carried = before.map_or([0.0; 3], |before| self.turning_from(&before, placement));
        for (at, (&fragment, &(centre, _))) in debris.fragments.iter().zip(&parts).enumerate() {
            let ridden = before.map_or([0.0; 3], |before| self.velocity(debris, &before, fragment));
            let [x, y, z] = widen(burst(debris.seed, fragment));
            let velocity = advance(pushed, cross(turning, wide::sub(centre, middle)), 1.0);
            let velocity = advance(advance(velocity, ridden, 1.0), [x, y, z], self.burst);
            let tumble = self.burst + TUMBLE * wide::length(pushed);
            let radius = self.radius(&self.pieces[first + at].1);
            let spin =
                advance([y, z, x].map(|it| it * tumble), advance(turning, carried, 1.0), radius);
            let piece = &mut self.pieces[first + at].1;
            (piece.velocity, piece.spin) = (self.space.speed(velocity), self.space.speed(spin));
        }
    }

    /// Launches the finer fragments of a piece that has landed, but for the first. That one takes its slot.
    pub(super) fn shatter(
        &mut self,
        landing: &PackedLanding,
        (origin, shape): (Origin, u32),
        scene: &Scene,
    ) -> Option<(Origin, Birth)> {
        let (whole, parent) = (self.shapes.measures[shape as usize], &landing.piece);
        let (coarse, id) = (scene.graph(whole.graph).ok()?, scene.finer_of(whole.graph)?);
        let (graph, centre) = (coarse.finer()?, widen(coarse.fragments()[whole.fragment as usize]));
        let turn = parent.rotation.map(|part| f64::from(part) / f64::from(1 << TURN_BITS));
        let (scale, space) = (f64::from(origin.scale()), self.space);
        // The parts are taken to be as dense as the whole, whose material is no longer known.
        let sized = |measure: &Measure| {
            let mut piece = PackedRubble { phase: MOVING, flags: NEW, ..PackedRubble::default() };
            let volume = resize(&mut piece, measure, scale, space).max(1e-30);
            let radius = f64::from(piece.radius());
            (piece, fixed::logarithm((radius * radius / volume) as f32))
        };
        let (first, density) = (self.pieces.len(), i32::from(parent.mobility) - sized(&whole).1);
        for fragment in coarse.finer_fragments(whole.fragment) {
            let shape = Shapes::of(self.shapes, id, graph, fragment);
            let (piece, mobility) = sized(&self.shapes.measures[shape as usize]);
            let arm = rotate(turn, wide::sub(widen(graph.fragments()[fragment as usize]), centre));
            let arm = arm.map(|part| part * scale / space.unit());
            let speed = SCATTER * f64::from(landing.speed());
            let outwards = arm.map(|part| (part / f64::from(parent.radius())).clamp(-1.0, 1.0));
            let [velocity, spin] =
                [(parent.velocity, outwards), (parent.spin, widen(burst(landing.bid, fragment)))]
                    .map(|(base, more)| {
                        fixed::narrow(fixed::add(
                            fixed::widen(base),
                            more.map(|it| (it * speed) as i32),
                        ))
                    });
            let position = advance(parent.position.map(f64::from), arm, 1.0);
            let piece = PackedRubble {
                position: position.map(|part| (part.round() as i32).clamp(-WORLD_EDGE, WORLD_EDGE)),
                mobility: (density + mobility).clamp(i16::MIN.into(), i16::MAX.into()) as i16,
                rotation: parent.rotation,
                velocity,
                spin,
                shape,
                ..piece
            };
            let material_id = graph.fragment_material(fragment).and_then(|material| material.id);
            self.pieces.push((
                Origin { material_id: material_id.or(origin.material_id), ..origin },
                piece,
            ));
        }
        let (origin, piece) =
            (first < self.pieces.len()).then(|| self.pieces.swap_remove(first))?;
        Some((origin, Birth { slot: landing.slot(), piece }))
    }

    fn radius(&self, piece: &PackedRubble) -> f64 {
        f64::from(piece.radius()) * self.space.unit()
    }

    fn velocity(&self, debris: &Debris, before: &Placement, fragment: u32) -> Wide {
        let [now, then] = [&debris.placement, before].map(|at| centre_of(debris, at, fragment));
        wide::sub(now, then).map(|part| part / self.time_step)
    }

    /// Whether the parent has moved, and not so far that it was teleported.
    fn is_plausible(&self, debris: &Debris, before: &Placement) -> bool {
        let speed = || wide::length(self.velocity(debris, before, debris.fragments[0]));
        *before != debris.placement && speed() <= f64::from(MAX_SPEED) * self.space.speed_unit()
    }

    fn turning_from(&self, before: &Placement, now: &Placement) -> Wide {
        let [before, now] = [before, now].map(|placement| placement.rotation.map(f64::from));
        let [x, y, z, w] = product(now, inverse(before));
        [x, y, z].map(|part| part * 2_f64.copysign(w) / self.time_step)
    }
}

fn centre_of(debris: &Debris, placement: &Placement, fragment: u32) -> Wide {
    place(placement, debris.graph.fragments()[fragment as usize])
}

/// Gives a piece its radius and its thickness, and returns its volume in the world. One of no known
/// size is half a cell across.
pub(super) fn resize(
    piece: &mut PackedRubble,
    measure: &Measure,
    scale: f64,
    space: &RubbleSpace,
) -> f64 {
    let (unit, cell) = (space.unit(), f64::from(CELL));
    let (radius, volume) = match measure.radius > 0.0 {
        true => {
            let scale = scale / unit;
            (f64::from(measure.radius) * scale, f64::from(measure.volume) * (scale * scale * scale))
        }
        false => (cell * 0.433, cell * cell * cell / 8.0),
    };
    piece.quarter_radius = ((radius / 4.0).round() as u16).max(MIN_RADIUS as u16 / 4);
    let side = f64::from(2 * piece.reach() + 1) * cell;
    piece.thickness = (BULKING * volume / (side * side)).min(2.0 * radius).ceil() as u16;
    volume * (unit * unit * unit)
}
