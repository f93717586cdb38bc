//! One frame's damage, complete in itself, so that the CPU can deal it again after a lost device.

use std::collections::HashMap;

use super::strength::Strength;
use super::sums::{BondDamage, Breaks, DamageTarget, Families, FamilyId};
use crate::graph::BLOCK;
use crate::plan::{Job, Target};
use crate::{Hits, ObjectId, Result, Scene};

/// A [`BondDamage`] whose object is one of the job's targets.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TargetDamage {
    pub target: u32,
    pub bond: u32,
    pub damage: f32,
}

#[derive(Debug)]
pub(crate) struct DamageJob {
    /// Only the pairs that can do damage. The objects of `direct` are added to its targets.
    pub job: Job,
    /// For each target, unless it cannot break.
    pub victims: Vec<Option<(FamilyId, Strength)>>,
    pub direct: Vec<TargetDamage>,
}

impl DamageJob {
    pub(crate) fn new<'a>(
        scene: &Scene,
        mut job: Job,
        direct: &[BondDamage],
        victim: impl Fn(ObjectId) -> Option<DamageTarget<'a>>,
    ) -> Result<Self> {
        let mut aimed = Vec::with_capacity(direct.len());
        for run in direct.chunk_by(|a, b| a.object == b.object) {
            let (object, target) = (run[0].object, job.targets.len() as u32);
            job.targets.push(Target::new(scene, object, scene.object(object)?)?);
            aimed.extend(run.iter().map(|&BondDamage { bond, damage, .. }| TargetDamage {
                target,
                bond,
                damage,
            }));
        }
        let breakable = |target: &Target| victim(target.id).filter(|_| target.block_count() > 0);
        let victims: Vec<_> = (job.targets.iter())
            .map(|target| breakable(target).map(|victim| (victim.family, victim.strength)))
            .collect();
        job.pairs.retain(|pair| victims[pair.target as usize].is_some());
        Ok(Self { job, victims, direct: aimed })
    }

    /// Each victim's family and its number of bonds. A family may come more than once.
    pub(crate) fn families(&self) -> impl Iterator<Item = (FamilyId, usize)> {
        let targets = self.victims.iter().zip(&self.job.targets);
        targets.filter_map(|(victim, target)| Some((victim.as_ref()?.0, target.graph.bonds.len())))
    }

    /// Roughly the memory that keeping it takes. A subgraph that it holds is copied when it changes.
    pub(crate) fn bytes(&self) -> usize {
        let parts = self.job.targets.iter().filter_map(|target| target.subgraph.as_deref());
        size_of_val(&self.job.queries[..])
            + size_of_val(&self.job.targets[..])
            + size_of_val(&self.job.pairs[..])
            + size_of_val(&self.victims[..])
            + size_of_val(&self.direct[..])
            + parts
                .map(|subgraph| size_of_val(subgraph) + size_of_val(&subgraph.bonds[..]))
                .sum::<usize>()
    }

    /// Deals the frame's damage on the host, given its hits, to the families that are `due` it.
    pub(crate) fn deal(
        &self,
        hits: &Hits,
        due: impl Fn(FamilyId) -> bool,
        families: &mut Families,
        breaks: &mut Breaks,
    ) {
        let victims: HashMap<ObjectId, DamageTarget> = (self.victims.iter().zip(&self.job.targets))
            .filter_map(|(victim, target)| {
                let (family, strength) = victim.clone().filter(|&(family, _)| due(family))?;
                Some((target.id, DamageTarget { family, graph: &target.graph, strength }))
            })
            .collect();
        for reach in hits.reaches() {
            if let Some(victim) = victims.get(&reach.object()) {
                let damage = self.job.queries[reach.query()].damage;
                let dealt = reach.iter().map(|(bond, severity)| (bond, damage * severity));
                families.take_each(victim, reach.object(), dealt, breaks);
            }
        }
        for run in self.direct.chunk_by(|a, b| a.target == b.target) {
            let object = self.job.targets[run[0].target as usize].id;
            if let Some(victim) = victims.get(&object) {
                families.take_each(victim, object, run.iter().map(|a| (a.bond, a.damage)), breaks);
            }
        }
    }
}

/// Whether the job is sure to stay within its limit on hits, which the damage stage does not count.
pub(crate) fn is_within_hit_limit(job: &Job) -> bool {
    let blocks = job.pairs.iter().map(|pair| job.targets[pair.target as usize].block_count());
    blocks.sum::<usize>() <= job.hit_limit / BLOCK
}
