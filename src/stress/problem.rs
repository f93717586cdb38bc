//! A patched model and its loads.

use std::sync::Arc;

use super::formulas::{Number, add_cross};
use super::layout::{Block, GROUND, LANES, Row, item};
use super::matrix::{self, power_below};
use super::rating::{Stresses, utilisation};
use super::{Load, Model, Patch, Start};
use crate::Unsolved;
use crate::math::stamp::next_stamp;
use crate::math::vector::Vec3;

/// Forces are scaled by a power of two, so that the sum of their sizes is about this. It leaves
/// room above for a soft support, and below for the products of small residuals.
const TOTAL_LOAD: f64 = (1 << 24) as f64;
/// After that scaling, a smaller load is rounding error.
pub(crate) const MIN_LOAD: f32 = 1.0 / (1 << 24) as f32;
/// Only a piece of next to no mass scales gravity further, and its weights could then overflow.
const MAX_GRAVITY: f32 = (1_u128 << 90) as f32;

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
    pub patch: Arc<Patch>,
    pub start: Option<Start>,
    /// The force on a node whose [weight](super::model::Node::weight) is 1.
    pub gravity: Vec3,
    /// The load of each node that has more on it than its weight, or less. Ascending.
    pub other_loads: Vec<(u32, [f32; 6])>,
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

impl Problem {
    /// A load on a fragment that the model lacks is passed over.
    pub(crate) fn new(
        patch: Arc<Patch>,
        loading: &Loading,
        start: Option<Start>,
    ) -> Result<Self, Unsolved> {
        let (model, scale) = (&*patch.model, f64::from(loading.scale));
        let gravity = loading.gravity.map(|part| f64::from(part) * scale * scale * scale);
        let (mut wrenches, mut others) = patch.wrenches(gravity, &loading.loads);
        let mut sizes = [0.0; 6];
        wrenches.iter().for_each(|wrench| matrix::add(&mut sizes, &wrench.map(f64::abs)));
        let size: f64 = sizes.iter().sum();
        let force_unit = if size.is_normal() { power_below(size) / TOTAL_LOAD } else { 1.0 };
        let length_unit = scale / f64::from(model.units.per_length);
        let stress_unit = (force_unit / (length_unit * length_unit)) as f32;
        if !(size as f32).is_finite() || !stress_unit.is_finite() {
            return Err(Unsolved::OutOfRange);
        }
        let per_force = 1.0 / force_unit;
        let narrow = |wrench: [f64; 6]| {
            let scaled = wrench.map(|part| part * per_force);
            scaled.map(|part| (part as f32).or_zero_within(MIN_LOAD))
        };
        let bridge_forces = patch.carry_by_bridges(&mut wrenches).map(narrow).collect();
        patch.forest.bridges.iter().for_each(|bridge| others.insert(bridge.holder));
        let mut gravity = gravity.map(|part| (part * model.mass_unit * per_force) as f32);
        if !gravity.iter().all(|part| part.abs() < MAX_GRAVITY) {
            (gravity, others) = ([0.0; 3], patch.forest.order.iter().copied().collect());
        }
        let others = others.ids().filter(|&node| node != GROUND && !patch.fixed.nodes.has(node));
        let other_loads = others.map(|node| (node, narrow(wrenches[node as usize]))).collect();
        let stamp = next_stamp();
        Ok(Self {
            stamp,
            patch,
            start,
            gravity,
            other_loads,
            stress_unit,
            force_unit,
            length_unit,
            bridge_forces,
        })
    }

    pub(crate) fn model(&self) -> &Model {
        &self.patch.model
    }

    /// The iterations of the sag that it starts from, or else 0.
    pub(crate) fn sag_iterations(&self) -> u32 {
        self.start.as_ref().map_or(0, |start| start.sag.iterations)
    }

    /// By node, padded to a whole number of blocks.
    pub(super) fn loads(&self) -> Vec<Row> {
        let nodes = &self.model().nodes;
        let mut loads = vec![Row::default(); nodes.len().next_multiple_of(LANES)];
        for ((id, node), load) in (0..).zip(nodes).zip(&mut loads) {
            if !self.patch.fixed.nodes.has(id) {
                let force = self.gravity.map(|part| part * node.weight);
                let wrench: [f32; 6] =
                    bytemuck::cast([force, add_cross([0.0; 3], node.centre, force)]);
                *load = Row::of(wrench.map(|part| part.or_zero_within(MIN_LOAD)));
            }
        }
        self.other_loads.iter().for_each(|&(node, load)| loads[node as usize] = Row::of(load));
        loads
    }

    /// Every bond that can carry anything, given the springs' forces.
    pub(crate) fn carried(&self, forces: &[Block<6>]) -> impl Iterator<Item = Carried> {
        let springs = 0..self.model().spring_count() as u32;
        let springs = springs.filter(|&spring| !self.patch.level(0).is_gone(spring));
        let springs = springs.map(|spring| (spring, item(forces, spring as usize)));
        let bridges = self.patch.forest.bridges.iter().map(|bridge| bridge.spring);
        let all = springs.chain(bridges.zip(self.bridge_forces.iter().copied()));
        all.map(|(spring, force)| self.describe(spring as usize, force))
    }

    fn describe(&self, at: usize, force: [f32; 6]) -> Carried {
        let Model { bonds, springs, faces, .. } = self.model();
        let (bond, spring, face) = (bonds[at], item(springs, at), item(faces, at));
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
