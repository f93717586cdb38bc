//! Vectors in double precision, for work that is done once for a graph.

use super::vector::{Vec3, per_axis};

pub(crate) type Wide = [f64; 3];

pub(crate) fn widen(v: Vec3) -> Wide {
    v.map(f64::from)
}

/// `u + v * k`.
pub(crate) fn advance(u: Wide, v: Wide, k: f64) -> Wide {
    per_axis(|axis| u[axis] + v[axis] * k)
}

pub(crate) fn sub(u: Wide, v: Wide) -> Wide {
    advance(u, v, -1.0)
}

pub(crate) fn dot(u: Wide, v: Wide) -> f64 {
    (u[0] * v[0] + u[1] * v[1]) + u[2] * v[2]
}

pub(crate) fn cross(u: Wide, v: Wide) -> Wide {
    [u[1] * v[2] - v[1] * u[2], u[2] * v[0] - v[2] * u[0], u[0] * v[1] - v[0] * u[1]]
}

pub(crate) fn length(v: Wide) -> f64 {
    dot(v, v).sqrt()
}

/// The unit vector, or zero for a vector that is.
pub(crate) fn direction(v: Wide) -> Wide {
    let length = length(v);
    v.map(|part| if length > 0.0 { part / length } else { 0.0 })
}

/// By Halley's method, since the standard library's differs between machines.
pub(crate) fn cube_root(volume: f32) -> f64 {
    if volume == 0.0 {
        return 0.0;
    }
    let volume = f64::from(volume);
    // A third of the exponent is within 6% of the root.
    let guess = f64::from_bits(volume.to_bits() / 3 + 1.0_f64.to_bits() / 3 * 2);
    (0..3).fold(guess, |root, _| {
        let cube = root * root * root;
        root * ((cube + 2.0 * volume) / (2.0 * cube + volume))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn cube_roots_are_right_at_every_size() {
        for volume in (1..f32::MAX.to_bits()).step_by(99_991).map(f32::from_bits) {
            let error = super::cube_root(volume) / f64::from(volume).cbrt() - 1.0;
            assert!(error.abs() < 1e-14, "{volume}: {error}");
        }
    }
}
