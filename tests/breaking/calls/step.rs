//! The model's step: damage, then breaks, then splits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use shockfront::{Attachment, Event, Hit, Joint, ObjectId, Split};

use super::model::{Model, Object, in_whole_units, summary};

/// Each object that lost a bond in this step, with the islands that it had before.
type Cracked = BTreeMap<ObjectId, Vec<Vec<u32>>>;

impl Model {
    /// Takes the step, and requires that `events` are what it gives.
    pub fn step(&mut self, hits: &[Hit], damage_of: impl Fn(Hit) -> f32, events: &[Event]) {
        let pending = std::mem::take(&mut self.pending);
        let of_hits = hits.iter().map(|&hit| (hit.object, hit.bond, damage_of(hit)));
        of_hits.chain(pending.damage).for_each(|(id, bond, damage)| self.deal(id, bond, damage));

        let mut breaking = pending.severed;
        for (id, bond, damage) in self.damaged_bonds() {
            if self.toughness(id, bond).is_some_and(|toughness| damage >= toughness) {
                breaking.insert((id, bond));
            }
        }
        let (mut expected, mut cracked) = (Vec::new(), Cracked::new());
        for (object, bond) in breaking {
            if self.break_bond(object, bond, &mut cracked) {
                expected.push(Event::BondBroken { object, bond });
            }
        }
        for (joint, force) in pending.snapped {
            let held = match joint {
                Joint::Bond(object, bond) => self.break_bond(object, bond, &mut cracked),
                Joint::Link(id) => self.links.remove(&id).is_some(),
                other => unimplemented!("{other:?}"),
            };
            expected.extend(held.then_some(Event::JointBroken { joint, force }));
        }

        let (breaks, splits) = events.split_at(events.partition_point(|e| e.as_split().is_none()));
        let splits = Vec::from_iter(splits.iter().map(|event| event.as_split().unwrap()));
        let lost = self.follow_with_links(&splits);
        expected.extend(lost.into_iter().map(|joint| Event::JointBroken { joint, force: 0.0 }));
        if let Some(at) = (0..=breaks.len()).find(|&at| breaks.get(at) != expected.get(at)) {
            panic!("event {at} is {:?}, and not {:?}", breaks.get(at), expected.get(at));
        }

        let (mut splits, mut allowance) =
            (splits.into_iter(), self.budget.pieces_per_frame as usize);
        for (id, before) in cracked {
            let leaving = self.leaving(id, &before);
            if !leaving.is_empty() {
                let split = splits.next().filter(|split| split.object == id);
                let split = split.unwrap_or_else(|| panic!("{id} must split next"));
                allowance -= self.check_budget(split, allowance);
                self.split(split, &leaving);
            }
        }
        assert_eq!(splits.next(), None);
        self.frame += 1;
    }

    fn deal(&mut self, id: ObjectId, bond: u32, damage: f32) {
        if !self.objects.get(&id).is_some_and(|object| object.intact.contains_key(&bond)) {
            return;
        }
        let dealt = damage - self.material_of_bond(id, bond).threshold.unwrap_or(0.0);
        if let Some(toughness) = self.toughness(id, bond).filter(|_| dealt > 0.0) {
            *self.object(id).intact.get_mut(&bond).unwrap() +=
                in_whole_units(dealt.into(), toughness);
        }
    }

    /// Returns whether it was intact.
    fn break_bond(&mut self, id: ObjectId, bond: u32, cracked: &mut Cracked) -> bool {
        let held = self.objects.get(&id).is_some_and(|object| object.intact.contains_key(&bond));
        if held {
            cracked.entry(id).or_insert_with(|| self.islands(id));
            self.object(id).intact.remove(&bond);
        }
        held
    }

    /// Of each island that there was, all parts leave but the anchored, largest and lowest one.
    fn leaving(&self, id: ObjectId, before: &[Vec<u32>]) -> Vec<Vec<u32>> {
        let mut islands = self.islands(id);
        for old in before {
            let parts = islands.iter().enumerate().filter(|(_, part)| old.contains(&part[0]));
            let stays =
                parts.min_by_key(|(_, part)| Reverse((self.summary(id, part).1, part.len())));
            islands.remove(stays.unwrap().0);
        }
        islands
    }

    /// As many pieces as there is room for become objects, the largest first. Returns how many.
    fn check_budget(&self, split: &Split, allowance: usize) -> usize {
        let budget = self.budget;
        let (mut admitted, mut refused) = (Vec::new(), Vec::new());
        for piece in &split.pieces {
            let fragments = piece.island.fragments();
            let is_large_enough = fragments.len() >= budget.min_fragments as usize
                && self.volume(split.object, fragments).is_none_or(|own| own >= budget.min_volume);
            match (piece.object, is_large_enough) {
                (Some(_), true) => admitted.push(fragments.len()),
                (None, true) => refused.push(fragments.len()),
                (object, false) => assert_eq!(object, None, "a piece is under the budget's least"),
            }
        }
        let room = (budget.pieces_per_split as usize)
            .min(allowance)
            .min((budget.pieces_alive as usize).saturating_sub(self.piece_count()))
            .min(self.limits.objects - self.objects.len());
        assert_eq!(admitted.len(), room.min(admitted.len() + refused.len()), "the pieces admitted");
        if let (Some(least), Some(most)) = (admitted.iter().min(), refused.iter().max()) {
            assert!(least >= most, "a piece of {least} fragments was served before one of {most}");
        }
        admitted.len()
    }

    fn split(&mut self, split: &Split, leaving: &[Vec<u32>]) {
        let id = split.object;
        let actual = Vec::from_iter(split.pieces.iter().map(|piece| summary(&piece.island)));
        assert_eq!(actual, Vec::from_iter(leaving.iter().map(|part| self.summary(id, part))));
        let (graph, parent) = (self.graph_of(id).clone(), self.objects[&id].clone());
        for piece in &split.pieces {
            let fragments = BTreeSet::from_iter(piece.island.fragments().iter().copied());
            let is_own = |bond: &u32| fragments.contains(&graph.bonds()[*bond as usize].a);
            let mut intact = parent.intact.clone();
            intact.retain(|bond, _| is_own(bond));
            self.object(id).intact.retain(|bond, _| !is_own(bond));
            self.object(id).fragments.retain(|fragment| !fragments.contains(fragment));
            assert!(!piece.island.anchored || piece.burst_velocity == [0.0; 3]);
            if let Some(new) = piece.object {
                let object = Object { fragments, intact, is_piece: true, ..parent.clone() };
                assert!(self.objects.insert(new, object).is_none(), "{new} is in use");
            }
        }
        assert_eq!((split.placement, split.anchored), (parent.placement, self.contents(id).1));
    }

    /// Moves each end to the piece that has its fragment. Returns the links left on debris.
    fn follow_with_links(&mut self, splits: &[&Split]) -> Vec<Joint> {
        let holder = |end: &Attachment| {
            let splits = splits.iter().filter(|split| split.object == end.object);
            let mut pieces = splits.flat_map(|split| &split.pieces);
            let piece = pieces.find(|piece| piece.island.fragments().contains(&end.fragment));
            piece.map_or(Some(end.object), |piece| piece.object)
        };
        let mut lost = Vec::new();
        self.links.retain(|&id, link| {
            let mut ends = link.b.iter_mut().chain([&mut link.a]);
            let holds = ends.all(|end| holder(end).map(|object| end.object = object).is_some());
            lost.extend((!holds).then_some(Joint::Link(id)));
            holds
        });
        lost
    }
}
