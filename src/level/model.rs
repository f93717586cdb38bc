//! Graphs that a level takes from model files and baked assets, or bakes at another scale.
#![cfg_attr(not(feature = "gltf"), allow(dead_code))]

use std::path::Path;

use serde::Deserialize;

use super::graph::BaseGraph;
use super::json::not_null;
use super::material::Names;
use super::whole::Whole;
use crate::{Error, Limits, Result};

/// Which model files a level may name.
#[derive(Clone, Copy, Default)]
pub(super) struct ModelAccess<'a> {
    /// The folder that names are relative to. A level in memory has none, and may name no model.
    pub folder: Option<&'a Path>,
    /// Whether models must be inside that folder.
    pub is_confined: bool,
}

/// The fields of a graph that say how its model is imported.
#[derive(Default, PartialEq)]
pub(super) struct ImportFields {
    pub gap: Option<f32>,
    pub split: Option<String>,
    pub unit: Option<f32>,
    pub up: Option<String>,
    pub appearance: Option<bool>,
    pub keep_finer: Option<bool>,
    pub fracture: Option<Box<FractureEntry>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields, expecting = "the settings of a fracture")]
pub(super) struct FractureEntry {
    pieces: Option<Whole>,
    seed: Option<Whole>,
    pattern: Option<String>,
    finer: Option<Vec<Whole>>,
    #[serde(default, with = "not_null")]
    piece_size: Option<f32>,
    #[serde(default, with = "not_null")]
    roughness: Option<f32>,
    #[serde(default, with = "not_null")]
    thickness: Option<f32>,
}

/// The graph of the model that a level names, and the warnings about it.
#[cfg(feature = "gltf")]
pub(super) fn import(
    access: ModelAccess,
    name: &Path,
    fields: ImportFields,
    names: &Names,
    limits: &Limits,
) -> Result<BaseGraph> {
    use crate::author::{Asset, Folder, Import, Warning};

    let in_memory = || Error::invalid("model", "only a level loaded from a file can name one");
    let path = access.folder.ok_or_else(in_memory)?;
    let folder = Folder { path, root: access.is_confined.then_some(path) };
    let path = folder.find(name).ok_or_else(|| {
        Error::invalid(name.display(), "it is not a file inside the level's folder")
    })?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("shock")) {
        if fields != ImportFields::default() {
            return Err(Error::invalid(
                path.display(),
                "it is baked, so it has no settings for import",
            ));
        }
        return Ok(Asset::load_within(&path, limits)?.into());
    }
    let mut import = Import::new();
    import = fields.gap.map_or(import, |gap| import.with_gap(gap));
    import = fields.unit.map_or(import, |unit| import.with_unit(unit));
    if let Some(split) = &fields.split {
        import = import.with_split(split.parse()?);
    }
    if let Some(up) = fields.up {
        import = import.with_up(up.parse()?);
    }
    import = if fields.keep_finer == Some(true) { import.with_finer() } else { import };
    let has_appearance = fields.appearance.unwrap_or(fields.fracture.is_some());
    import = if has_appearance { import.with_appearance() } else { import };
    let describe = |warning| super::json::printable(&format!("{}: {warning}", path.display()));

    if let Some(entry) = fields.fracture {
        let is_imported =
            fields.gap.is_some() || fields.split.is_some() || fields.keep_finer.is_some();
        if is_imported || !has_appearance {
            return Err(Error::invalid(
                "fracture",
                "it takes no `gap`, `split` or `keep_finer`, and keeps the `appearance`",
            ));
        }
        let pieces = entry.cut(&import.meshes_within(&path, folder.root)?, limits);
        let pieces = pieces
            .map_err(|error| error.within(path.display()))?
            .with_materials(|name| names.for_slot(name))?;
        let warnings = pieces.warnings().iter().map(Warning::to_string).map(describe).collect();
        return Ok(BaseGraph { warnings, ..pieces.to_asset().into() });
    }
    let imported =
        import.file_within(&path, folder.root)?.with_materials(|name| names.for_slot(name))?;
    let is_whole =
        imported.warnings.iter().any(|warning| matches!(warning, Warning::Unfractured(_)));
    let remedy = "to fracture it, give its graph `\"fracture\": {\"pieces\": 32}`; to keep it whole, `\"split\": \"none\"`";
    let warnings =
        imported.messages().chain(is_whole.then(|| remedy.into())).map(describe).collect();
    let built = if has_appearance {
        imported.into_asset()?.into()
    } else {
        BaseGraph::from(imported.graph)
    };
    Ok(BaseGraph { warnings, ..built })
}

