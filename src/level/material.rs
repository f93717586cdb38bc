//! Materials as a level file spells them: by their fields, or by name.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::json::{NullAsDefault, not_null};
use super::whole::Whole;
use crate::{Error, Material, Result, Toughness};

/// The most names in one `materials`.
pub(super) const MAX_NAMES: usize = 65_536;
/// A message lists this many names.
const LISTED: usize = 12;

/// A material before its name is looked up. Small, as a file may have millions.
pub(super) enum MaterialEntry {
    Named(Box<str>),
    Given(Box<GivenMaterial>),
}

#[derive(Deserialize)]
#[serde(try_from = "MaterialFields")]
pub(super) struct GivenMaterial {
    material: Material,
    /// The material that its unset fields come from.
    base: Option<String>,
}

impl<'de> Deserialize<'de> for MaterialEntry {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        // An untagged enum would read numbers through `f64`, and round them twice.
        struct NameOrFields;

        impl<'de> Visitor<'de> for NameOrFields {
            type Value = MaterialEntry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a material: a name, or an object of fields")
            }

            fn visit_str<E>(self, name: &str) -> Result<MaterialEntry, E> {
                Ok(MaterialEntry::Named(name.into()))
            }

            fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<MaterialEntry, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(fields)).map(MaterialEntry::Given)
            }
        }
        reader.deserialize_any(NameOrFields)
    }
}

/// Declares [`MaterialFields`], given the numbers that a file and [`Material`] name alike.
macro_rules! material_fields {
    ($($number:ident),*) => {
        #[derive(Deserialize, Serialize, Default)]
        #[serde(default, deny_unknown_fields)]
        pub(super) struct MaterialFields {
            #[serde(skip_serializing_if = "Option::is_none")]
            base: Option<String>,
            #[serde(with = "not_null", skip_serializing_if = "Option::is_none")]
            toughness: Option<f32>,
            #[serde(with = "not_null", skip_serializing_if = "Option::is_none")]
            toughness_per_area: Option<f32>,
            #[serde(with = "NullAsDefault", skip_serializing)]
            unbreakable: bool,
            $(
                #[serde(with = "not_null", skip_serializing_if = "Option::is_none")]
                $number: Option<f32>,
            )*
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<Whole>,
            /// JSON has no number for infinity.
            #[serde(with = "NullAsDefault", skip_serializing_if = "Vec::is_empty")]
            infinite: Vec<Rating>,
        }

        impl MaterialFields {
            fn from_numbers(material: Material) -> Self {
                Self { $($number: material.$number,)* id: material.id.map(Whole), ..Self::default() }
            }

            fn to_material(&self, toughness: Option<Toughness>) -> Material {
                Material { toughness, $($number: self.$number,)* id: self.id.map(|id| id.0) }
            }
        }
    };
}

material_fields! {
    threshold, max_force, density, resistance, crush, stiffness, compression, tension, shear,
    strength_scale, friction
}

/// A field that may be infinite.
#[derive(Deserialize, Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Rating {
    Toughness,
    ToughnessPerArea,
    MaxForce,
    Resistance,
    Crush,
    Compression,
    Tension,
    Shear,
}

impl MaterialFields {
    pub fn new(base: Option<String>, material: Material) -> Self {
        let mut fields = Self::from_numbers(material);
        match material.toughness {
            Some(Toughness::PerBond(damage)) => fields.toughness = Some(damage),
            Some(Toughness::PerArea(damage)) => fields.toughness_per_area = Some(damage),
            None => {}
        }
        let take_infinite = |(rating, value): (_, &mut Option<f32>)| {
            value.take_if(|value| value.is_infinite()).map(|_| rating)
        };
        let infinite = fields.ratings().into_iter().filter_map(take_infinite).collect();
        Self { base, infinite, ..fields }
    }

    fn ratings(&mut self) -> [(Rating, &mut Option<f32>); 8] {
        [
            (Rating::Toughness, &mut self.toughness),
            (Rating::ToughnessPerArea, &mut self.toughness_per_area),
            (Rating::MaxForce, &mut self.max_force),
            (Rating::Resistance, &mut self.resistance),
            (Rating::Crush, &mut self.crush),
            (Rating::Compression, &mut self.compression),
            (Rating::Tension, &mut self.tension),
            (Rating::Shear, &mut self.shear),
        ]
    }
}

impl TryFrom<MaterialFields> for GivenMaterial {
    type Error = Error;

