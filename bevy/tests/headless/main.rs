//! The plugin with Avian and no renderer, one physics step to each update.

mod attached;
mod backends;
mod bodies;
mod building;
mod contacts;
mod debris;
#[allow(dead_code, reason = "its `main` is not run, and nothing reads the stand-ins")]
mod example;
mod game;
mod lifecycle;
mod multiplayer;
mod ordinary;
mod saves;
#[cfg(feature = "gltf")]
mod scenes;
mod weapons;
