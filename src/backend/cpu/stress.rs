//! The stress solver's kernels, eight items at a time. Nodes lie as rows, so that one load fetches a
//! node, and are transposed for the arithmetic.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};

use crate::stress::formulas::{Number, SPRING, dot, lower, respond, upper};
use crate::stress::layout::{Block, Edges, LANES, PARTIALS, Row, total};
use crate::stress::rating::{Stresses, utilisation};
use crate::stress::{Kernels, Problem};

pub(crate) struct SimdKernels(pub Level);

const PARTIAL_ROWS: usize = PARTIALS / LANES;

impl<S: Simd> Number for f32x8<S> {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn or_greater(self, other: Self) -> Self {
        other.simd_gt(self).select(other, self)
    }

    #[inline(always)]
    fn or_less(self, other: Self) -> Self {
        other.simd_lt(self).select(other, self)
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &Row) -> f32x8<S> {
    f32x8::from_slice(simd, &row.0)
}

#[inline(always)]
fn store<S: Simd>(row: &mut Row, value: f32x8<S>) {
    value.store_slice(&mut row.0);
}

#[inline(always)]
fn add_to<S: Simd>(row: &mut Row, value: f32x8<S>) {
    store(row, load(value.simd, row) + value);
}

#[inline(always)]
fn load_all<S: Simd, const N: usize>(simd: S, block: &Block<N>) -> [f32x8<S>; N] {
    let mut all = [f32x8::splat(simd, 0.0); N];
    for at in 0..N {
        all[at] = load(simd, &block[at]);
    }
    all
}

/// Interleaves each half of one with the same half of the other, which is one instruction on AVX.
#[inline(always)]
fn interleave<S: Simd>(first: f32x8<S>, second: f32x8<S>) -> (f32x8<S>, f32x8<S>) {
    let ((a, b), (c, d)) = (first.split(), second.split());
    (a.zip_low(c).combine(b.zip_low(d)), a.zip_high(c).combine(b.zip_high(d)))
}

#[inline(always)]
fn transposed_halves<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let ((a, b), (c, d)) = (interleave(a, c), interleave(b, d));
    let ((a, b), (c, d)) = (interleave(a, c), interleave(b, d));
    [a, b, c, d]
}

#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn transposed<S: Simd>(rows: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    let (mut left, mut right) = ([rows[0]; 4], [rows[0]; 4]);
    for at in 0..4 {
        let ((a, b), (c, d)) = (rows[at].split(), rows[at + 4].split());
        (left[at], right[at]) = (a.combine(c), b.combine(d));
    }
    let ([a, b, c, d], [e, f, g, h]) = (transposed_halves(left), transposed_halves(right));
    [a, b, c, d, e, f, g, h]
}

/// From eight nodes to their six numbers.
#[inline(always)]
fn by_number<S: Simd>(nodes: [f32x8<S>; LANES]) -> [f32x8<S>; 6] {
    let [six @ .., _, _] = transposed(nodes);
    six
}

#[inline(always)]
fn by_node<S: Simd>([a, b, c, d, e, f]: [f32x8<S>; 6]) -> [f32x8<S>; LANES] {
    let zero = f32x8::splat(a.simd, 0.0);
    transposed([a, b, c, d, e, f, zero, zero])
}

#[inline(always)]
fn relative_motions<S: Simd>(simd: S, motions: &[Row], ends: &[[u32; 2]; LANES]) -> [f32x8<S>; 6] {
    let mut all = [f32x8::splat(simd, 0.0); LANES];
    for lane in 0..LANES {
        let [a, b] = ends[lane];
        all[lane] = load(simd, &motions[b as usize]) - load(simd, &motions[a as usize]);
    }
    by_number(all)
}

#[inline(always)]
fn exert<S: Simd>(loads: &mut [Row], ends: &[[u32; 2]; LANES], wrenches: [f32x8<S>; 6]) {
    let wrenches = by_node(wrenches);
    for lane in 0..LANES {
        let ([a, b], wrench) = (ends[lane], wrenches[lane]);
        add_to(&mut loads[a as usize], wrench);
        let second = &mut loads[b as usize];
        store(second, load(wrench.simd, second) - wrench);
    }
}

