//! Thin solids far away, and solids of infinite resistance.

use shockfront::{Material, Query, Scene};

use crate::equality::engines;
use crate::support::scenes::Dice;
use crate::support::solids::distant_sheet;
use crate::support::{assert_equal_to_reference, brute_force};

/// Whether the shot stops, and what the beam and the blast leave behind the sheet.
fn outcome(scene: &Scene, queries: [Query; 3], penetration: f32) -> (bool, [f32; 2]) {
    let queries = queries.map(|query| query.with_penetration(penetration));
    let (hits, behind) = (brute_force(scene, &queries), scene.objects().last().unwrap());
    (hits.shots()[0].stop.is_some(), [1, 2].map(|query| hits.reach(query, behind).severity(0)))
}

#[test]
fn a_thin_sheet_is_as_thick_far_away_as_near() {
    let (dice, mut engines) = (&mut Dice::new(1), engines());
    for distance in [5.0, 40.0, 200.0, 800.0, 5000.0, 50_000.0] {
        let mut worst = 0.0_f32;
        for _ in 0..100 {
            let (scene, queries, length) = distant_sheet(dice, distance, Material::default());
            for left in outcome(&scene, queries, 2.0 * length).1 {
                worst = worst.max((2.0 * (1.0 - left) - 1.0).abs());
            }
            let queries = queries.map(|query| query.with_penetration(0.002));
            assert_equal_to_reference(&mut engines, &scene, &queries);
            let stops = [0.5, 2.0].map(|share| outcome(&scene, queries, share * length).0);
            assert_eq!(stops, [true, false], "at {distance}");
        }
        assert!(worst < if distance <= 800.0 { 0.1 } else { 0.15 }, "{worst} at {distance}");
    }
}

#[test]
fn an_infinite_resistance_stops_every_line() {
    let (dice, mut engines) = (&mut Dice::new(2), engines());
    let impassable = Material::default().with_resistance(f32::INFINITY);
    for distance in [3.0, 800.0, 1e5] {
        let (of_fragment, queries, _) = distant_sheet(&mut Dice::new(3), distance, impassable);
        let (mut of_object, ..) = distant_sheet(dice, distance, Material::default());
        let sheet = of_object.objects().next().unwrap();
        of_object.set_resistance(sheet, Some(f32::INFINITY)).unwrap();
        for scene in [of_fragment, of_object] {
            for penetration in [1e-42, 1.0, 1e9, f32::MAX] {
                assert_eq!(outcome(&scene, queries, penetration), (true, [0.0; 2]));
                let queries = queries.map(|query| query.with_penetration(penetration));
                assert_equal_to_reference(&mut engines, &scene, &queries);
                let hits = brute_force(&scene, &queries);
                let (entry, stop) = (hits.shots()[0].entries[0], hits.shots()[0].stop.unwrap());
                assert!((stop.distance - entry.distance).abs() <= 1e-6 * distance);
            }
        }
    }
}
