//! Runs a frame whose hits become damage on the device, so that only the breaks come back.

use super::flight::Flight;
use super::forecast::Output;
use super::layout;
use super::pair::{Entry, PairDamage, Shape};
use super::readback::Readback;
use super::runner::Runner;
use super::sums::{DeviceSums, HostSums};
use crate::backend::Blocking;
use crate::damage::{DamageJob, FamilyId, Strength, TargetDamage};
use crate::plan::Job;
use crate::{DeviceStats, Fault};

/// A bond that broke, and its object's position among the job's targets.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Break {
    pub bond: u32,
    pub target: u32,
}

impl Runner {
    pub fn new_sums(&self) -> DeviceSums {
        DeviceSums::new(&self.shared, self.id)
    }

    /// Whether `sums` were made by this runner, and so are on a device that still works.
    pub fn holds(&self, sums: &DeviceSums) -> bool {
        sums.runner == self.id
    }

    /// Starts adding the job's damage to `sums`, and never waits. A family that is not among them
    /// yet starts from `on_host`. The sums of `read_back`, after the job, return with its breaks.
    ///
    /// `sums` take one flight at a time. After a fault, or if the flight is released before all has
    /// arrived, any share of the damage may have been dealt.
    pub fn start_damage(
        &mut self,
        job: &DamageJob,
        sums: &mut DeviceSums,
        on_host: &mut HostSums,
        read_back: &[FamilyId],
        flight: &mut Flight,
    ) -> Result<(), Fault> {
        flight.stats = DeviceStats::default();
        self.call(flight, |runner, flight| {
            let mut bonds = 0;
            let filled = runner.guarded(|runner| {
                for family in job.families() {
                    sums.admit(&mut runner.shared, family, on_host)?;
                    bonds += family.1;
                }
                runner.fill(flight, entries(job, sums), direct_damage(job, sums))?;
                let (idle, context) = (&mut runner.idle_readbacks, &runner.shared.context);
                let readback = || idle.pop().unwrap_or_else(|| Readback::new(context));
                flight.reads = sums.reads(read_back, readback)?;
                Ok(())
            });
            runner.launch(flight, filled, Some(&sums.heap), Output::Breaks { bonds })
        })
    }

    /// Moves the step on, and says whether it can be [taken](Self::take_damage) without waiting.
    pub fn advance_damage(
        &mut self,
        sums: &DeviceSums,
        flight: &mut Flight,
        blocking: Blocking,
    ) -> Result<bool, Fault> {
        self.call(flight, |runner, flight| {
            flight.advance(&mut runner.shared, Some(&sums.heap), usize::MAX, blocking)
        })
    }

    /// Waits for the step, and shows its breaks, in any order, and the sums that were asked for.
    /// Nothing is shown until all has arrived and every break has been checked.
    pub fn take_damage(
        &mut self,
        job: &DamageJob,
        sums: &DeviceSums,
        flight: &mut Flight,
        on_breaks: &mut dyn FnMut(&[Break]),
        on_sums: &mut dyn FnMut(FamilyId, &[u32]),
    ) -> Result<DeviceStats, Fault> {
        self.advance_damage(sums, flight, Blocking::Yes)?;
        for batch in &flight.batches {
            if !batch.read(|_, breaks| breaks.iter().all(|found| exists(job, found)))? {
                return Err(Fault::Driver("the device broke a bond that does not exist".into()));
            }
        }
        for batch in &flight.batches {
            batch.read(|_, breaks| on_breaks(breaks))?;
        }
        flight.reads.iter().try_for_each(|read| read.read(on_sums))?;
        let mut stats = self.conclude(flight);
        stats.bytes_held += sums.bytes();
        Ok(stats)
    }

    /// Waits for these families' sums, and shows each to `take`.
    pub fn read_sums(
        &mut self,
        sums: &mut DeviceSums,
        families: &mut [FamilyId],
        mut take: impl FnMut(FamilyId, &[u32]),
    ) -> Result<(), Fault> {
        let job = &DamageJob { job: Job::default(), victims: Vec::new(), direct: Vec::new() };
        let flight = &mut Flight::default();
        self.start_damage(job, sums, &mut |_, _| false, families, flight)?;
        let stats = self.take_damage(job, sums, flight, &mut |_| {}, &mut take)?;
        sums.bytes_read += stats.bytes_read_back;
        self.release(flight, Blocking::Yes).map(drop)
    }

    /// Starts a step and waits for its breaks.
    pub fn deal<'a>(
        &mut self,
        job: &DamageJob,
        sums: &mut DeviceSums,
        on_host: impl Fn(FamilyId) -> Option<&'a [u32]>,
        flight: &mut Flight,
    ) -> Result<(Vec<Break>, DeviceStats), Fault> {
        let on_host = &mut |family, to: &mut [u32]| {
            on_host(family).map(|from| to.copy_from_slice(from)).is_some()
        };
        self.start_damage(job, sums, on_host, &[], flight)?;
        let mut breaks = Vec::new();
        let on_breaks = &mut |found: &[Break]| breaks.extend_from_slice(found);
        let mut stats = self.take_damage(job, sums, flight, on_breaks, &mut |_, _| {})?;
        stats.bytes_read_back += std::mem::take(&mut sums.bytes_read);
        Ok((breaks, stats))
    }
}

fn entries<'a>(job: &'a DamageJob, sums: &'a DeviceSums) -> impl Iterator<Item = Entry<'a>> {
    job.job.pairs.iter().filter_map(|&origin| {
        let (family, strength) = job.victims[origin.target as usize].as_ref()?;
        let damage = job.job.queries[origin.query as usize].damage;
        Some(Entry {
            origin,
            shape: Shape::of(&job.job.targets[origin.target as usize]),
            query: job.job.local(origin)?,
            damage: Some(PairDamage { damage, strength, sums: sums.place_of(*family)? }),
        })
    })
}

fn direct_damage(job: &DamageJob, sums: &DeviceSums) -> impl Iterator<Item = layout::BondDamage> {
    job.direct.iter().filter_map(|&TargetDamage { target, bond, damage }| {
        let (family, strength) = job.victims[target as usize].as_ref()?;
        let scale = strength.scale(&job.job.targets[target as usize].graph, bond)?;
        let (place, units) = (sums.place_of(*family)?, scale.units(damage));
        (units > 0).then_some(layout::BondDamage {
            page: place.page,
            sum: place.words.start + bond,
            units,
            capacity: scale.capacity,
            bond,
            target_id: target,
        })
    })
}

fn exists(job: &DamageJob, found: &Break) -> bool {
    let target = job.job.targets.get(found.target as usize);
    target.is_some_and(|target| (found.bond as usize) < target.graph.bonds.len())
}

/// A job in which every target is a family of its own, numbered as it is, with the same strength.
/// `direct` is (target, bond, damage).
pub(super) fn uniform_job(job: Job, strength: &Strength, direct: &[(u32, u32, f32)]) -> DamageJob {
    let families = (0..).map(FamilyId).take(job.targets.len());
    let direct = direct.iter().map(|&(target, bond, damage)| TargetDamage { target, bond, damage });
    let victims = families.map(|family| Some((family, strength.clone()))).collect();
    DamageJob { job, victims, direct: direct.collect() }
}
