//! Numbers a structure's nodes and springs, and works the springs out, a share at a time.

use super::aggregates::Network;
use super::formulas::SPRING;
use super::hierarchy::Hierarchy;
use super::layout::{Block, GROUND, LANES, Row, set_item, spread_out};
use super::lists::{Lists, MINUS, NONE};
use super::matrix::power_below;
use super::model::{Model, Node};
use super::parts::Parts;
use super::rating::FACE;
use super::springs::{Evening, SPAN, Units};
use super::supports::support_order;
use crate::Unsolved;
use crate::math::prefetch::prefetch;
use crate::math::stamp::next_stamp;
use crate::math::vector::{Vec3, per_axis};
use crate::math::wide::{Wide, advance, widen};

/// A bond is fetched this many springs before its turn, since the springs are in another order.
const LOOKAHEAD: usize = 8;

/// A model whose springs are being worked out.
#[derive(Debug)]
pub(super) struct Draft {
    parts: Parts,
    units: Units,
    /// By fragment, its node.
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    /// By spring, its position among the members.
    order: Vec<u32>,
    /// By spring that has been worked out.
    springs: Vec<Block<SPRING>>,
    faces: Vec<Block<FACE>>,
    ends: Vec<[u32; 2]>,
    weights: Vec<f32>,
    bonds: Vec<u32>,
    without_area: Vec<u32>,
    /// By node, the sum of its springs' centroids times their stiffnesses, and of those.
    moments: Vec<(Wide, f64)>,
}

impl Draft {
    pub(super) fn new(parts: Parts, evening: Evening) -> Result<Self, Unsolved> {
        let units = Units::of(&parts, evening)?;
        let (numbers, nodes) = number_nodes(&parts, &units);
        let later_ends =
            parts.members.iter().map(|member| member.ends.map(|end| numbers[end as usize]));
        let later_ends =
            later_ends.map(|[a, b]| a.max(b)).zip(0..).filter(|&(node, _)| node != GROUND);
        let mut order = Lists::new(nodes.len(), later_ends).entries;
        spread_out(&mut order);
        let (count, blocks) = (order.len(), order.len().div_ceil(LANES));
        Ok(Self {
            springs: Vec::with_capacity(blocks),
            faces: Vec::with_capacity(blocks),
            ends: Vec::with_capacity(count),
            weights: Vec::with_capacity(count),
            bonds: Vec::with_capacity(count),
            without_area: Vec::new(),
            moments: vec![([0.0; 3], 0.0); nodes.len()],
            parts,
            units,
            numbers,
            nodes,
            order,
        })
    }

    /// Works out the springs up to `done` of so many equal shares.
    pub(super) fn add_springs(&mut self, evening: Evening, done: u32, shares: u32) {
        let end = (self.order.len() as u64 * u64::from(done) / u64::from(shares)) as usize;
        self.springs.resize(end.div_ceil(LANES), [Row::default(); SPRING]);
        self.faces.resize(end.div_ceil(LANES), [Row::default(); FACE]);
        let members = &self.parts.members;
        for at in self.bonds.len()..end {
            if let Some(&later) = self.order.get(at + 2 * LOOKAHEAD) {
                prefetch(members, later as usize);
                if let Some(sections) = &self.parts.sections {
                    prefetch(sections, members[self.order[at + LOOKAHEAD] as usize].id as usize);
                }
            }
            let member = &members[self.order[at] as usize];
            let (spring @ [x, y, z, _, _, _, stiffness, ..], face) =
                self.units.bond(&self.parts, member, evening);
            let ends = member.ends.map(|end| self.numbers[end as usize]);
            set_item(&mut self.springs, at, spring);
            set_item(&mut self.faces, at, face);
            self.ends.push(ends);
            self.weights.push(stiffness);
            self.bonds.push(member.id);
            self.without_area.extend((member.area <= 0.0).then_some(at as u32));
            for end in ends {
                let (moment, total) = &mut self.moments[end as usize];
                *moment = advance(*moment, widen([x, y, z]), stiffness.into());
                *total += f64::from(stiffness);
            }
        }
    }

    /// The model of a draft that has all its springs. Its hierarchy has only the finest level.
    pub(super) fn into_model(self, is_whole_graph: bool) -> Model {
        let Self { parts, units, numbers, mut nodes, springs, faces, bonds, without_area, .. } =
            self;
        let heaviest = nodes.iter().map(|node| node.mass).fold(0.0, f64::max);
        let mass_unit = if heaviest.is_normal() { power_below(heaviest) } else { 1.0 };
        nodes.iter_mut().for_each(|node| node.weight = (node.mass / mass_unit) as f32);
        let mut springs_by_bond = Vec::new();
        if is_whole_graph {
            springs_by_bond.resize(parts.members.len(), NONE);
            (0..).zip(&bonds).for_each(|(spring, &bond)| springs_by_bond[bond as usize] = spring);
        }
        let mean = |(moment, total): (Wide, f64)| {
            moment.map(|part| (part / total.max(f64::MIN_POSITIVE)) as f32)
        };
        let network = Network::new(nodes.len(), self.ends, self.weights);
        let hierarchy = Hierarchy::new(network, self.moments.into_iter().map(mean).collect());
        let finest = &hierarchy.levels[0];
        let other_end = |&entry: &u32| {
            finest.network.ends[(entry & !MINUS) as usize][usize::from(entry < MINUS)]
        };
        let neighbours = Vec::from_iter(finest.edges_at.entries.iter().map(other_end));
        let fragments = parts.fragments.iter().zip(numbers).filter(|&(_, node)| node != GROUND);
        Model {
            stamp: next_stamp(),
            support_order: support_order(nodes.len(), &finest.edges_at, &neighbours),
            neighbours,
            fragments: fragments.map(|(fragment, node)| [fragment.id, node]).collect(),
            springs,
            faces,
            nodes,
            hierarchy,
            sags: Default::default(),
            bonds,
            springs_by_bond,
            without_area,
            mass_unit,
            units,
        }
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
