//! 6 by 6 matrices in double precision, for setting a solve up.

use super::formulas::{SHEAR, Spring, Triangle};
use crate::math::wide::{Wide, cross, dot};

/// By row.
pub(super) type Square = [[f64; 6]; 6];
/// A symmetric matrix, by its lower triangle.
pub(super) type Symmetric = Triangle<f64>;

/// A pivot is at least this share of its diagonal entry: below that it is rounding error.
const MIN_PIVOT: f64 = 1e-14;
/// Entries below this share of the largest are rounding error, whose products could be subnormal.
const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 44) as f64;

#[inline(always)]
const fn at(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

/// About the origin: `shift` on every axis at `point`, and `turn` about every axis.
#[inline(always)]
pub(super) fn isotropic(point: Wide, shift: f64, turn: f64) -> Symmetric {
    let ([x, y, z], [px, py, pz]) = (point.map(|part| part * shift), point);
    let all = dot([x, y, z], point) + turn;
    #[rustfmt::skip]
    let matrix = [
        shift,
        0.0, shift,
        0.0, 0.0, shift,
        0.0, -z, y, all - x * px,
        z, 0.0, -x, -y * px, all - y * py,
        -y, x, 0.0, -z * px, -z * py, all - z * pz,
    ];
    matrix
}

/// The matrix of [`respond`](super::formulas::respond).
#[inline(always)]
pub(super) fn of_spring(spring: Spring<f32>) -> Symmetric {
    let [centroid @ .., x, y, z, stiffness, bending, twist, p, q, r] = spring.map(f64::from);
    let mut matrix = isotropic(centroid, stiffness * f64::from(SHEAR), bending);
    let [u, v, w] = cross(centroid, [x, y, z]);
    add(&mut matrix, &outer([x, y, z, u, v, w], stiffness * f64::from(1.0 - SHEAR)));
    let (normal, short) = ([x, y, z], [p, q, r]);
    for (row, column) in [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)] {
        matrix[at(row + 3, column + 3)] +=
            normal[row] * twist * normal[column] + short[row] * short[column];
    }
    matrix
}

/// The vector times its transpose, times `scale`.
#[inline(always)]
fn outer(vector: [f64; 6], scale: f64) -> Symmetric {
    let ([a, b, c, d, e, f], [p, q, r, s, t, u]) = (vector, vector.map(|part| part * scale));
    #[rustfmt::skip]
    let matrix = [
        p * a,
        q * a, q * b,
        r * a, r * b, r * c,
        s * a, s * b, s * c, s * d,
        t * a, t * b, t * c, t * d, t * e,
        u * a, u * b, u * c, u * d, u * e, u * f,
    ];
    matrix
}

