//! One seed's sequence of calls, made on every world side by side.

use std::collections::BTreeMap;
use std::fmt::Debug;

use shockfront::{Backend, Engine, Event, Hits, Limits, Material, Removal, Scene, Snapshot, World};

use super::call::{Answer, Call, Effect};
use super::cosmetic;
use super::model::Model;
use super::packets::Copies;
use super::pick::Picker;
use crate::support::engine;
use crate::support::scenes::Dice;

/// How often each thing happened, by name.
pub type Tally = BTreeMap<String, usize>;

pub struct Run<'a> {
    dice: Dice,
    is_large: bool,
    model: Model,
    /// The first is the reference.
    worlds: Vec<World>,
    /// Makes no call that fails or only reads, so it shows that those change nothing.
    spared: World,
    /// Is saved and loaded before each step.
    reloaded: World,
    copies: Copies,
    moments: Vec<Moment>,
    tally: &'a mut Tally,
    /// For the message of a failure.
    doing: &'a mut String,
}

/// A state to go back to.
struct Moment {
    model: Model,
    /// One from each of the worlds.
    snapshots: Vec<Snapshot>,
    save: Vec<u8>,
}

/// One seed in sixteen has large frames, and three in eight have a limit that they run into.
fn limits_of(seed: u64) -> (Limits, bool) {
    let mut limits = Limits::default();
    match seed % 8 {
        _ if seed % 16 == 15 => limits.objects = 200,
        1 => (limits.objects, limits.graphs, limits.queries) = (25, 3, 6),
        3 => limits.hits = 150,
        5 => limits.pairs = 6,
        _ => {}
    }
    (limits, seed % 16 == 15)
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(actual: T, expected: T, whose: &str) {
    assert!(
        actual == expected,
        "{whose} has {:.300}, not {:.300}",
        format!("{actual:?}"),
        format!("{expected:?}")
    );
}

impl<'a> Run<'a> {
    pub fn new(
        seed: u64,
        engines: Vec<Engine>,
        tally: &'a mut Tally,
        doing: &'a mut String,
    ) -> Self {
        let (limits, is_large) = limits_of(seed);
        let world_on = |engine| {
            let mut world = match limits == Limits::default() {
                true => World::new(engine),
                false => World::from_scene(engine, Scene::with_limits(limits)),
            };
            cosmetic::set_up(&mut world, seed);
            world
        };
        Self {
            dice: Dice::new(seed),
            is_large,
            model: Model { limits, ..Model::default() },
            worlds: [engine(Backend::Reference)].into_iter().chain(engines).map(world_on).collect(),
            spared: world_on(engine(Backend::Cpu)),
            reloaded: world_on(engine(Backend::Cpu)),
            copies: Copies::new(world_on),
            moments: Vec::new(),
            tally,
            doing,
        }
    }

    pub fn play(mut self, calls: usize) {
        self.worlds.iter_mut().for_each(|world| world.record_packets(true).unwrap());
        self.make(&Call::SetMaterial(Material::toughness(2.0)));
        self.remember();
        for turn in 0..if self.is_large { calls / 4 } else { calls } {
            *self.doing = format!("turn {turn}");
            match self.dice.below(60) {
                0 | 1 => self.remember(),
                2 => self.go_back(),
                3 => self.copies.join(&mut self.spared),
                4 => self.compare_in_detail(),
                _ => {
                    let (dice, save) = (&mut self.dice, &self.moments.last().unwrap().save);
                    let call =
                        Picker { dice, model: &self.model, save, is_large: self.is_large }.call();
                    *self.doing = format!("turn {turn}, {:.200}", format!("{call:?}"));
                    self.make(&call);
                }
            }
            self.compare_outlines();
        }
        *self.doing = "the end".into();
        self.compare_in_detail();
    }

    fn count(&mut self, what: impl Into<String>, times: usize) {
        *self.tally.entry(what.into()).or_default() += times;
    }

    fn make(&mut self, call: &Call) {
        let mut hits = Ok(Hits::default());
        let was_at_rest = self.spared.is_at_rest();
        if let Some(queries) = call.step() {
            hits = self.worlds[0].evaluate(queries).cloned();
            let save = self.reloaded.save().unwrap();
            self.reloaded.load(&save).unwrap();
        }
        let answer = call.make(&mut self.worlds[0]);
        for world in &mut self.worlds[1..] {
            assert_same(&call.make(world), &answer, &world.engine().description());
        }
        assert_same(&call.make(&mut self.reloaded), &answer, "the reloaded world");
        self.count(format!("{} {}", call.name(), if answer.is_ok() { "ok" } else { "failed" }), 1);

        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                assert!(!self.model.accepts(call) || Model::excuses(&error), "{error}");
                assert!(call.step().is_none() || hits == Err(error), "`evaluate` disagrees");
                // Not always, as hashing reads a GPU's sums back, and might hide a fault in them.
                if self.dice.below(2) == 0 {
                    self.compare_states();
                }
                return;
            }
        };
        assert!(self.model.accepts(call), "a bad call succeeded");
        let hits = hits.unwrap();
        if let Call::Sever(id, bond) | Call::DamageBond(id, bond, _) = *call {
            let holder = self.model.bond_holder(id, bond);
            self.count(
                "calls that reached a piece",
                holder.is_some_and(|holder| holder != id).into(),
            );
        }
        self.model.follow(call, &answer, &hits);
        if call.effect() != Effect::None {
            assert_same(call.make(&mut self.spared).as_ref(), Ok(&answer), "the spared world");
        }
        self.copies.share(call, &mut self.spared);
        if let Answer::Events(events) = &answer {
            for world in &self.worlds {
                let (changes, name) = (world.changes(), world.engine().description());
                self.model.assert_effects_of(changes, &name);
                assert_same(changes.solved(), self.reloaded.changes().solved(), &name);
                assert_same(changes.shots(), hits.shots(), &name);
                assert_same(changes.pushes(), self.reloaded.changes().pushes(), &name);
            }
            let report = cosmetic::report(&mut self.reloaded);
            for world in &mut self.worlds {
                assert_same(&cosmetic::report(world), &report, &world.engine().description());
            }
            self.count("rubble in motion", report.1);
            let owner = self.dice.below(self.worlds.len());
            self.copies.follow(&mut self.worlds[owner], &mut self.dice);
            assert!(self.spared.events() == events, "`events` is not what the step returned");
            if was_at_rest && call.step().is_some_and(<[_]>::is_empty) {
                assert!(
                    events.is_empty() && self.spared.changes().solved().is_empty(),
                    "it was at rest"
                );
            }
            self.count_events(events);
        }
    }

    fn count_events(&mut self, events: &[Event]) {
        let pieces = || events.iter().filter_map(Event::as_split).flat_map(|split| &split.pieces);
        self.count("pieces", pieces().filter(|piece| piece.object.is_some()).count());
        self.count("debris", pieces().filter(|piece| piece.object.is_none()).count());
        for event in events {
            match event {
                Event::LinkLost { .. } => self.count("lost links", 1),
                Event::JointBroken { .. } => self.count("snapped joints", 1),
                Event::FragmentRemoved(own) => {
                    self.count("emptied objects", own.was_last.into());
                    self.count("crushed fragments", (own.cause == Removal::Crushed).into());
                }
                _ => {}
            }
        }
        self.count("pushes", self.spared.changes().pushes().len());
        self.count("shots", self.spared.changes().shots().len());
        self.count("cracks", self.spared.changes().cracks().len());
        let changed = self.spared.changes().changed_objects().iter();
        self.count("freed objects", changed.filter(|o| o.anchoring_changed && !o.anchored).count());
        for own in self.spared.changes().breaks().to_vec() {
            let cause = format!("{:?}", own.cause);
            self.count(format!("breaks by {}", cause.split('(').next().unwrap()), 1);
        }
    }

    fn remember(&mut self) {
        let snapshots = self.worlds.iter_mut().map(|world| world.snapshot().unwrap()).collect();
        let save = self.spared.save().unwrap();
        self.moments.push(Moment { model: self.model.clone(), snapshots, save });
    }

    /// Each world takes its own way back: by the save, or by any world's snapshot.
    fn go_back(&mut self) {
        *self.doing += ", going back";
        let recent = &self.moments[self.moments.len().saturating_sub(3)..];
        let moment = &recent[self.dice.below(recent.len())];
        for world in self.worlds.iter_mut().chain([&mut self.spared, &mut self.reloaded]) {
            match moment.snapshots.get(self.dice.below(2 * moment.snapshots.len())) {
                Some(snapshot) => world.restore(snapshot),
                None => world.load(&moment.save).unwrap(),
            }
            assert_eq!(world.events(), []);
        }
        self.model = moment.model.clone();
        self.copies.join(&mut self.spared);
        self.count("rollbacks", 1);
    }

    fn compare_outlines(&mut self) {
        let structure = self.spared.structure_hash();
        for world in &mut self.worlds {
            self.model.assert_outline_of(world);
            let name = world.engine().description();
            assert_same(world.structure_hash(), structure, &name);
            assert_same(world.events(), self.spared.events(), &name);
            assert_same(world.is_at_rest(), self.spared.is_at_rest(), &name);
            assert_same(world.engine_mut().take_incidents(), Vec::new(), &name);
        }
    }

    fn compare_states(&mut self) {
        let expected = (self.spared.state_hash(), cosmetic::state(&mut self.spared));
        for world in self.worlds.iter_mut().chain([&mut self.reloaded]) {
            let actual = (world.state_hash(), cosmetic::state(world));
            assert_same(&actual, &expected, &world.engine().description());
        }
    }

    fn compare_in_detail(&mut self) {
        self.model.assert_detail_of(&mut self.worlds[0]);
        self.compare_states();
    }
}
