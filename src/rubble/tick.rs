//! What a backend is given for one tick, and what it reports.

use bytemuck::{Pod, Zeroable};

use super::blast::PackedBlast;
use super::fixed::{CELL, MAX_SPEED};
use super::grid::{Tile, TileKey};
use super::{PackedRubble, RubbleSettings, RubbleSpace};

/// A longer step is run as several ticks.
const MAX_TICK: f64 = 1.0 / 48.0;
/// Past this many ticks a step, rubble runs slow.
const MAX_TICKS: f64 = 64.0;
/// Landings, and lost pieces, compete for this many places in a report, by slot.
pub(crate) const BUCKETS: usize = 256;
pub(crate) const SLOT_BITS: u32 = 22;
/// A landing's speed is reported without its lowest bits.
pub(crate) const SPEED_SHIFT: u32 = 5;

/// A tick's constants. Shares have 8 fractional bits.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Rules {
    /// In 65,536ths of a second.
    pub time: i32,
    /// In 256ths of a second.
    pub elapsed: i32,
    /// The speed that gravity adds.
    pub fall: i32,
    /// Corners this near the lowest share the contact. Any less, and a lying piece would rock.
    pub margin: i32,
    pub friction: i32,
    pub restitution: i32,
    pub repose: i32,
    pub landing_speed: i32,
}

/// What rounding has left over of [`Rules::time`], [`Rules::elapsed`] and [`Rules::fall`].
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock(pub [f32; 3]);

impl Clock {
    /// The ticks of a step, and the seconds of each.
    pub(crate) fn divide(time_step: f32) -> (usize, f64) {
        let count = (f64::from(time_step) / MAX_TICK).ceil().clamp(1.0, MAX_TICKS);
        (count as usize, (f64::from(time_step) / count).min(MAX_TICK))
    }

    /// `gravity` is its strength.
    pub(super) fn tick(
        &mut self,
        seconds: f64,
        gravity: f64,
        settings: &RubbleSettings,
        space: &RubbleSpace,
    ) -> Rules {
        let fall = (gravity * seconds / space.speed_unit()).min(MAX_SPEED.into());
        let mut exact = [seconds * 65536.0, seconds * 256.0, fall].into_iter();
        let [time, elapsed, fall] = self.0.each_mut().map(|carry| {
            let total = f64::from(*carry) + exact.next().unwrap_or(0.0);
            *carry = (total - total.floor()) as f32;
            total as i32
        });
        let share = |value: f32| (value * 256.0).round() as i32;
        Rules {
            time,
            elapsed,
            fall,
            margin: ((2.5 * gravity * seconds * seconds / space.unit()) as i32).clamp(32, CELL),
            friction: share(settings.friction),
            restitution: share(settings.restitution),
            repose: share(settings.repose),
            landing_speed: ((f64::from(settings.landing_speed) / space.speed_unit()) as i32)
                .max(1 << SPEED_SHIFT),
        }
    }
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Birth {
    pub slot: u32,
    pub piece: PackedRubble,
}

/// All that a tick depends on, so that it can be run again after a fault.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tick {
    pub rules: Rules,
    /// The slots, once the new pieces have theirs.
    pub slots: usize,
    /// Those whose solids have changed, and then those that pieces have come to.
    pub tiles: Vec<(TileKey, Tile)>,
    /// Whether any solids have changed, so that heaps must be laid on them again.
    pub replaces_tiles: bool,
    /// The slots that begin to fade. None is among the births.
    pub fades: Vec<u32>,
    pub births: Vec<Birth>,
    pub blasts: Vec<PackedBlast>,
}

impl Tick {
    /// Whether it could change pieces that are all at rest.
    pub(crate) fn disturbs(&self) -> bool {
        self.replaces_tiles
            || !(self.fades.is_empty() && self.births.is_empty() && self.blasts.is_empty())
    }

    pub(crate) fn bytes(&self) -> usize {
        let tiles: usize = self.tiles.iter().map(|(_, tile)| tile.bytes()).sum();
        tiles + size_of_val(&self.births[..]) + size_of_val(&self.blasts[..])
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedLanding {
    /// Its speed above its slot.
    pub bid: u32,
    /// As the tick left it.
    pub piece: PackedRubble,
}

impl PackedLanding {
    pub(crate) fn bid(slot: u32, speed: i32) -> u32 {
        (speed.min(MAX_SPEED) as u32) >> SPEED_SHIFT << SLOT_BITS | slot
    }

    pub(crate) fn slot(&self) -> u32 {
        self.bid & ((1 << SLOT_BITS) - 1)
    }

    pub(crate) fn speed(&self) -> u32 {
        self.bid >> SLOT_BITS << SPEED_SHIFT
    }
}

/// Its lists are in the order of their buckets.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Report {
    /// The pieces that need another tick, or have just left a gap in a heap.
    pub active: u32,
    /// The hardest of each bucket.
    pub landings: Vec<PackedLanding>,
    /// The slots of pieces that have left the world: the highest of each bucket.
    pub lost: Vec<u32>,
}
