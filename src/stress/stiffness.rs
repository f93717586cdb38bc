//! Sums the stiffnesses of edges into the matrices of a level, and factors them, in one operation order.
//!
//! Single precision is enough because each sum is taken about a centre of its own. Only its factor is
//! moved to the model's origin, which loses half as many digits as moving the sum would.

use super::Kernels;
use super::formulas::{Number, SPRING, Spring, Triangle, add_cross};
use super::layout::{Block, LANES, Row, item, set_item};
use super::lists::{ListPatch, Lists};
use super::matrix::at;
use super::regroup::Patched;
use crate::math::vector::Vec3;

/// Aggregates are rigid, so the edges between them are too stiff without the square of this.
pub(super) const SOFTENING_ROOT: f32 = 0.85;
/// The root of the smoother's damping, which must stay below 1.
const DAMPING_ROOT: f32 = 0.95;
/// This share of a sum's stiffness against turning is added about each axis. It exceeds the rounding
/// errors, so no factor is softer than its edges, which would make the smoother diverge.
pub(crate) const RIDGE: f32 = 1.0 / (1 << 19) as f32;
/// Entries below this share of the largest are rounding error, whose products could be subnormal.
pub(crate) const NEGLIGIBLE: f32 = 1.0 / (1_u64 << 44) as f32;

/// What a smoothed level multiplies by.
#[derive(Debug, Clone, Default)]
pub(crate) struct Matrices {
    /// By edge, the Cholesky factor of its stiffness. The finest level has springs instead.
    pub couplings: Vec<Block<21>>,
    /// By node, the inverse of its diagonal's Cholesky factor, damped. The ground's is zero.
    pub smoother: Vec<Block<21>>,
}

/// One level's edges.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Springs(&'a [Block<SPRING>]),
    Couplings(&'a [Block<21>]),
}

/// What becomes of a sum of stiffnesses.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Coupling,
    Smoother,
}

/// The edges that each of a level's items sums.
pub(super) struct Parts<'a> {
    pub source: Source<'a>,
    pub lists: &'a Lists,
    pub patch: &'a ListPatch,
}

impl Matrices {
    pub(super) fn source<'a>(&'a self, springs: &'a [Block<SPRING>]) -> Source<'a> {
        match self.couplings.is_empty() {
            true => Source::Springs(springs),
            false => Source::Couplings(&self.couplings),
        }
    }

    /// Works out the matrices of these edges and nodes of a level. Only the finest has no `parts`.
    pub(super) fn work_out(
        &mut self,
        kernels: &dyn Kernels,
        springs: &[Block<SPRING>],
        (now, parts): (Patched, Option<Parts>),
        edges: impl Iterator<Item = u32>,
        nodes: impl Iterator<Item = u32>,
    ) {
        let (Patched { level, patch }, zeros) = (now, [Row::default(); 21]);
        if let Some(parts) = parts {
            self.couplings.resize(now.edge_count().div_ceil(LANES), zeros);
            let edges = edges.map(|edge| (edge, level.centre_between(now.ends(edge))));
            parts.factor_sums(kernels, Role::Coupling, edges, &mut self.couplings);
        }
        let mut smoother = std::mem::take(&mut self.smoother);
        smoother.resize(level.network.nodes().div_ceil(LANES), zeros);
        let parts =
            Parts { source: self.source(springs), lists: &level.edges_at, patch: &patch.edges_at };
        let nodes = nodes.map(|node| (node, level.centres[node as usize]));
        parts.factor_sums(kernels, Role::Smoother, nodes, &mut smoother);
        self.smoother = smoother;
    }
}

impl Role {
    /// What its factors are multiplied by.
    pub(crate) fn scale(self) -> f32 {
        match self {
            Self::Coupling => SOFTENING_ROOT,
            Self::Smoother => DAMPING_ROOT,
        }
    }
}

impl Parts<'_> {
    /// Works out the matrix of each (item, centre), eight at a time.
    fn factor_sums(
        &self,
        kernels: &dyn Kernels,
        role: Role,
        mut items: impl Iterator<Item = (u32, Vec3)>,
        matrices: &mut [Block<21>],
    ) {
        let (mut edges, mut ids) = (Vec::new(), Vec::with_capacity(LANES));
        let (mut sums, mut centres) = ([[Row::default(); 21]], [[Row::default(); 3]]);
        loop {
            ids.clear();
            for (lane, (id, centre)) in items.by_ref().take(LANES).enumerate() {
                edges.clear();
                self.patch.of(self.lists, id).for_each(|edge| edges.push(edge));
                set_item(&mut sums, lane, kernels.stiffness(self.source, &edges, centre));
                set_item(&mut centres, lane, centre);
                ids.push(id as usize);
            }
            if ids.is_empty() {
                return;
            }
            let factors = [kernels.factors(role, &sums[0], &centres[0])];
            for (lane, &id) in ids.iter().enumerate() {
                set_item(matrices, id, item(&factors, lane));
            }
        }
    }
}

