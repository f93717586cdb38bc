//! What a committed step gives its world's rubble.

use super::changes::{Changes, SplitRef};
use crate::rubble::{Body, Debris};
use crate::{ObjectId, Scene};

impl Changes {
    /// Each island that the budget refused.
    pub(crate) fn debris(&self) -> impl Iterator<Item = Debris<'_>> {
        let mut counted = (None, 0);
        self.splits().flat_map(move |SplitRef { object: parent, broken, .. }| {
            let pushes = &self.pushes[self.pushes.partition_point(|push| push.parent < parent)..];
            let pushes = &pushes[..pushes.partition_point(|push| push.parent == parent)];
            let (first, pieces) =
                (if counted.0 == Some(parent) { counted.1 } else { 0 }, broken.pieces());
            counted = (Some(parent), first + pieces.len());
            let refused = (first..).zip(pieces).filter(|(_, (piece, _))| piece.object.is_none());
            refused.map(move |(at, (_, fragments))| {
                let push = pushes.binary_search_by_key(&Some(at), |push| push.piece).ok();
                let push = push.map(|at| [pushes[at].linear, pushes[at].angular]);
                Debris {
                    parent,
                    graph_id: broken.parent().graph,
                    graph: broken.graph(),
                    materials: &broken.parent().materials,
                    placement: broken.target().placement,
                    fragments,
                    seed: broken.object.seed,
                    push: (!self.is_copy).then(|| push.unwrap_or_default()),
                }
            })
        })
    }

    /// Adds each slot whose object lost fragments or is new. One that was there stays where the step
    /// found it, which `before` says, since moves during a step in flight count as made after it.
    pub(crate) fn list_bodies<'a>(
        &self,
        scene: &Scene,
        before: impl Fn(ObjectId) -> Option<&'a Body>,
        bodies: &mut Vec<(u32, Option<Body>)>,
    ) {
        let split = self.broken().filter(|it| it.object.has_split()).map(|it| it.object.id);
        let removed = self.removed.chunk_by(|a, b| a.object == b.object).map(|run| run[0].object);
        let begun = bodies.len();
        for id in split.chain(removed).chain(self.new_objects()) {
            let (slot, mut body) = (id.0.index, Body::at(scene, id.0.index));
            let moved = bodies[..begun].binary_search_by_key(&slot, |&(slot, _)| slot);
            let old = moved.map_or_else(|_| before(id), |at| bodies[at].1.as_ref());
            if let Some((new, old)) = body.as_mut().zip(old).filter(|(new, old)| new.id == old.id) {
                (new.object.placement, new.object.layers) =
                    (old.object.placement, old.object.layers);
            }
            bodies.push((slot, body));
        }
    }
}
