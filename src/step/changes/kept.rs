//! What a step keeps of its work, from which every list of its results follows.

use super::records::{Break, Crack, PieceRecord};
use crate::graph::{SpareSubgraphs, Word};
use crate::plan::Job;
use crate::step::broken::{Broken, FinerSplits};
use crate::step::events::{BrokenLink, ChangedObject, Event, Push, RemovedFragment, ShotPoint};
use crate::step::lazy::LazyList;
use crate::step::shard::{Rules, ShardChanges};
use crate::{Edit, Failure, ObjectId, ShotPath, Unsolved};

/// What one step did: a flat list for each kind of thing that happened. A list that takes work is
/// made when it is first asked for, and the next step reuses the memory of all.
///
/// It is also a slice of [`Event`]s, which are such a list.
///
/// ```
/// # use shockfront::{Backend, Bond, Engine, Event, Graph, Material, Placement, Query, World};
/// # let bond = Bond { a: 0, b: 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
/// # let mut world = World::new(Engine::new(Backend::Cpu)?);
/// # let pair = world.add_graph(Graph::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]], [bond])?)?;
/// # let object = world.add_object(pair, Placement::IDENTITY)?;
/// # world.set_material(Material::toughness(1.0))?;
/// let changes = world.step(&[Query::radial([0.0, 0.0, 0.0], 1.0, 2.0).with_tag(7)])?;
/// assert_eq!((changes.breaks()[0].tag, changes.pieces()[0].tag), (7, 7));
/// assert_eq!(changes.changed_objects()[0].object, object);
/// assert_eq!(changes[0], Event::BondBroken { object, bond: 0 });
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Changes {
    /// Ascending by object.
    pub(in crate::step) shards: Vec<ShardChanges>,
    pub(in crate::step) job: Job,
    pub(in crate::step) finer: FinerSplits,
    /// By query.
    pub(in crate::step) tags: Vec<u64>,
    /// Whether the step followed an owner's.
    pub(in crate::step) is_copy: bool,
    pub(in crate::step) links: Vec<BrokenLink>,
    /// By (object, fragment).
    pub(in crate::step) removed: Vec<RemovedFragment>,
    /// By (object, bond).
    pub(in crate::step) overloaded: Vec<(ObjectId, u32, Failure)>,
    pub(in crate::step) changed: Vec<ChangedObject>,
    pub(in crate::step) solved: Vec<(ObjectId, Result<f32, Unsolved>)>,
    pub(in crate::step) pushes: Vec<Push>,
    pub(in crate::step) shots: Vec<ShotPath>,
    /// What the step's packet needs besides, if it was recorded.
    pub(crate) header: Option<PacketHeader>,
    pub(crate) edits: Vec<Edit>,
    /// The cracks that a packet brought.
    pub(super) received_cracks: Vec<ParentCrack>,
    pub(super) lazy: LazyLists,
}

#[derive(Clone, Default)]
pub(super) struct LazyLists {
    pub events: LazyList<Event>,
    pub breaks: LazyList<Break>,
    pub pieces: LazyList<PieceRecord>,
    pub piece_fragments: LazyList<u32>,
    pub cracks: LazyList<Crack>,
    pub shot_points: LazyList<ShotPoint>,
}

/// The world that a recorded step began in.
#[derive(Debug, Clone)]
pub(crate) struct PacketHeader {
    pub frame: u64,
    pub seed: u64,
    pub structure: u64,
    /// What had been set since the step before, as a packet spells it.
    pub settings: Vec<u8>,
    pub blasts: Vec<crate::rubble::Blast>,
}

/// A crack, and the object that had its bond when the step began.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ParentCrack {
    pub parent: ObjectId,
    pub crack: Crack,
}

impl Changes {
    /// Keeps the buffers.
    pub(crate) fn clear(&mut self) {
        self.shards.iter_mut().for_each(ShardChanges::clear);
        self.job.clear();
        self.finer.clear();
        self.header = None;
        self.links.clear();
        self.removed.clear();
        self.overloaded.clear();
        self.changed.clear();
        self.solved.clear();
        self.pushes.clear();
        self.shots.clear();
        self.edits.clear();
        self.received_cracks.clear();
        let LazyLists { events, breaks, pieces, piece_fragments, cracks, shot_points } =
            &mut self.lazy;
        events.clear();
        breaks.clear();
        pieces.clear();
        piece_fragments.clear();
        cracks.clear();
        shot_points.clear();
    }

    /// Clears the last step's changes, in time for the next step to reuse the masks that they held.
    pub(in crate::step) fn recycle(&mut self, rules: &Rules, spares: &SpareSubgraphs) {
        self.job.cover = None;
        if let Some((_, threads)) = &rules.cpu {
            let kept = self.job.shards.iter_mut().zip(&mut self.shards);
            let kept = kept.filter(|(shard, _)| !shard.targets.is_empty());
            threads.share_all(0..self.job.threads, kept, |_, (shard, out)| {
                let old = shard.targets.drain(..).filter_map(|target| target.subgraph);
                old.for_each(|subgraph| spares.put(subgraph));
                out.plan.clear();
            });
        }
        self.clear();
    }

    /// Each object that lost a bond or a fragment, ascending.
    #[inline]
    pub(in crate::step) fn broken(&self) -> impl Iterator<Item = Broken<'_>> {
        let shards = self.job.shards.iter().zip(&self.shards);
        shards.flat_map(|(shard, out)| {
            out.objects.iter().map(move |object| Broken { shard, out, object })
        })
    }

    pub(in crate::step) fn find(&self, id: ObjectId) -> Option<Broken<'_>> {
        let mut shards = self.job.shards.iter().zip(&self.shards);
        let (shard, out) =
            shards.find(|(_, out)| out.objects.last().is_some_and(|last| last.id >= id))?;
        let at = out.objects.binary_search_by_key(&id, |object| object.id).ok()?;
        Some(Broken { shard, out, object: &out.objects[at] })
    }

    /// What became of this fragment of an object, if it is gone.
    pub(in crate::step) fn removal_of(
        &self,
        object: ObjectId,
        fragment: u32,
    ) -> Option<&RemovedFragment> {
        let key = |gone: &RemovedFragment| (gone.object, gone.fragment);
        Some(&self.removed[self.removed.binary_search_by_key(&(object, fragment), key).ok()?])
    }

    /// How this bond of an object failed, if it broke under load.
    pub(super) fn failure_of(&self, object: ObjectId, bond: u32) -> Option<Failure> {
        let at = self.overloaded.binary_search_by_key(&(object, bond), |&(id, bond, _)| (id, bond));
        Some(self.overloaded[at.ok()?].2)
    }

    /// The handles of the pieces that became objects, in order.
    pub(crate) fn new_objects(&self) -> impl Iterator<Item = ObjectId> {
        self.outputs().flat_map(|out| &out.pieces).filter_map(|piece| piece.object)
    }

    /// In the order that their pieces were given handles.
    fn outputs(&self) -> impl Iterator<Item = &ShardChanges> {
        self.shards.iter().chain([&self.finer.out])
    }

    /// How many bonds broke or snapped.
    pub fn broken_bond_count(&self) -> usize {
        self.shards.iter().map(|shard| shard.bond_count).sum()
    }

    /// How many pieces came off, debris included.
    pub fn piece_count(&self) -> usize {
        self.outputs().map(|shard| shard.pieces.len() + Word::count(&shard.debris)).sum()
    }

    /// How many of the pieces are debris. Counting them does not expand them.
    pub fn debris_count(&self) -> usize {
        self.piece_count() - self.new_objects().count()
    }
}
