use shockfront::author::{Cell, Fracture, Fractured};

use crate::common::*;
use crate::golden::{GOLDEN_FRACTURE_HASH, fracture_hash};

const WALL: [f32; 3] = [2.0, 1.5, 0.25];
const WALL_VOLUME: f32 = 6.0;

/// The pieces are sound cells that fill `volume` and hold together.
#[track_caller]
fn assert_fills(pieces: &Fractured, volume: f32) {
    let sum: f64 = pieces.graph().volumes().unwrap().iter().map(|&v| f64::from(v)).sum();
    assert_near([sum as f32 / volume], [1.0], 1e-5);
    assert_eq!(pieces.graph().islands().len(), 1);
    for cell in pieces.cells() {
        Cell::new(cell.points().to_vec(), cell.faces().to_vec()).unwrap();
    }
}

fn surface(cell: &Cell) -> f32 {
    let length = |from: u32, to: u32| {
        f64::from(distance(cell.points()[from as usize], cell.points()[to as usize]))
    };
    let heron = |[a, b, c]: [f64; 3]| {
        ((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c)).max(0.0).sqrt() / 4.0
    };
    let area = |face: &Vec<u32>| {
        let sides = |w: &[u32]| [length(face[0], w[0]), length(w[0], w[1]), length(w[1], face[0])];
        face[1..].windows(2).map(sides).map(heron).sum::<f64>()
    };
    cell.faces().iter().map(area).sum::<f64>() as f32
}

#[test]
fn the_pieces_of_a_box_fill_it_and_every_inner_face_is_a_bond() {
    for (count, seed) in [(1, 0), (2, 1), (12, 2), (200, 3), (1000, 4)] {
        let wall = Fracture::cuboid(WALL).with_pieces(count).with_seed(seed).build().unwrap();
        assert_eq!(wall.cells().len(), count);
        assert_fills(&wall, WALL_VOLUME);
        let bonded: f32 = wall.graph().bonds().iter().map(|bond| bond.area).sum();
        let faces: f32 = wall.cells().iter().map(surface).sum();
        assert_near([faces - 2.0 * bonded], [31.0], 0.005);
    }
}

#[test]
fn the_pieces_of_a_hull_fill_it() {
    let octahedron = [[3., 0., 0.], [0., 2., 0.], [0., 0., 1.0_f32]].map(|p| [p, p.map(|x| -x)]);
    let far_away = octahedron.concat().into_iter().map(|p| tilt(p).map(|x| x - 20.0));
    assert_fills(&Fracture::hull(far_away).with_pieces(150).build().unwrap(), 8.0);

    let spiral = (0..400).map(|id| {
        let (y, turn) = (id as f32 / 199.5 - 1.0, id as f32 * 2.4);
        let radius = (1.0 - y * y).sqrt();
        [radius * turn.cos(), y, radius * turn.sin()]
    });
    let ball = Cell::hull(spiral.clone()).unwrap().volume();
    assert_near([ball], [4.19], 0.1);
    assert_fills(&Fracture::hull(spiral).with_pieces(100).build().unwrap(), ball);
}

#[test]
fn a_cluster_makes_small_pieces_round_its_point() {
    let impact = [1.0, 0.5, 0.25];
    let wall = Fracture::cuboid(WALL).with_pieces(400).with_cluster(impact, 0.5).build().unwrap();
    assert_fills(&wall, WALL_VOLUME);
    let near = wall.cells().iter().filter(|cell| distance(cell.center(), impact) < 0.5).count();
    assert!((240..330).contains(&near), "{near} of 400 pieces are near the point");
}

#[test]
fn a_seed_gives_the_same_bits_everywhere() {
    let hash = |seed, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fracture_hash(seed))
    };
    assert_eq!([hash(7, 1), hash(7, 3)], [GOLDEN_FRACTURE_HASH; 2]);
    assert_ne!(hash(8, 1), hash(7, 1));
}

#[test]
fn bricks_are_laid_in_running_bond() {
    let wall = Fractured::brick_wall([1.0, 0.5, 0.25], [1.0, 0.5, 0.5]).unwrap();
    assert_fills(&wall, 1.0);
    assert_eq!(wall.graph().volumes().unwrap(), [0.25, 0.25, 0.125, 0.25, 0.125]);
    assert_eq!(pairs(wall.graph()), [(0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (2, 3), (3, 4)]);
}

#[test]
fn bricks_are_resized_to_fill_the_wall() {
    assert_fills(&Fractured::brick_wall(WALL, [0.43, 0.13, 0.22]).unwrap(), WALL_VOLUME);
    assert_eq!(Fractured::brick_wall(WALL, [100.0; 3]).unwrap().cells().len(), 1);
}

#[test]
fn bad_recipes_are_refused() {
    let wall = || Fracture::cuboid(WALL);
    assert_refused(Fracture::cuboid([1.0, -1.0, 1.0]).build(), "half extents: -1");
    assert_refused(Fracture::cuboid([1e30; 3]).build(), "volume of inf");
    assert_refused(Fracture::hull([[f32::INFINITY; 3]]).build(), "point 0");
    assert_refused(wall().with_pieces(0).build(), "pieces, not 0");
    assert_refused(wall().with_pieces(usize::MAX).build(), "1 to 250000 pieces");
    assert_refused(wall().with_cluster([9.0; 3], 1.0).build(), "outside the shape");
    assert_refused(wall().with_cluster([0.0; 3], 0.0).build(), "cluster radius");
    assert_refused(wall().with_cluster([1.0, 1.0, 0.0], 1e-30).build(), "f32");
    assert_refused(Fractured::brick_wall(WALL, [1e-9; 3]), "1 to 250000 pieces");
    assert_refused(Fractured::brick_wall(WALL, [f32::NAN; 3]), "brick size");
}
