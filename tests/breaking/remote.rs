//! A copy that follows by packets has what its owner has.

use shockfront::{
    Attachment, Budget, Error, Force, Graph, Limits, Link, Material, ObjectId, Placement, Query,
    Scene, World,
};

use crate::support::scenes::chain;
use crate::{cubes, empty_world, hit, world_of};

fn joined(owner: &mut World) -> World {
    let mut copy = empty_world();
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    copy
}

#[track_caller]
fn follow(owner: &mut World, copy: &mut World, queries: &[Query]) {
    owner.step(queries).unwrap();
    assert_eq!(**copy.apply_packet(&owner.packet().unwrap()).unwrap(), **owner.changes());
    assert_eq!(copy.structure_hash(), owner.structure_hash());
}

fn add(world: &mut World, graph: &Graph) -> ObjectId {
    let graph = world.add_graph(graph.clone()).unwrap();
    world.add_object(graph, Placement::IDENTITY).unwrap()
}

#[test]
fn the_owner_s_anchors_decide_what_stays_whatever_the_copy_s_are() {
    for (owners, copys) in [(&[0][..], &[][..]), (&[], &[0]), (&[0, 11], &[5])] {
        let (mut owner, object) = world_of(chain(12));
        owner.set_anchors(object, owners.iter().copied()).unwrap();
        let mut copy = joined(&mut owner);
        copy.set_anchors(object, copys.iter().copied()).unwrap();
        [1, 9, 0].into_iter().for_each(|bond| follow(&mut owner, &mut copy, &[hit(bond, 10.0)]));
    }
}

#[test]
fn a_packet_consumes_what_is_pending_so_a_copy_that_takes_over_is_struck_by_nothing() {
    let (mut owner, object) = world_of(cubes(6).with_anchors([0]).unwrap());
    owner.set_material(Material::toughness(10.0).with_tension(1000.0)).unwrap();
    owner.set_gravity(Some([0.0; 3])).unwrap();
    owner.damage_bond(object, 4, 6.0).unwrap();
    let (mut copy, mut sizes) = (joined(&mut owner), Vec::new());
    for _ in 0..50 {
        copy.apply_force(object, Force::at([5.0, 0.0, 0.0], [0.0, 100.0, 0.0])).unwrap();
        copy.damage_bond(object, 1, 6.0).unwrap();
        copy.sever(object, 2).unwrap();
        copy.remove_fragment(object, 3).unwrap();
        follow(&mut owner, &mut copy, &[]);
        sizes.push(copy.save().unwrap().len());
    }
    assert_eq!(sizes.first(), sizes.last());
    (0..3).for_each(|_| assert_eq!(**copy.step(&[]).unwrap(), []));
    assert_eq!(copy.damaged_bonds(object).unwrap(), []);
}

#[test]
fn whatever_is_set_after_a_copy_joined_reaches_it_as_it_would_a_late_joiner() {
    let (mut owner, _) = world_of(cubes(3).with_anchors([0]).unwrap());
    let (mut copy, graph) = (joined(&mut owner), owner.scene().graphs().next().unwrap());
    let object = owner.add_object(graph, Placement::at([0.0, 5.0, 0.0])).unwrap();
    owner.set_anchors(object, []).unwrap();
    owner.set_object_material(object, Material::TIMBER).unwrap();
    owner.set_bond_material(object, 1, Material::STEEL).unwrap();
    owner.set_graph_material(graph, Material::BRICK).unwrap();
    owner.set_material(Material::CONCRETE).unwrap();
    owner.set_budget(Budget::default().with_min_fragments(2)).unwrap();
    owner.set_layers(object, 6).unwrap();
    owner.set_user_data(object, 77).unwrap();
    owner.set_invulnerable(object, true).unwrap();
    follow(&mut owner, &mut copy, &[]);
    let contents = copy.contents(object).unwrap();
    assert_eq!((contents.anchored, contents.mass), (false, Some(3.0 * 420.0)));
    assert_eq!(copy.changes().changed_objects(), owner.changes().changed_objects());
    assert!(copy.save() == owner.save());
}

#[test]
fn the_structure_hash_ignores_the_order_of_graphs_and_covers_links() {
    let (graphs, [mut owner, mut copy]) = ([chain(3), chain(5)], [0; 2].map(|_| empty_world()));
    graphs.iter().rev().for_each(|graph| _ = copy.add_graph(graph.clone()).unwrap());
    owner.record_packets(true).unwrap();
    let [object, _] = graphs.each_ref().map(|graph| add(&mut owner, graph));
    follow(&mut owner, &mut copy, &[]);
    copy.add_link(Link::to_world(Attachment { object, fragment: 0 }, 5.0)).unwrap();
    assert_ne!(copy.structure_hash(), owner.structure_hash());
    owner.add_link(Link::to_world(Attachment { object, fragment: 1 }, 5.0)).unwrap();
    assert_ne!(copy.structure_hash(), owner.structure_hash());
}

#[test]
fn a_graph_given_to_a_load_serves_every_later_graph_with_its_contents() {
    let (shipped, [mut owner, mut copy]) = (cubes(2), [0; 2].map(|_| empty_world()));
    owner.record_packets(true).unwrap();
    let save = owner.save_without_graphs(|_| true).unwrap();
    copy.load_with_graphs(&save, [&shipped]).unwrap();
    copy.load(&save).unwrap();
    let objects = [2.0, 3.0].map(|density| {
        let object = add(&mut owner, &shipped);
        let graph = owner.scene().graph_of(object).unwrap();
        owner.set_graph_material(graph, Material::default().with_density(density)).unwrap();
        follow(&mut owner, &mut copy, &[]);
        object
    });
    assert_eq!(objects.map(|id| copy.contents(id).unwrap().mass), [Some(4.0), Some(6.0)]);

    add(&mut owner, &cubes(3));
    owner.step(&[]).unwrap();
    let missing = Error::MissingGraph(cubes(3).content_hash());
    assert_eq!(copy.apply_packet(&owner.packet().unwrap()), Err(missing));
}

#[test]
fn cracks_that_do_not_fit_in_a_packet_leave_the_deepest() {
    let mut limits = Limits::default();
    limits.packet_bytes = 300;
    let world = || {
        World::from_scene(
            crate::support::engine(shockfront::Backend::Cpu),
            Scene::with_limits(limits),
        )
    };
    let (mut owner, mut copy) = (world(), world());
    let object = add(&mut owner, &chain(1000));
    owner.set_material(Material::toughness(1.1)).unwrap();
    owner.record_packets(true).unwrap();
    copy.load(&owner.save().unwrap()).unwrap();
    owner.step(&[Query::radial([0.0; 3], 0.0, 1000.0), hit(900, 5.0)]).unwrap();
    assert_eq!(owner.changes().cracks().len(), 998);
    copy.apply_packet(&owner.packet_with_cracks().unwrap()).unwrap();
    let cracked =
        Vec::from_iter(copy.damaged_bonds(object).unwrap().iter().map(|found| found.bond));
    assert!(cracked.len() > 100 && cracked.iter().copied().eq(0..cracked.len() as u32));
    assert_eq!(copy.structure_hash(), owner.structure_hash());
}
