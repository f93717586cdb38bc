//! The objects whose fragments a step may crush or push.

use std::cmp::Reverse;

use crate::engine::FragmentHits;
use crate::graph::Resolver;
use crate::math::wide::cube_root;
use crate::scene::FragmentSet;
use crate::state::volume_of;
use crate::step::events::{Removal, RemovedFragment};
use crate::step::orders::FragmentRemoval;
use crate::{Graph, Material, ObjectId, Placement, Query, Scene};

/// An object as it was when the step was planned.
#[derive(Debug)]
pub(in crate::step) struct ReachedObject {
    pub id: ObjectId,
    pub graph: Graph,
    pub placement: Placement,
    pub layers: u32,
    pub materials: Resolver,
    pub fragment_set: FragmentSet,
    /// Whether it is one fragment, of a graph with finer ones.
    may_shatter: bool,
    may_be_crushed: bool,
}

#[derive(Debug, Default)]
pub(in crate::step) struct Reached {
    /// Ascending.
    objects: Vec<ReachedObject>,
    /// Each with whether a query that can crush comes near it.
    found: Vec<(ObjectId, bool)>,
    /// The fragments that the step crushes, ascending.
    crushed: Vec<Crushed>,
}

/// Of several hits on one fragment, the hardest sorts first, whatever the order of the queries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Crushed {
    object: ObjectId,
    fragment: u32,
    /// The bits of a number above zero.
    damage: Reverse<u32>,
    tag: u64,
}

fn can_crush(query: &Query) -> bool {
    (query.fragments || query.is_shot()) && query.damage > 0.0
}

impl Reached {
    /// Replaces the objects with those that a planned step reaches, and these `others`.
    pub(in crate::step) fn list(
        &mut self,
        scene: &Scene,
        step: FragmentHits,
        others: impl Iterator<Item = ObjectId>,
    ) {
        self.clear();
        self.found.extend(others.map(|id| (id, false)));
        let pairs = step.pairs().filter(|(query, _)| can_crush(query) || query.impulse > 0.0);
        self.found.extend(pairs.map(|(query, id)| (id, can_crush(query))));
        self.found.sort_unstable();
        let describe = |of_object: &[(ObjectId, bool)]| {
            let &(id, is_threatened) = of_object.last()?;
            let (object, graph) = scene.object_and_graph(id).ok()?;
            let materials = scene.resolver(object);
            let may_shatter = graph.finer().is_some()
                && object.fragment_set.fragment_ids(&graph.layout).nth(1).is_none();
            let has_crush = may_shatter
                || materials.object.crush.is_some()
                || graph.materials.as_ref().is_some_and(|stored| stored.has_crush);
            Some(ReachedObject {
                id,
                graph: graph.clone(),
                placement: object.placement,
                layers: object.layers,
                fragment_set: object.fragment_set.clone(),
                may_shatter,
                may_be_crushed: is_threatened && has_crush && !materials.is_invulnerable,
                materials,
            })
        };
        self.objects.extend(self.found.chunk_by(|a, b| a.0 == b.0).filter_map(describe));
    }

    /// Keeps the buffers.
    pub(in crate::step) fn clear(&mut self) {
        self.objects.clear();
        self.found.clear();
        self.crushed.clear();
    }

    pub(in crate::step) fn get(&self, id: ObjectId) -> Option<&ReachedObject> {
        Some(&self.objects[self.objects.binary_search_by_key(&id, |object| object.id).ok()?])
    }

    /// The objects that must be targets, in case they lose a fragment.
    pub(in crate::step) fn crushable(&self) -> impl Iterator<Item = ObjectId> {
        let objects = self.objects.iter();
        objects
            .filter(|object| object.may_be_crushed && !object.fragment_set.is_lone())
            .map(|object| object.id)
    }

    /// Finds what the hits of a step that has run crush.
    pub(in crate::step) fn crush(&mut self, step: FragmentHits) {
        let mut crushed = std::mem::take(&mut self.crushed);
        let victim = |query: &Query, id| {
            self.get(id).filter(|object| object.may_be_crushed && can_crush(query))
        };
        for reach in step.hits().fragment_reaches() {
            let query = &step.queries()[reach.query()];
            let Some(object) = victim(query, reach.object()) else { continue };
            crushed.extend(
                reach.iter().filter_map(|(id, severity)| object.crush(query, id, severity)),
            );
        }
        for hit in step.shot_hits() {
            let query = &step.queries()[hit.query as usize];
            let object = victim(query, hit.object);
            crushed
                .extend(object.and_then(|object| object.crush(query, hit.fragment, hit.severity)));
        }
        crushed.sort_unstable();
        crushed.dedup_by_key(|hit| (hit.object, hit.fragment));
        self.crushed = crushed;
    }

    /// The fragments of one object that are crushed.
    #[inline]
    pub(in crate::step) fn crushed_of(
        &self,
        id: ObjectId,
    ) -> impl Iterator<Item = FragmentRemoval> {
        let from = &self.crushed[self.crushed.partition_point(|hit| hit.object < id)..];
        from.iter().take_while(move |hit| hit.object == id).map(Crushed::removal)
    }

    /// The single-fragment objects that are crushed. They have no bonds, so they skip the damage pass.
    pub(in crate::step) fn crushed_lone(&self) -> impl Iterator<Item = RemovedFragment> {
        self.crushed.iter().filter_map(|hit| {
            let ReachedObject { id, graph, placement, materials, .. } =
                self.get(hit.object).filter(|object| object.fragment_set.is_lone())?;
            let removed = hit.removal().describe(*id, placement, graph, materials);
            Some(RemovedFragment { was_last: true, ..removed })
        })
    }
}

impl Crushed {
    fn removal(&self) -> FragmentRemoval {
        FragmentRemoval { fragment: self.fragment, cause: Removal::Crushed, tag: self.tag }
    }
}

impl ReachedObject {
    /// `None` if the hit leaves the fragment whole.
    #[inline]
    fn crush(&self, query: &Query, fragment: u32, severity: f32) -> Option<Crushed> {
        let (object, damage) = (self.id, query.damage * severity);
        let material = self.materials.fragment(&self.graph, fragment);
        let shatters_at = self.may_shatter.then(|| self.shattering_damage(&material, fragment));
        let is_crushed =
            material.crush.into_iter().chain(shatters_at.flatten()).any(|at| damage >= at);
        is_crushed.then_some(Crushed {
            object,
            fragment,
            damage: Reverse(damage.to_bits()),
            tag: query.tag,
        })
    }

    /// The hit that would break a bond between two of a fragment's finer ones, taken as equal cubes.
    fn shattering_damage(&self, material: &Material, fragment: u32) -> Option<f32> {
        let ids = Some(self.graph.finer_fragments(fragment)).filter(|ids| !ids.is_empty())?;
        let volume = volume_of(self.graph.finer()?, &Vec::from_iter(ids.clone()), 1.0);
        let side = volume.map_or(1.0, |volume| cube_root((volume / ids.len() as f64) as f32));
        let area = ((side * side) as f32 * self.materials.area_scale).min(f32::MAX);
        Some(material.toughness_at(area)? + material.threshold.unwrap_or(0.0))
    }
}
