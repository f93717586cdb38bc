//! Reads numbers out of buffers, checking every range.

use super::entry;
use super::schema::{self, Accessor, Start};
use super::views::Views;
use crate::{Error, Result};

pub(super) struct Reader<'a> {
    pub file: &'a schema::File,
    pub views: Views<'a>,
    /// Whether vertices are read as well as their positions.
    pub keeps_appearance: bool,
}

/// How one number is stored.
#[derive(Clone, Copy)]
struct Component {
    bytes: usize,
    read: fn(&[u8]) -> f64,
    /// The stored number that stands for 1 in a normalised accessor.
    one: f64,
}

impl Component {
    fn of(code: u32) -> Option<Self> {
        let (bytes, one, read): (_, _, fn(&[u8]) -> f64) = match code {
            schema::BYTE => (1, 127.0, |b| (b[0] as i8).into()),
            schema::UNSIGNED_BYTE => (1, 255.0, |b| b[0].into()),
            schema::SHORT => (2, 32767.0, |b| i16::from_le_bytes([b[0], b[1]]).into()),
            schema::UNSIGNED_SHORT => (2, 65535.0, |b| u16::from_le_bytes([b[0], b[1]]).into()),
            schema::UNSIGNED_INT => {
                (4, 1.0, |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into())
            }
            schema::FLOAT => (4, 1.0, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
            _ => return None,
        };
        Some(Self { bytes, read, one })
    }

    fn of_index(code: u32) -> Option<Self> {
        let unsigned = [schema::UNSIGNED_BYTE, schema::UNSIGNED_SHORT, schema::UNSIGNED_INT];
        Self::of(code).filter(|_| unsigned.contains(&code))
    }
}

impl Accessor {
    /// What a stored number stands for.
    pub fn value_of(&self, stored: f64) -> f64 {
        let component = self.normalized.then(|| Component::of(self.component_type)).flatten();
        component.map_or(stored, |component| (stored / component.one).max(-1.0))
    }
}

impl Reader<'_> {
    pub fn accessor(&self, id: usize) -> Result<&Accessor> {
        entry(&self.file.accessors, "accessor", id)
    }

    pub fn vectors<const N: usize>(&self, id: usize) -> Result<Vec<[f64; N]>> {
        self.elements(id, Component::of, usize::MAX)
    }

    /// The first `count` elements of an accessor that has at least so many.
    pub fn first<const N: usize>(&self, id: usize, count: usize) -> Result<Vec<[f64; N]>> {
        self.require_count(id, count, |held| held >= count)?;
        self.elements(id, Component::of, count)
    }

    /// The elements of an accessor that has exactly `count`.
    pub fn exactly<const N: usize>(&self, id: usize, count: usize) -> Result<Vec<[f64; N]>> {
        self.require_count(id, count, |held| held == count)?;
        self.vectors(id)
    }

    fn require_count(&self, id: usize, needed: usize, suits: impl Fn(usize) -> bool) -> Result<()> {
        let held = self.accessor(id)?.count;
        let cause = || format!("it has {held} elements where {needed} are needed");
        suits(held).then_some(()).ok_or_else(|| Error::invalid(format!("accessor {id}"), cause()))
    }

    pub fn indices(&self, id: usize) -> Result<Vec<u32>> {
        let indices = self.elements(id, Component::of_index, usize::MAX)?;
        Ok(indices.into_iter().map(|[index]| index as u32).collect())
    }

    fn elements<const N: usize>(
        &self,
        id: usize,
        component_of: fn(u32) -> Option<Component>,
        most: usize,
    ) -> Result<Vec<[f64; N]>> {
        let accessor = self.accessor(id)?;
        let bad = |cause: String| Error::invalid(format!("accessor {id}"), cause);
        let wrong_type =
            |code| bad(format!("it has component type {code}, which does not suit its use"));
        let shape = match N {
            1 => "SCALAR",
            2 => "VEC2",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        if accessor.shape != shape {
            let held = accessor.shape.escape_debug();
            return Err(bad(format!("it holds {held} where {shape} is needed")));
        }
        let code = accessor.component_type;
        let component = component_of(code).ok_or_else(|| wrong_type(code))?;
        let count = accessor.count.min(most);
        let mut elements = match accessor.start.buffer_view {
            None => vec![[0.0; N]; count],
            Some(_) => self.run(id, &accessor.start, component, count)?,
        };
        if let Some(sparse) = &accessor.sparse {
            if sparse.count > accessor.count {
                return Err(bad(format!("it replaces {} elements of {count}", sparse.count)));
            }
            let code = sparse.indices.component_type;
            let index = Component::of_index(code).ok_or_else(|| wrong_type(code))?;
            let places = self.run(id, &sparse.indices.start, index, sparse.count)?;
            let values = self.run(id, &sparse.values, component, sparse.count)?;
            for ([place], value) in places.into_iter().zip(values) {
                let beyond = || bad(format!("it replaces element {place} of {}", accessor.count));
                *elements.get_mut(place as usize).ok_or_else(beyond)? = value;
            }
        }
        if accessor.normalized {
            elements.iter_mut().flatten().for_each(|x| *x = accessor.value_of(*x));
        }
        Ok(elements)
    }

    /// `count` elements of `N` numbers each.
    fn run<const N: usize>(
        &self,
        accessor: usize,
        start: &Start,
        component: Component,
        count: usize,
    ) -> Result<Vec<[f64; N]>> {
        let bad = |cause: String| Error::invalid(format!("accessor {accessor}"), cause);
        let id = start.buffer_view.ok_or_else(|| bad("it has no data".into()))?;
        let view = entry(&self.file.buffer_views, "buffer view", id)?;
        let bytes = self.views.bytes(id)?;
        let size = N * component.bytes;
        let stride = view.byte_stride.unwrap_or(size);
        if stride < size {
            return Err(bad(format!("it has elements of {size} bytes, {stride} bytes apart")));
        }
        let stored =
            bytes.get(start.byte_offset..).unwrap_or_default().windows(size).step_by(stride);
        if stored.len() < count {
            return Err(bad(format!(
                "it has {count} elements, but view {id} holds {}",
                stored.len()
            )));
        }
        let numbers =
            |bytes: &[u8]| std::array::from_fn(|i| (component.read)(&bytes[i * component.bytes..]));
        Ok(stored.take(count).map(numbers).collect())
    }
}
