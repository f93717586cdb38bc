//! All that a solve needs which does not depend on the loads.

use fearless_simd::Level;

use super::aggregates::Network;
use super::bridges::Forest;
use super::formulas::Spring;
use super::hierarchy::Hierarchy;
use super::layout::{Block, Edges, GROUND, blocks_for, set_item, spread_out};
use super::matrix::power_below;
use super::parts::{Fragment, Member, Parts};
use crate::Unsolved;
use crate::math::bounds::Aabb;
use crate::math::stamp::next_stamp;
use crate::math::vector::{Vec3, dot, per_axis, sub};

/// Lengths are scaled by a power of two, so that the structure's longest side is at least this and
/// under twice it.
const SPAN: f64 = 16.0;
/// The least side of a bond, in scaled lengths, so that one with no area acts as a very small one.
const MIN_LENGTH: f32 = 1.0 / (1 << 16) as f32;
/// The least ratio of the distance between a bond's centres to its side.
const MIN_DISTANCE: f32 = 1.0 / (1 << 10) as f32;
/// The least ratio of two moduli.
const MIN_MODULUS: f32 = 1e-9;
/// A smaller coordinate is rounding error, whose products could be subnormal.
const NEGLIGIBLE: f32 = 1.0 / (1 << 26) as f32;

/// A stiff part that hangs on a hinge of slivers is beyond single precision. Widening a sliver leaves
/// its stress as it is if others carry the load, and lowers it if not: so whatever fails then, fails.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slivers {
    #[default]
    AsGiven,
    Widened,
}

