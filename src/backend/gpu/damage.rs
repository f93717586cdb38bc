//! Runs a frame whose hits become damage on the device, so that only the breaks come back.

use super::batch::Forecast;
use super::input::{Input, PairDamage};
use super::layout;
use super::runner::{Flight, Runner};
use super::sums::DeviceSums;
use crate::backend::{Blocking, Delivery};
use crate::damage::{DamageJob, FamilyId};
use crate::plan::Pair;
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

    pub fn read_sums(
        &mut self,
        sums: &mut DeviceSums,
        families: &mut [FamilyId],
        take: impl FnMut(FamilyId, &[u32]),
    ) -> Result<(), Fault> {
        self.guarded(&mut Flight::default(), |runner, _| {
            sums.read(&runner.shared.context, families, take)
        })
    }

    /// Adds the frame's damage to `sums`, and waits for the breaks, which come in any order.
    /// A family that is not among `sums` yet starts from `on_host`.
    ///
    /// After a fault, any share of the damage may have been dealt.
    pub fn deal<'a>(
        &mut self,
        damage_job: &DamageJob,
        sums: &mut DeviceSums,
        on_host: impl Fn(FamilyId) -> Option<&'a [u32]>,
        flight: &mut Flight,
    ) -> Result<(Vec<Break>, DeviceStats), Fault> {
        flight.stats = DeviceStats::default();
        self.guarded(flight, |runner, flight| {
            let families = damage_job.families().map(|(id, bonds)| (id, bonds, on_host(id)));
            flight.stats.bytes_uploaded += sums.admit(&runner.shared.context, families)?;
            runner.split(&damage_job.job, |pair| attack(damage_job, sums, pair), flight)?;
            runner.split_blows(damage_job, sums, flight);
            let bonds = damage_job.families().map(|(_, bonds)| bonds).sum();
            runner.launch(flight, Some(&sums.heap), |runner, input| {
                runner.forecast_breaks(input, bonds)
            })
        })?;
        let breaks = self.guarded(flight, |runner, flight| {
            let mut breaks = Vec::new();
            for batch in &mut flight.batches {
                let (shared, stats) = (&runner.shared, &mut flight.stats);
                batch.is_counted(shared, Some(&sums.heap), Blocking::Yes, stats)?;
                batch.is_fetched(shared, Blocking::Yes, stats)?;
                batch.read(|_, found| breaks.extend_from_slice(found))?;
            }
            Ok(breaks)
        })?;
        let exists = |found: &Break| {
            let target = damage_job.job.targets.get(found.target as usize);
            target.is_some_and(|target| (found.bond as usize) < target.graph.bonds.len())
        };
        if !breaks.iter().all(exists) {
            return Err(Fault::Driver("the device broke a bond that does not exist".into()));
        }
        self.break_rate = flight.output_rate().unwrap_or(self.break_rate);
        let mut stats = self.conclude(flight);
        stats.bytes_read_back += std::mem::take(&mut sums.bytes_read);
        stats.bytes_held += sums.bytes();
        Ok((breaks, stats))
    }

    /// Direct blows get batches of their own, which are never run twice.
    fn split_blows(&mut self, damage_job: &DamageJob, sums: &DeviceSums, flight: &mut Flight) {
        let blows = damage_job.direct.iter().filter_map(|direct| {
            let (family, strength) = damage_job.victims[direct.target as usize].as_ref()?;
            let scale = strength
                .scale(&damage_job.job.targets[direct.target as usize].graph, direct.bond)?;
            let (place, units) = (sums.place_of(*family), scale.units(direct.damage));
            (units > 0).then_some(layout::BondDamage {
                page: place.page,
                sum: place.words.start + direct.bond,
                units,
                capacity: scale.capacity,
                bond: direct.bond,
                victim: direct.target,
            })
        });
        let mut blows = blows.peekable();
        while blows.peek().is_some() {
            let mut batch = self.idle_batch();
            batch.input.fill_with_blows(&self.shared.context, &mut blows);
            flight.batches.push(batch);
        }
    }

    /// Damage cannot be dealt again, so there must be room for every break that there could be.
    fn forecast_breaks(&self, input: &Input, bonds: usize) -> Forecast {
        Forecast {
            room_for_hits: (input.most_hits() as usize).min(bonds) as u32,
            hits_to_fetch: input.expected_hits(self.break_rate * 1.125),
            ..self.forecast(input, Delivery::Host)
        }
    }
}

fn attack<'a>(
    damage_job: &'a DamageJob,
    sums: &'a DeviceSums,
    pair: Pair,
) -> Option<PairDamage<'a>> {
    let (family, strength) = damage_job.victims[pair.target as usize].as_ref()?;
    let damage = damage_job.job.queries[pair.query as usize].damage;
    Some(PairDamage { damage, strength, sums: sums.place_of(*family) })
}
