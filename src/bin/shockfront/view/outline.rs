//! The outlines of queries on the page.

use std::f32::consts::PI;

use glam::Vec2;
use shockfront::{Falloff, Region};

use super::camera::Camera;

const STEPS_PER_HALF_TURN: u8 = 32;

/// Lines round a region: its two radii, its path or direction, or its edges.
pub fn lines(region: &Region, camera: &Camera) -> Vec<[Vec2; 2]> {
    let at = |point: [f32; 3]| camera.project(point.into());
    let band = |a: Vec2, b: Vec2, falloff: Falloff| {
        let radii = [falloff.min_radius, falloff.max_radius].into_iter().filter(|&r| r > 0.0);
        radii.flat_map(|radius| stadium(a, b, radius * camera.zoom)).chain([[a, b]]).collect()
    };
    match *region {
        Region::Radial { center: point, falloff } | Region::Spread { point, falloff, .. } => {
            band(at(point), at(point), falloff)
        }
        Region::Capsule { a, b, falloff } => band(at(a), at(b), falloff),
        Region::Directional { origin, direction, falloff } => {
            let reach = glam::Vec3::from(direction).normalize_or_zero() * falloff.max_radius;
            let pointer = [at(origin), camera.project(glam::Vec3::from(origin) + reach)];
            [band(at(origin), at(origin), falloff), vec![pointer]].concat()
        }
        Region::SweptTriangle { corners } => closed(&corners.map(at)),
        Region::SweptQuad { corners } => closed(&corners.map(at)),
        _ => Vec::new(),
    }
}

/// The outline at `radius` from the line between `a` and `b`.
fn stadium(a: Vec2, b: Vec2, radius: f32) -> Vec<[Vec2; 2]> {
    let side = (b - a).normalize_or(Vec2::X).perp() * radius;
    let half_turn = |centre: Vec2, start: Vec2| {
        let angle = |step| PI * f32::from(step) / f32::from(STEPS_PER_HALF_TURN);
        (0..=STEPS_PER_HALF_TURN)
            .map(move |step| centre + Vec2::from_angle(angle(step)).rotate(start))
    };
    closed(&half_turn(a, side).chain(half_turn(b, -side)).collect::<Vec<_>>())
}

fn closed(corners: &[Vec2]) -> Vec<[Vec2; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to]).collect()
}
