//! Bad settings, extreme numbers and damaged saves.

use proptest::prelude::*;
use shockfront::{Backend, Config, Engine, Graph, Placement, Query, RubbleSettings};

use super::{BRICK, steps, still, world_with};
use crate::support::rubble::*;

#[test]
fn a_bad_setting_is_an_error_that_names_it_and_changes_nothing() {
    let mut world = world_with(still());
    let cases = [
        ("capacity", still().with_capacity(0)),
        ("capacity", still().with_capacity(RubbleSettings::MAX_CAPACITY + 1)),
        ("cell", still().with_cell(0.0)),
        ("cell", still().with_cell(f32::NAN)),
        ("gravity", still().with_gravity([0.0, f32::INFINITY, 0.0])),
        ("ground", still().with_ground(f32::NAN)),
        ("friction", still().with_friction(-0.1)),
        ("restitution", still().with_restitution(1.5)),
        ("repose", still().with_repose(0.0)),
        ("burst", still().with_burst(-1.0)),
        ("landing_speed", still().with_landing_speed(0.0)),
    ];
    for (field, settings) in cases {
        let error = world.set_rubble(Some(settings)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("rubble: {field}: ")), "{error}");
        assert_eq!(world.rubble_settings(), Some(still()));
    }
    assert!(world.heap_height([f32::NAN; 3]).is_err());
}

#[test]
fn fragments_with_no_solid_or_no_volume_fall_and_rest_too() {
    let mut world = world_with(still());
    let full = bricks([2, 1, 1], BRICK);
    let bare = Graph::new(full.fragments().to_vec(), full.bonds().to_vec()).unwrap();
    let kinds = [bare.clone(), bare.with_volumes([0.027; 3]).unwrap()];
    for (z, graph) in [0.0, 2.0].into_iter().zip(kinds) {
        let graph = world.add_graph(graph).unwrap();
        crumble(&mut world, graph, Placement::at([0.0, 1.0, z]));
    }
    settle(&mut world);
    let heights = pieces(&mut world).into_iter().map(|piece| (piece.position[1] * 100.0).round());
    assert_eq!(Vec::from_iter(heights), [3.0, 3.0, 15.0, 15.0]);
}

#[test]
fn an_altered_piece_in_a_save_is_refused_or_moves_like_any_other() {
    let mut world = world_with(still().with_burst(1.0).with_capacity(7));
    let graph = world.add_graph(bricks([2, 2, 1], BRICK)).unwrap();
    for count in [200, 5] {
        crumble(&mut world, graph, Placement::at([0.0, 0.4, 0.0]));
        steps(&mut world, count);
    }
    let save = world.save().unwrap();
    let (start, end) = (save.windows(4).position(|tag| tag == b"RUBL").unwrap(), save.len() - 8);
    let mut refused = 0;
    for (at, byte) in (start..end).flat_map(|at| [0, 0x7f, 0x80, 0xff].map(|byte| (at, byte))) {
        let mut altered = save[..end].to_vec();
        altered[at] = byte;
        altered.extend(xxhash_rust::xxh3::xxh3_64(&altered).to_le_bytes());
        refused += usize::from(world.load(&altered).is_err());
        _ = world.step(&[Query::radial([0.0; 3], 1.0, 2.0).with_impulse(500.0)]);
        _ = world.step(&[]);
        let view = world.rubble().unwrap().unwrap();
        assert!(view.pieces().all(|piece| piece.position.iter().all(|part| part.is_finite())));
    }
    assert!((500..4 * (end - start)).contains(&refused), "{refused}");
}

fn magnitude() -> impl Strategy<Value = f32> {
    prop_oneof![3 => -1.0_f32..1.0, 1 => -4.0_f32..4.0, 1 => -30.0_f32..30.0]
        .prop_map(|power| 10_f32.powf(power))
}

fn signed() -> impl Strategy<Value = f32> {
    (magnitude(), -1.0_f32..1.0).prop_map(|(size, sign)| size * sign)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, failure_persistence: None, ..Default::default() })]

    /// Tests are built with overflow checks, so an integer out of its range would panic.
    #[test]
    fn extreme_numbers_give_finite_poses_and_the_references_bits(
        [cell, burst, time_step, scale, impulse, radius, size] in [(); 7].map(|()| magnitude()),
        [gravity, at, centre] in [(); 3].map(|()| [signed(), signed(), signed()]),
        rotation in [-1.0_f32..1.0, -1.0..1.0, -1.0..1.0, 0.1..1.0],
        share in 0.0_f32..=1.0,
    ) {
        let settings = still().with_cell((cell / 8.0).clamp(1e-4, 1e4)).with_burst(burst)
            .with_gravity(gravity).with_friction(2.0 * share).with_restitution(share)
            .with_repose(0.1 + 1.9 * share);
        let verified = Config::from(Backend::Cpu).with_threads(1).with_verify_every(1);
        let mut world = empty(Engine::new(verified).unwrap(), settings);
        world.set_time_step((time_step / 60.0).min(0.05)).unwrap();
        slab(&mut world, [1.0, 0.1, 1.0], Placement::IDENTITY.with_rotation(rotation).with_scale(size));
        let graph = world.add_graph(bricks([2, 2, 2], BRICK)).unwrap();
        crumble(&mut world, graph, Placement::at(at).with_rotation(rotation).with_scale(scale));
        let blast = Query::capsule(centre, at, radius / 2.0, radius).with_impulse(impulse);
        for step in 0..24 {
            let blasts = [blast, Query::radial(at, 0.0, radius).with_impulse(impulse).with_penetration(1.0)];
            world.step(if step % 8 == 7 { &blasts } else { &[] }).unwrap();
        }
        let incidents = world.engine_mut().take_incidents();
        prop_assert!(incidents.is_empty(), "{:?}", incidents);
        for piece in pieces(&mut world) {
            prop_assert!(piece.position.iter().chain(&piece.rotation).all(|part| part.is_finite()));
        }
        let save = world.save().unwrap();
        prop_assert_eq!(world.load(&save), Ok(()));
    }
}
