//! What frames cost when the broadphase is most of them: `cargo bench --bench broadphase`.

mod support;

use shockfront::bench::{Harness, timed};
use shockfront::{ObjectId, Placement, Query, Scene};
use support::cpu;
use support::scenes::{Dice, chain};

/// Objects of one bond each, so that hits cost next to nothing.
fn scene_of(placements: impl Iterator<Item = Placement>) -> (Scene, Vec<ObjectId>) {
    let mut scene = Scene::new();
    let graph = scene.add_graph(chain(2)).unwrap();
    let objects = placements.map(|at| scene.add_object(graph, at).unwrap()).collect();
    (scene, objects)
}

/// Times `change` and the queries together. The frame that builds the tree is left out.
fn time_frames(
    title: &str,
    mut scene: Scene,
    queries: &[Query],
    frames: usize,
    mut change: impl FnMut(&mut Scene),
) {
    let mut engine = cpu(1);
    let mut frame = || {
        change(&mut scene);
        engine.evaluate(&scene, queries).unwrap().len()
    };
    let times = Harness::passes(frames).repeat(|| timed(&mut frame));
    let [median, p99, worst] = [50, 99, 100].map(|percent| times.percentile_ms(percent));
    println!("{title:52} {median:9.3} {p99:9.3} {worst:9.3} {:8.1}", worst / median);
}

fn crowd() {
    let (mut scene, objects) = scene_of(std::iter::repeat_n(Placement::IDENTITY, 30_000));
    for (index, &object) in objects.iter().enumerate().skip(1) {
        scene.set_layers(object, 2 << (index % 31)).unwrap();
    }
    let queries = vec![Query::radial([0.0; 3], 1.0, 2.0).on_layers(1); 30_000];
    time_frames("30,000 queries in a crowd of 30,000 on other layers", scene, &queries, 3, |_| ());
}

/// A point on a square that has 16 m² for each of `objects`.
fn spot(dice: &mut Dice, objects: usize) -> [f32; 3] {
    let half = 2.0 * (objects as f32).sqrt();
    [dice.between(-half, half), 0.0, dice.between(-half, half)]
}

fn field(dice: &mut Dice, objects: usize, queries: usize) -> (Scene, Vec<ObjectId>, Vec<Query>) {
    let (scene, ids) = scene_of((0..objects).map(|_| Placement::at(spot(dice, objects))));
    let queries = (0..queries).map(|_| Query::radial(spot(dice, objects), 1.0, 5.0)).collect();
    (scene, ids, queries)
}

fn teleports(dice: &mut Dice, queries: usize) {
    let title = format!("100,000 objects, 0.5% teleporting, {queries} queries");
    let (scene, objects, queries) = field(dice, 100_000, queries);
    time_frames(&title, scene, &queries, 500, |scene| {
        for _ in 0..500 {
            let (object, to) = (dice.pick(&objects), spot(dice, 100_000));
            scene.move_object(object, Placement::at(to)).unwrap();
        }
    });
}

fn motion(dice: &mut Dice) {
    let (scene, objects, queries) = field(dice, 10_000, 256);
    time_frames("10,000 objects, still, 256 queries", scene.clone(), &queries, 500, |_| ());
    let velocities: Vec<_> = objects.iter().map(|_| dice.near([0.0; 3], 0.05)).collect();
    time_frames("10,000 objects, all walking, 256 queries", scene, &queries, 500, |scene| {
        for (&object, [east, _, north]) in objects.iter().zip(&velocities) {
            let [x, y, z] = scene.placement(object).unwrap().translation;
            scene.move_object(object, Placement::at([x + east, y, z + north])).unwrap();
        }
    });
}

fn main() {
    let dice = &mut Dice::new(1);
    println!("{:52} {:>9} {:>9} {:>9} {:>8}", "ms a frame", "median", "p99", "worst", "ratio");
    crowd();
    teleports(dice, 16);
    teleports(dice, 256);
    motion(dice);
}
