//! Keeps the host's sums and a device's in step.
//!
//! While the device deals damage, the host's sums are a checkpoint, and a journal holds the frames
//! since. Every backend gives the same bits, so if the device is lost the CPU replays the journal.
//! The device's sums are then thrown away whole, which is why no frame counts twice.

use crate::clock::Instant;
use std::collections::{HashMap, VecDeque};

use crate::backend::gpu::{Break, DeviceSums};
use crate::damage::job::{DamageJob, is_within_hit_limit};
use crate::damage::sums::BondDamage;
use crate::damage::sums::Breaks;
use crate::damage::sums::DamageTarget;
use crate::damage::sums::Families;
use crate::damage::sums::FamilyId;
use crate::engine::Side;
use crate::{Engine, Hits, ObjectId, Query, Result, Scene};

/// Past either, the device's sums are read back, which bounds the memory and the time of a replay.
const MOST_JOURNAL_FRAMES: u64 = 256;
const MOST_JOURNAL_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub(super) struct Residency {
    device: Option<DeviceSums>,
    /// The families whose sums on the host are behind, and the first frame that each lacks.
    behind: HashMap<FamilyId, u64>,
    /// Numbered frames, oldest first.
    journal: VecDeque<(u64, DamageJob)>,
    journal_bytes: usize,
    frame: u64,
}

impl Residency {
    /// Whether frames must go through [`Self::apply`].
    pub(super) fn is_needed(&self, engine: &Engine) -> bool {
        engine.gpu().is_some() || self.device.is_some() || !self.behind.is_empty()
    }

    /// The host's sums of this family are the only ones from now on.
    pub(super) fn forget(&mut self, family: FamilyId) {
        if let Some(device) = &mut self.device {
            device.remove(family);
        }
        self.behind.remove(&family);
    }

    /// After a rollback, the device keeps only the sums that are `unchanged` by it.
    pub(super) fn restore(&mut self, unchanged: impl Fn(FamilyId) -> bool) {
        if let Some(device) = &mut self.device {
            device.retain(|family| !self.behind.contains_key(&family) && unchanged(family));
        }
        self.behind.clear();
        self.trim_journal();
    }

    /// Makes all the host's sums current.
    pub(super) fn settle(&mut self, engine: &mut Engine, host: &mut Families) -> Result<()> {
        self.fetch(engine, host, self.behind.keys().copied().collect())
    }

