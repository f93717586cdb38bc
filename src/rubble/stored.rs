//! Rubble as a plain list, from which the rest follows. A save holds one, and a new grid is built from one.

use std::collections::{BTreeMap, HashMap};

use super::chunks::Chunks;
use super::field::Field;
use super::launch::resize;
use super::ledger::{Origin, slots_for};
use super::piece::{GONE, LOST, MOVING};
use super::shapes::Shapes;
use super::terrain::Body;
use super::tick::{Clock, PackedLanding};
use super::{PackedRubble, Rubble, RubbleSettings, RubbleSource};
use crate::error::{require_id, require_positive};
use crate::limits::require_within;
use crate::math::vector::Vec3;
use crate::math::wide::widen;
use crate::{Error, GraphId, ObjectId, Placement, Result, Scene};

#[derive(Debug, Clone, Copy)]
pub(crate) struct StoredPiece {
    pub source: RubbleSource,
    pub birth: u32,
    /// When it has faded, if it has begun to.
    pub end: Option<u64>,
    /// Without its shape's number, which depends on history.
    pub packed: PackedRubble,
}

#[derive(Debug, Clone)]
pub(crate) struct StoredRubble {
    pub now: u64,
    pub clock: [f32; 3],
    /// Where the last step left each object that has moved since, or `None` for one that is new.
    pub placements: Vec<(ObjectId, Option<Placement>)>,
    /// By slot.
    pub pieces: Vec<Option<StoredPiece>>,
    /// The landings whose pieces the next step shatters, without their shapes' numbers.
    pub shattering: Vec<PackedLanding>,
}

