//! Finds which piece of a family has a fragment. It costs nothing until it is first asked.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::handles::FamilyId;
use crate::{ObjectId, Scene};

/// By family. An entry may be stale, so each answer is checked against the scene.
#[derive(Debug, Default)]
pub(super) struct Holders(OnceLock<Vec<Members>>);

#[derive(Debug, Default)]
struct Members {
    original: Option<ObjectId>,
    /// By fragment, the latest piece that took it.
    pieces: HashMap<u32, ObjectId>,
}

impl Holders {
    pub(super) fn find(&self, scene: &Scene, family: FamilyId, fragment: u32) -> Option<ObjectId> {
        let families = self.0.get_or_init(|| {
            let mut families = Vec::new();
            scene.objects().for_each(|id| _ = add(&mut families, scene, id));
            families
        });
        let Members { original, pieces } = families.get(family.index())?;
        let holds = |id: &ObjectId| {
            scene.object(*id).is_ok_and(|object| object.fragment_set.has_fragment(fragment))
        };
        pieces.get(&fragment).copied().filter(holds).or(original.filter(holds))
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.0.get().is_some()
    }

    /// Takes in objects that are new in the scene.
    #[inline]
    pub(super) fn extend(&mut self, scene: &Scene, new: impl Iterator<Item = ObjectId>) {
        if let Some(families) = self.0.get_mut() {
            new.for_each(|id| _ = add(families, scene, id));
        }
    }

    /// Forgets a family, whose id may be used again.
    pub(super) fn remove(&mut self, family: FamilyId) {
        if let Some(members) = self.0.get_mut().and_then(|all| all.get_mut(family.index())) {
            *members = Members::default();
        }
    }
}

/// A snapshot does without it.
impl Clone for Holders {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn add(families: &mut Vec<Members>, scene: &Scene, id: ObjectId) -> Option<()> {
    let (object, graph) = scene.object_and_graph(id).ok()?;
    let record = scene.records.get(object.record);
    families.resize_with(families.len().max(record.family.index() + 1), Members::default);
    let members = &mut families[record.family.index()];
    match record.is_piece {
        true => {
            members.pieces.extend(object.fragment_set.fragment_ids(&graph.layout).map(|f| (f, id)))
        }
        false => members.original = Some(id),
    }
    Some(())
}
