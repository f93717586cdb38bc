//! Generational storage. Rollback and saves must hand out the same handles afterwards, so the
//! order in which slots are reused is part of the state.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key {
    pub index: u32,
    pub generation: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Slot<T> {
    pub generation: u32,
    pub value: Option<T>,
}

#[derive(Debug, Clone)]
pub(crate) struct Arena<T> {
    slots: Vec<Slot<T>>,
    /// Empty slots; the last is reused first.
    free: Vec<u32>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }
}

impl<T> Arena<T> {
    /// `None` unless `free` lists each empty slot exactly once.
    pub(crate) fn from_parts(slots: Vec<Slot<T>>, free: Vec<u32>) -> Option<Self> {
        let mut sorted = free.clone();
        sorted.sort_unstable();
        let empty = (0..).zip(&slots).filter(|(_, slot)| slot.value.is_none());
        empty.map(|(index, _)| index).eq(sorted).then_some(Self { slots, free })
    }

    pub(crate) fn parts(&self) -> (&[Slot<T>], &[u32]) {
        (&self.slots, &self.free)
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn insert(&mut self, value: T) -> Key {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { generation: 0, value: None });
            self.slots.len() as u32 - 1
        });
        let slot = &mut self.slots[index as usize];
        slot.value = Some(value);
        Key { index, generation: slot.generation }
    }

    pub(crate) fn remove(&mut self, key: Key) -> Option<T> {
        self.get(key)?;
        let slot = &mut self.slots[key.index as usize];
        slot.generation = slot.generation.wrapping_add(1);
        self.free.push(key.index);
        slot.value.take()
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<&T> {
        self.at(key.index).filter(|(found, _)| *found == key).map(|(_, value)| value)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        let slot = self.slots.get_mut(key.index as usize)?;
        slot.value.as_mut().filter(|_| slot.generation == key.generation)
    }

    /// Whatever is in a slot now.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<(Key, &T)> {
        let slot = self.slots.get(index as usize)?;
        Some((Key { index, generation: slot.generation }, slot.value.as_ref()?))
    }

    /// In ascending key order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Key, &T)> {
        (0..self.slots.len() as u32).filter_map(|index| self.at(index))
    }
}
