//! What C holds by a number. A pointer could not be told from one that had been freed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LockResult, Mutex, MutexGuard, PoisonError, TryLockError};

use super::{Failure, Outcome, is_in_callback};
use crate::ShockStatus;

/// Shared by every registry, so that a handle of one kind is stale as any other. None is 0.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

pub(crate) struct Registry<T> {
    noun: &'static str,
    entries: Mutex<BTreeMap<u64, T>>,
}

impl<T> Registry<T> {
    pub(crate) const fn new(noun: &'static str) -> Self {
        Self { noun, entries: Mutex::new(BTreeMap::new()) }
    }

    pub(crate) fn insert(&self, entry: T) -> u64 {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        self.entries().insert(id, entry);
        id
    }

    pub(crate) fn get(&self, id: u64) -> Outcome<T>
    where
        T: Clone,
    {
        self.entries().get(&id).cloned().ok_or_else(|| self.stale(id))
    }

    pub(crate) fn remove(&self, id: u64) -> Outcome<T> {
        let mut entries = self.entries();
        let entry = entries.remove(&id);
        if entries.is_empty() {
            // An emptied map keeps a node, which a game's leak checker would list.
            *entries = BTreeMap::new();
        }
        entry.ok_or_else(|| self.stale(id))
    }

    fn stale(&self, id: u64) -> Failure {
        let message =
            format!("{} {id} has ended or was never made: the handle is stale", self.noun);
        Failure::new(ShockStatus::StaleHandle, message)
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<u64, T>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An entry that calls change, and so take turns at. It is `None` once it has ended, for a call that
/// was waiting.
pub(crate) type Exclusive<T> = Arc<Mutex<Option<T>>>;

impl<T> Registry<Exclusive<T>> {
    pub(crate) fn insert_exclusive(&self, entry: T) -> u64 {
        self.insert(Arc::new(Mutex::new(Some(entry))))
    }

    /// A panic in `body` poisons the lock, which keeps later calls from a half-changed state.
    pub(crate) fn with<U>(&self, id: u64, body: impl FnOnce(&mut T) -> Outcome<U>) -> Outcome<U> {
        let cell = self.get(id)?;
        let mut entry = self.take_turn(&cell)?.map_err(|_| {
            let message = format!("an earlier fault has spoilt {} {id}: destroy it", self.noun);
            Failure::new(ShockStatus::Panic, message)
        })?;
        body(entry.as_mut().ok_or_else(|| self.stale(id))?)
    }

    /// Ends an entry once no call is using it, even if it is poisoned.
    pub(crate) fn take(&self, id: u64) -> Outcome<T> {
        let cell = self.get(id)?;
        let entry = self.take_turn(&cell)?.unwrap_or_else(PoisonError::into_inner).take();
        let entry = entry.ok_or_else(|| self.stale(id))?;
        self.remove(id).map(|_| entry)
    }

    fn take_turn<'a>(
        &self,
        cell: &'a Mutex<Option<T>>,
    ) -> Outcome<LockResult<MutexGuard<'a, Option<T>>>> {
        match cell.try_lock() {
            Ok(guard) => Ok(Ok(guard)),
            Err(TryLockError::Poisoned(poison)) => Ok(Err(poison)),
            Err(TryLockError::WouldBlock) if is_in_callback() => {
                let message = format!("a callback cannot wait for a {} that is in use", self.noun);
                Err(Failure::new(ShockStatus::Busy, message))
            }
            Err(TryLockError::WouldBlock) => Ok(cell.lock()),
        }
    }
}
