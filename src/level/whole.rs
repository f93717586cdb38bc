//! Whole numbers, which Godot and others write as `3.0`.

use std::fmt;

use serde::Serialize;
use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

/// From here up, not every whole number is an `f64`, so a decimal may not be what was written.
const MIN_INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Copy, Default, Serialize, PartialEq)]
pub(super) struct Whole<T = u32>(pub T);

pub(super) fn ids(list: Vec<Whole>) -> Vec<u32> {
    list.into_iter().map(|id| id.0).collect()
}

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let visitor = UpTo(u64::MAX >> (64 - 8 * size_of::<T>()));
        let number = reader.deserialize_u64(visitor)?;
        let too_large = |_| D::Error::invalid_value(Unexpected::Unsigned(number), &visitor);
        T::try_from(number).map(Self).map_err(too_large)
    }
}

#[derive(Clone, Copy)]
struct UpTo(u64);

impl Visitor<'_> for UpTo {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a whole number from 0 to {}", self.0)
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(number)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<u64, E> {
        if number < 0.0 || number.fract() != 0.0 || number > self.0 as f64 {
            Err(E::invalid_value(Unexpected::Float(number), &self))
        } else if number >= MIN_INEXACT {
            Err(E::custom("a number this large must have no decimal point or exponent"))
        } else {
            Ok(number as u64)
        }
    }
}
