//! The model's step: damage, then breaks, then splits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use shockfront::{
    Attachment, Cause, Event, Failure, FragmentHit, Hit, Hits, Joint, LinkId, ObjectId, Query,
    Region, Removal, Split,
};

use super::effects::Effects;
use super::model::{Model, Object, in_whole_units, summary};

/// Each object that lost a bond in this step, with the islands that it had before.
type Cracked = BTreeMap<ObjectId, Vec<Vec<u32>>>;

/// Each fragment that goes, why, and the tag of the query that crushed it.
type Removed = BTreeMap<(ObjectId, u32), (Removal, u64)>;

impl Model {
    /// Takes the step, and requires that `events` are what it gives.
    pub fn step(
        &mut self,
        queries: &[Query],
        hits: &Hits,
        damage_of: impl Fn(Hit) -> f32,
        events: &[Event],
    ) {
        let pending = std::mem::take(&mut self.pending);
        let has = |model: &Self, &(id, at): &(ObjectId, u32)| {
            model.objects.get(&id).is_some_and(|object| object.fragments.contains(&at))
        };
        let mut removed = self.crushed(queries, hits);
        let requested = pending.removed.into_iter().filter(|own| has(self, own));
        removed.extend(requested.map(|own| (own, (Removal::Requested, 0))));
        let met = hits.shots().iter().flat_map(|shot| shot.entries.iter().chain(&shot.stop));
        met.for_each(|hit| self.assert_has_met(hit));
        // A bond keeps the first cause that it is given.
        let mut breaking = BTreeMap::new();
        for &(id, at) in removed.keys() {
            let bonds = (0..).zip(self.graph_of(id).bonds());
            let own = bonds.filter(|(_, bond)| bond.a == at || bond.b == at);
            breaking.extend(own.map(|(bond, _)| ((id, bond), Cause::FragmentRemoved)));
        }
        pending
            .severed
            .into_iter()
            .for_each(|bond| _ = breaking.entry(bond).or_insert(Cause::Severed));
        for (id, bond) in self.full_bonds() {
            if self.objects[&id].is_invulnerable {
                let toughness = self.toughness(id, bond).unwrap();
                self.object(id)
                    .intact
                    .insert(bond, in_whole_units(toughness.next_down(), toughness));
            } else {
                breaking.entry((id, bond)).or_insert(Cause::MaterialChanged);
            }
        }
        let overloads = self.overloads_among(events);
        for (&bond, &failure) in &overloads {
            breaking.entry(bond).or_insert(Cause::Overload(failure));
        }
        self.effects = Effects::default();
        hits.iter()
            .for_each(|hit| self.deal(hit.object, hit.bond, damage_of(hit), Some(hit.query)));
        pending.damage.into_iter().for_each(|(id, bond, damage)| self.deal(id, bond, damage, None));
        for (id, bond) in self.full_bonds() {
            breaking.entry((id, bond)).or_insert_with(|| self.cause_of_damage(id, bond));
        }
        let (mut expected, mut cracked) = (Vec::new(), Cracked::new());
        for ((object, bond), cause) in breaking {
            if self.break_bond((object, bond), cause, &mut cracked) {
                expected.push(Event::BondBroken { object, bond });
            }
        }
        for ((object, bond), failure) in overloads {
            expected.push(Event::BondOverloaded { object, bond, failure });
        }
        for (joint, force) in pending.snapped {
            let held = match joint {
                Joint::Bond(id, _) if self.objects.get(&id).is_some_and(|o| o.is_invulnerable) => {
                    false
                }
                Joint::Bond(object, bond) => {
                    self.break_bond((object, bond), Cause::Force, &mut cracked)
                }
                Joint::Link(id) => self.links.remove(&id).is_some(),
                other => unimplemented!("{other:?}"),
            };
            expected.extend(held.then_some(Event::JointBroken { joint, force }));
        }

        for (&(id, bond), found) in &mut self.effects.breaks {
            let face = self.graphs[&self.objects[&id].graph].0.bonds()[bond as usize];
            let crushed = [face.a, face.b].map(|end| removed.get(&(id, end)).map(|gone| gone.1));
            let by_query =
                if let Cause::Query(query) = found.cause { queries[query].tag } else { 0 };
            found.tag = crushed.into_iter().flatten().max().unwrap_or(by_query);
        }
        let sizes =
            Vec::from_iter(self.objects.iter().map(|(&id, object)| (id, object.fragments.len())));

        let is_loose =
            |&&(id, _): &&(ObjectId, usize)| self.objects[&id].is_piece && !self.contents(id).1;
        let loose = Vec::from_iter(sizes.iter().filter(is_loose).map(|&(id, size)| (size, id)));

        let (breaks, splits) = events.split_at(events.partition_point(|e| e.as_split().is_none()));
        let splits = Vec::from_iter(splits.iter().map(|event| event.as_split().unwrap()));
        let is_break = |event: &Event| !matches!(event, Event::FragmentRemoved(_));
        let (breaks, removals) = breaks.split_at(breaks.partition_point(is_break));
        self.remove_fragments(&removed, removals);
        let lost = self.follow_with_links(&splits, &removed);
        expected.extend(lost.into_iter().map(|link| Event::LinkLost { link }));
        if let Some(at) = (0..=breaks.len()).find(|&at| breaks.get(at) != expected.get(at)) {
            panic!("event {at} is {:?}, and not {:?}", breaks.get(at), expected.get(at));
        }

        for split in splits.iter().filter(|_| self.gravity.is_some()) {
            cracked.entry(split.object).or_insert_with(|| self.islands(split.object));
        }
        let (shares, displaced) = self.share_room(&splits, loose);
        let mut splits = splits.into_iter().peekable();
        for (id, before) in cracked {
            let mut leaving = self.leaving(id, &before);
            // Under gravity, the graph's own islands leave too if they have no anchor.
            let told = splits.peek().filter(|split| split.object == id && self.gravity.is_some());
            let is_told = |island: &Vec<u32>| {
                told.is_some_and(|split| {
                    split.pieces.iter().any(|own| own.island.fragments() == island)
                })
            };
            let free = self.islands(id).into_iter().filter(|island| !self.summary(id, island).1);
            leaving.extend(free.filter(is_told));
            leaving.sort();
            leaving.dedup();
            if !leaving.is_empty() {
                let split = splits.next().filter(|split| split.object == id);
                let split = split.unwrap_or_else(|| panic!("{id} must split next"));
                self.check_budget(split, shares[&id]);
                self.split(split, &leaving);
            }
        }
        assert_eq!(splits.next(), None);
        for id in displaced {
            self.pending.removed.extend(self.objects[&id].fragments.iter().map(|&at| (id, at)));
        }
        self.objects.retain(|_, object| !object.fragments.is_empty());
        let has_shrunk = |(id, size): &(ObjectId, usize)| {
            self.objects.get(id).is_some_and(|o| o.fragments.len() < *size)
        };
        self.effects.shrunk = sizes.into_iter().filter(has_shrunk).map(|(id, _)| id).collect();
        self.frame += 1;
    }

