//! The loads on a patched model's nodes, about its origin and in double precision.

use super::layout::item;
use super::lists::{Bits, MINUS};
use super::{Load, Patch, matrix};
use crate::math::wide::{Wide, advance, cross, sub, widen};

impl Patch {
    fn centre(&self, node: u32) -> Wide {
        widen(self.model.nodes[node as usize].centre)
    }

    fn mass(&self, node: u32) -> f64 {
        self.model.nodes[node as usize].mass
    }

    /// By node, its load; and the nodes for which that is not just their weight.
    pub(super) fn wrenches(&self, gravity: Wide, loads: &[Load]) -> (Vec<[f64; 6]>, Bits) {
        let (model, forest) = (&*self.model, &self.forest);
        let mut wrenches = vec![[0.0; 6]; model.nodes.len()];
        for &node in forest.supported() {
            let weight = gravity.map(|part| part * self.mass(node));
            wrenches[node as usize] = bytemuck::cast([weight, cross(self.centre(node), weight)]);
        }
        let mut others = Bits::from_iter(forest.order[forest.supported().len()..].iter().copied());
        for load in loads {
            if let Some(node) = model.node_of(load.fragment).filter(|&node| forest.has(node)) {
                let force = widen(load.force);
                let about_origin = cross(self.centre(node), force);
                let moment =
                    advance(about_origin, widen(load.moment), model.units.per_length.into());
                matrix::add(&mut wrenches[node as usize], &bytemuck::cast([force, moment]));
                others.insert(node);
            }
        }
        if !loads.is_empty() && !forest.free.is_empty() {
            let bridges = forest.bridges.iter().map(|bridge| bridge.spring).collect();
            for island in &forest.free {
                self.balance(forest.nodes_in(island), &bridges, &mut wrenches);
            }
        }
        (wrenches, others)
    }

    /// Takes from each node of a free island the load that goes into accelerating it. A fragment
    /// turns as a cube would whose face is its largest bond.
    fn balance(&self, island: &[u32], bridges: &Bits, wrenches: &mut [[f64; 6]]) {
        let (finest, has_mass) = (self.level(0), island.iter().any(|&node| self.mass(node) > 0.0));
        let inertia = |&node: &u32| {
            let springs = finest.level.edges_at.of(node).iter().map(|spring| spring & !MINUS);
            let intact = springs.filter(|&spring| !finest.is_gone(spring) || bridges.has(spring));
            let area = |spring: u32| {
                let [_, _, _, _, _, area, ..] = item(&self.model.faces, spring as usize);
                area
            };
            let mass = if has_mass { self.mass(node) } else { 1.0 };
            (mass, mass * f64::from(intact.map(area).fold(0.0, f32::max)) / 6.0)
        };
        let inertias: Vec<_> = island.iter().map(inertia).collect();
        let matrices = || {
            let nodes = island.iter().zip(&inertias);
            nodes.map(|(&node, &(mass, turn))| {
                (node, matrix::isotropic(self.centre(node), mass, turn))
            })
        };
        let (mut whole, mut load) = ([0.0; 21], [0.0; 6]);
        for (node, inertia) in matrices() {
            matrix::add(&mut whole, &inertia);
            matrix::add(&mut load, &wrenches[node as usize]);
        }
        let inverse = matrix::padded(&matrix::inverse_factor(&whole));
        let braking = matrix::times(&inverse, load.map(|part| -part));
        let braking = matrix::times(&matrix::transposed(&inverse), braking);
        for (node, inertia) in matrices() {
            matrix::add(
                &mut wrenches[node as usize],
                &matrix::times(&matrix::square(&inertia), braking),
            );
        }
    }

    /// Hands all that each bridge holds to its holder, and returns the bridges' forces.
    pub(super) fn carry_by_bridges(
        &self,
        wrenches: &mut [[f64; 6]],
    ) -> impl Iterator<Item = [f64; 6]> {
        let bridges = &self.forest.bridges;
        let mut held = vec![[0.0; 6]; bridges.len()];
        if !held.is_empty() {
            let nearest = self.forest.nearest_bridges();
            for (wrench, &bridge) in wrenches.iter().zip(&nearest) {
                if let Some(sum) = held.get_mut(bridge as usize) {
                    matrix::add(sum, wrench);
                }
            }
            for (at, bridge) in bridges.iter().enumerate() {
                let (load, holder) = (held[at], bridge.holder as usize);
                matrix::add(&mut wrenches[holder], &load);
                if let Some(outer) = held.get_mut(nearest[holder] as usize) {
                    matrix::add(outer, &load);
                }
            }
        }
        held.into_iter().zip(bridges).map(|(held, bridge)| {
            let ([force, moment], [x, y, z, ..]): ([Wide; 2], _) =
                (bytemuck::cast(held), item(&self.model.springs, bridge.spring as usize));
            let at_centroid: [f64; 6] =
                bytemuck::cast([force, sub(moment, cross(widen([x, y, z]), force))]);
            let holds_second = self.level(0).ends(bridge.spring)[0] == bridge.holder;
            if holds_second { at_centroid } else { at_centroid.map(|part| -part) }
        })
    }
}
