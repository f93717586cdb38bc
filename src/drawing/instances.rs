//! The copies of each graph's mesh that are drawn, and what holds each of their fragments.
//!
//! An instance is one family, as a rule. But a bond is intact only where one object has both its
//! ends, so any of a graph's fragments may share an instance so long as no id is there twice.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::{BROKEN, INSTANCE_WORDS, LIST, NOTHING};
use super::table::{Span, Table};
use super::{Batch, Drawing};
use crate::graph::GraphLayout;
use crate::handles::FamilyId;
use crate::{GraphId, Result};

/// Rubble whose object is gone looks for room in at most this many instances.
const MAX_TRIES: usize = 256;
/// The family of an instance that was made for such rubble, or for finer fragments.
pub(super) const NO_FAMILY: FamilyId = FamilyId(u32::MAX);

/// A position in [`Instances::all`], which never changes. An instance's number for a draw does.
pub(super) type InstanceId = u32;

#[derive(Debug, Clone)]
struct Instance {
    graph: GraphId,
    family: FamilyId,
    /// Its position in its graph's list.
    place: u32,
    /// How many holders have fragments in it.
    holders: u32,
    /// The holder of all its fragments, until it breaks.
    whole: u32,
    /// A word for each fragment; empty until it breaks.
    fragments: Span,
    /// A byte for each bond; empty until it is damaged.
    bonds: Span,
}

/// One graph's instances, with the broken ones first.
#[derive(Debug)]
struct GraphInstances {
    layout: Arc<GraphLayout>,
    list: Vec<InstanceId>,
    broken: u32,
    records: Span,
}

#[derive(Debug, Default)]
pub(super) struct Instances {
    all: Vec<Instance>,
    unused: Vec<InstanceId>,
    by_graph: BTreeMap<GraphId, GraphInstances>,
    /// The broken ones, oldest first. A family's id may be used again while it is still drawn.
    by_family: BTreeMap<(GraphId, FamilyId), SmallVec<[InstanceId; 2]>>,
}

/// Where some fragments came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub graph: GraphId,
    pub layout: &'a Arc<GraphLayout>,
    pub family: FamilyId,
}

impl Instances {
    pub(super) fn is_empty(&self) -> bool {
        self.by_graph.is_empty()
    }

