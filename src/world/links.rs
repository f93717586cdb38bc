//! Links between objects, and the forces that snap them and bonds.

use super::World;
use crate::error::{require_finite, require_non_negative};
use crate::math::float_mode;
use crate::state::Request;
use crate::{Attachment, Edit, Error, Joint, Link, LinkId, ObjectId, Result};

impl World {
    /// The object's fragment whose centre is nearest to a world-space point, the lowest id on a tie.
    ///
    /// # Errors
    /// The handle is stale, the point is not finite, or the object has no fragment.
    pub fn attachment_near(
        &self,
        object: ObjectId,
        point: impl Into<[f32; 3]>,
    ) -> Result<Attachment> {
        let point = point.into();
        float_mode::require_default()?;
        require_finite("point", &point)?;
        let point = self.scene().placement(object)?.to_local(point);
        let (holder, graph) = self.scene().object_and_graph(object)?;
        let nearest =
            graph.layout.nearest_fragment(point, |id| holder.fragment_set.has_fragment(id));
        let fragment = nearest.ok_or_else(|| Error::invalid(object, "it has no fragment"))?;
        Ok(Attachment { object, fragment })
    }

    /// Adds a link.
    ///
    /// # Errors
    /// A handle is stale, an object does not have its fragment, or the rating is negative or NaN.
    pub fn add_link(&mut self, link: Link) -> Result<LinkId> {
        self.complete_step()?;
        self.state.require_link(&link)?;
        let id = self.state.links.insert(link);
        self.log(Edit::LinkAdded(id, link));
        Ok(id)
    }

    /// A link, with the objects that its ends are on now.
    ///
    /// # Errors
    /// The handle is stale: the link snapped or was removed.
    pub fn link(&self, id: LinkId) -> Result<Link> {
        self.state.links.get(id).ok_or(Error::StaleLink(id))
    }

    /// Every link, ascending, with the objects that its ends are on now.
    pub fn links(&self) -> impl Iterator<Item = (LinkId, Link)> {
        self.state.links.iter()
    }

    /// Removes a link, with no event.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn remove_link(&mut self, id: LinkId) -> Result<Link> {
        self.complete_step()?;
        let link = self.state.links.remove(id).ok_or(Error::StaleLink(id))?;
        self.log(Edit::LinkRemoved(id));
        Ok(link)
    }

    /// Reports the size of the force on a joint. Above its rating, it snaps in the next step, in
    /// whichever [piece has it](Self::bond_holder).
    ///
    /// # Errors
    /// A handle is stale, the graph has no such bond, or the force is negative or not finite.
    pub fn report_force(&mut self, joint: Joint, force: f32) -> Result<()> {
        float_mode::require_default()?;
        require_non_negative("force", force)?;
        match joint {
            Joint::Link(id) => _ = self.link(id)?,
            Joint::Bond(object, bond) => self.state.require_bond(object, bond)?,
        }
        self.state.request(Request::ReportForce { joint, force });
        Ok(())
    }
}
