use std::sync::atomic::{AtomicU64, Ordering};

/// A number that no other call in this process returns: the key of a value's copy on a device.
pub(crate) fn next_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
