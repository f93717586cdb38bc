//! The stress solver's kernels, one item at a time.

use std::array::from_fn;

use crate::stress::formulas::{SPRING, dot, lower, respond, upper};
use crate::stress::layout::{Block, Edges, LANES, Row, item, set_item, sum};
use crate::stress::rating::utilisation;
use crate::stress::{Kernels, Problem};

pub(crate) struct PlainKernels;

fn relative_motion(motions: &[Row], [a, b]: [u32; 2]) -> [f32; 6] {
    from_fn(|at| motions[b as usize].0[at] - motions[a as usize].0[at])
}

fn exert(loads: &mut [Row], [a, b]: [u32; 2], wrench: [f32; 6]) {
    for (at, part) in wrench.into_iter().enumerate() {
        loads[a as usize].0[at] += part;
        loads[b as usize].0[at] -= part;
    }
}

fn numbers(rows: &[Row]) -> &[f32] {
    bytemuck::cast_slice(rows)
}

impl Kernels for PlainKernels {
    fn springs(&self, springs: &Edges<SPRING>, motions: &[Row], loads: &mut [Row]) {
        for (at, &ends) in springs.ends.iter().enumerate() {
            let response = respond(item(&springs.blocks, at), relative_motion(motions, ends));
            exert(loads, ends, response.at_origin);
        }
    }

    fn springs_with_forces(
        &self,
        springs: &Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
    ) -> f32 {
        sum(springs.ends.iter().enumerate().map(|(at, &ends)| {
            let response = respond(item(&springs.blocks, at), relative_motion(motions, ends));
            exert(loads, ends, response.at_origin);
            set_item(forces, at, response.at_centroid);
            response.energy
        }))
    }

    fn couplings(&self, couplings: &Edges<21>, motions: &[Row], loads: &mut [Row]) {
        for (at, &ends) in couplings.ends.iter().enumerate() {
            let factor = item(&couplings.blocks, at);
            exert(loads, ends, lower(&factor, upper(&factor, relative_motion(motions, ends))));
        }
    }

    fn smooth(&self, inverses: &[Block<21>], loads: &[Row], motions: &mut [Row]) {
        for (node, (load, motion)) in loads.iter().zip(motions).enumerate() {
            let inverse = item(inverses, node);
            motion.add(&Row::of(upper(&inverse, lower(&inverse, load.six()))));
        }
    }

    fn dot(&self, first: &[Row], second: &[Row]) -> f32 {
        sum(numbers(first).iter().zip(numbers(second)).map(|(a, b)| a * b))
    }

    fn squared_forces(&self, forces: &[Block<6>]) -> f32 {
        let all = (0..forces.len() * LANES).map(|at| item(forces, at));
        sum(all.map(|[x, y, z, ..]| dot([x, y, z], [x, y, z])))
    }

    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32) {
        for (sum, value) in sums.iter_mut().zip(values) {
            sum.add(&Row(value.0.map(|part| part * factor)));
        }
    }

    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]) {
        let (model, out): (_, &mut [f32]) = (&problem.model, bytemuck::cast_slice_mut(out));
        for (at, out) in out.iter_mut().enumerate() {
            let (spring, face) = (item(&model.springs.blocks, at), item(&model.faces, at));
            *out = utilisation(0.0, problem.ratios(spring, face, item(forces, at)));
        }
    }
}
