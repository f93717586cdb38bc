//! The contact rules and the colliders.

use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use shockfront::physics::{Body, BodyKind, Colliders, Contact, Contacts, Side, Velocity};
use shockfront_c::*;

use crate::support::*;

fn dynamic(mass: f32, linear: [f32; 3]) -> ShockBody {
    let before = ShockVelocity { linear: linear.into(), ..zeroed() };
    ShockBody { id: 1, kind: MaybeUninit::new(ShockBodyKind::Dynamic), mass, before, ..zeroed() }
}

#[test]
fn a_truck_goes_through_a_wall_as_in_rust() -> shockfront::Result<()> {
    let ((c, object), (mut rust, wall)) = (wall_in_c(&cpu(), wall_asset()), wall_in_rust());
    let mut rules = Contacts::default();
    let mut settings = rules.settings();
    (settings.break_energy, settings.max_impact_reach) = (0.5, 0.7);
    rules.set_settings(settings)?;
    let (break_energy, max_impact_reach) = (Some(0.5).into(), Some(0.7).into());
    let settings = ShockContactSettings { break_energy, max_impact_reach, ..zeroed() };
    ok!(shock_contacts_set_settings(c, &settings));

    let (linear, normal, impulse) = ([0.0, 0.0, -30.0], [0.0, 0.0, 1.0], 75_000.0);
    let points = [[-0.6, 1.2, 0.15], [0.6, 1.2, 0.15], [0.6, 2.2, 0.15], [-0.6, 2.2, 0.15]];
    let before = Velocity { linear, ..Default::default() };
    let truck = Body { id: 1, kind: BodyKind::Dynamic, mass: 1e4, before, ..Default::default() };
    let contacts = points.map(|point| {
        let sides = [(0, Some(wall)), (1, None)].map(|(body, object)| Side { body, object, point });
        Contact { sides, manifold: 0, normal, impulse }
    });
    let theirs = rules.resolve(&mut rust, &[Body::default(), truck], &contacts)?;

    let mut bodies = [zeroed(), dynamic(1e4, linear)];
    let contacts = points.map(|point| {
        let b = ShockSide { body: 1, point: point.into(), ..zeroed() };
        let a = ShockSide { body: 0, object: Some(object.into()).into(), ..b };
        ShockContact { a, b, manifold: 0, normal: normal.into(), impulse }
    });
    let ours = get!(shock_contacts_resolve(c, bodies.as_ptr(), 2, contacts.as_ptr(), 4));
    let [going_on] = list(ours.velocities, ours.velocity_count) else { panic!() };
    assert_eq!((going_on.body, going_on.velocity.into()), (1, theirs.velocities[0].velocity));
    let ([impact], expected) = (list(ours.impacts, ours.impact_count), theirs.impacts[0]) else {
        panic!()
    };
    assert_eq!([impact.body_a, impact.body_b], expected.bodies);
    assert_eq!([value!(impact.object_a), value!(impact.object_b)], [Some(object), None]);
    assert_eq!([value!(impact.material_id_a), value!(impact.material_id_b)], expected.material_ids);
    assert_eq!((impact.energy, impact.broke_through), (expected.energy, true));

    ok!(shock_world_step(c, ours.queries, ours.query_count));
    let pushes = rust.step(&theirs.queries)?.pushes().iter().map(|push| push.linear.into());
    assert!(
        pushes.len() > 0 && lent!(shock_changes_pushes(c)).iter().map(|at| at.linear).eq(pushes)
    );
    assert_eq!(get!(shock_world_state_hash(c)), rust.state_hash()?);

    unsafe { bodies[1].kind.as_mut_ptr().cast::<u32>().write(3) };
    let status = unsafe { shock_contacts_resolve(c, bodies.as_ptr(), 2, null(), 0, &mut zeroed()) };
    assert_eq!(status, ShockStatus::Invalid);
    assert_eq!(message(), "body 1: kind: 3 is not one of its values");
    Ok(())
}

#[test]
fn a_frozen_piece_is_in_a_snapshot_and_not_in_a_save_and_thaws_when_its_support_goes() {
    let (world, floor) = wall_in_c(&cpu(), wall_asset());
    let piece = get!(shock_object_add(world, zeroed(), &at([0.0, 4.5, 0.0])));
    ok!(shock_object_set_anchors(world, piece, null(), 0));
    let settings = ShockContactSettings { freeze_time: Some(0.1).into(), ..zeroed() };
    ok!(shock_contacts_set_settings(world, &settings));
    let center = [0.0, 4.5, 0.0].into();
    let bodies = [zeroed(), ShockBody { can_freeze: true, center, ..dynamic(600.0, [0.0; 3]) }];
    let [a, b] = [(0, floor), (1, piece)].map(|(body, object)| ShockSide {
        body,
        object: Some(object.into()).into(),
        point: [0.0, 3.0, 0.0].into(),
    });
    let weight = ShockContact { a, b, manifold: 0, normal: [0.0, 1.0, 0.0].into(), impulse: 98.0 };
    let freezes_soon = || {
        (0..10).any(|_| {
            let outcome = get!(shock_contacts_resolve(world, bodies.as_ptr(), 2, &weight, 1));
            list(outcome.frozen, outcome.frozen_count) == [piece]
        })
    };
    let is_frozen = || get!(shock_contacts_is_frozen(world, piece));
    assert!(freezes_soon() && is_frozen());
    let snapshot = get!(shock_world_snapshot(world));
    ok!(shock_contacts_thaw(world, piece));
    assert!(!is_frozen());
    ok!(shock_world_restore(world, snapshot));
    assert!(is_frozen());

    let save = filled!(shock_world_save(world, null(), 0));
    ok!(shock_world_load(world, save.as_ptr(), save.len(), null(), 0));
    assert!(!is_frozen() && freezes_soon());

    ok!(shock_object_remove(world, floor));
    let status = unsafe { shock_contacts_thaw_disturbed(world, null_mut(), &mut 0) };
    assert_eq!(status, ShockStatus::NullPointer);
    assert_eq!(lent!(shock_contacts_thaw_disturbed(world)), [piece]);
}

#[test]
fn the_hulls_and_their_groups_are_as_in_rust() {
    let ours = get!(shock_colliders_create(wall_asset()));
    let theirs = Colliders::new(fractured_wall().graph()).unwrap();
    assert_eq!(get!(shock_colliders_hull_count(ours)), theirs.hulls().len());
    let points = |hull, is_loose| {
        filled!(shock_colliders_hull_points(ours, hull, is_loose)).into_iter().map(<[f32; 3]>::from)
    };
    for (id, hull) in (0..).zip(theirs.hulls()) {
        assert!(points(id, false).eq(hull.points().iter().copied()));
        assert!(points(id, true).eq(hull.loose_points()));
    }
    for fragments in [0..40, 1..40, 7..8].map(Vec::from_iter) {
        let found = filled!(shock_colliders_groups(ours, fragments.as_ptr(), fragments.len()));
        let found = found.chunk_by(|a, b| a.group == b.group);
        let found = found.map(|run| (run[0].group, Vec::from_iter(run.iter().map(|at| at.hull))));
        assert!(
            found.eq(theirs.groups(&fragments).unwrap().into_iter().map(|at| (at.id, at.hulls)))
        );
    }
    let past = theirs.hulls().len() as u32;
    let status = unsafe { shock_colliders_hull_points(ours, past, false, null_mut(), 0, &mut 0) };
    assert_eq!(status, ShockStatus::Invalid);
}
