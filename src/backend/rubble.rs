//! What a device is given of rubble, and what it answers.

use super::DeviceStats;
use crate::rubble::grid::{Tile, TileKey};
use crate::rubble::{Field, PackedRubble, Report, Shape, Tick};

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) struct RubbleWork<'a> {
    /// What the device is to start from, unless it goes on from its last work.
    pub field: Option<&'a Field>,
    /// Those that it has had already are unchanged.
    pub shapes: &'a [Shape],
    pub stage: RubbleStage<'a>,
    pub read: RubbleRead,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) enum RubbleStage<'a> {
    Begin(&'a Tick),
    /// Go on with a tick that lacked these tiles.
    Resume(&'a [(TileKey, Tile)]),
    Idle,
}

/// What comes back besides a report.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RubbleRead {
    Nothing,
    Pieces,
    /// The heap of one span, by its position in its tile.
    Heap(TileKey, usize),
}

#[derive(Debug, Default)]
pub(crate) struct RubbleAnswer {
    /// `None` until every piece has had the tiles that it needs.
    pub report: Option<Report>,
    /// Some of the missing tiles that pieces have come to, or soon will.
    pub wanted: Vec<TileKey>,
    pub pieces: Option<Vec<PackedRubble>>,
    pub heap: i32,
    pub stats: DeviceStats,
}
