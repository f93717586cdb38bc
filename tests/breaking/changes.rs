//! What a step reports, and what a game can ask afterwards.

use shockfront::{
    Cause, ChangedObject, Event, Force, Joint, Material, ObjectId, Placement, Query, Toughness,
    World,
};

use crate::support::scenes::chain;
use crate::{cubes, cut, hit, world_of};

/// (object, anchored, anchoring changed, mass changed).
fn changed(world: &mut World, queries: &[Query]) -> Vec<(ObjectId, bool, bool, bool)> {
    let fields = |entry: &ChangedObject| {
        (entry.object, entry.anchored, entry.anchoring_changed, entry.mass_changed)
    };
    world.step(queries).unwrap().changed_objects().iter().map(fields).collect()
}

#[test]
fn an_object_that_loses_its_last_anchor_is_listed_however_that_went() {
    for is_crushed in [false, true] {
        let (mut world, object) = world_of(cubes(4).with_anchors([0]).unwrap());
        world.set_material(Material::default().with_crush(1.0)).unwrap();
        let blast = Query::radial([0.0; 3], 0.1, 0.2).with_fragments();
        if !is_crushed {
            world.remove_fragment(object, 0).unwrap();
        }
        assert_eq!(
            changed(&mut world, &[blast][..is_crushed.into()]),
            [(object, false, true, true)]
        );
        assert_eq!(changed(&mut world, &[]), []);
    }
}

#[test]
fn a_split_and_each_call_that_changes_a_body_are_listed_once() {
    let (mut world, object) = world_of(cubes(4).with_anchors([0]).unwrap());
    let (graph, heavier) = (world.scene().graph_of(object).unwrap(), [(object, true, false, true)]);
    assert_eq!(changed(&mut world, &[hit(2, 10.0)]), heavier);
    world.remove_object(world.changes().pieces()[0].object.unwrap()).unwrap();
    let dense = |density| Material::toughness(10.0).with_density(density);
    world.set_material(dense(2.0)).unwrap();
    assert_eq!(changed(&mut world, &[]), heavier);
    world.set_graph_material(graph, dense(3.0)).unwrap();
    assert_eq!(changed(&mut world, &[]), heavier);
    world.set_object_material(object, dense(4.0)).unwrap();
    assert_eq!(changed(&mut world, &[]), heavier);
    world.move_object(object, Placement::IDENTITY.with_scale(2.0)).unwrap();
    assert_eq!(changed(&mut world, &[]), heavier);

    world.set_material(dense(5.0)).unwrap();
    world.set_anchors(object, [1]).unwrap();
    world.move_object(object, Placement::at([1.0; 3]).with_scale(2.0)).unwrap();
    assert_eq!(changed(&mut world, &[]), []);
    world.set_anchors(object, []).unwrap();
    assert_eq!(changed(&mut world, &[]), [(object, false, true, false)]);
}

#[test]
fn a_snapped_bond_is_in_the_one_list_of_breaks_and_has_one_event() {
    let (mut world, object) = world_of(chain(4));
    world.set_material(Material::toughness(10.0).with_max_force(1.0)).unwrap();
    world.report_force(Joint::Bond(object, 0), 2.0).unwrap();
    let changes = world.step(&[hit(2, 10.0)]).unwrap();
    let causes = Vec::from_iter(changes.breaks().iter().map(|found| (found.bond, found.cause)));
    assert_eq!(causes, [(0, Cause::Force), (2, Cause::Query(0))]);
    assert_eq!(Vec::from_iter(changes.broken_bonds()), [(object, &[0, 2][..])]);
    let snapped = Event::JointBroken { joint: Joint::Bond(object, 0), force: 2.0 };
    assert_eq!(changes[..2], [Event::BondBroken { object, bond: 2 }, snapped]);
    assert_eq!((changes.broken_bond_count(), changes.len()), (2, 3));
}

