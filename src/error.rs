use std::fmt::Display;

use crate::{GraphId, LinkId, ObjectId};

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A failed call changes nothing.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input breaks a rule.
    #[error("{item}: {cause}")]
    Invalid {
        /// What is wrong, such as `graph 2: bond 17`.
        item: String,
        /// The rule that it breaks.
        cause: String,
    },
    /// The object was removed, or was never in this scene.
    #[error("{0} is not in the scene: the handle is stale")]
    StaleObject(ObjectId),
    /// The graph was removed, or was never in this scene.
    #[error("{0} is not in the scene: the handle is stale")]
    StaleGraph(GraphId),
    /// The link snapped or was removed, or was never in this world.
    #[error("{0} is not in the world: the handle is stale")]
    StaleLink(LinkId),
    /// Objects still use the graph.
    #[error("{0} is still used by {1} objects: remove them first")]
    GraphInUse(GraphId, usize),
    /// A save or a packet names a graph by its [hash](crate::Graph::content_hash), and none has it.
    #[error("no graph has the hash {0:016x}: add that graph first")]
    MissingGraph(u64),
    /// A packet was refused.
    #[error(transparent)]
    Packet(PacketError),
    /// An object's stress cannot be worked out.
    #[error("{0}: {1}")]
    Unsolved(ObjectId, Unsolved),
    /// The input goes past one of the [`Limits`](crate::Limits).
    #[error("over the `{name}` limit of {limit}")]
    Limit {
        /// The field of [`Limits`](crate::Limits) to raise.
        name: &'static str,
        /// Its value.
        limit: usize,
    },
    /// The system refused the memory for a frame's hits.
    #[error("out of memory for the frame's hits")]
    OutOfMemory,
    /// Every ticket is out: wait for one, or drop it.
    #[error("all {0} frames are in flight: wait for a ticket first")]
    RingFull(usize),
    /// A step was submitted and has not been collected.
    #[error("a step is in flight: finish it first")]
    StepInFlight,
    /// No step was submitted since the last one was collected, or a restore gave it up.
    #[error("no step is in flight: submit one first")]
    NoStepInFlight,
    /// The calling thread, or one that fractures for it, is in a floating-point mode that would change the results, as loading a
    /// library built with `-ffast-math` can leave it.
    #[error(
        "a thread's floating-point mode has {0} set: restore the default, or use another thread"
    )]
    FloatMode(&'static str),
    /// The backend that was asked for cannot run here.
    #[error("the backend is unavailable: {0}")]
    Unavailable(String),
}

/// Why a structure's stress is not known. None of its bonds breaks under load until it changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Unsolved {
    /// Its fragments have no mass.
    #[error("its graph has no volumes, so its weight is not known")]
    NoVolumes,
    /// As it was authored, some of it is held only by bonds of zero area, such as this one.
    #[error("part of it is held only by bonds of zero area, such as bond {0}")]
    ZeroArea(u32),
    /// Its sizes, stiffnesses or loads are beyond single precision.
    #[error("its sizes, stiffnesses or loads are too far apart for single precision")]
    OutOfRange,
    /// The solver reached its limit of iterations, or diverged.
    #[error("the solver did not converge: it is too slender, or hangs on hinges of slivers")]
    NotConverged,
}

/// Why [`World::apply_packet`](crate::World::apply_packet) refused a packet. A packet's number is the
/// [frame](crate::World::frame) that its step began in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// An earlier packet is lost or out of order. Keep this one, and apply it after those before it.
    #[error("packet {found} is early: packet {expected} is lost or out of order")]
    Missing {
        /// The number of the packet that the world needs next.
        expected: u64,
        /// The number of this one.
        found: u64,
    },
    /// The world is past this packet's step already. Drop it.
    #[error("packet {found} is repeated: the world needs packet {expected} next")]
    Repeated {
        /// The number of the packet that the world needs next.
        expected: u64,
        /// The number of this one.
        found: u64,
    },
    /// The bytes are truncated or altered, or were never a packet.
    #[error("the packet is corrupt: it is truncated or altered, or is not a packet")]
    Corrupt,
    /// A later release wrote it.
    #[error("packet version {0} is unknown: use the same release as the sender")]
    UnknownVersion(u8),
    /// The sender's seed, objects or links are not this world's: it is another match, or this copy has
    /// strayed. Load a save of the sender's.
    #[error("the packet is for another world: the seed, the objects or the links differ")]
    OtherWorld,
}

impl Error {
    pub(crate) fn invalid(item: impl Display, cause: impl Display) -> Self {
        Self::Invalid { item: item.to_string(), cause: cause.to_string() }
    }

    /// Names what holds the faulty item.
    pub(crate) fn within(self, outer: impl Display) -> Self {
        match self {
            Self::Invalid { item, cause } => Self::invalid(format!("{outer}: {item}"), cause),
            other => other,
        }
    }
}

pub(crate) fn require_finite(field: &str, values: &[f32]) -> Result<()> {
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(Error::invalid(field, format!("{value} is not a finite number"))),
        None => Ok(()),
    }
}

pub(crate) fn require_non_negative(field: &str, value: f32) -> Result<()> {
    require_finite(field, &[value])?;
    if value < 0.0 {
        return Err(Error::invalid(field, format!("{value} is negative")));
    }
    Ok(())
}

pub(crate) fn require_positive(field: &str, value: f32) -> Result<()> {
    require_non_negative(field, value)?;
    if value == 0.0 {
        return Err(Error::invalid(field, "it must be above zero"));
    }
    Ok(())
}

/// Checks that `id` is one of a graph's `count` fragments or bonds.
pub(crate) fn require_id(kind: &str, id: u32, count: usize) -> Result<()> {
    if id as usize >= count {
        let cause = format!("it does not exist: the graph has {count} {kind}s");
        return Err(Error::invalid(format!("{kind} {id}"), cause));
    }
    Ok(())
}
