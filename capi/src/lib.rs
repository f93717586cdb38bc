//! shockfront: destruction for games. The manual explains the ideas, under the same names.
//!
//! Statuses. Every call returns one. After a failure, `shock_last_error` has the message, and the
//! call has changed nothing, unless its comment or the status's says otherwise.
//!
//! Handles. Worlds, assets, meshes, colliders, snapshots and tasks are numbers that are never reused,
//! and each has a call that ends it. Objects, graphs and links belong to one world. A handle that has
//! been ended or removed is an error to use.
//!
//! Pointers that you pass stay yours, and are used only during the call. The `user` of a callback is
//! the exception: its place says how long it is kept. A pointer must be aligned and reach as many
//! items as its count says. It may be null only if that count is 0, or where its comment allows.
//! Text is UTF-8 and ends with a zero byte.
//!
//! Pointers that you are given stay the library's. Never write through them or free them. Each call
//! says how long its pointers last.
//!
//! Buffers. A call with a `capacity` fills your buffer, and sets `count` to the number of items that
//! there are, even if that is more than fit. To learn the count, pass a capacity of 0.
//!
//! Zeroed structs. An optional field that is zeroed is unset, and takes the default. In what the
//! library writes, an optional's `value` holds anything while `is_set` is 0, and so does padding.
//!
//! Threads. Any thread may make any call. Calls on one world take turns. Each call runs in the
//! default floating-point mode and then restores the thread's, so flush-to-zero changes no result.
//! A callback must return normally: it must not throw or `longjmp`.

// The unsafe operations of the exported functions all rest on the rules for pointers above.
#![allow(unsafe_op_in_unsafe_fn)]

#[macro_use]
mod boundary;

// The header has its calls in this order.
mod status;
pub use status::*;
mod values;
pub use values::*;
mod material;
pub use material::*;
mod asset;
pub use asset::*;
mod fracture;
pub use fracture::*;
mod kit;
pub use kit::*;
mod mesh;
pub use mesh::*;
mod threads;
pub use threads::*;
mod world;
pub use world::*;
mod objects;
pub use objects::*;
mod query;
pub use query::*;
mod step;
pub use step::*;
mod records;
pub use records::*;
mod changes;
pub use changes::*;
mod loads;
pub use loads::*;
mod links;
pub use links::*;
mod contacts;
pub use contacts::*;
mod colliders;
pub use colliders::*;
mod rubble;
pub use rubble::*;
mod drawing;
pub use drawing::*;
mod saves;
pub use saves::*;
