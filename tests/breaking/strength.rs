use shockfront::{Bond, Graph, Material, ObjectId, Placement, Query, World};

use crate::support::scenes::chain;
use crate::{broken_bonds, empty_world, hit, world_of};

#[test]
fn nothing_breaks_until_a_toughness_is_set() {
    let mut world = empty_world();
    let graph = world.add_graph(chain(2)).unwrap();
    world.add_object(graph, Placement::IDENTITY).unwrap();
    assert_eq!(world.step(&[hit(0, f32::MAX)]).unwrap(), []);
}

#[test]
fn a_weak_hit_leaves_a_bond_whole_and_a_strong_one_breaks_it() {
    let (mut world, object) = world_of(chain(4));
    assert_eq!(broken_bonds(world.step(&[hit(0, 3.0), hit(2, 20.0)]).unwrap()), [2]);
    assert_eq!(world.damage(object, 0), Ok(Some(3.0)));
    assert_eq!(world.damage(object, 2), Ok(None));
}

#[test]
fn a_bond_breaks_exactly_when_the_sum_reaches_its_toughness() {
    let tiny = f32::from_bits(1);
    for (toughness, each, hits) in
        [(10.0, 1.0, 10), (1.0, 0.1, 10), (3.0 * tiny, tiny, 3), (3e38, 1.5e38, 2), (0.0, tiny, 1)]
    {
        let (mut world, _) = world_of(chain(2));
        world.set_material(Material::toughness(toughness)).unwrap();
        for _ in 1..hits {
            assert_eq!(world.step(&[hit(0, each)]).unwrap(), [], "{toughness}");
        }
        assert_eq!(broken_bonds(world.step(&[hit(0, each)]).unwrap()), [0], "{toughness}");
    }
    let (mut world, _) = world_of(chain(2));
    assert_eq!(world.step(&[hit(0, 10.0_f32.next_down())]).unwrap(), []);
}

#[test]
fn hits_under_the_threshold_never_add_up_and_others_lose_it() {
    let (mut world, object) = world_of(chain(2));
    world.set_material(Material::toughness(10.0).with_threshold(4.0)).unwrap();
    assert_eq!(world.step(&[hit(0, 4.0); 1000]).unwrap(), []);
    assert_eq!(world.step(&[hit(0, 13.0)]).unwrap(), []);
    assert_eq!(world.damage(object, 0), Ok(Some(9.0)));
}

#[test]
fn many_huge_hits_in_one_frame_break_a_bond_once() {
    let (mut world, _) = world_of(chain(2));
    assert_eq!(broken_bonds(world.step(&[hit(0, f32::MAX); 64]).unwrap()), [0]);
}

#[test]
fn the_narrowest_material_wins_field_by_field() {
    let (mut world, object) = world_of(chain(5));
    let graph = world.scene().graph_of(object).unwrap();
    world.set_material(Material::toughness(100.0).with_threshold(1.0)).unwrap();
    world.set_graph_material(graph, Material::toughness(50.0)).unwrap();
    let other = world.add_object(graph, Placement::IDENTITY).unwrap();
    world.set_object_material(object, Material::toughness(20.0)).unwrap();
    assert_eq!(world.material(object), Ok(Material::toughness(20.0).with_threshold(1.0)));
    world.set_bond_material(object, 0, Material::toughness(f32::INFINITY)).unwrap();
    world.set_bond_material(other, 3, Material::toughness(5.0)).unwrap();
    let all = Query::radial([0.0; 3], 9.0, 9.0);
    assert_eq!(broken_bonds(world.step(&[all.with_damage(20.5)]).unwrap()), [3]);
    assert_eq!(broken_bonds(world.step(&[all.with_damage(1.5)]).unwrap()), [1, 2, 3]);
    assert_eq!(broken_bonds(world.step(&[all.with_damage(31.0)]).unwrap()), [0, 1, 2]);
}

#[test]
fn toughness_per_area_breaks_small_faces_first() {
    let plain = chain(4);
    let sized =
        plain.bonds().iter().zip([1.0, 0.25, 4.0]).map(|(&bond, area)| Bond { area, ..bond });
    let graph = Graph::new(plain.fragments().to_vec(), sized.collect::<Vec<_>>()).unwrap();
    let (mut world, _) = world_of(graph);
    world.set_material(Material::toughness_per_area(8.0)).unwrap();
    let all = Query::radial([0.0; 3], 9.0, 9.0);
    assert_eq!(broken_bonds(world.step(&[all.with_damage(2.0)]).unwrap()), [1]);
    assert_eq!(broken_bonds(world.step(&[all.with_damage(6.0)]).unwrap()), [0]);
}

#[test]
fn a_change_of_material_keeps_the_damage() {
    let (mut world, object) = world_of(chain(3));
    world.step(&[hit(0, 6.0), hit(1, 3.0)]).unwrap();
    world.set_object_material(object, Material::toughness(1000.0)).unwrap();
    assert_eq!(world.damage(object, 0), Ok(Some(6.0)));
    world.set_object_material(object, Material::toughness(5.0)).unwrap();
    assert_eq!(broken_bonds(world.step(&[]).unwrap()), [0]);
    assert_eq!(broken_bonds(world.step(&[hit(1, 2.0)]).unwrap()), [1]);
}