#[cfg(feature = "gltf")]
impl FractureEntry {
    fn cut(
        &self,
        meshes: &[crate::author::Mesh],
        limits: &Limits,
    ) -> Result<crate::author::Fractured> {
        use crate::author::Fracture;

        let mut recipe =
            Fracture::mesh(meshes).with_seed(self.seed.as_ref().map_or(0, |seed| seed.0.into()));
        recipe = match (self.pieces.as_ref().map(|pieces| pieces.0 as usize), self.piece_size) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("fracture", "give either `pieces` or a `piece_size`"));
            }
            (Some(pieces), None) => {
                crate::limits::require_within("fragments", pieces, limits.fragments)?;
                recipe.with_pieces(pieces)
            }
            (None, size) => size.into_iter().fold(recipe, Fracture::with_piece_size),
        };
        for pieces in self.finer.iter().flatten() {
            recipe = recipe.with_finer(pieces.0 as usize);
        }
        if let Some(pattern) = &self.pattern {
            recipe = recipe.with_pattern(pattern.parse()?);
        }
        recipe = self.roughness.into_iter().fold(recipe, Fracture::with_roughness);
        self.thickness.into_iter().fold(recipe, Fracture::with_thickness).build()
    }
}

#[cfg(not(feature = "gltf"))]
pub(super) fn import(
    _: ModelAccess,
    _: &Path,
    _: ImportFields,
    _: &Names,
    _: &Limits,
) -> Result<BaseGraph> {
    Err(Error::invalid("model", "it needs the `gltf` feature"))
}

#[cfg(feature = "author")]
impl From<crate::author::Asset> for BaseGraph {
    fn from(asset: crate::author::Asset) -> Self {
        Self { meshes: Some(asset.meshes().clone()), ..asset.graph().clone().into() }
    }
}

#[cfg(feature = "author")]
impl BaseGraph {
    pub(super) fn scaled(self, scale: [f32; 3]) -> Result<Self> {
        let Some(meshes) = self.meshes else {
            return Ok(Self { graph: crate::author::scaled(&self.graph, scale)?, ..self });
        };
        let asset = crate::author::Asset::new(self.graph, meshes)?.scaled(scale)?;
        Ok(Self { parts: self.parts, warnings: self.warnings, ..asset.into() })
    }
}

#[cfg(not(feature = "author"))]
impl BaseGraph {
    pub(super) fn scaled(self, _: [f32; 3]) -> Result<Self> {
        Err(Error::invalid("scale", "it needs the `author` feature"))
    }
}

#[cfg(feature = "author")]
impl super::LevelGraph {
    /// The graph with its [meshes](Self::meshes), or else with those of its solids. Its `material`
    /// fills the fields that its fragments' own leave unset.
    ///
    /// # Errors
    /// Its fields were changed so that they do not fit each other.
    pub fn to_asset(&self) -> Result<crate::author::Asset> {
        let material =
            |id| Some(self.graph.fragment_material(id).unwrap_or_default().or(self.material));
        let materials = (0..self.graph.fragments().len() as u32)
            .map(|id| material(id).filter(|&set| set != Default::default()));
        let graph = self.graph.clone().with_fragment_materials(materials)?;
        match &self.meshes {
            Some(meshes) => crate::author::Asset::new(graph, meshes.clone()),
            None => crate::author::Asset::from_solids(graph),
        }
    }
}
