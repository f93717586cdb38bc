//! Accumulated damage: one sum for each bond of each damaged family.

use crate::damage::sums::*;
use crate::{Engine, Hits, ObjectId, Query, Result, Scene};

#[derive(Debug, Default)]
pub(crate) struct DamageStore {
    families: Families,
    #[cfg(feature = "gpu")]
    residency: super::residency::Residency,
}

impl DamageStore {
    /// A new, undamaged family of one object.
    pub(crate) fn create(&mut self) -> FamilyId {
        let Families { slots, free } = &mut self.families;
        let index = free.pop().unwrap_or_else(|| {
            slots.push(Family::default());
            slots.len() as u32 - 1
        });
        slots[index as usize].members = 1;
        FamilyId(index)
    }

    #[inline]
    pub(crate) fn add_member(&mut self, family: FamilyId) {
        self.families.slots[family.0 as usize].members += 1;
    }

    /// The sums go with the last member.
    pub(crate) fn remove_member(&mut self, family: FamilyId) {
        let slot = &mut self.families.slots[family.0 as usize];
        slot.members -= 1;
        if slot.members == 0 {
            slot.sums = None;
            self.families.free.push(family.0);
            #[cfg(feature = "gpu")]
            self.residency.forget(family);
        }
    }

    /// Every family's current sums.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(crate) fn settle(&mut self, engine: &mut Engine) -> Result<&Families> {
        #[cfg(feature = "gpu")]
        self.residency.settle(engine, &mut self.families)?;
        Ok(&self.families)
    }

    /// One family's current sums, or `None` if it is undamaged.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    pub(crate) fn read(&mut self, engine: &mut Engine, family: FamilyId) -> Result<Option<&[u32]>> {
        #[cfg(feature = "gpu")]
        self.residency.fetch(engine, &mut self.families, vec![family])?;
        Ok(self.families.sums(family))
    }

    /// One family's sums, to change. Call [`Self::read`] on it first, in the same frame.
    pub(crate) fn edit(&mut self, family: FamilyId, bonds: usize) -> &mut [u32] {
        #[cfg(feature = "gpu")]
        self.residency.forget(family);
        self.families.sums_mut(family, bonds)
    }

    /// The sums of a store that has never applied a frame.
    pub(crate) fn into_families(self) -> Families {
        self.families
    }

    /// Replaces every sum.
    pub(crate) fn restore(&mut self, families: Families) {
        #[cfg(feature = "gpu")]
        self.residency.restore(|family| {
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
        (scene, queries, direct): (&Scene, &[Query], &[BondDamage]),
        victim: impl Fn(ObjectId) -> Option<DamageTarget<'a>>,
        breaks: &mut Breaks,
    ) -> Result<()> {
        let (simd, pool) = (engine.cpu.simd.level, engine.cpu.pool.clone());
        let on_host = |families: &mut Families, hits: &Hits, breaks: &mut Breaks| {
            families.take_hits((simd, &pool), (hits, queries), &victim, breaks);
            for run in direct.chunk_by(|a, b| a.object == b.object) {
                if let Some(victim) = victim(run[0].object) {
                    let hits = run.iter().map(|direct| (direct.bond, direct.damage));
                    families.take_each(&victim, run[0].object, hits, breaks);
                }
            }
        };
        #[cfg(feature = "gpu")]
        if self.residency.is_needed(engine) {
            let ours = (engine, &mut self.families, breaks);
            return self.residency.apply(ours, (scene, queries, direct), &victim, on_host);
        }
        on_host(&mut self.families, engine.evaluate(scene, queries)?, breaks);
        Ok(())
    }
}
