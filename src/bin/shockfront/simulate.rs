use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use shockfront::{
    Backend, Changes, Engine, Failure, Joint, ObjectId, PieceRef, Push, RayHit, RemovedFragment,
};

use crate::failure::Outcome;
use crate::options::{Options, check_incidents};
use crate::{output, unbroken};

/// Play a level with damage, and print what breaks as JSON lines, then the state hash
#[derive(clap::Args)]
pub struct Args {
    /// A level file. Nothing breaks unless it has a `material` with a toughness, or `gravity` and strengths
    level: PathBuf,
    /// Check every frame against the reference
    #[arg(long)]
    verify: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    frame: usize,
    #[serde(flatten)]
    event: Record<'a>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Record<'a> {
    BondBroken {
        object: usize,
        bond: u32,
    },
    BondOverloaded {
        object: usize,
        bond: u32,
        failure: Failure,
    },
    JointBroken {
        object: usize,
        bond: u32,
        force: f32,
    },
    ObjectSplit {
        object: usize,
        anchored: bool,
        seed: u32,
        pieces: Vec<PieceRecord<'a>>,
    },
    FragmentCrushed {
        object: usize,
        fragment: u32,
        position: [f32; 3],
        was_last: bool,
    },
    Shot {
        query: usize,
        entries: Vec<PointRecord>,
        stop: Option<PointRecord>,
    },
    Push {
        object: Option<usize>,
        parent: usize,
        piece: Option<usize>,
        center_of_mass: [f32; 3],
        linear: [f32; 3],
        angular: [f32; 3],
    },
}

#[derive(Serialize)]
struct PointRecord {
    object: usize,
    fragment: u32,
    point: [f32; 3],
    normal: [f32; 3],
}

#[derive(Serialize)]
struct PieceRecord<'a> {
    object: Option<usize>,
    fragments: &'a [u32],
    anchored: bool,
    mass: Option<f32>,
    center_of_mass: [f32; 3],
    burst_velocity: [f32; 3],
}

/// The numbers that objects are printed with. A handle's index will not do, since a piece may take
/// the slot of an object that was crushed.
struct Numbering {
    level_objects: usize,
    /// Pieces are numbered on from the level's objects, in the order that they come off.
    pieces: HashMap<ObjectId, usize>,
}

impl Numbering {
    fn add_pieces(&mut self, changes: &Changes) {
        let pieces = changes.splits().flat_map(|split| split.pieces());
        for object in pieces.filter_map(|piece| piece.object) {
            self.pieces.insert(object, self.level_objects + self.pieces.len());
        }
    }

    fn of(&self, object: ObjectId) -> usize {
        self.pieces.get(&object).copied().unwrap_or(object.index())
    }

    /// A step's lines, in the order that they are printed.
    fn records<'a>(&self, changes: &'a Changes) -> impl Iterator<Item = Record<'a>> {
        let shots = changes.shots().iter().map(|path| Record::Shot {
            query: path.query,
            entries: path.entries.iter().map(|hit| self.point(hit)).collect(),
            stop: path.stop.as_ref().map(|hit| self.point(hit)),
        });
        let broken = changes.broken_bonds().flat_map(|(object, bonds)| {
            let object = self.of(object);
            bonds.iter().map(move |&bond| Record::BondBroken { object, bond })
        });
        let overloaded = changes.overloaded_bonds().iter().map(|&(object, bond, failure)| {
            Record::BondOverloaded { object: self.of(object), bond, failure }
        });
        // A level has no links, and only crushing removes a fragment.
        let snapped = changes.broken_joints().filter_map(|(joint, force)| match joint {
            Joint::Bond(object, bond) => {
                Some(Record::JointBroken { object: self.of(object), bond, force })
            }
            _ => None,
        });
        let crushed = changes.removed_fragments().iter().map(|removed| {
            let RemovedFragment { object, fragment, position, was_last, .. } = *removed;
            Record::FragmentCrushed { object: self.of(object), fragment, position, was_last }
        });
        let splits = changes.splits().map(|split| Record::ObjectSplit {
            object: self.of(split.object),
            anchored: split.anchored,
            seed: split.seed,
            pieces: split.pieces().map(|piece| self.piece(piece)).collect(),
        });
        let pushes = changes.pushes().iter().map(|push| {
            let Push { object, parent, piece, center_of_mass, linear, angular, .. } = *push;
            let (object, parent) = (object.map(|id| self.of(id)), self.of(parent));
            Record::Push { object, parent, piece, center_of_mass, linear, angular }
        });
        shots
            .chain(broken)
            .chain(overloaded)
            .chain(snapped)
            .chain(crushed)
            .chain(splits)
            .chain(pushes)
    }

    fn point(&self, &RayHit { object, fragment, point, normal, .. }: &RayHit) -> PointRecord {
        PointRecord { object: self.of(object), fragment, point, normal }
    }

    fn piece<'a>(&self, piece: PieceRef<'a>) -> PieceRecord<'a> {
        let PieceRef { fragments, anchored, mass, center_of_mass, burst_velocity, .. } = piece;
        let object = piece.object.map(|id| self.of(id));
        PieceRecord { object, fragments, anchored, mass, center_of_mass, burst_velocity }
    }
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let level = options.load(&args.level)?;
    let mut world = level.world(options.engine(args.verify)?)?;
    let progress = output::progress_beside_output("frames", level.frames.len());
    let mut out = output::stdout();
    let mut numbering = Numbering { level_objects: level.objects.len(), pieces: HashMap::new() };
    let (mut anything_broke, mut unsolved) = (false, BTreeSet::new());
    for (index, frame) in level.frames.iter().enumerate() {
        anything_broke |= !frame.step(&mut world)?.is_empty();
        numbering.add_pieces(world.changes());
        for event in numbering.records(world.changes()) {
            let line = Line { frame: index, event };
            serde_json::to_writer(&mut out, &line).map_err(io::Error::from)?;
            writeln!(out)?;
        }
        for &(object, solved) in world.changes().solved() {
            if let Some(reason) = solved.err().filter(|_| unsolved.insert(object)) {
                let object = numbering.of(object);
                output::note(format_args!("warning: object {object} cannot collapse: {reason}"));
            }
        }
        progress.inc(1);
        check_incidents(world.engine_mut(), options.backend())?;
    }
    drop(progress);
    writeln!(out, r#"{{"state_hash":"{:016x}"}}"#, world.state_hash()?)?;
    out.flush()?;
    // Under gravity, standing is an answer in itself.
    if !anything_broke && level.gravity.is_none() {
        // A new engine, as `--verify` has checked these frames already.
        let mut engine = Engine::new(options.config(Backend::Cpu))?;
        output::note(format_args!(
            "note: nothing broke; {}",
            unbroken::cause(&level, &mut engine)?
        ));
    }
    Ok(())
}
