//! Graphs from cells, shapes, meshes and glTF files.

mod cells;
mod fracture;
mod gltf_files;
mod meshes;
mod model;
mod real_assets;
mod scale;
mod support;