    /// Each must be of an intact bond that can fail in that way.
    fn overloads_among(&self, events: &[Event]) -> BTreeMap<(ObjectId, u32), Failure> {
        let overload = |event: &Event| {
            let Event::BondOverloaded { object, bond, failure } = *event else { return None };
            let material = self.material_of_bond(object, bond);
            let strength = match failure {
                Failure::Tension => material.tension,
                Failure::Shear => material.shear,
                _ => material.compression,
            };
            assert!(self.gravity.is_some() && strength.is_some_and(f32::is_finite), "{event:?}");
            assert!(self.objects[&object].intact.contains_key(&bond), "{event:?}");
            Some(((object, bond), failure))
        };
        events.iter().filter_map(overload).collect()
    }

    fn crushed(&self, queries: &[Query], hits: &Hits) -> Removed {
        let crushing = hits.fragments().filter(|hit| {
            let query = &queries[hit.query];
            let crush = self.material_of_fragment(hit.object, hit.fragment).crush;
            (query.fragments || matches!(query.region, Region::Shot { .. }))
                && query.damage > 0.0
                && crush.is_some_and(|crush| query.damage * hit.severity >= crush)
        });
        // The last hit on a fragment stands: the hardest, and of those the one with the lowest tag.
        let mut crushing = Vec::from_iter(crushing.map(|hit| (hit, &queries[hit.query])));
        crushing.sort_by_key(|(hit, query)| {
            ((query.damage * hit.severity).to_bits(), Reverse(query.tag))
        });
        let removal = |(hit, query): (FragmentHit, &Query)| {
            ((hit.object, hit.fragment), (Removal::Crushed, query.tag))
        };
        crushing.into_iter().map(removal).collect()
    }

