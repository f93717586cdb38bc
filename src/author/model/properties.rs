//! The custom properties that an artist can set.

use std::sync::Arc;

use serde_json::Value;

use crate::Material;

#[derive(Clone, Default)]
pub(in crate::author) struct Properties {
    pub anchor: Option<bool>,
    /// The name of a material.
    pub material: Option<Arc<str>>,
    /// Kept apart from the toughness, which it overrules whichever the file lists first.
    unbreakable: Option<bool>,
    /// Boxed, as most nodes have none.
    fields: Option<Box<Material>>,
    /// The known properties whose values are of no use.
    pub faults: Vec<&'static str>,
}

type Setter = fn(Material, f32) -> Material;

const NUMBERS: [(&str, Setter); 12] = [
    ("toughness", |rest, x| Material::toughness(x).or(rest)),
    ("toughness_per_area", |rest, x| Material::toughness_per_area(x).or(rest)),
    ("threshold", Material::with_threshold),
    ("max_force", Material::with_max_force),
    ("density", Material::with_density),
    ("resistance", Material::with_resistance),
    ("crush", Material::with_crush),
    ("stiffness", Material::with_stiffness),
    ("compression", Material::with_compression),
    ("tension", Material::with_tension),
    ("shear", Material::with_shear),
    ("friction", Material::with_friction),
];
const OTHERS: [&str; 5] = ["anchor", "anchored", "material", "material_id", "unbreakable"];

impl Properties {
    /// From glTF's `extras`.
    pub fn from_extras(extras: &Value) -> Self {
        let mut properties = Self::default();
        for (key, value) in extras.as_object().into_iter().flatten() {
            properties.set(key, value);
        }
        properties
    }

    /// Ignores an unknown key, and records a known one with a bad value in `faults`.
    pub fn set(&mut self, key: &str, value: &Value) {
        let mut known = NUMBERS.iter().map(|&(name, _)| name).chain(OTHERS);
        let Some(key) = known.find(|name| name.eq_ignore_ascii_case(key.trim())) else { return };
        if self.try_set(key, value).is_none() && !self.faults.contains(&key) {
            self.faults.push(key);
        }
    }

    fn try_set(&mut self, key: &str, value: &Value) -> Option<()> {
        let fields = match key {
            "anchor" | "anchored" => return flag(value).map(|flag| self.anchor = Some(flag)),
            "material" => {
                return value
                    .as_str()
                    .map(|text| self.material = super::name(text).map(Into::into));
            }
            "unbreakable" => return flag(value).map(|flag| self.unbreakable = Some(flag)),
            "material_id" => {
                let id = number(value).filter(|&id| f64::from(id as u32) == id)?;
                self.numbers().with_id(id as u32)
            }
            _ => {
                let (_, set) = NUMBERS.iter().find(|&&(name, _)| name == key)?;
                set(self.numbers(), number(value)? as f32)
            }
        };
        fields.validate().ok().map(|()| self.fields = Some(Box::new(fields)))
    }

    pub fn fields(&self) -> Material {
        match self.unbreakable {
            Some(true) => Material::toughness(f32::INFINITY).or(self.numbers()),
            _ => self.numbers(),
        }
    }

    fn numbers(&self) -> Material {
        self.fields.as_deref().copied().unwrap_or_default()
    }

    /// Fills what is unset from a wider level, without taking on its faults.
    pub fn or(self, wider: &Self) -> Self {
        let has_fields = self.fields.is_some() || wider.fields.is_some();
        let by_toughness = self.numbers().toughness.map(|_| false);
        Self {
            unbreakable: self.unbreakable.or(by_toughness).or(wider.unbreakable),
            fields: has_fields.then(|| Box::new(self.numbers().or(wider.numbers()))),
            anchor: self.anchor.or(wider.anchor),
            material: self.material.or_else(|| wider.material.clone()),
            faults: self.faults,
        }
    }

    /// A node's properties filled in from its mesh's, with the faults of both.
    pub fn with_mesh(self, mesh: &Self) -> Self {
        let mut both = self.or(mesh);
        both.faults.extend(&mesh.faults);
        both
    }
}

/// Some tools have only text for their properties.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn flag(value: &Value) -> Option<bool> {
    let word = || match value.as_str()?.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    };
    value.as_bool().or_else(word).or_else(|| Some(number(value)? != 0.0))
}
