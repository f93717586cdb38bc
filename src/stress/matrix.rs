//! 6 by 6 matrices in double precision, for the last level and for loads.

use super::formulas::{SHEAR, Spring, Triangle};
use super::stiffness::NEGLIGIBLE;
use crate::math::wide::{Wide, cross, dot};

/// By row.
pub(super) type Square = [[f64; 6]; 6];
/// A symmetric matrix, by its lower triangle.
pub(super) type Symmetric = Triangle<f64>;

/// A pivot is at least this share of its diagonal entry: below that it is rounding error.
const MIN_PIVOT: f64 = 1e-14;

#[inline(always)]
pub(super) const fn at(row: usize, column: usize) -> usize {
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

/// The inverse of the triangle that gives the matrix when multiplied by its transpose. It is zero for
/// a matrix of zeros.
pub(super) fn inverse_factor(matrix: &Symmetric) -> Triangle<f64> {
    let (mut factor, mut inverse) = ([0.0; 21], [0.0; 21]);
    for row in 0..6 {
        for column in 0..=row {
            let known = (0..column).map(|step| factor[at(row, step)] * factor[at(column, step)]);
            let left = known.fold(matrix[at(row, column)], |left, known| left - known);
            if column < row {
                factor[at(row, column)] = left * inverse[at(column, column)];
            } else {
                let root = left.max(matrix[at(row, row)].abs() * MIN_PIVOT).sqrt();
                inverse[at(row, row)] = if root > 0.0 { 1.0 / root } else { 0.0 };
            }
        }
        for column in 0..row {
            let terms = (column..row).map(|step| factor[at(row, step)] * inverse[at(step, column)]);
            inverse[at(row, column)] =
                terms.fold(0.0, |left, term| left - term) * inverse[at(row, row)];
        }
    }
    inverse
}

/// A matrix's entries in single precision.
pub(super) fn narrowed<const R: usize, const C: usize>(rows: &[[f64; C]; R]) -> [[f32; C]; R] {
    let largest = rows.as_flattened().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let narrow =
        |entry: f64| if entry.abs() > largest * f64::from(NEGLIGIBLE) { entry as f32 } else { 0.0 };
    rows.map(|row| row.map(narrow))
}

/// The greatest power of two that is no more than a positive normal number.
pub(super) fn power_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & 0x7ff << 52)
}
