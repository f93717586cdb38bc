//! What a frame shows besides the world's objects: the weapons and the street, as cubes and balls.

use rapier3d::math::Pose;
use rapier3d::math::glamx::{Quat, Vec3, vec3};

use super::meshes::{linear, on_sphere, scatter};
use crate::game::{BALL_RADIUS, Blade, Blast, Game};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Instance {
    translation: [f32; 3],
    rotation: [f32; 4],
    scale: [f32; 3],
    /// A colour, and the share of it that is given off rather than lit.
    tint: [f32; 4],
}

impl Instance {
    fn new(pose: Pose, scale: Vec3, color: Vec3, glow: f32) -> Self {
        let (translation, rotation) = (pose.translation.into(), pose.rotation.into());
        Self { translation, rotation, scale: scale.into(), tint: color.extend(glow).into() }
    }
}

#[derive(Default)]
pub struct Scenery {
    pub cubes: Vec<Instance>,
    pub balls: Vec<Instance>,
    /// The position and brightness of the latest blast.
    pub flash: [f32; 4],
}

impl Scenery {
    pub fn of(game: &Game) -> Self {
        let mut scenery = Self::default();
        for &ball in &game.weapons.balls {
            let pose = *game.physics.bodies[ball].position();
            scenery.ball(pose, BALL_RADIUS, linear(0x30343c), 0.0);
        }
        for ends in game.hangers.iter().filter_map(|hanger| hanger.ends(&game.physics)) {
            scenery.rod(ends, 0.03, linear(0x23262b), 0.0);
        }
        game.weapons.blades.iter().for_each(|blade| scenery.blade(blade));
        game.weapons.blasts.iter().for_each(|blast| scenery.blast(blast));
        scenery.road();
        scenery.skyline();
        scenery
    }

    fn ball(&mut self, pose: Pose, radius: f32, color: Vec3, glow: f32) {
        self.balls.push(Instance::new(pose, Vec3::splat(radius), color, glow));
    }

    fn rod(&mut self, [a, b]: [Vec3; 2], radius: f32, color: Vec3, glow: f32) {
        let turn = Quat::from_rotation_arc(Vec3::Y, (b - a).normalize_or(Vec3::Y));
        let (pose, length) = (Pose::from_parts(a.midpoint(b), turn), a.distance(b));
        self.cubes.push(Instance::new(pose, vec3(radius, length / 2.0, radius), color, glow));
    }

    fn block(&mut self, center: Vec3, half_extents: Vec3, color: Vec3) {
        self.cubes.push(Instance::new(Pose::from_translation(center), half_extents, color, 0.0));
    }

    fn blade(&mut self, blade: &Blade) {
        for lag in 0..blade.age.min(8) {
            let fade = 1.0 - lag as f32 / 8.0;
            let edge = blade.edge.map(|end| end - blade.velocity * 0.012 * lag as f32);
            self.rod(edge, 0.06 * fade, linear(0x35b8ff).lerp(Vec3::ONE, fade.powi(6)), 1.0);
        }
    }

    /// Puffs that fly apart, cool from flame to smoke, and shrink away.
    fn blast(&mut self, blast: &Blast) {
        const PUFFS: u32 = 26;
        let age = blast.age as f32 / Blast::LIFE as f32;
        let spread = blast.radius * (1.0 - (1.0 - age).powi(5));
        for puff in 0..PUFFS {
            let heat = (1.0 - age * (1.0 + 1.3 * scatter(puff))).max(0.0);
            let flame = linear(0xff7a10).lerp(linear(0xffee88), heat * heat);
            let glow = (4.0 * heat).min(1.0);
            let offset = on_sphere(puff, PUFFS) * spread * (0.45 + 0.45 * scatter(puff));
            let pose = Pose::from_translation(blast.center + offset + Vec3::Y * age);
            let radius = 0.4 * spread * (1.0 - age * age) * (1.0 - 0.4 * scatter(puff + PUFFS));
            self.ball(pose, radius, linear(0x77726e).lerp(flame, glow), glow);
        }
        self.flash = blast.center.extend(6.0 * blast.radius * (1.0 - 3.0 * age).max(0.0)).into();
    }

    fn road(&mut self) {
        self.block(vec3(0.0, -0.53, 0.0), vec3(200.0, 0.5, 200.0), linear(0x86a066));
        self.block(vec3(0.0, -0.5, 2.0), vec3(200.0, 0.49, 7.0), linear(0xbdb6a8));
        self.block(vec3(0.0, -0.5, 3.6), vec3(200.0, 0.5, 2.8), linear(0x5d626b));
        for dash in -15..15 {
            self.block(vec3(3.0 * dash as f32, 0.0, 3.6), vec3(0.7, 0.005, 0.08), linear(0xf2eee0));
        }
    }

    fn skyline(&mut self) {
        for index in 0..40 {
            let height = 2.0 + 3.5 * scatter(index);
            let center =
                vec3(5.0 * index as f32 - 100.0, height, -34.0 - 9.0 * scatter(index + 40));
            let color = linear(0x8291ad).lerp(linear(0xc9b8a8), scatter(index + 80));
            self.block(center, vec3(2.3, height, 2.3), color);
        }
    }
}
