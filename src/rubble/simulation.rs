//! A world's rubble: it turns each step into ticks, and takes in their reports.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::blast::Blast;
use super::chunks::{CHUNK, Chunks};
use super::field::{Field, Mover};
use super::grid::{Tile, TileKey};
use super::launch::{Debris, Launcher};
use super::ledger::Ledger;
use super::shapes::Shapes;
use super::terrain::{Body, Terrain};
use super::tick::{Birth, Clock, PackedLanding, Report, Tick};
use super::view::RubbleLanding;
use super::{PackedRubble, RubbleSettings, RubbleSpace, Shape, heap};
use crate::math::stamp::next_stamp;
use crate::math::vector::Vec3;
use crate::math::wide::{length, widen};
use crate::{GraphId, ObjectId, Scene};

const USUAL_GRAVITY: Vec3 = [0.0, -9.81, 0.0];
/// Tiles that no piece is over are dropped once there are this many more than twice those last kept.
const SPARE_TILES: usize = 1024;

/// What a step did, apart from its debris.
#[derive(Debug, Default)]
pub(crate) struct StepInput {
    /// Each slot whose object has changed, in the order of the changes.
    pub bodies: Vec<(u32, Option<Body>)>,
    pub blasts: Vec<Blast>,
    pub time_step: f32,
}

#[derive(Debug, Clone)]
pub(crate) struct Rubble {
    pub(super) settings: RubbleSettings,
    pub(super) gravity: Vec3,
    pub(super) space: RubbleSpace,
    pub(super) terrain: Terrain,
    pub(super) shapes: Arc<Shapes>,
    pub(super) ledger: Ledger,
    pub(super) clock: Clock,
    /// While a device runs the ticks, this is behind the rest.
    pub field: Field,
    /// The last report's count of active pieces.
    pub active: u32,
    /// Those of the last step.
    pub landings: Vec<RubbleLanding>,
    /// By slot, those of them whose pieces have finer fragments. The next step shatters these.
    pub(super) shattering: BTreeMap<u32, PackedLanding>,
    tiles_kept: usize,
}

impl Rubble {
    /// `gravity` is the world's.
    pub(crate) fn new(settings: RubbleSettings, gravity: Option<Vec3>, scene: &Scene) -> Self {
        let bodies = scene.objects().filter_map(|id| Body::at(scene, id.0.index));
        Self::among(settings, gravity, bodies)
    }

    pub(super) fn among(
        settings: RubbleSettings,
        gravity: Option<Vec3>,
        bodies: impl IntoIterator<Item = Body>,
    ) -> Self {
        let gravity = gravity_of(&settings, gravity);
        let space = RubbleSpace::new(settings.cell, gravity);
        Self {
            terrain: Terrain::new(&settings, space, bodies),
            settings,
            gravity,
            space,
            shapes: Arc::default(),
            ledger: Ledger::default(),
            clock: Clock::default(),
            field: Field::new(Chunks::default(), []),
            active: 0,
            landings: Vec::new(),
            shattering: BTreeMap::new(),
            tiles_kept: 0,
        }
    }

    /// Takes new settings, unless they need another grid: see [`Self::rebuilt`].
    pub(crate) fn adjust(&mut self, settings: RubbleSettings, gravity: Option<Vec3>) -> bool {
        let (old, gravity) = (&self.settings, gravity_of(&settings, gravity));
        let is_same_grid = (old.ground, old.layers) == (settings.ground, settings.layers)
            && self.space == RubbleSpace::new(settings.cell, gravity);
        if is_same_grid {
            (self.settings, self.gravity) = (settings, gravity);
        }
        is_same_grid
    }

    pub(crate) fn shapes(&self) -> &[Shape] {
        &self.shapes.corners
    }

    /// An object as the last step left it.
    pub(crate) fn body(&self, id: ObjectId) -> Option<&Body> {
        self.terrain.body(id)
    }

