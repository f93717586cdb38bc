//! A model's own materials, as Bevy's. Its glTF loader makes them, with all their textures and samplers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::draw::NeedsMaterial;
use crate::instance::Instance;
use crate::model::{Model, Palette};

/// By the address of each living model, which the weak pointer keeps from being reused.
#[derive(Resource, Default)]
pub(super) struct Palettes(HashMap<usize, (Weak<Model>, Loaded)>);

struct Loaded {
    /// The file, and its name among the embedded assets.
    file: Option<(Handle<Gltf>, PathBuf)>,
    /// By slot. It is empty while the file loads.
    materials: Vec<Handle<StandardMaterial>>,
}

impl Loaded {
    fn new(palette: &Palette, server: &AssetServer, embedded: &EmbeddedAssetRegistry) -> Self {
        let file = palette.file.as_ref().map(|bytes| {
            let name = PathBuf::from(format!("bevy_shockfront/{:016x}.glb", xxh3_64(bytes)));
            embedded.insert_asset(name.clone(), &name, bytes.clone());
            (server.load(path_of(&name, "")), name)
        });
        Self { file, materials: Vec::new() }
    }

    /// If the file has failed to load, which Bevy logs, the materials are plain colours.
    fn finish(
        &mut self,
        palette: &Palette,
        server: &AssetServer,
        assets: &mut Assets<StandardMaterial>,
    ) {
        let state = self.file.as_ref().map(|(file, _)| server.load_state(file));
        if !self.materials.is_empty() || state.is_some_and(|it| !it.is_loaded() && !it.is_failed())
        {
            return;
        }
        for (slot, &color) in palette.colors.iter().enumerate() {
            let label = format!("#Material{slot}/std");
            let loaded =
                self.file.as_ref().and_then(|file| server.get_handle(path_of(&file.1, &label)));
            let plain = || assets.add(Color::from(LinearRgba::from_f32_array(color)));
            self.materials.push(loaded.unwrap_or_else(plain));
        }
    }
}

fn path_of(name: &Path, label: &str) -> String {
    format!("embedded://{}{label}", name.display())
}

pub(super) fn give_materials(
    mut commands: Commands,
    mut palettes: ResMut<Palettes>,
    (server, embedded): (Res<AssetServer>, Res<EmbeddedAssetRegistry>),
    mut assets: ResMut<Assets<StandardMaterial>>,
    meshes: Query<(Entity, &NeedsMaterial, &ChildOf)>,
    instances: Query<&Instance, Allow<Disabled>>,
) {
    let gone = Vec::from_iter(palettes.0.extract_if(|_, (model, _)| model.strong_count() == 0));
    for (file, name) in gone.into_iter().filter_map(|(_, (_, loaded))| loaded.file) {
        // Two models may have the same materials.
        if !palettes.0.values().flat_map(|(_, loaded)| &loaded.file).any(|other| other.0 == file) {
            embedded.remove_asset(&name);
        }
    }
    for (entity, &NeedsMaterial(slot), child_of) in &meshes {
        let Ok(Instance { model, .. }) = instances.get(child_of.0) else { continue };
        let start = || (Arc::downgrade(model), Loaded::new(&model.palette, &server, &embedded));
        let (_, loaded) = palettes.0.entry(Arc::as_ptr(model).addr()).or_insert_with(start);
        loaded.finish(&model.palette, &server, &mut assets);
        if let Some(material) = loaded.materials.get(slot) {
            let mut mesh = commands.entity(entity);
            mesh.try_remove::<NeedsMaterial>().try_insert_if_new(MeshMaterial3d(material.clone()));
        }
    }
}
