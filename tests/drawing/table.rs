//! The table says what the world's own reads say, and changes only where the world has.

use std::collections::{BTreeMap, BTreeSet};

use shockfront::drawing::{Drawing, Holder, Pose};
use shockfront::{
    Backend, Budget, Engine, GraphId, Material, Placement, Query, RubbleSettings, World,
};

use crate::support::engine;
use crate::support::scenes::Dice;
use crate::support::worlds::{disturb, town};
use crate::{cubes, rows_of};

/// Each holder's graph, fragments, and intact bonds with their damage in 254ths.
type Contents = BTreeMap<Holder, (GraphId, Vec<u32>, Vec<(u32, u8)>)>;

/// A game's copy of the table, which takes only the ranges that changed.
#[derive(Default)]
pub struct Mirror {
    words: Vec<u32>,
    version: u64,
}

impl Mirror {
    /// Returns how many words it copied.
    pub fn follow(&mut self, drawing: &Drawing) -> usize {
        self.words.resize(drawing.words().len(), 0xdead_beef);
        let copy = |range: std::ops::Range<usize>| {
            self.words[range.clone()].copy_from_slice(&drawing.words()[range.clone()]);
            range.len()
        };
        let copied = drawing.changed_since(self.version).map(copy).sum();
        self.version = drawing.version();
        assert!(self.words == drawing.words());
        copied
    }

    /// Requires the drawing to agree with the world. Returns how many bonds have damage.
    #[track_caller]
    pub fn check(&mut self, world: &mut World) -> usize {
        let graphs = BTreeMap::from_iter(
            world.scene().graphs().map(|id| (id, world.scene().graph(id).unwrap().clone())),
        );
        let drawing = world.drawing().unwrap();
        self.follow(drawing);
        let (mut drawn, poses) = (Contents::new(), drawing.poses().to_vec());
        for batch in drawing.batches() {
            let graph = &graphs[&batch.graph];
            for instance in batch.instances.clone() {
                let holders = Vec::from_iter(
                    (0..graph.fragments().len() as u32).map(|id| drawing.holder(instance, id)),
                );
                let distinct = BTreeSet::from_iter(holders.iter().flatten().copied());
                assert!(!distinct.is_empty(), "an instance draws nothing");
                for holder in distinct {
                    let fragments = (0..).zip(&holders).filter(|at| *at.1 == Some(holder));
                    let entry = (batch.graph, fragments.map(|at| at.0).collect(), Vec::new());
                    assert_eq!(drawn.insert(holder, entry), None, "it is in two instances");
                }
                for (id, bond) in (0..).zip(graph.bonds()) {
                    let Some(damage) = drawing.damage(instance, id) else {
                        assert!(batch.broken.contains(&instance));
                        continue;
                    };
                    let of_holder = drawn.get_mut(&holders[bond.a as usize].unwrap()).unwrap();
                    of_holder.2.push((id, (damage * 254.0).round() as u8));
                }
            }
        }
        for id in world.scene().objects() {
            assert_eq!(poses[id.index()], Pose::from(world.scene().placement(id).unwrap()));
        }
        let mut expected = contents_of(world);
        for piece in world.rubble().unwrap().iter().flat_map(|rubble| rubble.pieces()) {
            let contents = (piece.source.graph, vec![piece.source.fragment], Vec::new());
            expected.insert(Holder::Rubble(piece.slot), contents);
        }
        // A slot is held until the host hears that its piece has gone, and a shader hides it meanwhile.
        drawn.retain(|holder, _| match *holder {
            Holder::Rubble(slot) if !expected.contains_key(holder) => {
                world.rubble_slots().and_then(|slots| slots.source(slot)).is_none()
            }
            _ => true,
        });
        assert!(drawn == expected);
        drawn.values().flat_map(|of| &of.2).filter(|bond| bond.1 > 0).count()
    }
}

fn contents_of(world: &World) -> Contents {
    let of_object = |id| {
        let graph = world.scene().graph_of(id).unwrap();
        let (fragments, damaged) = (world.contents(id).unwrap(), world.damaged_bonds(id).unwrap());
        let bonds = 0..world.scene().graph(graph).unwrap().bonds().len() as u32;
        let bonds = bonds.filter(|&bond| world.is_intact(id, bond).unwrap()).map(|bond| {
            let found = damaged.binary_search_by_key(&bond, |damaged| damaged.bond);
            (bond, found.map_or(0, |at| (damaged[at].fraction * 254.0).ceil() as u8))
        });
        let holder = Holder::Object(id.index() as u32);
        (holder, (graph, fragments.fragments().to_vec(), bonds.collect()))
    };
    world.scene().objects().map(of_object).collect()
}

