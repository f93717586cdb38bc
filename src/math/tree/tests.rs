use super::*;
use crate::math::random::Random;
use crate::math::vector::Vec3;

fn cube(centre: Vec3) -> Aabb {
    Aabb { min: centre.map(|x| x - 1.0), max: centre.map(|x| x + 1.0) }
}

fn ball(centre: Vec3, radius: f32) -> Probe {
    Probe { bound: Bound::new(Aabb::point(centre), radius), layers: 1 }
}

/// The candidates, and the nodes visited.
fn search(tree: &mut BoxTree, probe: Probe) -> (Vec<u32>, usize) {
    if tree.is_stale() {
        tree.refresh();
    }
    let (mut found, descent) = (Vec::new(), &mut Descent::default());
    let visits = tree.search(Level::new(), &[probe], descent, |_, object| found.push(object));
    found.sort_unstable();
    (found, visits)
}

/// Returns the objects and the nodes from `node` down.
fn assert_well_formed_from(tree: &BoxTree, node: u32) -> (usize, usize) {
    let (lanes, state) = (&tree.nodes[node as usize], tree.states[node as usize]);
    assert!(!state.is_stale);
    let (mut objects, mut nodes) = (0, 1);
    for lane in 0..8 {
        let entry = lanes.get(lane);
        if entry.id == NONE {
            assert_eq!(entry, NodeEntry::VACANT);
        } else if state.level == 0 {
            assert_eq!(tree.slot_of[entry.id as usize], slot(node, lane));
            objects += 1;
        } else {
            let child = tree.states[entry.id as usize];
            assert_eq!((child.slot, child.level + 1), (slot(node, lane), state.level));
            assert_eq!(entry, tree.summary(entry.id));
            let below = assert_well_formed_from(tree, entry.id);
            assert!(below.0 > 0);
            (objects, nodes) = (objects + below.0, nodes + below.1);
        }
    }
    (objects, nodes)
}

