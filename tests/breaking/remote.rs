//! A copy that follows its owner's events gives the owner's result, or refuses.

use shockfront::{Event, ObjectId, Placement, World};

use crate::support::scenes::chain;
use crate::{hit, splits, world_of};

fn twins() -> (World, World, ObjectId) {
    let (copy, (owner, object)) = (world_of(chain(12)).0, world_of(chain(12)));
    (owner, copy, object)
}

fn cut(owner: &mut World, bond: u32) -> Vec<Event> {
    owner.step(&[hit(bond, 10.0)]).unwrap().to_vec()
}

fn assert_refused(copy: &mut World, events: &[Event], cause: &str) {
    let (before, last) = (copy.state_hash(), copy.events().to_vec());
    let error = copy.apply(events).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
    assert_eq!((copy.state_hash(), copy.events()), (before, &last[..]));
}

#[test]
fn the_owner_s_anchors_decide_what_stays_whatever_the_copy_s_are() {
    for (owners, copys) in [(&[0][..], &[][..]), (&[], &[0]), (&[0, 11], &[5])] {
        let (mut owner, mut copy, object) = twins();
        owner.set_anchors(object, owners.iter().copied()).unwrap();
        copy.set_anchors(object, copys.iter().copied()).unwrap();
        for bond in [1, 9, 0] {
            let events = cut(&mut owner, bond);
            assert_eq!(copy.apply(&events).unwrap(), events);
            assert_eq!(copy.structure_hash(), owner.structure_hash());
        }
    }
}

#[test]
fn a_copy_whose_handles_would_differ_refuses() {
    let (mut owner, mut copy, object) = twins();
    let first = cut(&mut owner, 0);
    copy.apply(&first).unwrap();
    let (second, before) = (cut(&mut owner, 1), copy.snapshot().unwrap());
    copy.remove_object(splits(&first)[0].pieces[0].object.unwrap()).unwrap();
    assert_refused(&mut copy, &second, "would not get the owner's handle");
    copy.restore(&before);
    copy.add_object(copy.scene().graph_of(object).unwrap(), Placement::IDENTITY).unwrap();
    assert_refused(&mut copy, &second, "would not get the owner's handle");
}

#[test]
fn a_step_that_is_early_or_repeated_is_refused_and_the_right_one_still_applies() {
    let (mut owner, mut copy, _) = twins();
    let steps = [1, 3].map(|bond| cut(&mut owner, bond));
    assert_refused(&mut copy, &steps[1], "does not come apart as the owner's did");
    copy.apply(&steps[0]).unwrap();
    assert_refused(&mut copy, &steps[0], "bond 1 is not in it");
    assert_refused(&mut copy, &steps[1][1..], "does not come apart as the owner's did");
    copy.apply(&steps[1]).unwrap();
    assert_eq!(copy.structure_hash(), owner.structure_hash());
}

#[test]
fn a_copy_that_is_sent_only_the_breaks_makes_its_own_splits() {
    let (mut owner, mut copy, _) = twins();
    let events = cut(&mut owner, 4);
    assert_eq!(copy.apply(&events[..1]).unwrap(), events);
}