    fn full_bonds(&self) -> Vec<(ObjectId, u32)> {
        let mut damaged = self.damaged_bonds();
        damaged.retain(|&(id, bond, damage)| {
            self.toughness(id, bond).is_some_and(|own| damage >= own)
        });
        damaged.into_iter().map(|(id, bond, _)| (id, bond)).collect()
    }

    fn deal(&mut self, id: ObjectId, bond: u32, damage: f32, query: Option<usize>) {
        let can_take =
            |object: &Object| object.intact.contains_key(&bond) && !object.is_invulnerable;
        if !self.objects.get(&id).is_some_and(can_take) {
            return;
        }
        let above = damage - self.material_of_bond(id, bond).threshold.unwrap_or(0.0);
        let Some(toughness) = self.toughness(id, bond).filter(|_| above > 0.0) else { return };
        let weight = self.weight(id, bond);
        let added = in_whole_units((above * weight as f32).into(), toughness);
        *self.object(id).intact.get_mut(&bond).unwrap() += added;
        let dealt = self.effects.dealt.entry((id, bond)).or_default();
        dealt.total += added / weight;
        match query {
            Some(query) if dealt.hardest.is_none_or(|own| damage > own.0) => {
                dealt.hardest = Some((damage, query));
            }
            Some(_) => {}
            None => dealt.direct += above,
        }
    }

    /// Takes the fragments out of their objects, and requires that `events` say so.
    fn remove_fragments(&mut self, removed: &Removed, events: &[Event]) {
        assert_eq!(events.len(), removed.len(), "the removed fragments");
        for ((&(id, at), &(cause, tag)), event) in removed.iter().zip(events) {
            let Event::FragmentRemoved(own) = event else { panic!("{event:?} is out of order") };
            self.object(id).fragments.remove(&at);
            let (object, centre) = (&self.objects[&id], self.graph_of(id).fragments()[at as usize]);
            assert_eq!((own.object, own.fragment, own.cause, own.tag), (id, at, cause, tag));
            assert_eq!(own.position, object.placement.to_world(centre));
            assert_eq!(own.material_id, self.material_of_fragment(id, at).id);
            assert_eq!(own.was_last, object.fragments.is_empty());
        }
    }

    /// Returns whether it was intact.
    fn break_bond(
        &mut self,
        (id, bond): (ObjectId, u32),
        cause: Cause,
        cracked: &mut Cracked,
    ) -> bool {
        let held = self.objects.get(&id).is_some_and(|object| object.intact.contains_key(&bond));
        if held {
            cracked.entry(id).or_insert_with(|| self.islands(id));
            self.note_break(id, bond, cause);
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
            stays.map(|(at, _)| at).into_iter().for_each(|at| _ = islands.remove(at));
        }
        islands
    }

    fn is_large_enough(&self, split: &Split, fragments: &[u32]) -> bool {
        fragments.len() >= self.budget.min_fragments as usize
            && self.volume(split.object, fragments).is_none_or(|own| own >= self.budget.min_volume)
    }

