//! Common materials in SI units. `docs/contributing/methods.md` has their sources.

use crate::{Material, Toughness};

const CONCRETE_DENSITY: f32 = 2400.0;
/// Far from the small numbers that games give their own materials.
const FIRST_ID: u32 = 1 << 31;

/// What a preset is made from.
struct Properties {
    /// Added to [`FIRST_ID`]. Games store it, so it never changes.
    number: u32,
    density: f32,
    stiffness: f32,
    compression: f32,
    tension: f32,
    /// With `friction`, enough that no slanted bond slides before the material is crushed.
    shear: f32,
    friction: f32,
    /// The millimetres over which a crack is taken to hold. It is chosen for play.
    opening: f32,
}

const fn preset(properties: Properties) -> Material {
    let Properties { number, density, stiffness, compression, tension, shear, friction, opening } =
        properties;
    let toughness = tension * opening / 1000.0;
    Material {
        toughness: Some(Toughness::PerArea(toughness)),
        // What would break bonds of 20 cm² and of a quarter of a square metre.
        threshold: Some(toughness / 500.0),
        crush: Some(toughness / 4.0),
        max_force: None,
        density: Some(density),
        resistance: Some(density / CONCRETE_DENSITY),
        id: Some(FIRST_ID + number),
        stiffness: Some(stiffness),
        compression: Some(compression),
        tension: Some(tension),
        shear: Some(shear),
        strength_scale: None,
        friction: Some(friction),
    }
}

/// Presets in metres, kilograms and pascals. Density, stiffness, friction and the strengths are physical.
/// The rest is scaled for play, so that a bullet deals about 100 and a grenade about 2,000, and a
/// query's penetration is in metres of concrete. Each has an [`id`](Self::id) of its own.
impl Material {
    /// Structural concrete, class C30/37: 2,400 kg/m³.
    pub const CONCRETE: Self = preset(Properties {
        number: 0,
        density: CONCRETE_DENSITY,
        stiffness: 33e9,
        compression: 30e6,
        tension: 2.9e6,
        shear: 4.66e6,
        friction: 1.45,
        opening: 10.0,
    });
    /// Clay brickwork, its joints included: 1,800 kg/m³.
    pub const BRICK: Self = preset(Properties {
        number: 1,
        density: 1800.0,
        stiffness: 4e9,
        compression: 10e6,
        tension: 2e6,
        shear: 2.6e6,
        friction: 0.7,
        opening: 3.0,
    });
    /// Cement mortar, for the seams between brickwork and a frame: 2,000 kg/m³.
    pub const MORTAR: Self = preset(Properties {
        number: 2,
        density: 2000.0,
        stiffness: 4e9,
        compression: 10e6,
        tension: 0.3e6,
        shear: 0.3e6,
        friction: 0.7,
        opening: 10.0,
    });
    /// Softwood, class C24: 420 kg/m³.
    pub const TIMBER: Self = preset(Properties {
        number: 3,
        density: 420.0,
        stiffness: 11e9,
        compression: 21e6,
        tension: 14e6,
        shear: 8.6e6,
        friction: 0.2,
        opening: 1.0,
    });
    /// Annealed float glass: 2,500 kg/m³.
    pub const GLASS: Self = preset(Properties {
        number: 4,
        density: 2500.0,
        stiffness: 70e9,
        compression: 1000e6,
        tension: 45e6,
        shear: 106e6,
        friction: 2.25,
        opening: 0.1,
    });
    /// Structural steel, grade S235: 7,850 kg/m³.
    pub const STEEL: Self = preset(Properties {
        number: 5,
        density: 7850.0,
        stiffness: 210e9,
        compression: 360e6,
        tension: 360e6,
        shear: 208e6,
        friction: 0.0,
        opening: 10.0,
    });

    /// Every preset, with the name that a level file knows it by.
    pub const PRESETS: &[(&str, Self)] = &[
        ("concrete", Self::CONCRETE),
        ("brick", Self::BRICK),
        ("mortar", Self::MORTAR),
        ("timber", Self::TIMBER),
        ("glass", Self::GLASS),
        ("steel", Self::STEEL),
    ];

    /// The preset of this name, if there is one.
    pub fn preset(name: &str) -> Option<Self> {
        Self::PRESETS.iter().find(|(preset, _)| *preset == name).map(|&(_, material)| material)
    }
}

/// A material as it was spelt before presets had an id, friction, and a shear strength to go with that.
pub(crate) fn earlier_form(material: Material) -> Material {
    const SHEAR_BY_PRESET: [f32; 6] = [0.9e6, 0.3e6, 0.3e6, 2e6, 45e6, 208e6];
    let mut presets = Material::PRESETS.iter().zip(SHEAR_BY_PRESET);
    let found = presets.find(|((_, preset), _)| {
        (preset.shear, preset.friction) == (material.shear, material.friction)
    });
    let is_presets = |id: &u32| Material::PRESETS.iter().any(|(_, preset)| preset.id == Some(*id));
    Material {
        shear: found.map(|(_, shear)| shear).or(material.shear),
        friction: None,
        id: material.id.filter(|id| !is_presets(id)),
        ..material
    }
}
