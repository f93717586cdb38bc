#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![allow(clippy::type_complexity, reason = "a system's queries are clearest written out")]

mod body;
mod cover;
mod debris;
mod destructible;
mod destruction;
mod disabled;
mod draw;
mod entities;
mod error;
mod identity;
mod instance;
mod job;
mod joints;
mod messages;
mod model;
mod net;
mod plugin;
mod receivers;
mod register;
#[cfg(feature = "render")]
mod render;
mod riders;
mod save;
#[cfg(feature = "gltf")]
mod scene;
mod settings;
mod step;
mod weapons;

pub use body::{DestructibleBody, Frozen, PieceOf, Pieces};
pub use cover::{Cover, NoCover};
pub use debris::Debris;
pub use destructible::Destructible;
pub use destruction::Destruction;
pub use draw::{DestructibleMesh, PoseTable};
pub use error::{DestructionError, Error};
pub use identity::DestructibleId;
pub use joints::{BreakableJoint, JointBroken};
pub use messages::{
    BondBroken, BondCracked, CoverHit, Creak, FragmentRemoved, HardContact, PieceDetached,
    RubbleLanded, ShotHit, ShotTraced,
};
pub use net::{Channel, DestructionClient, DestructionServer, Outgoing};
pub use plugin::{DestructionSystems, ShockfrontPlugin};
pub use receivers::{DamageReceived, DamageReceiver};
#[cfg(feature = "render")]
pub use render::PosedMaterialPlugin;
pub use save::{Checkpoint, load, save};
pub use settings::DestructionSettings;
pub use shockfront;
pub use weapons::{Blast, Damage, Shot};

/// The usual imports. The library's `Material`, `Query` and `World` are left out, as Bevy has those names too.
pub mod prelude {
    pub use shockfront::author::{Fracture, Fractured};

    pub use crate::{
        Blast, BondBroken, BondCracked, BreakableJoint, Checkpoint, Cover, Creak, Damage,
        DamageReceived, DamageReceiver, Debris, Destructible, DestructibleBody, DestructibleId,
        Destruction, DestructionClient, DestructionError, DestructionServer, DestructionSettings,
        DestructionSystems, FragmentRemoved, HardContact, JointBroken, NoCover, PieceDetached,
        PieceOf, Pieces, RubbleLanded, ShockfrontPlugin, Shot, ShotTraced,
    };
}

#[cfg(all(doctest, feature = "gltf"))]
#[doc = include_str!("../../docs/bevy.md")]
struct Manual;
