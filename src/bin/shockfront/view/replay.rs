//! Plays a level up to the frame that is drawn, and records what happened to each bond.

use std::collections::{BTreeMap, BTreeSet};

use shockfront::level::Level;
use shockfront::{Error, Event, Hits, Joint, ObjectId, Query, Region, ShotPath, World};

use super::figure::BondState;
use crate::failure::{Failure, Outcome};
use crate::options::{Options, check_incidents};
use crate::play;

/// What the frames did to one of the level's objects, its pieces included.
#[derive(Default)]
pub struct Marks {
    bonds: BTreeMap<u32, BondState>,
    /// The fragments that were crushed.
    pub removed: BTreeSet<u32>,
}

impl Marks {
    pub fn bond(&self, bond: u32) -> BondState {
        self.bonds.get(&bond).copied().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Replay {
    pub marks: BTreeMap<usize, Marks>,
    /// The last frame's (query, object) pairs that have a hit, by query.
    pub reaches: Vec<(usize, usize)>,
    /// The last frame's shots.
    pub shots: Vec<ShotPath>,
    /// The level's object that each piece came from.
    origins: BTreeMap<ObjectId, usize>,
    /// The world after the last frame, if bonds break by damage.
    world: Option<World>,
}

impl Replay {
    /// Breaks what `islands` would.
    pub fn severing(level: &Level, above: f32, options: &Options) -> Outcome<Self> {
        let (mut replay, mut engine, mut last) = (Self::default(), options.engine(false)?, None);
        play::each_frame(level, &mut engine, options.backend(), |frame, scene, hits| {
            for reach in hits.reaches() {
                reach
                    .above(above)
                    .for_each(|id| replay.bond_mut(reach.object(), id).is_broken = true);
            }
            if frame + 1 == level.frames.len() {
                replay.record(hits);
                last = Some((scene.clone(), without_cover(&level.frames[frame].queries)));
            }
            Ok(())
        })?;
        if let Some((scene, queries)) = last {
            replay.record_open(engine.evaluate(&scene, &queries)?);
        }
        Ok(replay)
    }

    /// Breaks what `simulate` would.
    pub fn damaging(level: &Level, options: &Options) -> Outcome<Self> {
        let (mut replay, mut world) = (Self::default(), level.world(options.engine(false)?)?);
        for (index, frame) in level.frames.iter().enumerate() {
            let queries = frame.prepare(&mut world)?;
            if index + 1 == level.frames.len() {
                replay.record(world.evaluate(&queries)?);
                replay.record_open(world.evaluate(&without_cover(&queries))?);
            }
            world.step(&queries)?.iter().for_each(|event| replay.follow(event));
            check_incidents(world.engine_mut(), options.backend())?;
        }
        Ok(Self { world: Some(world), ..replay })
    }

    /// Solves these of the level's objects, and their pieces, as the last frame left them.
    pub fn record_stress(&mut self, objects: &BTreeSet<usize>, options: &Options) -> Outcome {
        let Some(mut world) = self.world.take() else { return Ok(()) };
        let ids = world.scene().objects().filter(|&id| objects.contains(&self.origin(id)));
        let ids: Vec<ObjectId> = ids.collect();
        let stresses = world.stresses(&ids).map_err(|error| match error {
            // A piece's handle may reuse the slot of another of the level's objects.
            Error::Unsolved(id, why) => {
                Failure::Input(format!("object {}: {why}", self.origin(id)))
            }
            other => other.into(),
        })?;
        for (&id, stress) in ids.iter().zip(stresses) {
            for load in stress.bonds {
                self.bond_mut(id, load.bond).utilisation = load.utilisation;
            }
        }
        check_incidents(world.engine_mut(), options.backend())
    }

    fn origin(&self, object: ObjectId) -> usize {
        self.origins.get(&object).copied().unwrap_or(object.index())
    }

    fn marks_of(&mut self, object: ObjectId) -> &mut Marks {
        self.marks.entry(self.origin(object)).or_default()
    }

    fn bond_mut(&mut self, object: ObjectId, bond: u32) -> &mut BondState {
        self.marks_of(object).bonds.entry(bond).or_default()
    }

    fn record(&mut self, hits: &Hits) {
        self.reaches = hits.reaches().map(|r| (r.query(), self.origin(r.object()))).collect();
        self.shots = hits.shots().to_vec();
        self.keep_strongest(hits, |bond| &mut bond.severity);
    }

    fn record_open(&mut self, hits: &Hits) {
        self.keep_strongest(hits, |bond| &mut bond.in_the_open);
    }

    fn keep_strongest(&mut self, hits: &Hits, field: fn(&mut BondState) -> &mut f32) {
        for hit in hits.iter() {
            let strongest = field(self.bond_mut(hit.object, hit.bond));
            *strongest = strongest.max(hit.severity);
        }
    }

    fn follow(&mut self, event: &Event) {
        match event {
            Event::BondBroken { object, bond }
            | Event::JointBroken { joint: Joint::Bond(object, bond), .. } => {
                self.bond_mut(*object, *bond).is_broken = true;
            }
            Event::ObjectSplit(split) => {
                let origin = self.origin(split.object);
                let pieces = split.pieces.iter().filter_map(|piece| piece.object);
                self.origins.extend(pieces.map(|piece| (piece, origin)));
            }
            Event::FragmentRemoved(gone) => {
                self.marks_of(gone.object).removed.insert(gone.fragment);
            }
            _ => {}
        }
    }
}

/// The blasts that have cover, with it turned off.
fn without_cover(queries: &[Query]) -> Vec<Query> {
    let blasts = queries.iter().filter(|query| !matches!(query.region, Region::Shot { .. }));
    blasts.copied().filter_map(|mut query| query.penetration.take().map(|_| query)).collect()
}
