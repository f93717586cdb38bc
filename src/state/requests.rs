//! Queues what the caller asks of the next step, on whichever piece has the bond or fragment.

use super::{BondDamage, Dirty, Force, Joint, Pending, Request, State};
use crate::{ObjectId, Result};

impl State {
    /// Takes a request whose ids and numbers have been checked.
    pub(crate) fn request(&mut self, request: Request) {
        if let Request::ReportForce { joint, force } = request
            && self.rated(joint).is_none_or(|(_, rating)| force <= rating)
        {
            return;
        }
        match &mut self.deferred {
            Some(deferred) => deferred.push(request),
            None => _ = self.enqueue(request),
        }
    }

    /// Holds requests back until [`Self::end_step`], so that the step in flight leaves them alone.
    pub(crate) fn defer_requests(&mut self) {
        self.deferred = Some(Vec::new());
    }

    /// Drops the requests that a step has carried out, and the marks of the objects that it looked at.
    pub(crate) fn consume_requests(&mut self, looked_at: impl Iterator<Item = ObjectId>) {
        self.pending.clear_requests();
        looked_at.for_each(|id| _ = self.pending.dirty.remove(&id));
    }

    /// Drops the requests, loads and solves of a remote copy, whose owner's step stands for them. What is
    /// dirty stays so, in case the copy takes over.
    pub(crate) fn discard_requests(&mut self) {
        self.pending.clear_requests();
        for id in self.statics.busy().collect::<Vec<_>>() {
            self.set_stress_state(id, None);
            self.mark_dirty(id, Dirty::Altered);
        }
    }

    /// Counts a committed step, and takes the requests that were made while it was in flight.
    pub(crate) fn end_step(&mut self) {
        self.frame = self.frame.wrapping_add(1);
        for request in self.deferred.take().into_iter().flatten() {
            self.enqueue(request);
        }
    }

    /// What is pending, without the entries that a step would pass over.
    pub(crate) fn live_pending(&self) -> Pending {
        let mut live = self.pending.clone();
        live.damage.retain(|due| self.is_intact(due.object, due.bond));
        live.severed.retain(|&(object, bond)| self.is_intact(object, bond));
        live.over_toughness.retain(|&(object, bond), _| self.is_intact(object, bond));
        for list in [&mut live.removed, &mut live.crushed] {
            list.retain(|&(object, fragment)| self.has_fragment(object, fragment));
        }
        live.snapped.retain(|&(joint, _)| match joint {
            Joint::Bond(object, bond) => self.is_intact(object, bond),
            Joint::Link(id) => self.links.get(id).is_some(),
        });
        live
    }

    /// Whether a step with no query would have nothing to do.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.deferred.as_ref().is_none_or(Vec::is_empty)
            && self.statics.is_at_rest()
            && self.pending.dirty.is_empty()
            && !(self.pending.has_requests() && self.live_pending().has_requests())
    }

    /// Checks a force on an object.
    pub(crate) fn require_force(&self, id: ObjectId, force: &Force) -> Result<()> {
        force.fragment.map_or(Ok(()), |fragment| self.require_fragment_id(id, fragment))?;
        force.validate().map_err(|error| error.within(id))
    }

    /// `None` if what the request names is broken or gone, so that there is nothing to do.
    fn enqueue(&mut self, request: Request) -> Option<()> {
        match request {
            Request::Damage(due) => {
                let object = self.bond_holder(due.object, due.bond)?;
                self.pending.damage.push(BondDamage { object, ..due });
            }
            Request::Sever { object, bond } => {
                let holder = self.bond_holder(object, bond)?;
                self.pending.severed.push((holder, bond));
            }
            Request::ReportForce { joint, force } => {
                let (joint, _) = self.rated(joint)?;
                self.pending.snapped.push((joint, force));
            }
            Request::Load { object, force, mut placement } => {
                self.scene.object(object).ok()?;
                let holder =
                    force.fragment.map_or(Some(object), |f| self.fragment_holder(object, f))?;
                if holder != object {
                    placement = self.scene.placement(holder).ok()?;
                }
                let local = force.in_space_of(&placement);
                local.validate().ok()?;
                self.pending.forces.entry(holder).or_default().push(local);
            }
            Request::Transformed { object, is_scaled } => {
                if self.statics.get(object).is_some() {
                    self.mark_dirty(object, Dirty::Turned);
                }
                if is_scaled && self.graph_of(object).ok()?.volumes().is_some() {
                    self.mark_mass(object);
                }
            }
        }
        Some(())
    }

    /// The joint as its holder has it, and the force above which it snaps.
    fn rated(&self, joint: Joint) -> Option<(Joint, f32)> {
        let (object, bond) = match joint {
            Joint::Link(id) => return Some((joint, self.links.get(id)?.max_force)),
            Joint::Bond(object, bond) => (object, bond),
        };
        let holder = self.bond_holder(object, bond)?;
        let material = self.resolver_of(holder).ok()?.bond(self.graph_of(holder).ok()?, bond);
        Some((Joint::Bond(holder, bond), material.max_force?))
    }
}