#[inline(always)]
pub(super) fn add<const N: usize>(sum: &mut [f64; N], more: &[f64; N]) {
    sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

#[inline]
pub(super) fn square(matrix: &Symmetric) -> Square {
    use std::array::from_fn;
    from_fn(|row| from_fn(|column| matrix[at(row.max(column), row.min(column))]))
}

/// The triangle with zeros above it.
#[inline]
pub(super) fn padded(matrix: &Triangle<f64>) -> Square {
    use std::array::from_fn;
    from_fn(|row| from_fn(|column| if column <= row { matrix[at(row, column)] } else { 0.0 }))
}

#[inline]
pub(super) fn symmetric(matrix: &Square) -> Symmetric {
    let mut half = [0.0; 21];
    for row in 0..6 {
        for column in 0..=row {
            half[at(row, column)] = 0.5 * (matrix[row][column] + matrix[column][row]);
        }
    }
    half
}

#[inline]
pub(super) fn transposed(matrix: &Square) -> Square {
    std::array::from_fn(|row| std::array::from_fn(|column| matrix[column][row]))
}

/// `sum += transposed(left) * right`.
#[inline(always)]
pub(super) fn add_product(sum: &mut Square, left: &Square, right: &Square) {
    for (row, sum) in sum.iter_mut().enumerate() {
        let mut new = *sum;
        for (left, right) in left.iter().zip(right) {
            new = std::array::from_fn(|column| new[column] + left[row] * right[column]);
        }
        *sum = new;
    }
}

pub(super) fn times(matrix: &Square, vector: [f64; 6]) -> [f64; 6] {
    matrix.map(|row| row.iter().zip(vector).fold(0.0, |sum, (entry, part)| sum + entry * part))
}

/// Several matrices, entry by entry, so that their roots and divisions overlap.
pub(super) type Several<const N: usize> = Triangle<[f64; N]>;

#[inline(always)]
fn each<const N: usize>(value: impl FnMut(usize) -> f64) -> [f64; N] {
    std::array::from_fn(value)
}

/// The triangles that give the matrices when multiplied by their transposes, and one over each of
/// their diagonal entries. Both are zero for a matrix of zeros.
#[inline(always)]
pub(super) fn cholesky<const N: usize>(matrix: &Several<N>) -> (Several<N>, [[f64; N]; 6]) {
    let (mut factor, mut reciprocals) = (*matrix, [[0.0; N]; 6]);
    for pivot in 0..6 {
        let (left, whole) = (factor[at(pivot, pivot)], matrix[at(pivot, pivot)]);
        let least: [f64; N] = each(|n| whole[n].abs() * MIN_PIVOT);
        let root: [f64; N] = each(|n| if left[n] > least[n] { left[n] } else { least[n] }.sqrt());
        reciprocals[pivot] = each(|n| if root[n] > 0.0 { 1.0 / root[n] } else { 0.0 });
        factor[at(pivot, pivot)] = root;
        for row in pivot + 1..6 {
            let entry = each(|n| factor[at(row, pivot)][n] * reciprocals[pivot][n]);
            factor[at(row, pivot)] = entry;
            for column in pivot + 1..row + 1 {
                let (old, other) = (factor[at(row, column)], factor[at(column, pivot)]);
                factor[at(row, column)] = each(|n| old[n] - entry[n] * other[n]);
            }
        }
    }
    (factor, reciprocals)
}

/// The inverses of the matrices' [`cholesky`] factors.
#[inline(always)]
pub(super) fn inverse_factors<const N: usize>(matrix: &Several<N>) -> Several<N> {
    let ((factor, reciprocals), mut inverse) = (cholesky(matrix), [[0.0; N]; 21]);
    for row in 0..6 {
        inverse[at(row, row)] = reciprocals[row];
        for column in 0..row {
            let mut sum = [0.0; N];
            for step in column..row {
                sum = each(|n| sum[n] - factor[at(row, step)][n] * inverse[at(step, column)][n]);
            }
            inverse[at(row, column)] = each(|n| sum[n] * reciprocals[row][n]);
        }
    }
    inverse
}

pub(super) fn inverse_factor(matrix: &Symmetric) -> Triangle<f64> {
    inverse_factors(&matrix.map(|entry| [entry])).map(|[entry]| entry)
}

/// Several lists of entries, times `scale`, in single precision.
#[inline(always)]
pub(super) fn narrowed<const N: usize, const E: usize>(
    entries: &[[f64; N]; E],
    scale: f64,
) -> [[f32; N]; E] {
    let mut largest = [0.0; N];
    for entry in entries {
        largest = each(|n| if entry[n].abs() > largest[n] { entry[n].abs() } else { largest[n] });
    }
    let mut narrow = [[0.0; N]; E];
    for (narrow, entry) in narrow.iter_mut().zip(entries) {
        let kept = |n: usize| entry[n].abs() > largest[n] * NEGLIGIBLE;
        *narrow = std::array::from_fn(|n| if kept(n) { (entry[n] * scale) as f32 } else { 0.0 });
    }
    narrow
}

/// The greatest power of two that is no more than a positive normal number.
pub(super) fn power_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7ff << 52)
}
