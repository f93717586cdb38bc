//! Rubble

use shockfront::{RubbleSettings, RubbleSource};

use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{Buffer, optional};
use crate::world::with_world;
use crate::{
    ShockGraph, ShockObject, ShockOptionalFloat, ShockOptionalUint, ShockQuat, ShockStatus,
    ShockVec3, ShockWorld,
};

/// How a world simulates its debris. The defaults suit masonry, in metres and seconds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRubbleSettings {
    /// Past this many pieces, the oldest and smallest fade: 100,000 by default.
    pub capacity: ShockOptionalUint,
    /// The width of the columns in which pieces meet solids and heaps: 0.125 by default.
    pub cell: ShockOptionalFloat,
    /// If it is null, rubble has the world's gravity, or else 9.81 down the y axis.
    pub gravity: *const ShockVec3,
    /// The height of an endless level floor, if there is one besides the objects' solids.
    pub ground: ShockOptionalFloat,
    /// Rubble meets the objects and the blasts on these layers: all by default.
    pub layers: ShockOptionalUint,
    /// The coefficient of friction on solids: 0.6 by default.
    pub friction: ShockOptionalFloat,
    /// The share of its speed that a piece bounces back with: 0.25 by default.
    pub restitution: ShockOptionalFloat,
    /// The steepest slope of a heap, as rise over run: 0.7 by default.
    pub repose: ShockOptionalFloat,
    /// The greatest speed of a new piece's burst: 1 by default.
    pub burst: ShockOptionalFloat,
    /// A landing is at this speed or more: 3 by default.
    pub landing_speed: ShockOptionalFloat,
}

/// Has later steps simulate the debris that the budget refuses, a piece for each fragment. New settings
/// keep the pieces that there are, and null drops them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_set_rubble(
    world: ShockWorld,
    settings: *const ShockRubbleSettings,
) -> ShockStatus {
    with_world(world, |world| {
        let Some(given) = optional(settings, "settings")? else {
            return Ok(world.set_rubble(None)?);
        };
        let mut settings = RubbleSettings::default();
        take_if_set!(given => settings: capacity, cell, layers, friction, restitution, repose);
        take_if_set!(given => settings: burst, landing_speed);
        settings.gravity = optional(given.gravity, "gravity")?.map(|&gravity| gravity.into());
        settings.ground = given.ground.get();
        Ok(world.set_rubble(Some(settings))?)
    })
}

/// The fragment that a piece of rubble is.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRubbleSource {
    /// The object that it left, which may be gone since.
    pub object: ShockObject,
    /// That object's graph.
    pub graph: ShockGraph,
    /// Its id in the graph.
    pub fragment: u32,
    /// That object's scale.
    pub scale: f32,
    /// The id of its material.
    pub material_id: ShockOptionalUint,
}

impl From<RubbleSource> for ShockRubbleSource {
    fn from(source: RubbleSource) -> Self {
        Self {
            object: source.object.into(),
            graph: source.graph.into(),
            fragment: source.fragment,
            scale: source.scale,
            material_id: source.material_id.into(),
        }
    }
}

/// A piece of rubble, in world space.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRubblePiece {
    /// Its number in the pose table. A later piece may get the same.
    pub slot: u32,
    /// What it is.
    pub source: ShockRubbleSource,
    /// Of its fragment's centre.
    pub position: ShockVec3,
    /// Turns its fragment from its graph's axes, about that centre.
    pub rotation: ShockQuat,
    /// Of its centre.
    pub velocity: ShockVec3,
    /// Whether it lies still.
    pub at_rest: bool,
    /// 1, until it fades to 0 over its last second.
    pub opacity: f32,
}

/// Fills a buffer with every piece as the last step left it, by slot. On a GPU this reads them back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_rubble_pieces(
    world: ShockWorld,
    items: *mut ShockRubblePiece,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        let pieces = world.rubble()?.into_iter().flat_map(|rubble| rubble.pieces());
        buffer.fill(pieces.map(|piece| ShockRubblePiece {
            slot: piece.slot,
            source: piece.source.into(),
            position: piece.position.into(),
            rotation: Mirror::of(&piece.rotation),
            velocity: piece.velocity.into(),
            at_rest: piece.at_rest,
            opacity: piece.opacity,
        }))
    })
}

/// A piece of rubble that hit something hard.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockRubbleLanding {
    /// What it is.
    pub source: ShockRubbleSource,
    /// Of its centre, in world space.
    pub position: ShockVec3,
    /// Towards what it hit.
    pub speed: f32,
    /// Its volume in the world.
    pub volume: f32,
}

/// Fills a buffer with the last step's landings, for sound and dust: of very many, about 256 of the hardest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_rubble_landings(
    world: ShockWorld,
    items: *mut ShockRubbleLanding,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.fill(world.rubble_landings()?.iter().map(|landing| ShockRubbleLanding {
            source: landing.source.into(),
            position: landing.position.into(),
            speed: landing.speed,
            volume: landing.volume,
        }))
    })
}

/// How much rubble a world has.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockRubbleCounts {
    /// The pieces, with those that are fading.
    pub pieces: usize,
    /// Those that the last step had to work on.
    pub in_motion: usize,
}

/// Counts the rubble, without reading its pieces back from a GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_rubble_counts(
    world: ShockWorld,
    counts: *mut ShockRubbleCounts,
) -> ShockStatus {
    with_world(world, |world| {
        let in_motion = world.rubble_in_motion()?;
        let pieces = world.rubble_slots().map_or(0, |slots| slots.count());
        output!(counts, ShockRubbleCounts { pieces, in_motion })
    })
}

/// Says whether a GPU has finished with the last step's rubble. It never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_rubble_poll(world: ShockWorld, is_ready: *mut bool) -> ShockStatus {
    with_world(world, |world| output!(is_ready, world.poll_rubble()))
}

/// Gives how deep the rubble lies on the floor under a point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_rubble_heap_height(
    world: ShockWorld,
    point: ShockVec3,
    height: *mut f32,
) -> ShockStatus {
    with_world(world, |world| output!(height, world.heap_height(point)?))
}
