//! Gives a game's thread the default floating-point mode for the length of a call. On other
//! processors than x86-64 and 64-bit ARM, the library refuses a call in any other mode.

/// Restores the thread's mode when it is dropped.
pub(super) struct DefaultFloatMode {
    /// `None` if the thread had the default already.
    earlier: Option<register::Bits>,
}

impl DefaultFloatMode {
    #[inline]
    pub(super) fn enter() -> Self {
        Self { earlier: set_default() }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(earlier) = self.earlier {
            register::write(earlier);
        }
    }
}

/// Returns the mode that it replaced, if that was another. Writing costs far more than reading.
#[inline]
pub(super) fn set_default() -> Option<register::Bits> {
    let earlier = register::read();
    (!register::is_default(earlier)).then(|| {
        register::write(register::DEFAULT);
        earlier
    })
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    /// MXCSR with every exception masked, rounding to nearest, and subnormals kept.
    pub const DEFAULT: Bits = 0x1f80;
    /// These record the exceptions that have happened, and change no result.
    const STATUS_FLAGS: Bits = 0x3f;

    #[inline]
    pub fn is_default(bits: Bits) -> bool {
        bits & !STATUS_FLAGS == DEFAULT
    }

    #[inline]
    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: it writes four bytes, to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the caller's on the way back to it.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    /// FPCR with no trap, rounding to nearest, and subnormals kept.
    pub const DEFAULT: Bits = 0;

    #[inline]
    pub fn is_default(bits: Bits) -> bool {
        bits == DEFAULT
    }

    #[inline]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: it only reads a register of this thread's.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust assumes, or the caller's on the way back to it.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const DEFAULT: Bits = 0;

    pub fn is_default(_: Bits) -> bool {
        true
    }

    pub fn read() -> Bits {
        DEFAULT
    }

    pub fn write(_: Bits) {}
}
