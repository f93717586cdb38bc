//! How each value is spelt in a save: little-endian, with no padding.

use crate::arena::{Arena, Key, Slot};
use crate::state::BondDamage;
use crate::stress::Load;
use crate::{
    Attachment, Bond, Budget, Error, Force, GraphId, Joint, Link, LinkId, ObjectId, Placement,
    Result, RubbleSettings, Section, StressSettings,
};

#[derive(Default)]
pub(crate) struct Writer(pub Vec<u8>);

pub(crate) struct Reader<'a>(pub &'a [u8]);

pub(crate) trait Stored: Sized {
    fn put(&self, out: &mut Writer);
    fn take(input: &mut Reader) -> Result<Self>;
}

impl Writer {
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub(crate) fn put(&mut self, value: impl Stored) {
        value.put(self);
    }

    pub(crate) fn list<T: Stored>(&mut self, items: &[T]) {
        self.put(items.len() as u32);
        items.iter().for_each(|item| item.put(self));
    }

    pub(in crate::world) fn option<T>(&mut self, value: Option<T>, put: impl FnOnce(&mut Self, T)) {
        self.put(value.is_some());
        if let Some(value) = value {
            put(self, value);
        }
    }

    pub(in crate::world) fn arena<T>(
        &mut self,
        arena: &Arena<T>,
        mut put: impl FnMut(&mut Self, usize, &T),
    ) {
        let (slots, free) = arena.parts();
        self.put(slots.len() as u32);
        for (index, slot) in slots.iter().enumerate() {
            self.put(slot.generation);
            self.option(slot.value.as_ref(), |out, value| put(out, index, value));
        }
        self.list(free);
    }
}

pub(in crate::world) fn corrupt(cause: &str) -> Error {
    Error::invalid("contents", cause)
}

impl<'a> Reader<'a> {
    pub(crate) fn take<T: Stored>(&mut self) -> Result<T> {
        T::take(self)
    }

    pub(in crate::world) fn option<T>(
        &mut self,
        take: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take::<bool>()?.then(|| take(self)).transpose()
    }

    pub(crate) fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| corrupt("it ends early"))
    }

    /// Memory grows only as items are read, so a false length takes none.
    fn list<T>(&mut self, mut take: impl FnMut(&mut Self, usize) -> Result<T>) -> Result<Vec<T>> {
        (0..self.take::<u32>()? as usize).map(|index| take(self, index)).collect()
    }

    pub(in crate::world) fn arena<T>(
        &mut self,
        mut take: impl FnMut(&mut Self, usize) -> Result<T>,
    ) -> Result<Arena<T>> {
        let slots = self.list(|input, index| {
            Ok(Slot { generation: input.take()?, value: input.option(|input| take(input, index))? })
        })?;
        Arena::from_parts(slots, self.take()?).ok_or_else(|| corrupt("a free list is wrong"))
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Stored for $number {
            fn put(&self, out: &mut Writer) {
                out.bytes(&self.to_le_bytes());
            }

            fn take(input: &mut Reader) -> Result<Self> {
                let (bytes, rest) = input.0.split_first_chunk().ok_or_else(|| corrupt("it ends early"))?;
                input.0 = rest;
                Ok(Self::from_le_bytes(*bytes))
            }
        }
    )*};
}
numbers!(u8 u32 u64 f32 f64);

macro_rules! records {
    ($($record:ident { $($field:tt)* })*) => {$(
        impl Stored for $record {
            fn put(&self, out: &mut Writer) {
                $(self.$field.put(out);)*
            }

            fn take(input: &mut Reader) -> Result<Self> {
                Ok(Self { $($field: input.take()?),* })
            }
        }
    )*};
}
// The order of the fields here is the format.
records! {
    Key { index generation }
    GraphId { 0 }
    ObjectId { 0 }
    LinkId { 0 }
    Bond { a b centroid normal area }
    Section { axis sides }
    Placement { translation rotation scale }
    Budget { pieces_per_split pieces_per_frame pieces_alive min_fragments min_volume }
    StressSettings { budget push_time }
    RubbleSettings {
        capacity cell gravity ground layers friction restitution repose burst landing_speed
    }
    Attachment { object fragment }
    Link { a b max_force }
    Force { point force fragment }
    Load { fragment force moment }
}

impl Stored for BondDamage {
    fn put(&self, out: &mut Writer) {
        out.put((self.object, (self.bond, self.damage)));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let (object, (bond, damage)) = input.take()?;
        Ok(Self { object, bond, damage, query: None })
    }
}

impl Stored for bool {
    fn put(&self, out: &mut Writer) {
        out.put(u8::from(*self));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        match input.take::<u8>()? {
            flag @ (0 | 1) => Ok(flag == 1),
            _ => Err(corrupt("a flag is neither 0 nor 1")),
        }
    }
}

impl<const N: usize> Stored for [f32; N] {
    fn put(&self, out: &mut Writer) {
        self.iter().for_each(|number| number.put(out));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = input.take()?;
        }
        Ok(numbers)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut Writer) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut Reader) -> Result<Self> {
        Ok((input.take()?, input.take()?))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Writer) {
        out.option(self.as_ref(), |out, value| value.put(out));
    }

    fn take(input: &mut Reader) -> Result<Self> {
        input.option(Reader::take)
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn put(&self, out: &mut Writer) {
        out.list(self);
    }

    fn take(input: &mut Reader) -> Result<Self> {
        input.list(|input, _| input.take())
    }
}

impl Stored for String {
    fn put(&self, out: &mut Writer) {
        out.list(self.as_bytes());
    }

    fn take(input: &mut Reader) -> Result<Self> {
        Self::from_utf8(input.take()?).map_err(|_| corrupt("a name is not UTF-8"))
    }
}

impl Stored for Joint {
    fn put(&self, out: &mut Writer) {
        match *self {
            Self::Bond(object, bond) => out.put((false, (object, bond))),
            Self::Link(link) => out.put((true, link)),
        }
    }

    fn take(input: &mut Reader) -> Result<Self> {
        let is_link: bool = input.take()?;
        Ok(if is_link {
            Self::Link(input.take()?)
        } else {
            Self::Bond(input.take()?, input.take()?)
        })
    }
}
