//! One piece, as every backend holds it.

use bytemuck::{Pod, Zeroable};

use super::fixed::{CELL, CELL_BITS, MAX_SPEED, TURN_BITS, WORLD_EDGE, largest, widen};

/// Phases. A tick leaves a piece in one of the first four.
pub(crate) const GONE: u8 = 0;
pub(crate) const MOVING: u8 = 1;
pub(crate) const RESTING: u8 = 2;
/// It has left the world, and waits for its turn to say so.
pub(crate) const LOST: u8 = 3;
/// It rests if no other piece has first claim on its place.
pub(crate) const CLAIMING: u8 = 4;
/// It is still part of a heap, and is to be lifted out.
pub(crate) const WAKING: u8 = 5;
/// It is to go down with its heap, by the distance that stands in place of its upward speed.
pub(crate) const SINKING: u8 = 6;

/// Flags. It has been outside every solid.
pub(crate) const WAS_FREE: u8 = 1;
/// This is its first tick.
pub(crate) const NEW: u8 = 2;
/// Its first velocity has this step's blasts in it already.
pub(crate) const PUSHED: u8 = 4;

pub(crate) const FADED: u8 = u8::MAX;
/// This long after its first touch, a piece rests wherever it next touches.
pub(crate) const MAX_TOUCH: i32 = 4095;
/// A piece that has touched nothing for this long is lost.
pub(crate) const MAX_FLIGHT: i32 = 20 * 256;
pub(crate) const MIN_RADIUS: i32 = 64;
const MAX_REACH: i32 = 4;

/// A piece of rubble in 13 words of fixed-point numbers, as a GPU holds it.
/// [`RubbleSpace`](crate::RubbleSpace) and `rubble_pose` in [`Self::WGSL`] read its pose.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct PackedRubble {
    /// Of its centre of mass, with y up.
    pub(crate) position: [i32; 3],
    pub(crate) velocity: [i16; 3],
    /// Its angular velocity times its radius.
    pub(crate) spin: [i16; 3],
    pub(crate) rotation: [i16; 4],
    pub(crate) shape: u32,
    pub(crate) quarter_radius: u16,
    pub(crate) flags: u8,
    /// 0 until it begins to fade. This and the other times count 256ths of a second.
    pub(crate) fade: u8,
    /// What it adds to the heap in each column under it.
    pub(crate) thickness: u16,
    /// The [logarithm](super::fixed::logarithm) of its frontal area over its mass.
    pub(crate) mobility: i16,
    pub(crate) phase: u8,
    /// How long it has been slow.
    pub(crate) calm: u8,
    /// In motion, the time since it first touched anything. At rest, the cells down to its floor.
    pub(crate) touch: u16,
    /// In motion, how long it has flown. At rest, the [level](super::heap::level) that it lay down on.
    pub(crate) level: i32,
}

const _: () = assert!(size_of::<PackedRubble>() == 52);

impl PackedRubble {
    /// The structs `PackedRubble`, `RubbleSpace` and `RubblePose`, and the function `rubble_pose`, for
    /// a shader that draws rubble.
    pub const WGSL: &str = concat!(
        include_str!("../../shaders/rubble/packed.wgsl"),
        include_str!("../../shaders/rubble/pose.wgsl"),
    );

    /// Whether its slot has a piece to draw.
    pub fn is_there(&self) -> bool {
        !matches!(self.phase, GONE | LOST)
    }

    /// Whether it lies still.
    pub fn is_at_rest(&self) -> bool {
        self.phase == RESTING
    }

    /// 1, until it fades to 0 over its last second.
    pub fn opacity(&self) -> f32 {
        if self.is_there() { f32::from(FADED - self.fade) / f32::from(FADED) } else { 0.0 }
    }

    #[inline]
    pub(crate) fn radius(&self) -> i32 {
        4 * i32::from(self.quarter_radius)
    }

    /// The columns that it covers on each side of its own.
    #[inline]
    pub(crate) fn reach(&self) -> i32 {
        ((self.radius() * 5 / 8 + CELL * 3 / 8) >> CELL_BITS).min(MAX_REACH)
    }

    /// Whether a tick has work to do on it even if nothing disturbs it.
    #[inline]
    pub(crate) fn is_active(&self) -> bool {
        self.phase != GONE && (self.phase != RESTING || self.fade > 0)
    }

    /// Whether the host can go on from it, given so many shapes.
    #[cfg(feature = "gpu")]
    pub(crate) fn is_sound(&self, shapes: usize) -> bool {
        self.phase == GONE || (self.is_valid() && (self.shape as usize) < shapes)
    }

    /// Whether a tick could have left it. No arithmetic on such a piece overflows.
    pub(crate) fn is_valid(&self) -> bool {
        let norm: i64 = self.rotation.iter().map(|&part| i64::from(part).pow(2)).sum();
        let most = if self.phase == RESTING { 1 << 26 } else { 2 * MAX_FLIGHT };
        self.phase <= LOST
            && self.flags <= WAS_FREE | NEW | PUSHED
            && self.position.iter().all(|part| part.unsigned_abs() <= WORLD_EDGE as u32)
            && largest(widen(self.velocity)).max(largest(widen(self.spin))) <= MAX_SPEED
            && (norm - (1 << (2 * TURN_BITS))).abs() < 1 << (2 * TURN_BITS - 4)
            && self.radius() >= MIN_RADIUS
            && i32::from(self.touch) <= MAX_TOUCH
            && (0..most).contains(&self.level)
    }
}
