//! Damage that has broken nothing yet: what a step dealt, and what an object has.
//!
//! Every backend deals the same bits, so both are found by dealing jobs again, on the host.

use fearless_simd::Level;

use super::changes::Changes;
use super::flight::Flight;
use super::state::State;
use crate::backend::cpu::DamageAccumulator;
use crate::damage::{DamageJob, DamageTarget, Families, FamilyId, Shard, Sums};
use crate::engine::DamageStore;
use crate::math::float_mode;
use crate::{Graph, ObjectId, Placement, Result, Snapshot, World};

/// A bond that a step damaged and did not break.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Crack {
    /// The object that has it after the step, which may be a new piece.
    pub object: ObjectId,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: [f32; 3],
    /// The damage that this step added to it.
    pub dealt: f32,
}

/// An intact bond that has damage.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct DamagedBond {
    /// Its id in the object's graph.
    pub bond: u32,
    /// All the damage that it has accumulated.
    pub damage: f32,
    /// That damage over its toughness, at most 1.
    pub fraction: f32,
}

/// A crack, and the object that had its bond when the step began.
#[derive(Debug, Clone, Copy)]
pub(super) struct ParentCrack {
    pub parent: ObjectId,
    pub crack: Crack,
}

impl Changes {
    /// The bonds that the step damaged and left intact, by (object, bond), but for those in debris.
    /// This call works them out, at about the cost of dealing the step's damage on one thread.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Graph, Material, Placement, Query, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// # let object = world.add_object(pair, Placement::IDENTITY)?;
    /// world.set_material(Material::toughness(4.0))?;
    /// let tap = [Query::radial([0.0; 3], 1.0, 2.0)];
    /// world.step(&tap)?;
    /// assert_eq!(world.step_flat(&tap)?.cracks()[0].dealt, 1.0);
    /// assert_eq!(world.damaged_bonds(object)?[0].fraction, 0.5);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn cracks(&self) -> Vec<Crack> {
        let mut cracks: Vec<_> = self.cracks_by_parent().into_iter().map(|own| own.crack).collect();
        cracks.sort_unstable_by_key(|crack| (crack.object, crack.bond));
        cracks
    }

    /// By (parent, bond).
    pub(super) fn cracks_by_parent(&self) -> Vec<ParentCrack> {
        let (mut cracks, mut replay) = (self.received_cracks.clone(), Replay::new());
        for (shard, target) in self.job.targets().filter(|(_, target)| target.takes_damage()) {
            let graph = shard.graph_of(target);
            replay.deal((&self.job, shard, target));
            let sums = replay.take();
            let dealt = sums.damaged(&graph.layout, target.subgraph_of(&graph.layout));
            let dealt = dealt.filter_map(|(bond, sum)| {
                Some((bond, target.strength.scale(&graph.layout, bond)?.damage(sum) as f32))
            });
            self.list_cracks((target.id, &target.placement), graph, dealt, &mut cracks);
        }
        cracks
    }

    /// Appends those of one parent's (bond, damage dealt) that are intact and in an object.
    pub(super) fn list_cracks(
        &self,
        (parent, placement): (ObjectId, &Placement),
        graph: &Graph,
        dealt: impl Iterator<Item = (u32, f32)>,
        cracks: &mut Vec<ParentCrack>,
    ) {
        let (mut broken, mut takers) = (Vec::new(), Vec::new());
        if let Some((out, object)) = self.find(parent) {
            broken.extend(&out.bonds[object.bonds.clone()]);
            broken.extend(out.snapped_bonds(parent).map(|own| own.0));
            for piece in
                out.pieces[object.pieces.clone()].iter().filter(|own| own.fragment_count > 1)
            {
                takers.extend(piece.fragments(&out.fragments).iter().map(|&id| (id, piece.object)));
            }
        }
        broken.sort_unstable();
        takers.sort_unstable();
        let first = cracks.len();
        for (bond, dealt) in dealt.filter(|(bond, _)| broken.binary_search(bond).is_err()) {
            let face = &graph.bonds()[bond as usize];
            let taker = takers.binary_search_by_key(&face.a, |taker| taker.0);
            if let Some(object) = taker.map_or(Some(parent), |at| takers[at].1) {
                let position = placement.to_world(face.centroid);
                cracks.push(ParentCrack { parent, crack: Crack { object, bond, position, dealt } });
            }
        }
        cracks[first..].sort_unstable_by_key(|own| own.crack.bond);
    }
}

