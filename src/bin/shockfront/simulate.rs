use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use serde::Serialize;
use shockfront::{
    Backend, Changes, Engine, Event, Failure, Joint, ObjectId, Piece, Push, RayHit,
    RemovedFragment, RubblePiece,
};

use crate::failure::Outcome;
use crate::options::{Options, check_incidents};
use crate::{output, unbroken};

/// Play a level with damage, and print what breaks as JSON lines, then any rubble and the state hash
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
        #[serde(skip_serializing_if = "Option::is_none")]
        crushed: Option<u32>,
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

#[derive(Serialize)]
struct RubbleLine {
    rubble: Vec<RubbleRecord>,
}

#[derive(Serialize)]
struct RubbleRecord {
    object: usize,
    fragment: u32,
    /// For a finer fragment, how many levels down it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    finer: Option<NonZero<usize>>,
    position: [f32; 3],
    rotation: [f32; 4],
    at_rest: bool,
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
        let pieces = changes.splits().flat_map(|split| split.objects());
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
        let events = changes.into_iter().filter_map(|event| self.event(event));
        let pushes = changes.pushes().iter().map(|push| {
            let Push { object, parent, piece, center_of_mass, linear, angular, .. } = *push;
            let (object, parent) = (object.map(|id| self.of(id)), self.of(parent));
            Record::Push { object, parent, piece, center_of_mass, linear, angular }
        });
        shots.chain(events).chain(pushes)
    }

    /// `None` for what a level cannot cause: it has no links, and only crushing removes a fragment.
    fn event<'a>(&self, event: &'a Event) -> Option<Record<'a>> {
        Some(match *event {
            Event::BondBroken { object, bond } => {
                Record::BondBroken { object: self.of(object), bond }
            }
            Event::BondOverloaded { object, bond, failure } => {
                Record::BondOverloaded { object: self.of(object), bond, failure }
            }
            Event::JointBroken { joint: Joint::Bond(object, bond), force } => {
                Record::JointBroken { object: self.of(object), bond, force }
            }
            Event::FragmentRemoved(ref removed) => {
                let RemovedFragment { object, fragment, position, was_last, .. } = **removed;
                Record::FragmentCrushed { object: self.of(object), fragment, position, was_last }
            }
            Event::ObjectSplit(ref split) => Record::ObjectSplit {
                object: self.of(split.object),
                anchored: split.anchored,
                seed: split.seed,
                crushed: split.crushed,
                pieces: split.pieces.iter().map(|piece| self.piece(piece)).collect(),
            },
            _ => return None,
        })
    }

    fn point(&self, &RayHit { object, fragment, point, normal, .. }: &RayHit) -> PointRecord {
        PointRecord { object: self.of(object), fragment, point, normal }
    }

    fn piece<'a>(
        &self,
        Piece { object, island, burst_velocity, .. }: &'a Piece,
    ) -> PieceRecord<'a> {
        PieceRecord {
            object: object.map(|id| self.of(id)),
            fragments: island.fragments(),
            anchored: island.anchored,
            mass: island.mass,
            center_of_mass: island.center_of_mass,
            burst_velocity: *burst_velocity,
        }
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
        let changes = frame.step(&mut world)?;
        anything_broke |= !changes.is_empty();
        numbering.add_pieces(changes);
        for event in numbering.records(changes) {
            let line = Line { frame: index, event };
            serde_json::to_writer(&mut out, &line).map_err(io::Error::from)?;
            writeln!(out)?;
        }
        for &(object, solved) in changes.solved() {
            if let Some(reason) = solved.err().filter(|_| unsolved.insert(object)) {
                let object = numbering.of(object);
                output::note(format_args!("warning: object {object} cannot collapse: {reason}"));
            }
        }
        progress.inc(1);
        check_incidents(world.engine_mut(), options.backend())?;
    }
    drop(progress);
    let scene = world.scene();
    let depth =
        |id| std::iter::successors(scene.coarser_of(id), |&id| scene.coarser_of(id)).count();
    let depths = HashMap::<_, _>::from_iter(scene.graphs().map(|id| (id, NonZero::new(depth(id)))));
    if let Some(view) = world.rubble()? {
        let record = |RubblePiece { source, position, rotation, at_rest, .. }| {
            let (object, fragment) = (numbering.of(source.object), source.fragment);
            RubbleRecord {
                object,
                fragment,
                finer: depths[&source.graph],
                position,
                rotation,
                at_rest,
            }
        };
        let mut rubble = Vec::from_iter(view.pieces().map(record));
        rubble.sort_unstable_by_key(|piece| (piece.object, piece.finer, piece.fragment));
        serde_json::to_writer(&mut out, &RubbleLine { rubble }).map_err(io::Error::from)?;
        writeln!(out)?;
    }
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