/// From each entry by row and column.
#[inline(always)]
pub(crate) fn lower_triangle(entry: impl Fn(usize, usize) -> f32) -> Triangle<f32> {
    let mut triangle = [0.0; 21];
    for row in 0..6 {
        for column in 0..row + 1 {
            triangle[at(row, column)] = entry(row, column);
        }
    }
    triangle
}

/// A spring with its centroid measured from `centre`. Column `j` of its stiffness there is its
/// [response](super::formulas::respond) to unit motion `j`.
#[inline(always)]
pub(crate) fn spring_about(mut spring: Spring<f32>, centre: Vec3) -> Spring<f32> {
    (0..3).for_each(|axis| spring[axis] -= centre[axis]);
    spring
}

/// The columns of a coupling, as loads about `centre`. Its stiffness there is the sum of their squares.
#[inline(always)]
pub(crate) fn columns_about(m: Triangle<f32>, centre: Vec3) -> [[f32; 6]; 6] {
    let moved = |force @ [a, b, c]: Vec3, moment| {
        let [d, e, f] = add_cross(moment, force, centre);
        [a, b, c, d, e, f]
    };
    [
        moved([m[0], m[1], m[3]], [m[6], m[10], m[15]]),
        moved([0.0, m[2], m[4]], [m[7], m[11], m[16]]),
        moved([0.0, 0.0, m[5]], [m[8], m[12], m[17]]),
        [0.0, 0.0, 0.0, m[9], m[13], m[18]],
        [0.0, 0.0, 0.0, 0.0, m[14], m[19]],
        [0.0, 0.0, 0.0, 0.0, 0.0, m[20]],
    ]
}

/// The matrix about the origin that plays this role, from a sum about `centre`.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn factor<T: Number>(
    zero: T,
    role: Role,
    sum: Triangle<T>,
    centre: [T; 3],
) -> Triangle<T> {
    let (mut m, reciprocals) = cholesky(zero, sum);
    if role == Role::Smoother {
        for row in 0..6 {
            for column in 0..row {
                let mut left = zero;
                for step in column..row {
                    left = left - m[at(row, step)] * m[at(step, column)];
                }
                m[at(row, column)] = left * reciprocals[row];
            }
            m[at(row, row)] = reciprocals[row];
        }
    }
    // Moving to the origin changes only the block that joins shifts to turns.
    for line in 0..3 {
        let (mut arm, mut places) = ([zero; 3], [0; 3]);
        for axis in 0..3 {
            let ([row, column], place) = match role {
                Role::Coupling => ([axis, line], at(3 + axis, line)),
                Role::Smoother => ([3 + line, 3 + axis], at(3 + line, axis)),
            };
            (arm[axis], places[axis]) =
                (if column <= row { m[at(row, column)] } else { zero }, place);
        }
        let [a, b, c] = places;
        [m[a], m[b], m[c]] = add_cross([m[a], m[b], m[c]], centre, arm);
    }
    let (mut largest, scale) = (zero, role.scale());
    for entry in m {
        largest = largest.or_greater(entry.magnitude());
    }
    for entry in &mut m {
        *entry = entry.or_zero_within(largest * NEGLIGIBLE) * scale;
    }
    m
}

/// Also returns one over each diagonal entry.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn cholesky<T: Number>(zero: T, mut m: Triangle<T>) -> (Triangle<T>, [T; 6]) {
    let (ridge, mut reciprocals) = (((m[9] + m[14]) + m[20]) * RIDGE, [zero; 6]);
    for column in 0..6 {
        for row in column..6 {
            let mut left = m[at(row, column)];
            for step in 0..column {
                left = left - m[at(row, step)] * m[at(column, step)];
            }
            m[at(row, column)] = if row == column {
                let extra = if row < 3 { zero } else { ridge };
                let root =
                    (zero.or_greater(left) + extra).or_greater(zero + f32::MIN_POSITIVE).root();
                reciprocals[column] = (zero + 1.0) / root;
                root
            } else {
                left * reciprocals[column]
            };
        }
    }
    (m, reciprocals)
}
