//! Seeded runs, against a plain model and across backends.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use shockfront::{Backend, Graph, Placement, World};

use crate::support::scenes::{self, Dice};
use crate::support::{cpu_engines, engine, worlds};
use crate::{cut, empty_world, splits};

/// A lattice with a third of its bonds missing, so that it often begins as several islands.
fn ruin(dice: &mut Dice) -> Graph {
    let size = dice.pick(&[[6, 5, 1], [5, 5, 4], [30, 2, 2]]);
    let whole = scenes::lattice(dice, size, 0.1);
    let count = whole.fragments().len();
    let anchors: Vec<u32> = (0..dice.below(4)).map(|_| dice.below(count) as u32).collect();
    let bonds = &whole.bonds()[whole.bonds().len() / dice.pick(&[3, 99])..];
    Graph::new(whole.fragments().to_vec(), bonds).unwrap().with_anchors(anchors).unwrap()
}

/// A ruin with one bond given twice, or a larger one: each size has a search of its own.
fn other_ruin(dice: &mut Dice) -> Graph {
    let (small, size) = (ruin(dice), dice.pick(&[[20, 14, 1], [350, 3, 1]]));
    let large = scenes::lattice(dice, size, 0.1);
    let (graph, twice) = if dice.below(4) == 0 { (&large, 0) } else { (&small, 1) };
    let bonds = [graph.bonds(), &graph.bonds()[..twice]].concat();
    let graph = Graph::new(graph.fragments().to_vec(), bonds).unwrap();
    graph.with_anchors(small.anchors().iter().copied()).unwrap()
}

/// One island, on either side of the limits of the search from minima: 1,024 fragments, and 32 bonds
/// on one fragment.
fn at_a_limit(dice: &mut Dice) -> Graph {
    let wheel = |spokes: u32| {
        let centres = (0..=spokes).map(|id| [id as f32, (id * id) as f32, 0.0]).collect();
        scenes::bonded(centres, (1..=spokes).flat_map(|id| [(0, id), (id, id % spokes + 1)]))
    };
    let graph = match dice.below(4) {
        0 => scenes::lattice(dice, [32, 32, 1], 0.1),
        1 => scenes::lattice(dice, [41, 25, 1], 0.1),
        kind => wheel(30 + kind as u32),
    };
    let count = graph.fragments().len();
    graph.with_anchors((0..dice.below(4)).map(|_| dice.below(count) as u32)).unwrap()
}

#[test]
fn the_incremental_search_equals_a_walk_of_the_whole_graph() {
    let mut pieces_seen = 0;
    for seed in 0..340 {
        let dice = &mut Dice::new(seed);
        let graph = [ruin, other_ruin, at_a_limit][seed as usize / 150](dice);
        let mut world = empty_world();
        let id = world.add_graph(graph.clone()).unwrap();
        let root = world.add_object(id, Placement::IDENTITY).unwrap();
        let mut owner = vec![root; graph.fragments().len()];
        let mut severed = BTreeSet::new();
        for _ in 0..25 {
            let before = graph.islands_without(|bond| severed.contains(&bond));
            for _ in 0..dice.pick(&[1, 4, 30]) * (1 + graph.bonds().len() / 500) {
                let bond = dice.below(graph.bonds().len());
                world.sever(owner[graph.bonds()[bond].a as usize], bond as u32).unwrap();
                severed.insert(bond as u32);
            }
            let after = graph.islands_without(|bond| severed.contains(&bond));
            let anchored = |island: &[u32]| island.iter().any(|id| graph.anchors().contains(id));
            let mut expected = BTreeMap::new();
            for old in &before {
                let mut parts: Vec<_> = after.iter().filter(|new| old.contains(&new[0])).collect();
                parts.sort_by_key(|part| Reverse((anchored(part), part.len())));
                let leaving = parts[1..].iter().map(|&part| (part.clone(), anchored(part)));
                expected
                    .extend(leaving.map(|(part, held)| ((owner[part[0] as usize], part), held)));
            }

            let mut actual = Vec::new();
            for split in cut(&mut world, root, &[]) {
                for piece in &split.pieces {
                    let fragments = piece.island.fragments();
                    actual.push(((split.object, fragments.to_vec()), piece.island.anchored));
                    fragments.iter().for_each(|&id| owner[id as usize] = piece.object.unwrap());
                }
            }
            pieces_seen += actual.len();
            assert_eq!(actual, expected.into_iter().collect::<Vec<_>>(), "seed {seed}");
            for (id, bond) in (0..).zip(graph.bonds()) {
                assert_eq!(world.is_intact(owner[bond.a as usize], id), Ok(!severed.contains(&id)));
            }
        }
    }
    assert!(pieces_seen > 3000);
}

#[test]
fn every_backend_gives_the_same_events_and_state() {
    for seed in 0..4 {
        let mut reference = worlds::town(engine(Backend::Reference), seed);
        let expected = worlds::play(&mut reference, seed, 12);
        assert!(splits(&expected.concat()).iter().flat_map(|split| &split.pieces).count() > 10);
        for engine in cpu_engines() {
            let mut world = worlds::town(engine, seed);
            assert!(worlds::play(&mut world, seed, 12) == expected);
            assert_eq!(world.state_hash(), reference.state_hash());
        }
        if seed == 1 {
            assert_eq!(reference.state_hash(), Ok(worlds::GOLDEN_STATE_HASH));
        }
    }
}

#[test]
fn queries_on_broken_objects_and_pieces_match_the_reference() {
    for seed in 0..6 {
        let mut world = worlds::town(engine(Backend::Cpu), seed);
        worlds::play(&mut world, seed, 10);
        let queries = scenes::batch(&mut Dice::new(seed), world.scene(), 90);
        assert!(
            crate::support::assert_equal_to_reference(&mut cpu_engines(), world.scene(), &queries)
                > 1000
        );
    }
}

#[test]
fn the_order_of_queries_makes_no_difference() {
    let [mut first, mut second] = [0; 2].map(|_| worlds::town(engine(Backend::Cpu), 2));
    for frame in 0..12 {
        let queries = worlds::disturb(&mut first, &mut Dice::new(frame));
        let mut shuffled = worlds::disturb(&mut second, &mut Dice::new(frame));
        Dice::new(frame).shuffle(&mut shuffled);
        assert_ne!(queries, shuffled);
        assert!(first.step(&queries) == second.step(&shuffled));
        assert_eq!(first.state_hash(), second.state_hash());
    }
}

#[test]
fn a_frame_large_enough_for_several_threads_breaks_the_same() {
    let outcomes = cpu_engines().into_iter().map(|engine| {
        let dice = &mut Dice::new(6);
        let mut world = World::from_scene(engine, scenes::town(dice, 300, [0.0; 3], 9.0));
        world.set_material(shockfront::Material::toughness(2.0)).unwrap();
        let queries = scenes::batch(dice, world.scene(), 400);
        assert!(world.evaluate(&queries).unwrap().len() > 200_000);
        let events = [0; 2].map(|_| world.step(&queries).unwrap().to_vec());
        assert!(events[0].len() > 6000, "{} events", events[0].len());
        (events, world.state_hash())
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}
