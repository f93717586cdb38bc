use super::*;
use crate::plan::broadphase::Broadphase;
use crate::test_scenes::scenes::{self, Dice};
use crate::test_scenes::worlds;
use crate::{Backend, Engine, Limits, Placement, Scene, SimdLevel};

fn field() -> Scene {
    worlds::field(Engine::new(Backend::Cpu).unwrap(), Limits::default()).scene().clone()
}

fn is_used(scene: &Scene, batch: &[Query]) -> bool {
    let (mut grid, mut counts, mut entries) = Default::default();
    let pairs = list_objects((&mut grid, &mut counts), scene, batch, &mut entries);
    assert!(entries.is_sorted() && [entries.is_empty(), pairs == 0] == [grid.is_empty(); 2]);
    pairs > 0
}

#[test]
fn it_counts_the_blasts_in_an_object_s_cells_and_finds_all_that_the_tree_does() {
    let crowded = (field(), worlds::barrage(&mut Dice::new(1)));
    let odd = (0..150).flat_map(|seed| [scenes::extreme(seed), scenes::on_the_edge(seed)]);
    let (mut grid, mut counts, mut found) = <(BlastGrid, BlastCounts, Vec<u32>)>::default();
    let (mut broadphase, mut compared) = (Broadphase::default(), 0);
    for (scene, batch) in odd.chain([crowded]) {
        grid.lay(&batch);
        grid.index();
        counts.count(&grid);
        let simd = SimdLevel::default().level;
        let candidates = broadphase.search_unsorted(simd, &scene, &batch, |query| grid.has(query));
        let tree = scene.tree();
        for (slot, bounds, layers) in tree.objects(0..tree.slot_count()) {
            found.clear();
            if let Some(cells) = grid.cells_of(&bounds, layers) {
                let place = counts.place(cells);
                let sharing = grid.cells.iter().filter(|blast| blast.overlap(cells));
                assert_eq!(place.blasts as usize, sharing.count());
                grid.find_blasts(place, &bounds, &mut found);
            }
            assert!(found.is_sorted_by(|a, b| a < b));
            for candidate in candidates.iter().filter(|candidate| candidate.object == slot) {
                assert!(found.contains(&candidate.query));
                compared += 1;
            }
        }
    }
    assert!(compared > 10_000, "{compared}");
}

#[test]
fn the_tree_keeps_blasts_that_are_few_sparse_or_in_a_corner_and_objects_in_a_stack() {
    let (dice, field) = (&mut Dice::new(2), field());
    let barrage = worlds::barrage(dice);
    assert!(is_used(&field, &barrage));
    assert!(!is_used(&field, &barrage[..60]));
    assert!(!is_used(&field, &barrage.repeat(MAX_BLASTS / 300)));
    let mut blasts = |spread, radius| {
        Vec::from_iter((0..999).map(|_| Query::radial(dice.near([0.0; 3], spread), 0.0, radius)))
    };
    let (sparse, in_a_corner, all_round) = (blasts(40.0, 0.5), blasts(0.5, 1.0), blasts(40.0, 9.0));
    assert!(!is_used(&field, &sparse) && !is_used(&field, &in_a_corner));

    let mut stack = Scene::new();
    let graph = stack.add_graph(scenes::chain(2)).unwrap();
    for _ in 0..9999 {
        stack.add_object(graph, Placement::at(dice.near([0.0; 3], 40.0))).unwrap();
    }
    assert!(!is_used(&stack, &all_round));
}
