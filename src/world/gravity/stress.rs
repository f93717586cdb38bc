//! Each bond's stress, solved in full when it is asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::engine::StressBatch;
use crate::error::require_positive;
use crate::math::float_mode;
use crate::stress::{Carried, Evening, SET_UP_PASSES, Solve, Status, Structure};
use crate::{Error, Material, ObjectId, Placement, Result, Unsolved, World};

/// Iterations in each call to a backend, so that no submission to a device is long.
const ITERATIONS_AT_ONCE: u32 = 32;
/// Bonds whose solves are in memory at once.
const BONDS_AT_ONCE: usize = 1 << 21;

/// Only a strength of zero would need a greater scale.
const MAX_STRENGTH_SCALE: f32 = 1e20;

/// An object's static equilibrium.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stress {
    /// The greatest of its bonds'.
    pub utilisation: f32,
    /// How many times its weight and loads it could carry: infinite if nothing would ever fail.
    pub safety_factor: f32,
    /// Its intact bonds, ascending.
    pub bonds: Vec<BondStress>,
}

impl Default for Stress {
    fn default() -> Self {
        Self { utilisation: 0.0, safety_factor: f32::INFINITY, bonds: Vec::new() }
    }
}

/// What one bond carries, in world space.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct BondStress {
    /// Its id in the object's graph.
    pub bond: u32,
    /// What its fragment `b` exerts on its fragment `a`.
    pub force: [f32; 3],
    /// The same, about its centroid.
    pub moment: [f32; 3],
    /// At its most compressed edge.
    pub compression: f32,
    /// At its most stretched edge.
    pub tension: f32,
    /// From sliding and twist.
    pub shear: f32,
    /// How near it is to failing in any of the three, with friction and thrust counted. Above 1 it is overloaded.
    pub utilisation: f32,
}

/// An object that was asked for.
struct Subject {
    placement: Placement,
    /// `None` for a lone fragment.
    structure: Option<Structure>,
    /// A position among the solves; `None` if nothing acts on it.
    solve: Option<usize>,
}

/// A solve, and its bonds once it has converged.
struct Progress {
    object: ObjectId,
    bonds: usize,
    solve: Arc<Solve>,
    carried: Option<Vec<Carried>>,
}

impl World {
    /// Solves an object as it is now, under gravity and the next step's forces as if they stayed, or
    /// else the loads that it feels. It takes no heed of the budget, and changes nothing.
    ///
    /// # Errors
    /// The world has no gravity, the handle is stale, or the object [cannot be solved](Error::Unsolved).
    pub fn stress(&mut self, object: ObjectId) -> Result<Stress> {
        Ok(self.stresses(&[object])?.pop().unwrap_or_default())
    }

    /// [`Self::stress`] for each of several objects, which are solved together.
    ///
    /// # Errors
    /// As for [`Self::stress`].
    pub fn stresses(&mut self, objects: &[ObjectId]) -> Result<Vec<Stress>> {
        float_mode::require_default()?;
        self.complete_step()?;
        self.state.require_gravity()?;
        let (mut all, mut rest) = (Vec::with_capacity(objects.len()), objects.iter());
        while rest.len() > 0 {
            let (subjects, mut solves) = self.gather(&mut rest)?;
            self.converge(&mut solves)?;
            all.extend(subjects.iter().map(|subject| {
                subject.stress(subject.solve.and_then(|at| solves[at].carried.as_deref()))
            }));
        }
        Ok(all)
    }

    /// Takes objects until their solves are enough for a batch.
    fn gather(
        &self,
        objects: &mut std::slice::Iter<ObjectId>,
    ) -> Result<(Vec<Subject>, Vec<Progress>)> {
        let (state, mut shared, mut room) = (&self.state, BTreeMap::new(), BONDS_AT_ONCE);
        let (mut subjects, mut solves) = (Vec::new(), Vec::new());
        while room > 0
            && let Some(&id) = objects.next()
        {
            let (placement, structure) = (state.scene().placement(id)?, state.structure_of(id));
            let solve = structure.as_ref().and_then(|structure| {
                let forces = state.pending_forces(id, structure, state.statics.settings.lag());
                let loads = match state.statics.get(id).filter(|_| forces.is_empty()) {
                    Some(stress) if stress.keeps_loads => Arc::clone(&stress.loading.loads),
                    Some(stress) => Arc::clone(&stress.loads.felt),
                    None => forces.into(),
                };
                let bonds = structure.intact_bonds();
                let is_anchored = structure.is_anchored();
                if bonds == 0 || (!is_anchored && loads.is_empty()) {
                    return None;
                }
                let loading = state.loading_of(id, is_anchored, loads);
                let key = state.solve_key(id, structure, &loading);
                let add = || {
                    let solve = Arc::new(Solve::new(structure.clone(), Evening::None, loading));
                    solves.push(Progress { object: id, bonds, solve, carried: None });
                    room = room.saturating_sub(bonds);
                    solves.len() - 1
                };
                Some(match key {
                    Some(key) => *shared.entry(key).or_insert_with(add),
                    None => add(),
                })
            });
            subjects.push(Subject { placement, structure, solve });
        }
        Ok((subjects, solves))
    }

