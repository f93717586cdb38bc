//! Checked reads and writes through the caller's pointers. What cannot be checked is the safety
//! condition of each function here: a pointer that is not null reaches as many items as its count.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use super::{Failure, Outcome};
use crate::ShockStatus;

/// Checks an output's pointer, and only then works out its value, so that a bad one changes nothing.
macro_rules! output {
    ($pointer:ident, $value:expr) => {{
        $crate::boundary::pointers::check($pointer, 1, stringify!($pointer))?;
        $pointer.write($value);
        Ok(())
    }};
}

pub(crate) fn check<T>(pointer: *const T, count: usize, name: &str) -> Outcome {
    if count == 0 {
        Ok(())
    } else if pointer.is_null() {
        Err(Failure::new(ShockStatus::NullPointer, format_args!("{name}: the pointer is null")))
    } else if !pointer.is_aligned() {
        Err(Failure::invalid(name, "the pointer is not aligned"))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(Failure::invalid(name, format_args!("no array has {count} items")))
    } else {
        Ok(())
    }
}

pub(crate) unsafe fn input<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    check(pointer, 1, name).map(|()| &*pointer)
}

/// `None` for a null pointer.
pub(crate) unsafe fn optional<'a, T>(pointer: *const T, name: &str) -> Outcome<Option<&'a T>> {
    (!pointer.is_null()).then(|| input(pointer, name)).transpose()
}

pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    check(pointer, count, name)?;
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(pointer, count) })
}

/// `None` for a null pointer, whatever the count.
pub(crate) unsafe fn optional_array<'a, T>(
    pointer: *const T,
    count: usize,
    name: &str,
) -> Outcome<Option<&'a [T]>> {
    (!pointer.is_null()).then(|| array(pointer, count, name)).transpose()
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    check(pointer, 1, name)?;
    CStr::from_ptr(pointer).to_str().map_err(|_| Failure::invalid(name, "it is not UTF-8"))
}

/// Converts each entry of an array. A failure names the entry, as in `query 3`.
pub(crate) fn convert_each<T, U>(
    entries: &[T],
    noun: &str,
    mut convert: impl FnMut(&T) -> Outcome<U>,
) -> Outcome<Vec<U>> {
    let converted = entries.iter().enumerate();
    converted.map(|(at, entry)| convert(entry).map_err(|why| why.within(noun, at))).collect()
}

/// Null for an empty list, as C expects, in place of Rust's dangling pointer.
pub(crate) fn start_of<T>(list: &[T]) -> *const T {
    if list.is_empty() { std::ptr::null() } else { list.as_ptr() }
}

/// Gives the caller the place and the length of a list that the library keeps.
pub(crate) unsafe fn lend<T>(list: &[T], items: *mut *const T, count: *mut usize) -> Outcome {
    check(items, 1, "items")?;
    check(count, 1, "count")?;
    items.write(start_of(list));
    count.write(list.len());
    Ok(())
}

/// The caller's array, and the place for the number of items that there are.
pub(crate) struct Buffer<'a, T> {
    items: &'a mut [MaybeUninit<T>],
    count: &'a mut MaybeUninit<usize>,
}

impl<T> Buffer<'_, T> {
    pub(crate) unsafe fn new(items: *mut T, capacity: usize, count: *mut usize) -> Outcome<Self> {
        check(items, capacity, "items")?;
        check(count, 1, "count")?;
        let items = match capacity {
            0 => &mut [],
            _ => std::slice::from_raw_parts_mut(items.cast(), capacity),
        };
        Ok(Self { items, count: &mut *count.cast() })
    }

    pub(crate) fn fill(self, mut items: impl Iterator<Item = T>) -> Outcome {
        let places = self.items.iter_mut().zip(&mut items);
        let written = places.fold(0, |written, (place, item)| {
            place.write(item);
            written + 1
        });
        self.finish(written + items.count())
    }

    pub(crate) fn copy(self, items: &[T]) -> Outcome
    where
        T: Copy,
    {
        for (place, item) in self.items.iter_mut().zip(items) {
            place.write(*item);
        }
        self.finish(items.len())
    }

    fn finish(self, count: usize) -> Outcome {
        self.count.write(count);
        let capacity = self.items.len();
        if count > capacity {
            let message = format!("the buffer holds {capacity} items, and there are {count}");
            return Err(Failure::new(ShockStatus::ShortBuffer, message));
        }
        Ok(())
    }
}

/// A callback's `user`, which the library only hands back.
#[derive(Clone, Copy)]
pub(crate) struct UserData(pub *mut c_void);

// SAFETY: it is never read through here, and the header says on which threads each callback runs.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}

impl UserData {
    /// A closure that calls this captures the wrapper, and not the bare pointer.
    pub(crate) fn get(self) -> *mut c_void {
        self.0
    }
}

/// Reads an enum that C wrote, which may hold any number. `last` is its highest variant.
///
/// # Safety
/// `E` is `repr(u32)`, and its variants count from 0.
pub(crate) unsafe fn variant<E: Copy>(value: &MaybeUninit<E>, last: E, name: &str) -> Outcome<E> {
    let [number, last] = [value.as_ptr(), &raw const last].map(|at| at.cast::<u32>().read());
    if number > last {
        return Err(Failure::invalid(name, format_args!("{number} is not one of its values")));
    }
    Ok(value.assume_init())
}

/// Copies the optional fields that the caller has set over the defaults.
macro_rules! take_if_set {
    ($given:ident => $defaults:ident: $($field:ident),*) => {
        $($defaults.$field = $given.$field.get().unwrap_or($defaults.$field);)*
    };
}
