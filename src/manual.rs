//! Compiles the snippets of the manual, as documentation tests.

#[doc = include_str!("../docs/assemblies.md")]
mod assemblies {}

#[doc = include_str!("../docs/assets.md")]
mod assets {}

#[doc = include_str!("../docs/blasts.md")]
mod blasts {}

#[doc = include_str!("../docs/breaking.md")]
mod breaking {}

#[doc = include_str!("../docs/contacts.md")]
mod contacts {}

#[doc = include_str!("../docs/cover.md")]
mod cover {}

#[doc = include_str!("../docs/drawing.md")]
mod drawing {}

#[doc = include_str!("../docs/finer.md")]
mod finer {}

#[doc = include_str!("../docs/fracture.md")]
mod fracture {}

#[doc = include_str!("../docs/gpu.md")]
mod gpu {}

#[doc = include_str!("../docs/integration.md")]
mod integration {}

#[doc = include_str!("../docs/materials.md")]
mod materials {}

#[doc = include_str!("../docs/queries.md")]
mod queries {}

#[doc = include_str!("../docs/replication.md")]
mod replication {}

#[doc = include_str!("../docs/rubble.md")]
mod rubble {}

#[doc = include_str!("../docs/stress.md")]
mod stress {}

#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[doc = include_str!("../docs/web.md")]
mod web {}