/// The town's usual edits and queries, which mostly crack it, and two blasts that break it.
fn attack(world: &mut World, dice: &mut Dice) -> Vec<Query> {
    let mut queries = disturb(world, dice);
    for _ in 0..2 {
        let object = dice.pick(&Vec::from_iter(world.scene().objects()));
        let placement = world.scene().placement(object).unwrap();
        let center = placement.to_world(world.contents(object).unwrap().center_of_mass);
        let radius = 0.7 * placement.scale;
        queries.push(Query::radial(center, radius, 1.2 * radius).with_damage(50.0));
    }
    queries
}

/// Steps a town in every way, goes back in both, and draws it at uneven times.
fn follows_a_town(engine: Engine, seed: u64) {
    let (mut world, dice) = (town(engine, seed), &mut Dice::new(seed));
    let (mut mirror, mut cracks, mut most_pieces) = (Mirror::default(), 0, 0);
    world.set_budget(Budget::default().with_pieces_per_frame(6)).unwrap();
    let settings = RubbleSettings::default().with_cell(0.5).with_ground(-12.0).with_capacity(300);
    world.set_rubble((seed % 2 == 1).then_some(settings)).unwrap();
    let (mut snapshot, mut save) = (world.snapshot().unwrap(), world.save().unwrap());
    for frame in 0..24 {
        let queries = attack(&mut world, dice);
        let graph = dice.pick(&Vec::from_iter(world.scene().graphs()));
        world.add_object(graph, dice.placement([0.0; 3], 9.0)).unwrap();
        if frame % 3 == 0 {
            world.submit_step(&queries).unwrap();
            let moved = dice.pick(&Vec::from_iter(world.scene().objects()));
            world.move_object(moved, dice.placement([0.0; 3], 9.0)).unwrap();
            mirror.check(&mut world);
            world.finish_step().unwrap();
        } else {
            world.step(&queries).unwrap();
        }
        match frame {
            3 => snapshot = world.snapshot().unwrap(),
            5 => save = world.save().unwrap(),
            8 | 20 => world.restore(&snapshot),
            11 => world.set_material(Material::toughness(5.0)).unwrap(),
            13 => world.set_material(Material::toughness(f32::INFINITY)).unwrap(),
            16 => world.load(&save).unwrap(),
            22 => {
                let rubble = world.rubble_slots().map_or(0, |slots| slots.count());
                assert_eq!(rubble > 10, seed % 2 == 1, "{rubble}");
                world.set_rubble(None).unwrap();
            }
            _ => {}
        }
        if dice.below(4) > 0 {
            cracks += mirror.check(&mut world);
            most_pieces = most_pieces.max(world.piece_count());
        }
    }
    assert!(cracks > 100 && most_pieces > 10, "{cracks} cracks, {most_pieces} pieces");
}

#[test]
fn the_table_follows_steps_edits_flights_rollbacks_and_loads() {
    follows_a_town(engine(Backend::Reference), 0);
    (1..4).for_each(|seed| follows_a_town(engine(Backend::Cpu), seed));
}

#[cfg(feature = "gpu")]
#[test]
fn the_table_follows_damage_that_a_gpu_deals() {
    let Some(turn) = crate::device::turn() else { return };
    follows_a_town(turn.engine(), 1);
}

#[test]
fn the_table_follows_packets() {
    let (mut owner, dice) = (town(engine(Backend::Cpu), 1), &mut Dice::new(1));
    let (mut copy, mut mirror) = (World::new(engine(Backend::Cpu)), Mirror::default());
    owner.set_rubble(Some(RubbleSettings::default().with_cell(0.5))).unwrap();
    owner.set_budget(Budget::default().with_pieces_per_frame(6)).unwrap();
    owner.record_packets(true).unwrap();
    mirror.check(&mut copy);
    copy.load(&owner.save().unwrap()).unwrap();
    for _ in 0..10 {
        let queries = attack(&mut owner, dice);
        owner.step(&queries).unwrap();
        copy.apply_packet(&owner.packet().unwrap()).unwrap();
        mirror.check(&mut copy);
    }
    assert!(copy.piece_count() > 10 && copy.rubble_slots().unwrap().count() > 10);
}

#[test]
fn another_level_with_the_same_handles_replaces_the_table() {
    let (mut world, objects) = rows_of(engine(Backend::Cpu), cubes(3), 500);
    let (mut other, _) = rows_of(engine(Backend::Cpu), cubes(40), 2);
    for world in [&mut world, &mut other] {
        world.sever(objects[1], 1).unwrap();
        world.step(&[]).unwrap();
    }
    let mut mirror = Mirror::default();
    mirror.check(&mut world);
    world.load(&other.save().unwrap()).unwrap();
    mirror.check(&mut world);
    assert!(world.drawing().unwrap().words().len() < 200);
}

