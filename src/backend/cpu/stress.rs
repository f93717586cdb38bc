//! The stress solver's kernels, eight items at a time. Nodes lie as rows, so that one load fetches a
//! node, and are transposed for the arithmetic.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};

use super::transpose::transposed;
use crate::math::prefetch::prefetch;
use crate::math::vector::Vec3;
use crate::stress::formulas::{Number, SPRING, Triangle, dot, lower, respond, upper};
use crate::stress::layout::{Block, Edges, GROUND, LANES, Row, item};
use crate::stress::rating::{Stresses, utilisation};
use crate::stress::stiffness::{Role, Source, columns_about, factor, lower_triangle, spring_about};
use crate::stress::sums::LongSum;
use crate::stress::{Kernels, Problem};

#[derive(Debug)]
pub(crate) struct SimdKernels(pub Level);

const BLOCKS_AHEAD: usize = 8;
/// The ends of a block whose edges are all gone. It exerts nothing.
const GONE: [[u32; 2]; LANES] = [[GROUND; 2]; LANES];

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

    #[inline(always)]
    fn or_zero_within(self, limit: Self) -> Self {
        self.abs().simd_gt(limit).select(self, Self::splat(self.simd, 0.0))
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
fn row_of<S: Simd>(value: f32x8<S>) -> Row {
    let mut row = Row::default();
    store(&mut row, value);
    row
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

/// Asks for a later block. A large model does not stay in the cache from one pass to the next.
#[inline(always)]
fn ask_ahead<const N: usize>(blocks: &[Block<N>], at: usize) {
    // Two rows share a line of the cache.
    for line in 0..N.div_ceil(2) {
        prefetch(blocks.as_flattened(), (at + BLOCKS_AHEAD) * N + 2 * line);
    }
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

/// Adds what the edges exert to `loads`. `respond` is given each block that is not gone, by its
/// position, and the relative motions of its ends.
///
/// Fetching a block, working it out and adding it up are one chain, too long for a processor to overlap
/// with the next. So each turn does these for three different blocks, which takes a fifth less time.
#[inline(always)]
fn exert_all<S: Simd>(
    simd: S,
    ends: &[[u32; 2]],
    motions: &[Row],
    loads: &mut [Row],
    mut respond: impl FnMut(usize, [f32x8<S>; 6]) -> [f32x8<S>; 6],
) {
    let loads = &mut loads[..motions.len()];
    let mut blocks = ends.as_chunks().0.iter().enumerate().filter(|(_, ends)| **ends != GONE);
    let Some((mut at, mut current)) = blocks.next() else { return };
    let mut relative = relative_motions(simd, motions, current);
    let (mut earlier, mut wrenches) = (&GONE, [f32x8::splat(simd, 0.0); 6]);
    for (next, later) in blocks {
        exert(loads, earlier, wrenches);
        wrenches = respond(at, relative);
        relative = relative_motions(simd, motions, later);
        (earlier, current, at) = (current, later, next);
    }
    exert(loads, earlier, wrenches);
    exert(loads, current, respond(at, relative));
}

/// By row of the sum, with a column in each lane.
#[inline(always)]
fn stiffness<S: Simd>(simd: S, source: Source, edges: &[u32], centre: Vec3) -> [Row; 6] {
    let zero = f32x8::splat(simd, 0.0);
    let (mut sum, mut unit_motions) = ([zero; 6], [zero; 6]);
    for (at, motion) in unit_motions.iter_mut().enumerate() {
        *motion = load(simd, &Row(std::array::from_fn(|lane| f32::from(lane == at))));
    }
    for &edge in edges {
        match source {
            Source::Springs(springs) => {
                let (numbers, mut spring) =
                    (spring_about(item(springs, edge as usize), centre), [zero; SPRING]);
                for at in 0..SPRING {
                    spring[at] = f32x8::splat(simd, numbers[at]);
                }
                let loads = respond(spring, unit_motions).at_origin;
                for at in 0..6 {
                    sum[at] += loads[at];
                }
            }
            Source::Couplings(couplings) => {
                for column in columns_about(item(couplings, edge as usize), centre) {
                    let by_lane = load(simd, &Row::of(column));
                    for at in 0..6 {
                        sum[at] += by_lane * column[at];
                    }
                }
            }
        }
    }
    store_all(sum)
}

#[inline(always)]
fn store_all<S: Simd, const N: usize>(values: [f32x8<S>; N]) -> Block<N> {
    let mut block = [Row::default(); N];
    for at in 0..N {
        store(&mut block[at], values[at]);
    }
    block
}

impl Kernels for SimdKernels {
    fn stiffness(&self, source: Source, edges: &[u32], centre: Vec3) -> Triangle<f32> {
        let rows = dispatch!(self.0, simd => stiffness(simd, source, edges, centre));
        lower_triangle(|row, column| rows[row].0[column])
    }

    fn factors(&self, role: Role, sums: &Block<21>, centres: &Block<3>) -> Block<21> {
        dispatch!(self.0, simd => {
            store_all(factor(f32x8::splat(simd, 0.0), role, load_all(simd, sums), load_all(simd, centres)))
        })
    }

    fn springs(&self, springs: Edges<SPRING>, motions: &[Row], loads: &mut [Row]) {
        dispatch!(self.0, simd => exert_all(simd, springs.ends, motions, loads, #[inline(always)] |at, relative| {
            ask_ahead(springs.blocks, at);
            respond(load_all(simd, &springs.blocks[at]), relative).at_origin
        }));
    }

    fn springs_with_forces(
        &self,
        springs: Edges<SPRING>,
        motions: &[Row],
        loads: &mut [Row],
        forces: &mut [Block<6>],
        sum: &mut LongSum,
    ) -> f32 {
        dispatch!(self.0, simd => {
            let mut done = 0;
            exert_all(simd, springs.ends, motions, loads, #[inline(always)] |at, relative| {
                for gone in &mut forces[done..at] {
                    *gone = Default::default();
                    sum.add(Row::default());
                }
                ask_ahead(springs.blocks, at);
                ask_ahead(forces, at);
                let response = respond(load_all(simd, &springs.blocks[at]), relative);
                (forces[at], done) = (store_all(response.at_centroid), at + 1);
                sum.add(row_of(response.energy));
                response.at_origin
            });
            forces[done..].fill(Default::default());
            sum.take_total()
        })
    }

    fn couplings(&self, couplings: Edges<21>, motions: &[Row], loads: &mut [Row]) {
        dispatch!(self.0, simd => exert_all(simd, couplings.ends, motions, loads, #[inline(always)] |at, relative| {
            ask_ahead(couplings.blocks, at);
            let factor = load_all(simd, &couplings.blocks[at]);
            lower(&factor, upper(&factor, relative))
        }));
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

    fn dot(&self, first: &[Row], second: &[Row], sum: &mut LongSum) -> f32 {
        let blocks = first.as_chunks::<LANES>().0.iter().zip(second.as_chunks::<LANES>().0);
        dispatch!(self.0, simd => {
            for (a, b) in blocks {
                // `dot_six`, with the products taken first so that only they are transposed.
                let (mut products, b) = (load_all(simd, a), load_all(simd, b));
                for lane in 0..LANES {
                    products[lane] *= b[lane];
                }
                let [x, y, z, u, v, w] = by_number(products);
                sum.add(row_of(((x + y) + z) + ((u + v) + w)));
            }
            sum.take_total()
        })
    }

    fn squared_forces(&self, forces: &[Block<6>], sum: &mut LongSum) -> f32 {
        dispatch!(self.0, simd => {
            for [x, y, z, ..] in forces {
                let force = [load(simd, x), load(simd, y), load(simd, z)];
                sum.add(row_of(dot(force, force)));
            }
            sum.take_total()
        })
    }

    fn add_scaled(&self, sums: &mut [Row], values: &[Row], factor: f32) {
        dispatch!(self.0, simd => for (sum, value) in sums.iter_mut().zip(values) {
            add_to(sum, load(simd, value) * factor);
        });
    }

    fn utilisations(&self, problem: &Problem, forces: &[Block<6>], out: &mut [Row]) {
        let bonds = problem.model().springs.iter().zip(&problem.model().faces);
        let blocks = bonds.zip(forces).zip(out);
        dispatch!(self.0, simd => for (((spring, face), forces), out) in blocks {
            let (face, zero) = (load_all(simd, face), f32x8::splat(simd, 0.0));
            let stresses = Stresses::of(load_all(simd, spring), face, load_all(simd, forces));
            store(out, utilisation(zero, stresses.ratios(zero, problem.stress_unit, face)));
        });
    }
}