fn eights<const N: usize>(
    edges: &Edges<N>,
) -> impl Iterator<Item = (&[[u32; 2]; LANES], &Block<N>)> {
    edges.ends.as_chunks().0.iter().zip(&edges.blocks)
}

impl Kernels for SimdKernels {
    fn springs(&self, springs: &Edges<SPRING>, motions: &[Row], loads: &mut [Row]) {
        dispatch!(self.0, simd => for (ends, block) in eights(springs) {
            let response = respond(load_all(simd, block), relative_motions(simd, motions, ends));
            exert(loads, ends, response.at_origin);
        });
    }

    fn springs_with_forces(
        &self,
        springs: &Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
    ) -> f32 {
        let mut partials = [Row::default(); PARTIAL_ROWS];
        let blocks = eights(springs).zip(forces).enumerate();
        dispatch!(self.0, simd => for (at, ((ends, block), forces)) in blocks {
            let response = respond(load_all(simd, block), relative_motions(simd, motions, ends));
            for (row, force) in forces.iter_mut().zip(response.at_centroid) {
                store(row, force);
            }
            add_to(&mut partials[at % PARTIAL_ROWS], response.energy);
            exert(loads, ends, response.at_origin);
        });
        total(bytemuck::cast(partials))
    }

    fn couplings(&self, couplings: &Edges<21>, motions: &[Row], loads: &mut [Row]) {
        dispatch!(self.0, simd => for (ends, block) in eights(couplings) {
            let (motions, factor) = (relative_motions(simd, motions, ends), load_all(simd, block));
            exert(loads, ends, lower(&factor, upper(&factor, motions)));
        });
    }

    fn smooth(&self, inverses: &[Block<21>], loads: &[Row], motions: &mut [Row]) {
        let nodes = loads.as_chunks::<LANES>().0.iter().zip(motions.as_chunks_mut::<LANES>().0);
        dispatch!(self.0, simd => for (block, (loads, motions)) in inverses.iter().zip(nodes) {
            let (loads, inverse) = (by_number(load_all(simd, loads)), load_all(simd, block));
            let more = by_node(upper(&inverse, lower(&inverse, loads)));
            for (motion, more) in motions.iter_mut().zip(more) {
                add_to(motion, more);
            }
        });
    }

    fn dot(&self, first: &[Row], second: &[Row]) -> f32 {
        let mut partials = [Row::default(); PARTIAL_ROWS];
        dispatch!(self.0, simd => for (at, (a, b)) in first.iter().zip(second).enumerate() {
            add_to(&mut partials[at % PARTIAL_ROWS], load(simd, a) * load(simd, b));
        });
        total(bytemuck::cast(partials))
    }

    fn squared_forces(&self, forces: &[Block<6>]) -> f32 {
        let mut partials = [Row::default(); PARTIAL_ROWS];
        dispatch!(self.0, simd => for (at, [x, y, z, ..]) in forces.iter().enumerate() {
            let force = [load(simd, x), load(simd, y), load(simd, z)];
            add_to(&mut partials[at % PARTIAL_ROWS], dot(force, force));
        });
        total(bytemuck::cast(partials))
    }

    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32) {
        dispatch!(self.0, simd => for (sum, value) in sums.iter_mut().zip(values) {
            add_to(sum, load(simd, value) * factor);
        });
    }

    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]) {
        let bonds = problem.model.springs.blocks.iter().zip(&problem.model.faces);
        let blocks = bonds.zip(forces).zip(out);
        dispatch!(self.0, simd => for (((spring, face), forces), out) in blocks {
            let (face, zero) = (load_all(simd, face), f32x8::splat(simd, 0.0));
            let stresses = Stresses::of(load_all(simd, spring), face, load_all(simd, forces));
            store(out, utilisation(zero, stresses.ratios(zero, problem.stress_unit, face)));
        });
    }
}
