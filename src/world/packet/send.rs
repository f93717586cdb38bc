//! The owner's side: a packet from what a step kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::format::{CRACK_LEVELS, Header, Packet, digests, seed_tag};
use crate::engine::DamageStore;
use crate::graph::Subgraph;
use crate::limits::require_within;
use crate::math::float_mode;
use crate::state::State;
use crate::step::{OwnerChange, ParentCrack};
use crate::{Crack, Error, ObjectId, Result, World};

impl World {
    /// The latest step as bytes for [`Self::apply_packet`]: what broke, which pieces became objects,
    /// and what was added, removed and set before it. A copy needs every step's.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Engine, Graph, Material, Placement, Query, World};
    /// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let [mut owner, mut copy] = [0; 2].map(|_| World::new(Engine::new(Backend::Cpu).unwrap()));
    /// # let pair = owner.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
    /// # owner.add_object(pair, Placement::IDENTITY)?;
    /// # owner.set_material(Material::toughness(1.0))?;
    /// owner.record_packets(true)?;
    /// copy.load(&owner.save()?)?;
    /// owner.step(&[Query::radial([0.0; 3], 1.0, 2.0)])?;
    /// assert_eq!(copy.apply_packet(&owner.packet()?)?, owner.changes());
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// The latest step was not [recorded](Self::record_packets) or has been rolled back, or the packet
    /// would be past [`Limits::packet_bytes`](crate::Limits::packet_bytes).
    pub fn packet(&self) -> Result<Vec<u8>> {
        let packet = self.write_packet(&self.changes.for_copy(name_by_rank))?;
        require_within("packet_bytes", packet.len(), self.scene().limits().packet_bytes)?;
        Ok(packet)
    }

    /// A [packet](Self::packet) that also gives the copy the damage of each bond that the step
    /// cracked, to within 1/512 of its toughness. If they do not all fit in a packet, it has the
    /// deepest. On a GPU this waits for a readback.
    ///
    /// # Errors
    /// As for [`Self::packet`], or a step is in flight.
    pub fn packet_with_cracks(&mut self) -> Result<Vec<u8>> {
        self.require_no_step()?;
        float_mode::require_default()?;
        let cracks = self.changes.cracks_by_parent();
        let (state, engine, mut step) = self.settled()?;
        let holders =
            cracks.iter().filter_map(|found| state.scene().object(found.crack.object).ok());
        step.store.fetch(engine, holders.filter_map(|object| state.family_and_graph(object)));
        let with_level = |ParentCrack { parent, crack }| {
            Some((Reverse(level_of(state, &step.store, &crack)?), parent, crack.bond))
        };
        let mut cracks: Vec<_> = cracks.into_iter().filter_map(with_level).collect();
        drop(step);
        let limit = self.scene().limits().packet_bytes;
        while !cracks.is_empty() {
            let mut objects = self.changes.for_copy(name_by_rank);
            for &(Reverse(level), parent, bond) in &cracks {
                objects.entry(parent).or_default().cracks.push((bond, level));
            }
            objects.values_mut().for_each(|change| change.cracks.sort_unstable());
            let packet = self.write_packet(&objects)?;
            if packet.len() <= limit {
                return Ok(packet);
            }
            // Fewer cracks are further apart and so take more bits each, which the margin is for.
            cracks.sort_unstable();
            cracks.truncate(
                (cracks.len() as f64 * 0.75 * limit as f64 / packet.len() as f64) as usize,
            );
        }
        self.packet()
    }

    fn write_packet(&self, objects: &BTreeMap<ObjectId, OwnerChange>) -> Result<Vec<u8>> {
        let changes = &self.changes;
        let unrecorded =
            || Error::invalid("packet", "there is none: call `record_packets`, then step");
        let recorded = changes.header.as_ref().ok_or_else(unrecorded)?;
        let digest = digests(recorded.seed, recorded.structure, changes.new_objects()).last();
        let header = Header {
            frame: recorded.frame,
            seed: seed_tag(recorded.seed),
            digest: digest.unwrap_or(0),
        };
        // The copy finds the links that were lost for itself.
        let links =
            changes.broken_links().iter().filter_map(|broken| Some((broken.link, broken.force?)));
        let (edits, settings) = (changes.edits(), &recorded.settings[..]);
        let (links, blasts) = (&links.collect::<Vec<_>>(), &recorded.blasts);
        Ok(Packet { header, edits, settings, objects, links, blasts }.write())
    }
}

/// `None` if its object has been removed since the step, or the bond made unbreakable.
fn level_of(state: &State, store: &DamageStore, crack: &Crack) -> Option<u8> {
    let graph = &state.graph_of(crack.object).ok()?.layout;
    let capacity = state.strength_of(crack.object).ok()?.scale(graph, crack.bond)?.capacity;
    let sum = store.sums(state.family_of(crack.object).ok()?).of(graph, crack.bond);
    Some((u64::from(sum.min(capacity - 1)) * u64::from(CRACK_LEVELS) / u64::from(capacity)) as u8)
}

/// Replaces the ids of the bonds that an object lost with their ranks.
fn name_by_rank(change: &mut OwnerChange, subgraph: &Subgraph) {
    to_ranks(subgraph, change.broken.iter_mut());
    to_ranks(subgraph, change.snapped.iter_mut().map(|(bond, _)| bond));
    to_ranks(subgraph, change.overloaded.iter_mut().map(|(bond, _)| bond));
}

/// The bonds ascend, and are intact.
fn to_ranks<'a>(subgraph: &Subgraph, bonds: impl Iterator<Item = &'a mut u32>) {
    let (mut words, mut before) = (subgraph.bonds().iter().peekable(), 0);
    for bond in bonds {
        while let Some(word) = words.next_if(|word| word.index < *bond / 32) {
            before += word.intact.count_ones();
        }
        let below = words.peek().map_or(0, |word| word.intact & ((1 << (*bond % 32)) - 1));
        *bond = before + below.count_ones();
    }
}
