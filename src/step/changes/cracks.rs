//! The damage that a step dealt without breaking anything. Every backend deals the same bits, so it
//! is found by dealing the step's job again, on the host.

use super::kept::{Changes, ParentCrack};
use super::records::Crack;
use crate::ObjectId;
use crate::engine::Replay;
use crate::plan::{DamageTarget, Shard};
use crate::step::broken::Broken;

impl Changes {
    /// By (parent, bond).
    pub(crate) fn cracks_by_parent(&self) -> Vec<ParentCrack> {
        let (mut cracks, mut replay) = (self.received_cracks.clone(), Replay::default());
        for (shard, target) in self.job.damage_targets().filter(|(_, target)| target.takes_damage())
        {
            let graph = &shard.graph_of(target).layout;
            replay.deal(&self.job, shard, target);
            let sums = replay.take();
            let dealt = sums.damaged(graph, target.subgraph_of(graph)).filter_map(|(bond, sum)| {
                Some((bond, target.strength.scale(graph, bond)?.damage(sum) as f32))
            });
            self.list_cracks(shard, target, dealt, &mut cracks);
        }
        cracks
    }

    /// Takes in the (bond, damage dealt) that a packet brought for each of these ascending objects.
    pub(crate) fn receive_cracks(&mut self, received: &[(ObjectId, Vec<(u32, f32)>)]) {
        let mut cracks = Vec::new();
        for (shard, target) in self.job.damage_targets() {
            if let Ok(at) = received.binary_search_by_key(&target.id, |(id, _)| *id) {
                self.list_cracks(shard, target, received[at].1.iter().copied(), &mut cracks);
            }
        }
        self.received_cracks = cracks;
    }

    /// Appends those of one target's (bond, damage dealt) that are intact and in an object.
    fn list_cracks(
        &self,
        shard: &Shard,
        target: &DamageTarget,
        dealt: impl Iterator<Item = (u32, f32)>,
        cracks: &mut Vec<ParentCrack>,
    ) {
        let (parent, first) = (target.id, cracks.len());
        let broken = self.find(parent);
        let takers = broken.map(Broken::takers).unwrap_or_default();
        let broken = broken.map_or(&[][..], |broken| broken.bonds());
        for (bond, dealt) in dealt.filter(|(bond, _)| broken.binary_search(bond).is_err()) {
            let face = &shard.graph_of(target).bonds()[bond as usize];
            if let Some(object) = takers.holder(parent, face.a) {
                let position = target.placement.to_world(face.centroid);
                cracks.push(ParentCrack { parent, crack: Crack { object, bond, position, dealt } });
            }
        }
        cracks[first..].sort_unstable_by_key(|found| found.crack.bond);
    }
}
