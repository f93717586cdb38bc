//! All that a solve needs which does not depend on the loads.

use super::aggregates::Network;
use super::bridges::Forest;
use super::formulas::{SPRING, Spring};
use super::hierarchy::Hierarchy;
use super::layout::{Block, Edges, GROUND, blocks_for, set_item, spread_out};
use super::parts::{Fragment, Member, Parts};
use super::rating::{FACE, Face};
use super::springs::{Evening, Units, at_least};
use crate::Unsolved;
use crate::math::stamp::next_stamp;

#[derive(Debug)]
pub(crate) struct Model {
    /// Unique in this process: the key of its copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    /// The bonds that iteration solves.
    pub springs: Edges<SPRING>,
    /// By spring.
    pub faces: Vec<Block<FACE>>,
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
    pub(super) largest_areas: Vec<f32>,
    pub(super) units: Units,
}

#[derive(Debug)]
pub(super) struct BridgeBond {
    pub id: u32,
    pub spring: Spring<f32>,
    pub face: Face<f32>,
    /// Whether what it holds is at its second end.
    pub holds_second: bool,
}

impl Model {
    /// Also returns the network that the hierarchy is to be built from.
    pub(super) fn without_hierarchy(
        parts: Parts,
        forest: Forest,
        evening: Evening,
    ) -> Result<(Self, Network), Unsolved> {
        let (units, members) = (Units::of(&parts, evening)?, &parts.members);
        let mut is_bridge = vec![false; members.len()];
        let bridges = forest.bridges.iter().map(|bridge| {
            is_bridge[bridge.member as usize] = true;
            let member = &members[bridge.member as usize];
            let (spring, face) = units.bond(&parts, member, evening);
            BridgeBond {
                id: member.id,
                spring,
                face,
                holds_second: member.ends[0] == bridge.holder,
            }
        });
        let bridges = bridges.collect();
        let (nodes, node_count) = number_nodes(&parts.fragments, &forest);

        let ends_of = |member: &Member| member.ends.map(|end| nodes[end as usize]);
        let mut solved: Vec<&Member> = Vec::with_capacity(members.len());
        let others = members
            .iter()
            .zip(is_bridge)
            .filter_map(|(member, is_bridge)| (!is_bridge).then_some(member));
        solved.extend(others.filter(|member| ends_of(member) != [GROUND; 2]));
        spread_out(&mut solved);
        let (mut blocks, mut faces) = (blocks_for(solved.len()), blocks_for(solved.len()));
        let mut weights = vec![0.0; solved.len()];
        for (at, (member, weight)) in solved.iter().zip(&mut weights).enumerate() {
            let (spring @ [_, _, _, _, _, _, stiffness, ..], face) =
                units.bond(&parts, member, evening);
            set_item(&mut blocks, at, spring);
            set_item(&mut faces, at, face);
            *weight = stiffness;
        }
        let bonds = solved.iter().map(|member| member.id).collect();
        let ends: Vec<_> = solved.into_iter().map(ends_of).collect();
        let springs = Edges::new(ends.clone(), blocks);

        let has_free_island = !forest.free.is_empty();
        let mut largest_areas = vec![0.0; if has_free_island { parts.fragments.len() } else { 0 }];
        for member in members.iter().filter(|_| has_free_island) {
            for end in member.ends {
                let largest = &mut largest_areas[end as usize];
                *largest = at_least(*largest, units.area(member.area));
            }
        }
        let model = Self {
            stamp: next_stamp(),
            springs,
            faces,
            hierarchy: Hierarchy::default(),
            bonds,
            fragments: parts.fragments,
            nodes,
            forest,
            bridges,
            largest_areas,
            units,
        };
        Ok((model, Network::new(node_count, ends, weights)))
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
