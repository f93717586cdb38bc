//! A list that is filled when it is first read.

use std::sync::{Mutex, OnceLock};

use crate::threads::lock;

#[derive(Debug)]
pub(super) struct LazyList<T> {
    list: OnceLock<Vec<T>>,
    /// The memory of the last step's list.
    spare: Mutex<Vec<T>>,
}

impl<T> LazyList<T> {
    pub(super) fn get(&self, fill: impl FnOnce(&mut Vec<T>)) -> &[T] {
        self.list.get_or_init(|| {
            let mut list = std::mem::take(&mut *lock(&self.spare));
            fill(&mut list);
            list
        })
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        if let Some(mut list) = self.list.take() {
            list.clear();
            self.spare = Mutex::new(list);
        }
    }
}

impl<T> Default for LazyList<T> {
    fn default() -> Self {
        Self { list: OnceLock::new(), spare: Mutex::default() }
    }
}

/// A copy fills its list again if it is read.
impl<T> Clone for LazyList<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
