//! Materials as a level file spells them: by their fields, or by name.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::text::{not_null, null_as_default};
use super::whole::Whole;
use crate::{Error, Material, Result, Toughness};

/// The most names in one `materials`.
pub(super) const MAX_NAMES: usize = 65_536;
/// A message lists this many names.
const LISTED: usize = 12;

/// A material before its name is looked up. Small, as a file may have millions.
pub(super) enum MaterialEntry {
    Named(Box<str>),
    Given(Box<Given>),
}

#[derive(Deserialize)]
#[serde(try_from = "Fields")]
pub(super) struct Given {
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

#[derive(Deserialize, Serialize, Default)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Fields {
    #[serde(skip_serializing)]
    base: Option<String>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    toughness: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    toughness_per_area: Option<f32>,
    #[serde(deserialize_with = "null_as_default", skip_serializing)]
    unbreakable: bool,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    threshold: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    max_force: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    density: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    resistance: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    crush: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    stiffness: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    compression: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    tension: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    shear: Option<f32>,
    #[serde(deserialize_with = "not_null", skip_serializing_if = "Option::is_none")]
    strength_scale: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Whole>,
    /// JSON has no number for infinity.
    #[serde(deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    infinite: Vec<Rating>,
}

/// A field that may be infinite.
#[derive(Deserialize, Serialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Rating {
    Toughness,
    ToughnessPerArea,
    MaxForce,
    Crush,
    Compression,
    Tension,
    Shear,
}

impl Rating {
    const ALL: [Self; 7] = [
        Self::Toughness,
        Self::ToughnessPerArea,
        Self::MaxForce,
        Self::Crush,
        Self::Compression,
        Self::Tension,
        Self::Shear,
    ];

    fn of(self, fields: &mut Fields) -> &mut Option<f32> {
        match self {
            Self::Toughness => &mut fields.toughness,
            Self::ToughnessPerArea => &mut fields.toughness_per_area,
            Self::MaxForce => &mut fields.max_force,
            Self::Crush => &mut fields.crush,
            Self::Compression => &mut fields.compression,
            Self::Tension => &mut fields.tension,
            Self::Shear => &mut fields.shear,
        }
    }
}

impl TryFrom<Fields> for Given {
    type Error = Error;

    fn try_from(mut fields: Fields) -> Result<Self> {
        for rating in std::mem::take(&mut fields.infinite) {
            if rating.of(&mut fields).replace(f32::INFINITY).is_some() {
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
        let material = Material {
            toughness,
            threshold: fields.threshold,
            max_force: fields.max_force,
            density: fields.density,
            resistance: fields.resistance,
            crush: fields.crush,
            stiffness: fields.stiffness,
            compression: fields.compression,
            tension: fields.tension,
            shear: fields.shear,
            strength_scale: fields.strength_scale,
            id: fields.id.map(|id| id.0),
        };
        material.validate()?;
        Ok(Self { material, base: fields.base })
    }
}

impl From<Material> for Fields {
    fn from(material: Material) -> Self {
        let mut fields = Self {
            threshold: material.threshold,
            max_force: material.max_force,
            density: material.density,
            resistance: material.resistance,
            crush: material.crush,
            stiffness: material.stiffness,
            compression: material.compression,
            tension: material.tension,
            shear: material.shear,
            strength_scale: material.strength_scale,
            id: material.id.map(Whole),
            ..Self::default()
        };
        match material.toughness {
            Some(Toughness::PerBond(damage)) => fields.toughness = Some(damage),
            Some(Toughness::PerArea(damage)) => fields.toughness_per_area = Some(damage),
            None => {}
        }
        for rating in Rating::ALL {
            if rating.of(&mut fields).take_if(|value| value.is_infinite()).is_some() {
                fields.infinite.push(rating);
            }
        }
        fields
    }
}

/// One entry of a `bond_materials`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BondMaterialEntry {
    pub bond: Whole,
    pub material: MaterialEntry,
}

/// The `materials` of a level or a graph.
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
    pub own: BTreeMap<String, Material>,
    wider: Option<&'a Names<'a>>,
}

impl<'a> Names<'a> {
    /// These names and the table's. An entry can name only a wider material, so none is circular.
    pub fn with(&'a self, table: MaterialTable) -> Result<Self> {
        let resolve = |(name, entry): (String, MaterialEntry)| match self.material(&entry) {
            // An imported graph lists its slots so, for the level to fill in.
            Ok(material) if material == Material::default() => {
                Ok((name.clone(), self.listed(&name).unwrap_or(material)))
            }
            Ok(material) => Ok((name, material)),
            Err(error) => Err(error.within(format!("materials: {name}"))),
        };
        let own = table.0.into_iter().map(resolve).collect::<Result<_>>()?;
        Ok(Self { own, wider: Some(self) })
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
        std::iter::successors(Some(self), |names| names.wider).map(|names| &names.own)
    }

    /// The material of this name in a `materials`, if one has it.
    pub fn listed(&self, name: &str) -> Option<Material> {
        self.tables().find_map(|table| table.get(name).copied())
    }

    fn find(&self, name: &str) -> Result<Material> {
        self.listed(name).or_else(|| Material::preset(name)).ok_or_else(|| {
            let presets = Material::PRESETS.iter().map(|(name, _)| *name);
            let own = self.tables().flat_map(BTreeMap::keys).map(String::as_str).take(LISTED);
            let known = own.chain(presets).collect::<Vec<_>>().join("`, `");
            let cause = format!("it does not exist: the names here include `{known}`");
            Error::invalid(format!("material `{name}`"), cause)
        })
    }
}