    fn try_from(mut fields: MaterialFields) -> Result<Self> {
        for listed in std::mem::take(&mut fields.infinite) {
            let field = fields.ratings().into_iter().find(|&(rating, _)| rating == listed);
            if field.and_then(|(_, value)| value.replace(f32::INFINITY)).is_some() {
                return Err(Error::invalid("infinite", "it lists a field that is already set"));
            }
        }
        let toughness = match (fields.toughness, fields.toughness_per_area, fields.unbreakable) {
            (toughness, None, false) => toughness.map(Toughness::PerBond),
            (None, per_area, false) => per_area.map(Toughness::PerArea),
            (None, None, true) => Some(Toughness::PerBond(f32::INFINITY)),
            _ => {
                let cause = "give only one of `toughness`, `toughness_per_area` and `unbreakable`";
                return Err(Error::invalid("toughness", cause));
            }
        };
        let material = fields.to_material(toughness);
        material.validate().map(|()| Self { material, base: fields.base })
    }
}

/// One entry of a `bond_materials`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BondMaterialEntry {
    pub bond: Whole,
    pub material: MaterialEntry,
}

/// The `materials` of a level or a graph. It is read by hand to name a repeated key, and to bound
/// the names before they take memory.
#[derive(Default)]
pub(super) struct MaterialTable(BTreeMap<String, MaterialEntry>);

impl<'de> Deserialize<'de> for MaterialTable {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for MaterialTable {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of materials by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((name, material)) = entries.next_entry()? {
            if self.0.contains_key(&name) {
                return Err(de::Error::custom(format!("duplicate material `{name}`")));
            }
            if self.0.len() == MAX_NAMES {
                return Err(de::Error::custom(format!("there are over {MAX_NAMES} names")));
            }
            self.0.insert(name, material);
        }
        Ok(self)
    }
}

/// The materials that can be named at one place in a file: a graph's, the level's, then the presets.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub table: BTreeMap<String, Material>,
    wider: Option<&'a Names<'a>>,
}

impl<'a> Names<'a> {
    /// These names and the table's. An entry can name only a wider material, so none is circular.
    pub fn with(&'a self, table: MaterialTable) -> Result<Self> {
        let resolve = |(name, entry): (String, MaterialEntry)| match self.material(&entry) {
            // An imported graph lists its slots as empty entries, for the level to fill in.
            Ok(material) if material == Material::default() => {
                let found = self.wider.and_then(|_| self.for_slot(&name));
                Ok((name, found.unwrap_or(material)))
            }
            Ok(material) => Ok((name, material)),
            Err(error) => Err(error.within(format!("materials: {name}"))),
        };
        let table = table.0.into_iter().map(resolve).collect::<Result<_>>()?;
        Ok(Self { table, wider: Some(self) })
    }

    pub fn material(&self, entry: &MaterialEntry) -> Result<Material> {
        match entry {
            MaterialEntry::Named(name) => self.find(name),
            MaterialEntry::Given(given) => match &given.base {
                Some(base) => Ok(given.material.or(self.find(base)?)),
                None => Ok(given.material),
            },
        }
    }

    pub fn optional(&self, entry: &Option<MaterialEntry>) -> Result<Option<Material>> {
        entry.as_ref().map(|entry| self.material(entry)).transpose()
    }

    fn tables(&self) -> impl Iterator<Item = &BTreeMap<String, Material>> {
        std::iter::successors(Some(self), |names| names.wider).map(|names| &names.table)
    }

    /// The material of this name in a `materials`, if one has it.
    fn listed(&self, name: &str) -> Option<Material> {
        self.tables().find_map(|table| table.get(name).copied())
    }

    /// The material that the name of a model's slot stands for, whatever its case and outer spaces.
    pub fn for_slot(&self, name: &str) -> Option<Material> {
        let is_alike = |(listed, _): &(&String, _)| listed.trim().eq_ignore_ascii_case(name.trim());
        let listed = self.listed(name).or_else(|| Some(*self.tables().flatten().find(is_alike)?.1));
        #[cfg(feature = "author")]
        return listed.or_else(|| crate::author::preset_for_name(name));
        #[cfg(not(feature = "author"))]
        listed
    }

    fn find(&self, name: &str) -> Result<Material> {
        self.listed(name).or_else(|| Material::preset(name)).ok_or_else(|| {
            let presets = Material::PRESETS.iter().map(|(name, _)| *name);
            let listed = self.tables().flat_map(BTreeMap::keys).map(String::as_str).take(LISTED);
            let known = listed.chain(presets).collect::<Vec<_>>().join("`, `");
            let cause = format!("it does not exist: the names here include `{known}`");
            Error::invalid(format!("material `{name}`"), cause)
        })
    }
}
