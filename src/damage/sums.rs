//! The host's sums of damage, and how hits are added to them.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::accumulate::accumulate;
use super::strength::Strength;
use crate::graph::Baked;
use crate::threads::Threads;
use crate::{Hits, ObjectId, Query, Reach};

/// Waking a thread takes about as long as this many hits.
const LEAST_HITS_A_THREAD: usize = 1 << 16;
const FAMILIES_A_TASK: usize = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Family {
    /// Its objects; a slot with none is free.
    pub members: u32,
    /// `None` until it is damaged. Snapshots share a list until it next changes.
    pub sums: Option<Arc<[u32]>>,
}

/// Every family's sums, on the host.
#[derive(Debug, Clone, Default)]
pub(crate) struct Families {
    pub(crate) slots: Vec<Family>,
    pub(crate) free: Vec<u32>,
}

impl Families {
    pub(crate) fn sums(&self, family: FamilyId) -> Option<&[u32]> {
        self.slots[family.0 as usize].sums.as_deref()
    }

    /// Allocates the sums if the family has none.
    pub(crate) fn sums_mut(&mut self, family: FamilyId, bonds: usize) -> &mut [u32] {
        self.slots[family.0 as usize].sums_mut(bonds)
    }

    /// Deals a frame's hits. Each family is one thread's, so no sum is shared.
    pub(crate) fn take_hits<'a>(
        &mut self,
        (simd, pool): (Level, &Threads),
        (hits, queries): (&Hits, &[Query]),
        victim: impl Fn(ObjectId) -> Option<DamageTarget<'a>>,
        breaks: &mut Breaks,
    ) {
        let blows = hits.reaches().filter_map(|reach| Some((victim(reach.object())?, reach)));
        let blows: Vec<_> = blows.collect();
        let mut order: Vec<_> =
            blows.iter().map(|(victim, _)| victim.family.0).zip(0_u32..).collect();
        order.sort_unstable();
        let (mut slots, mut next) = (self.slots.iter_mut(), 0);
        let families = order.chunk_by(|a, b| a.0 == b.0).filter_map(|run| {
            let skipped = run[0].0 - std::mem::replace(&mut next, run[0].0 + 1);
            Some((slots.nth(skipped as usize)?, run))
        });
        let mut families: Vec<_> = families.collect();

        let threads = (hits.len() / LEAST_HITS_A_THREAD).clamp(1, pool.size());
        let mut found: Vec<Breaks> = (0..threads).map(|_| Breaks::default()).collect();
        std::mem::swap(&mut found[0], breaks);
        pool.share_all(
            found.iter_mut(),
            families.chunks_mut(FAMILIES_A_TASK),
            |breaks, families| {
                for (family, run) in families {
                    for (victim, reach) in run.iter().map(|&(_, blow)| &blows[blow as usize]) {
                        family.take_reach(
                            simd,
                            victim,
                            (*reach, queries[reach.query()].damage),
                            breaks,
                        );
                    }
                }
            },
        );
        std::mem::swap(&mut found[0], breaks);
        found[1..].iter().for_each(|more| breaks.append(more));
    }

    /// Deals (bond, damage) pairs to one object.
    pub(crate) fn take_each(
        &mut self,
        victim: &DamageTarget,
        object: ObjectId,
        hits: impl Iterator<Item = (u32, f32)>,
        breaks: &mut Breaks,
    ) {
        self.slots[victim.family.0 as usize].take_each(victim, object, hits, breaks);
    }
}

impl Family {
    fn sums_mut(&mut self, bonds: usize) -> &mut [u32] {
        Arc::make_mut(self.sums.get_or_insert_with(|| std::iter::repeat_n(0, bonds).collect()))
    }

    fn take_reach(
        &mut self,
        simd: Level,
        victim: &DamageTarget,
        (reach, damage): (Reach, f32),
        breaks: &mut Breaks,
    ) {
        let Some(scale) = victim.strength.shared_scale() else {
            let hits = reach.iter().map(|(bond, severity)| (bond, damage * severity));
            return self.take_each(victim, reach.object(), hits, breaks);
        };
        let harmless = |&severity: &f32| scale.units(damage * severity) == 0;
        if self.sums.is_none() && reach.severities().iter().all(harmless) {
            return;
        }
        let (sums, first) = (self.sums_mut(victim.graph.bonds.len()), breaks.bonds.len());
        dispatch!(simd, simd => accumulate(simd, (&scale, damage), reach, sums, &mut breaks.bonds));
        breaks.close_run(reach.object(), first);
    }

    fn take_each(
        &mut self,
        victim: &DamageTarget,
        object: ObjectId,
        hits: impl Iterator<Item = (u32, f32)>,
        breaks: &mut Breaks,
    ) {
        let measured = hits.filter_map(|(bond, damage)| {
            let scale = victim.strength.scale(victim.graph, bond)?;
            Some((bond, scale.units(damage), scale))
        });
        let mut harmful = measured.filter(|&(_, units, _)| units > 0).peekable();
        if harmful.peek().is_none() {
            return;
        }
        let (sums, first) = (self.sums_mut(victim.graph.bonds.len()), breaks.bonds.len());
        for (bond, units, scale) in harmful {
            if scale.add(&mut sums[bond as usize], units) {
                breaks.bonds.push(bond);
            }
        }
        breaks.close_run(object, first);
    }
}

/// An object that the caller added, and all the pieces that came off it. No two of them have a
/// bond in common, so they share one list of sums.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct FamilyId(pub u32);

/// How one object takes damage.
#[derive(Debug, Clone)]
pub(crate) struct DamageTarget<'a> {
    pub family: FamilyId,
    pub graph: &'a Baked,
    pub strength: Strength,
}

/// Damage dealt to one bond by the caller, and not by a query. The threshold still applies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BondDamage {
    pub object: ObjectId,
    pub bond: u32,
    /// Finite.
    pub damage: f32,
}

/// The bonds whose sums reached their capacity, in any order. Repeats do no harm.
#[derive(Debug, Default)]
pub(crate) struct Breaks {
    pub bonds: Vec<u32>,
    /// An object, and where some of its bonds are in `bonds`.
    pub runs: Vec<(ObjectId, std::ops::Range<usize>)>,
}

impl Breaks {
    pub(crate) fn clear(&mut self) {
        self.bonds.clear();
        self.runs.clear();
    }

    #[inline]
    pub(crate) fn extend(&mut self, object: ObjectId, bonds: &[u32]) {
        self.bonds.extend_from_slice(bonds);
        self.close_run(object, self.bonds.len() - bonds.len());
    }

    pub(crate) fn append(&mut self, other: &Self) {
        for (object, run) in &other.runs {
            self.extend(*object, &other.bonds[run.clone()]);
        }
    }

    /// Gives the bonds from `first` on to an object.
    #[inline]
    pub(crate) fn close_run(&mut self, object: ObjectId, first: usize) {
        if first < self.bonds.len() {
            self.runs.push((object, first..self.bonds.len()));
        }
    }
}