impl World {
    /// An object's intact bonds that have damage, ascending. It reads nothing from a GPU: the host
    /// deals the object's recent steps again.
    ///
    /// With a step in flight it waits for the host's work, and includes that step's damage. The bonds
    /// that this breaks are listed too, with a `fraction` of 1, until the step changes the world.
    ///
    /// # Errors
    /// The handle is stale.
    pub fn damaged_bonds(&self, object: ObjectId) -> Result<Vec<DamagedBond>> {
        float_mode::require_default()?;
        if self.flight == Flight::OnHost {
            self.work.finish(self.engine.threads());
        }
        let work = self.work.get();
        let on_device = (self.flight == Flight::OnDevice).then_some(&work.step.job);
        self.state.damaged_bonds(&work.store, on_device, object)
    }
}

impl Snapshot {
    /// What [`World::damaged_bonds`] gave when the snapshot was taken.
    ///
    /// # Errors
    /// The handle was stale.
    pub fn damaged_bonds(&self, object: ObjectId) -> Result<Vec<DamagedBond>> {
        float_mode::require_default()?;
        self.state.damaged_bonds(&self.store, None, object)
    }
}

impl State {
    /// `on_device` is a job that the store does not know of yet.
    pub(super) fn damaged_bonds(
        &self,
        store: &DamageStore,
        on_device: Option<&DamageJob>,
        id: ObjectId,
    ) -> Result<Vec<DamagedBond>> {
        let (graph, family) = (&*self.graph_of(id)?.layout, self.object_state(id)?.family);
        let Some(subgraph) = self.scene.object(id)?.fragment_set.subgraph(graph) else {
            return Ok(Vec::new());
        };
        let (mut sums, strength) = (store.sums(family), self.strength_of(id)?);
        let mut jobs = store.lacking(family).chain(on_device).peekable();
        if jobs.peek().is_some() {
            let mut replay = Replay::new();
            replay.sums.lock(Replay::FAMILY).sums = sums;
            for job in jobs {
                let own = job.targets().filter(|(_, target)| target.family == family);
                own.for_each(|(shard, target)| replay.deal((job, shard, target)));
            }
            sums = replay.take();
        }
        let describe = |(bond, sum): (u32, u32)| {
            let scale = strength.scale(graph, bond)?;
            let damage = self.damage_of_sum((id, bond), sum.min(scale.capacity), Some(scale));
            let fraction = (damage / scale.damage(scale.capacity)).min(1.0) as f32;
            Some(DamagedBond { bond, damage: damage as f32, fraction })
        };
        let mut damaged: Vec<_> = sums.damaged(graph, subgraph).filter_map(describe).collect();
        damaged.sort_unstable_by_key(|own| own.bond);
        Ok(damaged)
    }
}

/// Deals targets their damage again, into sums of its own.
struct Replay {
    level: Level,
    accumulator: DamageAccumulator,
    sums: Families,
}

impl Replay {
    const FAMILY: FamilyId = FamilyId(0);

    fn new() -> Self {
        let mut sums = Families::default();
        sums.reserve(1);
        Self { level: Level::new(), accumulator: DamageAccumulator::default(), sums }
    }

    fn deal(&mut self, (job, shard, target): (&DamageJob, &Shard, &DamageTarget)) {
        let target = DamageTarget { family: Self::FAMILY, ..target.clone() };
        self.accumulator.deal(self.level, (job, shard, &target), &self.sums);
    }

    fn take(&mut self) -> Sums {
        std::mem::take(&mut self.sums.lock(Self::FAMILY).sums)
    }
}
