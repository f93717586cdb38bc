//! A model and its loads.

use std::sync::Arc;

use super::Load;
use super::formulas::Spring;
use super::layout::{Block, GROUND, LANES, Row, item};
use super::matrix::{self, power_below};
use super::model::Model;
use super::rating::{Face, Stresses, utilisation};
use crate::Unsolved;
use crate::math::stamp::next_stamp;
use crate::math::vector::Vec3;
use crate::math::wide::{Wide, advance, cross, sub, widen};

/// Forces are scaled by a power of two, so that the sum of their sizes is about this. It leaves
/// room above for a soft support, and below for the products of small residuals.
const TOTAL_LOAD: f64 = (1 << 24) as f64;
/// After that scaling, a smaller load is rounding error.
const NEGLIGIBLE: f64 = 1.0 / (1 << 24) as f64;

/// All that acts on a structure.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Loading {
    /// The acceleration, in the graph's axes.
    pub gravity: Vec3,
    /// The object's scale.
    pub scale: f32,
    pub loads: Arc<[Load]>,
}

#[derive(Debug)]
pub(crate) struct Problem {
    /// Unique in this process: the key of its solve on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    pub model: Arc<Model>,
    /// By node, padded to a whole number of blocks.
    pub loads: Vec<Row>,
    /// What a stress of 1 in the model is in the world's units.
    pub stress_unit: f32,
    /// What a force of 1 and a length of 1 are in the world's units.
    force_unit: f64,
    length_unit: f64,
    /// By bridge, what its second end exerts on its first, at its centroid.
    pub(super) bridge_forces: Vec<[f32; 6]>,
}

/// One bond's share of a solution, in the world's units and the graph's axes.
pub(crate) struct Carried {
    pub bond: u32,
    pub force: Vec3,
    pub moment: Vec3,
    /// Compression, tension and shear.
    pub stresses: [f32; 3],
    pub utilisation: f32,
    pub safety_factor: f32,
}

fn wrench(point: Wide, force: Wide) -> [f64; 6] {
    bytemuck::cast([force, cross(point, force)])
}

impl Problem {
    /// A load on a fragment that the model lacks is passed over.
    pub(crate) fn new(model: Arc<Model>, loading: &Loading) -> Result<Self, Unsolved> {
        let scale = f64::from(loading.scale);
        let gravity = loading.gravity.map(|part| f64::from(part) * scale * scale * scale);
        let mut wrenches = model.wrenches(gravity, &loading.loads);
        let size = wrenches.as_flattened().iter().fold(0.0, |sum, part| sum + part.abs());
        let force_unit = if size.is_normal() { power_below(size) / TOTAL_LOAD } else { 1.0 };
        let length_unit = scale / f64::from(model.units.per_length);
        let stress_unit = (force_unit / (length_unit * length_unit)) as f32;
        if !(size as f32).is_finite() || !stress_unit.is_finite() {
            return Err(Unsolved::OutOfRange);
        }
        let per_force = 1.0 / force_unit;
        let narrow = |wrench: [f64; 6]| {
            let scaled = wrench.map(|part| part * per_force);
            scaled.map(|part| if part.abs() < NEGLIGIBLE { 0.0 } else { part as f32 })
        };
        let bridge_forces = model.carry_by_bridges(&mut wrenches).map(narrow).collect();
        let count = model.hierarchy.node_counts().next().unwrap_or(1);
        let mut loads = vec![Row::default(); count.next_multiple_of(LANES)];
        for (&node, &wrench) in model.nodes.iter().zip(&wrenches) {
            if node != GROUND {
                loads[node as usize] = Row::of(narrow(wrench));
            }
        }
        let stamp = next_stamp();
        Ok(Self { stamp, model, loads, stress_unit, force_unit, length_unit, bridge_forces })
    }

    /// Every bond that can carry anything, given the springs' forces.
    pub(crate) fn carried(&self, forces: &[Block<6>]) -> impl Iterator<Item = Carried> {
        let model = &*self.model;
        let springs = model.bonds.iter().enumerate().map(|(at, &bond)| {
            let spring = item(&model.springs.blocks, at);
            self.describe(bond, spring, item(&model.faces, at), item(forces, at))
        });
        let bridges = model.bridges.iter().zip(&self.bridge_forces);
        let bridges =
            bridges.map(|(bond, &force)| self.describe(bond.id, bond.spring, bond.face, force));
        springs.chain(bridges)
    }

