//! All that a solve needs which depends on neither the loads nor the damage.

use super::aggregates::Network;
use super::formulas::SPRING;
use super::hierarchy::Hierarchy;
use super::layout::{Block, GROUND, blocks_for, set_item, spread_out};
use super::lists::{Lists, MINUS, NONE};
use super::matrix::power_below;
use super::parts::Parts;
use super::rating::FACE;
use super::springs::{Evening, SPAN, Units};
use crate::Unsolved;
use crate::math::stamp::next_stamp;
use crate::math::vector::{Vec3, per_axis};
use crate::math::wide::{advance, widen};

#[derive(Debug)]
pub(crate) struct Model {
    /// Unique in this process: the key of its copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    /// The bonds, but for those between two anchors. They are the edges of the finest level.
    pub springs: Vec<Block<SPRING>>,
    /// By spring.
    pub faces: Vec<Block<FACE>>,
    /// The ground, which stands for the anchors, and then every other fragment that has a bond.
    pub nodes: Vec<Node>,
    pub hierarchy: Hierarchy,
    /// By spring, its bond's id.
    pub(super) bonds: Vec<u32>,
    /// By bond id, its spring or [`NONE`]. It is empty unless the model is of a whole graph.
    pub(super) springs_by_bond: Vec<u32>,
    /// Beside each entry of the finest level's lists of edges, the node at its other end.
    pub(super) neighbours: Vec<u32>,
    /// As [fragment id, node], ascending.
    fragments: Vec<[u32; 2]>,
    /// The springs whose bonds have no area.
    pub(super) without_area: Vec<u32>,
    /// A power of two near the greatest mass.
    pub(super) mass_unit: f64,
    pub(super) units: Units,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Node {
    /// In the model's lengths.
    pub centre: Vec3,
    /// Its mass over [`Model::mass_unit`].
    pub weight: f32,
    /// When the object's scale is 1.
    pub(super) mass: f64,
}

impl Model {
    /// Its hierarchy has only the finest level. `graph_bonds` is 0 unless the parts are a whole graph.
    pub(super) fn new(
        parts: &Parts,
        evening: Evening,
        graph_bonds: usize,
    ) -> Result<Self, Unsolved> {
        let units = Units::of(parts, evening)?;
        let (numbers, mut nodes) = number_nodes(parts, &units);
        let heaviest = nodes.iter().map(|node| node.mass).fold(0.0, f64::max);
        let mass_unit = if heaviest.is_normal() { power_below(heaviest) } else { 1.0 };
        nodes.iter_mut().for_each(|node| node.weight = (node.mass / mass_unit) as f32);

        let ends_of = |at: u32| parts.members[at as usize].ends.map(|end| numbers[end as usize]);
        let by_node = (0..parts.members.len() as u32).map(|at| (ends_of(at), at));
        let by_node = by_node.filter(|(ends, _)| *ends != [GROUND; 2]);
        let mut order = Lists::new(nodes.len(), by_node.map(|([a, b], at)| (a.max(b), at))).entries;
        spread_out(&mut order);

        let (mut springs, mut faces) = (blocks_for(order.len()), blocks_for(order.len()));
        let (mut weights, mut bonds) = (vec![0.0; order.len()], vec![0; order.len()]);
        let (mut springs_by_bond, mut without_area) = (vec![NONE; graph_bonds], Vec::new());
        // By node, the sum of its springs' centroids times their stiffnesses, and of those.
        let mut moments = vec![([0.0; 3], 0.0); nodes.len()];
        for (at, &position) in order.iter().enumerate() {
            let member = &parts.members[position as usize];
            let (spring @ [x, y, z, _, _, _, stiffness, ..], face) =
                units.bond(parts, member, evening);
            set_item(&mut springs, at, spring);
            set_item(&mut faces, at, face);
            (weights[at], bonds[at]) = (stiffness, member.id);
            if let Some(spring) = springs_by_bond.get_mut(member.id as usize) {
                *spring = at as u32;
            }
            without_area.extend((member.area <= 0.0).then_some(at as u32));
            for end in ends_of(position) {
                let (moment, total) = &mut moments[end as usize];
                *moment = advance(*moment, widen([x, y, z]), stiffness.into());
                *total += f64::from(stiffness);
            }
        }
        let mean = |(moment, total): ([f64; 3], f64)| {
            moment.map(|part| (part / total.max(f64::MIN_POSITIVE)) as f32)
        };
        let network = Network::new(nodes.len(), order.into_iter().map(ends_of).collect(), weights);
        let hierarchy = Hierarchy::new(network, moments.into_iter().map(mean).collect());
        let finest = &hierarchy.levels[0];
        let other_end = |&entry: &u32| {
            finest.network.ends[(entry & !MINUS) as usize][usize::from(entry < MINUS)]
        };
        let fragments = parts.fragments.iter().zip(numbers).filter(|&(_, node)| node != GROUND);
        Ok(Self {
            stamp: next_stamp(),
            neighbours: finest.edges_at.entries.iter().map(other_end).collect(),
            fragments: fragments.map(|(fragment, node)| [fragment.id, node]).collect(),
            springs,
            faces,
            nodes,
            hierarchy,
            bonds,
            springs_by_bond,
            without_area,
            mass_unit,
            units,
        })
    }

    /// The springs that are bonds, and not padding in the last block.
    pub(crate) fn spring_count(&self) -> usize {
        self.bonds.len()
    }

    /// `None` for an anchor, or a fragment with no bond in the model.
    pub(super) fn node_of(&self, fragment: u32) -> Option<u32> {
        let found = self.fragments.binary_search_by_key(&fragment, |&[id, _]| id);
        found.ok().map(|at| self.fragments[at][1])
    }
}

/// By fragment, its node; and the nodes. They follow a Z-order curve, so that neighbours are near in
/// memory, and the springs that a piece has lost fill whole blocks.
fn number_nodes(parts: &Parts, units: &Units) -> (Vec<u32>, Vec<Node>) {
    let mut has_bond = vec![false; parts.fragments.len()];
    parts
        .members
        .iter()
        .flat_map(|member| member.ends)
        .for_each(|end| has_bond[end as usize] = true);
    let movable = (0..).zip(&parts.fragments).filter(|(at, part)| has_bond[*at] && !part.is_anchor);
    let mut order: Vec<_> =
        movable.map(|(at, part)| (z_order(units.point(part.centre)), at as u32)).collect();
    order.sort_unstable();
    let (mut numbers, mut nodes) = (vec![GROUND; parts.fragments.len()], vec![Node::default()]);
    for (_, at) in order {
        let fragment = &parts.fragments[at as usize];
        numbers[at as usize] = nodes.len() as u32;
        nodes.push(Node { centre: units.point(fragment.centre), weight: 0.0, mass: fragment.mass });
    }
    (numbers, nodes)
}

/// Interleaves ten bits of each coordinate.
fn z_order(point: Vec3) -> u32 {
    let [x, y, z] = per_axis(|axis| {
        let cell = ((point[axis] / SPAN as f32 + 1.0) * 512.0).min(1023.0) as u32;
        let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
        steps.into_iter().fold(cell, |bits, (shift, mask)| (bits | bits << shift) & mask)
    });
    x | z << 1 | y << 2
}
