//! The same game through both interfaces.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::ptr::null;

use shockfront::{
    Budget, Cause, Force, Hitbox, Joint, Link, Material, ObjectId, Placement, Query, Ray,
    RubbleSettings, StressSettings, World,
};
use shockfront_c::*;

use crate::support::*;

/// One of every region, and of every option.
fn arsenal(wall: ObjectId) -> [Query; 8] {
    let blade = [[1.0, 2.0, -1.0], [1.0, 2.0, 1.0], [1.0, 4.0, 1.0], [1.0, 4.0, -1.0]];
    [
        grenade().with_penetration(2.0),
        Query::capsule([-2.0, 2.5, 0.0], [-1.0, 2.5, 0.0], 0.1, 0.6).with_damage(90.0).above(0.3),
        Query::directional([1.5, 1.0, 0.0], [1.0, 0.0, 0.0], 0.2, 1.0)
            .with_damage(70.0)
            .with_fragments(),
        Query::swept_triangle([blade[0], blade[1], blade[2]]).with_damage(60.0).on_layers(2),
        Query::swept_quad(blade).with_damage(5000.0).with_tag(9),
        Query::spread(wall, [-1.5, 1.0, 0.0], 0.2, 2.0).with_damage(80.0).stop_at_broken(),
        Query::shot([-1.5, 2.5, 3.0], [-1.5, 2.5, -3.0], 0.1).with_damage(100.0).with_tag(11),
        Query::radial([1.8, 2.8, 0.0], 0.2, 0.3).with_damage(1e6).with_fragments().with_tag(13),
    ]
}

/// Compares every list of the latest step, and adds the names of those that had entries.
fn compare_changes(c: ShockWorld, rust: &World, seen: &mut BTreeSet<&str>) {
    let changes = rust.changes();
    macro_rules! same {
        ($ours:expr, $list:ident, |$c:ident| $left:expr, |$rust:ident| $right:expr) => {
            let ours = Vec::from_iter($ours.iter().map(|$c| $left));
            let theirs = changes.$list().into_iter().map(|$rust| $right);
            assert_eq!(ours, Vec::from_iter(theirs), stringify!($list));
            seen.extend((!ours.is_empty()).then_some(stringify!($list)));
        };
    }
    let query = |cause: &ShockCause| {
        (cause.kind == ShockCauseKind::Query).then(|| unsafe { cause.detail.assume_init().query })
    };
    let native_query = |cause| if let Cause::Query(at) = cause { Some(at) } else { None };
    same!(
        lent!(shock_changes_breaks(c)),
        breaks,
        |at| (at.bond, at.normal, value!(at.material.density), query(&at.cause), at.tag),
        |at| (at.bond, at.normal.into(), at.material.density, native_query(at.cause), at.tag)
    );
    same!(
        lent!(shock_changes_pieces(c)),
        pieces,
        |at| (value!(at.object), value!(at.mass), value!(at.material_id), query(&at.cause)),
        |at| (at.object.map(Into::into), at.mass, at.material_id, native_query(at.cause))
    );
    same!(lent!(shock_changes_piece_fragments(c)), piece_fragments, |at| *at, |at| *at);
    same!(
        lent!(shock_changes_changed_objects(c)),
        changed_objects,
        |at| (at.object, at.mass_changed),
        |at| (at.object.into(), at.mass_changed)
    );
    same!(
        lent!(shock_changes_removed_fragments(c)),
        removed_fragments,
        |at| (at.fragment, at.cause as u32, at.tag),
        |at| (at.fragment, at.cause as u32, at.tag)
    );
    same!(lent!(shock_changes_cracks(c)), cracks, |at| (at.bond, at.dealt), |at| (
        at.bond, at.dealt
    ));
    same!(lent!(shock_changes_pushes(c)), pushes, |at| (value!(at.piece), at.angular), |at| (
        at.piece,
        at.angular.into()
    ));
    same!(
        lent!(shock_changes_shot_points(c)),
        shot_points,
        |at| (at.tag, at.hit.distance, at.is_stop),
        |at| (at.tag, at.hit.distance, at.is_stop)
    );
    same!(lent!(shock_changes_broken_links(c)), broken_links, |at| value!(at.force), |at| at.force);
    same!(
        lent!(shock_changes_solved(c)),
        solved,
        |at| (at.outcome == ShockSolveOutcome::Solved)
            .then(|| unsafe { at.utilisation.assume_init() }),
        |at| at.1.ok()
    );
    same!(
        filled!(shock_changes_broken_bonds(c)),
        broken_bonds,
        |at| (at.object, list(at.bonds, at.bond_count)),
        |at| (at.0.into(), at.1)
    );
    let objects = Vec::from_iter(changes.splits().flat_map(|split| split.objects()));
    let ours = filled!(shock_changes_new_objects(c));
    let ours = ours.iter().map(|at| (list(at.fragments, at.fragment_count), value!(at.mass)));
    assert!(ours.eq(objects.iter().map(|at| (at.fragments, at.mass))));
    seen.extend(objects.first().map(|_| "new_objects"));
}

