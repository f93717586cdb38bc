//! Joints that snap under a reported force, and a world's links by the objects that they are on.

use std::collections::BTreeSet;

use super::ArenaHashes;
use crate::arena::Arena;
use crate::{LinkId, ObjectId};

/// Something that can bear a force.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Joint {
    /// A bond of an object, rated by its material's `max_force`.
    Bond(ObjectId, u32),
    /// A link between objects.
    Link(LinkId),
}

/// Where a link is fastened. It follows its fragment into whichever piece takes that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Attachment {
    /// The object that has the fragment now.
    pub object: ObjectId,
    /// The fragment's id.
    pub fragment: u32,
}

/// A rated joint between two objects, or between one and the world: a hanger, a hinge or a rope.
/// The physics engine holds the two together; the world only decides when that ends.
///
/// ```
/// # use shockfront::{Backend, Engine, Event, Graph, Joint, Link, Placement, World};
/// # let mut world = World::new(Engine::new(Backend::Cpu)?);
/// # let graph = world.add_graph(Graph::new([[0.0; 3]], [])?)?;
/// # let lamp = world.add_object(graph, Placement::IDENTITY)?;
/// let hook = world.attachment_near(lamp, [0.0, 0.5, 0.0])?;
/// let joint = Joint::Link(world.add_link(Link::to_world(hook, 400.0))?);
/// world.report_force(joint, 450.0)?;
/// assert_eq!(world.step(&[])?, [Event::JointBroken { joint, force: 450.0 }]);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[repr(C)]
pub struct Link {
    /// One end.
    pub a: Attachment,
    /// The other end, or `None` for the world.
    pub b: Option<Attachment>,
    /// It snaps above this.
    pub max_force: f32,
}

impl Link {
    /// A link between two objects.
    pub fn between(a: Attachment, b: Attachment, max_force: f32) -> Self {
        Self { a, b: Some(b), max_force }
    }

    /// A link between an object and the world.
    pub fn to_world(a: Attachment, max_force: f32) -> Self {
        Self { a, b: None, max_force }
    }

    pub(crate) fn ends(&self) -> impl Iterator<Item = Attachment> + use<> {
        std::iter::once(self.a).chain(self.b)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Links {
    pub arena: Arena<Link>,
    pub hashes: ArenaHashes,
    by_object: BTreeSet<(ObjectId, LinkId)>,
}

impl Links {
    pub(crate) fn from_arena(arena: Arena<Link>) -> Self {
        let ends = arena
            .iter()
            .flat_map(|(key, link)| link.ends().map(move |end| (end.object, LinkId(key))));
        Self { by_object: ends.collect(), arena, hashes: ArenaHashes::default() }
    }

    pub(crate) fn get(&self, id: LinkId) -> Option<Link> {
        self.arena.get(id.0).copied()
    }

    pub(crate) fn insert(&mut self, link: Link) -> LinkId {
        let id = LinkId(self.arena.insert(link));
        self.index(id, link);
        id
    }

    pub(crate) fn remove(&mut self, id: LinkId) -> Option<Link> {
        let link = self.arena.remove(id.0)?;
        self.hashes.mark_removals(&self.arena, 1);
        self.unindex(id, link);
        Some(link)
    }

    pub(crate) fn remove_all_on(&mut self, object: ObjectId) {
        while let Some(id) = { self.on(object).next() } {
            self.remove(id);
        }
    }

    /// Gives a link other ends.
    pub(crate) fn replace(&mut self, id: LinkId, link: Link) {
        if let Some(slot) = self.arena.get_mut(id.0) {
            let before = std::mem::replace(slot, link);
            self.unindex(id, before);
            self.index(id, link);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_object.is_empty()
    }

    /// Ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (LinkId, Link)> {
        self.arena.iter().map(|(key, &link)| (LinkId(key), link))
    }

    /// Ascending.
    pub(crate) fn on(&self, object: ObjectId) -> impl Iterator<Item = LinkId> {
        let all = (object, LinkId::from_bits(0))..=(object, LinkId::from_bits(u64::MAX));
        self.by_object.range(all).map(|&(_, id)| id)
    }

    fn index(&mut self, id: LinkId, link: Link) {
        self.by_object.extend(link.ends().map(|end| (end.object, id)));
        self.hashes.slots.mark(id.index());
    }

    fn unindex(&mut self, id: LinkId, link: Link) {
        link.ends().for_each(|end| _ = self.by_object.remove(&(end.object, id)));
    }
}