#[test]
fn unbroken_objects_take_a_few_words_and_a_change_copies_only_its_own() {
    let (mut world, objects) = rows_of(engine(Backend::Cpu), cubes(400), 2000);
    let mut mirror = Mirror::default();
    let mut copied = |world: &mut World| mirror.follow(world.drawing().unwrap());
    assert!(copied(&mut world) < 16 * objects.len());
    assert_eq!(copied(&mut world), 0);

    world.move_object(objects[700], Placement::at([0.0, -9.0, 0.0])).unwrap();
    assert_eq!(copied(&mut world), 8);
    let before = world.snapshot().unwrap();
    world.step(&[]).unwrap();
    world.restore(&before);
    assert_eq!(copied(&mut world), 0);

    world.sever(objects[900], 398).unwrap();
    world.step(&[]).unwrap();
    assert!((500..600).contains(&copied(&mut world)));
    world.sever(objects[900], 397).unwrap();
    world.step(&[]).unwrap();
    assert_eq!(copied(&mut world), 3 * 8, "a pose, a holder and a bond");
    let batch = world.drawing().unwrap().batches().next().unwrap();
    assert_eq!((batch.instances.len(), batch.broken.len()), (2000, 1));
}

#[test]
fn objects_that_come_and_go_do_not_grow_the_table() {
    let (mut world, objects) = rows_of(engine(Backend::Cpu), cubes(50), 1);
    let graph = world.scene().graph_of(objects[0]).unwrap();
    let sizes = Vec::from_iter((0..20).map(|_| {
        let object = world.add_object(graph, Placement::IDENTITY).unwrap();
        world.sever(object, 9).unwrap();
        let piece = world.step(&[]).unwrap().pieces()[0].object.unwrap();
        world.drawing().unwrap();
        [object, piece].into_iter().for_each(|id| world.remove_object(id).unwrap());
        world.drawing().unwrap().words().len()
    }));
    assert_eq!(sizes[1], sizes[19]);
}

#[test]
fn cracks_can_be_left_out_and_brought_back() {
    let (mut world, _) = rows_of(engine(Backend::Cpu), cubes(3), 1);
    world.step(&[Query::radial([0.5, 0.0, 0.0], 0.1, 0.2).with_damage(5.0)]).unwrap();
    for (are_drawn, damage) in [(true, 0.5), (false, 0.0), (true, 0.5)] {
        world.set_cracks_drawn(are_drawn);
        let drawing = world.drawing().unwrap();
        let instance = drawing.batches().next().unwrap().instances.start;
        assert_eq!([0, 1].map(|bond| drawing.damage(instance, bond)), [Some(damage), Some(0.0)]);
        assert_eq!((drawing.holder(u32::MAX, 0), drawing.damage(instance, u32::MAX)), (None, None));
    }
}

#[test]
fn rubble_outlives_its_objects_and_a_load_and_costs_nothing_at_rest() {
    let (mut world, objects) = rows_of(engine(Backend::Cpu), cubes(6), 3);
    let (graph, mut mirror) = (world.scene().graph_of(objects[0]).unwrap(), Mirror::default());
    world.set_budget(Budget::default().with_pieces_alive(0)).unwrap();
    world.set_rubble(Some(RubbleSettings::default().with_cell(0.5).with_ground(-1.0))).unwrap();
    world.step(&[Query::radial([0.0; 3], 20.0, 21.0).with_damage(10.0)]).unwrap();
    objects.into_iter().for_each(|object| world.remove_object(object).unwrap());
    // It takes the slot and the family of an object whose rubble is still there.
    world.add_object(graph, Placement::at([0.0, 0.0, 30.0])).unwrap();
    let save = world.save().unwrap();
    for _ in 0..2 {
        mirror.check(&mut world);
        let batch = world.drawing().unwrap().batches().next().unwrap();
        assert_eq!((batch.instances.len(), batch.broken.len()), (4, 3));
        world.load(&save).unwrap();
    }
    let copied = Vec::from_iter((0..600).map(|_| {
        world.step(&[]).unwrap();
        mirror.follow(world.drawing().unwrap())
    }));
    assert!(copied[1] >= 15 * 8 && copied[599] == 0, "{copied:?}");
}

#[test]
fn finer_fragments_share_as_few_instances_as_their_parents_had() {
    for seed in 0..3 {
        let mut world = crate::support::finer::hall(engine(Backend::Cpu), seed);
        let (mut mirror, dice) = (Mirror::default(), &mut Dice::new(seed));
        let start = world.snapshot().unwrap();
        for _ in 0..60 {
            world.step(&crate::support::finer::attack(&world, dice)).unwrap();
            mirror.check(&mut world);
        }
        let batches = Vec::from_iter(world.drawing().unwrap().batches());
        assert!(batches.len() >= 5 && batches.iter().all(|batch| batch.instances.len() <= 5));
        world.restore(&start);
        mirror.check(&mut world);
        assert_eq!(world.drawing().unwrap().batches().count(), 2);
    }
}
