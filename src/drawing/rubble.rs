//! Brings the table up to date with the chunks of rubble that have changed.

use std::sync::Arc;

use super::Drawing;
use super::instances::InstanceId;
use super::layout::{CENTER_WORDS, CENTERS_AT, NOTHING, PIECE_WORDS, PIECES_AT, RUBBLE, SPACE_AT};
use super::table::Span;
use crate::{Result, RubbleSlots, RubbleSource, RubbleView, Scene};

const CHUNK: usize = RubbleSlots::PER_CHUNK;

/// What the table shows of a world's rubble.
#[derive(Debug, Default)]
pub(super) struct ShownRubble {
    /// By slot, the instance that its piece is in, and its fragment.
    slots: Vec<Option<(InstanceId, u32)>>,
    /// By chunk, the versions of its sources and of its pieces. No version is 0.
    source_versions: Vec<u64>,
    piece_versions: Vec<u64>,
    centers: Span,
    /// Empty for as long as a shader reads the pieces from the device that moves them.
    pieces: Span,
}

impl Drawing {
    /// Takes out the pieces whose slots are free or hold another fragment. It comes before any object
    /// is placed, as a rollback gives fragments back to objects.
    pub(crate) fn shrink_rubble(&mut self, scene: &Scene, slots: Option<RubbleSlots>) {
        let Self { rubble, instances, table, .. } = self;
        let mut versions = slots.iter().flat_map(RubbleSlots::versions);
        let chunks = rubble.slots.chunks_mut(CHUNK).zip(&mut rubble.source_versions);
        for (first, (chunk, version)) in (0..).step_by(CHUNK).zip(chunks) {
            if versions.next().unwrap_or(0) == *version {
                continue;
            }
            *version = 0;
            for (slot, shown) in (first..).zip(chunk) {
                let is_same = |&mut (id, fragment): &mut (InstanceId, u32)| {
                    let (was, now) = (instances.origin(id), slots.and_then(|all| all.source(slot)));
                    now.is_some_and(|now| (now.graph, now.fragment) == (was.graph, fragment))
                        && scene
                            .graph(was.graph)
                            .is_ok_and(|now| Arc::ptr_eq(&now.layout, was.layout))
                };
                if let Some((id, fragment)) = shown.take_if(|shown| !is_same(shown))
                    && instances.remove_holder(table, id)
                {
                    instances.set_holder(table, id, fragment, NOTHING);
                }
            }
        }
    }

    /// Puts each new piece in an instance, and writes its fragment's centre and its scale.
    pub(crate) fn place_rubble(&mut self, scene: &Scene, slots: RubbleSlots) -> Result<()> {
        let chunks = slots.versions().len().max(self.rubble.source_versions.len());
        self.table.reserve(&mut self.rubble.centers, CENTER_WORDS * CHUNK * chunks)?;
        self.table.set(CENTERS_AT, self.rubble.centers.start);
        self.table.set_all(SPACE_AT, &bytemuck::cast::<_, [u32; 8]>(slots.space())[..5]);
        self.rubble.slots.resize(CHUNK * chunks, None);
        self.rubble.source_versions.resize(chunks, 0);
        let mut last = None;
        for (chunk, version) in slots.versions().enumerate() {
            if std::mem::replace(&mut self.rubble.source_versions[chunk], version) == version {
                continue;
            }
            for slot in CHUNK * chunk..CHUNK * (chunk + 1) {
                let Some(source) = slots.source(slot as u32) else { continue };
                let RubbleSource { object, graph, fragment, scale, .. } = source;
                let Ok(layout) = scene.graph(graph).map(|graph| &graph.layout) else { continue };
                let [x, y, z] = layout.fragments[fragment as usize];
                let at = self.rubble.centers.start as usize + CENTER_WORDS * slot;
                self.table.set_all(at, &[x, y, z, scale].map(f32::to_bits));
                if self.rubble.slots[slot].is_none() {
                    let (likely, holder) = ([self.instance_of(object), last], RUBBLE | slot as u32);
                    let table = &mut self.table;
                    let id = self.instances.add_loose(
                        table,
                        (graph, layout),
                        holder,
                        fragment,
                        likely,
                    )?;
                    (self.rubble.slots[slot], last) = (Some((id, fragment)), Some(id));
                }
            }
        }
        Ok(())
    }

    /// Copies the chunks of pieces that have moved. With `None`, the pieces are in a buffer of their own.
    pub(crate) fn copy_pieces(&mut self, view: Option<RubbleView>) -> Result<()> {
        let (Self { rubble, table, .. }, words) = (self, PIECE_WORDS * CHUNK);
        let Some(view) = view else {
            table.set(PIECES_AT, 0);
            return Ok(());
        };
        let chunks = view.chunks().len().max(rubble.source_versions.len());
        table.reserve(&mut rubble.pieces, words * chunks)?;
        table.set(PIECES_AT, rubble.pieces.start);
        rubble.piece_versions.resize(chunks, 0);
        for (chunk, (version, pieces)) in view.chunks().enumerate() {
            if std::mem::replace(&mut rubble.piece_versions[chunk], version) != version {
                let start = rubble.pieces.start as usize + words * chunk;
                table.set_all(start, bytemuck::cast_slice(pieces));
            }
        }
        Ok(())
    }
}
