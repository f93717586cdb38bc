//! Graphs from cells, shapes, meshes and model files, and pictures of them.

mod artists;
mod assemblies;
mod baked;
mod cells;
mod commands;
mod common;
mod contacts;
mod district;
mod drums;
mod finer;
mod formats;
mod fracture;
mod gaps;
mod gltf_files;
mod golden;
mod growth;
mod kits;
mod levels;
mod mesh_fracture;
mod meshes;
mod model;
mod patterns;
mod pieces;
mod props;
mod real_assets;
mod repairs;
mod round_trip;
mod scale;
mod scenes;
mod sections;
mod shapes;
mod solids;
#[path = "../support/mod.rs"]
mod support;
