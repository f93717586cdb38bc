//! The opening that a body would make in an object, and what that costs.

use super::pair::{Pair, Point, narrow, sign};
use super::touched::Touched;
use crate::math::wide::{Wide, advance, dot, length, widen};
use crate::{Material, ObjectId, Query, Result, Toughness, World};

/// A push with more than this share along gravity drives an anchor into the ground, which holds.
const DOWNWARDS: f64 = 0.7;
/// In metres: half the length of the shot that gives a freed fragment its momentum.
const NUDGE: f64 = 0.002;

/// The fragments in a body's way, all of which must come loose to let it by.
pub(super) struct Opening {
    /// The side of the pair that gives way.
    pub side: usize,
    object: ObjectId,
    fragments: Vec<u32>,
    /// Those of them that cannot come loose, and are crushed.
    anchors: Vec<u32>,
    /// Each of their intact bonds, and the damage that breaks it.
    bonds: Vec<(u32, f64)>,
    /// All the damage that it takes.
    pub toughness: f64,
    pub mass: f64,
}

impl Opening {
    /// `None` if nothing there can break under an impact of this damage.
    pub(super) fn new(
        world: &World,
        pair: &Pair,
        side: usize,
        hit: &Point,
        damage: f32,
    ) -> Option<Self> {
        let touched = Touched::new(world, pair.objects[side]?)?;
        let Touched { id: object, graph, materials, .. } = &touched;
        // Level geometry may have very many solids, and nothing to break.
        let may_break = graph.materials.is_some() || materials.object.toughness.is_some();
        if !(touched.has_bonds() || (may_break && !touched.anchors.is_empty())) {
            return None;
        }
        let mut fragments = Vec::new();
        for manifold in pair.manifolds() {
            let closing = manifold.iter().filter(|point| point.speeds[0] >= hit.speeds[0] / 4.0);
            let corners = Vec::from_iter(closing.map(|point| point.at[side]));
            if !corners.is_empty() {
                let inwards = manifold[0].normal.map(|part| part * sign(side));
                touched.add_fragments_under(&corners, inwards, &mut fragments);
            }
        }
        fragments.sort_unstable();
        fragments.dedup();

        let needed = |material: Material, area: f64| {
            let threshold = material.threshold.unwrap_or(0.0);
            let toughness = match material.toughness.filter(|_| threshold < damage)? {
                Toughness::PerBond(toughness) => f64::from(toughness),
                Toughness::PerArea(toughness) => f64::from(toughness) * area,
            };
            Some(toughness + f64::from(threshold)).filter(|needed| needed.is_finite())
        };
        let subgraph = touched.object.fragment_set.subgraph(&graph.layout);
        let edges = fragments.iter().flat_map(|&id| graph.layout.adjacency.of(id));
        let mut bonds = Vec::from_iter(edges.map(|edge| edge.bond));
        bonds.retain(|&bond| subgraph.is_some_and(|subgraph| subgraph.is_intact(bond)));
        bonds.sort_unstable();
        bonds.dedup();
        let of_bond = |bond: u32| {
            let area =
                f64::from(graph.bonds()[bond as usize].area) * touched.scale() * touched.scale();
            Some((bond, needed(materials.bond(graph, bond), area)?))
        };
        let bonds: Vec<_> = bonds.into_iter().map(of_bond).collect::<Option<_>>()?;

        let is_anchor = |id: &&u32| touched.anchors.binary_search(id).is_ok();
        let anchors = Vec::from_iter(fragments.iter().filter(is_anchor).copied());
        let gravity = widen(world.gravity().unwrap_or_default());
        let is_downwards = sign(side) * dot(hit.normal, gravity) > DOWNWARDS * length(gravity);
        if if anchors.is_empty() { bonds.is_empty() } else { is_downwards } {
            return None;
        }
        let of_anchor =
            |&id: &u32| needed(materials.fragment(graph, id), touched.cross_section(id)?);
        let toughness = anchors.iter().map(of_anchor).sum::<Option<f64>>()?
            + bonds.iter().map(|bond| bond.1).sum::<f64>();
        let mass = fragments.iter().map(|&id| mass_of(&touched, id)).sum();
        Some(Self { side, object: *object, fragments, anchors, bonds, toughness, mass })
    }

    /// Has the world's next step free the fragments.
    pub(super) fn make(&self, world: &mut World) -> Result<()> {
        for &(bond, damage) in &self.bonds {
            // Twice as much, so that rounding leaves none whole.
            world.damage_bond(self.object, bond, ((2.0 * damage) as f32).clamp(1.0, f32::MAX))?;
        }
        self.anchors.iter().try_for_each(|&anchor| world.crush_fragment(self.object, anchor))
    }

    /// Adds the queries that give the freed fragments a velocity. A shot that is spent inside a fragment
    /// gives that fragment all its momentum, whether it becomes a piece or rubble.
    pub(super) fn throw(&self, world: &World, velocity: Wide, queries: &mut Vec<Query>) {
        let (Some(touched), speed) = (Touched::new(world, self.object), length(velocity)) else {
            return;
        };
        for &id in self.fragments.iter().filter(|id| self.anchors.binary_search(id).is_err()) {
            let resistance =
                touched.materials.fragment(touched.graph, id).resistance.unwrap_or(1.0);
            let center = touched.object.placement.to_world(touched.graph.fragments()[id as usize]);
            let [from, to] = [-NUDGE, NUDGE].map(|by| advance(widen(center), velocity, by / speed));
            let (penetration, momentum) =
                (resistance * NUDGE as f32 / 2.0, (mass_of(&touched, id) * speed) as f32);
            if penetration.is_normal() && momentum.is_normal() {
                let shot = Query::shot(narrow(from), narrow(to), penetration);
                queries.push(shot.on_object(self.object).with_damage(0.0).with_impulse(momentum));
            }
        }
    }
}

fn mass_of(touched: &Touched, fragment: u32) -> f64 {
    let density = touched.materials.fragment(touched.graph, fragment).density;
    touched.volume(fragment) * f64::from(density.unwrap_or(1.0))
}
