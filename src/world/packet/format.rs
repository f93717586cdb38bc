//! What a packet holds, and its bytes. Nothing here needs a world.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::bits::{BitReader, BitWriter, CORRUPT, OTHER_WORLD};
use crate::arena::Key;
use crate::math::random::Random;
use crate::rubble::blast::{Blast, MAX_BLASTS};
use crate::step::{FragmentRemoval, OwnerChange};
use crate::{
    Attachment, Edit, Error, Failure, Falloff, Graph, GraphId, Link, LinkId, ObjectId, PacketError,
    Placement, Removal, Result,
};

/// Version 1 has no settings, no tags, and does not say whether an object is its graph's first.
const VERSION: u8 = 2;
/// A crack's damage is sent as one of this many equal shares of its toughness.
pub(super) const CRACK_LEVELS: u32 = 1 << u8::BITS;

#[derive(Debug, Clone, Copy)]
pub(super) struct Header {
    /// The steps taken before this one.
    pub frame: u64,
    /// The [tag](seed_tag) of the owner's seed.
    pub seed: u16,
    /// The last of the [digests](digests) of the world that it is for.
    pub digest: u32,
}

/// In a packet, the bonds that an object loses are named by rank: a bond's position among those that
/// the object had intact, which for a small piece is shorter than its id.
pub(super) struct Packet<'a> {
    pub header: Header,
    pub edits: &'a [Edit],
    pub settings: &'a [u8],
    pub objects: &'a BTreeMap<ObjectId, OwnerChange>,
    /// The links that snapped, and the force on each.
    pub links: &'a [(LinkId, f32)],
    /// They throw a copy's rubble.
    pub blasts: &'a [Blast],
}

/// Reads a packet's parts in order, so that each can be checked before the next takes any memory.
pub(super) struct PacketReader<'a> {
    pub header: Header,
    version: u8,
    input: BitReader<'a>,
    handles: Handles,
    last_tag: u64,
}

pub(super) fn seed_tag(seed: u64) -> u16 {
    Random::new(seed).next_u64() as u16
}

/// Hashes of the seed, of the objects' structure before the step, and of the new pieces' handles:
/// first with no piece, and then with one more each time.
pub(super) fn digests(
    seed: u64,
    structure: u64,
    pieces: impl Iterator<Item = ObjectId>,
) -> impl Iterator<Item = u32> {
    let mix = |hash: u64, more: u64| Random::new(hash ^ more).next_u64();
    let parts = [structure].into_iter().chain(pieces.map(ObjectId::to_bits));
    parts.scan(mix(0, seed), move |hash, more| {
        *hash = mix(*hash, more);
        Some(*hash as u32)
    })
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (xxh3_64(bytes) as u32).to_le_bytes()
}

impl Packet<'_> {
    pub(super) fn write(&self) -> Vec<u8> {
        let (out, handles, last_tag) = (&mut BitWriter::default(), &mut Handles::default(), &mut 0);
        out.bits(VERSION.into(), 8);
        out.bits(self.header.seed.into(), 16);
        out.bits(self.header.digest.into(), 32);
        out.wide_number(self.header.frame);
        out.number(self.edits.len() as u32);
        self.edits.iter().for_each(|edit| write_edit(out, handles, edit));
        out.byte_list(self.settings);
        out.ids(self.objects.keys().map(|id| id.0.index));
        self.objects.values().for_each(|change| write_change(out, last_tag, change));
        out.number(self.links.len() as u32);
        for &(link, force) in self.links {
            handles.write(out, link.0);
            out.float(force);
        }
        self.blasts.iter().for_each(|blast| write_blast(out, blast));
        let mut bytes = std::mem::take(&mut out.bytes);
        bytes.extend(checksum(&bytes));
        bytes
    }
}

fn write_change(out: &mut BitWriter, last_tag: &mut u64, change: &OwnerChange) {
    out.ids(change.broken.iter().copied());
    out.ids_with(&change.snapped, BitWriter::float);
    out.ids(change.removed.iter().map(|removal| removal.fragment));
    for removal in &change.removed {
        out.number(u32::from(removal.cause == Removal::Requested));
        out.wide_number(removal.tag ^ std::mem::replace(last_tag, removal.tag));
    }
    out.ids(change.anchors.iter().copied());
    out.ids(change.refused.iter().copied());
    out.ids_with(&change.cracks, |out, level| out.bits(level.into(), u8::BITS));
    out.ids_with(&change.overloaded, |out, failure| out.number(failure as u32));
    out.ids(change.detached_islands.iter().copied());
    if let Some(finer) = &change.finer {
        out.ids(finer.iter().copied());
    }
}