impl Rubble {
    /// The field must be up to date.
    pub(crate) fn store(&self, scene: &Scene) -> StoredRubble {
        let ends =
            HashMap::<_, _>::from_iter(self.ledger.fading.iter().map(|&(end, at)| (at, end)));
        let mut pieces = Vec::from_iter(self.ledger.records.iter().map(|(slot, record)| {
            let (source, end) = (self.source(record)?, ends.get(&slot).copied());
            let packed = PackedRubble { shape: 0, ..*self.field.pieces.get(slot) };
            Some(StoredPiece { source, birth: record.birth, end, packed })
        }));
        pieces.truncate(pieces.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        let before = |id| self.terrain.body(id).map(|body| body.object.placement);
        let placements = scene.objects().map(|id| (id, before(id)));
        let moved = placements.filter(|&(id, old)| scene.placement(id).ok() != old);
        let (now, clock) = (self.ledger.now, self.clock.0);
        let held = self.shattering.values().filter(|landing| has_piece(&pieces, landing));
        let shattering =
            held.map(|&it| PackedLanding { piece: PackedRubble { shape: 0, ..it.piece }, ..it });
        StoredRubble {
            now,
            clock,
            placements: moved.collect(),
            shattering: shattering.collect(),
            pieces,
        }
    }

    /// Checks all that it is given. `gravity` is the world's.
    pub(crate) fn from_stored(
        stored: StoredRubble,
        settings: RubbleSettings,
        gravity: Option<Vec3>,
        scene: &Scene,
    ) -> Result<Self> {
        let validated = |at: Option<Placement>| at.map(Placement::validated).transpose();
        let placements = stored.placements.iter().map(|&(id, at)| Ok((id, validated(at)?)));
        let placements = placements.collect::<Result<BTreeMap<_, _>>>()?;
        let bodies = scene.objects().filter_map(|id| {
            let mut body = Body::at(scene, id.0.index)?;
            body.object.placement =
                placements.get(&id).map_or(Some(body.object.placement), |&at| at)?;
            Some(body)
        });
        require_within("rubble", stored.pieces.len(), slots_for(RubbleSettings::MAX_CAPACITY))?;
        if stored.now >= 1 << 62 || stored.clock.iter().any(|carry| !(0.0..=1.0).contains(carry)) {
            return Err(Error::invalid("rubble", "its clock is wrong"));
        }
        stored.pieces.iter().flatten().try_for_each(|piece| piece.validate(scene))?;
        let is_valid = |it: &PackedLanding| it.piece.is_valid() && has_piece(&stored.pieces, it);
        if !stored.shattering.iter().all(is_valid) {
            return Err(Error::invalid("rubble", "a landing has no piece"));
        }
        let mut new = Self::among(settings, gravity, bodies);
        new.fill(stored, scene);
        Ok(new)
    }

    /// The same pieces, but for those of a graph that is `going`, on the grid of other settings.
    /// The field must be up to date.
    pub(crate) fn rebuilt(
        &self,
        settings: RubbleSettings,
        gravity: Option<Vec3>,
        scene: &Scene,
        going: Option<GraphId>,
    ) -> Self {
        let mut new = Self::among(settings, gravity, self.terrain.bodies().cloned());
        let mut stored = self.store(scene);
        stored.shattering.retain(|_| new.space == self.space);
        for (slot, entry) in (0..).zip(&mut stored.pieces) {
            entry.take_if(|piece| Some(piece.source.graph) == going);
            let Some(StoredPiece { source, packed, .. }) = entry else { continue };
            if new.space != self.space && packed.is_there() {
                let (old, space) = (*packed, &new.space);
                packed.position = space.point(widen(self.space.position(&old)));
                packed.rotation = space.packed_orientation(self.space.rotation(&old));
                packed.velocity = space.speed(widen(self.space.velocity(&old)));
                (packed.phase, packed.spin, packed.touch, packed.level) = (MOVING, [0; 3], 0, 0);
                let measure = &self.shapes.measures[self.ledger.records.get(slot).shape as usize];
                resize(packed, measure, source.scale.into(), space);
            }
        }
        new.fill(stored, scene);
        new
    }

    fn fill(&mut self, stored: StoredRubble, scene: &Scene) {
        let mut pieces = Chunks::default();
        self.shattering = stored.shattering.iter().map(|&it| (it.slot(), it)).collect();
        pieces.grow(stored.pieces.len());
        (self.ledger.now, self.clock) = (stored.now, Clock(stored.clock));
        for piece in stored.pieces {
            let with_graph =
                |piece: StoredPiece| Some((piece, scene.graph(piece.source.graph).ok()?));
            let Some((piece, graph)) = piece.and_then(with_graph) else {
                self.ledger.add_free_slot();
                continue;
            };
            let RubbleSource { object, graph: id, fragment, scale, material_id } = piece.source;
            let shape = Shapes::of(&mut self.shapes, id, graph, fragment);
            let slot = self.ledger.add_slot();
            let origin = Origin { object, scale_bits: scale.to_bits(), material_id };
            self.ledger.fill(slot, origin, shape, piece.birth);
            self.ledger.fading.extend(piece.end.map(|end| (end, slot)));
            *pieces.get_mut(slot) = PackedRubble { shape, ..piece.packed };
        }
        // One tick finds out what is moving, and what has lost its support.
        (self.field, self.active) = (Field::new(pieces, []), self.ledger.count() as u32);
        self.sweep();
    }
}

/// Whether the landing's slot has a piece that is not fading.
fn has_piece(pieces: &[Option<StoredPiece>], landing: &PackedLanding) -> bool {
    matches!(pieces.get(landing.slot() as usize), Some(Some(StoredPiece { end: None, .. })))
}

impl StoredPiece {
    fn validate(&self, scene: &Scene) -> Result<()> {
        let RubbleSource { graph, fragment, scale, .. } = self.source;
        require_id("fragment", fragment, scene.graph(graph)?.fragments().len())?;
        require_positive("scale", scale)?;
        let is_fading = self.packed.fade > 0;
        let is_whole = self.end.is_some() == is_fading
            && self.packed.phase != [GONE, LOST][usize::from(is_fading)];
        match self.packed.is_valid() && is_whole {
            true => Ok(()),
            false => Err(Error::invalid("rubble", "a piece's numbers are out of range")),
        }
    }
}
