//! Accumulated damage: one sum for each bond of each damaged family.

use super::strength::Strength;
pub(crate) use super::sums::Families;
use super::sums::Family;
use crate::graph::Baked;
use crate::{Engine, Hits, ObjectId, Query, Result, Scene};

/// An object that the caller added, and all the pieces that came off it. No two of them have a
/// bond in common, so they share one list of sums.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct FamilyId(pub u32);

/// How one object takes damage.
#[derive(Debug, Clone)]
pub(crate) struct Victim<'a> {
    pub family: FamilyId,
    pub graph: &'a Baked,
    pub strength: Strength,
}

/// Damage dealt to one bond by the caller, and not by a query. The threshold still applies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Direct {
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

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    families: Families,
    #[cfg(feature = "gpu")]
    mirror: super::mirror::Mirror,
}

impl Ledger {
    /// A new, undamaged family of one object.
    pub(crate) fn found(&mut self) -> FamilyId {
        let Families { slots, free } = &mut self.families;
        let index = free.pop().unwrap_or_else(|| {
            slots.push(Family::default());
            slots.len() as u32 - 1
        });
        slots[index as usize].members = 1;
        FamilyId(index)
    }

    #[inline]
    pub(crate) fn join(&mut self, family: FamilyId) {
        self.families.slots[family.0 as usize].members += 1;
    }

    /// The sums go with the last member.
    pub(crate) fn leave(&mut self, family: FamilyId) {
        let slot = &mut self.families.slots[family.0 as usize];
        slot.members -= 1;
        if slot.members == 0 {
            slot.sums = None;
            self.families.free.push(family.0);
            #[cfg(feature = "gpu")]
            self.mirror.forget(family);
        }
    }

    /// Every family's current sums.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(crate) fn settle(&mut self, engine: &mut Engine) -> Result<&Families> {
        #[cfg(feature = "gpu")]
        self.mirror.settle(engine, &mut self.families)?;
        Ok(&self.families)
    }

    /// One family's current sums, or `None` if it is undamaged.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(crate) fn read(&mut self, engine: &mut Engine, family: FamilyId) -> Result<Option<&[u32]>> {
        #[cfg(feature = "gpu")]
        self.mirror.fetch(engine, &mut self.families, vec![family])?;
        Ok(self.families.sums(family))
    }

    /// One family's sums, to change. Call [`Self::read`] on it first, in the same frame.
    pub(crate) fn edit(&mut self, family: FamilyId, bonds: usize) -> &mut [u32] {
        #[cfg(feature = "gpu")]
        self.mirror.forget(family);
        self.families.sums_mut(family, bonds)
    }

    /// The sums of a ledger that has never applied a frame.
    pub(crate) fn into_families(self) -> Families {
        self.families
    }

    /// Replaces every sum.
    pub(crate) fn restore(&mut self, families: Families) {
        #[cfg(feature = "gpu")]
        self.mirror.restore(|family| {
            let theirs =
                families.slots.get(family.0 as usize).and_then(|slot| slot.sums.as_deref());
            theirs.zip(self.families.sums(family)).is_some_and(|(a, b)| std::ptr::eq(a, b))
        });
        self.families = families;
    }

    /// Adds one frame's damage, and appends what broke. After an error, no sum has changed.
    ///
    /// `victim` answers for every object of the scene, with `None` if it cannot break.
    pub(crate) fn apply<'a>(
        &mut self,
        engine: &mut Engine,
        (scene, queries, direct): (&Scene, &[Query], &[Direct]),
        victim: impl Fn(ObjectId) -> Option<Victim<'a>>,
        breaks: &mut Breaks,
    ) -> Result<()> {
        let (simd, team) = (engine.cpu.simd.level, engine.cpu.team.clone());
        let on_host = |families: &mut Families, hits: &Hits, breaks: &mut Breaks| {
            families.take_hits((simd, &team), (hits, queries), &victim, breaks);
            for run in direct.chunk_by(|a, b| a.object == b.object) {
                if let Some(victim) = victim(run[0].object) {
                    let hits = run.iter().map(|direct| (direct.bond, direct.damage));
                    families.take_each(&victim, run[0].object, hits, breaks);
                }
            }
        };
        #[cfg(feature = "gpu")]
        if self.mirror.is_needed(engine) {
            let ours = (engine, &mut self.families, breaks);
            return self.mirror.apply(ours, (scene, queries, direct), &victim, on_host);
        }
        on_host(&mut self.families, engine.evaluate(scene, queries)?, breaks);
        Ok(())
    }
}
