use shockfront::{
    Attachment, Backend, Error, Force, Graph, Joint, Link, Material, Placement, Query,
    StressSettings, World,
};

use crate::support::scenes::{Dice, chain, lattice};
use crate::support::structures::{standing, strength, tower};
use crate::support::{engine, worlds};
use crate::{broken_bonds, cubes, cut, empty_world, hit, world_of};

const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.save");
const WITH_SECTIONS: &[u8] = include_bytes!("../fixtures/version-1-sections.save");
const VERSION_2: &[u8] = include_bytes!("../fixtures/version-2.save");
const WITHOUT_GRAPHS: &[u8] = include_bytes!("../fixtures/version-2-named.save");
const WITH_GRAVITY: &[u8] = include_bytes!("../fixtures/version-2-gravity.save");

fn battered() -> World {
    let mut world = worlds::town(engine(Backend::Cpu), 3);
    worlds::play(&mut world, 3, 6);
    worlds::disturb(&mut world, &mut Dice::new(4));
    world
}

#[test]
fn a_restored_snapshot_replays_the_same_events_and_handles() {
    let mut world = battered();
    let (snapshot, hash) = (world.snapshot().unwrap(), world.state_hash());
    let first = worlds::play(&mut world, 9, 6);
    let end = world.state_hash();
    assert_ne!(end, hash);
    for _ in 0..2 {
        world.restore(&snapshot);
        assert_eq!(world.events(), []);
        assert_eq!((world.state_hash(), world.frame()), (hash.clone(), 6));
        assert!(worlds::play(&mut world, 9, 6) == first);
        assert_eq!(world.state_hash(), end);
    }
}

#[test]
fn a_loaded_save_carries_on_exactly_as_the_original() {
    let (mut original, mut loaded) = (battered(), empty_world());
    let save = original.save().unwrap();
    loaded.load(&save).unwrap();
    assert!(loaded.save().unwrap() == save);
    assert!(worlds::play(&mut loaded, 9, 8) == worlds::play(&mut original, 9, 8));
    assert_eq!(loaded.state_hash(), original.state_hash());
}

#[test]
fn the_state_hash_sees_one_unit_of_damage_and_the_structure_hash_only_breaks() {
    let (mut world, object) = world_of(chain(4));
    let start = world.snapshot().unwrap();
    let mut after = |damage| {
        world.restore(&start);
        world.damage_bond(object, 0, damage).unwrap();
        world.step(&[]).unwrap();
        (world.state_hash().unwrap(), world.structure_hash())
    };
    let [light, heavier, broken] = [1.0, 1.0_f32.next_up(), 10.0].map(&mut after);
    assert!(light.0 != heavier.0 && light.1 == heavier.1 && light.1 != broken.1);
}

/// Uses every field of the format. The version 1 fixture is this world's save.
fn fixture_world() -> World {
    let names = (0..8).map(|id| format!("plank {id}")).collect::<Vec<_>>();
    let bridge = chain(8).with_volumes([0.5; 8]).unwrap().with_anchors([0]).unwrap();
    let (mut world, object) = world_of(bridge.with_names(names).unwrap());
    let gone = world.add_graph(chain(2)).unwrap();
    let rock = world.add_graph(lattice(&mut Dice::new(1), [2, 2, 1], 0.1)).unwrap();
    world.remove_graph(gone).unwrap();
    world.set_seed(77);
    world.set_graph_material(rock, Material::toughness_per_area(3.0).with_density(2.0)).unwrap();
    let rock = world.add_object(rock, Dice::new(2).placement([0.0, 9.0, 0.0], 1.0)).unwrap();
    world.set_anchors(rock, [1]).unwrap();
    world.set_layers(rock, 6).unwrap();
    world.set_bond_material(object, 1, Material::toughness(30.0).with_max_force(5.0)).unwrap();
    cut(&mut world, rock, &[0]);
    world.step(&[hit(3, 10.0), hit(6, 10.0), hit(4, 7.0), hit(1, 12.0)]).unwrap();
    let pieces: Vec<_> = world.scene().objects().skip(2).collect();
    world.move_object(pieces[0], Placement::at([0.0, -2.0, 0.0])).unwrap();
    world.remove_object(pieces[1]).unwrap();
    let [a, b] =
        [(rock, 2), (pieces[0], 5)].map(|(object, fragment)| Attachment { object, fragment });
    let link = world.add_link(Link::between(a, b, 40.0)).unwrap();
    world.report_force(Joint::Link(link), 41.0).unwrap();
    world.report_force(Joint::Bond(object, 1), 6.0).unwrap();
    world.damage_bond(pieces[0], 4, 3.0).unwrap();
    world.sever(object, 2).unwrap();
    world
}

