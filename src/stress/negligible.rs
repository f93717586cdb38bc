//! Tells, without a solve, that a change of load is too small to matter.
//!
//! A load is harmless if bonds that are far stronger than it needs lead it to an anchor, or spread it
//! over fragments whose weight dwarfs it. The last solve showed what that weight does to the rest.

use super::load::radius;
use super::{Load, Structure};
use crate::math::vector::wide_distance;

/// The weight that a load must reach, as a multiple of the load, in a structure with all its strength to spare.
const WEIGHT_RATIO: f64 = 64.0;
/// The most of a bond's spare strength that the load may take on its way.
const STRENGTH_SHARE: f64 = 1.0 / 8.0;
/// The most fragments that are searched from one load, and from all of a change.
const MAX_REGION: usize = 64;
const MAX_VISITS: usize = 1024;

struct Search<'a> {
    structure: &'a Structure,
    /// The sum of the loads' sizes, over the share of strength that is spare.
    force: f64,
    scale: f64,
    gravity: f64,
    region: Vec<u32>,
    visits: usize,
}

impl Structure {
    /// `spare` is one less the utilisation, and `gravity` the size of the world's acceleration.
    pub(crate) fn can_ignore(
        &self,
        changes: &[Load],
        spare: f64,
        scale: f32,
        gravity: f64,
    ) -> bool {
        let felt = || changes.iter().filter(|load| !self.is_anchor(load.fragment));
        let force = Load::total(&self.graph.layout, felt()) / spare;
        let mut search = Search {
            structure: self,
            force,
            scale: scale.into(),
            gravity,
            region: Vec::new(),
            visits: 0,
        };
        force == 0.0 || felt().all(|load| search.is_absorbed(load.fragment))
    }
}

impl Search<'_> {
    fn is_absorbed(&mut self, start: u32) -> bool {
        let (structure, mut mass) = (self.structure, 0.0);
        let weight_per_mass = self.gravity * self.scale * self.scale * self.scale;
        self.region.clear();
        self.region.push(start);
        for at in 0..MAX_REGION.min(MAX_VISITS - self.visits) {
            let Some(&fragment) = self.region.get(at) else { break };
            self.visits += 1;
            mass += structure.mass(fragment).unwrap_or(0.0);
            if structure.is_anchor(fragment) || mass * weight_per_mass >= self.force * WEIGHT_RATIO
            {
                return true;
            }
            for edge in structure.graph.layout.adjacency.of(fragment) {
                let has_room = self.region.len() < MAX_REGION;
                if has_room
                    && !self.region.contains(&edge.neighbour)
                    && self.carries(edge.bond, start)
                {
                    self.region.push(edge.neighbour);
                }
            }
        }
        false
    }

    /// Whether a bond could take the whole force from this fragment, bending it the weak way.
    fn carries(&self, id: u32, from: u32) -> bool {
        let (structure, graph) = (self.structure, &self.structure.graph);
        let (bond, centre) = (&graph.bonds()[id as usize], graph.fragments()[from as usize]);
        let section = graph.sections().and_then(|sections| sections[id as usize]);
        let short = section.map_or(bond.area.sqrt(), |section| section.sides[1]);
        let lever = wide_distance(centre, bond.centroid) + radius(&graph.layout, from);
        let area = f64::from(bond.area) * self.scale * self.scale;
        let stress = self.force * (1.0 + 6.0 * lever / f64::from(short)) / area;
        structure.is_intact(id)
            && stress <= f64::from(structure.least_strength(id)) * STRENGTH_SHARE
    }
}
