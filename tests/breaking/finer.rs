//! Finer fragments take the place of a crushed one.

use shockfront::{
    Budget, Cause, Error, Graph, Limits, Material, ObjectId, Placement, Query, Removal,
    RubbleSettings, Scene, World,
};

use crate::empty_world;
use crate::support::finer::{pillar, stone};

fn standing(cubes: u32) -> (World, ObjectId) {
    let mut world = empty_world();
    let graph = world.add_graph(pillar(cubes)).unwrap();
    world.set_material(stone()).unwrap();
    let object = world.add_object(graph, Placement::IDENTITY).unwrap();
    (world, object)
}

/// Severity 1 on whatever is at a point, and nothing a few centimetres away.
fn tap(at: [f32; 3], damage: f32) -> [Query; 1] {
    [Query::radial(at, 0.01, 0.02).with_fragments().with_damage(damage).with_tag(7)]
}

fn mass(world: &World) -> f32 {
    world.scene().objects().map(|id| world.contents(id).unwrap().mass.unwrap()).sum()
}

#[test]
fn a_crushed_fragment_gives_way_to_its_finer_ones_and_they_to_theirs() {
    let (mut world, pillar) = standing(4);
    let (coarse, before) = (world.scene().graph_of(pillar).unwrap(), mass(&world));
    let finer = world.scene().finer_of(coarse).unwrap();
    let changes = world.step(&tap([0.0, 2.5, 0.0], 100.0)).unwrap().clone();
    let splits = changes.splits().map(|split| (split.crushed, split.graph, split.pieces().len()));
    assert_eq!(Vec::from_iter(splits), [(None, coarse, 1), (Some(2), finer, 8)]);
    assert_eq!(changes.piece_fragments(), [3, 8, 9, 10, 11, 12, 13, 14, 15]);
    let chip = changes.pieces()[8];
    assert_eq!((chip.graph, chip.cause, chip.tag), (finer, Cause::FragmentRemoved, 7));
    assert_eq!((chip.mass, chip.center_of_mass), (Some(1.0), [0.25, 2.75, 0.25]));
    assert_eq!((mass(&world), world.piece_count(), changes.debris_count()), (before, 9, 0));

    let changes = world.step(&tap(chip.center_of_mass, 100.0)).unwrap().clone();
    assert!(
        changes.removed_fragments()[0].was_last && !world.scene().contains(chip.object.unwrap())
    );
    assert!(
        changes.pieces().iter().all(|piece| Some(piece.graph) == world.scene().finer_of(finer))
    );
    assert_eq!((mass(&world), world.piece_count()), (before, 16));

    let dust = world.step(&tap(changes.pieces()[0].center_of_mass, 100.0)).unwrap();
    assert_eq!((dust.removed_fragments().len(), dust.piece_count()), (1, 0));
}

#[test]
fn only_a_fragment_that_is_alone_shatters_below_its_crush() {
    // Its finer cubes have faces of a quarter of a square metre, which take 10.
    let (mut world, pillar) = standing(3);
    let top = [0.0, 2.5, 0.0];
    assert!(world.step(&tap(top, 99.0)).unwrap().removed_fragments().is_empty());
    world.sever(pillar, 1).unwrap();
    let chunk = world.step(&[]).unwrap().pieces()[0].object.unwrap();
    assert!(world.step(&tap(top, 9.9)).unwrap().is_empty());

    world.set_invulnerable(chunk, true).unwrap();
    assert!(world.step(&tap(top, 1e9)).unwrap().is_empty());
    world.set_invulnerable(chunk, false).unwrap();
    world.move_object(chunk, Placement::at([0.0, -2.5, 0.0]).with_scale(2.0)).unwrap();
    assert!(world.step(&tap(top, 39.0)).unwrap().is_empty());
    let changes = world.step(&tap(top, 40.1)).unwrap();
    assert_eq!(
        (changes.removed_fragments()[0].cause, changes.piece_count()),
        (Removal::Crushed, 8)
    );
}

#[test]
fn a_removed_fragment_leaves_nothing_even_if_it_is_crushed_too() {
    let (mut world, pillar) = standing(2);
    world.crush_fragment(pillar, 1).unwrap();
    assert!(!world.is_at_rest());
    world.remove_fragment(pillar, 1).unwrap();
    assert_eq!(world.step(&[]).unwrap().piece_count(), 0);
    assert!(world.crush_fragment(pillar, 1).is_err());
}

#[test]
fn finer_fragments_have_their_parents_material_layers_and_momentum() {
    let mut world = empty_world();
    let heavy = Material::default().with_density(16.0).with_id(3);
    let graph = pillar(2).with_fragment_materials([None, Some(heavy)]).unwrap();
    let graph = world.add_graph(graph).unwrap();
    let pillar = world.add_object(graph, Placement::IDENTITY).unwrap();
    world.set_graph_material(graph, stone()).unwrap();
    world.set_layers(pillar, 5).unwrap();
    world.set_user_data(pillar, 9).unwrap();
    let (material, before) =
        (world.fragment_material(pillar, 1).unwrap(), world.snapshot().unwrap());
    let blast = [Query::radial([-0.9, 1.9, 0.0], 0.5, 0.6).with_impulse(50.0)];

    world.sever(pillar, 0).unwrap();
    let whole = world.step(&blast).unwrap().pushes()[0].linear;
    world.restore(&before);
    world.crush_fragment(pillar, 1).unwrap();
    let changes = world.step(&blast).unwrap().clone();
    assert!(whole[0] > 1.0 && changes.pushes().len() == 8);
    for (push, piece) in changes.pushes().iter().zip(changes.pieces()) {
        let id = piece.object.unwrap();
        assert_eq!((push.object, push.linear), (Some(id), whole.map(|part| part / 8.0)));
        assert_eq!((piece.mass, piece.material_id), (Some(2.0), Some(3)));
        assert_eq!((world.material(id), world.user_data(id)), (Ok(material), Ok(9)));
        assert_eq!(world.scene().layers(id), Ok(5));
    }
}

