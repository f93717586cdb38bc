//! Graphs from cells, shapes, meshes and model files, and pictures of them.

mod artists;
mod assemblies;
mod cells;
mod commands;
mod common;
mod contacts;
mod district;
mod drums;
mod formats;
mod fracture;
mod gaps;
mod gltf_files;
mod golden;
mod growth;
mod levels;
mod meshes;
mod model;
mod real_assets;
mod repairs;
mod round_trip;
mod scale;
mod scenes;
mod sections;
mod solids;
#[path = "../support/mod.rs"]
mod support;