#[test]
fn the_version_1_save_opens_whole() {
    let (mut loaded, mut built) = (empty_world(), fixture_world());
    loaded.load(VERSION_1).unwrap();
    assert_eq!(loaded.state_hash(), built.state_hash());
    let events = loaded.step(&[]).unwrap();
    assert_eq!((broken_bonds(events), events.len()), (vec![2, 4], 6));
    assert!(built.step(&[]).unwrap() == events);
}

fn mixed_graph() -> Graph {
    let glass = Some(Material::GLASS.with_id(7).with_max_force(3.0));
    let graph = cubes(3).with_fragment_materials([glass, glass, None]).unwrap();
    graph.with_bond_materials([(1, Material::toughness(4.0).with_threshold(0.0))]).unwrap()
}

/// Uses the materials and removals of version 2. Two fixtures are this world's saves.
fn mixed_world() -> World {
    let (mut world, object) = world_of(mixed_graph().earlier_form());
    world.set_object_material(object, Material::default().with_resistance(0.5)).unwrap();
    world.step(&[hit(1, 3.0)]).unwrap();
    world.remove_fragment(object, 0).unwrap();
    world
}

#[test]
fn the_version_2_saves_open_whole_with_and_without_their_graphs() {
    let graph = mixed_graph();
    let stored = graph.earlier_form();
    assert_eq!(empty_world().load(WITHOUT_GRAPHS), Err(Error::MissingGraph(stored.content_hash())));
    for (save, known) in [(VERSION_2, None), (WITHOUT_GRAPHS, Some(&graph))] {
        let mut loaded = empty_world();
        loaded.load_with_graphs(save, known).unwrap();
        assert_eq!(loaded.state_hash(), mixed_world().state_hash());
        assert_eq!(loaded.scene().graph(loaded.scene().graphs().next().unwrap()), Ok(&stored));
        assert_eq!(broken_bonds(loaded.step(&[hit(1, 1.0)]).unwrap()), [0, 1]);
    }
}

/// It has a load that stays, and one for the next step.
fn loaded_world() -> World {
    let (mut world, object) = standing(engine(Backend::Cpu), tower([4, 8, 4]), strength(150.0));
    let settings = StressSettings::default().with_budget(1).with_push_time(0.5);
    world.set_stress_settings(settings).unwrap();
    world.apply_impulse(object, Force::at([0.0, 7.0, 0.0], [225.0, 0.0, 0.0])).unwrap();
    world.step(&[]).unwrap();
    world.apply_impulse(object, Force::at([3.0, 7.0, 0.0], [0.0, 0.0, 1.25])).unwrap();
    world
}

#[test]
fn the_version_2_save_with_gravity_goes_on_with_its_solve() {
    let (mut loaded, mut built) = (empty_world(), loaded_world());
    loaded.load(WITH_GRAVITY).unwrap();
    assert!(!loaded.is_at_rest());
    let object = loaded.scene().objects().next().unwrap();
    assert_eq!(loaded.stress(object), built.stress(object));
    let [ours, theirs] = [loaded, built].map(|mut world| {
        let breaks = (0..500).flat_map(|_| broken_bonds(world.step(&[]).unwrap()));
        Vec::from_iter(breaks.take(7))
    });
    assert!(ours.len() == 7 && ours == theirs, "{ours:?} against {theirs:?}");
}

