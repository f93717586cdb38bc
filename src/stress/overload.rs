//! Which bonds of a solution are overloaded, and which of those break first.

use std::ops::Range;

use super::layout::{Block, Row, item};
use super::rating::{Stresses, utilisation};
use super::{Kernels, Problem};

/// Only bonds with this share of the worst utilisation may break with it. The rest wait to see
/// where its load goes.
pub(crate) const NEAR_WORST: f32 = 0.5;

/// The stress that was furthest above its strength.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[repr(u32)]
pub enum Failure {
    /// It was crushed, by a push or by bending.
    Compression,
    /// It was torn, by a pull or by bending.
    Tension,
    /// It slid or twisted.
    Shear,
}

impl Failure {
    pub(crate) const ALL: [Self; 3] = [Self::Compression, Self::Tension, Self::Shear];

    /// The failure with the greatest ratio of stress to strength, or the first of equals.
    fn of(ratios: [f32; 3]) -> Self {
        let worst = utilisation(0.0, ratios);
        Self::ALL[ratios.iter().position(|&ratio| ratio == worst).unwrap_or(0)]
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Overload {
    /// A spring's position, or a bond's id once it is [chosen](Problem::choose).
    pub index: u32,
    pub utilisation: f32,
    pub failure: Failure,
}

/// All that a backend hands back of a converged solve.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Overloads {
    /// The greatest utilisation of a spring.
    pub worst: f32,
    /// The springs above 1 and [near the worst](NEAR_WORST), ascending.
    pub springs: Vec<Overload>,
}

fn may_break(utilisation: f32, worst: f32) -> bool {
    utilisation > 1.0 && utilisation >= worst * NEAR_WORST
}

impl Problem {
    /// The utilisation of one spring in compression, tension and shear.
    pub(crate) fn ratios(&self, at: usize, force: [f32; 6]) -> [f32; 3] {
        let (spring, face) = (item(&self.model().springs, at), item(&self.model().faces, at));
        Stresses::of(spring, face, force).ratios(0.0, self.stress_unit, face)
    }

    pub(crate) fn overloads(&self, kernels: &dyn Kernels, forces: &[Block<6>]) -> Overloads {
        let mut rows = vec![Row::default(); forces.len()];
        kernels.utilisations(self, forces, &mut rows);
        let all: &[f32] = &bytemuck::cast_slice(&rows)[..self.model().spring_count()];
        // No utilisation is negative or NaN, so they sort as their bits do.
        let worst =
            f32::from_bits(all.iter().map(|utilisation| utilisation.to_bits()).max().unwrap_or(0));
        let found =
            all.iter().enumerate().filter(|(_, utilisation)| may_break(**utilisation, worst));
        let springs = found.map(|(at, &utilisation)| {
            let ratios = self.ratios(at, item(forces, at));
            Overload { index: at as u32, utilisation, failure: Failure::of(ratios) }
        });
        Overloads { worst, springs: springs.collect() }
    }

    /// The worst utilisation of any bond, and the bonds to break, the worst first. Of two
    /// bridges in a row only the worse breaks, since that relieves or frees the other.
    pub(crate) fn choose(&self, found: &Overloads) -> (f32, impl Iterator<Item = Overload>) {
        let model = self.model();
        let by_id =
            |spring: &Overload| Overload { index: model.bonds[spring.index as usize], ..*spring };
        let mut all: Vec<_> = found.springs.iter().map(|spring| (by_id(spring), None)).collect();
        let mut worst = found.worst;
        for (bridge, &force) in self.patch.forest.bridges.iter().zip(&self.bridge_forces) {
            let ratios = self.ratios(bridge.spring as usize, force);
            let (utilisation, failure) = (utilisation(0.0, ratios), Failure::of(ratios));
            worst = worst.max(utilisation);
            if utilisation > 1.0 {
                let overload = Overload { index: bridge.spring, utilisation, failure };
                all.push((by_id(&overload), Some(&bridge.held)));
            }
        }
        all.retain(|(overload, _)| may_break(overload.utilisation, worst));
        all.sort_unstable_by(|(a, _), (b, _)| {
            b.utilisation.total_cmp(&a.utilisation).then(a.index.cmp(&b.index))
        });
        let mut freed: Vec<&Range<u32>> = Vec::new();
        let chosen = all.into_iter().filter_map(move |(overload, held)| {
            if let Some(held) = held {
                if freed.iter().any(|other| held.start < other.end && other.start < held.end) {
                    return None;
                }
                freed.push(held);
            }
            Some(Overload { utilisation: overload.utilisation.min(f32::MAX), ..overload })
        });
        (worst.min(f32::MAX), chosen)
    }
}