    pub(super) fn origin(&self, id: InstanceId) -> Origin<'_> {
        let Instance { graph, family, .. } = self.all[id as usize];
        Origin { graph, layout: &self.by_graph[&graph].layout, family }
    }

    /// An unbroken instance with one holder.
    pub(super) fn add_whole(
        &mut self,
        table: &mut Table,
        Origin { graph, layout, family }: Origin,
        holder: u32,
    ) -> Result<InstanceId> {
        let of_graph = self.by_graph.entry(graph).or_insert_with(|| GraphInstances {
            layout: Arc::clone(layout),
            list: Vec::new(),
            broken: 0,
            records: Span::default(),
        });
        let (place, before) = (of_graph.list.len() as u32, Span::default());
        table.reserve(&mut of_graph.records, INSTANCE_WORDS * (place as usize + 1))?;
        let (fragments, bonds) = (before, before);
        let new = Instance { graph, family, place, holders: 1, whole: holder, fragments, bonds };
        let id = self.unused.pop().unwrap_or(self.all.len() as u32);
        match self.all.get_mut(id as usize) {
            Some(unused) => *unused = new,
            None => self.all.push(new),
        }
        of_graph.list.push(id);
        self.write_record(table, id);
        Ok(id)
    }

    /// Puts a holder's fragments in an instance that lacks them all. Their bonds are left broken.
    pub(super) fn add_part<I: Iterator<Item = u32>>(
        &mut self,
        table: &mut Table,
        origin: Origin,
        holder: u32,
        fragments: impl Fn() -> I,
    ) -> Result<InstanceId> {
        let mut known = self.by_family.get(&(origin.graph, origin.family)).into_iter().flatten();
        let found = known.rfind(|&&id| fragments().all(|it| self.lacks(table, id, it))).copied();
        let id = self.add_holder(table, origin, found)?;
        fragments().for_each(|fragment| self.set_holder(table, id, fragment, holder));
        Ok(id)
    }

    /// Puts a lone fragment of no known family in an instance that lacks it, if possible a `likely` one.
    pub(super) fn add_loose(
        &mut self,
        table: &mut Table,
        (graph, layout): (GraphId, &Arc<GraphLayout>),
        holder: u32,
        fragment: u32,
        likely: [Option<InstanceId>; 2],
    ) -> Result<InstanceId> {
        let likely =
            likely.into_iter().flatten().filter(|&id| self.all[id as usize].graph == graph);
        let broken = self.by_graph.get(&graph).map_or(&[][..], |of| &of.list[..of.broken as usize]);
        let mut tried = likely.chain(broken.iter().rev().copied().take(MAX_TRIES));
        let found = tried.find(|&id| self.lacks(table, id, fragment));
        let id = self.add_holder(table, Origin { graph, layout, family: NO_FAMILY }, found)?;
        self.set_holder(table, id, fragment, holder);
        Ok(id)
    }

    fn lacks(&self, table: &Table, id: InstanceId, fragment: u32) -> bool {
        let holders = &table.words()[self.all[id as usize].fragments.range()];
        holders.get(fragment as usize) == Some(&NOTHING)
    }

    /// Counts one more holder in the instance that was `found`, or else makes an empty one for it.
    fn add_holder(
        &mut self,
        table: &mut Table,
        origin: Origin,
        found: Option<InstanceId>,
    ) -> Result<InstanceId> {
        if let Some(id) = found {
            self.all[id as usize].holders += 1;
            return Ok(id);
        }
        let id = self.add_whole(table, origin, NOTHING)?;
        self.reserve_bonds(table, id, BROKEN)?;
        self.break_up(table, id).map(|()| id)
    }

    /// Gives an instance a holder for each fragment and a byte for each bond, if it has none yet.
    pub(super) fn break_up(&mut self, table: &mut Table, id: InstanceId) -> Result<()> {
        self.reserve_bonds(table, id, 0)?;
        let instance = &mut self.all[id as usize];
        let of_graph = self.by_graph.get_mut(&instance.graph);
        let Some(of_graph) = of_graph.filter(|_| instance.fragments.is_empty()) else {
            return Ok(());
        };
        instance.fragments = table.allocate(of_graph.layout.fragments.len(), instance.whole)?;
        self.by_family.entry((instance.graph, instance.family)).or_default().push(id);
        let first_unbroken = of_graph.broken;
        of_graph.broken += 1;
        self.move_to(table, id, first_unbroken);
        Ok(())
    }

    /// Gives an instance this byte for each bond, if it has none yet.
    pub(super) fn reserve_bonds(
        &mut self,
        table: &mut Table,
        id: InstanceId,
        byte: u8,
    ) -> Result<()> {
        if !self.has_bonds(id) {
            let words = self.origin(id).layout.bonds.len().div_ceil(4);
            self.all[id as usize].bonds = table.allocate(words, u32::from_le_bytes([byte; 4]))?;
            self.write_record(table, id);
        }
        Ok(())
    }

    pub(super) fn has_bonds(&self, id: InstanceId) -> bool {
        !self.all[id as usize].bonds.is_empty()
    }

    /// The instance must be [broken up](Self::break_up).
    #[inline]
    pub(super) fn set_holder(&self, table: &mut Table, id: InstanceId, fragment: u32, holder: u32) {
        table.set((self.all[id as usize].fragments.start + fragment) as usize, holder);
    }

    /// The instance must [have bonds](Self::reserve_bonds).
    #[inline]
    pub(super) fn set_bond(&self, table: &mut Table, id: InstanceId, bond: u32, byte: u8) {
        table.set_byte(self.all[id as usize].bonds, bond, byte);
    }

    /// Counts one holder fewer, and says whether the instance is still there.
    pub(super) fn remove_holder(&mut self, table: &mut Table, id: InstanceId) -> bool {
        self.all[id as usize].holders -= 1;
        let Instance { graph, family, holders, fragments, bonds, .. } = self.all[id as usize];
        let Some(of_graph) = self.by_graph.get_mut(&graph).filter(|_| holders == 0) else {
            return true;
        };
        let last = of_graph.list.len() as u32 - 1;
        if !fragments.is_empty() {
            of_graph.broken -= 1;
            let last_broken = of_graph.broken;
            self.move_to(table, id, last_broken);
            let of_family = self.by_family.entry((graph, family)).or_default();
            of_family.retain(|other| *other != id);
            if of_family.is_empty() {
                self.by_family.remove(&(graph, family));
            }
        }
        self.move_to(table, id, last);
        self.by_graph.entry(graph).and_modify(|of_graph| _ = of_graph.list.pop());
        if last == 0 {
            table.free(self.by_graph.remove(&graph).map(|gone| gone.records).unwrap_or_default());
        }
        table.free(fragments);
        table.free(bonds);
        self.unused.push(id);
        false
    }

    /// Swaps an instance with the one at a place in their graph's list.
    fn move_to(&mut self, table: &mut Table, id: InstanceId, place: u32) {
        let Instance { graph, place: from, .. } = self.all[id as usize];
        let Some(GraphInstances { list, .. }) = self.by_graph.get_mut(&graph) else { return };
        list.swap(from as usize, place as usize);
        for (id, place) in [from, place].map(|place| (list[place as usize], place)) {
            self.all[id as usize].place = place;
            self.write_record(table, id);
        }
    }

    fn write_record(&self, table: &mut Table, id: InstanceId) {
        let Instance { graph, place, whole, fragments, bonds, .. } = self.all[id as usize];
        let holder = if fragments.is_empty() { whole } else { LIST | fragments.start };
        let first = self.by_graph[&graph].records.start as usize;
        table.set_all(first + INSTANCE_WORDS * place as usize, &[holder, bonds.start]);
    }
}

impl GraphInstances {
    fn batch(&self, graph: GraphId) -> Batch {
        let first = self.records.start / INSTANCE_WORDS as u32;
        let (instances, broken) =
            (first..first + self.list.len() as u32, first..first + self.broken);
        Batch { graph, instances, broken }
    }
}

impl Drawing {
    /// What to draw: a batch for each graph that has an instance, ascending.
    pub fn batches(&self) -> impl Iterator<Item = Batch> {
        self.instances.by_graph.iter().map(|(&graph, of_graph)| of_graph.batch(graph))
    }
}
