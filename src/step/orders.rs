//! What a step is asked to do: by its caller, or on a remote copy by its owner.

use std::ops::Range;

use super::events::{Removal, RemovedFragment};
use crate::graph::Resolver;
use crate::state::{BondDamage, Pending, State};
use crate::{Failure, Graph, Joint, LinkId, ObjectId, Placement, Query};

/// A step's queries.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub queries: &'a [Query],
    /// All the damage to bonds, pending damage included, if a policy has replaced the queries' own.
    pub replaced: Option<&'a [BondDamage]>,
}

/// What a remote copy's owner did in one step.
#[derive(Debug, Default)]
pub(crate) struct OwnerStep {
    /// Ascending.
    pub objects: Vec<(ObjectId, OwnerChange)>,
    /// The links that snapped, and the force on each.
    pub links: Vec<(LinkId, f32)>,
}

/// What the owner's step did to one object. Every list ascends.
#[derive(Debug, Default)]
pub(crate) struct OwnerChange {
    /// Bonds, without those of the next three lists.
    pub broken: Vec<u32>,
    /// (bond, force).
    pub snapped: Vec<(u32, f32)>,
    pub overloaded: Vec<(u32, Failure)>,
    pub removed: Vec<FragmentRemoval>,
    /// Just enough of the owner's anchors for the object to come apart in the same way.
    pub anchors: Vec<u32>,
    /// The positions of the pieces that are debris.
    pub refused: Vec<u32>,
    /// (bond, share of its toughness in 256ths).
    pub cracks: Vec<(u32, u8)>,
    /// A fragment of each of the graph's own islands that left for want of an anchor.
    pub detached_islands: Vec<u32>,
    /// The finer fragments that became objects, if any took a crushed fragment's place.
    pub finer: Option<Vec<u32>>,
}

/// A fragment that is to go. Of several for one fragment, the first in this order stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FragmentRemoval {
    pub fragment: u32,
    pub cause: Removal,
    pub tag: u64,
}

/// What one job is planned from.
#[derive(Clone, Copy)]
pub(super) struct Requests<'a> {
    /// Those that deal damage to bonds: the whole batch, or none of it.
    pub queries: &'a [Query],
    pub damage: &'a [BondDamage],
    pub source: Requester<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Requester<'a> {
    Caller(&'a Pending),
    Owner(&'a OwnerStep),
}

/// A request on one object that is not a query.
#[derive(Debug)]
pub(super) struct Order {
    pub object: ObjectId,
    pub action: Action,
}

#[derive(Debug)]
pub(super) enum Action {
    /// A run of [`Requests::damage`].
    Damage(Range<usize>),
    Sever(u32),
    /// Break a bond that a change of material left past its toughness.
    OverToughness(u32),
    Remove(FragmentRemoval),
    Snap(u32, f32),
    /// Let the graph's own island that has this fragment leave whole.
    Detach(u32),
    /// Be a target, since hits or stresses that are not known yet may break it.
    MayBreak,
    /// A position in [`OwnerStep::objects`].
    Follow(usize),
}

#[derive(Debug, Default)]
pub(super) struct Orders {
    pub list: Vec<Order>,
    /// Ascending, the highest force on each link first.
    pub snapped_links: Vec<(LinkId, f32)>,
}

impl FragmentRemoval {
    /// The finer fragments that take its place.
    pub(crate) fn replacements(self, graph: &Graph) -> Range<u32> {
        if self.cause == Removal::Crushed { graph.finer_fragments(self.fragment) } else { 0..0 }
    }

    /// The report of it, if it is not its object's last fragment.
    pub(super) fn describe(
        self,
        object: ObjectId,
        placement: &Placement,
        graph: &Graph,
        materials: &Resolver,
    ) -> RemovedFragment {
        let Self { fragment, cause, tag } = self;
        let position = placement.to_world(graph.fragments()[fragment as usize]);
        let material_id = materials.fragment(graph, fragment).id;
        RemovedFragment { object, fragment, cause, position, material_id, was_last: false, tag }
    }
}

impl<'a> Batch<'a> {
    /// The queries whose hits the step has to find.
    pub(super) fn traced(&self) -> &'a [Query] {
        let are_done =
            self.replaced.is_some() && !self.queries.iter().any(Query::reaches_fragments);
        if are_done { &[] } else { self.queries }
    }

    pub(super) fn requests(&self, state: &'a State) -> Requests<'a> {
        Requests {
            queries: self.replaced.map_or(self.queries, |_| &[]),
            damage: self.replaced.unwrap_or(&state.pending.damage),
            source: Requester::Caller(&state.pending),
        }
    }
}

impl Requester<'_> {
    /// The objects that may have a fragment crushed, other than by a query.
    pub(super) fn crushed(self) -> impl Iterator<Item = ObjectId> {
        let (pending, followed) = match self {
            Self::Caller(pending) => (&pending.crushed[..], &[][..]),
            Self::Owner(owner) => (&[][..], &owner.objects[..]),
        };
        let followed = followed.iter().filter(|(_, change)| change.finer.is_some());
        pending.iter().map(|&(id, _)| id).chain(followed.map(|&(id, _)| id))
    }
}

impl OwnerStep {
    pub(super) fn requests(&self) -> Requests<'_> {
        Requests { queries: &[], damage: &[], source: Requester::Owner(self) }
    }
}

impl Orders {
    /// Replaces the orders with those of these requests.
    pub(super) fn list(&mut self, requests: Requests) {
        self.list.clear();
        self.snapped_links.clear();
        let mut first = 0;
        for run in requests.damage.chunk_by(|a, b| a.object == b.object) {
            self.push(run[0].object, Action::Damage(first..first + run.len()));
            first += run.len();
        }
        match requests.source {
            Requester::Caller(pending) => self.add_pending(pending),
            Requester::Owner(owner) => {
                for (at, (object, _)) in owner.objects.iter().enumerate() {
                    self.push(*object, Action::Follow(at));
                }
                self.snapped_links.extend(&owner.links);
            }
        }
        highest_force_first(&mut self.snapped_links);
    }

    pub(super) fn push(&mut self, object: ObjectId, action: Action) {
        self.list.push(Order { object, action });
    }

    fn add_pending(&mut self, pending: &Pending) {
        pending.severed.iter().for_each(|&(id, bond)| self.push(id, Action::Sever(bond)));
        for &(id, bond) in pending.over_toughness.keys() {
            self.push(id, Action::OverToughness(bond));
        }
        let lists = [(&pending.removed, Removal::Requested), (&pending.crushed, Removal::Crushed)];
        for (list, cause) in lists {
            for &(id, fragment) in list {
                self.push(id, Action::Remove(FragmentRemoval { fragment, cause, tag: 0 }));
            }
        }
        for &(joint, force) in &pending.snapped {
            match joint {
                Joint::Bond(object, bond) => self.push(object, Action::Snap(bond, force)),
                Joint::Link(link) => self.snapped_links.push((link, force)),
            }
        }
    }
}

/// Sorts (joint, force), so that a joint's lower forces find it gone.
pub(super) fn highest_force_first<J: Ord>(snapped: &mut [(J, f32)]) {
    snapped.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
}
