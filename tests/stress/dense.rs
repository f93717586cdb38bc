//! The model of docs/contributing/methods.md solved by elimination in double precision, with nothing
//! shared with the library.

use glam::{DMat3, DVec3, Vec3};
use shockfront::{Bond, Graph, Stress};

use crate::support::structures::GRAVITY;

struct Spring {
    /// Each end's first unknown, the arm from its centre to the centroid, and its sign.
    ends: [(usize, DVec3, f64); 2],
    linear: DMat3,
    angular: DMat3,
}

impl Spring {
    fn new(graph: &Graph, bond: &Bond) -> Self {
        let wide = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
        let [a, b] = [bond.a, bond.b].map(|end| wide(graph.fragments()[end as usize]));
        let modulus =
            |end| graph.fragment_material(end).and_then(|own| own.stiffness).unwrap_or(1.0);
        let modulus = f64::from(2.0 / (1.0 / modulus(bond.a) + 1.0 / modulus(bond.b)));
        let (normal, centroid, area) =
            (wide(bond.normal), wide(bond.centroid), f64::from(bond.area));
        let along = DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
        let (across, spring) = (DMat3::IDENTITY - along, modulus * area / a.distance(b));
        Self {
            ends: [
                (6 * bond.a as usize, centroid - a, -1.0),
                (6 * bond.b as usize, centroid - b, 1.0),
            ],
            linear: (along + across / 2.4) * spring,
            angular: (along / (6.0 * 2.4) + across / 12.0) * spring * area,
        }
    }

    fn exerts(&self, motion: impl Fn(usize) -> f64) -> [DVec3; 2] {
        let vector = |at: usize| DVec3::new(motion(at), motion(at + 1), motion(at + 2));
        let ends = self.ends.iter();
        let slip =
            ends.clone().map(|&(at, arm, sign)| (vector(at) + vector(at + 3).cross(arm)) * sign);
        let turn = ends.map(|&(at, _, sign)| vector(at + 3) * sign);
        [self.linear * slip.sum::<DVec3>(), self.angular * turn.sum::<DVec3>()]
    }
}

/// Each bond's force, for a graph of density 1.
fn forces(graph: &Graph) -> Vec<DVec3> {
    let size = 6 * graph.fragments().len();
    let springs: Vec<_> = graph.bonds().iter().map(|bond| Spring::new(graph, bond)).collect();
    let mut rows = vec![vec![0.0; size + 1]; size];
    for spring in &springs {
        for column in spring.ends.iter().flat_map(|end| end.0..end.0 + 6) {
            let [force, moment] = spring.exerts(|at| f64::from(at == column));
            for (first, arm, sign) in spring.ends {
                let parts =
                    force.to_array().into_iter().chain((moment + arm.cross(force)).to_array());
                (first..).zip(parts).for_each(|(row, part)| rows[row][column] += sign * part);
            }
        }
    }
    let is_held = |island: &Vec<u32>| island.iter().any(|id| graph.anchors().contains(id));
    let held = graph.islands().into_iter().filter(is_held).flatten();
    let moving = held.filter(|id| !graph.anchors().contains(id));
    let mut free: Vec<_> = moving.flat_map(|id| 6 * id as usize..6 * id as usize + 6).collect();
    free.sort_unstable();
    for &at in free.iter().filter(|&at| at % 6 < 3) {
        rows[at][size] = f64::from(GRAVITY[at % 6] * graph.volumes().unwrap()[at / 6]);
    }
    for (done, &pivot) in free.iter().enumerate() {
        let own = rows[pivot].clone();
        let used: Vec<_> = (pivot..=size).filter(|&at| own[at] != 0.0).collect();
        for &row in free[done + 1..].iter().filter(|&&row| own[row] != 0.0) {
            let share = rows[row][pivot] / own[pivot];
            used.iter().for_each(|&at| rows[row][at] -= share * own[at]);
        }
    }
    let mut motions = vec![0.0; size];
    for &pivot in free.iter().rev() {
        let known: f64 = (pivot + 1..size).map(|at| rows[pivot][at] * motions[at]).sum();
        motions[pivot] = (rows[pivot][size] - known) / rows[pivot][pivot];
    }
    springs.iter().map(|spring| spring.exerts(|at| motions[at])[0]).collect()
}

/// The relative error of the forces.
pub fn error(graph: &Graph, stress: &Stress) -> f64 {
    let expected = forces(graph);
    assert_eq!(expected.len(), stress.bonds.len());
    let pairs = expected.iter().zip(&stress.bonds);
    let off: f64 =
        pairs.map(|(wanted, got)| wanted.distance_squared(Vec3::from(got.force).as_dvec3())).sum();
    (off / expected.iter().map(|force| force.length_squared()).sum::<f64>()).sqrt()
}
