//! The lists that a game reads.

use std::fmt;
use std::ops::Deref;

use super::kept::Changes;
use super::records::{Break, Crack, PieceRecord};
use super::splits::SplitRef;
use super::{breaks, pieces};
use crate::step::events::{BrokenLink, ChangedObject, Event, Push, RemovedFragment, ShotPoint};
use crate::{Edit, Joint, ObjectId, ShotPath, Unsolved};

impl Changes {
    /// Whether nothing broke, so that there is no event.
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
            && self.removed.is_empty()
            && self.shards.iter().all(|shard| shard.objects.is_empty())
    }

    /// Every bond that broke or snapped, by (object, bond), with what an effect needs. They do not
    /// depend on what has happened to the world since the step.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Cause, Engine, Graph, Material, Placement, Query, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// world.add_object(pair, Placement::at([10.0, 0.0, 0.0]))?;
    /// world.set_material(Material::toughness(5.0).with_id(7))?;
    /// let blast = Query::radial([10.0, 0.0, 0.0], 1.0, 2.0);
    /// let first = world.step(&[blast, blast.with_damage(4.0)])?.breaks()[0];
    /// assert_eq!(first.position, [10.5, 0.0, 0.0]);
    /// assert_eq!((first.material.id, first.cause), (Some(7), Cause::Query(1)));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn breaks(&self) -> &[Break] {
        self.lazy.breaks.get(|list| {
            list.reserve(self.broken_bond_count());
            self.broken().for_each(|broken| breaks::describe(self, broken, broken.bonds(), list));
        })
    }

    /// Only the ids of [`Self::breaks`], for each object that has any. They cost far less.
    pub fn broken_bonds(&self) -> impl Iterator<Item = (ObjectId, &[u32])> {
        let all = self.broken().map(|broken| (broken.object.id, broken.bonds()));
        all.filter(|(_, bonds)| !bonds.is_empty())
    }

    /// The links that snapped, ascending, and then those that lost a fragment.
    pub fn broken_links(&self) -> &[BrokenLink] {
        &self.links
    }

    /// Every island that came off and every finer fragment that was set free, debris included, in the
    /// order of the [splits](Self::splits).
    pub fn pieces(&self) -> &[PieceRecord] {
        self.lazy.pieces.get(|list| pieces::describe(self, list))
    }

    /// The fragments of all the [pieces](Self::pieces), one piece after another.
    pub fn piece_fragments(&self) -> &[u32] {
        self.lazy.piece_fragments.get(|list| {
            let pieces = self.splits().flat_map(|split| split.broken.pieces());
            pieces.for_each(|(_, fragments)| list.extend_from_slice(fragments));
        })
    }

    /// The same pieces without their materials and causes, by parent: first the islands that came off
    /// it, and then a split for each of its [crushed](crate::Split::crushed) fragments that has finer
    /// ones. This makes no list.
    pub fn splits(&self) -> impl Iterator<Item = SplitRef<'_>> {
        let mut islands = self.broken().filter(|broken| broken.object.has_split()).peekable();
        let mut finer = self.finer.iter().peekable();
        std::iter::from_fn(move || {
            let next = islands.peek().map(|broken| broken.object.id);
            match finer.next_if(|(split, _)| next.is_none_or(|next| split.object.id < next)) {
                Some((split, crushed)) => Some(SplitRef::new(split, Some(crushed))),
                None => Some(SplitRef::new(islands.next()?, None)),
            }
        })
    }

    /// The objects whose rigid bodies are out of date, ascending: those whose anchoring or mass was
    /// changed by this step, or by a call since the one before. New pieces are not among them.
    pub fn changed_objects(&self) -> &[ChangedObject] {
        &self.changed
    }

    /// The fragments that are gone, by (object, fragment).
    pub fn removed_fragments(&self) -> &[RemovedFragment] {
        &self.removed
    }

    /// The bonds that the step damaged and left intact, by (object, bond), but for those in debris.
    /// Finding them costs about as much as dealing the step's damage on one thread.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Graph, Material, Placement, Query, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// # let object = world.add_object(pair, Placement::IDENTITY)?;
    /// world.set_material(Material::toughness(4.0))?;
    /// let tap = [Query::radial([0.0; 3], 1.0, 2.0)];
    /// world.step(&tap)?;
    /// assert_eq!(world.step(&tap)?.cracks()[0].dealt, 1.0);
    /// assert_eq!(world.damaged_bonds(object)?[0].fraction, 0.5);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn cracks(&self) -> &[Crack] {
        self.lazy.cracks.get(|list| {
            list.extend(self.cracks_by_parent().into_iter().map(|found| found.crack));
            list.sort_unstable_by_key(|crack| (crack.object, crack.bond));
        })
    }

    /// The push on each piece and object that has no anchor, and that a query
    /// [with an impulse](crate::Query::with_impulse) reached. They are in order of (parent, piece).
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Graph, Placement, Query, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let cube = world.add_graph(Graph::new([[0.0; 3]], [])?.with_volumes([8.0])?)?;
    /// let cube = world.add_object(cube, Placement::at([3.0, 0.0, 0.0]))?;
    /// let blast = Query::radial([0.0; 3], 2.0, 4.0).with_impulse(100.0);
    /// let push = world.step(&[blast])?.pushes()[0];
    /// // About the impulse, times a face of 4 m², times a severity of a half.
    /// assert!(push.object == Some(cube) && (190.0..=200.0).contains(&push.linear[0]));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn pushes(&self) -> &[Push] {
        &self.pushes
    }

    /// Where each of the step's shots entered solids and where it stopped, in the order of the
    /// queries. Objects are named as they were when the step began.
    pub fn shots(&self) -> &[ShotPath] {
        &self.shots
    }

    /// Every point of the [shots](Self::shots), in the same order, each with its query's tag.
    pub fn shot_points(&self) -> &[ShotPoint] {
        self.lazy.shot_points.get(|list| {
            for ShotPath { query, entries, stop } in &self.shots {
                let (query, tag) = (*query, self.tags[*query]);
                list.extend(entries.iter().map(|&hit| ShotPoint {
                    query,
                    tag,
                    hit,
                    is_stop: false,
                }));
                list.extend(stop.map(|hit| ShotPoint { query, tag, hit, is_stop: true }));
            }
        })
    }

    /// The objects whose stress this step finished solving, ascending, each with its
    /// [utilisation](crate::World::utilisation) or the reason that it has none.
    pub fn solved(&self) -> &[(ObjectId, Result<f32, Unsolved>)] {
        &self.solved
    }

    /// What was added and removed before the step, in order: on a world that records packets by its
    /// own calls, and on a copy by the packet. It is empty otherwise.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    fn write_events(&self, events: &mut Vec<Event>) {
        events.reserve(self.broken_bond_count());
        for broken in self.broken() {
            let (object, first) = (broken.object.id, events.len());
            events.extend(broken.bonds().iter().map(|&bond| Event::BondBroken { object, bond }));
            if !broken.snapped().is_empty() {
                let bonds = broken.bonds().iter().filter(|&&bond| !broken.has_snapped(bond));
                events.splice(first.., bonds.map(|&bond| Event::BondBroken { object, bond }));
            }
        }
        for &(object, bond, failure) in &self.overloaded {
            events.push(Event::BondOverloaded { object, bond, failure });
        }
        for broken in self.broken() {
            for &(bond, force) in broken.snapped() {
                events
                    .push(Event::JointBroken { joint: Joint::Bond(broken.object.id, bond), force });
            }
        }
        events.extend(self.links.iter().map(|&BrokenLink { link, force }| match force {
            Some(force) => Event::JointBroken { joint: Joint::Link(link), force },
            None => Event::LinkLost { link },
        }));
        events.extend(self.removed.iter().map(|&gone| Event::FragmentRemoved(Box::new(gone))));
        events.extend(self.splits().map(|split| Event::ObjectSplit(Box::new(split.into()))));
    }
}

impl Deref for Changes {
    type Target = [Event];

    fn deref(&self) -> &[Event] {
        self.lazy.events.get(|events| self.write_events(events))
    }
}

impl<'a> IntoIterator for &'a Changes {
    type Item = &'a Event;
    type IntoIter = std::slice::Iter<'a, Event>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl AsRef<[Event]> for Changes {
    fn as_ref(&self) -> &[Event] {
        self
    }
}

/// Changes compare as their events do.
impl<T: AsRef<[Event]> + ?Sized> PartialEq<T> for Changes {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl<const N: usize> PartialEq<[Event; N]> for &Changes {
    fn eq(&self, other: &[Event; N]) -> bool {
        ***self == *other
    }
}

impl PartialEq<Vec<Event>> for &Changes {
    fn eq(&self, other: &Vec<Event>) -> bool {
        ***self == **other
    }
}

impl PartialEq<&Changes> for Vec<Event> {
    fn eq(&self, other: &&Changes) -> bool {
        other == self
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Changes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}
