//! Masks of broken objects, materials, hulls and boxes, kept on the device by stamp, and objects'
//! records, kept by slot.
//!
//! Tables are only appended, so a frame's new ones are one copy. Those of old stamps are never
//! asked for again. When most of the buffer is no longer in use it is emptied, and the tables that
//! are still wanted come back as frames ask for them. The host has a copy of them all, but for the
//! [masks that the device keeps](super::intact).

use std::collections::hash_map::Entry;
use std::sync::Arc;

use bytemuck::Pod;
use wgpu::Buffer;

use super::StampMap;
use super::hulls::{HullTree, missing_chunks, write_hulls};
use super::intact::IntactMasks;
use super::masks::{MaskForm, Shape, write_fragments, write_mask};
use crate::backend::gpu::context::{Context, MIN_BUFFER};
use crate::backend::gpu::layout::{self, NONE, append, bytes_of};
use crate::cover::{Occluder, Shaft, bounded_resistance};
use crate::graph::BondMaterials;
use crate::graph::{BLOCK, FragmentBoxes, GraphLayout, GraphMaterials, Subgraph};
use crate::handles::FamilyId;
use crate::math::prefetch::prefetch;
use crate::{Material, Toughness};

/// The buffer is emptied once it has both this many words, and `SLACK` times the most that one
/// frame has used since it was last empty.
const MIN_TO_EVICT: usize = 1 << 18;
const SLACK: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    Mask(MaskForm),
    Materials,
    Strengths,
    ToughnessKinds,
    Resistances,
    Hulls,
    Places,
    Anchors,
    Boxes { block: u32, by_place: bool },
}

/// An object has a record for each of its uses, so that a game which has several sends none twice.
#[derive(Clone, Copy)]
pub enum RecordKind {
    Bonds,
    Fragments,
    Damage,
    /// The last of a family's, which its pieces share for as long as they have not moved.
    Family,
}

#[derive(Clone, Debug, Default)]
struct Place {
    start: u32,
    len: u32,
    last_frame: u64,
}

impl Place {
    /// Its length if this is its first use in the frame, and otherwise 0.
    #[inline]
    fn use_in(&mut self, frame: u64) -> usize {
        if std::mem::replace(&mut self.last_frame, frame) == frame { 0 } else { self.len as usize }
    }
}

/// The tables as one batch sees them.
#[derive(Debug, Default)]
pub struct TableUpload {
    /// While a batch holds it, the words that it has are not overwritten.
    pub buffer: Option<Arc<Buffer>>,
    /// What the batch must add to the buffer, and where.
    pub words: Vec<u32>,
    pub offset: u64,
    /// The buffer that this one replaces, from which all before the offset comes.
    pub outgrown: Option<Arc<Buffer>>,
}

#[derive(Debug)]
pub struct Tables {
    buffer: Arc<Buffer>,
    words: Vec<u32>,
    /// How many of `words` have been given to a batch to upload.
    sent: usize,
    places: StampMap<(u64, Form), Place>,
    /// By kind and slot, where the object's record last was. It holds only if the words there agree.
    records: [Vec<u32>; 4],
    intact: IntactMasks,
    version: u32,
    /// Lists of anchors are known by their addresses, which these keep from being used again.
    anchors: Vec<Arc<[u32]>>,
    frame: u64,
    used_in_frame: usize,
    max_used: usize,
}

