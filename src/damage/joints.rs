//! Bonds and links that snap under a force that the caller reports.

use super::material::require_rating;
use super::state::State;
use crate::error::require_non_negative;
use crate::{Error, Event, LinkId, ObjectId, Result, Split, World};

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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attachment {
    /// The object that has the fragment now.
    pub object: ObjectId,
    /// The fragment's id.
    pub fragment: u32,
}

/// A rated joint between two objects, or between one and the world: a hanger, a hinge or a rope.
/// The physics engine holds the two together; the world only decides when that ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    /// One end.
    pub a: Attachment,
    /// The other end, or `None` for the world.
    pub b: Option<Attachment>,
    /// It snaps above this.
    pub max_force: f32,
}

impl Link {
    fn ends(&self) -> impl Iterator<Item = Attachment> {
        std::iter::once(self.a).chain(self.b)
    }
}

impl World {
    /// Adds a link.
    ///
    /// # Errors
    /// A handle is stale, an object does not have its fragment, or the rating is negative or NaN.
    pub fn add_link(&mut self, link: Link) -> Result<LinkId> {
        self.state.validate_link(&link)?;
        Ok(LinkId(self.state.links.insert(link)))
    }

    /// A link, with the objects that its ends are on now.
    ///
    /// # Errors
    /// The handle is stale: the link snapped or was removed.
    pub fn link(&self, id: LinkId) -> Result<Link> {
        self.state.links.get(id.0).copied().ok_or(Error::StaleLink(id))
    }

    /// Removes a link, with no event.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn remove_link(&mut self, id: LinkId) -> Result<Link> {
        self.state.links.remove(id.0).ok_or(Error::StaleLink(id))
    }

    /// Reports the size of the force on a joint. Above its rating, it snaps in the next step.
    ///
    /// # Errors
    /// A handle is stale, the graph has no such bond, or the force is negative or not finite.
    pub fn report_force(&mut self, joint: Joint, force: f32) -> Result<()> {
        require_non_negative("force", force)?;
        let rating = match joint {
            Joint::Link(id) => Some(self.link(id)?.max_force),
            Joint::Bond(object, bond) => {
                self.state.require_bond(object, bond)?;
                self.state.material_of_bond(object, bond)?.max_force
            }
        };
        if rating.is_some_and(|rating| force > rating) {
            self.state.pending.snapped.push((joint, force));
        }
        Ok(())
    }
}

impl State {
    pub(super) fn validate_link(&self, link: &Link) -> Result<()> {
        require_rating("max_force", link.max_force)?;
        link.ends().try_for_each(|end| self.require_fragment(end.object, end.fragment))
    }

    pub(super) fn remove_links_to(&mut self, object: ObjectId) {
        let attached =
            self.links.iter().filter(|(_, link)| link.ends().any(|end| end.object == object));
        for key in attached.map(|(key, _)| key).collect::<Vec<_>>() {
            self.links.remove(key);
        }
    }

    /// Moves links to the pieces that took their fragments, and breaks those left on debris.
    pub(super) fn follow_splits(&mut self, splits: &[Split], events: &mut Vec<Event>) {
        let follow = |end: &mut Attachment| {
            let Ok(found) = splits.binary_search_by_key(&end.object, |split| split.object) else {
                return Some(());
            };
            let mut pieces = splits[found].pieces.iter();
            let piece =
                pieces.find(|piece| piece.island.fragments().binary_search(&end.fragment).is_ok());
            end.object = piece.map_or(Some(end.object), |piece| piece.object)?;
            Some(())
        };
        for key in self.links.iter().map(|(key, _)| key).collect::<Vec<_>>() {
            let Some(Link { a, b, .. }) = self.links.get_mut(key) else { continue };
            if std::iter::once(a).chain(b).try_for_each(follow).is_none() {
                self.links.remove(key);
                events.push(Event::JointBroken { joint: Joint::Link(LinkId(key)), force: 0.0 });
            }
        }
    }
}
