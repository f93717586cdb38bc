//! Saves, rollback and packets

use std::sync::Arc;

use shockfront::Snapshot;
use shockfront::physics::Contacts;

use crate::boundary::call;
use crate::boundary::pointers::{Buffer, array, convert_each};
use crate::boundary::registry::Registry;
use crate::world::{StoredWorld, with_stored_world, with_world};
use crate::{ShockAsset, ShockStatus, ShockWorld};

/// Gives a hash of all that a save holds, the same on every backend and machine: for desync checks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_state_hash(world: ShockWorld, hash: *mut u64) -> ShockStatus {
    with_world(world, |world| output!(hash, world.state_hash()?))
}

/// Gives a hash of only the objects, their broken bonds and the links, which an owner and its copies share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_structure_hash(
    world: ShockWorld,
    hash: *mut u64,
) -> ShockStatus {
    with_world(world, |world| output!(hash, world.structure_hash()))
}

/// Fills a buffer with the whole state. It holds only the hash of each graph whose `shock_asset_hash`
/// is among the known ones. Each call makes the save anew, so keep a buffer that is large enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_save(
    world: ShockWorld,
    known_graphs: *const u64,
    known_graph_count: usize,
    items: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.copy(&match array(known_graphs, known_graph_count, "known_graphs")? {
            [] => world.save()?,
            known => world.save_without_graphs(|hash| known.contains(&hash))?,
        })
    })
}

/// The same for a remote copy that joins late. It leaves out rubble and the damage of intact bonds, which
/// packets do not need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_save_for_copy(
    world: ShockWorld,
    known_graphs: *const u64,
    known_graph_count: usize,
    items: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        let known = array(known_graphs, known_graph_count, "known_graphs")?;
        buffer.copy(&world.save_for_copy(|hash| known.contains(&hash))?)
    })
}

/// Replaces the whole state with a save's, gives up a step in flight, and leaves no piece frozen. A graph
/// that the save only names is taken from the world's own or from the assets. The world keeps those of the
/// assets, for later packets, until it is given others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_load(
    world: ShockWorld,
    bytes: *const u8,
    size: usize,
    assets: *const ShockAsset,
    asset_count: usize,
) -> ShockStatus {
    with_stored_world(world, |StoredWorld { world, contacts, .. }| {
        let save = array(bytes, size, "bytes")?;
        let assets = convert_each(array(assets, asset_count, "assets")?, "asset", |at| at.get())?;
        if assets.is_empty() {
            world.load(save)?;
        } else {
            world.load_with_graphs(save, assets.iter().map(|asset| &asset.graph))?;
        }
        let settings = std::mem::take(contacts).settings();
        Ok(contacts.set_settings(settings)?)
    })
}

/// A world's whole state at one moment, with what its contact rules remember. It shares what has not
/// changed. End it with `shock_snapshot_destroy`. It may outlast its world.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockSnapshot {
    /// Never 0.
    pub id: u64,
}

static SNAPSHOTS: Registry<Arc<(Snapshot, Contacts)>> = Registry::new("snapshot");

/// Takes a snapshot to roll back to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_snapshot(
    world: ShockWorld,
    snapshot: *mut ShockSnapshot,
) -> ShockStatus {
    with_stored_world(world, |stored| {
        output!(snapshot, {
            let taken = (stored.world.snapshot()?, stored.contacts.clone());
            ShockSnapshot { id: SNAPSHOTS.insert(Arc::new(taken)) }
        })
    })
}

/// Goes back to a snapshot of this world or of another, and gives up a step in flight. The same calls then
/// give the same changes and the same handles again.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_restore(world: ShockWorld, snapshot: ShockSnapshot) -> ShockStatus {
    with_stored_world(world, |stored| {
        let (state, contacts) = &*SNAPSHOTS.get(snapshot.id)?;
        stored.world.restore(state);
        stored.contacts.clone_from(contacts);
        Ok(())
    })
}

/// Ends a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn shock_snapshot_destroy(snapshot: ShockSnapshot) -> ShockStatus {
    call(|| SNAPSHOTS.remove(snapshot.id).map(drop))
}

/// Makes each later step have a packet, or stops that. The copies must have what the world has now.
#[unsafe(no_mangle)]
pub extern "C" fn shock_world_record_packets(world: ShockWorld, is_on: bool) -> ShockStatus {
    with_world(world, |world| Ok(world.record_packets(is_on)?))
}

/// Fills a buffer with the latest step's packet. A copy needs every step's. `with_cracks` adds the damage
/// of the bonds that the step cracked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_packet(
    world: ShockWorld,
    with_cracks: bool,
    items: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> ShockStatus {
    with_world(world, |world| {
        let buffer = Buffer::new(items, capacity, count)?;
        buffer.copy(&if with_cracks { world.packet_with_cracks()? } else { world.packet()? })
    })
}

/// Follows another world's step from its packet. It counts as a step, and has changes to read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_world_apply_packet(
    world: ShockWorld,
    bytes: *const u8,
    size: usize,
) -> ShockStatus {
    with_world(world, |world| Ok(world.apply_packet(array(bytes, size, "bytes")?).map(drop)?))
}
