use shockfront::{
    Attachment, Budget, Error, Event, Joint, Link, Material, ObjectId, Placement, World,
};

use crate::support::scenes::chain;
use crate::{cut, hit, world_of};

fn hanger(object: ObjectId, fragment: u32, max_force: f32) -> Link {
    Link::to_world(Attachment { object, fragment }, max_force)
}

#[test]
fn joints_snap_above_their_rating_between_broken_bonds_and_splits() {
    let (mut world, object) = world_of(chain(6));
    world.set_bond_material(object, 0, Material::default().with_max_force(100.0)).unwrap();
    let link = Joint::Link(world.add_link(hanger(object, 2, 40.0)).unwrap());
    let (rated, unrated) = (Joint::Bond(object, 0), Joint::Bond(object, 1));
    for (joint, force) in [(link, 40.0), (rated, 100.0), (unrated, 1e30)] {
        world.report_force(joint, force).unwrap();
    }
    assert_eq!(world.step(&[]).unwrap(), []);

    for (joint, force) in [(link, 41.0), (link, 55.0), (rated, 101.0)] {
        world.report_force(joint, force).unwrap();
    }
    let events = world.step(&[hit(4, 10.0)]).unwrap();
    let breaks = [
        Event::BondBroken { object, bond: 4 },
        Event::JointBroken { joint: rated, force: 101.0 },
        Event::JointBroken { joint: link, force: 55.0 },
    ];
    assert_eq!(events[..3], breaks);
    assert!(matches!(&events[3..], [Event::ObjectSplit(split)] if split.pieces.len() == 2));
    assert!(matches!(world.report_force(link, 1.0), Err(Error::StaleLink(_))));
}

#[test]
fn a_link_follows_its_fragment_and_ends_with_it() {
    let (mut world, object) = world_of(chain(9));
    let mut budget = Budget::default();
    budget.min_fragments = 2;
    world.set_budget(budget).unwrap();
    let [a, b] = [1, 4].map(|fragment| Attachment { object, fragment });
    let between = Link::between(a, b, 9.0);
    let [between, on_debris] =
        [between, hanger(object, 8, 9.0)].map(|link| world.add_link(link).unwrap());

    let piece = cut(&mut world, object, &[1])[0].pieces[0].object.unwrap();
    let link = world.link(between).unwrap();
    assert_eq!((link.a.object, link.b.unwrap().object), (piece, object));
    assert!(world.add_link(hanger(object, 1, 9.0)).is_err());

    let events = world.step(&[hit(7, 10.0)]).unwrap();
    assert_eq!(events[1], Event::LinkLost { link: on_debris });
    world.remove_object(piece).unwrap();
    assert_eq!(world.link(between), Err(Error::StaleLink(between)));
}

#[test]
fn an_attachment_is_the_nearest_fragment_that_the_object_still_has() {
    let (mut world, object) = world_of(chain(5));
    world.move_object(object, Placement::at([10.0, 0.0, 0.0]).with_scale(2.0)).unwrap();
    let nearest =
        |world: &World, x| world.attachment_near(object, [x, 1.0, 0.0]).map(|at| at.fragment);
    assert_eq!([13.0, 13.1, 99.0].map(|x| nearest(&world, x)), [Ok(1), Ok(2), Ok(4)]);
    cut(&mut world, object, &[2]);
    assert_eq!(nearest(&world, 99.0), Ok(2));
    assert!(nearest(&world, f32::NAN).is_err());

    let (world, empty) = world_of(chain(0));
    assert!(world.attachment_near(empty, [0.0; 3]).is_err());
}

#[test]
fn the_links_that_hold_can_be_listed() {
    let (mut world, object) = world_of(chain(2));
    let [weak, strong] =
        [1.0, 9.0].map(|rating| world.add_link(hanger(object, 0, rating)).unwrap());
    world.report_force(Joint::Link(weak), 2.0).unwrap();
    world.step(&[]).unwrap();
    assert_eq!(world.links().collect::<Vec<_>>(), [(strong, hanger(object, 0, 9.0))]);
}

#[test]
fn a_remote_copy_loses_its_links_in_the_owner_s_order() {
    let [(mut owner, object), (mut remote, _)] = [0; 2].map(|_| world_of(chain(4)));
    let link = |fragment| Link::to_world(Attachment { object, fragment }, 9.0);
    owner.set_budget(Budget::default().with_min_fragments(2)).unwrap();
    owner.record_packets(true).unwrap();
    let [_, snapping] = [3, 0].map(|fragment| owner.add_link(link(fragment)).unwrap());
    owner.report_force(Joint::Link(snapping), 10.0).unwrap();
    assert_eq!(owner.step(&[hit(2, 10.0)]).unwrap().len(), 4);
    assert_eq!(remote.apply_packet(&owner.packet().unwrap()).unwrap(), owner.events());
    assert_eq!(remote.add_link(link(1)), owner.add_link(link(1)));
}