fn compare_rubble_and_drawing(c: ShockWorld, rust: &mut World, seen: &mut BTreeSet<&str>) {
    let ours = filled!(shock_rubble_pieces(c));
    let ours = ours.iter().map(|at| (at.source.fragment, at.position, at.rotation.w));
    let theirs = rust.rubble().unwrap().unwrap().pieces();
    assert!(ours.eq(theirs.map(|at| (at.source.fragment, at.position.into(), at.rotation[3]))));
    let ours = filled!(shock_rubble_landings(c));
    assert!(
        ours.iter().map(|at| at.speed).eq(rust
            .rubble_landings()
            .unwrap()
            .iter()
            .map(|at| at.speed))
    );
    seen.extend(ours.first().map(|_| "landings"));

    let (ours, theirs) = (get!(shock_world_drawing(c, 0)), rust.drawing().unwrap());
    assert_eq!(list(ours.words, ours.word_count), theirs.words());
    assert_eq!(
        list(ours.poses, ours.pose_count)[0].translation,
        theirs.poses()[0].translation.into()
    );
    let batches = list(ours.batches, ours.batch_count).iter();
    let batches = batches.map(|at| at.first_instance..at.first_instance + at.broken_count);
    assert!(batches.eq(theirs.batches().map(|batch| batch.broken)));
    assert_eq!(
        (ours.changed_count, get!(shock_world_drawing(c, ours.version)).changed_count),
        (1, 0)
    );
}

#[test]
fn every_setting_and_every_list_is_as_in_rust() -> shockfront::Result<()> {
    let ((c, object), (mut rust, wall)) = (wall_in_c(&cpu(), wall_asset()), wall_in_rust());
    let graph = get!(shock_object_info(c, object)).graph;
    let kind = MaybeUninit::new(ShockToughnessKind::PerBond);
    let toughness = ShockToughness { kind, value: MaybeUninit::new(300.0) };
    let dense = ShockMaterial { density: Some(3000.0).into(), ..zeroed() };
    let rubble = ShockRubbleSettings {
        ground: Some(0.0).into(),
        gravity: &[0.0, -30.0, 0.0].into(),
        friction: Some(0.5).into(),
        ..zeroed()
    };
    let stress = ShockStressSettings { budget: Some(99_999).into(), push_time: Some(0.2).into() };
    ok!(shock_graph_set_material(c, graph, &dense));
    ok!(shock_object_set_material(c, object, &ShockMaterial { id: Some(4).into(), ..zeroed() }));
    ok!(shock_bond_set_material(c, object, 2, &ShockMaterial { toughness, ..zeroed() }));
    ok!(shock_world_set_budget(c, &ShockBudget { pieces_per_frame: Some(2).into(), ..zeroed() }));
    ok!(shock_world_set_rubble(c, &rubble));
    ok!(shock_world_set_stress_settings(c, &stress));
    ok!(shock_world_set_seed(c, 5));
    ok!(shock_world_set_time_step(c, 0.03));
    ok!(shock_object_set_layers(c, object, 3));
    ok!(shock_object_set_user_data(c, object, 77));
    rust.set_graph_material(graph.into(), Material::default().with_density(3000.0))?;
    rust.set_object_material(wall, Material::default().with_id(4))?;
    rust.set_bond_material(wall, 2, Material::toughness(300.0))?;
    rust.set_budget(Budget::default().with_pieces_per_frame(2))?;
    let rubble = RubbleSettings::default().with_ground(0.0).with_gravity([0.0, -30.0, 0.0]);
    rust.set_rubble(Some(rubble.with_friction(0.5)))?;
    rust.set_stress_settings(StressSettings::default().with_budget(99_999).with_push_time(0.2))?;
    rust.set_seed(5);
    rust.set_time_step(0.03)?;
    rust.set_layers(wall, 3)?;
    rust.set_user_data(wall, 77)?;

    let other = get!(shock_object_add(c, graph, &at([9.0; 3])));
    let a = get!(shock_object_attachment_near(c, other, [9.0; 3].into()));
    let b = ShockOptionalAttachment { is_set: 1, value: MaybeUninit::new(zeroed()) };
    let link = get!(shock_link_add(c, &ShockLinkDef { a, b, max_force: 10.0 }));
    let load = ShockLoad { point: [0.0; 3].into(), vector: [0.0, 0.0, 50.0].into(), ..zeroed() };
    ok!(shock_objects_move(c, &other, &at([20.0; 3]), 1));
    ok!(shock_object_set_anchors(c, other, [1, 2].as_ptr(), 2));
    ok!(shock_object_set_invulnerable(c, other, true));
    ok!(shock_link_report_force(c, link, 11.0));
    ok!(shock_bond_report_force(c, object, 1, 5.0));
    ok!(shock_bond_damage(c, object, 3, 40.0));
    ok!(shock_bond_sever(c, other, 0));
    ok!(shock_fragment_remove(c, other, 9));
    ok!(shock_object_apply_force(c, object, &load));
    ok!(shock_object_apply_impulse(c, object, &ShockLoad { fragment: Some(6).into(), ..load }));
    let twin = rust.add_object(graph.into(), Placement::at([9.0; 3]))?;
    let ends = [rust.attachment_near(twin, [9.0; 3])?, zeroed::<ShockAttachment>().into()];
    let twin_link = rust.add_link(Link::between(ends[0], ends[1], 10.0))?;
    let force = Force::at([0.0; 3], [0.0, 0.0, 50.0]);
    rust.move_object(twin, Placement::at([20.0; 3]))?;
    rust.set_anchors(twin, [1, 2])?;
    rust.set_invulnerable(twin, true)?;
    rust.report_force(Joint::Link(twin_link), 11.0)?;
    rust.report_force(Joint::Bond(wall, 1), 5.0)?;
    rust.damage_bond(wall, 3, 40.0)?;
    rust.sever(twin, 0)?;
    rust.remove_fragment(twin, 9)?;
    rust.apply_force(wall, force)?;
    rust.apply_impulse(wall, force.on_fragment(6))?;
    assert_eq!(filled!(shock_world_links(c)), [link]);
    assert!(filled!(shock_world_save(c, null(), 0)) == rust.save()?);

    let mut seen = BTreeSet::new();
    for frame in 0..20 {
        let finale =
            [Query::radial([0.0, 2.0, 0.5], 1.5, 2.0).with_damage(1e5).with_impulse(900.0)];
        let queries = match frame {
            0 | 1 => &arsenal(wall)[..],
            2 => &finale,
            _ => &[],
        };
        step(c, queries);
        rust.step(queries)?;
        assert_eq!(get!(shock_world_state_hash(c)), rust.state_hash()?);
        compare_changes(c, &rust, &mut seen);
        compare_rubble_and_drawing(c, &mut rust, &mut seen);
    }
    assert_eq!(seen.len(), 13, "only these had entries: {seen:?}");
    assert!(filled!(shock_world_objects(c)).into_iter().eq(rust.scene().objects().map(Into::into)));
    assert!(filled!(shock_world_save_for_copy(c, null(), 0)) == rust.save_for_copy(|_| false)?);
    assert_eq!(get!(shock_rubble_heap_height(c, zeroed())), rust.heap_height([0.0; 3])?);
    Ok(())
}

