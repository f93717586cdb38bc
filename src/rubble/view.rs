//! Rubble as a game reads it.

use super::chunks::CHUNK;
use super::ledger::Record;
use super::tick::PackedLanding;
use super::{Field, PackedRubble, Report, Rubble, RubbleSpace};
use crate::{Element, GraphId, Mismatch, ObjectId, Quantity};

/// The fragment that a piece of rubble is.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RubbleSource {
    /// The object that it left, which may be gone since.
    pub object: ObjectId,
    /// That object's graph.
    pub graph: GraphId,
    /// Its id in the graph.
    pub fragment: u32,
    /// That object's scale.
    pub scale: f32,
    /// The [id](crate::Material::id) of its material.
    pub material_id: Option<u32>,
}

/// A piece of rubble, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RubblePiece {
    /// Its place among the [packed pieces](RubbleView::chunks). A later piece may get the same.
    pub slot: u32,
    /// What it is.
    pub source: RubbleSource,
    /// Of its centre of mass, which is its fragment's centre.
    pub position: [f32; 3],
    /// Turns its fragment from its graph's axes: x y z w.
    pub rotation: [f32; 4],
    /// Of its centre of mass.
    pub velocity: [f32; 3],
    /// Whether it lies still.
    pub at_rest: bool,
    /// 1, until it fades to 0 over its last second.
    pub opacity: f32,
}

/// A piece of rubble that hit something hard.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RubbleLanding {
    /// What it is.
    pub source: RubbleSource,
    /// Of its centre, in world space.
    pub position: [f32; 3],
    /// Towards what it hit.
    pub speed: f32,
    /// Its own, in the world.
    pub volume: f32,
}

/// Which fragment each slot of rubble holds. Reading this never waits for a device.
#[derive(Debug, Clone, Copy)]
pub struct RubbleSlots<'a>(pub(crate) &'a Rubble);

impl<'a> RubbleSlots<'a> {
    /// The slots in a chunk.
    pub const PER_CHUNK: usize = CHUNK;

    /// The pieces, with those that are fading.
    pub fn count(&self) -> usize {
        self.0.ledger.count()
    }

    /// `None` if the slot is free.
    pub fn source(&self, slot: u32) -> Option<RubbleSource> {
        let records = &self.0.ledger.records;
        self.0.source(((slot as usize) < records.len()).then(|| records.get(slot))?)
    }

    /// A number for each chunk of slots, which is another whenever any of their sources is.
    pub fn versions(&self) -> impl ExactSizeIterator<Item = u64> + use<'a> {
        self.0.ledger.records.0.iter().map(|chunk| chunk.stamp())
    }

    /// What reads the packed pieces.
    pub fn space(&self) -> RubbleSpace {
        self.0.space
    }
}

/// A world's rubble after its last step.
#[derive(Debug, Clone, Copy)]
pub struct RubbleView<'a>(pub(crate) &'a Rubble);

impl<'a> RubbleView<'a> {
    /// What the pieces are.
    pub fn slots(&self) -> RubbleSlots<'a> {
        RubbleSlots(self.0)
    }

    /// Every piece, by slot.
    pub fn pieces(&self) -> impl Iterator<Item = RubblePiece> + use<'a> {
        let (slots, space) = (self.slots(), self.0.space);
        let there = self.0.field.pieces.iter().filter(|(_, piece)| piece.is_there());
        there.filter_map(move |(slot, piece)| {
            Some(RubblePiece {
                slot,
                source: slots.source(slot)?,
                position: space.position(piece),
                rotation: space.rotation(piece),
                velocity: space.velocity(piece),
                at_rest: piece.is_at_rest(),
                opacity: piece.opacity(),
            })
        })
    }

    /// Of every piece's slot, source and state. It is equal on every backend, as the state hash is,
    /// which leaves rubble out.
    pub fn hash(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        for (slot, piece) in self.0.field.pieces.iter().filter(|(_, piece)| piece.is_there()) {
            let source = self.slots().source(slot).map(|it| (it.object.to_bits(), it.fragment));
            let (object, fragment) = source.unwrap_or_default();
            hasher.update(bytemuck::bytes_of(&[object, slot.into()]));
            // A shape's number depends on history.
            hasher.update(bytemuck::bytes_of(&PackedRubble { shape: fragment, ..*piece }));
        }
        hasher.digest()
    }

    /// Every slot, [in chunks](RubbleSlots::PER_CHUNK). Each comes with a number that is another
    /// whenever its contents are, so that a renderer uploads only what has moved.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = (u64, &'a [PackedRubble])> + use<'a> {
        self.0.field.pieces.0.iter().map(|chunk| (chunk.stamp(), &chunk.items()[..]))
    }
}

impl Rubble {
    pub(super) fn source(&self, record: &Record) -> Option<RubbleSource> {
        let origin = self.ledger.origin(record)?;
        let measure = &self.shapes.measures[record.shape as usize];
        Some(RubbleSource {
            object: origin.object,
            graph: measure.graph,
            fragment: measure.fragment,
            scale: origin.scale(),
            material_id: origin.material_id,
        })
    }

    /// The first word in which a backend's pieces differ from the reference's, or else its count of
    /// active pieces if its report differs.
    pub(crate) fn mismatch<'a>(
        &self,
        (expected, report): (&Field, &Report),
        (pieces, actual): (impl Iterator<Item = &'a PackedRubble>, &Report),
    ) -> Option<Mismatch> {
        let differs = expected.pieces.iter().zip(pieces).find(|((_, wanted), got)| wanted != got);
        let (slot, (expected, actual)) = match differs {
            Some(((slot, &wanted), &got)) => {
                let [wanted, got] = [wanted, got].map(bytemuck::cast::<_, [i32; 13]>);
                (slot, wanted.into_iter().zip(got).find(|(wanted, got)| wanted != got)?)
            }
            None => {
                (report != actual).then_some((0, (report.active as i32, actual.active as i32)))?
            }
        };
        let source = RubbleSlots(self).source(slot);
        Some(Mismatch {
            quantity: Quantity::Rubble,
            query: slot as usize,
            object: source.map_or(ObjectId::NONE, |source| source.object),
            element: Element::Fragment(source.map_or(0, |source| source.fragment)),
            expected: expected as f32,
            actual: actual as f32,
        })
    }

    pub(super) fn landing(&self, landing: &PackedLanding) -> Option<RubbleLanding> {
        let record = self.ledger.records.get(landing.slot());
        let source @ RubbleSource { scale, .. } = self.source(record)?;
        Some(RubbleLanding {
            source,
            position: self.space.point_to_world(landing.piece.position),
            speed: (f64::from(landing.speed()) * self.space.speed_unit()) as f32,
            volume: self.shapes.measures[record.shape as usize].volume * (scale * scale * scale),
        })
    }
}
