//! What every call goes through on its way in from C, and every callback on its way out.

#[macro_use]
pub(crate) mod layout;
#[macro_use]
pub(crate) mod pointers;
mod float_mode;
pub(crate) mod registry;

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use float_mode::DefaultFloatMode;
use shockfront::{Error, PacketError};

use crate::ShockStatus;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Why a call failed.
pub(crate) struct Failure {
    status: ShockStatus,
    message: String,
}

impl Failure {
    #[cold]
    pub(crate) fn new(status: ShockStatus, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn invalid(item: impl Display, cause: impl Display) -> Self {
        Self::new(ShockStatus::Invalid, format_args!("{item}: {cause}"))
    }

    /// Names the entry of an array that holds the faulty item.
    pub(crate) fn within(self, list: &str, index: usize) -> Self {
        Self::new(self.status, format_args!("{list} {index}: {}", self.message))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::StaleObject(_) | Error::StaleGraph(_) | Error::StaleLink(_) => {
                ShockStatus::StaleHandle
            }
            Error::Limit { .. } => ShockStatus::Limit,
            Error::OutOfMemory => ShockStatus::OutOfMemory,
            Error::GraphInUse(..) => ShockStatus::GraphInUse,
            Error::MissingGraph(_) => ShockStatus::MissingGraph,
            Error::StepInFlight => ShockStatus::StepInFlight,
            Error::NoStepInFlight => ShockStatus::NoStepInFlight,
            Error::Unsolved(..) => ShockStatus::Unsolved,
            Error::Unavailable(_) | Error::FloatMode(_) => ShockStatus::Unavailable,
            Error::Packet(PacketError::Missing { .. }) => ShockStatus::PacketMissing,
            Error::Packet(PacketError::Repeated { .. }) => ShockStatus::PacketRepeated,
            Error::Packet(PacketError::UnknownVersion(_)) => ShockStatus::PacketUnknownVersion,
            Error::Packet(PacketError::OtherWorld) => ShockStatus::PacketOtherWorld,
            Error::Packet(_) => ShockStatus::PacketCorrupt,
            _ => ShockStatus::Invalid,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Runs the body of an exported function in the default floating-point mode, and stops any panic.
#[inline]
pub(crate) fn call(body: impl FnOnce() -> Outcome) -> ShockStatus {
    let mut body = Some(body);
    let _mode = DefaultFloatMode::enter();
    guarded(&mut || body.take().map_or(Ok(()), |body| body()))
}

/// Out of line, so that the compiler moves none of the body's arithmetic past the change of mode.
#[inline(never)]
fn guarded(body: &mut dyn FnMut() -> Outcome) -> ShockStatus {
    let Failure { status, message } = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return ShockStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Failure::new(ShockStatus::Panic, format_args!("a fault in shockfront: {text}"))
        }
    };
    // A static destructor of C++ may call after this thread's storage has gone.
    _ = LAST_ERROR.try_with(|last| last.replace(c_text(message)));
    status
}

pub(crate) fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Text for C. A zero byte would cut it short, so each is spelt out.
pub(crate) fn c_text(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}

/// Runs the game's code, and undoes any change that it makes to the floating-point mode.
pub(crate) fn call_back<T>(callback: impl FnOnce() -> T) -> T {
    let was_in_callback = IS_IN_CALLBACK.replace(true);
    let answer = callback();
    float_mode::set_default();
    IS_IN_CALLBACK.set(was_in_callback);
    answer
}

/// Whether a lock may be held further up this thread's stack, so that waiting for one might never end.
pub(crate) fn is_in_callback() -> bool {
    IS_IN_CALLBACK.get()
}
