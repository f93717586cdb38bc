use super::Bond;
use crate::math::vector::{Vec3, distance};

/// A bond as seen from one of its fragments.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    pub neighbour: u32,
    pub bond: u32,
    /// From this fragment's centre to the neighbour's.
    pub to_neighbour: f32,
    /// From this fragment's centre to the bond's centroid.
    pub to_face: f32,
}

/// Each fragment's bonds, in ascending bond order.
#[derive(Debug)]
pub(crate) struct Adjacency {
    /// Fragment `f` has `edges[starts[f]..starts[f + 1]]`.
    pub starts: Vec<u32>,
    pub edges: Vec<Edge>,
}

impl Adjacency {
    pub(super) fn new(fragments: &[Vec3], bonds: &[Bond]) -> Self {
        let mut starts = vec![0_u32; fragments.len() + 1];
        for bond in bonds {
            starts[bond.a as usize] += 1;
            starts[bond.b as usize] += 1;
        }
        // Each entry first marks the end of its run, and filling backwards moves it to the start.
        for fragment in 1..starts.len() {
            starts[fragment] += starts[fragment - 1];
        }
        let mut edges = vec![bytemuck::Zeroable::zeroed(); 2 * bonds.len()];
        for (id, bond) in bonds.iter().enumerate().rev() {
            for (fragment, neighbour) in [(bond.a, bond.b), (bond.b, bond.a)] {
                let centre = fragments[fragment as usize];
                starts[fragment as usize] -= 1;
                edges[starts[fragment as usize] as usize] = Edge {
                    neighbour,
                    bond: id as u32,
                    to_neighbour: distance(centre, fragments[neighbour as usize]),
                    to_face: distance(centre, bond.centroid),
                };
            }
        }
        Self { starts, edges }
    }

    #[inline]
    pub(crate) fn of(&self, fragment: u32) -> &[Edge] {
        let fragment = fragment as usize;
        &self.edges[self.starts[fragment] as usize..self.starts[fragment + 1] as usize]
    }

    /// Each fragment's island, numbered by lowest fragment, and the number of islands.
    pub(super) fn label_islands(&self, severed: impl Fn(u32) -> bool) -> (Vec<u32>, usize) {
        const UNSEEN: u32 = u32::MAX;
        let mut labels = vec![UNSEEN; self.starts.len() - 1];
        let mut count = 0;
        let mut pending = Vec::new();
        for first in 0..labels.len() {
            if labels[first] != UNSEEN {
                continue;
            }
            labels[first] = count;
            pending.push(first as u32);
            while let Some(fragment) = pending.pop() {
                for edge in self.of(fragment) {
                    let label = &mut labels[edge.neighbour as usize];
                    if *label == UNSEEN && !severed(edge.bond) {
                        *label = count;
                        pending.push(edge.neighbour);
                    }
                }
            }
            count += 1;
        }
        (labels, count as usize)
    }
}
