//! Writing a graph as a level file spells it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::material::{Fields, MAX_NAMES};
use crate::math::vector::Vec3;
use crate::{Bond, Graph, Material, Solid};

#[derive(Serialize)]
struct Written<'a> {
    name: &'a str,
    fragments: &'a [Vec3],
    bonds: &'a [Bond],
    #[serde(skip_serializing_if = "Option::is_none")]
    volumes: Option<&'a [f32]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<&'a [String]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    anchors: &'a [u32],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    materials: BTreeMap<String, Fields>,
    #[serde(skip_serializing_if = "all_unset")]
    fragment_materials: Vec<Option<Spelling>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bond_materials: Vec<BondMaterial>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    solids: &'a [Solid],
}

#[derive(Serialize)]
struct BondMaterial {
    bond: u32,
    material: Spelling,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spelling {
    Named(String),
    Given(Box<Fields>),
}

fn all_unset(materials: &[Option<Spelling>]) -> bool {
    materials.iter().all(Option::is_none)
}

/// A graph as one entry of a level's `graphs`, with its solids and materials. Every number reads
/// back to the same bits.
pub fn graph_to_json(name: &str, graph: &Graph) -> String {
    // Presets are spelled out too, since a level may give their names to something else.
    let (mut materials, mut names) = (BTreeMap::new(), BTreeMap::new());
    let mut spell = |material: Material| {
        if names.len() == MAX_NAMES && !names.contains_key(&material.key()) {
            return Spelling::Given(Box::new(material.into()));
        }
        let name = names.entry(material.key()).or_insert_with(|| {
            let preset = Material::PRESETS.iter().find(|(_, own)| own.key() == material.key());
            let name = preset.map_or(format!("m{}", materials.len()), |(name, _)| (*name).into());
            materials.insert(name.clone(), material.into());
            name
        });
        Spelling::Named(name.clone())
    };
    let fragment_materials = (0..graph.fragments().len() as u32)
        .map(|fragment| graph.fragment_material(fragment).map(&mut spell))
        .collect();
    let bond_materials = (0..graph.bonds().len() as u32)
        .filter_map(|bond| Some(BondMaterial { bond, material: spell(graph.bond_material(bond)?) }))
        .collect();
    let written = Written {
        name,
        fragments: graph.fragments(),
        bonds: graph.bonds(),
        volumes: graph.volumes(),
        names: graph.names(),
        anchors: graph.anchors(),
        materials,
        fragment_materials,
        bond_materials,
        solids: graph.solids(),
    };
    serde_json::to_string(&written).expect("strings and numbers always serialise")
}
