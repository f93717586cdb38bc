//! Brings the table up to date with the objects that have changed.

use std::sync::Arc;

use super::Drawing;
use super::instances::{InstanceId, NO_FAMILY, Origin};
use super::layout::{BROKEN, FULL_DAMAGE, NOTHING, OBJECT, POSE_WORDS, POSES_AT, Pose};
use crate::graph::{GraphLayout, Subgraph, Word, position_of};
use crate::math::bits::ones;
use crate::scene::{FragmentSet, Object};
use crate::{ObjectId, Result, Scene};

/// What the table shows of the object in one of a scene's slots.
#[derive(Debug, Clone)]
pub(super) struct ShownObject {
    instance: InstanceId,
    fragment_set: FragmentSet,
    /// The version of its family's damage that its bonds show; 0 stands for no damage.
    damage_version: u64,
}

impl Drawing {
    /// Takes out whatever the objects in these slots no longer have. It comes before any is
    /// [placed](Self::place_objects), so that pieces find their fragments free.
    pub(crate) fn shrink_objects(&mut self, scene: &Scene, slots: &[u32]) -> Result<()> {
        for &slot in slots {
            let Some(shown) = self.objects.get_mut(slot as usize).and_then(Option::take) else {
                continue;
            };
            let (id, was) = (shown.instance, self.instances.origin(shown.instance));
            let now = scene.objects.at(slot).map(|(_, object)| object).filter(|object| {
                let is_same = |now: Origin| {
                    (now.graph, now.family) == (was.graph, was.family)
                        && Arc::ptr_eq(now.layout, was.layout)
                };
                origin_of(scene, object).is_ok_and(is_same)
            });
            let now = now.map(|object| &object.fragment_set);
            if now.is_some_and(|now| is_same(now, &shown.fragment_set)) {
                self.objects[slot as usize] = Some(shown);
                continue;
            }
            let layout = Arc::clone(was.layout);
            // Only a rollback gives an object back what it had lost, and then it is placed afresh.
            match now.filter(|now| is_part_of(now, &shown.fragment_set, &layout)) {
                Some(now) => {
                    self.instances.break_up(&mut self.table, id)?;
                    self.take_out(&shown, Some(now), &layout);
                    let fragment_set = now.clone();
                    self.objects[slot as usize] = Some(ShownObject { fragment_set, ..shown });
                }
                None if self.instances.remove_holder(&mut self.table, id) => {
                    self.take_out(&shown, None, &layout);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Writes the poses of the objects in these slots, and the fragments of those that are new.
    pub(crate) fn place_objects(&mut self, scene: &Scene, slots: &[u32]) -> Result<()> {
        let count = scene.objects.slot_count().max(self.objects.len());
        self.table.reserve(&mut self.poses, POSE_WORDS * count)?;
        self.table.set(POSES_AT, self.poses.start);
        self.objects.resize(count, None);
        for (key, object) in slots.iter().filter_map(|&slot| scene.objects.at(slot)) {
            let (slot, pose) = (key.index as usize, [Pose::from(object.placement)]);
            let at = self.poses.start as usize + POSE_WORDS * slot;
            self.table.set_all(at, bytemuck::cast_slice(&pose));
            if self.objects[slot].is_none() {
                self.objects[slot] = Some(self.put_in(scene, object, OBJECT | key.index)?);
            }
        }
        Ok(())
    }

    /// The instance of whatever object is in this one's slot now.
    pub(super) fn instance_of(&self, id: ObjectId) -> Option<InstanceId> {
        Some(self.objects.get(id.index())?.as_ref()?.instance)
    }

    /// Whether an object's bonds show this version of its family's damage.
    pub(crate) fn shows_damage(&self, id: ObjectId, version: u64) -> bool {
        let shown = self.objects.get(id.index()).and_then(Option::as_ref);
        shown.is_none_or(|shown| shown.damage_version == version || shown.fragment_set.is_lone())
    }

    /// Gives an object's intact bonds these ascending (bond, share of its toughness), and the others none.
    pub(crate) fn set_damage(
        &mut self,
        id: ObjectId,
        version: u64,
        damaged: impl Iterator<Item = (u32, f32)>,
    ) -> Result<()> {
        let Self { objects, instances, table, .. } = self;
        let Some(Some(shown)) = objects.get_mut(id.index()) else { return Ok(()) };
        shown.damage_version = version;
        let mut damaged = damaged.peekable();
        if damaged.peek().is_none() && !instances.has_bonds(shown.instance) {
            return Ok(());
        }
        instances.reserve_bonds(table, shown.instance, 0)?;
        for bond in intact_bonds(&shown.fragment_set, instances.origin(shown.instance).layout) {
            let fraction = damaged.next_if(|next| next.0 == bond).map_or(0.0, |next| next.1);
            instances.set_bond(table, shown.instance, bond, (fraction * FULL_DAMAGE).ceil() as u8);
        }
        Ok(())
    }

    fn put_in(&mut self, scene: &Scene, object: &Object, holder: u32) -> Result<ShownObject> {
        let Self { instances, table, .. } = self;
        let (origin, set) = (origin_of(scene, object)?, &object.fragment_set);
        let instance = if matches!(set, FragmentSet::Whole) {
            instances.add_whole(table, origin, holder)?
        } else {
            let id =
                instances.add_part(table, origin, holder, || set.fragment_ids(origin.layout))?;
            intact_bonds(set, origin.layout)
                .for_each(|bond| instances.set_bond(table, id, bond, 0));
            id
        };
        Ok(ShownObject { instance, fragment_set: set.clone(), damage_version: 0 })
    }

    /// Clears the fragments and breaks the bonds of an object that are not `kept`.
    fn take_out(&mut self, shown: &ShownObject, kept: Option<&FragmentSet>, layout: &GraphLayout) {
        let Self { instances, table, .. } = self;
        for word in fragment_words(&shown.fragment_set, layout) {
            let kept = kept.map_or(0, |kept| fragment_bits(kept, layout, word.index));
            let lost = Word { members: word.members & !kept, ..word };
            lost.ids().for_each(|id| instances.set_holder(table, shown.instance, id, NOTHING));
        }
        for word in shown.fragment_set.subgraph(layout).map_or(&[][..], Subgraph::bonds) {
            let kept = kept.map_or(0, |kept| intact_bits(kept, layout, word.index));
            for at in ones(word.intact & !kept) {
                instances.set_bond(table, shown.instance, 32 * word.index + at, BROKEN);
            }
        }
    }
}

fn origin_of<'a>(scene: &'a Scene, object: &Object) -> Result<Origin<'a>> {
    let layout = &scene.graph(object.graph)?.layout;
    // Each crushed fragment's pieces are a family, and an instance for each would be drawn whole.
    let family = scene.coarser_of(object.graph).map_or(scene.family(object), |_| NO_FAMILY);
    Ok(Origin { graph: object.graph, layout, family })
}

/// A subgraph is never changed while it is shared, as it is with the table.
fn is_same(a: &FragmentSet, b: &FragmentSet) -> bool {
    match (a, b) {
        (FragmentSet::Whole, FragmentSet::Whole) => true,
        (FragmentSet::Fragment(a), FragmentSet::Fragment(b)) => a == b,
        (FragmentSet::Subgraph(a), FragmentSet::Subgraph(b)) => Arc::ptr_eq(a, b),
        _ => false,
    }
}

fn is_part_of(part: &FragmentSet, all: &FragmentSet, layout: &GraphLayout) -> bool {
    let mut bonds = part.subgraph(layout).into_iter().flat_map(Subgraph::bonds);
    fragment_words(part, layout)
        .all(|word| word.members & !fragment_bits(all, layout, word.index) == 0)
        && bonds.all(|word| word.intact & !intact_bits(all, layout, word.index) == 0)
}

fn intact_bonds<'a>(set: &'a FragmentSet, layout: &'a GraphLayout) -> impl Iterator<Item = u32> {
    set.subgraph(layout).into_iter().flat_map(Subgraph::intact_bond_ids)
}

fn fragment_words<'a>(set: &'a FragmentSet, layout: &'a GraphLayout) -> impl Iterator<Item = Word> {
    let lone = match *set {
        FragmentSet::Fragment(id) => Some(Word { index: id / 32, members: 1 << (id % 32) }),
        _ => None,
    };
    set.subgraph(layout).into_iter().flat_map(Subgraph::fragments).copied().chain(lone)
}

/// Which of the fragments from `32 * index` a set has.
fn fragment_bits(set: &FragmentSet, layout: &GraphLayout, index: u32) -> u32 {
    let word = match set.subgraph(layout).map(Subgraph::fragments) {
        Some(words) => position_of(words, index, |word| word.index).map(|at| words[at]),
        None => fragment_words(set, layout).find(|word| word.index == index),
    };
    word.map_or(0, |word| word.members)
}

/// Which of the bonds from `32 * index` a set has intact.
fn intact_bits(set: &FragmentSet, layout: &GraphLayout, index: u32) -> u32 {
    let words = set.subgraph(layout).map_or(&[][..], Subgraph::bonds);
    position_of(words, index, |word| word.index).map_or(0, |at| words[at].intact)
}
