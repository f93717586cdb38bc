//! The stress solver's kernels, one item at a time.

use std::array::from_fn;

use crate::math::vector::Vec3;
use crate::stress::formulas::{SPRING, Triangle, dot, dot_six, lower, respond, upper};
use crate::stress::layout::{Block, Edges, LANES, Row, item, set_item};
use crate::stress::rating::utilisation;
use crate::stress::stiffness::{Role, Source, columns_about, factor, lower_triangle, spring_about};
use crate::stress::sums::LongSum;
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

/// Of terms that fill whole blocks.
fn total(sum: &mut LongSum, count: usize, mut term: impl FnMut(usize) -> f32) -> f32 {
    (0..count).step_by(LANES).for_each(|first| sum.add(Row(from_fn(|lane| term(first + lane)))));
    sum.take_total()
}

impl Kernels for PlainKernels {
    fn stiffness(&self, source: Source, edges: &[u32], centre: Vec3) -> Triangle<f32> {
        let mut columns = [[0.0; 6]; 6];
        for (index, column) in columns.iter_mut().enumerate() {
            let mut add = |more: [f32; 6]| *column = from_fn(|at| column[at] + more[at]);
            for &edge in edges {
                match source {
                    Source::Springs(springs) => {
                        let spring = spring_about(item(springs, edge as usize), centre);
                        add(respond(spring, from_fn(|at| f32::from(at == index))).at_origin);
                    }
                    Source::Couplings(couplings) => {
                        for load in columns_about(item(couplings, edge as usize), centre) {
                            add(load.map(|part| part * load[index]));
                        }
                    }
                }
            }
        }
        lower_triangle(|row, column| columns[column][row])
    }

    fn factors(&self, role: Role, &sums: &Block<21>, &centres: &Block<3>) -> Block<21> {
        let mut factors = [[Row::default(); 21]];
        for lane in 0..LANES {
            set_item(
                &mut factors,
                lane,
                factor(0.0, role, item(&[sums], lane), item(&[centres], lane)),
            );
        }
        factors[0]
    }

    fn springs(&self, springs: Edges<SPRING>, motions: &[Row], loads: &mut [Row]) {
        for (at, &ends) in springs.ends.iter().enumerate() {
            let response = respond(item(springs.blocks, at), relative_motion(motions, ends));
            exert(loads, ends, response.at_origin);
        }
    }

    fn springs_with_forces(
        &self,
        springs: Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
        sum: &mut LongSum,
    ) -> f32 {
        total(sum, springs.ends.len(), |at| {
            let ends = springs.ends[at];
            let response = respond(item(springs.blocks, at), relative_motion(motions, ends));
            exert(loads, ends, response.at_origin);
            set_item(forces, at, response.at_centroid);
            response.energy
        })
    }

    fn couplings(&self, couplings: Edges<21>, motions: &[Row], loads: &mut [Row]) {
        for (at, &ends) in couplings.ends.iter().enumerate() {
            let factor = item(couplings.blocks, at);
            exert(loads, ends, lower(&factor, upper(&factor, relative_motion(motions, ends))));
        }
    }

    fn smooth(&self, inverses: &[Block<21>], loads: &[Row], motions: &mut [Row]) {
        for (node, (load, motion)) in loads.iter().zip(motions).enumerate() {
            let inverse = item(inverses, node);
            motion.add(&Row::of(upper(&inverse, lower(&inverse, load.six()))));
        }
    }

    fn dot(&self, first: &[Row], second: &[Row], sum: &mut LongSum) -> f32 {
        total(sum, first.len(), |node| dot_six(first[node].six(), second[node].six()))
    }

    fn squared_forces(&self, forces: &[Block<6>], sum: &mut LongSum) -> f32 {
        total(sum, forces.len() * LANES, |at| {
            let [x, y, z, ..] = item(forces, at);
            dot([x, y, z], [x, y, z])
        })
    }

    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32) {
        for (sum, value) in sums.iter_mut().zip(values) {
            sum.add(&Row(value.0.map(|part| part * factor)));
        }
    }

    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]) {
        for (at, out) in out.iter_mut().flat_map(|row| &mut row.0).enumerate() {
            *out = utilisation(0.0, problem.ratios(at, item(forces, at)));
        }
    }
}