#[test]
fn a_truncated_or_altered_save_is_refused_and_changes_nothing() {
    let (mut world, _) = world_of(chain(3));
    let before = world.state_hash();
    for at in 0..VERSION_1.len() {
        assert!(world.load(&VERSION_1[..at]).is_err(), "cut at {at}");
        let mut altered = VERSION_1.to_vec();
        altered[at] ^= 1 << (at % 8);
        assert!(world.load(&altered).is_err(), "altered at {at}");
    }
    let newer = [&VERSION_1[..8], &[3], &VERSION_1[9..]].concat();
    assert_eq!(
        world.load(&newer).unwrap_err().to_string(),
        "save: version 3 is unknown: this reads 1 to 2"
    );
    assert_eq!(world.state_hash(), before);
}

#[test]
fn a_forged_save_with_a_good_checksum_is_refused_or_plays_without_panic() {
    let (mut world, mut refused) = (empty_world(), 0);
    let places = [(VERSION_1, 12), (VERSION_2, 12), (WITH_SECTIONS, WITH_SECTIONS.len() - 600)];
    let places = places
        .into_iter()
        .flat_map(|(save, first)| (first..save.len() - 8).map(move |at| (save, at)));
    for ((save, at), value) in
        places.flat_map(|place| [0, 1, 5, 0x7f, 0xff].map(|value| (place, value)))
    {
        let mut forged = save[..save.len() - 8].to_vec();
        forged[at] = value;
        if world.load(&sealed(forged)).is_err() {
            refused += 1;
            continue;
        }
        world.step(&[]).unwrap();
        world.step(&[shockfront::Query::radial([0.0; 3], 99.0, 99.0).with_damage(50.0)]).unwrap();
        let save = world.save().unwrap();
        world.load(&save).unwrap();
    }
    assert!(refused > 1000);
}

/// Uses every section of the format. The fixture with sections is this world's save.
fn world_with_sections() -> World {
    let (mut world, object) = world_of(chain(100));
    world.step(&[Query::radial([0.0; 3], 1.0, 200.0).with_damage(6.0)]).unwrap();
    world.set_bond_material(object, 0, Material::toughness(5.0)).unwrap();
    world
}

fn sealed(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes());
    body
}

#[test]
fn the_save_with_sections_opens_whole() {
    let (mut loaded, mut built) = (empty_world(), world_with_sections());
    assert!([b"DAMG", b"OVER"].iter().all(|tag| WITH_SECTIONS.windows(4).any(|own| own == *tag)));
    loaded.load(WITH_SECTIONS).unwrap();
    assert_eq!(loaded.state_hash(), built.state_hash());
    assert_eq!(broken_bonds(loaded.step(&[hit(50, 5.6)]).unwrap()), [0, 50]);
}

#[test]
fn an_unknown_section_is_skipped_if_it_is_optional_and_otherwise_refused_by_name() {
    let (mut world, mut plain) = (empty_world(), empty_world());
    plain.load(VERSION_1).unwrap();
    let mut load =
        |more: &[u8]| world.load(&sealed([&VERSION_1[..VERSION_1.len() - 8], more].concat()));
    let refusals = [
        (&b"WIND\x02\0\0\0ab"[..], "section WIND is unknown: a later release wrote it"),
        (b"note\0\0\0\0note\0\0\0\0", "section note is repeated or out of order"),
        (b"note\x03\0\0\0ab", "it ends early"),
    ];
    load(b"note\x02\0\0\0ab").unwrap();
    for (section, cause) in refusals {
        assert_eq!(load(section).unwrap_err().to_string(), format!("save: contents: {cause}"));
    }
    assert_eq!(world.state_hash(), plain.state_hash());
}

#[test]
fn pieces_do_not_each_save_their_parent_s_bond_materials() {
    let (mut world, object) = world_of(chain(3001));
    (0..3000)
        .for_each(|bond| world.set_bond_material(object, bond, Material::toughness(7.0)).unwrap());
    let whole = world.save().unwrap().len();
    let pieces = cut(&mut world, object, &Vec::from_iter((2..3000).step_by(3))).remove(0).pieces;
    let save = world.save().unwrap();
    assert!(save.len() < whole + 150 * pieces.len(), "{} bytes", save.len());
    world.load(&save).unwrap();
    assert_eq!(broken_bonds(world.step(&[hit(300, 7.0)]).unwrap()), [300]);
}

