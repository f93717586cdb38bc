//! Writing an imported graph, with its materials by the names that the artist gave them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::graph_to_json;
use super::material::{Fields, MAX_NAMES};
use crate::author::{Imported, Source};
use crate::{Error, Material, Result};

#[derive(Serialize)]
struct Materials<'a> {
    materials: BTreeMap<&'a str, Fields>,
    fragment_materials: Vec<Option<Spelling<'a>>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Spelling<'a> {
    Named(&'a str),
    Given {
        #[serde(skip_serializing_if = "Option::is_none")]
        base: Option<&'a str>,
        #[serde(flatten)]
        fields: Box<Fields>,
    },
}

/// As [`graph_to_json`], but each fragment's material is as its [source](Source::material) names it.
/// So a level's `materials` apply to it as they would to the model.
///
/// # Errors
/// There are more names than a graph may have.
pub fn imported_to_json(name: &str, imported: &Imported) -> Result<String> {
    let Imported { graph, sources, .. } = imported;
    let bare = graph.clone().with_fragment_materials(graph.fragments().iter().map(|_| None))?;
    let mut json = graph_to_json(name, &bare);
    let names = sources.iter().filter_map(|source| source.material.as_deref());
    let unknown = names.filter(|name| Material::preset(name).is_none());
    let materials = Materials {
        materials: unknown.map(|name| (name, Fields::default())).collect(),
        fragment_materials: sources.iter().map(spelling).collect(),
    };
    if materials.materials.len() > MAX_NAMES {
        return Err(Error::invalid("materials", format!("there are over {MAX_NAMES} names")));
    }
    if materials.fragment_materials.iter().any(Option::is_some) {
        let fields =
            serde_json::to_string(&materials).expect("strings and numbers always serialise");
        // Two objects become one.
        json.pop();
        json.extend([",", &fields[1..]]);
    }
    Ok(json)
}

fn spelling(Source { material, fields, .. }: &Source) -> Option<Spelling<'_>> {
    match material.as_deref() {
        name if *fields == Material::default() => name.map(Spelling::Named),
        base => Some(Spelling::Given { base, fields: Box::new((*fields).into()) }),
    }
}
