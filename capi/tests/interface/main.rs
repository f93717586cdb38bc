//! The exported functions, called as C would call them.
// Every pointer here is null on purpose, or is to a local that outlasts the call.
#![allow(clippy::undocumented_unsafe_blocks)]

#[macro_use]
mod support;

mod assets;
mod finer;
mod game;
mod physics;
mod refusals;
mod threads;
