use super::*;
use crate::Placement;
use crate::random::Random;
use crate::vector::Vec3;

fn cube(centre: Vec3) -> Aabb {
    Aabb { min: centre.map(|x| x - 1.0), max: centre.map(|x| x + 1.0) }
}

/// The candidates, and the nodes visited.
fn search(tree: &mut Broadphase, query: Query) -> (Vec<u32>, usize) {
    let mut found = Vec::new();
    let visits = tree.search(Level::new(), &[query], &mut found);
    (found.iter().map(|candidate| candidate.object).collect(), visits)
}

fn assert_well_formed(tree: &Broadphase) {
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
fn plane(count: u32, side: u32, offset: f32) -> (Broadphase, impl Fn(u32) -> Vec3) {
    let spot = move |object: u32| {
        let cell = object * 7919 % count;
        [(cell % side) as f32 * 4.0 + offset, 0.0, (cell / side) as f32 * 4.0 + offset]
    };
    let mut tree = Broadphase::default();
    (0..count).for_each(|object| tree.place(object, cube(spot(object))));
    (tree, spot)
}

#[test]
fn objects_in_one_plane_are_not_scanned() {
    for (count, side, offset, most_visits) in
        [(200, 20, 0.0, 9), (200, 20, 1e4, 9), (40_000, 200, -400.0, 20)]
    {
        let (mut tree, spot) = plane(count, side, offset);
        for object in 0..200 {
            let (found, visits) = search(&mut tree, Query::radial(spot(object), 0.0, 2.0));
            assert_eq!(found, [object]);
            assert!(visits <= most_visits, "{visits} nodes for {count} objects");
        }
    }
}

#[test]
fn a_long_diagonal_shot_does_not_take_its_whole_box() {
    let (mut tree, _) = plane(10_000, 100, 0.0);
    let (found, _) = search(&mut tree, Query::capsule([0.0; 3], [396.0, 0.0, 396.0], 0.1, 0.2));
    assert!((100..500).contains(&found.len()), "{}", found.len());
}

#[test]
fn searches_recover_after_every_object_jumps() {
    let (mut tree, spot) = plane(10_000, 100, 0.0);
    let visits = |tree: &mut Broadphase| -> usize {
        (0..500).map(|object| search(tree, Query::radial(spot(object), 0.0, 2.0)).1).sum()
    };
    let before = visits(&mut tree);
    (0..10_000).for_each(|object| tree.place(object, cube(spot(object * 31 % 10_000))));
    assert!(visits(&mut tree) > 5 * before);
    assert!(visits(&mut tree) < 2 * before);
}

#[test]
fn churn_keeps_the_tree_well_formed_and_equal_to_a_scan() {
    let (mut random, mut tree) = (Random::new(9), Broadphase::default());
    let mut boxes = vec![Aabb::EMPTY; 700];
    for step in 0..6000 {
        let (object, centre) = (random.below(700), [0; 3].map(|_| random.between(-30.0, 30.0)));
        if random.below(10) < [1, 10, 5][step / 2000] {
            boxes[object] = Aabb::EMPTY;
            tree.remove(object as u32);
        } else {
            boxes[object] = cube(centre);
            tree.place(object as u32, boxes[object]);
        }
        let query = Query::radial(centre, 0.0, 8.0);
        let bound = cover::bounds(&query.region).next().unwrap();
        let scanned: Vec<u32> = (0..700).filter(|&at| bound.touches(&boxes[at as usize])).collect();
        assert_eq!(search(&mut tree, query).0, scanned);
        tree.refresh();
        assert_well_formed(&tree);
    }
}

#[test]
fn holes_do_not_pile_up_without_searches() {
    let mut tree = Broadphase::default();
    for _ in 0..10_000 {
        tree.place(0, cube([0.0; 3]));
        tree.remove(0);
    }
    assert!(tree.object_at.len() <= 65);
}

#[test]
fn a_blade_s_bound_holds_its_box_however_the_object_is_turned() {
    let mut random = Random::new(4);
    let mut vector = || [0; 3].map(|_| random.between(-9.0, 9.0));
    for _ in 0..2000 {
        let (corners, [x, y, z]) = ([vector(), vector(), vector()], vector());
        let turned = Placement::IDENTITY.with_rotation([x, y, z, 3.0]).validated().unwrap();
        let bound = cover::bounds(&Query::swept_triangle(corners).region).next().unwrap();
        let Aabb { min, max } = Aabb::around(corners.map(|corner| turned.to_local(corner)));
        for pick in 0..8 {
            let corner = [0, 1, 2].map(|axis| [min, max][pick >> axis & 1][axis]);
            assert!(bound.touches(&Aabb::point(turned.to_world(corner))));
        }
    }
}
