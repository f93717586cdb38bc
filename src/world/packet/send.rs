//! The owner's side: a packet from what a step kept.

use std::collections::{BTreeMap, BTreeSet};

use super::format::{CRACK_LEVELS, ObjectChange, Packet, digest, seed_tag};
use crate::damage::Shard;
use crate::engine::DamageStore;
use crate::graph::Subgraph;
use crate::islands::detached_islands;
use crate::limits::require_within;
use crate::math::float_mode;
use crate::world::changes::{BrokenObject, ShardChanges};
use crate::world::collapse::overloaded_of;
use crate::world::cracks::ParentCrack;
use crate::world::state::State;
use crate::{Changes, Crack, Error, Joint, Result, World};

/// By slot.
type Objects = BTreeMap<u32, ObjectChange>;

impl World {
    /// The latest step as bytes for [`Self::apply_packet`]: what broke, which pieces became objects,
    /// and the objects and links that were added and removed before it. A copy needs every step's.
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
    /// assert_eq!(copy.apply_packet(&owner.packet()?)?, owner.events());
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// The latest step was not [recorded](Self::record_packets) or has been rolled back, or the packet
    /// would be past [`Limits::packet_bytes`](crate::Limits::packet_bytes).
    pub fn packet(&self) -> Result<Vec<u8>> {
        self.write_packet(Objects::new())
    }

    /// A [packet](Self::packet) that also gives the copy the damage of each bond that the step
    /// cracked, to within 1/512 of its toughness. On a GPU this waits for a readback.
    ///
    /// # Errors
    /// As for [`Self::packet`], or a step is in flight.
    pub fn packet_with_cracks(&mut self) -> Result<Vec<u8>> {
        self.require_no_step()?;
        float_mode::require_default()?;
        let cracks = self.changes.cracks_by_parent();
        let (state, engine, mut work) = self.settled()?;
        let holders = cracks.iter().filter_map(|own| state.scene.object(own.crack.object).ok());
        work.store.fetch(engine, holders.filter_map(|object| state.family_and_graph(object)));
        let mut objects = Objects::new();
        for ParentCrack { parent, crack } in &cracks {
            if let Some(level) = level_of(state, &work.store, crack) {
                objects.entry(parent.0.index).or_default().cracks.push((crack.bond, level));
            }
        }
        drop(work);
        self.write_packet(objects)
    }

    fn write_packet(&self, mut objects: Objects) -> Result<Vec<u8>> {
        let changes = &self.changes;
        let unrecorded =
            || Error::invalid("packet", "there is none: call `record_packets`, then step");
        let header = changes.header.ok_or_else(unrecorded)?;
        for (shard, out) in changes.job.shards.iter().zip(&changes.shards) {
            for object in &out.objects {
                describe(
                    changes,
                    (shard, out, object),
                    objects.entry(object.id.0.index).or_default(),
                );
            }
        }
        for own in &changes.removed {
            objects.entry(own.object.0.index).or_default().removed.push((own.fragment, own.cause));
        }
        // The copy finds the links that were lost, which have no force, for itself.
        let links = changes.links.iter().filter_map(|&(joint, force)| match joint {
            Joint::Link(link) if force > 0.0 => Some((link, force)),
            _ => None,
        });
        let pieces = changes.shards.iter().flat_map(|out| &out.pieces);
        let packet = Packet {
            frame: header.frame,
            seed: seed_tag(header.seed),
            digest: digest(header.seed, header.structure, pieces.filter_map(|piece| piece.object)),
            edits: changes.edits.clone(),
            objects: objects.into_iter().collect(),
            links: links.collect(),
        };
        let bytes = packet.write();
        require_within("packet_bytes", bytes.len(), self.scene().limits().packet_bytes)?;
        Ok(bytes)
    }
}

/// `None` if its object has been removed since the step, or the bond made unbreakable.
fn level_of(state: &State, store: &DamageStore, crack: &Crack) -> Option<u8> {
    let graph = &state.graph_of(crack.object).ok()?.layout;
    let capacity = state.strength_of(crack.object).ok()?.scale(graph, crack.bond)?.capacity;
    let sum = store.sums(state.object_state(crack.object).ok()?.family).of(graph, crack.bond);
    Some((u64::from(sum.min(capacity - 1)) * u64::from(CRACK_LEVELS) / u64::from(capacity)) as u8)
}

fn describe(
    changes: &Changes,
    (shard, out, object): (&Shard, &ShardChanges, &BrokenObject),
    change: &mut ObjectChange,
) {
    let target = &shard.targets[object.target as usize];
    let graph = shard.graph_of(target);
    let subgraph = target.subgraph_of(&graph.layout);
    let remains = |fragment: u32| !changes.has_removed(object.id, fragment);

    let broken = out.bonds[object.bonds.clone()].iter().copied();
    let broken = broken.filter(|&bond| graph.layout.ends[bond as usize].into_iter().all(remains));
    let overloaded = overloaded_of(&changes.overloaded, object.id);
    let broken = broken.filter(|bond| overloaded.binary_search_by_key(bond, |own| own.1).is_err());
    change.broken = ranks(subgraph, broken).collect();
    let failures = overloaded.iter().map(|own| own.2);
    change.overloaded = ranks(subgraph, overloaded.iter().map(|own| own.1)).zip(failures).collect();
    let snapped = out.snapped_bonds(object.id);
    let forces = snapped.clone().map(|own| own.1);
    change.snapped = ranks(subgraph, snapped.map(|own| own.0)).zip(forces).collect();

    let pieces = &out.pieces[object.pieces.clone()];
    let refused = (0..).zip(pieces).filter(|(_, piece)| piece.object.is_none());
    change.refused = refused.map(|(at, _)| at).collect();
    let of_pieces = pieces.iter().map(|piece| piece.fragments(&out.fragments));
    change.shed = detached_islands(&graph.layout, subgraph.fragment_ids(), of_pieces);

    // One anchor in each anchored piece, and in each anchored part that stays in its place.
    let anchored =
        pieces.iter().filter(|own| own.anchored).map(|own| own.fragments(&out.fragments));
    change.anchors = anchored.clone().map(|fragments| fragments[0]).collect();
    if object.anchored && !pieces.is_empty() {
        let gone: BTreeSet<u32> = anchored.flatten().copied().collect();
        let island_of = |fragment: u32| graph.layout.island_of(fragment);
        let mut divided: BTreeSet<u32> =
            pieces.iter().map(|piece| island_of(piece.fragments(&out.fragments)[0])).collect();
        let anchors = out.plan.parents[object.target as usize].anchors.as_deref();
        let kept = anchors.unwrap_or(graph.anchors()).iter().copied();
        let kept =
            kept.filter(|&id| subgraph.has_fragment(id) && remains(id) && !gone.contains(&id));
        // The first also says that the object is anchored, whichever island it is in.
        let needed = kept.enumerate().filter(|&(at, id)| divided.remove(&island_of(id)) || at == 0);
        change.anchors.extend(needed.map(|(_, id)| id));
        change.anchors.sort_unstable();
    }
}

/// The positions of these ascending intact bonds among all that are intact.
fn ranks(subgraph: &Subgraph, bonds: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
    let (mut words, mut before) = (subgraph.bonds().iter().peekable(), 0);
    bonds.map(move |bond| {
        while let Some(word) = words.next_if(|word| word.index < bond / 32) {
            before += word.intact.count_ones();
        }
        before
            + words.peek().map_or(0, |word| (word.intact & ((1 << (bond % 32)) - 1)).count_ones())
    })
}
