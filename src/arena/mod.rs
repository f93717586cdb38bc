//! Generational storage. Rollback and saves must hand out the same handles afterwards, so the
//! order in which slots are reused is part of the state.

mod slot_list;
mod vacancies;

pub(crate) use slot_list::SlotList;
pub(crate) use vacancies::Vacancies;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub(crate) struct Key {
    pub index: u32,
    pub generation: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Slot<T> {
    pub generation: u32,
    pub value: Option<T>,
}

#[derive(Debug)]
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

impl<T: Clone> Clone for Arena<T> {
    fn clone(&self) -> Self {
        Self { slots: self.slots.clone(), free: self.free.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.slots.clone_from(&source.slots);
        self.free.clone_from(&source.free);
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

    #[inline]
    pub(crate) fn at_mut(&mut self, index: u32) -> Option<&mut T> {
        self.slots.get_mut(index as usize)?.value.as_mut()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter_map(|slot| slot.value.as_mut())
    }

    /// The keys that insertions would return, in order.
    pub(crate) fn next_keys(&self) -> impl Iterator<Item = Key> {
        let reused =
            |&index: &u32| Key { index, generation: self.slots[index as usize].generation };
        let new = (self.slots.len() as u32..).map(|index| Key { index, generation: 0 });
        self.free.iter().rev().map(reused).chain(new)
    }

    /// In ascending key order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Key, &T)> + Clone {
        (0..self.slots.len() as u32).filter_map(|index| self.at(index))
    }
}
