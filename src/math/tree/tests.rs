use super::*;
use crate::math::random::Random;
use crate::math::vector::Vec3;

fn cube(centre: Vec3) -> Aabb {
    Aabb { min: centre.map(|x| x - 1.0), max: centre.map(|x| x + 1.0) }
}

/// The candidates, and the nodes visited.
fn search(tree: &mut BoxTree, bound: Bound) -> (Vec<u32>, usize) {
    let (mut found, probes) = (Vec::new(), [Probe { bound, layers: 1 }]);
    tree.refresh();
    let visits =
        tree.search(Level::new(), &probes, &mut Descent::default(), |_, object| found.push(object));
    found.sort_unstable();
    (found, visits)
}

fn ball(centre: Vec3, radius: f32) -> Bound {
    Bound::new(Aabb::point(centre), radius)
}

fn assert_well_formed(tree: &BoxTree) {
    for pair in tree.levels.windows(2) {
        for (index, child) in pair[0].iter().enumerate() {
            assert_eq!(pair[1][index / 8].get(index % 8), child.union());
        }
    }
    assert!(tree.levels.last().is_none_or(|root| root.len() <= 1));
    let placed = (0..).zip(&tree.object_at).filter(|(_, object)| **object != NONE);
    assert_eq!(
        placed.filter(|&(leaf, &object)| tree.leaf_of[object as usize] == leaf).count(),
        tree.live
    );
}

/// Cubes 4 m apart in the plane y = 0, added in a scattered order.
fn plane(count: u32, side: u32, offset: f32) -> (BoxTree, impl Fn(u32) -> Vec3) {
    let spot = move |object: u32| {
        let cell = object * 7919 % count;
        [(cell % side) as f32 * 4.0 + offset, 0.0, (cell / side) as f32 * 4.0 + offset]
    };
    let mut tree = BoxTree::default();
    (0..count).for_each(|object| tree.place(object, cube(spot(object)), 1));
    (tree, spot)
}

#[test]
fn objects_in_one_plane_are_not_scanned() {
    for (count, side, offset, most_visits) in
        [(200, 20, 0.0, 9), (200, 20, 1e4, 9), (40_000, 200, -400.0, 20)]
    {
        let (mut tree, spot) = plane(count, side, offset);
        for object in 0..200 {
            let (found, visits) = search(&mut tree, ball(spot(object), 2.0));
            assert_eq!(found, [object]);
            assert!(visits <= most_visits, "{visits} nodes for {count} objects");
        }
    }
}

#[test]
fn searches_recover_after_every_object_jumps() {
    let (mut tree, spot) = plane(10_000, 100, 0.0);
    let visits = |tree: &mut BoxTree| -> usize {
        (0..500).map(|object| search(tree, ball(spot(object), 2.0)).1).sum()
    };
    let before = visits(&mut tree);
    (0..10_000).for_each(|object| tree.place(object, cube(spot(object * 31 % 10_000)), 1));
    assert!(visits(&mut tree) > 5 * before);
    assert!(visits(&mut tree) < 2 * before);
}

#[test]
fn churn_keeps_the_tree_well_formed_and_equal_to_a_scan() {
    let (mut random, mut tree) = (Random::new(9), BoxTree::default());
    let mut boxes = vec![Aabb::EMPTY; 700];
    for step in 0..6000 {
        let (object, centre) = (random.below(700), [0; 3].map(|_| random.between(-30.0, 30.0)));
        if random.below(10) < [1, 10, 5][step / 2000] {
            boxes[object] = Aabb::EMPTY;
            tree.remove(object as u32);
        } else {
            boxes[object] = cube(centre);
            tree.place(object as u32, boxes[object], 1);
        }
        let bound = ball(centre, 8.0);
        let scanned: Vec<u32> = (0..700).filter(|&at| bound.touches(&boxes[at as usize])).collect();
        assert_eq!(search(&mut tree, bound).0, scanned);
        tree.refresh();
        assert_well_formed(&tree);
    }
}

#[test]
fn holes_do_not_pile_up_without_searches() {
    let mut tree = BoxTree::default();
    for _ in 0..10_000 {
        tree.place(0, cube([0.0; 3]), 1);
        tree.remove(0);
    }
    assert!(tree.object_at.len() <= 65);
}
