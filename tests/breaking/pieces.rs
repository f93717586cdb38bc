use shockfront::{Budget, Event, Material, ObjectId, Placement, Query, Split, World};

use crate::support::scenes::{bonded, chain, distance};
use crate::{broken_bonds, cut, hit, splits, world_of};

fn fragments(split: &Split) -> Vec<&[u32]> {
    split.pieces.iter().map(|piece| piece.island.fragments()).collect()
}

fn held(world: &World, object: ObjectId) -> Vec<Vec<u32>> {
    world.islands(object).unwrap().iter().map(|island| island.fragments().to_vec()).collect()
}

#[test]
fn the_largest_island_keeps_the_handle_and_the_lowest_id_wins_a_tie() {
    let (mut world, object) = world_of(chain(9));
    assert_eq!(fragments(&cut(&mut world, object, &[1, 5])[0]), [&[0, 1][..], &[6, 7, 8]]);
    assert_eq!(fragments(&cut(&mut world, object, &[3])[0]), [[4, 5]]);
    assert_eq!(held(&world, object), [[2, 3]]);
}

#[test]
fn an_anchored_island_keeps_the_handle_however_small() {
    let (mut world, object) = world_of(chain(9).with_anchors([0, 8]).unwrap());
    let split = &cut(&mut world, object, &[0, 6])[0];
    assert!(split.anchored);
    assert_eq!(held(&world, object), [[7, 8]]);
    let pieces: Vec<_> =
        split.pieces.iter().map(|p| (p.island.fragments().len(), p.island.anchored)).collect();
    assert_eq!(pieces, [(1, true), (6, false)]);
    assert_eq!(split.pieces[0].burst_velocity, [0.0; 3]);
    assert!((0.01..=1.0).contains(&distance(split.pieces[1].burst_velocity, [0.0; 3])));
}

#[test]
fn a_graph_of_several_islands_causes_no_false_split() {
    let centres = (0..8).map(|x| [x as f32, 0.0, 0.0]).collect();
    let graph = bonded(centres, [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (5, 6)]);
    let (mut world, object) = world_of(graph);
    assert_eq!(cut(&mut world, object, &[0]), []);
    assert_eq!(fragments(&cut(&mut world, object, &[1, 3])[0]), [[1], [3]]);
    assert_eq!(held(&world, object), [&[0, 2][..], &[4, 5, 6], &[7]]);
}

#[test]
fn a_piece_keeps_its_damage_and_ids_is_hit_where_it_lands_and_splits_again() {
    let (mut world, parent) = world_of(chain(9));
    let events = world.step(&[hit(5, 10.0), hit(7, 6.0)]).unwrap();
    let piece = splits(events)[0].pieces[0].object.unwrap();
    world.move_object(piece, Placement::at([0.0, 50.0, 0.0])).unwrap();
    assert_eq!(world.step(&[hit(7, 99.0)]).unwrap(), []);

    let landed = Query::radial([7.5, 50.0, 0.0], 20.0, 20.0).with_damage(4.0);
    let reached: Vec<_> =
        world.evaluate(&[landed]).unwrap().iter().map(|h| (h.object, h.bond)).collect();
    assert_eq!(reached, [(piece, 6), (piece, 7)]);
    let events = world.step(&[landed]).unwrap();
    assert_eq!(broken_bonds(events), [7]);
    let split = &splits(events)[0];
    assert_eq!((split.object, split.placement.translation), (piece, [0.0, 50.0, 0.0]));
    assert_eq!(fragments(split), [[8]]);

    world.remove_object(parent).unwrap();
    assert_eq!(world.damage(piece, 6), Ok(Some(4.0)));
}

