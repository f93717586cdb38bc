//! Where each break was, and what did it. It is worked out on the host, only when it is asked for,
//! from the job that the step kept.

use super::changes::{BrokenObject, Changes, ShardChanges};
use super::collapse::overloaded_of;
use super::severities::Severities;
use super::work::share;
use crate::damage::{DamageTarget, Shard};
use crate::{Failure, Material, ObjectId};

/// A bond that broke or snapped, as it was when the step began.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Break {
    /// The object that had it.
    pub object: ObjectId,
    /// Its id in the object's graph.
    pub bond: u32,
    /// Its centroid, in world space.
    pub position: [f32; 3],
    /// Its normal, in world space.
    pub normal: [f32; 3],
    /// Its area, in world space.
    pub area: f32,
    /// The material that it had in effect.
    pub material: Material,
    /// What broke it.
    pub cause: Cause,
}

/// What broke a bond. Where several apply, it is the first in this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Cause {
    /// One of its fragments was removed or crushed.
    FragmentRemoved,
    /// [`World::sever`](crate::World::sever).
    Severed,
    /// A change of material left its damage past its toughness.
    MaterialChanged,
    /// Its stress was above its strength.
    Overload(Failure),
    /// The query at this position in the batch dealt it most in this step; the lowest on a tie.
    Query(usize),
    /// [`World::damage_bond`](crate::World::damage_bond) dealt it more in this step than any query.
    DirectDamage,
    /// A [reported force](crate::World::report_force).
    Force,
    /// The owner of a remote copy broke it, and does not say why.
    Unknown,
}

impl Changes {
    /// Every bond that broke or snapped, by (object, bond), with what an effect needs. They are worked
    /// out by this call, and do not depend on what has happened to the world since the step.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Cause, Engine, Graph, Material, Placement, Query, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// world.add_object(pair, Placement::at([10.0, 0.0, 0.0]))?;
    /// world.set_material(Material::toughness(5.0).with_id(7))?;
    /// let blast = Query::radial([10.0, 0.0, 0.0], 1.0, 2.0);
    /// let first = world.step_flat(&[blast, blast.with_damage(4.0)])?.breaks()[0];
    /// assert_eq!(first.position, [10.5, 0.0, 0.0]);
    /// assert_eq!((first.material.id, first.cause), (Some(7), Cause::Query(1)));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn breaks(&self) -> Vec<Break> {
        let mut breaks = Vec::with_capacity(self.broken_bond_count());
        for (shard, out) in self.job.shards.iter().zip(&self.shards) {
            for object in &out.objects {
                let target = &shard.targets[object.target as usize];
                Broken { changes: self, shard, out, object, target }.list(&mut breaks);
            }
        }
        breaks
    }
}

/// One object that lost bonds, and all that its step kept.
struct Broken<'a> {
    changes: &'a Changes,
    shard: &'a Shard,
    out: &'a ShardChanges,
    object: &'a BrokenObject,
    target: &'a DamageTarget,
}

impl Broken<'_> {
    fn list(&self, breaks: &mut Vec<Break>) {
        let Self { changes, shard, out, object, target } = *self;
        let (first, bonds) = (breaks.len(), &out.bonds[object.bonds.clone()]);
        breaks.extend(bonds.iter().map(|&bond| self.describe(bond, Cause::Unknown)));
        let own = &mut breaks[first..];
        self.blame_damage(own);
        for (_, bond, failure) in overloaded_of(&changes.overloaded, object.id) {
            bonds
                .binary_search(bond)
                .into_iter()
                .for_each(|at| own[at].cause = Cause::Overload(*failure));
        }
        let severed = &out.plan.parents[object.target as usize].severed;
        let severed =
            share(&out.plan.severed, severed).iter().zip(share(&out.plan.severed_by, severed));
        // The first order on a bond stands.
        for (bond, &cause) in severed.rev() {
            bonds.binary_search(bond).into_iter().for_each(|at| own[at].cause = cause);
        }
        for removed in changes.removed_from(object.id) {
            let edges = shard.graph_of(target).layout.adjacency.of(removed.fragment).iter();
            let lost = edges.filter_map(|edge| bonds.binary_search(&edge.bond).ok());
            lost.for_each(|at| own[at].cause = Cause::FragmentRemoved);
        }
        breaks.extend(out.snapped_bonds(object.id).map(|own| self.describe(own.0, Cause::Force)));
        breaks[first..].sort_by_key(|own| own.bond);
    }

    fn describe(&self, bond: u32, cause: Cause) -> Break {
        let (graph, placement) = (self.shard.graph_of(self.target), &self.target.placement);
        let wider = self.out.plan.parents[self.object.target as usize].material;
        let wider = graph.bond_material_in(wider, bond);
        let own = self.target.strength.bond_materials.as_ref();
        let face = &graph.bonds()[bond as usize];
        Break {
            object: self.object.id,
            bond,
            position: placement.to_world(face.centroid),
            normal: placement.rotate(face.normal),
            area: face.area * placement.scale * placement.scale,
            material: own
                .and_then(|own| own.get(&graph.layout, bond))
                .unwrap_or_default()
                .or(wider),
            cause,
        }
    }

    /// Gives each of these ascending breaks whatever dealt it most as its cause.
    fn blame_damage(&self, breaks: &mut [Break]) {
        let Self { changes: Changes { job, .. }, shard, out, target, .. } = *self;
        // By break, its hardest hit, and all the direct damage that was above its threshold.
        let mut dealt = vec![(0.0, 0.0); breaks.len()];
        let hit = |own: &mut Break, hardest: &mut f32, query: u32, damage: f32| {
            if damage > *hardest {
                (own.cause, *hardest) = (Cause::Query(query as usize), damage);
            }
        };
        for &query in shard.queries_of(target) {
            let Some(mut severities) = Severities::new((job, shard, target), query) else {
                continue;
            };
            let damage = job.queries[query as usize].damage;
            for (own, (hardest, _)) in breaks.iter_mut().zip(&mut dealt) {
                hit(own, hardest, query, damage * severities.of(own.bond));
            }
        }
        let above =
            |own: &Break, damage: f32| (damage - own.material.threshold.unwrap_or(0.0)).max(0.0);
        let sources = share(&out.plan.direct_by, &target.direct);
        for (&(bond, damage), &source) in shard.direct_of(target).iter().zip(sources) {
            let Ok(at) = breaks.binary_search_by_key(&bond, |own| own.bond) else { continue };
            match source {
                Some(query) => hit(&mut breaks[at], &mut dealt[at].0, query, damage),
                None => dealt[at].1 += above(&breaks[at], damage),
            }
        }
        for (own, (hardest, direct)) in breaks.iter_mut().zip(dealt) {
            if direct > above(own, hardest) {
                own.cause = Cause::DirectDamage;
            }
        }
    }
}