fn assert_well_formed(tree: &BoxTree) {
    assert!(!tree.is_stale() && tree.orphans.is_empty());
    let counts =
        if tree.nodes.is_empty() { (0, 0) } else { assert_well_formed_from(tree, tree.root) };
    assert_eq!(counts, (tree.live, tree.nodes.len() - tree.free_nodes.len()));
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

fn visits_of_500_searches(tree: &mut BoxTree, spot: impl Fn(u32) -> Vec3) -> usize {
    (0..500).map(|object| search(tree, ball(spot(object), 2.0)).1).sum()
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
fn searches_stay_quick_after_every_object_jumps() {
    let (mut tree, spot) = plane(10_000, 100, 0.0);
    let before = visits_of_500_searches(&mut tree, &spot);
    (0..10_000).for_each(|object| tree.place(object, cube(spot(object * 31 % 10_000)), 1));
    assert!(visits_of_500_searches(&mut tree, &spot) < 2 * before);
}

#[test]
fn searches_stay_quick_while_objects_drift_past_each_other() {
    let (mut tree, spot) = plane(2500, 50, 0.0);
    let before = visits_of_500_searches(&mut tree, &spot);
    for frame in 1..=400 {
        for object in 0..2500 {
            let (from, to, share) = (spot(object), spot(object * 31 % 2500), frame as f32 / 400.0);
            tree.place(object, cube([0, 1, 2].map(|i| from[i] + (to[i] - from[i]) * share)), 1);
        }
        tree.refresh();
    }
    let after = visits_of_500_searches(&mut tree, &spot);
    assert!(after < 4 * before, "{before} nodes became {after}");
}

#[test]
fn no_frame_of_teleports_does_much_more_work_than_the_others() {
    let ((mut tree, spot), mut random) = (plane(100_000, 316, 0.0), Random::new(3));
    let before = visits_of_500_searches(&mut tree, &spot);
    let (room, mut work) = (tree.nodes.capacity(), Vec::new());
    for _ in 0..300 {
        tree.work = 0;
        for _ in 0..500 {
            let to = [random.between(0.0, 1264.0), 0.0, random.between(0.0, 1264.0)];
            tree.place(random.below(100_000) as u32, cube(to), 1);
        }
        tree.refresh();
        work.push(tree.work);
    }
    work.sort_unstable();
    let (median, most) = (work[150], work[299]);
    assert!(median < 150 * 500 && most < 2 * median, "{median} and {most}");
    assert_eq!(tree.nodes.capacity(), room, "a frame copied every node");
    assert!(visits_of_500_searches(&mut tree, &spot) < 2 * before);
    assert_well_formed(&tree);
}

#[test]
fn a_crowd_on_other_layers_is_not_scanned() {
    let mut tree = BoxTree::default();
    (0..30_000).for_each(|object| tree.place(object, cube([0.0; 3]), 2 << (object % 31)));
    assert_eq!(search(&mut tree, ball([0.0; 3], 1.0)), (vec![], 1));

    let height = usize::from(tree.states[tree.root as usize].level) + 1;
    [7, 12_345].into_iter().for_each(|object| tree.set_layers(object, 1));
    tree.place(30_000, cube([0.0; 3]), 3);
    let (found, visits) = search(&mut tree, ball([0.0; 3], 1.0));
    assert!(found == [7, 12_345, 30_000] && visits <= 3 * (height + 1), "{visits} nodes");

    tree.set_layers(7, 2);
    tree.remove(12_345);
    tree.place(30_000, cube([0.0; 3]), 2);
    assert_eq!(search(&mut tree, ball([0.0; 3], 1.0)), (vec![], 1));
}

/// Mostly a cube; sometimes a point, or a box whose size overflows.
fn any_box(random: &mut Random) -> Aabb {
    let centre = [0; 3].map(|_| random.between(-30.0, 30.0));
    match random.below(200) {
        0 => Aabb::EVERYTHING,
        1 => Aabb::point(centre.map(|x| x * 1e37)),
        2..10 => Aabb::point([0.0; 3]),
        _ => cube(centre),
    }
}

#[test]
fn whatever_its_history_the_tree_is_well_formed_and_equal_to_a_scan() {
    let (mut random, mut tree) = (Random::new(9), BoxTree::default());
    let (mut placed, mut spare) = (vec![None::<(Aabb, u32)>; 1500], BoxTree::default());
    for step in 0..3000 {
        let removals = [1, 20, 6, 0, 19][step / 100 % 5];
        for _ in 0..[1, 1, 1, 8, 60, 60, 1500][random.below(if step % 7 == 0 { 7 } else { 6 })] {
            let (object, layers) = (random.below(1500), random.below(8) as u32);
            if random.below(20) < removals {
                placed[object] = None;
                tree.remove(object as u32);
            } else if random.below(4) == 0 {
                placed[object].iter_mut().for_each(|(_, placed_layers)| *placed_layers = layers);
                tree.set_layers(object as u32, layers);
            } else {
                let (bounds, _) = *placed[object].insert((any_box(&mut random), layers));
                tree.place(object as u32, bounds, layers);
            }
        }
        if step % 11 == 0 {
            spare.clone_from(&tree);
            std::mem::swap(&mut spare, &mut tree);
        }
        let centre = [0; 3].map(|_| random.between(-30.0, 30.0));
        let radius = [8.0, 8.0, 8.0, 1e30][random.below(4)];
        let probe = Probe { layers: random.below(8) as u32, ..ball(centre, radius) };
        let meets = |(bounds, placed_layers): (Aabb, u32)| {
            probe.bound.touches(&bounds) && placed_layers & probe.layers != 0
        };
        let scanned =
            Vec::from_iter((0..1500).filter(|&at| placed[at as usize].is_some_and(meets)));
        assert_eq!(search(&mut tree, probe).0, scanned, "step {step}");
        assert_well_formed(&tree);
    }
}

#[test]
fn nothing_piles_up_without_searches() {
    let (mut tree, _) = plane(100, 10, 0.0);
    tree.refresh();
    for _ in 0..10_000 {
        tree.place(0, cube([0.0; 3]), 1);
        tree.remove(0);
        tree.place(1, cube([0.0; 3]), 1);
    }
    assert!(tree.waiting.is_empty() && tree.stale.len() <= 2);
}
