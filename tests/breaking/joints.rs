use shockfront::{Attachment, Budget, Error, Event, Joint, Link, Material, ObjectId};

use crate::support::scenes::chain;
use crate::{cut, hit, world_of};

fn hanger(object: ObjectId, fragment: u32, max_force: f32) -> Link {
    Link { a: Attachment { object, fragment }, b: None, max_force }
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
    let between = Link { b: Some(Attachment { object, fragment: 4 }), ..hanger(object, 1, 9.0) };
    let [between, on_debris] =
        [between, hanger(object, 8, 9.0)].map(|link| world.add_link(link).unwrap());

    let piece = cut(&mut world, object, &[1])[0].pieces[0].object.unwrap();
    let link = world.link(between).unwrap();
    assert_eq!((link.a.object, link.b.unwrap().object), (piece, object));
    assert!(world.add_link(hanger(object, 1, 9.0)).is_err());

    let events = world.step(&[hit(7, 10.0)]).unwrap();
    assert_eq!(events[1], Event::JointBroken { joint: Joint::Link(on_debris), force: 0.0 });
    world.remove_object(piece).unwrap();
    assert_eq!(world.link(between), Err(Error::StaleLink(between)));
}