    fn converge(&mut self, solves: &mut [Progress]) -> Result<()> {
        let (mut batch, mut passes) = (StressBatch::default(), SET_UP_PASSES);
        batch.wants_forces = true;
        loop {
            let mut running: Vec<_> =
                solves.iter_mut().filter(|progress| progress.carried.is_none()).collect();
            if running.is_empty() {
                return Ok(());
            }
            passes += ITERATIONS_AT_ONCE;
            batch.clear();
            for progress in &running {
                let work = progress.bonds as u64 * u64::from(SET_UP_PASSES + ITERATIONS_AT_ONCE);
                batch.add(progress.object, Arc::clone(&progress.solve), passes, work);
            }
            self.engine.solve_now(&mut batch);
            for (position, progress) in running.iter_mut().enumerate() {
                let unsolved = |reason| Error::Unsolved(progress.object, reason);
                let (problem, answer) = batch.answer(position).map_err(unsolved)?;
                match answer.status {
                    Status::Running => {}
                    Status::Converged => {
                        progress.carried = Some(problem.carried(&answer.forces).collect())
                    }
                    Status::Failed => return Err(unsolved(Unsolved::NotConverged)),
                }
            }
        }
    }

    /// Sets an object's [`strength_scale`](Material::strength_scale) so that, as it is now, it could
    /// carry this many times its weight and loads. Returns the scale, which copies of the object can
    /// take from their graph's material.
    ///
    /// # Errors
    /// As for [`Self::stress`], the factor is not above zero, or no scale would give it.
    pub fn set_safety_factor(&mut self, object: ObjectId, factor: f32) -> Result<f32> {
        require_positive("safety factor", factor)?;
        let present = self.stress(object)?;
        // Rounded up, so that a factor of 1 stands.
        let margin = 1.0 + 1.0 / 4096.0;
        let scale = self.state.resolver_of(object)?.object.strength_scale.unwrap_or(1.0)
            * (factor / present.safety_factor)
            * margin;
        if !scale.is_normal() || scale >= MAX_STRENGTH_SCALE {
            let cause = "no scale gives it a safety factor: nothing stresses a bond of finite strength, or a strength is zero";
            return Err(Error::invalid(object, cause));
        }
        let overrides = self.scene().overrides(self.scene().object(object)?);
        let material = overrides.map_or(Material::default(), |set| set.material);
        self.set_object_material(object, material.with_strength_scale(scale)).map(|()| scale)
    }
}

impl Subject {
    fn stress(&self, carried: Option<&[Carried]>) -> Stress {
        let Some(structure) = &self.structure else { return Stress::default() };
        let mut bonds = Vec::with_capacity(structure.intact_bonds());
        let mut positions = vec![0; structure.graph.bonds().len()];
        for bond in structure.bond_ids() {
            positions[bond as usize] = bonds.len() as u32;
            bonds.push(BondStress { bond, ..BondStress::default() });
        }
        // Adding zero makes every zero positive, which backends need not agree on.
        let turned = |local| self.placement.rotate(local).map(|part| part + 0.0);
        let (mut worst, mut least) = (0.0_f32, f32::INFINITY);
        for &Carried { bond, force, moment, stresses, utilisation, safety_factor } in
            carried.unwrap_or_default()
        {
            let ([compression, tension, shear], force, moment) =
                (stresses, turned(force), turned(moment));
            bonds[positions[bond as usize] as usize] =
                BondStress { bond, force, moment, compression, tension, shear, utilisation };
            (worst, least) = (worst.max(utilisation), least.min(safety_factor));
        }
        Stress { utilisation: worst, safety_factor: least, bonds }
    }
}