#[test]
fn every_read_is_as_in_rust() -> shockfront::Result<()> {
    let ((c, object), (mut rust, wall)) = (wall_in_c(&cpu(), wall_asset()), wall_in_rust());
    let (queries, c_queries) = (arsenal(wall), converted(&arsenal(wall)));
    step(c, &[grenade()]);
    rust.step(&[grenade()])?;

    let hits = rust.evaluate(&queries)?;
    let ours = filled!(shock_world_bond_hits(c, c_queries.as_ptr(), queries.len()));
    assert!(!ours.is_empty() && ours.into_iter().eq(hits.iter().map(Into::into)));
    let ours = filled!(shock_world_fragment_hits(c, c_queries.as_ptr(), queries.len()));
    assert!(
        !ours.is_empty() && ours.iter().map(|at| at.id).eq(hits.fragments().map(|at| at.fragment))
    );

    let (a, b) = ([-1.9, 0.1, 3.0], [-1.9, 0.1, -3.0]);
    let ray = ShockRay { a: a.into(), b: b.into(), ..zeroed() };
    let rays = [
        ShockRay { except: Some(wall).into(), ..ray },
        ray,
        ShockRay { layers: Some(2).into(), ..ray },
    ];
    let [found] = filled!(shock_world_cast_rays(c, rays.as_ptr(), 3))[..] else { panic!() };
    assert_eq!(
        (found.ray, found.hit.point),
        (1, rust.cast_rays(&[Ray::new(a, b)])?[0].unwrap().point.into())
    );
    let player = ShockHitbox { a: [0.0, 1.0, 1.4].into(), b: [0.0, 2.0, 1.4].into(), radius: 0.3 };
    let expected = rust.exposures(&queries[..1], &[Hitbox::capsule(player.a, player.b, 0.3)])?[0];
    assert_eq!(
        filled!(shock_world_exposures(c, c_queries.as_ptr(), 1, &player, 1))[0].severity,
        expected.severity
    );

    let contents = rust.contents(wall)?;
    assert_eq!(filled!(shock_object_fragments(c, object)), contents.fragments());
    assert_eq!(value!(get!(shock_object_contents(c, object)).mass), contents.mass);
    assert_eq!(
        filled!(shock_object_damaged_bonds(c, object))[0].damage,
        rust.damaged_bonds(wall)?[0].damage
    );
    for id in 0..40 {
        let holders =
            [get!(shock_fragment_holder(c, object, id)), get!(shock_bond_holder(c, object, id))];
        let expected = [rust.fragment_holder(wall, id)?, rust.bond_holder(wall, id)?];
        assert_eq!(holders.map(|holder| value!(holder).map(ObjectId::from)), expected);
    }
    assert_eq!(
        filled!(shock_object_stress(c, object))[1].moment,
        rust.stress(wall)?.bonds[1].moment.into()
    );
    let scale = get!(shock_object_set_safety_factor(c, object, 2.0));
    assert_eq!(scale, rust.set_safety_factor(wall, 2.0)?);
    assert_eq!(value!(get!(shock_object_material(c, object)).strength_scale), Some(scale));
    assert!(text(filled!(shock_world_describe_backend(c)).as_ptr()).starts_with("cpu"));
    Ok(())
}

