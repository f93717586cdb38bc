//! Statuses and messages

use std::ffi::{c_char, c_void};
use std::sync::{PoisonError, RwLock};

use crate::boundary::pointers::UserData;
use crate::boundary::{Failure, c_text, call, call_back, is_in_callback, last_error};

/// Rises whenever a struct or a call changes in a way that needs callers to be compiled again.
pub const SHOCK_ABI_VERSION: u32 = 1;

/// How a call ended.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum ShockStatus {
    /// It succeeded.
    Ok = 0,
    /// A pointer was null.
    NullPointer = 1,
    /// A handle names something that has ended, was removed or never was.
    StaleHandle = 2,
    /// The buffer holds the first items, and `count` says how many there are.
    ShortBuffer = 3,
    /// The input breaks a rule.
    Invalid = 4,
    /// The input goes past one of the `ShockLimits`.
    Limit = 5,
    /// The system refused the memory for a frame's hits.
    OutOfMemory = 6,
    /// Objects still use the graph.
    GraphInUse = 7,
    /// A save or a packet names a graph that the world does not have.
    MissingGraph = 8,
    /// A step was submitted and has not been finished.
    StepInFlight = 9,
    /// There is no step to finish.
    NoStepInFlight = 10,
    /// An object's stress cannot be worked out.
    Unsolved = 11,
    /// The backend, the threads or the version that was asked for is not to be had.
    Unavailable = 12,
    /// An earlier packet is lost or out of order. Apply this one after it.
    PacketMissing = 13,
    /// The world has taken this packet's step already. Drop it.
    PacketRepeated = 14,
    /// The packet is truncated or altered.
    PacketCorrupt = 15,
    /// A later release wrote the packet.
    PacketUnknownVersion = 16,
    /// The packet is for another seed, or other objects. Load a save of the sender's.
    PacketOtherWorld = 17,
    /// A callback made a call that would have had to wait, perhaps for the call that it is part of.
    Busy = 18,
    /// A bug in the library. The world of the call then refuses everything but being destroyed.
    Panic = 19,
}

/// Fails unless the library has this `SHOCK_ABI_VERSION`. Call it once, with the header's.
#[unsafe(no_mangle)]
pub extern "C" fn shock_check_version(abi_version: u32) -> ShockStatus {
    call(|| match abi_version {
        SHOCK_ABI_VERSION => Ok(()),
        other => Err(Failure::new(
            ShockStatus::Unavailable,
            format!("the caller is of version {other}, and the library of {SHOCK_ABI_VERSION}"),
        )),
    })
}

/// Gives the message of the last call that failed on this thread, or empty text. It lasts until
/// another fails there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_last_error(message: *mut *const c_char) -> ShockStatus {
    call(|| output!(message, last_error()))
}

/// Takes a warning, on any thread. The text lasts until it returns.
pub type ShockLogFn = Option<unsafe extern "C" fn(user: *mut c_void, message: *const c_char)>;

struct Logger(RwLock<(ShockLogFn, UserData)>);

static LOGGER: Logger = Logger(RwLock::new((None, UserData(std::ptr::null_mut()))));

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("shockfront")
    }

    fn log(&self, record: &log::Record) {
        let listener = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let (Some(callback), user) = *listener
            && self.enabled(record.metadata())
        {
            let message = c_text(record.args());
            // SAFETY: the game keeps the callback good until it sets another, which the lock delays.
            call_back(|| unsafe { callback(user.get(), message.as_ptr()) });
        }
    }

    fn flush(&self) {}
}

/// Sends the warnings of every world to a callback, or with null to none: a GPU that failed, or a
/// structure that could not be solved. `user` is kept until the next such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shock_set_log(callback: ShockLogFn, user: *mut c_void) -> ShockStatus {
    call(|| {
        if is_in_callback() {
            return Err(Failure::new(ShockStatus::Busy, "a callback cannot set the log"));
        }
        *LOGGER.0.write().unwrap_or_else(PoisonError::into_inner) = (callback, UserData(user));
        if log::set_logger(&LOGGER).is_ok() {
            log::set_max_level(log::LevelFilter::Warn);
        }
        Ok(())
    })
}
