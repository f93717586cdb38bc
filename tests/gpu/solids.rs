//! Thin, impassable and very many solids, against the reference.

use shockfront::{Material, Placement, Query, Scene};

use crate::device::{device_stats, turn};
use crate::support::assert_equal_to_reference;
use crate::support::scenes::Dice;
use crate::support::solids::{distant_sheet, solid_lattice};

#[test]
fn distant_sheets_of_any_resistance_match() {
    let Some(turn) = turn() else { return };
    let (mut engines, dice) = (turn.both_arithmetics(), &mut Dice::new(1));
    for distance in [5.0, 40.0, 800.0, 1e5] {
        for resistance in [1.0, 1e-9, f32::INFINITY] {
            let material = Material::default().with_resistance(resistance);
            let (of_fragment, queries, _) = distant_sheet(dice, distance, material);
            let (mut of_object, ..) = distant_sheet(dice, distance, Material::default());
            let sheet = of_object.objects().next().unwrap();
            of_object.set_resistance(sheet, Some(resistance)).unwrap();
            let queries =
                [0.003, f32::MAX].map(|depth| queries.map(|it| it.with_penetration(depth)));
            for scene in [of_fragment, of_object] {
                let hits = assert_equal_to_reference(&mut engines, &scene, queries.as_flattened());
                assert_eq!(hits, if resistance.is_finite() { 4 } else { 0 });
            }
        }
    }
}

#[test]
fn a_blast_uploads_only_the_solids_near_it() {
    let Some(turn) = turn() else { return };
    let (dice, mut scene, mut engines) = (&mut Dice::new(2), Scene::new(), [turn.engine()]);
    let tower = solid_lattice(dice, [10, 100, 10], true);
    let centres = tower.fragments().to_vec();
    let graph = scene.add_graph(tower).unwrap();
    scene.add_object(graph, Placement::IDENTITY).unwrap();
    let mut uploaded = |queries: &[Query]| {
        assert!(assert_equal_to_reference(&mut engines, &scene, queries) > 0);
        device_stats(&engines[0]).bytes_uploaded
    };
    let blast = |at, radius| Query::radial(at, radius, radius).with_penetration(3.0);
    // The first also brings the graph's bonds.
    uploaded(&[blast(centres[0], 1.0)]);
    let [new, again] = [(); 2].map(|()| uploaded(&[blast(centres[9999], 1.0)]));
    assert!(again < 2000 && (10_000..100_000).contains(&new), "{new}, then {again}");
    for _ in 0..12 {
        let [a, b] = [(); 2].map(|()| dice.pick(&centres));
        uploaded(&[blast(a, 1.5), Query::capsule(b, a, 0.5, 0.5).with_penetration(50.0)]);
    }
    uploaded(&[blast(centres[5000], 99.0).with_penetration(0.6)]);
}