#[test]
fn a_list_is_read_in_place_and_lasts_while_the_next_step_flies() {
    let (world, object) = wall_in_c(&cpu(), wall_asset());
    step(world, &[grenade()]);
    let breaks = lent!(shock_changes_breaks(world));
    let bonds = Vec::from_iter(breaks.iter().map(|at| at.bond));
    let next = converted(&[Query::radial([0.0; 3], 9.0, 9.0).with_damage(1e4)]);
    ok!(shock_world_submit_step(world, next.as_ptr(), 1));
    assert_eq!(unsafe { shock_world_step(world, null(), 0) }, ShockStatus::StepInFlight);
    // This one waits for the step, and commits it.
    ok!(shock_object_remove(world, object));
    assert!(std::ptr::eq(breaks, lent!(shock_changes_breaks(world))));
    assert!(!bonds.is_empty() && breaks.iter().map(|at| at.bond).eq(bonds));
}

#[test]
fn a_copy_follows_by_packets_and_a_rollback_plays_the_same_again() {
    let asset = wall_asset();
    let ((owner, object), copy) = (wall_in_c(&cpu(), asset), get!(shock_world_create(&cpu())));
    ok!(shock_world_record_packets(owner, true));
    let hash = get!(shock_asset_hash(asset));
    let save = filled!(shock_world_save(owner, &hash, 1));
    let load = |count| unsafe { shock_world_load(copy, save.as_ptr(), save.len(), &asset, count) };
    assert_eq!([load(0), load(1)], [ShockStatus::MissingGraph, ShockStatus::Ok]);
    let start = get!(shock_world_snapshot(owner));

    let play = || {
        let added = get!(shock_object_add(owner, zeroed(), &at([9.0; 3])));
        let link = get!(shock_link_add(owner, &ShockLinkDef { max_force: 8.0, ..zeroed() }));
        ok!(shock_link_remove(owner, link));
        step(owner, &[grenade()]);
        let first = filled!(shock_world_packet(owner, true));
        ok!(shock_object_remove(owner, object));
        step(owner, &[]);
        (
            added,
            [first, filled!(shock_world_packet(owner, false))],
            get!(shock_world_state_hash(owner)),
        )
    };
    let played = play();
    let apply = |at: usize| unsafe {
        shock_world_apply_packet(copy, played.1[at].as_ptr(), played.1[at].len())
    };
    assert_eq!([apply(1), apply(0)], [ShockStatus::PacketMissing, ShockStatus::Ok]);
    let edits = lent!(shock_changes_edits(copy));
    let kinds = [ShockEditKind::ObjectAdded, ShockEditKind::LinkAdded, ShockEditKind::LinkRemoved];
    assert!(edits.iter().map(|edit| edit.kind).eq(kinds));
    let (added, link) = unsafe { (edits[0].detail.object_added, edits[1].detail.link_added.def) };
    assert_eq!((added.object, added.graph_hash, added.placement), (played.0, hash, at([9.0; 3])));
    assert_eq!((added.is_first, link.b.is_set, link.max_force), (false, 0, 8.0));
    assert_eq!([apply(0), apply(1)], [ShockStatus::PacketRepeated, ShockStatus::Ok]);
    assert_eq!(get!(shock_world_structure_hash(copy)), get!(shock_world_structure_hash(owner)));

    ok!(shock_world_restore(owner, start));
    assert!(play() == played);
}
