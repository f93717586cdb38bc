//! Pieces with finer fragments shatter where they land.

use shockfront::{Backend, Budget, Placement, RubblePiece, RubbleSettings, World};

use crate::support::engine;
use crate::support::finer::{pillar, stone};
use crate::{assert_near, steps, still, world_with};

/// The top cubes of pillars, a quarter of a metre across, fall from this height.
fn dropped(settings: RubbleSettings, count: usize, height: f32) -> World {
    let mut world = world_with(settings);
    world.set_material(stone()).unwrap();
    world.set_budget(Budget::default().with_min_fragments(2)).unwrap();
    let graph = world.add_graph(pillar(2)).unwrap();
    let at = |x: usize| Placement::at([3.0 * x as f32, height - 0.25, 0.0]).with_scale(0.25);
    let pillars = Vec::from_iter((0..count).map(|x| world.add_object(graph, at(x)).unwrap()));
    pillars.iter().for_each(|&id| world.sever(id, 0).unwrap());
    world.step(&[]).unwrap();
    pillars.iter().for_each(|&id| world.remove_object(id).unwrap());
    world
}

fn pieces(world: &mut World) -> Vec<RubblePiece> {
    world.rubble().unwrap().unwrap().pieces().collect()
}

#[test]
fn a_piece_shatters_at_a_hard_landing_and_not_at_a_soft_one() {
    let mut world = dropped(still(), 1, 0.2);
    steps(&mut world, 200);
    assert_eq!(pieces(&mut world).len(), 1);

    let mut world = dropped(still(), 1, 2.0);
    while world.rubble_landings().unwrap().is_empty() {
        assert_eq!(pieces(&mut world).len(), 1);
        steps(&mut world, 1);
    }
    let (whole, mut loaded) = (pieces(&mut world)[0], World::new(engine(Backend::Reference)));
    loaded.load(&world.save().unwrap()).unwrap();
    steps(&mut world, 1);
    let parts = pieces(&mut world);
    let mut ids = Vec::from_iter(parts.iter().map(|part| part.source.fragment));
    ids.sort_unstable();
    assert_eq!(ids, [0, 1, 2, 3, 4, 5, 6, 7]);
    for part in &parts {
        assert_eq!(Some(part.source.graph), world.scene().finer_of(whole.source.graph));
        assert_near(crate::support::scenes::distance(part.position, whole.position), 0.11, 0.06);
    }

    steps(&mut world, 300);
    steps(&mut loaded, 301);
    assert!(world.save() == loaded.save());
    let parts = pieces(&mut world);
    assert!(parts.iter().all(|part| part.at_rest && (0.0..0.4).contains(&part.position[1])));
    assert!(parts.iter().any(|part| part.position[0].hypot(part.position[2]) > 0.2));
}

#[test]
fn shattering_stays_within_the_capacity() {
    for capacity in [1, 2, 7, 40] {
        let mut world = dropped(still().with_capacity(capacity), 12, 20.0);
        for _ in 0..400 {
            steps(&mut world, 1);
            assert!(pieces(&mut world).len() <= (capacity + capacity.div_ceil(8)) as usize);
            let save = world.save().unwrap();
            world.load(&save).unwrap();
        }
        let left = pieces(&mut world);
        assert!(left.len() <= capacity as usize);
        assert!(left.iter().any(|piece| world.scene().coarser_of(piece.source.graph).is_some()));
    }
}