#[test]
fn a_piece_has_its_mass_and_centre_of_mass() {
    let (mut world, object) = world_of(chain(5).with_volumes([1.0, 3.0, 1.0, 1.0, 1.0]).unwrap());
    world.move_object(object, Placement::at([9.0; 3]).with_scale(2.0)).unwrap();
    world.set_object_material(object, Material::default().with_density(10.0)).unwrap();
    let island = cut(&mut world, object, &[1])[0].pieces[0].island.clone();
    assert_eq!((island.mass, island.center_of_mass), (Some(320.0), [0.75, 0.0, 0.0]));
    assert_eq!(world.islands(object).unwrap()[0].mass, Some(240.0));

    let (mut world, object) = world_of(chain(5));
    let island = cut(&mut world, object, &[1])[0].pieces[0].island.clone();
    assert_eq!((island.mass, island.center_of_mass), (None, [0.5, 0.0, 0.0]));
}

#[test]
fn a_spread_can_stop_at_broken_bonds() {
    let square = vec![[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let (mut world, object) = world_of(bonded(square, [(0, 1), (1, 2), (2, 3), (3, 0)]));
    cut(&mut world, object, &[0]);
    let spread = Query::spread(object, [0.0; 3], 0.0, 4.0);
    let hits = world.evaluate(&[spread, spread.stop_at_broken()]).unwrap();
    let reached = |query| hits.reach(query, object).iter().collect::<Vec<_>>();
    assert_eq!(reached(0), [(0, 0.875), (1, 0.625), (2, 0.625), (3, 0.875)]);
    assert_eq!(reached(1), [(1, 0.375), (2, 0.625), (3, 0.875)]);
}

/// Two objects each lose islands of 1, 3 and 2 fragments. Returns which became objects.
fn admitted(set: impl Fn(&mut Budget)) -> (World, Vec<bool>) {
    let (mut world, first) = world_of(chain(12).with_volumes([0.5; 12]).unwrap());
    let graph = world.scene().graph_of(first).unwrap();
    world.add_object(graph, Placement::IDENTITY).unwrap();
    let mut budget = Budget::default();
    set(&mut budget);
    world.set_budget(budget).unwrap();
    let splits = splits(world.step(&[0, 3, 5].map(|bond| hit(bond, 10.0))).unwrap());
    assert!(splits.iter().all(|split| fragments(split) == [&[0][..], &[1, 2, 3], &[4, 5]]));
    assert_eq!(held(&world, first), [[6, 7, 8, 9, 10, 11]]);
    (
        world,
        splits.iter().flat_map(|split| &split.pieces).map(|piece| piece.object.is_some()).collect(),
    )
}

#[test]
fn what_goes_over_a_budget_is_reported_as_debris_smallest_first() {
    let (yes, no) = (true, false);
    assert_eq!(admitted(|_| ()).1, [yes; 6]);
    assert_eq!(admitted(|budget| budget.pieces_per_split = 1).1, [no, yes, no, no, yes, no]);
    assert_eq!(admitted(|budget| budget.pieces_per_frame = 5).1, [yes, yes, yes, no, yes, yes]);
    assert_eq!(admitted(|budget| budget.pieces_alive = 2).1, [no, yes, yes, no, no, no]);
    assert_eq!(admitted(|budget| budget.min_fragments = 2).1, [no, yes, yes, no, yes, yes]);
    assert_eq!(admitted(|budget| budget.min_volume = 1.25).1, [no, yes, no, no, yes, no]);
}

#[test]
fn lone_debris_is_listed_in_order_among_the_larger_pieces_as_if_it_had_been_objects() {
    let cuts = [0, 1, 4, 5, 30, 31, 32, 34, 35, 63, 64, 66, 97, 98];
    let graph = chain(100).with_anchors([5, 50, 99]).unwrap().with_volumes([0.5; 100]).unwrap();
    let [(all, all_split), (few, mut few_split)] = [0, 2].map(|min_fragments| {
        let (mut world, object) = world_of(graph.clone());
        world.set_budget(Budget::default().with_min_fragments(min_fragments)).unwrap();
        let split = cut(&mut world, object, &cuts).remove(0);
        (world, split)
    });
    let counts = |world: &World| (world.changes().piece_count(), world.changes().debris_count());
    assert_eq!((counts(&all), counts(&few)), ((14, 0), (14, 9)));
    assert_eq!(few.changes().piece_fragments(), all.changes().piece_fragments());
    let objects = few.changes().splits().flat_map(|split| split.objects());
    assert_eq!(objects.map(|piece| piece.fragments[0]).collect::<Vec<_>>(), [2, 6, 33, 65, 67]);

    for (piece, as_object) in few_split.pieces.iter_mut().zip(&all_split.pieces) {
        assert_eq!(piece.object.is_some(), piece.island.fragments().len() > 1);
        piece.object = as_object.object;
    }
    assert_eq!(few_split, all_split);
}

#[test]
fn removing_a_piece_makes_room_for_another() {
    let (mut world, _) = admitted(|budget| budget.pieces_alive = 2);
    let objects: Vec<_> = world.scene().objects().collect();
    assert_eq!(cut(&mut world, objects[0], &[6])[0].pieces[0].object, None);
    world.remove_object(objects[2]).unwrap();
    assert!(cut(&mut world, objects[0], &[7])[0].pieces[0].object.is_some());
    assert_eq!(world.piece_count(), 2);
}

#[cfg(feature = "level")]
#[test]
fn islands_equal_those_of_bevy_carnage() {
    use crate::support::{cases, engine};
    let level = shockfront::level::Level::load(cases::path("baked.json")).unwrap();
    let expected = std::fs::read(cases::path("baked.islands.json")).unwrap();
    let expected: std::collections::BTreeMap<usize, Vec<Vec<u32>>> =
        serde_json::from_slice(&expected).unwrap();
    let mut world = level.world(engine(shockfront::Backend::Cpu)).unwrap();
    world.set_material(Material::toughness(0.0)).unwrap();
    let queries: Vec<_> =
        level.frames.iter().flat_map(|frame| &frame.queries).map(|q| q.above(0.5)).collect();
    let splits = splits(world.step(&queries).unwrap());
    assert_eq!(splits.len(), expected.len());
    for split in splits {
        let mut islands = held(&world, split.object);
        islands.extend(fragments(&split).into_iter().map(<[u32]>::to_vec));
        islands.sort();
        assert_eq!(islands, expected[&split.object.index()]);
    }
}

#[test]
fn a_parent_can_be_weighed_while_the_events_are_read() {
    let (mut world, object) = world_of(chain(3).with_volumes([1.0, 3.0, 5.0]).unwrap());
    assert_eq!(world.contents(object).unwrap().mass, Some(9.0));
    let returned = world.step(&[hit(1, 10.0)]).unwrap().to_vec();
    assert_eq!(world.events(), returned);

    let split = world.events().iter().find_map(Event::as_split).unwrap();
    let left = world.contents(split.object).unwrap();
    assert_eq!((left.fragments(), left.mass), (&[0, 1][..], Some(4.0)));
    assert_eq!(left.center_of_mass, [0.75, 0.0, 0.0]);
    let piece = &split.pieces[0];
    assert_eq!(world.contents(piece.object.unwrap()).unwrap(), piece.island);
}

#[test]
fn the_contents_of_an_empty_graph_are_finite() {
    let (world, object) = world_of(chain(0));
    assert_eq!(world.contents(object).unwrap().center_of_mass, [0.0; 3]);
}

#[test]
fn a_budget_serves_a_large_free_island_before_anchored_stubs() {
    // A row of 20 anchors, each under one fragment of a beam.
    let centres = (0..40).map(|id| [(id % 20) as f32, (id / 20) as f32, 0.0]).collect();
    let pairs = (0..20).map(|id| (id, id + 20)).chain((20..39).map(|id| (id, id + 1)));
    let budget = Budget::default();
    let graph = bonded(centres, pairs).with_anchors(0..20).unwrap();
    for budget in [
        budget.with_pieces_per_split(3),
        budget.with_pieces_per_frame(3),
        budget.with_pieces_alive(3),
    ] {
        let (mut world, object) = world_of(graph.clone());
        world.set_budget(budget).unwrap();
        let split = &cut(&mut world, object, &Vec::from_iter(0..20))[0];
        let made = split.pieces.iter().filter(|piece| piece.object.is_some());
        let made: Vec<_> = made
            .map(|piece| (piece.island.fragments()[0], piece.island.fragments().len()))
            .collect();
        assert_eq!(made, [(1, 1), (2, 1), (20, 20)]);
    }
}

#[test]
fn the_limit_on_pairs_refuses_the_same_steps_on_every_backend_and_after_a_load() {
    let mut limits = shockfront::Limits::default();
    limits.pairs = 2;
    let mut scene = shockfront::Scene::with_limits(limits);
    let graph = scene.add_graph(chain(90)).unwrap();
    let object = scene.add_object(graph, Placement::IDENTITY).unwrap();
    for backend in [shockfront::Backend::Reference, shockfront::Backend::Cpu] {
        let mut world = World::from_scene(crate::support::engine(backend), scene.clone());
        let pieces = cut(&mut world, object, &[29, 59]).remove(0).pieces;
        pieces.iter().for_each(|piece| world.remove_object(piece.object.unwrap()).unwrap());
        for _ in 0..2 {
            let refusal = shockfront::Error::Limit { name: "pairs", limit: 2 };
            assert_eq!(world.step(&[hit(5, 1.0); 3]), Err(refusal.clone()));
            assert_eq!(world.evaluate(&[hit(5, 1.0); 3]).map(drop), Err(refusal));
            assert_eq!(world.step(&[hit(80, 1.0); 3]).unwrap(), []);
            let save = world.save().unwrap();
            world.load(&save).unwrap();
        }
    }
}

#[test]
fn a_large_piece_takes_the_place_of_a_small_one_on_the_owner_and_its_copy() {
    let (mut world, row) = world_of(chain(200));
    let mut copy = crate::empty_world();
    world.set_budget(Budget::default().with_pieces_alive(3)).unwrap();
    world.record_packets(true).unwrap();
    copy.load(&world.save().unwrap()).unwrap();
    let mut sizes_after = |bonds: &[u32]| {
        cut(&mut world, row, bonds);
        copy.apply_packet(&world.packet().unwrap()).unwrap();
        assert_eq!(copy.structure_hash(), world.structure_hash());
        let pieces = world.scene().objects().filter(|&id| id != row);
        let mut sizes =
            Vec::from_iter(pieces.map(|id| world.contents(id).unwrap().fragments().len()));
        sizes.sort_unstable();
        sizes
    };
    assert_eq!(sizes_after(&[0, 2, 5]), [1, 2, 3]);
    assert_eq!(sizes_after(&[9]), [1, 2, 3], "four fragments are not large");
    assert_eq!(sizes_after(&[29, 59]), [1, 2, 3, 20, 30]);
    assert_eq!(sizes_after(&[]), [3, 20, 30]);
}

#[test]
fn a_large_piece_is_served_before_the_small_ones_of_an_earlier_object() {
    let (mut world, first) = world_of(chain(100));
    let graph = world.scene().graph_of(first).unwrap();
    let second = world.add_object(graph, shockfront::Placement::IDENTITY).unwrap();
    world.set_budget(Budget::default().with_pieces_per_frame(2)).unwrap();
    [0, 1, 2].into_iter().for_each(|bond| world.sever(first, bond).unwrap());
    let splits = cut(&mut world, second, &[39]);
    let pieces =
        splits.iter().flat_map(|split| &split.pieces).filter(|piece| piece.object.is_some());
    assert_eq!(Vec::from_iter(pieces.map(|piece| piece.island.fragments().len())), [1, 40]);
}