#[test]
fn finer_fragments_start_where_the_step_found_their_parent() {
    let (mut world, pillar) = standing(2);
    world.crush_fragment(pillar, 1).unwrap();
    world.submit_step(&[]).unwrap();
    world.move_object(pillar, Placement::at([5.0, 0.0, 0.0])).unwrap();
    let chip = world.finish_step().unwrap().pieces()[0].object.unwrap();
    assert_eq!(world.scene().placement(chip), Ok(Placement::IDENTITY));
}

#[test]
fn what_the_budget_refuses_of_them_is_rubble() {
    let budget = Budget::default();
    let cases = [
        (budget.with_pieces_per_split(3), 1 + 3 + 3),
        (budget.with_pieces_per_frame(5), 5),
        (budget.with_pieces_alive(12), 12),
        (budget.with_min_volume(0.5), 1),
        (budget.with_min_fragments(2), 0),
    ];
    for (budget, objects) in cases {
        let (mut world, pillar) = standing(4);
        world.set_budget(budget).unwrap();
        world.set_rubble(Some(RubbleSettings::default())).unwrap();
        [1, 2].into_iter().for_each(|id| world.crush_fragment(pillar, id).unwrap());
        assert_eq!(world.step(&[]).unwrap().debris_count(), 17 - objects);
        assert_eq!(world.piece_count(), objects);
        assert_eq!(world.rubble().unwrap().unwrap().pieces().count(), 17 - objects);
    }
}

#[test]
fn a_piece_that_shatters_leaves_its_place_in_the_budget() {
    let (mut world, pillar) = standing(2);
    world.set_budget(Budget::default().with_pieces_alive(1)).unwrap();
    world.sever(pillar, 0).unwrap();
    let chunk = world.step(&[]).unwrap().pieces()[0].object.unwrap();
    world.crush_fragment(chunk, 1).unwrap();
    assert_eq!((world.step(&[]).unwrap().debris_count(), world.piece_count()), (7, 1));
}

#[test]
fn the_levels_of_a_graph_come_and_go_together() {
    let (mut world, object) = standing(2);
    let graph = world.scene().graph_of(object).unwrap();
    let finer = world.scene().finer_of(graph).unwrap();
    assert_eq!((world.scene().graphs().count(), world.scene().coarser_of(finer)), (3, Some(graph)));
    assert!(world.add_object(finer, Placement::IDENTITY).is_err());
    assert!(
        world.remove_graph(finer).is_err() && world.set_graph_material(finer, stone()).is_err()
    );

    world.set_rubble(Some(RubbleSettings::default())).unwrap();
    world.set_budget(Budget::default().with_pieces_alive(1)).unwrap();
    world.crush_fragment(object, 1).unwrap();
    let chip = world.step(&[]).unwrap().pieces()[0].object.unwrap();
    world.remove_object(object).unwrap();
    assert_eq!(world.remove_graph(graph), Err(Error::GraphInUse(graph, 1)));
    world.remove_object(chip).unwrap();
    world.state_hash().unwrap();
    assert_eq!(world.remove_graph(graph), Ok(pillar(2)));
    assert_eq!(world.rubble().unwrap().unwrap().pieces().count(), 0);
    assert_eq!(world.scene().graphs().count(), 0);

    // The slots are now taken in the other order, so a save has a finer graph before its coarser one.
    world.add_graph(pillar(2)).unwrap();
    let mut loaded = empty_world();
    loaded.load(&world.save().unwrap()).unwrap();
    assert_eq!(loaded.state_hash(), world.state_hash());
}

#[test]
fn finer_fragments_count_towards_the_limits_and_the_hash() {
    let mut limits = Limits::default();
    limits.fragments = 2 + 8 + 55;
    let mut scene = Scene::with_limits(limits);
    assert!(matches!(scene.add_graph(pillar(2)), Err(Error::Limit { .. })));
    assert_eq!(scene.graphs().count(), 0);

    let plain = pillar(2).with_finer(Graph::new([[0.0; 3]; 0], []).unwrap(), []).unwrap();
    assert!(plain.finer().is_none() && plain != pillar(2));
    assert_ne!(plain.content_hash(), pillar(2).content_hash());
}

#[test]
fn a_bad_finer_graph_is_refused() {
    let points = |count| Graph::new(vec![[0.0; 3]; count], []).unwrap();
    let deep = (1..Graph::MAX_LEVELS)
        .fold(points(1), |finer, _| points(1).with_finer(finer, [0]).unwrap());
    let cases = [
        (points(2), vec![0], "there are 1, for 2"),
        (points(2), vec![1, 0], "do not ascend"),
        (points(2), vec![0, 2], "fragment 2"),
        (crate::cubes(2), vec![0, 0], "no bonds or anchors"),
        (points(1).with_anchors([0]).unwrap(), vec![0], "no bonds or anchors"),
        (deep, vec![0], "levels"),
    ];
    for (finer, parents, words) in cases {
        let message = points(2).with_finer(finer, parents).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
