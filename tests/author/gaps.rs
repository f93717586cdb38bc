//! Seams between parts that stand apart.

use shockfront::author::{Assembly, Part};
use shockfront::{Backend, Graph, Material, Placement, Ray, Scene};

use crate::support::engine;
use crate::support::scenes::Dice;

fn block(half_extents: [f32; 3], pieces: usize) -> Part {
    Part::block(half_extents, pieces, Material::CONCRETE).unwrap()
}

fn passing(graph: Graph, rays: &[Ray]) -> usize {
    let mut scene = Scene::new();
    let graph = scene.add_graph(graph).unwrap();
    scene.add_object(graph, Placement::IDENTITY).unwrap();
    engine(Backend::Cpu).cast_rays(&scene, rays).unwrap().iter().filter(|hit| hit.is_none()).count()
}

#[test]
fn no_ray_passes_a_welded_seam_or_the_crossing_of_two() {
    let dice = &mut Dice::new(1);
    let turned = Placement::at([3.0, 1.0, -2.0]).with_rotation([0.1, 0.7, -0.1, 0.7]);
    for (pieces, whole) in [(1, Placement::IDENTITY), (25, Placement::IDENTITY), (25, turned)] {
        let panel = block([1.5, 1.5, 0.1], pieces);
        for (gap, is_welded) in [(0.001, true), (0.002, true), (0.004, true), (0.005, false)] {
            let (mut assembly, middle) = (Assembly::new(), 1.5 + gap / 2.0);
            for [x, y] in [[-1.0, -1.0], [1.0, 1.0], [1.0, -1.0], [-1.0, 1.0]] {
                let translation = whole.to_world([x * middle, y * middle, 0.0]);
                assembly.add(&panel, Placement { translation, ..whole });
            }
            let ray = |index: usize| {
                let [x, y] = [index % 3 == 1, index % 3 == 2].map(|is_along| {
                    dice.between(-1.0, 1.0) * if is_along { 2.9 } else { 0.49 * gap }
                });
                Ray::new(whole.to_world([x, y, 5.0]), whole.to_world([x, y, -5.0]))
            };
            let (rays, graph) = (Vec::from_iter((0..900).map(ray)), assembly.weld().unwrap().graph);
            assert_eq!(passing(graph, &rays), if is_welded { 0 } else { 900 }, "{gap}, {pieces}");
        }
    }
}

#[test]
fn a_post_reaches_down_to_a_floor_that_keeps_its_solids() {
    let (floor, post) = (block([2.0, 0.1, 2.0], 10), block([0.1, 1.0, 0.1], 1));
    for gap in [0.0, 0.003] {
        let mut assembly = Assembly::new().with_tolerance(0.004);
        assembly.add(&floor, Placement::IDENTITY);
        assembly.add(&post, Placement::at([0.0, 1.1 + gap, 0.0]));
        let graph = assembly.weld().unwrap().graph;
        assert_eq!(&graph.solids()[..10], floor.graph().solids());
        let points = &graph.solids()[10].points;
        let foot = points.iter().map(|point| point[1]).fold(f32::MAX, f32::min);
        assert!((foot - 0.1).abs() < 1e-6, "{foot}");
        assert_eq!(points.len(), if gap == 0.0 { 8 } else { 12 });
        assert_eq!(graph.earlier_form().solids()[10].points.len(), 8);
        assert_eq!(graph.volumes().unwrap()[10], post.graph().volumes().unwrap()[0]);
    }
}
