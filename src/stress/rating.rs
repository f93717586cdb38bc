//! A bond's stresses, and how near they bring it to failing, for one bond or for eight.

use super::formulas::{Number, Spring, dot, halves};

/// The least strength. Any real load is too much for it, and no load is not.
pub(super) const MIN_STRENGTH: f32 = 1e-30;

/// A bond's long axis, which is zero for a square; its long side, short side and area; its strengths
/// in compression, tension and shear; and its friction. Only the strengths are in the world's units.
pub(crate) type Face<T> = [T; FACE];
pub(crate) const FACE: usize = 10;

/// In the model's units.
#[derive(Clone, Copy)]
pub(crate) struct Stresses<T> {
    /// Along the normal, and negative under pressure.
    pub axial: T,
    /// At the edge where it is greatest.
    pub bending: T,
    pub shear: T,
}

impl<T: Number> Stresses<T> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn of(spring: Spring<T>, face: Face<T>, at_centroid: [T; 6]) -> Self {
        let ([_, _, _, x, y, z, ..], [u, v, w, long, short, area, ..]) = (spring, face);
        let (force, moment) = halves(at_centroid);
        let (pull, slide) = split(force, [x, y, z]);
        let (twist, bend) = split(moment, [x, y, z]);
        let (about_long, about_short) = split(bend, [u, v, w]);
        let [first, second] = [about_long / short, dot(about_short, about_short).root() / long];
        let twisting = twist.magnitude() * (short / long * 1.8 + 3.0) / short;
        Self {
            axial: pull / area,
            bending: (first * first + second * second).root() * 6.0 / area,
            shear: (dot(slide, slide).root() + twisting) / area,
        }
    }

    /// Compression, tension and shear, of which the first two may be negative.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn at_edges(self) -> [T; 3] {
        [self.bending - self.axial, self.bending + self.axial, self.shear]
    }

    /// The utilisation in compression, tension and shear. `unit` is a stress of 1 in the world's units.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn ratios(self, zero: T, unit: f32, face: Face<T>) -> [T; 3] {
        let [.., compressive, tensile, cohesion, friction] = face;
        let ([compression, tension, shear], pressure) =
            (self.at_edges(), zero.or_greater(zero - self.axial));
        // A cracked joint stands while the thrust stays inside it. With no pressure this is infinite
        // or NaN, and so never the lesser.
        let cracked = self.bending / (pressure * 3.0) + pressure * unit / compressive;
        [
            compression * unit / compressive,
            (tension * unit / tensile).or_less(cracked),
            shear * unit / (cohesion + friction * (pressure * unit)),
        ]
    }
}

impl Stresses<f32> {
    /// By how much all the loads could be multiplied before the bond fails. It is not one over the
    /// utilisation, since friction and thrust grow with the loads.
    pub(super) fn safety_factor(self, unit: f32, face: Face<f32>) -> f64 {
        let [.., compressive, tensile, cohesion, friction] = face.map(f64::from);
        let in_world = |stress: f32| f64::from(stress) * f64::from(unit);
        let ([compression, tension, shear], pressure) =
            (self.at_edges().map(in_world), in_world(-self.axial).max(0.0));
        let factor = |strength: f64, stress: f64| match stress > 0.0 {
            true => strength / stress,
            false => f64::INFINITY,
        };
        let thrust_room = 1.0 - in_world(self.bending) / (3.0 * pressure);
        let cracked =
            if thrust_room > 0.0 { factor(compressive * thrust_room, pressure) } else { 0.0 };
        let torn = factor(tensile, tension).max(cracked);
        factor(compressive, compression)
            .min(torn)
            .min(factor(cohesion, shear - friction * pressure))
    }
}

/// A vector's part along a unit axis, and the rest of it.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn split<T: Number>(vector: [T; 3], axis: [T; 3]) -> (T, [T; 3]) {
    let along = dot(axis, vector);
    (along, [vector[0] - axis[0] * along, vector[1] - axis[1] * along, vector[2] - axis[2] * along])
}

/// The greatest of zero and the ratios.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn utilisation<T: Number>(zero: T, [a, b, c]: [T; 3]) -> T {
    zero.or_greater(a).or_greater(b).or_greater(c)
}
