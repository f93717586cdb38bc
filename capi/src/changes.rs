//! Changes: what the latest step did
//!
//! Each list is the library's own, and is not copied. One that takes work is made when it is first
//! asked for. Its pointers last until the world's next blocking step, `shock_world_finish_step`,
//! packet, restore or load, or until it is destroyed. Submitting a step does not end them.

use crate::boundary::layout::Mirror;
use crate::boundary::pointers::{Buffer, lend, start_of};
use crate::world::with_world;
use crate::{
    ShockBreak, ShockBrokenLink, ShockChangedObject, ShockCrack, ShockEdit, ShockGraph,
    ShockObject, ShockOptionalFloat, ShockOptionalUint, ShockPiece, ShockPlacement, ShockPush,
    ShockRemovedFragment, ShockShotPoint, ShockSolved, ShockStatus, ShockVec3, ShockWorld,
};

/// How much the latest step broke.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShockChangeCounts {
    /// The bonds that broke or snapped.
    pub broken_bonds: usize,
    /// The pieces that came off, debris included.
    pub pieces: usize,
    /// How many of those are debris.
    pub debris: usize,
}

/// Counts what broke, without making any list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_counts(
    world: ShockWorld,
    counts: *mut ShockChangeCounts,
) -> ShockStatus {
    with_world(world, |world| {
        let changes = world.changes();
        let counted = ShockChangeCounts {
            broken_bonds: changes.broken_bond_count(),
            pieces: changes.piece_count(),
            debris: changes.debris_count(),
        };
        output!(counts, counted)
    })
}

/// Gives every bond that broke or snapped, by (object, bond), with what an effect needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_breaks(
    world: ShockWorld,
    items: *mut *const ShockBreak,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().breaks()), items, count))
}

/// Gives every piece that came off, debris included, by parent: its islands, and then the finer fragments
/// of those that it had crushed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_pieces(
    world: ShockWorld,
    items: *mut *const ShockPiece,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().pieces()), items, count))
}

/// Gives the fragments of all those pieces, one piece after another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_piece_fragments(
    world: ShockWorld,
    items: *mut *const u32,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(world.changes().piece_fragments(), items, count))
}

/// Gives the objects whose rigid bodies are out of date, ascending. New pieces are not among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_changed_objects(
    world: ShockWorld,
    items: *mut *const ShockChangedObject,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        lend(Mirror::of_list(world.changes().changed_objects()), items, count)
    })
}

/// Gives the fragments that are gone, by (object, fragment).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_removed_fragments(
    world: ShockWorld,
    items: *mut *const ShockRemovedFragment,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        lend(Mirror::of_list(world.changes().removed_fragments()), items, count)
    })
}

/// Gives the bonds that were damaged and left intact. Finding them costs about as much as the damage did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_cracks(
    world: ShockWorld,
    items: *mut *const ShockCrack,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().cracks()), items, count))
}

/// Gives the push on each piece and object that has no anchor, and that a query with an impulse reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_pushes(
    world: ShockWorld,
    items: *mut *const ShockPush,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().pushes()), items, count))
}

/// Gives the points where each shot entered a solid and where it stopped, in the order of the queries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_shot_points(
    world: ShockWorld,
    items: *mut *const ShockShotPoint,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().shot_points()), items, count))
}

/// Gives the links that snapped, and then those that lost a fragment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_broken_links(
    world: ShockWorld,
    items: *mut *const ShockBrokenLink,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().broken_links()), items, count))
}

/// Gives the objects whose stress was solved, ascending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_solved(
    world: ShockWorld,
    items: *mut *const ShockSolved,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().solved()), items, count))
}

/// Gives what was added and removed before the step, on a world that records or follows packets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_edits(
    world: ShockWorld,
    items: *mut *const ShockEdit,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| lend(Mirror::of_list(world.changes().edits()), items, count))
}

/// The bonds that one object lost.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct ShockBrokenBonds {
    /// The object that had them when the step began.
    pub object: ShockObject,
    /// Their ids, ascending.
    pub bonds: *const u32,
    /// Their number.
    pub bond_count: usize,
}

/// Fills a buffer with an entry for each object that lost bonds. This costs far less than the breaks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_broken_bonds(
    world: ShockWorld,
    items: *mut ShockBrokenBonds,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let lists = world.changes().broken_bonds().map(|(object, bonds)| ShockBrokenBonds {
            object: object.into(),
            bonds: start_of(bonds),
            bond_count: bonds.len(),
        });
        Buffer::new(items, capacity, count)?.fill(lists)
    })
}

/// A piece that became an object. It starts where its parent stood.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockNewObject {
    /// Its handle.
    pub object: ShockObject,
    /// The object that it came off.
    pub parent: ShockObject,
    /// The graph that its fragments are of: its parent's, or the finer one.
    pub graph: ShockGraph,
    /// The parent's crushed fragment that it is part of, if it is of the finer graph.
    pub crushed: ShockOptionalUint,
    /// Where the parent stood, which may be gone since.
    pub placement: ShockPlacement,
    /// Its fragments, ascending.
    pub fragments: *const u32,
    /// Their number.
    pub fragment_count: usize,
    /// Whether one of them is fixed to the world.
    pub anchored: bool,
    /// Unset if its graph has no volumes.
    pub mass: ShockOptionalFloat,
    /// In the graph's space.
    pub center_of_mass: ShockVec3,
    /// A seeded world-space velocity no longer than 1, for you to scale.
    pub burst_velocity: ShockVec3,
}

/// Fills a buffer with the pieces that became objects. Unlike the list of pieces, this costs nothing
/// for the debris.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_changes_new_objects(
    world: ShockWorld,
    items: *mut ShockNewObject,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        Buffer::new(items, capacity, count)?.fill(world.changes().splits().flat_map(|split| {
            split.objects().filter_map(move |piece| {
                Some(ShockNewObject {
                    object: piece.object?.into(),
                    parent: split.object.into(),
                    graph: split.graph.into(),
                    crushed: split.crushed.into(),
                    placement: Mirror::of(&split.placement),
                    fragments: start_of(piece.fragments),
                    fragment_count: piece.fragments.len(),
                    anchored: piece.anchored,
                    mass: piece.mass.into(),
                    center_of_mass: piece.center_of_mass.into(),
                    burst_velocity: piece.burst_velocity.into(),
                })
            })
        }))
    })
}