impl<'a> PacketReader<'a> {
    /// Reads the header.
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self> {
        // Every version ends in this checksum, so that damage is not taken for another version.
        let sealed = bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum);
        let mut input = BitReader::new(sealed.ok_or(CORRUPT)?.0);
        let version = input.bits(8)? as u8;
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Packet(PacketError::UnknownVersion(version)));
        }
        let (seed, digest) = (input.bits(16)? as u16, input.bits(32)? as u32);
        let header = Header { seed, digest, frame: input.wide_number()? };
        Ok(Self { header, version, input, handles: Handles::default(), last_tag: 0 })
    }

    /// They may remove this many objects and links besides those that they add.
    pub(super) fn edits(&mut self, mut removable: usize) -> Result<Vec<Edit>> {
        let count = self.input.number()?;
        let edit = |_| {
            let edit = read_edit(&mut self.input, &mut self.handles, self.version)?;
            removable = match edit {
                Edit::ObjectAdded { .. } | Edit::LinkAdded(..) => removable + 1,
                _ => removable.checked_sub(1).ok_or(OTHER_WORLD)?,
            };
            Ok(edit)
        };
        (0..count).map(edit).collect()
    }

    pub(super) fn settings(&mut self) -> Result<Vec<u8>> {
        if self.version == 1 { Ok(Vec::new()) } else { self.input.byte_list() }
    }

    /// The slots of at most this many objects, ascending. A [change](Self::change) follows for each.
    pub(super) fn slots(&mut self, most: usize) -> Result<Vec<u32>> {
        self.input.ids(most)
    }

    /// That of an object of this graph.
    pub(super) fn change(&mut self, graph: &Graph) -> Result<OwnerChange> {
        let (bonds, fragments) = (graph.bonds().len(), graph.fragments().len());
        let Self { input, version, last_tag, .. } = self;
        let (broken, snapped) = (input.ids(bonds)?, input.ids_with(bonds, read_force)?);
        let removed = input.ids(fragments)?;
        let removal = |fragment| {
            let cause = [Removal::Crushed, Removal::Requested].get(input.number()? as usize);
            *last_tag ^= if *version == 1 { 0 } else { input.wide_number()? };
            Ok(FragmentRemoval { fragment, cause: *cause.ok_or(CORRUPT)?, tag: *last_tag })
        };
        let removed: Vec<_> = removed.into_iter().map(removal).collect::<Result<_>>()?;
        let replaced = removed.iter().map(|removal| removal.replacements(graph).len()).sum();
        Ok(OwnerChange {
            broken,
            snapped,
            removed,
            anchors: input.ids(fragments)?,
            refused: input.ids(fragments)?,
            cracks: input.ids_with(bonds, |input| Ok(input.bits(u8::BITS)? as u8))?,
            overloaded: input.ids_with(bonds, |input| {
                Failure::ALL.get(input.number()? as usize).copied().ok_or(CORRUPT)
            })?,
            detached_islands: input.ids(fragments)?,
            finer: (replaced > 0).then(|| input.ids(replaced)).transpose()?,
        })
    }

    /// At most this many links that snapped.
    pub(super) fn links(&mut self, most: usize) -> Result<Vec<(LinkId, f32)>> {
        let (count, input) = (self.input.count(most)?, &mut self.input);
        let link = |_| Ok((LinkId(self.handles.read(input)?), read_force(input)?));
        (0..count).map(link).collect()
    }

    /// They fill the rest of the packet.
    pub(super) fn blasts(mut self) -> Result<Vec<Blast>> {
        let mut blasts = Vec::new();
        while self.version > 1 && blasts.len() < MAX_BLASTS && self.input.has_whole_byte() {
            blasts.push(read_blast(&mut self.input)?);
        }
        self.input.finish().map(|()| blasts)
    }
}

