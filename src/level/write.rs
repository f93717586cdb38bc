//! Writing a graph as a level file spells it.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::material::{MAX_NAMES, MaterialFields};
use crate::math::vector::Vec3;
use crate::{Bond, Graph, Material, Section, Solid};

#[derive(Serialize)]
struct WrittenGraph<'a> {
    name: &'a str,
    fragments: &'a [Vec3],
    #[serde(serialize_with = "write_bonds")]
    bonds: &'a Graph,
    #[serde(skip_serializing_if = "Option::is_none")]
    volumes: Option<&'a [f32]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<&'a [String]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    anchors: &'a [u32],
    #[serde(flatten)]
    materials: WrittenMaterials,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    solids: &'a [Solid],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    parents: &'a [u32],
    #[serde(skip_serializing_if = "Option::is_none")]
    finer: Option<Box<Self>>,
}

#[derive(Serialize)]
struct WrittenBond<'a> {
    #[serde(flatten)]
    bond: &'a Bond,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<Section>,
}

fn write_bonds<S: Serializer>(graph: &Graph, out: S) -> Result<S::Ok, S::Error> {
    let written = |(id, bond)| WrittenBond { bond, section: graph.section(id) };
    out.collect_seq((0..).zip(graph.bonds()).map(written))
}

#[derive(Serialize)]
struct WrittenMaterials {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    materials: BTreeMap<String, MaterialFields>,
    #[serde(skip_serializing_if = "all_unset")]
    fragment_materials: Vec<Option<Spelling>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bond_materials: Vec<BondMaterial>,
}

#[derive(Serialize)]
struct BondMaterial {
    bond: u32,
    material: Spelling,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spelling {
    Name(String),
    Fields(Box<MaterialFields>),
}

fn all_unset(materials: &[Option<Spelling>]) -> bool {
    materials.iter().all(Option::is_none)
}

/// A graph as one entry of a level's `graphs`, with its solids and materials. Every number reads
/// back to the same bits.
pub fn graph_to_json(name: &str, graph: &Graph) -> String {
    to_json(&graph_entry(name, graph))
}

/// What [`graph_to_json`] writes, for a caller that streams it.
pub fn graph_entry<'a>(name: &'a str, graph: &'a Graph) -> impl Serialize + 'a {
    spelled_out(name, graph)
}

fn spelled_out<'a>(name: &'a str, graph: &'a Graph) -> WrittenGraph<'a> {
    // Presets are spelled out too, since a level may give their names to something else.
    let (mut materials, mut names) = (BTreeMap::new(), BTreeMap::new());
    let mut spell = |material: Material| {
        let key = material.key();
        if names.len() == MAX_NAMES && !names.contains_key(&key) {
            return Spelling::Fields(Box::new(MaterialFields::new(None, material)));
        }
        let name = names.entry(key).or_insert_with_key(|key| {
            let preset = Material::PRESETS.iter().find(|(_, preset)| preset.key() == *key);
            let name = preset.map_or(format!("m{}", materials.len()), |(name, _)| (*name).into());
            materials.insert(name.clone(), MaterialFields::new(None, material));
            name
        });
        Spelling::Name(name.clone())
    };
    let fragment_materials = (0..graph.fragments().len() as u32)
        .map(|fragment| graph.fragment_material(fragment).map(&mut spell))
        .collect();
    let bond_materials = bond_materials(graph, spell);
    entry(name, graph, WrittenMaterials { materials, fragment_materials, bond_materials })
}

/// As [`graph_to_json`], but each fragment's material is as its
/// [source](crate::author::Source::material) names it. So a level's `materials` apply to it as they
/// would to the model.
///
/// # Errors
/// There are more names than a graph may have.
#[cfg(feature = "gltf")]
pub fn imported_to_json(name: &str, imported: &crate::author::Imported) -> crate::Result<String> {
    let crate::author::Imported { graph, sources, .. } = imported;
    let names = sources.iter().filter_map(|source| source.material.clone());
    let unknown = names.filter(|name| Material::preset(name).is_none());
    let materials = BTreeMap::from_iter(unknown.map(|name| (name, MaterialFields::default())));
    if materials.len() > MAX_NAMES {
        let cause = format!("there are over {MAX_NAMES} names");
        return Err(crate::Error::invalid("materials", cause));
    }
    let spell = |base, fields| Spelling::Fields(Box::new(MaterialFields::new(base, fields)));
    let fragment_materials = Vec::from_iter(sources.iter().map(|source| match &source.material {
        name if source.fields == Material::default() => name.clone().map(Spelling::Name),
        base => Some(spell(base.clone(), source.fields)),
    }));
    let bond_materials = bond_materials(graph, |material| spell(None, material));
    let materials = WrittenMaterials { materials, fragment_materials, bond_materials };
    Ok(to_json(&entry(name, graph, materials)))
}

fn bond_materials(graph: &Graph, mut spell: impl FnMut(Material) -> Spelling) -> Vec<BondMaterial> {
    (0..graph.bonds().len() as u32)
        .filter_map(|bond| Some(BondMaterial { bond, material: spell(graph.bond_material(bond)?) }))
        .collect()
}

fn entry<'a>(name: &'a str, graph: &'a Graph, materials: WrittenMaterials) -> WrittenGraph<'a> {
    WrittenGraph {
        name,
        fragments: graph.fragments(),
        bonds: graph,
        volumes: graph.volumes(),
        names: graph.names(),
        anchors: graph.anchors(),
        materials,
        solids: graph.solids(),
        parents: &[],
        finer: graph.finer().map(|finer| {
            Box::new(WrittenGraph { parents: graph.finer_parents(), ..spelled_out("", finer) })
        }),
    }
}

fn to_json(entry: &impl Serialize) -> String {
    serde_json::to_string(entry).expect("strings and numbers always serialise")
}
