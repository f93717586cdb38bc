//! Materials

use std::ffi::c_char;
use std::mem::MaybeUninit;

use shockfront::{Material, Toughness};

use crate::boundary::layout::{Mirror, word};
use crate::boundary::pointers::{input, text, variant};
use crate::boundary::{Failure, Outcome, call};
use crate::world::with_world;
use crate::{
    ShockGraph, ShockObject, ShockOptionalFloat, ShockOptionalUint, ShockStatus, ShockWorld,
};

/// What a toughness is counted by.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShockToughnessKind {
    /// It comes from the next wider level.
    Unset = 0,
    /// It is the same for every bond.
    PerBond = 1,
    /// It is multiplied by the bond's area in the world.
    PerArea = 2,
}

/// The damage that breaks a bond. Infinity means that none does.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockToughness {
    /// What it is counted by.
    pub kind: MaybeUninit<ShockToughnessKind>,
    /// It means nothing while unset.
    pub value: MaybeUninit<f32>,
}

mirror!(ShockToughness = Option<Toughness> {});
same_numbers! {
    ShockToughnessKind::Unset => None::<Toughness>,
    ShockToughnessKind::PerBond => Some(Toughness::PerBond(0.0)),
    ShockToughnessKind::PerArea => Some(Toughness::PerArea(0.0)),
}
const _: () = assert!(word(&Some(Toughness::PerArea(1.0)), 1) == 1.0_f32.to_bits());

/// What something is made of. A field left unset comes from the next wider level: bond, fragment,
/// object, graph, world. Where none sets it, bonds never break.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockMaterial {
    /// A bond breaks when its accumulated damage reaches this.
    pub toughness: ShockToughness,
    /// Taken off each hit's damage, so that weak hits never add up.
    pub threshold: ShockOptionalFloat,
    /// A bond snaps when a reported force is above this.
    pub max_force: ShockOptionalFloat,
    /// Mass for each unit of volume.
    pub density: ShockOptionalFloat,
    /// The depth that a unit of length inside a solid adds to a shot or a blast's line.
    pub resistance: ShockOptionalFloat,
    /// One hit of at least this damage crushes a fragment.
    pub crush: ShockOptionalFloat,
    /// A number of your own, to choose sounds by. Those from 2^31 up are the presets'.
    pub id: ShockOptionalUint,
    /// Young's modulus.
    pub stiffness: ShockOptionalFloat,
    /// The compressive stress above which a bond is overloaded.
    pub compression: ShockOptionalFloat,
    /// The tensile stress above which a bond is overloaded.
    pub tension: ShockOptionalFloat,
    /// The shear stress above which a bond is overloaded.
    pub shear: ShockOptionalFloat,
    /// Multiplies those three throughout an object.
    pub strength_scale: ShockOptionalFloat,
    /// The shear strength that each unit of pressure on a bond adds.
    pub friction: ShockOptionalFloat,
}

macro_rules! optional_fields {
    ($($field:ident),*) => {
        mirror!(ShockMaterial = Material { toughness, $($field),* });

        impl ShockMaterial {
            pub(crate) unsafe fn get(&self) -> Outcome<Material> {
                let ShockToughness { kind, value } = &self.toughness;
                let mut material = Material::default();
                material.toughness = match variant(kind, ShockToughnessKind::PerArea, "toughness")? {
                    ShockToughnessKind::Unset => None,
                    ShockToughnessKind::PerBond => Some(Toughness::PerBond(value.assume_init())),
                    ShockToughnessKind::PerArea => Some(Toughness::PerArea(value.assume_init())),
                };
                $(material.$field = self.$field.get();)*
                Ok(material)
            }
        }
    };
}

optional_fields! {
    threshold, max_force, density, resistance, crush, id, stiffness, compression, tension, shear,
    strength_scale, friction
}

impl ShockMaterial {
    /// `None` if it sets no field.
    pub(crate) unsafe fn get_if_set(&self) -> Outcome<Option<Material>> {
        Ok(Some(self.get()?).filter(|material| *material != Material::default()))
    }
}

/// Gives a preset, in metres, kilograms and pascals: "concrete", "brick", "mortar", "timber", "glass"
/// or "steel". Against these a bullet deals about 100, and a grenade about 2,000.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_material_preset(
    name: *const c_char,
    material: *mut ShockMaterial,
) -> ShockStatus {
    call(|| {
        let name = text(name, "name")?;
        let unknown = || Failure::invalid("name", format_args!("no preset is called {name:?}"));
        output!(material, Mirror::of(&Material::preset(name).ok_or_else(unknown)?))
    })
}

/// Sets the material of whatever has none of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_set_material(
    world: ShockWorld,
    material: *const ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| Ok(world.set_material(input(material, "material")?.get()?)?))
}

/// Sets the material of a graph's objects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_graph_set_material(
    world: ShockWorld,
    graph: ShockGraph,
    material: *const ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world.set_graph_material(graph.into(), input(material, "material")?.get()?)?)
    })
}

/// Sets one object's material, which its later pieces inherit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_set_material(
    world: ShockWorld,
    object: ShockObject,
    material: *const ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world.set_object_material(object.into(), input(material, "material")?.get()?)?)
    })
}

/// Sets the material of one bond of one object, in whichever piece has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_bond_set_material(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
    material: *const ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| {
        Ok(world.set_bond_material(object.into(), bond, input(material, "material")?.get()?)?)
    })
}

/// Gives the material that an object has in effect. Where its parts differ, each strength is the lowest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_object_material(
    world: ShockWorld,
    object: ShockObject,
    material: *mut ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| output!(material, Mirror::of(&world.material(object.into())?)))
}

/// Gives the material that one of an object's fragments has in effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_fragment_material(
    world: ShockWorld,
    object: ShockObject,
    fragment: u32,
    material: *mut ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| {
        output!(material, Mirror::of(&world.fragment_material(object.into(), fragment)?))
    })
}

/// Gives the material that one of an object's bonds has in effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_bond_material(
    world: ShockWorld,
    object: ShockObject,
    bond: u32,
    material: *mut ShockMaterial,
) -> ShockStatus {
    with_world(world, |world| {
        output!(material, Mirror::of(&world.bond_material(object.into(), bond)?))
    })
}
