//! The messages, as bytes: `postcard`, and then the low 32 bits of an XXH3 whose seed says what they are.

use bevy::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shockfront::{Backend, Engine, Graph, ObjectId, Placement};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::Error;
use crate::identity::Identity;
use crate::step::Effect;

/// The most bytes in a message, before or after it is inflated.
const MAX_BYTES: usize = 64 << 20;
/// The most graphs that a client may say it has. Any others are sent whole.
pub(super) const MAX_HASHES: usize = 1 << 16;
/// Positions are in these, in metres.
const UNIT: f32 = 1.0 / 1024.0;
/// The parts of a unit quaternion but the largest are within ±1/√2, and get 15 bits each.
const ROTATION_STEPS: f32 = 16_383.0 * std::f32::consts::SQRT_2;

pub(super) trait Wire: Serialize + DeserializeOwned {
    /// It changes with the format.
    const SEED: u64;
    const MAX_BYTES: usize;

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = postcard::to_allocvec(self).unwrap_or_default();
        bytes.extend((xxh3_64_with_seed(&bytes, Self::SEED) as u32).to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let parts = bytes.split_last_chunk().filter(|_| bytes.len() <= Self::MAX_BYTES);
        let is_intact = |&(body, sum): &(&[u8], &[u8; 4])| {
            xxh3_64_with_seed(body, Self::SEED) as u32 == u32::from_le_bytes(*sum)
        };
        let (body, _) = parts.filter(is_intact).ok_or(Error::BadMessage)?;
        postcard::from_bytes(body).map_err(|_| Error::BadMessage)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToClient {
    /// A [`Snapshot`], deflated.
    Snapshot(Vec<u8>),
    Frame(Frame),
    Poses {
        tick: u64,
        poses: Vec<Pose>,
    },
}

/// Each has the hashes of graphs.
#[derive(Serialize, Deserialize)]
pub(super) enum ToServer {
    /// Asks for a snapshot, with all that the client has.
    Join(Vec<u64>),
    /// It has gained these.
    Have(Vec<u64>),
}

impl Wire for ToClient {
    const SEED: u64 = 0x0101;
    const MAX_BYTES: usize = MAX_BYTES;
}

impl Wire for ToServer {
    const SEED: u64 = 0x0102;
    const MAX_BYTES: usize = 10 * MAX_HASHES + 16;
}

impl Wire for Snapshot {
    const SEED: u64 = 0x0103;
    const MAX_BYTES: usize = MAX_BYTES;
}

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// That of the last frame that it includes.
    pub tick: u64,
    pub save: Vec<u8>,
    /// Each destructible, its own object and its pieces.
    pub destructibles: Vec<(Identity, Option<Id>, Vec<Id>)>,
}

#[derive(Serialize, Deserialize, Default)]
pub(super) struct Frame {
    /// It counts frames, and goes on counting through a rollback.
    pub tick: u64,
    pub packet: Vec<u8>,
    /// Those that the packet needs and this client lacks, each [packed](pack_graph).
    pub graphs: Vec<Vec<u8>>,
    /// The destructibles among the packet's new objects.
    pub added: Vec<(Id, Identity)>,
    /// What has stopped moving, and exactly where: a translation, a rotation and a scale.
    pub rests: Vec<(Id, [f32; 3], [f32; 4], f32)>,
    pub effects: Vec<Effect>,
}

/// An object's handle in two halves, each of which is small.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Id(u32, u32);

impl From<ObjectId> for Id {
    fn from(object: ObjectId) -> Self {
        Self(object.to_bits() as u32, (object.to_bits() >> 32) as u32)
    }
}

impl From<Id> for ObjectId {
    fn from(Id(low, high): Id) -> Self {
        Self::from_bits(u64::from(high) << 32 | u64::from(low))
    }
}

/// About 17 bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Pose {
    pub object: Id,
    position: [i32; 3],
    /// Which part is the largest, and then the other three.
    rotation: [u8; 6],
}

impl Pose {
    pub fn new(object: ObjectId, Placement { translation, rotation, .. }: Placement) -> Self {
        let largest = Vec4::from(rotation).abs().max_position();
        let others =
            (1..4).map(|after| rotation[(largest + after) % 4] * rotation[largest].signum());
        let steps = others.map(|part| (part * ROTATION_STEPS + 16_383.5) as u64 & 0x7fff);
        let [rotation @ .., _, _] =
            steps.fold(largest as u64, |bits, part| bits << 15 | part).to_le_bytes();
        Self {
            object: object.into(),
            position: translation.map(|at| (at / UNIT).round() as i32),
            rotation,
        }
    }

    pub fn isometry(&self) -> Isometry3d {
        let bits = self.rotation.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let (largest, mut parts) = ((bits >> 45) as usize % 4, Vec4::ZERO);
        for after in 1..4 {
            let steps = (bits >> (15 * (3 - after))) & 0x7fff;
            parts[(largest + after) % 4] = (steps as f32 - 16_383.0) / ROTATION_STEPS;
        }
        parts[largest] = (1.0 - parts.length_squared()).max(0.0).sqrt();
        let position = Vec3::from(self.position.map(|at| at as f32 * UNIT));
        Isometry3d::new(position, Quat::from_vec4(parts).normalize())
    }
}

pub(super) fn deflate(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(bytes, 6)
}

pub(super) fn inflate(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    miniz_oxide::inflate::decompress_to_vec_with_limit(bytes, MAX_BYTES)
        .map_err(|_| Error::BadMessage)
}

/// As the save of a world that has nothing else.
pub(super) fn pack_graph(graph: &Graph) -> shockfront::Result<Vec<u8>> {
    let mut world = shockfront::World::new(Engine::new(Backend::Reference)?);
    world.add_graph(graph.clone())?;
    Ok(deflate(&world.save()?))
}

pub(super) fn unpack_graph(bytes: &[u8]) -> Result<Graph, Error> {
    let mut world = shockfront::World::new(Engine::new(Backend::Reference)?);
    world.load(&inflate(bytes)?)?;
    let coarsest = world.scene().graphs().find(|&id| world.scene().coarser_of(id).is_none());
    Ok(world.scene().graph(coarsest.ok_or(Error::BadMessage)?)?.clone())
}
