//! What a scene knows of its objects besides where they are: their settings and their families.

use std::sync::Arc;

use crate::arena::Arena;
use crate::graph::Overrides;
use crate::handles::FamilyId;
use crate::math::prefetch::prefetch;

/// The record of an object that nothing was set on, in a scene that belongs to no world.
pub(super) const NO_RECORD: u32 = u32::MAX;

/// The pieces of a split share one, so that making a piece writes only its own slot.
#[derive(Debug, Clone, Default)]
pub(crate) struct Record {
    pub overrides: Option<Arc<Overrides>>,
    pub family: FamilyId,
    pub is_piece: bool,
    objects: u32,
}

/// An object names its record by [`Object::record`](super::Object::record).
#[derive(Debug, Clone, Default)]
pub(crate) struct Records {
    records: Arena<Record>,
    /// By family, how many records belong to it.
    members: Vec<u32>,
    free_families: Vec<FamilyId>,
}

static EMPTY: Record = Record { overrides: None, family: FamilyId(0), is_piece: false, objects: 0 };

impl Records {
    #[inline]
    pub(crate) fn get(&self, record: u32) -> &Record {
        self.records.at(record).map_or(&EMPTY, |(_, record)| record)
    }

    /// Asks for the memory that [`Self::get`] needs.
    #[inline]
    pub(crate) fn prefetch(&self, record: u32) {
        prefetch(self.records.parts().0, record as usize);
    }

    /// A family with no member yet.
    pub(crate) fn create_family(&mut self) -> FamilyId {
        self.free_families.pop().unwrap_or_else(|| {
            self.members.push(0);
            FamilyId(self.members.len() as u32 - 1)
        })
    }

    /// The record of one new member.
    pub(crate) fn add_member(
        &mut self,
        family: FamilyId,
        is_piece: bool,
        overrides: Option<Arc<Overrides>>,
    ) -> u32 {
        self.insert(Record { overrides, family, is_piece, objects: 1 })
    }

    /// The record of this many new pieces, which are a family by themselves.
    pub(crate) fn add_family(&mut self, overrides: Option<Arc<Overrides>>, count: u32) -> u32 {
        let family = self.create_family();
        self.insert(Record { overrides, family, is_piece: true, objects: count })
    }

    /// Gives an object that has no record one, in a family of its own.
    pub(crate) fn ensure(&mut self, record: &mut u32) {
        if *record == NO_RECORD {
            let family = self.create_family();
            *record = self.add_member(family, false, None);
        }
    }

    /// The record of this many new pieces of an object.
    #[inline]
    pub(crate) fn add_pieces(&mut self, parent: u32, count: u32) -> u32 {
        match self.records.at_mut(parent) {
            Some(record) if record.is_piece => {
                record.objects += count;
                parent
            }
            _ => self.insert(Record { is_piece: true, objects: count, ..self.get(parent).clone() }),
        }
    }

    /// Lets go of one object's record. Returns its family, if that has no member left.
    pub(super) fn remove_member(&mut self, index: u32) -> Option<FamilyId> {
        let record = self.records.at_mut(index)?;
        record.objects -= 1;
        if record.objects > 0 {
            return None;
        }
        let family = self.records.remove(self.records.at(index)?.0)?.family;
        self.members[family.index()] -= 1;
        (self.members[family.index()] == 0).then(|| {
            self.free_families.push(family);
            family
        })
    }

    /// Changes one object's overrides, giving it a record to itself if it shares one.
    pub(super) fn edit(&mut self, index: &mut u32, edit: impl FnOnce(&mut Overrides)) {
        self.ensure(index);
        if let Some(shared) = self.records.at_mut(*index).filter(|record| record.objects > 1) {
            shared.objects -= 1;
            let copy = Record { objects: 1, ..shared.clone() };
            *index = self.insert(copy);
        }
        if let Some(record) = self.records.at_mut(*index) {
            edit(Arc::make_mut(record.overrides.get_or_insert_default()));
        }
    }

    fn insert(&mut self, record: Record) -> u32 {
        self.members[record.family.index()] += 1;
        self.records.insert(record).index
    }
}
