//! The time to fracture shapes and import models, each at two sizes to show how it grows.

use shockfront::author::{Cell, Fracture, Fractured, Import, Mesh};
use shockfront::bench::{Harness, timed};

#[path = "../tests/author/drums.rs"]
mod drums;
#[path = "../tests/author/shapes.rs"]
mod shapes;

const WALL: [f32; 3] = [4.0, 3.0, 0.5];
const TRIANGLES_IN_PIECE: usize = 1000;

/// A cell as an artist's export has it: shrunken, finely divided, and with no vertex shared.
fn detailed(cell: &Cell) -> Mesh {
    let coarse = Mesh::from_cell("", cell);
    let shrunken = |id: u32| {
        let point = coarse.points()[id as usize];
        [0, 1, 2].map(|axis| point[axis] + 0.002 * (cell.center()[axis] - point[axis]))
    };
    let mut triangles: std::collections::VecDeque<[[f32; 3]; 3]> =
        coarse.triangles().iter().map(|corners| corners.map(shrunken)).collect();
    while triangles.len() < TRIANGLES_IN_PIECE {
        let [a, b, c] = triangles.pop_front().unwrap();
        let [ab, bc, ca] =
            [(a, b), (b, c), (c, a)].map(|(p, q)| [0, 1, 2].map(|i| p[i].midpoint(q[i])));
        triangles.extend([[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]);
    }
    let indices = (0..triangles.len() as u32).map(|id| [0, 1, 2].map(|corner| 3 * id + corner));
    Mesh::new("", triangles.into_iter().flatten(), indices).unwrap()
}

fn main() {
    println!("{:10} {:>6} {:>10}", "work", "size", "median ms");
    let time = |name: &str, size: usize, work: &dyn Fn() -> usize| {
        let times = Harness::passes(10).repeat(|| timed(work));
        println!("{name:10} {size:6} {:10.1}", times.median_ms());
    };
    for pieces in [1000, 4000] {
        let uniform = Fracture::cuboid(WALL).with_pieces(pieces);
        let clustered = uniform.clone().with_cluster([0.0; 3], 1.0);
        let wall = uniform.build().unwrap();
        let file = wall.to_glb();
        time("fracture", pieces, &|| uniform.build().unwrap().cells().len());
        time("clustered", pieces, &|| clustered.build().unwrap().cells().len());
        time("cells", pieces, &|| {
            Fractured::from_cells(wall.cells().to_vec()).unwrap().cells().len()
        });
        time("glb", pieces, &|| Import::new().bytes(&file).unwrap().graph.bonds().len());
    }
    for pieces in [50, 200] {
        let wall = Fracture::cuboid(WALL).with_pieces(pieces).build().unwrap();
        let meshes: Vec<Mesh> = wall.cells().iter().map(detailed).collect();
        time("meshes", pieces, &|| Import::new().meshes(&meshes).unwrap().graph.bonds().len());
    }
    for sides in [2000, 8000] {
        let meshes = [0.0, 1.0].map(|foot| drums::drum(sides, foot));
        time("drums", sides as usize, &|| {
            Import::new().meshes(&meshes).unwrap().graph.bonds().len()
        });
    }
    mesh_growth();
}

/// Fractures a torus on one thread, and then with ten times the triangles and ten times the pieces.
fn mesh_growth() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let cases = [([100, 50], 100), ([400, 125], 100), ([100, 50], 1000)];
    let cases = cases.map(|([along, round], pieces)| ([shapes::torus(along, round)], pieces));
    let times = Harness::passes(5).compare_cases(cases.each_ref(), |(torus, pieces)| {
        timed(|| pool.install(|| Fracture::mesh(torus).with_pieces(*pieces).build().unwrap()))
    });
    println!("\n{:>9} {:>6} {:>10} {:>6}", "triangles", "pieces", "median ms", "ratio");
    for ((torus, pieces), time) in cases.iter().zip(&times) {
        let (triangles, time) = (torus[0].triangles().len(), time.median_ms());
        println!("{triangles:9} {pieces:6} {time:10.1} {:6.1}", time / times[0].median_ms());
    }
}
