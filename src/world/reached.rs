//! The objects whose fragments a step may crush or push.

use super::state::State;
use crate::engine::FragmentStep;
use crate::scene::FragmentSet;
use crate::{Graph, Material, ObjectId, Placement, Query, Removal, RemovedFragment};

/// An object as it was when the step was planned.
#[derive(Debug)]
pub(super) struct ReachedObject {
    pub id: ObjectId,
    pub graph: Graph,
    pub placement: Placement,
    /// In effect.
    material: Material,
    is_lone: bool,
    may_be_crushed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Reached {
    /// Ascending.
    objects: Vec<ReachedObject>,
    /// Each with whether a query that can crush comes near it.
    found: Vec<(ObjectId, bool)>,
    /// The fragments that the step crushes, ascending.
    crushed: Vec<(ObjectId, u32)>,
}

fn can_crush(query: &Query) -> bool {
    (query.fragments || query.is_shot()) && query.damage > 0.0
}

impl Reached {
    /// Replaces the objects with those of a planned step.
    pub(super) fn list(&mut self, state: &State, step: &FragmentStep) {
        self.clear();
        let pairs = step.pairs().filter(|(query, _)| can_crush(query) || query.impulse > 0.0);
        self.found.extend(pairs.map(|(query, id)| (id, can_crush(query))));
        self.found.sort_unstable();
        let describe = |own: &[(ObjectId, bool)]| {
            let &(id, is_threatened) = own.last()?;
            let object = state.scene.object(id).ok()?;
            let (graph, material) =
                (state.scene.graph(object.graph).ok()?, state.material_in_effect(object));
            let has_crush = material.crush.is_some()
                || graph.materials.as_ref().is_some_and(|own| own.has_crush);
            Some(ReachedObject {
                id,
                graph: graph.clone(),
                placement: object.placement,
                material,
                is_lone: matches!(object.fragment_set, FragmentSet::Fragment(_)),
                may_be_crushed: is_threatened && has_crush,
            })
        };
        self.objects.extend(self.found.chunk_by(|a, b| a.0 == b.0).filter_map(describe));
    }

    /// Keeps the buffers.
    pub(super) fn clear(&mut self) {
        self.objects.clear();
        self.found.clear();
        self.crushed.clear();
    }

    pub(super) fn get(&self, id: ObjectId) -> Option<&ReachedObject> {
        Some(&self.objects[self.objects.binary_search_by_key(&id, |own| own.id).ok()?])
    }

    /// The objects that must be targets, in case they lose a fragment.
    pub(super) fn crushable(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().filter(|own| own.may_be_crushed && !own.is_lone).map(|own| own.id)
    }

    /// Finds what the hits of a step that has run crush.
    pub(super) fn crush(&mut self, step: &FragmentStep) {
        let mut crushed = std::mem::take(&mut self.crushed);
        let victim =
            |query: &Query, id| self.get(id).filter(|own| own.may_be_crushed && can_crush(query));
        for reach in step.hits().fragment_reaches() {
            let query = &step.queries()[reach.query()];
            let Some(object) = victim(query, reach.object()) else { continue };
            let hard = reach.iter().filter(|&(id, own)| object.is_crushed(id, query.damage * own));
            crushed.extend(hard.map(|(fragment, _)| (object.id, fragment)));
        }
        for shot_hit in step.shot_hits() {
            let query = &step.queries()[shot_hit.query as usize];
            let object = victim(query, shot_hit.object);
            if object.is_some_and(|own| {
                own.is_crushed(shot_hit.fragment, query.damage * shot_hit.severity)
            }) {
                crushed.push((shot_hit.object, shot_hit.fragment));
            }
        }
        crushed.sort_unstable();
        crushed.dedup();
        self.crushed = crushed;
    }

    /// The fragments that one object loses so.
    #[inline]
    pub(super) fn crushed_of(&self, id: ObjectId) -> impl Iterator<Item = (u32, Removal)> {
        let from = &self.crushed[self.crushed.partition_point(|own| own.0 < id)..];
        from.iter().take_while(move |own| own.0 == id).map(|own| (own.1, Removal::Crushed))
    }

    /// The objects of one fragment that are crushed. They are no targets.
    pub(super) fn crushed_lone(&self) -> impl Iterator<Item = RemovedFragment> {
        self.crushed.iter().filter_map(|&(id, fragment)| {
            let own = self.get(id).filter(|own| own.is_lone)?;
            let (object, made_of) = ((id, &own.placement), (&own.graph, own.material));
            let removed = RemovedFragment::new(object, made_of, (fragment, Removal::Crushed));
            Some(RemovedFragment { was_last: true, ..removed })
        })
    }
}

impl ReachedObject {
    fn is_crushed(&self, fragment: u32, damage: f32) -> bool {
        let own = self.graph.materials.as_ref().and_then(|all| all.of_fragment(fragment)?.crush);
        own.or(self.material.crush).is_some_and(|crush| damage >= crush)
    }
}
