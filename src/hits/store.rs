use crate::arena::Key;
use crate::{Error, ObjectId, Result};

/// Where one (query, object) pair's hits are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Span {
    pub query: u32,
    pub object: ObjectId,
    pub store: u32,
    pub len: u32,
    pub first_bond: u32,
    pub first_severity: u32,
}

impl Span {
    /// As `first_bond`: the ids are 0, 1, 2, ... and are not stored. A large blast reaches every
    /// bond of most objects, and writing hits out is most of its cost.
    pub(crate) const COUNTING: u32 = u32::MAX;

    pub(crate) const EMPTY: Self = Self {
        query: 0,
        object: ObjectId(Key { index: 0, generation: 0 }),
        store: 0,
        len: 0,
        first_bond: 0,
        first_severity: 0,
    };
}

/// Buffers that hits are written into. They stay at their largest length, so nothing is zeroed twice.
#[derive(Debug, Clone, Default)]
#[repr(align(128))] // Each thread writes its own store's cursors.
pub(crate) struct Store {
    pub bonds: Vec<u32>,
    pub severities: Vec<f32>,
    index: u32,
    bonds_used: usize,
    severities_used: usize,
}

impl Store {
    pub(super) fn new(index: u32) -> Self {
        Self { index, ..Self::default() }
    }

    pub(crate) fn clear(&mut self) {
        (self.bonds_used, self.severities_used) = (0, 0);
    }

    /// Space for the next `count` hits.
    #[inline]
    pub(crate) fn room(&mut self, count: usize) -> Result<(&mut [u32], &mut [f32])> {
        Ok((
            room_in(&mut self.bonds, self.bonds_used, count)?,
            room_in(&mut self.severities, self.severities_used, count)?,
        ))
    }

    /// The `count` hits that a kernel has just put in the [room](Self::room), with every id written.
    #[inline]
    pub(crate) fn uncommitted(&mut self, count: usize) -> Result<(&mut [u32], &mut [f32])> {
        let (bonds, severities) = self.room(count)?;
        if bonds.last().is_some_and(|&last| last as usize + 1 == count) {
            (0..).zip(&mut *bonds).for_each(|(id, bond)| *bond = id);
        }
        Ok((bonds, severities))
    }

    /// Copies (id, severity) pairs into the [room](Self::room), and returns how many.
    #[inline]
    pub(crate) fn write(&mut self, hits: &[(u32, f32)]) -> Result<usize> {
        let (bonds, severities) = self.room(hits.len())?;
        for (at, &hit) in hits.iter().enumerate() {
            (bonds[at], severities[at]) = hit;
        }
        Ok(hits.len())
    }

    /// Keeps the first `len` hits of the last [`Self::room`], whose ids ascend, as one pair's.
    /// If the last id is `len - 1`, the others are implied and are not read.
    #[inline]
    pub(crate) fn commit(&mut self, query: u32, object: ObjectId, len: usize) -> Span {
        let counting = len > 0 && self.bonds[self.bonds_used + len - 1] as usize == len - 1;
        let span = Span {
            query,
            object,
            store: self.index,
            len: len as u32,
            first_bond: if counting { Span::COUNTING } else { self.bonds_used as u32 },
            first_severity: self.severities_used as u32,
        };
        self.bonds_used += if counting { 0 } else { len };
        self.severities_used += len;
        span
    }
}

#[inline]
fn room_in<T: Copy + Default>(buffer: &mut Vec<T>, used: usize, count: usize) -> Result<&mut [T]> {
    if buffer.len() < used + count {
        grow(buffer, used + count)?;
    }
    Ok(&mut buffer[used..used + count])
}

#[cold]
fn grow<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    if buffer.capacity() < len {
        let capacity = len + len / 4;
        buffer.try_reserve_exact(capacity - buffer.len()).map_err(|_| Error::OutOfMemory)?;
    }
    buffer.resize(buffer.capacity().min(len + (1 << 16)), T::default());
    Ok(())
}
