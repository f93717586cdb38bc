//! What the table's words mean. `shaders/drawing/drawing.wgsl` reads them in the same way.

use bytemuck::{Pod, Zeroable};

use crate::{PackedRubble, Placement};

// The header says where the poses, rubble's centres and its pieces start, and then has its space.
pub(super) const POSES_AT: usize = 0;
pub(super) const CENTERS_AT: usize = 1;
pub(super) const PIECES_AT: usize = 2;
pub(super) const SPACE_AT: usize = 3;

/// An instance is its holder, and where its bonds start or else 0.
pub(super) const INSTANCE_WORDS: usize = 2;
pub(super) const POSE_WORDS: usize = size_of::<Pose>() / 4;
/// A slot of rubble has its fragment's centre in its graph, and its scale.
pub(super) const CENTER_WORDS: usize = 4;
pub(super) const PIECE_WORDS: usize = size_of::<PackedRubble>() / 4;

// A holder is a kind in its top two bits, and a number in the rest.
pub(super) const NOTHING: u32 = 0;
pub(super) const OBJECT: u32 = 1 << 30;
pub(super) const RUBBLE: u32 = 2 << 30;
/// The number is where a list starts, of a holder for each fragment.
pub(super) const LIST: u32 = 3 << 30;
pub(super) const KIND: u32 = 3 << 30;

/// The byte of a bond that no object has intact. A lower one is damage, out of [`FULL_DAMAGE`].
pub(super) const BROKEN: u8 = 255;
pub(super) const FULL_DAMAGE: f32 = 254.0;

/// An object's placement, as a shader reads it.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    /// The graph's origin in world space.
    pub translation: [f32; 3],
    /// A uniform scale.
    pub scale: f32,
    /// A unit quaternion, x y z w.
    pub rotation: [f32; 4],
}

impl From<Placement> for Pose {
    fn from(Placement { translation, rotation, scale }: Placement) -> Self {
        Self { translation, scale, rotation }
    }
}

/// What a fragment of an instance moves with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Holder {
    /// The object with this [index](crate::ObjectId::index), which is also that of its pose.
    Object(u32),
    /// The piece of rubble in this [slot](crate::RubblePiece::slot).
    Rubble(u32),
}

impl Holder {
    pub(super) fn of(word: u32) -> Option<Self> {
        match word & KIND {
            OBJECT => Some(Self::Object(word & !KIND)),
            RUBBLE => Some(Self::Rubble(word & !KIND)),
            _ => None,
        }
    }
}