    fn describe(
        &self,
        bond: u32,
        spring: Spring<f32>,
        face: Face<f32>,
        force: [f32; 6],
    ) -> Carried {
        let ([linear, angular], stresses): ([Vec3; 2], _) =
            (bytemuck::cast(force), Stresses::of(spring, face, force));
        let times = |parts: Vec3, unit: f64| parts.map(|part| (f64::from(part) * unit) as f32);
        let ratios = stresses.ratios(0.0, self.stress_unit, face);
        Carried {
            bond,
            force: times(linear, self.force_unit),
            moment: times(angular, self.force_unit * self.length_unit),
            stresses: stresses
                .at_edges()
                .map(|stress| if stress > 0.0 { stress * self.stress_unit } else { 0.0 }),
            utilisation: utilisation(0.0, ratios).min(f32::MAX),
            safety_factor: stresses.safety_factor(self.stress_unit, face) as f32,
        }
    }
}

impl Model {
    fn centre(&self, fragment: u32) -> Wide {
        widen(self.units.point(self.fragments[fragment as usize].centre))
    }

    /// By fragment, its load about the origin.
    fn wrenches(&self, gravity: Wide, loads: &[Load]) -> Vec<[f64; 6]> {
        let mut wrenches = vec![[0.0; 6]; self.fragments.len()];
        let order = &self.forest.order;
        let supported =
            self.forest.free.first().map_or(order.len(), |island| island.start as usize);
        for &fragment in &order[..supported] {
            let weight = gravity.map(|part| part * self.fragments[fragment as usize].mass);
            wrenches[fragment as usize] = wrench(self.centre(fragment), weight);
        }
        for load in loads {
            let found = self.fragments.binary_search_by_key(&load.fragment, |fragment| fragment.id);
            if let Some(at) = found.ok().filter(|&at| !self.fragments[at].is_anchor) {
                let force = widen(load.force);
                let about_origin = cross(self.centre(at as u32), force);
                let moment =
                    advance(about_origin, widen(load.moment), self.units.per_length.into());
                matrix::add(&mut wrenches[at], &bytemuck::cast([force, moment]));
            }
        }
        for island in self.forest.free.iter().filter(|_| !loads.is_empty()) {
            self.balance(&order[island.start as usize..island.end as usize], &mut wrenches);
        }
        wrenches
    }

    /// Takes from each fragment of a free island the load that goes into accelerating it. A
    /// fragment turns as a cube would whose face is its largest bond.
    fn balance(&self, island: &[u32], wrenches: &mut [[f64; 6]]) {
        let has_mass = island.iter().any(|&fragment| self.fragments[fragment as usize].mass > 0.0);
        let inertia = |fragment: u32| {
            let mass = if has_mass { self.fragments[fragment as usize].mass } else { 1.0 };
            let turn = mass * f64::from(self.largest_areas[fragment as usize]) / 6.0;
            matrix::isotropic(self.centre(fragment), mass, turn)
        };
        let (mut whole, mut load) = ([0.0; 21], [0.0; 6]);
        for &fragment in island {
            matrix::add(&mut whole, &inertia(fragment));
            matrix::add(&mut load, &wrenches[fragment as usize]);
        }
        let inverse = matrix::padded(&matrix::inverse_factor(&whole));
        let braking = matrix::times(&inverse, load.map(|part| -part));
        let braking = matrix::times(&matrix::transposed(&inverse), braking);
        for &fragment in island {
            let inertial = matrix::times(&matrix::square(&inertia(fragment)), braking);
            matrix::add(&mut wrenches[fragment as usize], &inertial);
        }
    }

    /// Hands all that each bridge holds to its holder, and returns the bridges' forces.
    fn carry_by_bridges(&self, wrenches: &mut [[f64; 6]]) -> impl Iterator<Item = [f64; 6]> {
        let mut held = vec![[0.0; 6]; self.bridges.len()];
        if !held.is_empty() {
            let nearest = self.forest.nearest_bridges(self.fragments.len());
            for (wrench, &bridge) in wrenches.iter().zip(&nearest) {
                if let Some(sum) = held.get_mut(bridge as usize) {
                    matrix::add(sum, wrench);
                }
            }
            for (at, bridge) in self.forest.bridges.iter().enumerate() {
                let (load, holder) = (held[at], bridge.holder as usize);
                matrix::add(&mut wrenches[holder], &load);
                if let Some(outer) = held.get_mut(nearest[holder] as usize) {
                    matrix::add(outer, &load);
                }
            }
        }
        held.into_iter().zip(&self.bridges).map(|(held, bond)| {
            let ([force, moment], [x, y, z, ..]): ([Wide; 2], _) =
                (bytemuck::cast(held), bond.spring);
            let at_centroid: [f64; 6] =
                bytemuck::cast([force, sub(moment, cross(widen([x, y, z]), force))]);
            if bond.holds_second { at_centroid } else { at_centroid.map(|part| -part) }
        })
    }
}