#[test]
fn damage_takes_about_four_bytes_a_bond_and_a_save_that_would_not_load_is_refused() {
    let mut limits = shockfront::Limits::default();
    limits.file_bytes = 200_000;
    let mut world = World::from_scene(engine(Backend::Cpu), shockfront::Scene::with_limits(limits));
    let graph = world.add_graph(chain(1001)).unwrap();
    world.set_material(Material::toughness(100.0)).unwrap();
    let mut add_and_save = |count| {
        (0..count).for_each(|_| _ = world.add_object(graph, Placement::IDENTITY).unwrap());
        world.step(&[Query::radial([0.0; 3], 1.0, 2000.0)]).unwrap();
        world.save().and_then(|save| world.load(&save))
    };
    assert_eq!(add_and_save(33), Ok(()));
    assert_eq!(
        add_and_save(4),
        Err(shockfront::Error::Limit { name: "file_bytes", limit: 200_000 })
    );
}

#[test]
fn a_state_hash_that_is_kept_up_to_date_equals_one_taken_afresh() {
    let (mut world, mut fresh) = (worlds::town(engine(Backend::Cpu), 3), empty_world());
    let (dice, mut seen) = (&mut Dice::new(1), std::collections::HashSet::new());
    let snapshot = world.snapshot().unwrap();
    for _ in 0..400 {
        let id = dice.pick(&world.scene().objects().collect::<Vec<_>>());
        let (graph, material) =
            (world.scene().graph_of(id).unwrap(), Material::toughness(dice.between(1.0, 4.0)));
        match dice.below(13) {
            0 => _ = world.add_object(graph, dice.placement([0.0; 3], 9.0)).unwrap(),
            1 => world.set_material(material).unwrap(),
            2 => world.set_graph_material(graph, material).unwrap(),
            3 => world.set_object_material(id, material).unwrap(),
            4 => _ = world.set_bond_material(id, dice.below(9) as u32, material),
            5 => _ = world.set_anchors(id, [dice.below(5) as u32]),
            6 => world.set_layers(id, dice.bits() | 1).unwrap(),
            7 => {
                _ = world
                    .attachment_near(id, [0.0; 3])
                    .and_then(|end| world.add_link(Link::to_world(end, 1.0)))
            }
            8 => _ = world.add_graph(chain(2)).unwrap(),
            9 => _ = world.remove_graph(dice.pick(&world.scene().graphs().collect::<Vec<_>>())),
            10 if dice.below(9) == 0 => world.restore(&snapshot),
            10 => _ = worlds::disturb(&mut world, dice),
            _ => _ = worlds::play(&mut world, dice.bits().into(), 1),
        }
        fresh.load(&world.save().unwrap()).unwrap();
        assert_eq!(world.state_hash(), fresh.state_hash());
        seen.insert(world.state_hash().unwrap());
    }
    assert!(seen.len() > 300, "{}", seen.len());
}

#[test]
fn a_resealed_save_with_a_bad_pending_force_is_refused() {
    let (mut world, object) = world_of(chain(3));
    world.set_material(Material::default().with_max_force(1.0)).unwrap();
    world.report_force(Joint::Bond(object, 0), 123.5).unwrap();
    let save = world.save().unwrap();
    let at = save.windows(4).position(|bytes| bytes == 123.5_f32.to_le_bytes()).unwrap();
    for (force, is_good) in
        [(7.0, true), (0.0, false), (-1.0, false), (f32::NAN, false), (f32::INFINITY, false)]
    {
        let mut forged = save[..save.len() - 8].to_vec();
        forged[at..at + 4].copy_from_slice(&f32::to_le_bytes(force));
        forged.extend(xxhash_rust::xxh3::xxh3_64(&forged).to_le_bytes());
        assert_eq!(world.load(&forged).is_ok(), is_good, "{force}");
    }
}