#[test]
fn a_policy_and_direct_calls_deal_damage_too() {
    let (mut world, object) = world_of(chain(6));
    let all = Query::radial([0.0; 3], 9.0, 9.0);
    let dealt = [f32::INFINITY, f32::NAN, -50.0, 6.0, 0.0];
    assert_eq!(broken_bonds(world.step_with(&[all], |hit| dealt[hit.bond as usize]).unwrap()), [0]);
    world.damage_bond(object, 3, 4.0).unwrap();
    world.sever(object, 4).unwrap();
    assert_eq!(broken_bonds(world.step(&[]).unwrap()), [3, 4]);
}

#[test]
fn a_quad_damages_a_bond_on_its_diagonal_once() {
    let (mut world, object) = world_of(chain(2));
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[y, z]| [0.5, y, z]);
    world.step(&[Query::swept_quad(corners).with_damage(6.0)]).unwrap();
    assert_eq!(world.damage(object, 0), Ok(Some(6.0)));
}

#[test]
fn bad_input_is_refused_and_what_was_pending_is_kept() {
    let (mut world, object) = world_of(chain(2));
    world.damage_bond(object, 0, 10.0).unwrap();
    let before = world.state_hash().unwrap();
    let refusals = [
        world.step(&[hit(0, 5.0), hit(0, f32::NAN)]).map(|_| ()),
        world.sever(object, 1),
        world.damage_bond(object, 0, -1.0),
        world.set_material(Material::toughness(f32::NAN)),
        world.set_object_material(object, Material::default().with_threshold(-1.0)),
        world.set_bond_material(object, 7, Material::default()),
        world.set_anchors(object, [2]),
    ];
    assert!(refusals.iter().all(Result::is_err), "{refusals:?}");
    assert_eq!(world.state_hash(), Ok(before));
    assert_eq!(broken_bonds(world.step(&[]).unwrap()), [0]);
}

#[test]
fn only_the_material_in_force_at_the_step_decides_whether_a_damaged_bond_breaks() {
    type Set = fn(&mut World, ObjectId, Material) -> shockfront::Result<()>;
    let levels: [Set; 4] = [
        |world, _, material| world.set_material(material),
        |world, id, material| world.set_graph_material(world.scene().graph_of(id)?, material),
        |world, id, material| world.set_object_material(id, material),
        |world, id, material| world.set_bond_material(id, 0, material),
    ];
    for (set, (last, damage)) in levels.into_iter().flat_map(|set| {
        [(1000.0, Some(6.0)), (f32::INFINITY, Some(0.0)), (6.0, None)].map(|end| (set, end))
    }) {
        let (mut world, object) = world_of(chain(3));
        world.step(&[hit(0, 6.0)]).unwrap();
        set(&mut world, object, Material::toughness(5.0)).unwrap();
        let save = world.save().unwrap();
        world.load(&save).unwrap();
        assert_eq!(world.damage(object, 0), Ok(Some(6.0)));
        set(&mut world, object, Material::toughness(last)).unwrap();
        assert_eq!(world.step(&[]).unwrap().is_empty(), damage.is_some());
        assert_eq!(world.damage(object, 0), Ok(damage));
    }
}

#[test]
fn a_piece_s_material_leaves_its_parent_s_damage_alone() {
    let (mut world, parent) = world_of(chain(9));
    let all = Query::radial([0.0; 3], 99.0, 99.0);
    let events = world.step(&[all.with_damage(9.0), hit(5, 1.0)]).unwrap();
    let piece = crate::splits(events)[0].pieces[0].object.unwrap();
    world.set_object_material(piece, Material::toughness(16.0)).unwrap();
    assert_eq!(world.step(&[all.on_object(piece)]).unwrap(), []);
    assert_eq!((world.damage(parent, 0), world.damage(piece, 6)), (Ok(Some(9.0)), Ok(Some(10.0))));
    assert_eq!(world.material(parent), Ok(Material::toughness(10.0)));
}

#[test]
fn a_small_blast_on_too_many_large_objects_is_refused_unless_they_cannot_break() {
    let mut limits = shockfront::Limits::default();
    limits.step_bonds = 2000;
    for backend in [shockfront::Backend::Reference, shockfront::Backend::Cpu] {
        let scene = shockfront::Scene::with_limits(limits);
        let mut world = World::from_scene(crate::support::engine(backend), scene);
        let graph = world.add_graph(chain(1001)).unwrap();
        let objects = [0; 3].map(|_| world.add_object(graph, Placement::IDENTITY).unwrap());
        world.set_material(Material::toughness(10.0)).unwrap();
        let (before, refusal) =
            (world.state_hash(), shockfront::Error::Limit { name: "step_bonds", limit: 2000 });
        assert_eq!(world.step(&[hit(0, 1.0)]), Err(refusal.clone()));
        assert_eq!(world.step_with(&[hit(0, 1.0)], |_| 1.0), Err(refusal));
        assert_eq!(world.state_hash(), before);
        world.set_object_material(objects[0], Material::toughness(f32::INFINITY)).unwrap();
        assert_eq!(broken_bonds(world.step(&[hit(0, 5.0); 2]).unwrap()), [0, 0]);
    }
}
