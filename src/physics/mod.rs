//! What joins a world to any physics engine: [`Contacts`] turns contacts into damage, loads and
//! crushing, lets bodies break through and freezes pieces at rest, and [`Colliders`] merges a graph's
//! solids into a few groups of hulls.

mod colliders;
mod contacts;
mod impact;
mod input;
mod loads;
mod opening;
mod pair;
mod rest;
mod settings;
mod touched;

pub use colliders::{ColliderGroup, Colliders, Hull};
pub use contacts::{Contacts, FollowThrough, Outcome};
pub use impact::Impact;
pub use input::{Body, BodyKind, Contact, Side, Velocity};
pub use settings::ContactSettings;