impl Slivers {
    /// The least ratio of a bond's area to the squared distance between its centres.
    fn min_area(self) -> f32 {
        match self {
            Self::AsGiven => 1.0 / (1 << 30) as f32,
            Self::Widened => 1.0 / (1 << 12) as f32,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Model {
    /// Unique in this process: the key of its copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    /// The bonds that iteration solves.
    pub springs: Edges<8>,
    /// By spring, one over each strength.
    pub weakness: Vec<Block<3>>,
    pub hierarchy: Hierarchy,
    /// By spring, its bond's id.
    pub(super) bonds: Vec<u32>,
    pub(super) fragments: Vec<Fragment>,
    /// By fragment, its node.
    pub(super) nodes: Vec<u32>,
    pub(super) forest: Forest,
    /// By bridge of the forest.
    pub(super) bridges: Vec<BridgeBond>,
    /// By fragment, the area of its largest bond; empty if there is no free island.
    pub(super) faces: Vec<f32>,
    pub(super) units: Units,
}

#[derive(Debug)]
pub(super) struct BridgeBond {
    pub id: u32,
    pub spring: Spring<f32>,
    pub weakness: [f32; 3],
    /// Whether what it holds is at its second end.
    pub holds_second: bool,
}

/// From the graph's space to the model's.
#[derive(Debug, Clone, Copy)]
pub(super) struct Units {
    origin: Vec3,
    /// A power of two.
    pub per_length: f32,
    per_modulus: f32,
}

impl Units {
    fn of(Parts { fragments, members }: &Parts) -> Result<Self, Unsolved> {
        let points = fragments.iter().map(|fragment| fragment.centre);
        let mut bounds = points.map(Aabb::point).fold(Aabb::EMPTY, Aabb::union);
        let (mut softest, mut stiffest, mut widest) = (u32::MAX, 0, 0);
        for member in members {
            // Positive floats sort as their bits do.
            softest = softest.min(member.modulus.to_bits());
            stiffest = stiffest.max(member.modulus.to_bits());
            widest = widest.max(member.area.abs().to_bits());
            bounds = bounds.union(Aabb::point(member.centroid));
        }
        let sides = per_axis(|axis| f64::from(bounds.max[axis]) - f64::from(bounds.min[axis]));
        let span = sides.into_iter().fold(f64::from(f32::from_bits(widest)).sqrt(), f64::max);
        let per_length = if span > 0.0 { (SPAN / power_below(span)) as f32 } else { 1.0 };
        let [softest, stiffest] = [softest, stiffest].map(f32::from_bits);
        let per_modulus = if members.is_empty() { 1.0 } else { 1.0 / stiffest };
        let is_in_range = (per_length * per_length).is_normal() && per_modulus.is_normal();
        if !is_in_range || softest < stiffest * MIN_MODULUS {
            return Err(Unsolved::OutOfRange);
        }
        Ok(Self { origin: bounds.centre(), per_length, per_modulus })
    }

    #[inline]
    pub(super) fn point(&self, point: Vec3) -> Vec3 {
        sub(point, self.origin).map(|part| flushed(part * self.per_length))
    }

    #[inline]
    fn area(&self, area: f32) -> f32 {
        at_least(area * (self.per_length * self.per_length), MIN_LENGTH * MIN_LENGTH)
    }

    /// `span` is from the first centre to the second.
    #[inline]
    fn spring(&self, member: &Member, span: Vec3, slivers: Slivers) -> Spring<f32> {
        let span = span.map(|part| part * self.per_length);
        let turn = if dot(span, member.normal) < 0.0 { -1.0 } else { 1.0 };
        let [nx, ny, nz] = member.normal.map(|part| flushed(part * turn));
        let [x, y, z] = self.point(member.centroid);
        let area = at_least(self.area(member.area), dot(span, span) * slivers.min_area());
        let distance = at_least(dot(span, span), area * (MIN_DISTANCE * MIN_DISTANCE)).sqrt();
        [x, y, z, nx, ny, nz, member.modulus * self.per_modulus * area / distance, area]
    }
}

#[inline]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

#[inline]
fn flushed(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

impl Model {
    /// `is_as_authored` says that no bond has broken.
    pub(super) fn of_parts(
        simd: Level,
        parts: Parts,
        is_as_authored: bool,
        slivers: Slivers,
    ) -> Result<Self, Unsolved> {
        let units = Units::of(&parts)?;
        let Parts { fragments, members } = parts;
        let forest = Forest::new(&fragments, &members);
        if is_as_authored {
            require_areas(&fragments, &members, &forest)?;
        }
        let spring_of = |member: &Member, slivers| {
            let [a, b] = member.ends.map(|end| fragments[end as usize].centre);
            units.spring(member, sub(b, a), slivers)
        };
        let mut is_bridge = vec![false; members.len()];
        let bridges = forest.bridges.iter().map(|bridge| {
            is_bridge[bridge.member as usize] = true;
            let member = &members[bridge.member as usize];
            let (id, weakness) = (member.id, member.weakness);
            let holds_second = member.ends[0] == bridge.holder;
            BridgeBond { id, spring: spring_of(member, Slivers::AsGiven), weakness, holds_second }
        });
        let bridges = bridges.collect();
        let (nodes, node_count) = number_nodes(&fragments, &forest);

        let ends_of = |member: &Member| member.ends.map(|end| nodes[end as usize]);
        let mut solved: Vec<&Member> = Vec::with_capacity(members.len());
        let others = members
            .iter()
            .zip(is_bridge)
            .filter_map(|(member, is_bridge)| (!is_bridge).then_some(member));
        solved.extend(others.filter(|member| ends_of(member) != [GROUND; 2]));
        spread_out(&mut solved);
        let (mut blocks, mut weakness) = (blocks_for(solved.len()), blocks_for(solved.len()));
        let mut weights = vec![0.0; solved.len()];
        for (at, (member, weight)) in solved.iter().zip(&mut weights).enumerate() {
            let spring @ [.., stiffness, _] = spring_of(member, slivers);
            set_item(&mut blocks, at, spring);
            set_item(&mut weakness, at, member.weakness);
            *weight = stiffness;
        }
        let bonds = solved.iter().map(|member| member.id).collect();
        let ends: Vec<_> = solved.into_iter().map(ends_of).collect();
        let springs = Edges::new(ends.clone(), blocks);
        let network = Network::new(node_count, ends, weights);
        let hierarchy = Hierarchy::new(simd, network, &springs.blocks);

        let mut faces = vec![0.0; if forest.free.is_empty() { 0 } else { fragments.len() }];
        for member in members.iter().filter(|_| !forest.free.is_empty()) {
            for end in member.ends {
                faces[end as usize] = at_least(faces[end as usize], units.area(member.area));
            }
        }
        let stamp = next_stamp();
        Ok(Self {
            stamp,
            springs,
            weakness,
            hierarchy,
            bonds,
            fragments,
            nodes,
            forest,
            bridges,
            faces,
            units,
        })
    }

    /// The springs that are bonds, and not padding in the last block.
    pub(crate) fn spring_count(&self) -> usize {
        self.bonds.len()
    }
}

/// By fragment, its node; and how many nodes there are. The ground stands for the anchors, for the
/// first fragment behind each bridge, and for one of each free island.
fn number_nodes(fragments: &[Fragment], forest: &Forest) -> (Vec<u32>, usize) {
    let mut nodes: Vec<u32> =
        fragments.iter().map(|fragment| u32::from(!fragment.is_anchor)).collect();
    for held in forest.bridges.iter().map(|bridge| &bridge.held).chain(&forest.free) {
        nodes[forest.order[held.start as usize] as usize] = GROUND;
    }
    let mut count = 1;
    for node in nodes.iter_mut().filter(|node| **node != GROUND) {
        (*node, count) = (count, count + 1);
    }
    (nodes, count as usize)
}

/// Refuses a structure that hangs together only by bonds with no area. An author who left areas
/// out should get an error, and not a collapse.
fn require_areas(fragments: &[Fragment], all: &[Member], forest: &Forest) -> Result<(), Unsolved> {
    if all.iter().all(|member| member.area > 0.0) {
        return Ok(());
    }
    let real: Vec<_> = all.iter().filter(|member| member.area > 0.0).copied().collect();
    let without = Forest::new(fragments, &real);
    if without.free.len() == forest.free.len() {
        return Ok(());
    }
    let mut islands = vec![0; fragments.len()];
    for (island, positions) in (1..).zip(&without.free) {
        positions.clone().for_each(|at| islands[without.order[at as usize] as usize] = island);
    }
    let joins =
        |member: &&Member| islands[member.ends[0] as usize] != islands[member.ends[1] as usize];
    all.iter().find(joins).map_or(Ok(()), |member| Err(Unsolved::ZeroArea(member.id)))
}
