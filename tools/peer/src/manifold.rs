//! Fracture of a torus, beside `manifold-rust`, which is given the cells and makes only the pieces.

#[path = "../../../tests/author/shapes.rs"]
mod shapes;

use manifold_rust::linalg::Vec3;
use manifold_rust::manifold::Manifold;
use manifold_rust::types::MeshGL;
use serde_json::{Value, json};
use shockfront::author::{Fracture, Fractured, Mesh};
use shockfront::bench::timed;

use crate::{HARNESS, Result};

const PIECES: usize = 100;

pub fn compare() -> Result<Vec<Value>> {
    let torus = [shapes::torus(100, 50)];
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build()?;
    let recipe = || Fracture::mesh(&torus).with_pieces(PIECES);
    let ours = pool.install(|| recipe().build())?;
    let cells = cells(&ours);
    let theirs = || {
        let whole = manifold(&torus[0]);
        Vec::from_iter(cells.iter().map(|cell| whole.intersection(cell).get_mesh_gl(-1)))
    };

    let whole = manifold(&torus[0]);
    let their_volume: f64 = cells.iter().map(|cell| whole.intersection(cell).volume()).sum();
    let our_volume: f64 = ours.graph().volumes().into_iter().flatten().map(|&v| f64::from(v)).sum();
    if (our_volume / their_volume - 1.0).abs() > 1e-4 {
        return Err(format!("the volumes differ: {our_volume} and {their_volume}").into());
    }
    let [peer, bonds, solids] = HARNESS
        .compare([
            &mut || timed(theirs),
            &mut || timed(|| pool.install(|| recipe().without_solids().build())),
            &mut || timed(|| pool.install(|| recipe().build())),
        ])
        .map(|times| times.median_ms());
    let triangles = torus[0].triangles().len();
    eprintln!("a torus of {triangles} triangles in {PIECES} pieces, on one thread");
    eprintln!("manifold-rust, pieces        {peer:7.1} ms");
    eprintln!("shockfront, pieces and bonds {bonds:7.1} ms, {:.2} of that", bonds / peer);
    eprintln!("shockfront, with solids      {solids:7.1} ms, {:.2} of that", solids / peer);
    Ok(vec![json!({
        "triangles": triangles, "pieces": PIECES,
        "manifold_ms": peer, "with_bonds_ms": bonds, "with_solids_ms": solids,
    })])
}

fn manifold(mesh: &Mesh) -> Manifold {
    Manifold::from_mesh_gl(&MeshGL {
        num_prop: 3,
        vert_properties: mesh.points().as_flattened().to_vec(),
        tri_verts: mesh.triangles().as_flattened().to_vec(),
        ..MeshGL::default()
    })
}

/// The Voronoi cells of the fragments' centres, which are much like those that they were cut by.
fn cells(pieces: &Fractured) -> Vec<Manifold> {
    let sites = Vec::from_iter(pieces.graph().fragments().iter().map(|site| site.map(f64::from)));
    let corner = |bits: u8| {
        [1.5, 0.5, 1.5]
            .into_iter()
            .zip([1, 2, 4])
            .map(move |(x, bit)| if bits & bit == 0 { x } else { -x })
    };
    let vector = |parts: Vec<f64>| Vec3::new(parts[0], parts[1], parts[2]);
    let room = Manifold::hull(&Vec::from_iter((0..8).map(|bits| vector(corner(bits).collect()))));
    let cell = |site: &[f64; 3]| {
        sites.iter().filter(|&other| other != site).fold(room.clone(), |cell, other| {
            let length = (0..3).map(|i| (site[i] - other[i]).powi(2)).sum::<f64>().sqrt();
            let inwards = Vec::from_iter((0..3).map(|i| (site[i] - other[i]) / length));
            let offset = (0..3).map(|i| inwards[i] * site[i].midpoint(other[i])).sum();
            cell.trim_by_plane(vector(inwards), offset)
        })
    };
    // As hulls, so that no cell has more triangles than its corners need.
    sites.iter().map(|site| Manifold::hull_manifolds(&[cell(site)])).collect()
}