impl Tables {
    pub fn new(context: &Context) -> Self {
        Self {
            buffer: Arc::new(context.storage("tables", MIN_BUFFER)),
            words: Vec::new(),
            sent: 0,
            places: StampMap::default(),
            records: Default::default(),
            intact: IntactMasks::default(),
            version: 0,
            anchors: Vec::new(),
            frame: 0,
            used_in_frame: 0,
            max_used: 0,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.max_used = self.max_used.max(std::mem::take(&mut self.used_in_frame));
        if self.words.len() > MIN_TO_EVICT.max(SLACK * self.max_used) {
            self.evict_all();
        }
    }

    /// No batch may be open.
    pub fn evict_all(&mut self) {
        self.words.clear();
        self.places.clear();
        self.anchors.clear();
        self.intact.clear();
        self.records.iter_mut().for_each(Vec::clear);
        (self.sent, self.max_used) = (0, 0);
        self.version = self.version.wrapping_add(1);
    }

    /// Changes whenever tables are taken away.
    #[inline]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Where a record is. It is added unless it is the same as the last under one of these keys, each a
    /// kind and an object's slot or a family.
    #[inline]
    pub fn record<T: Pod>(&mut self, keys: &[(RecordKind, usize)], record: &T) -> u32 {
        let record = bytemuck::cast_slice(std::slice::from_ref(record));
        let mut last =
            keys.iter().filter_map(|&(kind, at)| self.records[kind as usize].get(at).copied());
        let is_there = |start: &u32| {
            let there =
                self.words.get(*start as usize..).and_then(|there| there.get(..record.len()));
            // With no call and no branch, as nearly every record is the same.
            there.is_some_and(|there| {
                there.iter().zip(record).fold(0, |all, (a, b)| all | a ^ b) == 0
            })
        };
        let start = last.find(is_there).unwrap_or(self.words.len() as u32);
        if start as usize == self.words.len() {
            self.words.extend_from_slice(record);
        }
        for &(kind, at) in keys {
            let starts = &mut self.records[kind as usize];
            starts.resize(starts.len().max(at + 1), NONE);
            starts[at] = start;
        }
        self.used_in_frame += record.len();
        start
    }

    /// Asks for the memory that the record and the masks of an object that takes damage need.
    #[inline]
    pub fn prefetch(&self, slot: usize, family: FamilyId) {
        self.intact.prefetch(slot);
        prefetch(&self.records[RecordKind::Family as usize], family.index());
        if let Some(&start) = self.records[RecordKind::Damage as usize].get(slot) {
            (0..2)
                .for_each(|line| prefetch(&self.words, (start as usize).saturating_add(16 * line)));
        }
    }

    pub fn has_room(&self, context: &Context, words: usize) -> bool {
        bytes_of::<u32>(self.words.len() + words) <= context.binding_limit
    }

    /// Where the shape's subgraph is, or `NONE` if it is whole.
    pub fn mask(&mut self, shape: Shape, form: MaskForm) -> u32 {
        let Some(subgraph) = shape.subgraph else { return NONE };
        let write = |words: &mut Vec<u32>| write_mask(words, shape.graph, subgraph, form);
        let start = self.place(subgraph.stamp, Form::Mask(form), write);
        debug_assert!(self.holds(start, write), "a subgraph changed and its stamp did not");
        start
    }

    /// Where the intact bonds of the object in a slot are: see [`IntactMasks::current`].
    #[inline]
    pub fn intact_bonds(&mut self, slot: usize, shape: Shape) -> u32 {
        self.intact.current(&mut self.words, slot, shape)
    }

    /// Where those that a step leaves will be: see [`IntactMasks::promise`].
    #[inline]
    pub fn kept_bonds(&mut self, slot: usize, shape: Shape, stamp: Option<u64>) -> u32 {
        self.used_in_frame += 2 * (1 + shape.mask_words());
        stamp.map_or(NONE, |stamp| self.intact.promise(&mut self.words, slot, shape, stamp))
    }

    /// Where the [`layout::BondMaterial`]s are, ascending by bond.
    pub fn materials(&mut self, graph: &GraphLayout, materials: &BondMaterials) -> u32 {
        self.place(materials.stamp, Form::Materials, |words| {
            append(words, materials.by_id(graph).into_iter().map(bond_material));
        })
    }

    /// Where each bond's stored toughness and threshold are, by id.
    pub fn strengths(&mut self, graph: &GraphLayout, materials: &GraphMaterials) -> u32 {
        self.place(materials.stamp, Form::Strengths, |words| {
            write_by_id(words, graph, &materials.strengths, |of| [&of.toughness, &of.threshold]);
        })
    }

    /// Where each bond's toughness per area and per bond are, by id.
    pub fn toughness_kinds(&mut self, graph: &GraphLayout, materials: &GraphMaterials) -> u32 {
        self.place(materials.stamp, Form::ToughnessKinds, |words| {
            write_by_id(words, graph, &materials.toughness_kinds, |of| {
                [&of.per_area, &of.per_bond]
            });
        })
    }

    /// Where the subgraph's [`MaskForm::FragmentBits`] are, in a graph of so many fragments.
    pub fn fragments(&mut self, subgraph: &Subgraph, count: usize) -> u32 {
        let write = |words: &mut Vec<u32>| write_fragments(words, subgraph, count);
        self.place(subgraph.stamp, Form::Mask(MaskForm::FragmentBits), write)
    }

    /// Where each fragment's resistance is, with `NONE` for those that have none of their own.
    pub fn resistances(&mut self, materials: &GraphMaterials) -> u32 {
        let bits =
            |&value: &f32| if value >= 0.0 { bounded_resistance(value).to_bits() } else { NONE };
        self.place(materials.stamp, Form::Resistances, |words| {
            words.extend(materials.resistances.iter().map(bits));
        })
    }

    /// A tree with at least those of the occluder's solids that lines within `shaft` may meet.
    pub fn hulls(&mut self, occluder: &Occluder, shaft: impl FnOnce() -> Shaft) -> HullTree {
        let (hulls, end) = (occluder.solids.hulls(), self.words.len());
        let key = (hulls.stamp, Form::Hulls);
        let old = self.places.get(&key).map(|place| place.start);
        let missing = missing_chunks((&self.words, old), hulls, shaft, &occluder.bounds);
        if old.is_none() || !missing.is_empty() {
            let start = write_hulls(&mut self.words, hulls, old, &missing);
            let place = self.places.entry(key).or_default();
            let added = self.words.len() - end;
            (place.start, place.len) = (start, place.len + added as u32);
            self.used_in_frame += if place.last_frame == self.frame { added } else { 0 };
        }
        let start = self.place(hulls.stamp, Form::Hulls, |_| {});
        HullTree::at(&self.words, start)
    }

    /// Where the boxes of one block of a centre graph are, by lane.
    pub fn boxes(
        &mut self,
        boxes: &FragmentBoxes,
        centres: &GraphLayout,
        block: u32,
        by_place: bool,
    ) -> u32 {
        let lanes = (block * BLOCK as u32..centres.bonds.len() as u32).take(BLOCK);
        let fragments = lanes.map(|at| if by_place { centres.bond_at(at) } else { at });
        self.place(boxes.stamp, Form::Boxes { block, by_place }, |words| {
            append(words, fragments.map(|fragment| *boxes.of(fragment)));
        })
    }

    /// Where the graph's bond ids are, by place.
    pub fn places(&mut self, graph: &GraphLayout) -> u32 {
        let ids = &graph.sorted.ids.as_flattened()[..graph.bonds.len()];
        self.place(graph.uid, Form::Places, |words| words.extend_from_slice(ids))
    }

    /// Where a count of words is, and then a bit for each of these ascending anchors. `NONE` if there
    /// are none.
    pub fn anchors(&mut self, anchors: &Arc<[u32]>) -> u32 {
        let Some(&last) = anchors.last() else { return NONE };
        let end = self.end();
        let start = self.place(anchors.as_ptr().addr() as u64, Form::Anchors, |words| {
            words.push(last / 32 + 1);
            words.resize(end + 2 + last as usize / 32, 0);
            anchors.iter().for_each(|id| words[end + 1 + *id as usize / 32] |= 1 << (id % 32));
        });
        if self.end() > end {
            self.anchors.push(Arc::clone(anchors));
        }
        start
    }

    /// Where the next new table will be.
    pub fn end(&self) -> usize {
        self.words.len()
    }

    /// Takes back the tables that were added since [`Self::end`] gave this, within the open batch. None
    /// may be [intact bonds](Self::intact_bonds).
    pub fn truncate(&mut self, end: usize) {
        if end < self.words.len() {
            self.words.truncate(end);
            self.version = self.version.wrapping_add(1);
            self.places.retain(|_, place| (place.start as usize) < end);
        }
    }

    /// Hands what is new to a batch that is complete. Batches must be launched in this order.
    pub fn close_batch(&mut self, context: &Context, upload: &mut TableUpload) {
        let bytes = bytes_of::<u32>(self.words.len());
        // A batch that is still out may run again, on the tables that it began with.
        let would_overwrite = self.sent == 0 && bytes > 0 && Arc::strong_count(&self.buffer) > 1;
        let end = self.intact.end_to_upload(self.words.len()).max(self.sent);
        upload.outgrown = None;
        if would_overwrite || self.buffer.size() < bytes {
            // Objects that move or break fill it up to where it is emptied, which must not replace it again.
            let filled =
                (2 * MIN_TO_EVICT).max((SLACK + 2) * self.max_used.max(self.used_in_frame));
            let usual = bytes_of::<u32>(filled).min(context.binding_limit);
            self.words.reserve((usual as usize / 4).saturating_sub(self.words.len()));
            let size = context.roomy(bytes.max(usual)).max(self.buffer.size());
            let old =
                std::mem::replace(&mut self.buffer, Arc::new(context.storage("tables", size)));
            if self.sent > 0 {
                // A step that has yet to run again would write its masks to the old one.
                self.intact.clear();
                upload.outgrown = Some(old);
            }
        }
        upload.buffer = Some(Arc::clone(&self.buffer));
        upload.offset = bytes_of::<u32>(self.sent);
        upload.words.clear();
        upload.words.extend_from_slice(&self.words[self.sent..end]);
        self.sent = self.words.len();
    }

    fn holds(&self, start: u32, write: impl FnOnce(&mut Vec<u32>)) -> bool {
        let mut table = Vec::new();
        write(&mut table);
        self.words[start as usize..].starts_with(&table)
    }

    fn place(&mut self, stamp: u64, form: Form, write: impl FnOnce(&mut Vec<u32>)) -> u32 {
        let place = match self.places.entry((stamp, form)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let start = self.words.len() as u32;
                write(&mut self.words);
                new.insert(Place { start, len: self.words.len() as u32 - start, last_frame: 0 })
            }
        };
        self.used_in_frame += place.use_in(self.frame);
        place.start
    }
}

/// Appends two numbers for each bond, from blocks of places.
fn write_by_id<T>(
    words: &mut Vec<u32>,
    graph: &GraphLayout,
    blocks: &[T],
    columns: impl Fn(&T) -> [&[f32; BLOCK]; 2],
) {
    let of_bond = |bond| {
        let place = graph.place_of(bond) as usize;
        columns(&blocks[place / BLOCK]).map(|column| column[place % BLOCK])
    };
    append(words, (0..graph.bonds.len() as u32).map(of_bond));
}

/// What a material leaves unset comes from the object in the shader, so that pieces can share the
/// table.
fn bond_material((bond, material): (u32, Material)) -> layout::BondMaterial {
    let (toughness, per_area) = match material.toughness {
        Some(Toughness::PerBond(toughness)) => (toughness.to_bits(), false),
        Some(Toughness::PerArea(toughness)) => (toughness.to_bits(), toughness.is_finite()),
        None => (NONE, false),
    };
    let threshold = material.threshold.map_or(NONE, f32::to_bits);
    layout::BondMaterial { bond, toughness, per_area: per_area.into(), threshold }
}