    /// [`DamageStore::apply`](super::store::DamageStore::apply) as far as the device can take it. If the
    /// frame is left to the host, `on_host` is given its hits and current sums.
    pub(super) fn apply<'a>(
        &mut self,
        (engine, host, breaks): (&mut Engine, &mut Families, &mut Breaks),
        (scene, queries, direct): (&Scene, &[Query], &[BondDamage]),
        victim: impl Fn(ObjectId) -> Option<DamageTarget<'a>>,
        on_host: impl FnOnce(&mut Families, &Hits, &mut Breaks),
    ) -> Result<()> {
        self.frame += 1;
        let age = self.journal.front().map_or(0, |(frame, _)| self.frame - frame);
        if age >= MOST_JOURNAL_FRAMES || self.journal_bytes > MOST_JOURNAL_BYTES {
            self.settle(engine, host)?;
        }
        self.recover_if_lost(engine, host)?;

        let (job, is_checked) = engine.plan_step(scene, queries)?;
        let (work, is_countable) = (job.work() + direct.len() / 8, is_within_hit_limit(job));
        let side = if is_countable { engine.choose_damage_side(work) } else { Side::Cpu };
        if side == Side::Cpu {
            if self.device.is_some() {
                let targets = engine.planned_step().targets.iter().map(|target| target.id);
                let objects = targets.chain(direct.iter().map(|direct| direct.object));
                let touched = objects.filter_map(victim).map(|victim| victim.family).collect();
                self.take_back(engine, host, touched)?;
            }
            let start = Instant::now();
            on_host(host, engine.evaluate_step()?, breaks);
            engine.record_damage_cost(side, work, start.elapsed());
            return Ok(());
        }

        let start = Instant::now();
        let damage_job = DamageJob::new(scene, engine.planned_step().clone(), direct, victim)?;
        if is_checked {
            return self.deal_and_verify((engine, host, breaks), &damage_job);
        }
        let Some(found) = self.deal(engine, host, &damage_job) else {
            self.recover_if_lost(engine, host)?;
            on_host(host, engine.evaluate_step_on_cpu()?, breaks);
            return Ok(());
        };
        for run in found.chunk_by(|a, b| a.target == b.target) {
            let first = breaks.bonds.len();
            breaks.bonds.extend(run.iter().map(|found| found.bond));
            breaks.close_run(damage_job.job.targets[run[0].target as usize].id, first);
        }
        self.remember(damage_job);
        engine.end_step();
        engine.record_damage_cost(side, work, start.elapsed());
        Ok(())
    }

    /// `None` after a fault, when the device's sums may hold part of the frame and are dropped.
    fn deal(
        &mut self,
        engine: &mut Engine,
        host: &Families,
        damage_job: &DamageJob,
    ) -> Option<Vec<Break>> {
        let found = engine.deal(damage_job, &mut self.device, |family| host.sums(family));
        if found.is_none() {
            self.device = None;
        }
        found
    }

    fn remember(&mut self, damage_job: DamageJob) {
        for (family, _) in damage_job.families() {
            self.behind.entry(family).or_insert(self.frame);
        }
        if damage_job.families().next().is_some() {
            self.journal_bytes += damage_job.bytes();
            self.journal.push_back((self.frame, damage_job));
        }
    }

    /// Deals the frame on the device, and on the host from verified hits. The host's result stands.
    fn deal_and_verify(
        &mut self,
        (engine, host, breaks): (&mut Engine, &mut Families, &mut Breaks),
        damage_job: &DamageJob,
    ) -> Result<()> {
        let mut touched: Vec<_> = damage_job.families().map(|(family, _)| family).collect();
        touched.sort_unstable();
        touched.dedup();
        self.take_back(engine, host, touched.clone())?;
        let (found, mut sums) = (self.deal(engine, host, damage_job), Vec::new());
        let was_read = self.device.as_mut().is_some_and(|device| {
            engine.read_sums(device, &mut touched, |family, own| sums.push((family, own.to_vec())))
        });
        touched.iter().for_each(|&family| self.forget(family));

        let hits = if found.is_some() {
            engine.evaluate_step()?
        } else {
            engine.evaluate_step_on_cpu()?
        };
        let first_run = breaks.runs.len();
        damage_job.deal(hits, |_| true, host, breaks);
        if let Some(found) = found.filter(|_| was_read) {
            let object = |found: &Break| damage_job.job.targets[found.target as usize].id;
            let mut theirs: Vec<_> =
                found.iter().map(|found| (object(found), found.bond)).collect();
            let mut ours: Vec<_> = (breaks.runs[first_run..].iter())
                .flat_map(|(object, run)| {
                    breaks.bonds[run.clone()].iter().map(|&bond| (*object, bond))
                })
                .collect();
            theirs.sort_unstable();
            ours.sort_unstable();
            let agrees = |(family, theirs): &(FamilyId, Vec<u32>)| match host.sums(*family) {
                Some(ours) => ours == theirs,
                None => is_undamaged(theirs),
            };
            if theirs != ours || !sums.iter().all(agrees) {
                engine.reject_step();
            }
        }
        Ok(())
    }

    /// Makes these families the host's alone.
    fn take_back(
        &mut self,
        engine: &mut Engine,
        host: &mut Families,
        families: Vec<FamilyId>,
    ) -> Result<()> {
        self.fetch(engine, host, families.clone())?;
        families.into_iter().for_each(|family| self.forget(family));
        Ok(())
    }

    /// Makes the host's sums of these families current.
    pub(super) fn fetch(
        &mut self,
        engine: &mut Engine,
        host: &mut Families,
        mut families: Vec<FamilyId>,
    ) -> Result<()> {
        families.retain(|family| self.behind.contains_key(family));
        families.sort_unstable();
        families.dedup();
        if let Some(device) = self.device.as_mut().filter(|_| !families.is_empty()) {
            engine.read_sums(device, &mut families, |family, sums| {
                self.behind.remove(&family);
                if host.sums(family).map_or(!is_undamaged(sums), |old| old != sums) {
                    host.sums_mut(family, sums.len()).copy_from_slice(sums);
                }
            });
            for &family in families.iter().filter(|&&family| host.sums(family).is_none()) {
                device.remove(family);
            }
        }
        self.trim_journal();
        self.recover_if_lost(engine, host)
    }

    /// Replays the journal if the device that ran it is gone. It resumes where an error stopped it.
    fn recover_if_lost(&mut self, engine: &mut Engine, host: &mut Families) -> Result<()> {
        if self.device.as_ref().is_some_and(|device| engine.holds(device)) {
            return Ok(());
        }
        self.device = None;
        let mut hits = Hits::default();
        while let Some((frame, damage_job)) = self.journal.front() {
            engine.cpu.run(&damage_job.job, &mut hits)?;
            let lacks_it = |family| self.behind.get(&family).is_some_and(|first| first <= frame);
            // These breaks were reported when the frame first ran.
            damage_job.deal(&hits, lacks_it, host, &mut Breaks::default());
            self.journal.pop_front();
        }
        self.behind.clear();
        self.trim_journal();
        Ok(())
    }

    fn trim_journal(&mut self) {
        if self.behind.is_empty() {
            self.journal.clear();
            self.journal_bytes = 0;
        }
    }
}

fn is_undamaged(sums: &[u32]) -> bool {
    sums.iter().all(|&sum| sum == 0)
}
