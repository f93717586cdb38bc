//! Curved meshes that are the same on every machine, for tests, benchmarks and `tools/peer`.

use shockfront::author::Mesh;

/// A point on the unit circle. A sine's last bit would differ between machines, so a small angle is
/// doubled over and over.
fn on_circle(step: u32, steps: u32) -> [f64; 2] {
    let small = [1.0, f64::from(step) / f64::from(steps) * std::f64::consts::TAU / 65536.0];
    let [x, y] = (0..16).fold(small, |[x, y], _| [x * x - y * y, 2.0 * x * y]);
    [x, y].map(|part| part / (x * x + y * y).sqrt())
}

/// A ring of radius 1 round the y axis, whose tube has a radius of 0.4, in `2 * along * round` triangles.
pub fn torus(along: u32, round: u32) -> Mesh {
    let point = |id: u32| {
        let ([x, z], [out, y]) = (on_circle(id / round, along), on_circle(id % round, round));
        [x * (1.0 + 0.4 * out), 0.4 * y, z * (1.0 + 0.4 * out)].map(|part| part as f32)
    };
    let quad = |id: u32| {
        let at = |[i, j]: [u32; 2]| (id / round + i) % along * round + (id % round + j) % round;
        [[[0, 0], [0, 1], [1, 1]], [[0, 0], [1, 1], [1, 0]]].map(|corners| corners.map(at))
    };
    let ids = 0..along * round;
    Mesh::new("torus", ids.clone().map(point), ids.flat_map(quad)).unwrap()
}
