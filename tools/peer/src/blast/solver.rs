//! A structure in NVIDIA Blast's solver, set up as Blast's own extension does it.

use blast_stress_solver::{
    StressBondDesc, StressDataParams, StressImpulse, StressNodeDesc, StressProcessor,
    StressSolverParams, StressVelocity, Vec3,
};
use shockfront::{Bond, Graph};

use super::GRAVITY;
use crate::Result;

const TARGET_ERROR: f32 = 0.01;
/// Blast's answer counts as converged at this residual, or after this many iterations.
const CONVERGED: (f32, u32) = (1e-6, 4000);

pub struct Structure {
    nodes: Vec<StressNodeDesc>,
    bonds: Vec<StressBondDesc>,
    velocities: Vec<StressVelocity>,
}

/// A solver and its answer so far.
pub struct Solver {
    processor: StressProcessor,
    pub impulses: Vec<StressImpulse>,
}

fn vector([x, y, z]: [f32; 3]) -> Vec3 {
    Vec3::new(x, y, z)
}

impl Structure {
    /// Blast makes all masses equal, so they only tell the anchors apart.
    pub fn new(graph: &Graph) -> Self {
        let node = |(id, &centre)| {
            let mass = if graph.anchors().contains(&id) { 0.0 } else { 1.0 };
            StressNodeDesc { com: vector(centre), mass, inertia: mass }
        };
        let nodes: Vec<_> = (0..).zip(graph.fragments()).map(node).collect();
        let bond = |bond: &Bond| StressBondDesc {
            centroid: vector(bond.centroid),
            node0: bond.a,
            node1: bond.b,
        };
        let velocity = |node: &StressNodeDesc| StressVelocity {
            ang: Vec3::ZERO,
            lin: if node.mass > 0.0 { vector(GRAVITY) } else { Vec3::ZERO },
        };
        let velocities = nodes.iter().map(velocity).collect();
        Self { nodes, bonds: graph.bonds().iter().map(bond).collect(), velocities }
    }

    pub fn solver(&self) -> Solver {
        let params = StressDataParams { equalize_masses: true, center_bonds: true };
        let processor = StressProcessor::new(&self.nodes, &self.bonds, params);
        let impulses = vec![StressImpulse::default(); self.bonds.len()];
        Solver { processor: processor.expect("the graph has bonds"), impulses }
    }

    /// Goes on from the solver's impulses.
    pub fn iterate(&self, solver: &mut Solver, max_iterations: u32) {
        let params =
            StressSolverParams { max_iterations, tolerance: CONVERGED.0, warm_start: true };
        // `solve` returns an error at the limit on iterations, and still writes its answer.
        _ = solver.processor.solve(&mut solver.impulses, &self.velocities, params, false);
    }

    /// The converged answer from a start, and the fewest iterations that come within 1% of it.
    pub fn calibrate(&self, start: impl Fn() -> Solver) -> Result<(Vec<StressImpulse>, u32)> {
        let after = |iterations| {
            let mut solver = start();
            self.iterate(&mut solver, iterations);
            solver.impulses
        };
        let converged = after(CONVERGED.1);
        let is_enough = |iterations| error(&after(iterations), &converged) <= TARGET_ERROR;
        // Near the limit, the answer that it is measured against would not itself be converged.
        let mut doubled =
            (0..).map(|power| 1 << power).take_while(|&count| count <= CONVERGED.1 / 2);
        let mut enough =
            doubled.find(|&count| is_enough(count)).ok_or("Blast does not converge")?;
        let mut short = enough / 2;
        while enough - short > 1 {
            let middle = short.midpoint(enough);
            *(if is_enough(middle) { &mut enough } else { &mut short }) = middle;
        }
        Ok((converged, enough))
    }
}

impl Solver {
    /// `bonds` are ascending. Blast moves its last bond into each gap.
    pub fn remove(&mut self, bonds: &[u32]) {
        for &bond in bonds.iter().rev() {
            self.processor.remove_bond(bond);
            self.impulses.swap_remove(bond as usize);
        }
    }
}

/// The relative L2 error of the forces or of the moments, whichever is worse.
fn error(actual: &[StressImpulse], expected: &[StressImpulse]) -> f32 {
    let of = |part: fn(&StressImpulse) -> Vec3| {
        let squared = |v: Vec3| v.dot(v);
        let off: f32 = actual.iter().zip(expected).map(|(a, b)| squared(part(a) - part(b))).sum();
        (off / expected.iter().map(|impulse| squared(part(impulse))).sum::<f32>()).sqrt()
    };
    of(|impulse| impulse.lin).max(of(|impulse| impulse.ang))
}
