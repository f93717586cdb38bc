//! Verifies a step. The damage that stands is dealt from the reference's hits; the backend deals
//! the same step to a copy of the sums, and the two are compared.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::backend::cpu::Cpu;
use crate::damage::Families;
use crate::hits::Element;
use crate::plan::{DamageTarget, Job, Shard};
use crate::threads::lock;
use crate::{Mismatch, ObjectId, Quantity};

#[derive(Debug)]
pub(super) struct Check {
    /// The step as the backend runs it.
    pub job: Job,
    pub sums: Families,
    /// The bonds that the backend reported.
    pub broken: BTreeMap<ObjectId, Vec<u32>>,
}

impl Check {
    pub(super) fn deal_on(&mut self, cpu: &mut Cpu) {
        let broken = Mutex::new(&mut self.broken);
        let (job, sums) = (&self.job, &mut self.sums);
        cpu.deal(job, sums, |_| true, |id, bonds| _ = lock(&broken).insert(id, bonds.collect()));
    }

    /// The first intact bond on which the backend differs from the sums that `reference` gave.
    pub(super) fn mismatch(&self, reference: &Job, expected: &Families) -> Option<Mismatch> {
        let mut targets = self.job.damage_targets().chain(reference.damage_targets());
        targets.find_map(|(shard, target)| self.mismatch_on(shard, target, expected))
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
        let query = shard.queries_of(target).first().map_or(0, |&query| query as usize);
        let (object, element) = (target.id, Element::Bond(bond));
        Some(Mismatch { quantity: Quantity::Damage, query, object, element, expected, actual })
    }
}
