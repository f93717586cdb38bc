//! How a material is spelt: the four fields of version 1, and then any later ones by number.

use super::bytes::{Reader, Stored, Writer, corrupt};
use crate::{Material, Result, Toughness};

/// Flags in the first byte.
const HAS_TOUGHNESS: u8 = 1;
const HAS_LATER_FIELDS: u8 = 2;

enum Field<'a> {
    Number(&'a mut Option<f32>),
    Id(&'a mut Option<u32>),
}

impl Field<'_> {
    fn bits(&self) -> Option<u32> {
        match self {
            Self::Number(field) => field.map(f32::to_bits),
            Self::Id(field) => **field,
        }
    }

    fn set(self, bits: u32) {
        match self {
            Self::Number(field) => *field = Some(f32::from_bits(bits)),
            Self::Id(field) => *field = Some(bits),
        }
    }
}

/// A field's number is its position here, so a new one goes last. It needs no new version.
fn later_fields(material: &mut Material) -> impl Iterator<Item = Field<'_>> {
    let Material {
        toughness: _,
        threshold: _,
        max_force: _,
        density: _,
        resistance,
        crush,
        id,
        stiffness,
        compression,
        tension,
        shear,
        strength_scale,
        friction,
    } = material;
    [
        Field::Number(resistance),
        Field::Number(crush),
        Field::Id(id),
        Field::Number(stiffness),
        Field::Number(compression),
        Field::Number(tension),
        Field::Number(shear),
        Field::Number(strength_scale),
        Field::Number(friction),
    ]
    .into_iter()
}

impl Stored for Material {
    fn put(&self, out: &mut Writer) {
        let mut copy = *self;
        let count = later_fields(&mut copy).filter_map(|field| field.bits()).count() as u8;
        out.put(
            u8::from(self.toughness.is_some()) * HAS_TOUGHNESS + count.min(1) * HAS_LATER_FIELDS,
        );
        match self.toughness {
            Some(Toughness::PerBond(damage)) => out.put((false, damage)),
            Some(Toughness::PerArea(damage)) => out.put((true, damage)),
            None => {}
        }
        out.put((self.threshold, (self.max_force, self.density)));
        if count > 0 {
            out.put(count);
            for (number, field) in (0_u8..).zip(later_fields(&mut copy)) {
                if let Some(bits) = field.bits() {
                    out.put((number, bits));
                }
            }
        }
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let (flags, mut material) = (input.take::<u8>()?, Self::default());
        if flags & !(HAS_TOUGHNESS | HAS_LATER_FIELDS) != 0 {
            return Err(corrupt("a material has an unknown flag"));
        }
        if flags & HAS_TOUGHNESS != 0 {
            let (per_area, damage): (bool, f32) = input.take()?;
            material.toughness = Some(if per_area {
                Toughness::PerArea(damage)
            } else {
                Toughness::PerBond(damage)
            });
        }
        (material.threshold, (material.max_force, material.density)) = input.take()?;
        let count: u8 = if flags & HAS_LATER_FIELDS != 0 { input.take()? } else { 0 };
        for _ in 0..count {
            let (number, bits): (u8, u32) = input.take()?;
            let unknown = || {
                corrupt(&format!("material field {number} is unknown: a later release wrote it"))
            };
            later_fields(&mut material).nth(number.into()).ok_or_else(unknown)?.set(bits);
        }
        material.validate().map(|()| material)
    }
}