#[test]
fn a_tag_comes_back_with_what_its_query_broke_crushed_and_knocked_off() {
    let (mut world, _) = world_of(cubes(9).with_anchors([0]).unwrap());
    world.set_material(Material::GLASS).unwrap();
    let shot = Query::shot([6.0, 3.0, 0.0], [6.0, -3.0, 0.0], 0.5).with_damage(2000.0).with_tag(22);
    let changes = world.step(&[hit(2, 5000.0).with_tag(11), shot]).unwrap();
    let tags = Vec::from_iter(changes.breaks().iter().map(|found| (found.bond, found.tag)));
    assert_eq!(tags, [(2, 11), (5, 22), (6, 22)]);
    assert_eq!(changes.removed_fragments()[0].tag, 22);
    let pieces = changes.pieces().iter().map(|piece| (piece.cause, piece.tag, piece.material_id));
    let glass = Material::GLASS.id;
    assert_eq!(
        Vec::from_iter(pieces),
        [(Cause::Query(0), 11, glass), (Cause::FragmentRemoved, 22, glass)]
    );
    let points = changes.shot_points().iter().map(|point| (point.query, point.tag, point.is_stop));
    assert_eq!(Vec::from_iter(points), [(1, 22, false), (1, 22, true)]);

    let changes = world.step_with(&[hit(0, 0.0).with_tag(33)], |_| 5000.0).unwrap();
    assert_eq!(changes.breaks()[0].tag, 33);
}

#[test]
fn every_preset_has_an_id_of_its_own() {
    let ids = Material::PRESETS.iter().map(|(_, preset)| preset.id);
    assert!(ids.eq((1 << 31..).map(Some).take(6)));
}

#[test]
fn a_call_that_names_a_bond_or_a_fragment_reaches_the_piece_that_has_it_even_in_flight() {
    let hashes = [false, true].map(|is_in_flight| {
        let (mut world, object) = world_of(cubes(12).with_anchors([0]).unwrap());
        world
            .set_material(Material::toughness(10.0).with_max_force(1.0).with_tension(1e9))
            .unwrap();
        world.set_gravity(Some([0.0; 3])).unwrap();
        world.set_user_data(object, 5).unwrap();
        world.submit_step(&[hit(3, 10.0)]).unwrap();
        if !is_in_flight {
            world.finish_step().unwrap();
        }
        world.move_object(object, Placement::at([0.0, 9.0, 0.0])).unwrap();
        world.sever(object, 10).unwrap();
        world.damage_bond(object, 9, 10.0).unwrap();
        world.report_force(Joint::Bond(object, 8), 2.0).unwrap();
        world
            .apply_force(object, Force::at([5.0, 0.0, 0.0], [0.0, 1.0, 0.0]).on_fragment(5))
            .unwrap();
        _ = world.finish_step();
        let piece = world.bond_holder(object, 9).unwrap().unwrap();
        assert_eq!(world.fragment_holder(piece, 0), Ok(Some(object)));
        assert_eq!((world.bond_holder(object, 3), world.user_data(piece)), (Ok(None), Ok(5)));
        let changes = world.step(&[]).unwrap();
        assert_eq!(Vec::from_iter(changes.broken_bonds()), [(piece, &[8, 9, 10][..])]);
        assert!(changes.solved().iter().any(|&(id, worst)| id == piece && worst.unwrap() > 0.0));
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn an_assembly_s_material_is_its_weakest_and_only_invulnerability_protects_it() {
    let parts = [Material::STEEL, Material::STEEL, Material::GLASS, Material::STEEL];
    let (mut world, object) = world_of(cubes(4).with_fragment_materials(parts).unwrap());
    world.set_object_material(object, Material::toughness(f32::INFINITY)).unwrap();
    assert_eq!(world.material(object).unwrap().toughness, Material::GLASS.toughness);
    world.step(&[hit(1, 100.0)]).unwrap();
    let damage = world.damaged_bonds(object).unwrap();

    world.set_invulnerable(object, true).unwrap();
    world.set_anchors(object, [0]).unwrap();
    world.set_gravity(Some([0.0, -1e9, 0.0])).unwrap();
    let save = world.save().unwrap();
    world.load(&save).unwrap();
    let blast =
        Query::radial([0.0; 3], 9.0, 9.0).with_damage(1e30).with_fragments().with_impulse(1e9);
    (0..3).for_each(|_| assert!(world.step(&[blast]).unwrap().is_empty()));
    assert_eq!(world.material(object).unwrap().toughness, Some(Toughness::PerBond(f32::INFINITY)));
    assert_eq!((damage.len(), world.damaged_bonds(object)), (1, Ok(damage)));
    let piece = cut(&mut world, object, &[2])[0].pieces[0].object.unwrap();
    assert_eq!(world.is_invulnerable(piece), Ok(true));

    world.set_invulnerable(object, false).unwrap();
    assert!(!world.step(&[blast]).unwrap().is_empty());
}