    /// The first tick of a step, but for its rules.
    pub(crate) fn begin_step<'a>(
        &mut self,
        input: StepInput,
        debris: impl Iterator<Item = Debris<'a>>,
        scene: &Scene,
    ) -> Tick {
        self.landings.clear();
        let Self { space, shapes, terrain, ledger, settings, shattering, .. } = self;
        let (burst, time_step) = (settings.burst.into(), input.time_step.into());
        let mut launcher = Launcher { space, shapes, burst, time_step, pieces: Vec::new() };
        for debris in debris {
            launcher.launch(&debris, terrain.body(debris.parent).map(|body| body.object.placement));
        }
        let shatter = |landing: PackedLanding| {
            let record = *ledger.records.get(landing.slot());
            let (origin, birth) =
                launcher.shatter(&landing, (ledger.origin(&record)?, record.shape), scene)?;
            ledger.replace(birth.slot, origin, birth.piece.shape);
            Some(birth)
        };
        let in_place = Vec::from_iter(std::mem::take(shattering).into_values().filter_map(shatter));
        let mut pieces = launcher.pieces;
        keep_largest(&mut pieces, settings.capacity as usize);
        input.bodies.into_iter().for_each(|(slot, body)| terrain.update(slot, body));
        let tiles = terrain.refresh();
        let mut tick = Tick { replaces_tiles: !tiles.is_empty(), tiles, ..Tick::default() };

        let slots;
        (tick.fades, slots) = ledger.make_room(pieces.len(), settings.capacity, &shapes.measures);
        // Making room may have had such a piece fade, or taken its slot.
        for mut birth in in_place {
            if let Ok(at) = tick.fades.binary_search(&birth.slot) {
                tick.fades.remove(at);
                birth.piece.fade = 1;
            }
            tick.births.extend(ledger.origin(ledger.records.get(birth.slot)).map(|_| birth));
        }
        for (&slot, &(origin, piece)) in slots.iter().zip(&pieces) {
            ledger.fill(slot, origin, piece.shape, ledger.now as u32);
            tick.births.push(Birth { slot, piece });
        }
        let blasts = input.blasts.iter().filter(|blast| blast.layers & settings.layers != 0);
        tick.blasts
            .extend(blasts.take_while(|_| ledger.count() > 0).map(|blast| blast.pack(space)));
        let mut keys =
            Vec::from_iter(tick.births.iter().map(|birth| TileKey::under(birth.piece.position)));
        keys.dedup();
        self.load_around(&keys, &mut tick);
        tick
    }

    /// Gives a tick its rules, and says whether it has anything to do. [`Self::conclude`] must follow.
    pub(crate) fn open(&mut self, tick: &mut Tick, seconds: f64) -> bool {
        let strength = length(widen(self.gravity));
        tick.rules = self.clock.tick(seconds, strength, &self.settings, &self.space);
        tick.slots = self.ledger.slots;
        self.active > 0 || tick.disturbs()
    }

    pub(crate) fn conclude(&mut self, tick: &Tick, report: &Report) {
        self.active = report.active;
        let landings = report.landings.iter().filter_map(|landing| self.landing(landing));
        let landings = Vec::from_iter(landings);
        self.landings.extend(landings);
        let shatters = |PackedLanding { piece, .. }: &&PackedLanding| {
            piece.is_there()
                && piece.fade == 0
                && self.shapes.measures[piece.shape as usize].has_finer
        };
        self.shattering.extend(report.landings.iter().filter(shatters).map(|&it| (it.slot(), it)));
        report.lost.iter().for_each(|&slot| self.ledger.release(slot));
        self.ledger.pass(tick.rules.elapsed);
    }

    /// Adds to a tick these tiles and their neighbours, unless an earlier tick has had them.
    pub(crate) fn load_around(&mut self, keys: &[TileKey], tick: &mut Tick) {
        for [x, z] in keys.iter().map(|key| key.coordinates()) {
            for key in (0..9).map(|at| TileKey::new([x + at % 3 - 1, z + at / 3 - 1])) {
                if key != TileKey::NONE && !self.terrain.tiles().contains_key(&key) {
                    tick.tiles.push((key, self.terrain.load(key)));
                }
            }
        }
    }

    /// Runs a tick on the host.
    pub(crate) fn run(&mut self, tick: &mut Tick, mover: &dyn Mover) -> Report {
        self.field.run(tick, &self.shapes.corners, mover, |key| self.terrain.load(key))
    }

    /// Brings the field up to date with the pieces that a device has.
    pub(crate) fn adopt(&mut self, pieces: &[PackedRubble]) {
        let (mut chunks, stamp) = (std::mem::take(&mut self.field.pieces), next_stamp());
        chunks.grow(pieces.len());
        for (chunk, new) in chunks.0.iter_mut().zip(pieces.chunks(CHUNK)) {
            let bytes = bytemuck::cast_slice::<PackedRubble, u8>;
            if bytes(&chunk.items()[..new.len()]) != bytes(new) {
                chunk.items_mut(stamp)[..new.len()].copy_from_slice(new);
            }
        }
        self.field = Field::new(chunks, self.terrain.tiles());
    }

    pub(crate) fn has_too_many_tiles(&self) -> bool {
        let allowed = if self.ledger.count() > 0 { 2 * self.tiles_kept + SPARE_TILES } else { 0 };
        self.terrain.tiles().len() > allowed
    }

    /// Keeps the tiles under the pieces and no others. The field must be up to date.
    pub(crate) fn sweep(&mut self) {
        let pieces = std::mem::take(&mut self.field.pieces);
        let mut wanted = BTreeSet::new();
        for (_, piece) in pieces.iter().filter(|(_, piece)| piece.is_there()) {
            wanted.extend(heap::tiles_under(piece));
        }
        self.terrain.keep_tiles(&wanted);
        wanted.into_iter().for_each(|key| _ = self.terrain.load(key));
        self.tiles_kept = self.terrain.tiles().len();
        self.field = Field::new(pieces, self.terrain.tiles());
    }

    /// `None` if no piece has come to it, so that it has no heap.
    pub(crate) fn tile_under(&self, point: [i32; 3]) -> Option<&Tile> {
        self.terrain.tiles().get(&TileKey::under(point))
    }

    pub(crate) fn has_shapes_of(&self, graph: GraphId) -> bool {
        self.shapes.measures.iter().any(|measure| measure.graph == graph)
    }
}

fn gravity_of(settings: &RubbleSettings, worlds: Option<Vec3>) -> Vec3 {
    settings.gravity.or(worlds).unwrap_or(USUAL_GRAVITY)
}

/// In their order.
fn keep_largest<T>(pieces: &mut Vec<(T, PackedRubble)>, count: usize) {
    if pieces.len() > count {
        let rank = |at: usize, piece: &PackedRubble| (std::cmp::Reverse(piece.quarter_radius), at);
        let mut ranks = Vec::from_iter(pieces.iter().enumerate().map(|(at, it)| rank(at, &it.1)));
        let (first_left_out, mut places) = (*ranks.select_nth_unstable(count).1, 0..);
        pieces
            .retain(|(_, piece)| places.next().is_some_and(|at| rank(at, piece) < first_left_out));
    }
}
