//! Gravity and loads

use shockfront::{Force, StressSettings};

use crate::boundary::pointers::{Buffer, input, optional};
use crate::world::with_world;
use crate::{
    ShockObject, ShockOptionalFloat, ShockOptionalSize, ShockOptionalUint, ShockStatus, ShockVec3,
    ShockWorld,
};

/// Makes structures carry their weight and their loads, and collapse when they cannot. With null, the
/// default, nothing is solved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_set_gravity(
    world: ShockWorld,
    gravity: *const ShockVec3,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world.set_gravity(optional(gravity, "gravity")?.map(|&gravity| gravity.into()))?)
    })
}

/// How a world with gravity solves its structures.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockStressSettings {
    /// The most work in a step, in passes over a bond: 2^20 by default.
    pub budget: ShockOptionalSize,
    /// An impulse is felt as a force of itself over this time: 0.25 s by default.
    pub push_time: ShockOptionalFloat,
}

/// Sets how later steps solve structures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_set_stress_settings(
    world: ShockWorld,
    settings: *const ShockStressSettings,
) -> ShockStatus {
    with_world(world, |world| {
        let (given, mut settings) = (input(settings, "settings")?, StressSettings::default());
        settings.budget = given.budget.get().map_or(settings.budget, |budget| budget as u64);
        take_if_set!(given => settings: push_time);
        Ok(world.set_stress_settings(settings)?)
    })
}

/// A force or an impulse on an object, in world space.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockLoad {
    /// Where it acts.
    pub point: ShockVec3,
    /// Its size and direction.
    pub vector: ShockVec3,
    /// The fragment that takes it: by default, that whose centre is nearest the point.
    pub fragment: ShockOptionalUint,
}

impl ShockLoad {
    fn get(&self) -> Force {
        let mut force = Force::at(self.point, self.vector);
        force.fragment = self.fragment.get();
        force
    }
}

/// Applies a force throughout the next step: call it in every step for a weight. The world needs gravity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_apply_force(
    world: ShockWorld,
    object: ShockObject,
    force: *const ShockLoad,
) -> ShockStatus {
    with_world(world, |world| Ok(world.apply_force(object.into(), input(force, "force")?.get())?))
}

/// Applies an impulse over the next step. The world needs gravity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_apply_impulse(
    world: ShockWorld,
    object: ShockObject,
    impulse: *const ShockLoad,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world.apply_impulse(object.into(), input(impulse, "impulse")?.get())?)
    })
}

/// Gives how near an object was to failing when it was last solved: above 1 it is overloaded. It is
/// unset before that, and for an object that nothing stresses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_utilisation(
    world: ShockWorld,
    object: ShockObject,
    utilisation: *mut ShockOptionalFloat,
) -> ShockStatus {
    with_world(world, |world| output!(utilisation, world.utilisation(object.into())?.into()))
}

/// What one bond carries, in world space.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockBondStress {
    /// Its id in the object's graph.
    pub bond: u32,
    /// What its fragment `b` exerts on its fragment `a`.
    pub force: ShockVec3,
    /// The same, about its centroid.
    pub moment: ShockVec3,
    /// At its most compressed edge.
    pub compression: f32,
    /// At its most stretched edge.
    pub tension: f32,
    /// From sliding and twist.
    pub shear: f32,
    /// How near it is to failing in any of the three.
    pub utilisation: f32,
}

/// Solves an object now, whatever the budget, and fills a buffer with its intact bonds, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_stress(
    world: ShockWorld,
    object: ShockObject,
    items: *mut ShockBondStress,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.fill(world.stress(object.into())?.bonds.iter().map(|bond| ShockBondStress {
            bond: bond.bond,
            force: bond.force.into(),
            moment: bond.moment.into(),
            compression: bond.compression,
            tension: bond.tension,
            shear: bond.shear,
            utilisation: bond.utilisation,
        }))
    })
}

/// Scales an object's strength so that it could carry this many times its weight and loads. It gives
/// the `strength_scale`, which copies of the object can take from their graph's material.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_set_safety_factor(
    world: ShockWorld,
    object: ShockObject,
    factor: f32,
    scale: *mut f32,
) -> ShockStatus {
    with_world(world, |world| output!(scale, world.set_safety_factor(object.into(), factor)?))
}
