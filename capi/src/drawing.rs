//! The pose table

use shockfront::drawing::Pose;

use crate::boundary::layout::Mirror;
use crate::boundary::pointers::start_of;
use crate::world::{with_stored_world, with_world};
use crate::{ShockGraph, ShockQuat, ShockStatus, ShockVec3, ShockWorld};

/// An object's placement, as a shader reads it.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockPose {
    /// The graph's origin in world space.
    pub translation: ShockVec3,
    /// A uniform scale.
    pub scale: f32,
    /// Of unit length.
    pub rotation: ShockQuat,
}

mirror!(ShockPose = Pose { translation, scale, rotation });

/// The instances of one graph's mesh. An instance is an object and all that has come off it.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockBatch {
    /// Whose mesh to draw.
    pub graph: ShockGraph,
    /// The number of its first instance.
    pub first_instance: u32,
    /// How many there are.
    pub instance_count: u32,
    /// How many of the first have broken. Draw a part that `is_inner` for those alone.
    pub broken_count: u32,
}

/// A run of the table's words.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockWordRange {
    /// The position of the first.
    pub first: usize,
    /// Their number.
    pub count: usize,
}

/// Where every fragment of a world is, and the state of every bond. docs/drawing.md has the format.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockDrawing {
    /// Pass it to the next call.
    pub version: u64,
    /// The whole table, for a shader to read.
    pub words: *const u32,
    /// Their number.
    pub word_count: usize,
    /// What to copy into your table of the earlier version, once it has this one's length.
    pub changed: *const ShockWordRange,
    /// The number of those ranges.
    pub changed_count: usize,
    /// The objects' poses by `index`, which lie within the words. Those of no object mean nothing.
    pub poses: *const ShockPose,
    /// Their number.
    pub pose_count: usize,
    /// What to draw: one for each graph that has an instance.
    pub batches: *const ShockBatch,
    /// Their number.
    pub batch_count: usize,
}

#[derive(Default)]
pub(crate) struct DrawingLists {
    changed: Vec<ShockWordRange>,
    batches: Vec<ShockBatch>,
}

/// Brings the table up to date, and gives it with no copy. `earlier_version` is that of the copy that you
/// have, or 0. The pointers last until the next call on this world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_drawing(
    world: ShockWorld,
    earlier_version: u64,
    drawing: *mut ShockDrawing,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        output!(drawing, {
            let (drawing, DrawingLists { changed, batches }) =
                (stored.world.drawing()?, &mut stored.drawing);
            changed.clear();
            let ranges = drawing.changed_since(earlier_version);
            changed.extend(ranges.map(|run| ShockWordRange { first: run.start, count: run.len() }));
            batches.clear();
            batches.extend(drawing.batches().map(|batch| ShockBatch {
                graph: batch.graph.into(),
                first_instance: batch.instances.start,
                instance_count: batch.instances.len() as u32,
                broken_count: batch.broken.len() as u32,
            }));
            ShockDrawing {
                version: drawing.version(),
                words: start_of(drawing.words()),
                word_count: drawing.words().len(),
                changed: start_of(changed),
                changed_count: changed.len(),
                poses: start_of(Mirror::of_list(drawing.poses())),
                pose_count: drawing.poses().len(),
                batches: start_of(batches),
                batch_count: batches.len(),
            }
        })
    })
}

/// Sets whether the table has the damage of intact bonds, as it does by default. On a GPU that needs a readback.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_set_cracks_drawn(world: ShockWorld, are_drawn: bool) -> ShockStatus {
    with_world(world, |world| {
        world.set_cracks_drawn(are_drawn);
        Ok(())
    })
}