    /// How many of each object's pieces become objects, and the older pieces that give way to them. Those of eight
    /// fragments or more are served first, and the rest by object. `loose` has the pieces' sizes before the step.
    fn share_room(
        &self,
        splits: &[&Split],
        mut loose: Vec<(usize, ObjectId)>,
    ) -> (BTreeMap<ObjectId, usize>, Vec<ObjectId>) {
        let mut claims = Vec::new();
        for split in splits {
            let pieces = split.pieces.iter().map(|piece| piece.island.fragments());
            let mut sizes = Vec::from_iter(
                pieces.filter(|it| self.is_large_enough(split, it)).map(<[u32]>::len),
            );
            sizes.sort_by_key(|&size| Reverse(size));
            sizes.truncate(self.budget.pieces_per_split as usize);
            claims.extend(sizes.into_iter().map(|size| (split.object, size)));
        }
        claims.sort_by_key(|&(_, size)| Reverse(if size >= 8 { size } else { 0 }));
        loose.retain(|(_, id)| !self.objects[id].fragments.is_empty());
        loose.sort_by_key(|&piece| Reverse(piece));
        let most =
            (self.budget.pieces_per_frame as usize).min(self.limits.objects - self.objects.len());
        let free = (self.budget.pieces_alive as usize).saturating_sub(self.piece_count());
        let mut shares = BTreeMap::from_iter(splits.iter().map(|split| (split.object, 0)));
        let mut displaced = Vec::new();
        for (served, (id, size)) in claims.into_iter().take(most).enumerate() {
            if served >= free {
                let Some((_, other)) = loose.pop_if(|other| size >= 8 && 2 * other.0 < size) else {
                    break;
                };
                displaced.push(other);
            }
            *shares.get_mut(&id).unwrap() += 1;
        }
        (shares, displaced)
    }

    /// Requires that this many pieces become objects, the largest first.
    fn check_budget(&self, split: &Split, share: usize) {
        let (mut admitted, mut refused) = (Vec::new(), Vec::new());
        for piece in &split.pieces {
            let fragments = piece.island.fragments();
            match (piece.object, self.is_large_enough(split, fragments)) {
                (Some(_), true) => admitted.push(fragments.len()),
                (None, true) => refused.push(fragments.len()),
                (object, false) => assert_eq!(object, None, "a piece is under the budget's least"),
            }
        }
        assert_eq!(admitted.len(), share, "the pieces admitted");
        if let (Some(least), Some(most)) = (admitted.iter().min(), refused.iter().max()) {
            assert!(least >= most, "a piece of {least} fragments was served before one of {most}");
        }
    }

    fn split(&mut self, split: &Split, leaving: &[Vec<u32>]) {
        let id = split.object;
        let actual = Vec::from_iter(split.pieces.iter().map(|piece| summary(&piece.island)));
        assert_eq!(actual, Vec::from_iter(leaving.iter().map(|part| self.summary(id, part))));
        let (graph, parent) = (self.graph_of(id).clone(), self.objects[&id].clone());
        for piece in &split.pieces {
            let fragments = BTreeSet::from_iter(piece.island.fragments().iter().copied());
            self.note_piece(id, piece);
            let is_own = |bond: &u32| fragments.contains(&graph.bonds()[*bond as usize].a);
            let mut intact = parent.intact.clone();
            intact.retain(|bond, _| is_own(bond));
            self.object(id).intact.retain(|bond, _| !is_own(bond));
            self.object(id).fragments.retain(|fragment| !fragments.contains(fragment));
            assert!(!piece.island.anchored || piece.burst_velocity == [0.0; 3]);
            if let Some(new) = piece.object {
                for &bond in intact.keys() {
                    let dealt = self.effects.dealt.remove(&(id, bond));
                    self.effects.dealt.extend(dealt.map(|dealt| ((new, bond), dealt)));
                }
                let object = Object { fragments, intact, is_piece: true, ..parent.clone() };
                assert!(self.objects.insert(new, object).is_none(), "{new} is in use");
            }
        }
        assert_eq!((split.placement, split.anchored), (parent.placement, self.contents(id).1));
    }

    /// Moves each end to the piece that has its fragment. Returns the links left on debris, or
    /// on nothing.
    fn follow_with_links(&mut self, splits: &[&Split], removed: &Removed) -> Vec<LinkId> {
        let holder = |end: &Attachment| {
            let splits = splits.iter().filter(|split| split.object == end.object);
            let mut pieces = splits.flat_map(|split| &split.pieces);
            let piece = pieces.find(|piece| piece.island.fragments().contains(&end.fragment));
            let holder = piece.map_or(Some(end.object), |piece| piece.object);
            holder.filter(|_| !removed.contains_key(&(end.object, end.fragment)))
        };
        let mut lost = Vec::new();
        self.links.retain(|&id, link| {
            let mut ends = link.b.iter_mut().chain([&mut link.a]);
            let holds = ends.all(|end| holder(end).map(|object| end.object = object).is_some());
            lost.extend((!holds).then_some(id));
            holds
        });
        lost
    }
}
