//! Rollback and saves, with the entities.

mod reconcile;
mod records;

use bevy::prelude::*;
pub(crate) use reconcile::{Comparisons, reconcile};
use records::Record;
use shockfront::Snapshot;
use shockfront::physics::Contacts;
use xxhash_rust::xxh3::xxh3_64;

use crate::destruction::Destruction;
use crate::error::Error;
use crate::register::add_ready;
use crate::step::collect;

/// A save is this, a checksum, the length of the records, the records as JSON, and the library's own save.
const MAGIC: &[u8; 8] = b"BVSHOCK1";
const NO_PLUGIN: Error = Error::NoPlugin("ShockfrontPlugin");

/// Every destructible and piece at one moment, with its damage, place and velocity.
///
/// A destructible that is spawned later is mended by going back, and one that is despawned later stays gone.
/// Other bodies, and Avian's contacts, are the game's to restore.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    snapshot: Snapshot,
    contacts: Contacts,
    records: Vec<Record>,
}

impl Checkpoint {
    /// Ends the step in flight, and records the state after it.
    ///
    /// # Errors
    /// The plugin is missing, or as for [`shockfront::World::snapshot`].
    pub fn take(world: &mut World) -> Result<Self, Error> {
        let records = settled_records(world)?;
        let mut destruction = world.resource_mut::<Destruction>();
        Ok(Self {
            snapshot: destruction.snapshot()?,
            contacts: destruction.contacts.clone(),
            records,
        })
    }

    /// Goes back to it, and gives up the step in flight. Pieces are spawned and despawned to match.
    ///
    /// # Errors
    /// The plugin is missing, or is a client's.
    pub fn restore(&self, world: &mut World) -> Result<(), Error> {
        let mut destruction = owned(world)?;
        destruction.restore(&self.snapshot);
        // The settings are the game's, and stay as they are.
        let settings = destruction.contacts.settings();
        destruction.contacts = self.contacts.clone();
        destruction.contacts.set_settings(settings)?;
        records::adopt(world, &self.records, true);
        Ok(())
    }
}

/// What a [`Checkpoint`] holds, as checksummed bytes for another run of the game.
///
/// # Errors
/// The plugin is missing, or as for [`shockfront::World::save`].
pub fn save(world: &mut World) -> Result<Vec<u8>, Error> {
    let mut records = settled_records(world)?;
    records.extend(records::of_despawned(world));
    let records = serde_json::to_vec(&records).map_err(|_| Error::BadSave)?;
    let (checksum, length) =
        (xxh3_64(&records).to_le_bytes(), (records.len() as u64).to_le_bytes());
    let state = world.resource_mut::<Destruction>().save()?;
    Ok([MAGIC, &checksum, &length, &records[..], &state].concat())
}

/// Breaks a level as it was in a [`save`]. Spawn the level first, in any order, with whatever was added in play: see
/// [`DestructibleId`](crate::DestructibleId). One that had been despawned is despawned, and one that the save does not
/// know is mended. It waits for models that are being built.
///
/// # Errors
/// The plugin is missing or is a client's, a scene is [still loading](Error::StillLoading), the save has a destructible
/// that is [not in the level](Error::NotInLevel), or it is [damaged](Error::BadSave) or refused by
/// [`shockfront::World::load`]. Nothing is then changed.
pub fn load(world: &mut World, save: &[u8]) -> Result<(), Error> {
    owned(world)?;
    let (records, state) = parse(save).ok_or(Error::BadSave)?;
    collect(world);
    if add_ready(world, true) {
        return Err(Error::StillLoading);
    }
    let mut destruction = owned(world)?;
    let before = destruction.snapshot()?;
    destruction.load(state)?;
    if let Err(error) = records::find(world, &records) {
        owned(world)?.restore(&before);
        return Err(error);
    }
    let mut destruction = owned(world)?;
    forget_contacts(&mut destruction);
    // That release had no rubble, and so no least size for a piece.
    if records::are_of_first_release(&records) {
        let budget = destruction.budget;
        destruction.set_budget(budget)?;
    }
    records::adopt(world, &records, false);
    Ok(())
}

/// For a library's world that the game has restored or loaded by itself.
pub(crate) fn adopt_as_it_is(world: &mut World) {
    forget_contacts(&mut world.resource_mut());
    let records = records::of(world);
    records::adopt(world, &records, true);
}

fn forget_contacts(destruction: &mut Destruction) {
    let settings = std::mem::take(&mut destruction.contacts).settings();
    _ = destruction.contacts.set_settings(settings);
}

fn owned(world: &mut World) -> Result<Mut<'_, Destruction>, Error> {
    let destruction = world.get_resource_mut::<Destruction>().ok_or(NO_PLUGIN)?;
    if destruction.is_client { Err(Error::OnClient) } else { Ok(destruction) }
}

fn settled_records(world: &mut World) -> Result<Vec<Record>, Error> {
    world.get_resource::<Destruction>().ok_or(NO_PLUGIN)?;
    collect(world);
    add_ready(world, true);
    Ok(records::of(world))
}

fn parse(save: &[u8]) -> Option<(Vec<Record>, &[u8])> {
    let (checksum, rest) = save.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (records, state) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    let is_intact = xxh3_64(records) == u64::from_le_bytes(*checksum);
    Some((serde_json::from_slice(is_intact.then_some(records)?).ok()?, state))
}
