use shockfront::{Attachment, Backend, Joint, Link, Material, Placement, World};

use crate::support::scenes::{Dice, chain, lattice};
use crate::support::{engine, worlds};
use crate::{broken_bonds, cut, empty_world, hit, world_of};

const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.save");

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
    let newer = [&VERSION_1[..8], &[2], &VERSION_1[9..]].concat();
    assert_eq!(
        world.load(&newer).unwrap_err().to_string(),
        "save: version 2 is unknown: this reads 1"
    );
    assert_eq!(world.state_hash(), before);
}

#[test]
fn a_forged_save_with_a_good_checksum_is_refused_or_plays_without_panic() {
    let (mut world, mut refused) = (empty_world(), 0);
    let body = &VERSION_1[..VERSION_1.len() - 8];
    for (at, value) in
        (12..body.len()).flat_map(|at| [0, 1, 5, 0x7f, 0xff].map(|value| (at, value)))
    {
        let mut forged = body.to_vec();
        forged[at] = value;
        forged.extend(xxhash_rust::xxh3::xxh3_64(&forged).to_le_bytes());
        if world.load(&forged).is_err() {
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
