//! Verifies a step. The damage that stands is dealt from the reference's hits; the backend deals
//! the same step to a copy of the sums, and the two are compared. A device's islands are held against
//! the reference's flood.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use crate::backend::cpu::Cpu;
use crate::backend::{Report, Reports, reference};
use crate::damage::Families;
use crate::graph::Word;
use crate::hits::Element;
use crate::plan::{DamageTarget, Job, Shard};
use crate::threads::lock;
use crate::{Mismatch, ObjectId, Quantity};

/// Values of [`Quantity::Island`].
const STAYS: f32 = -1.0;
const LOST: f32 = f32::INFINITY;

#[derive(Debug)]
pub(super) struct Check {
    /// The step as the backend runs it.
    pub job: Job,
    pub sums: Families,
    /// The bonds that the backend reported.
    broken: BTreeMap<ObjectId, Vec<u32>>,
    /// The first fault in a report that the breaks alone do not show.
    wrong_report: Option<Mismatch>,
}

impl Check {
    pub(super) fn new(job: Job, sums: Families) -> Self {
        Self { job, sums, broken: BTreeMap::new(), wrong_report: None }
    }

    /// Takes in what a device made of the job.
    pub(super) fn take_reports(&mut self, reports: &Reports) {
        for (number, shard) in self.job.shards.iter().enumerate() {
            for (index, target) in (0..).zip(&shard.targets) {
                let Some(report) = reports.of(number, index) else { continue };
                self.broken.insert(target.id, report.broken.iter().flat_map(Word::ids).collect());
                self.wrong_report =
                    self.wrong_report.or_else(|| fault_in(report, &self.job, shard, target));
            }
        }
    }

    pub(super) fn deal_on(&mut self, cpu: &mut Cpu) {
        let broken = Mutex::new(&mut self.broken);
        let (job, sums) = (&self.job, &mut self.sums);
        cpu.deal(job, sums, |_| true, |id, bonds| _ = lock(&broken).insert(id, bonds.collect()));
    }

    /// The first intact bond on which the backend differs from the sums that `reference` gave, or
    /// else the first fault in its islands.
    pub(super) fn mismatch(&self, reference: &Job, expected: &Families) -> Option<Mismatch> {
        let mut targets = self.job.damage_targets().chain(reference.damage_targets());
        targets
            .find_map(|(shard, target)| self.mismatch_on(shard, target, expected))
            .or(self.wrong_report)
    }

    fn mismatch_on(
        &self,
        shard: &Shard,
        target: &DamageTarget,
        expected: &Families,
    ) -> Option<Mismatch> {
        if !target.takes_damage() {
            return None;
        }
        let graph = &*shard.graph_of(target).layout;
        let (subgraph, strength) = (target.subgraph_of(graph), &target.strength);
        // By bond, the expected and the actual (sum, whether it broke).
        let mut bonds: BTreeMap<u32, [(u32, bool); 2]> = BTreeMap::new();
        for (bond, sum) in expected.get(target.family).sums.damaged(graph, subgraph) {
            let is_full = strength.scale(graph, bond).is_some_and(|scale| sum >= scale.capacity);
            bonds.entry(bond).or_default()[0] = (sum, is_full);
        }
        for (bond, sum) in self.sums.get(target.family).sums.damaged(graph, subgraph) {
            bonds.entry(bond).or_default()[1].0 = sum;
        }
        let reported = self.broken.get(&target.id).into_iter().flatten();
        for &bond in reported.filter(|&&bond| subgraph.is_intact(bond)) {
            bonds.entry(bond).or_default()[1].1 = true;
        }
        let (bond, outcomes) =
            bonds.into_iter().find(|(_, [expected, actual])| expected != actual)?;
        let [expected, actual] = outcomes.map(|(sum, broke)| match strength.scale(graph, bond) {
            _ if broke => f32::INFINITY,
            scale => scale.map_or(sum as f32, |scale| scale.damage(sum) as f32),
        });
        let query = first_query(&self.job, shard, target);
        let (object, element) = (target.id, Element::Bond(bond));
        Some(Mismatch { quantity: Quantity::Damage, query, object, element, expected, actual })
    }
}

fn first_query(job: &Job, shard: &Shard, target: &DamageTarget) -> usize {
    job.queries_on((shard, target), &mut Vec::new()).first().map_or(0, |&query| query as usize)
}

/// Where a report differs from what follows from its own breaks.
fn fault_in(report: Report, job: &Job, shard: &Shard, target: &DamageTarget) -> Option<Mismatch> {
    let graph = &*shard.graph_of(target).layout;
    let subgraph = target.subgraph_of(graph);
    let mismatch = |element, [expected, actual]: [f32; 2]| {
        let query = first_query(job, shard, target);
        Mismatch { quantity: Quantity::Island, query, object: target.id, element, expected, actual }
    };
    let broken: BTreeSet<u32> = report.broken.iter().flat_map(Word::ids).collect();
    if let Some(&bond) = broken.iter().find(|&&bond| !subgraph.is_intact(bond)) {
        return Some(mismatch(Element::Bond(bond), [STAYS, LOST]));
    }
    let actual = report.islands.filter(|islands| islands.describes(subgraph))?.lists();
    let expected = reference::islands::label(graph, subgraph, shard.anchors_of(target), &broken);
    let sides = [expected.each_ref().map(Vec::as_slice), actual];

    let pieces = sides.map(|[lone, grouped, ..]| {
        let lone = lone.iter().flat_map(Word::ids).map(|id| (id, id as f32));
        lone.chain(grouped.iter().map(|entry| (entry.index, entry.members as f32 - 1.0))).collect()
    });
    let lost = |list: usize| {
        sides.map(|side| side[list].iter().flat_map(ids_or_none).map(|id| (id, LOST)).collect())
    };
    let bond_at =
        |place| graph.sorted.ids.as_flattened().get(place as usize).map_or(place, |&id| id);
    let of_fragment = first_difference(pieces).map(|(id, both)| (Element::Fragment(id), both));
    let of_bond = || first_difference(lost(2)).map(|(id, both)| (Element::Bond(id), both));
    let of_place =
        || first_difference(lost(3)).map(|(at, both)| (Element::Bond(bond_at(at)), both));
    of_fragment.or_else(of_bond).or_else(of_place).map(|(element, both)| mismatch(element, both))
}

/// A word's ids. A faulty device may give an index that is too large to have any.
fn ids_or_none(word: &Word) -> impl Iterator<Item = u32> {
    Some(word).filter(|word| word.index <= u32::MAX / 32).into_iter().flat_map(Word::ids)
}

/// The lowest id whose values differ. One that is not listed [`STAYS`].
fn first_difference(sides: [BTreeMap<u32, f32>; 2]) -> Option<(u32, [f32; 2])> {
    let values = |id| (id, sides.each_ref().map(|side| side.get(&id).copied().unwrap_or(STAYS)));
    let all = sides.iter().flat_map(BTreeMap::keys).map(|&id| values(id));
    all.filter(|(_, [expected, actual])| expected != actual).min_by_key(|&(id, _)| id)
}
