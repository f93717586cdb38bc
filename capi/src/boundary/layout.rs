//! Lets C read the library's lists in place. Rust leaves the layout of an `Option` or a tuple open,
//! so the build checks each, and fails on a compiler that has chosen another.

/// A struct of the header's that is laid out as one of the library's is.
///
/// # Safety
/// The bytes of any `Native` are a valid `Self`.
pub(crate) unsafe trait Mirror: Sized {
    type Native;

    fn of_list(list: &[Self::Native]) -> &[Self] {
        // SAFETY: that is the trait's condition.
        unsafe { std::slice::from_raw_parts(list.as_ptr().cast(), list.len()) }
    }

    fn of(native: &Self::Native) -> Self {
        // SAFETY: likewise.
        unsafe { std::mem::transmute_copy(native) }
    }
}

/// Implements [`Mirror`], and checks the size, the alignment and the offset of each field. `a: b` is a
/// field that the library calls `b`.
macro_rules! mirror {
    (@offset $native:ty, $field:ident) => { std::mem::offset_of!($native, $field) };
    (@offset $native:ty, $field:ident $theirs:ident) => { std::mem::offset_of!($native, $theirs) };
    ($c:ty = $native:ty { $($field:ident $(: $theirs:ident)?),* $(,)? }) => {
        const _: () = {
            assert!(size_of::<$c>() == size_of::<$native>());
            assert!(align_of::<$c>() == align_of::<$native>());
            $(assert!(std::mem::offset_of!($c, $field) == mirror!(@offset $native, $field $($theirs)?));)*
        };

        // SAFETY: checked above. Whatever may be unset is a `MaybeUninit` or a union in the mirror.
        unsafe impl $crate::boundary::layout::Mirror for $c {
            type Native = $native;
        }
    };
}

/// Checks that each of the library's variants starts with the number of the header's.
macro_rules! same_numbers {
    ($($c:expr => $native:expr),* $(,)?) => {
        const _: () = { $(assert!($crate::boundary::layout::word(&$native, 0) == $c as u32);)* };
    };
}

/// One of a value's 32-bit words. Only for constants, where a word that is unset fails the build.
pub(crate) const fn word<T>(value: &T, at: usize) -> u32 {
    assert!(4 * (at + 1) <= size_of::<T>() && align_of::<T>() >= 4);
    // SAFETY: it is inside the value, and aligned.
    unsafe { std::ptr::from_ref(value).cast::<u32>().add(at).read() }
}