/// A blast from a point has its second end left out, and one on every layer has short layers.
fn write_blast(out: &mut BitWriter, blast: &Blast) {
    let is_capsule = blast.ends[0].map(f32::to_bits) != blast.ends[1].map(f32::to_bits);
    out.bits(u64::from(is_capsule) | u64::from(blast.has_cover) << 1, 2);
    out.number(!blast.layers);
    blast.numbers()[..if is_capsule { 9 } else { 6 }].iter().for_each(|&number| out.float(number));
}

fn read_blast(input: &mut BitReader) -> Result<Blast> {
    let (flags, layers) = (input.bits(2)?, !input.number()?);
    let mut three = || {
        let numbers = [input.float()?, input.float()?, input.float()?];
        numbers.iter().all(|number| number.is_finite()).then_some(numbers).ok_or(CORRUPT)
    };
    let ([impulse, min_radius, max_radius], start) = (three()?, three()?);
    let ends = [start, if flags & 1 == 1 { three()? } else { start }];
    let falloff = Falloff { min_radius, max_radius };
    Ok(Blast { ends, falloff, impulse, layers, has_cover: flags & 2 != 0 })
}

fn read_force(input: &mut BitReader) -> Result<f32> {
    Some(input.float()?).filter(|&force| force > 0.0 && force.is_finite()).ok_or(CORRUPT)
}

/// Spells each handle by its distance from the last, since debris is mostly removed in runs.
#[derive(Default)]
struct Handles {
    index: u32,
    generation: u32,
}

impl Handles {
    fn write(&mut self, out: &mut BitWriter, key: Key) {
        out.step(&mut self.index, key.index);
        out.step(&mut self.generation, key.generation);
    }

    fn read(&mut self, input: &mut BitReader) -> Result<Key> {
        Ok(Key {
            index: input.step(&mut self.index)?,
            generation: input.step(&mut self.generation)?,
        })
    }
}

fn write_edit(out: &mut BitWriter, handles: &mut Handles, edit: &Edit) {
    match *edit {
        Edit::ObjectRemoved(object) => {
            out.number(0);
            handles.write(out, object.0);
        }
        Edit::ObjectAdded { object, graph, graph_hash, placement, is_first } => {
            out.number(1);
            [object.0, graph.0].into_iter().for_each(|key| handles.write(out, key));
            out.bits(graph_hash, 64);
            let Placement { translation, rotation, scale } = placement;
            translation.into_iter().chain(rotation).chain([scale]).for_each(|part| out.float(part));
            out.bits(is_first.into(), 1);
        }
        Edit::LinkRemoved(link) => {
            out.number(2);
            handles.write(out, link.0);
        }
        Edit::LinkAdded(id, link) => {
            out.number(if link.b.is_none() { 3 } else { 4 });
            handles.write(out, id.0);
            for end in link.ends() {
                handles.write(out, end.object.0);
                out.number(end.fragment);
            }
            out.float(link.max_force);
        }
    }
}

fn read_edit(input: &mut BitReader, handles: &mut Handles, version: u8) -> Result<Edit> {
    let (kind, key) = (input.number()?, handles.read(input)?);
    Ok(match kind {
        0 => Edit::ObjectRemoved(ObjectId(key)),
        1 => {
            let (graph, graph_hash) = (GraphId(handles.read(input)?), input.bits(64)?);
            let mut placement = Placement::IDENTITY;
            let Placement { translation, rotation, scale } = &mut placement;
            for number in translation.iter_mut().chain(rotation).chain([scale]) {
                *number = input.float()?;
            }
            let placement = placement.validated().map_err(|_| CORRUPT)?;
            let is_first = version > 1 && input.bits(1)? == 1;
            Edit::ObjectAdded { object: ObjectId(key), graph, graph_hash, placement, is_first }
        }
        2 => Edit::LinkRemoved(LinkId(key)),
        3 | 4 => {
            let mut end = || -> Result<_> {
                Ok(Attachment { object: ObjectId(handles.read(input)?), fragment: input.number()? })
            };
            let (a, b) = (end()?, (kind == 4).then(end).transpose()?);
            let rating = Some(input.float()?).filter(|&rating| rating >= 0.0);
            Edit::LinkAdded(LinkId(key), Link { a, b, max_force: rating.ok_or(CORRUPT)? })
        }
        _ => return Err(CORRUPT),
    })
}
