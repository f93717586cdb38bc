//! What a renderer needs to draw any number of broken objects, in one call for each graph and material.
//!
//! Each graph has one [`Mesh`], whose vertices know their fragment and their bond. A world's
//! [`Drawing`] is a table that says where each fragment of each instance of that mesh is, and which
//! of its bonds have broken. A vertex shader joins the two through [`WGSL`].
//!
//! ```
//! use shockfront::drawing::Mesh;
//! use shockfront::{Backend, Engine, Graph, Placement, Solid, World};
//!
//! let rock = Graph::new([[0.0; 3]], [])?.with_solids([Solid::cuboid(0, [-1.0; 3], [1.0; 3])])?;
//! let mesh = Mesh::from_solids(&rock, |_fragment, _is_inner| 0)?;
//! let mut world = World::new(Engine::new(Backend::Cpu)?);
//! let rock = world.add_graph(rock)?;
//! world.add_object(rock, Placement::IDENTITY)?;
//! world.add_object(rock, Placement::at([5.0, 0.0, 0.0]))?;
//!
//! let batch = world.drawing()?.batches().next().unwrap();
//! let part = &mesh.parts[0];
//! assert_eq!((part.indices.len(), batch.instances_of(part).len()), (36, 2));
//! # Ok::<(), shockfront::Error>(())
//! ```

#[cfg(feature = "gpu")]
pub(crate) mod device;
mod instances;
mod layout;
mod mesh;
mod objects;
mod rubble;
mod table;

use std::fmt;
use std::ops::Range;

use instances::Instances;
use layout::{BROKEN, FULL_DAMAGE, INSTANCE_WORDS, KIND, LIST, POSE_WORDS};
pub use layout::{Holder, Pose};
pub use mesh::{Mesh, MeshPart, Surface, Vertex};
use objects::ShownObject;
use rubble::ShownRubble;
use table::{Span, Table};

use crate::GraphId;

/// The functions that a vertex shader places a [`Vertex`] with. The shader that includes them defines
/// `fn drawing_word(at: u32) -> u32`, which reads its copy of [`Drawing::words`]. They include
/// [`PackedRubble::WGSL`](crate::PackedRubble::WGSL).
pub const WGSL: &str = concat!(
    include_str!("../../shaders/rubble/packed.wgsl"),
    include_str!("../../shaders/rubble/pose.wgsl"),
    include_str!("../../shaders/drawing/drawing.wgsl"),
    include_str!("../../shaders/drawing/table_pieces.wgsl"),
);

/// The instances of one graph's mesh. An instance is an object and all that has come off it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// Whose mesh to draw.
    pub graph: GraphId,
    /// The instances' numbers, which hold until the drawing next changes.
    pub instances: Range<u32>,
    /// The first few of them: those that have lost a bond or a fragment.
    pub broken: Range<u32>,
}

impl Batch {
    /// The instances in which any of a part may show.
    pub fn instances_of(&self, part: &MeshPart) -> Range<u32> {
        if part.is_inner { self.broken.clone() } else { self.instances.clone() }
    }
}

/// What a world keeps from one update of its drawing to the next.
#[derive(Debug, Default)]
pub(crate) struct Drawn {
    /// `None` until it is first asked for.
    pub drawing: Option<Box<Drawing>>,
    pub has_no_cracks: bool,
    /// The slots that an update is looking at.
    pub slots: Vec<u32>,
}

/// Where every fragment of a world is, and the state of every bond: see
/// [`World::drawing`](crate::World::drawing).
#[derive(Default)]
pub struct Drawing {
    table: Table,
    instances: Instances,
    poses: Span,
    /// By slot.
    objects: Vec<Option<ShownObject>>,
    rubble: ShownRubble,
}

impl Drawing {
    /// The whole table, for a shader to read.
    pub fn words(&self) -> &[u32] {
        self.table.words()
    }

    /// A number above 0 that no other contents have had in this process.
    pub fn version(&self) -> u64 {
        self.table.version()
    }

    /// The ascending ranges of [`Self::words`] to copy into a table of that version, once it has
    /// this one's length. For any but this version and the one before, that is all of them.
    pub fn changed_since(&self, version: u64) -> impl Iterator<Item = Range<usize>> {
        self.table.changed_since(version)
    }

    /// The objects' poses, by [index](crate::ObjectId::index). Those of no object mean nothing.
    pub fn poses(&self) -> &[Pose] {
        let words = &self.words()[self.poses.range()];
        bytemuck::cast_slice(&words[..words.len().min(POSE_WORDS * self.objects.len())])
    }

    /// What a fragment of an instance moves with, or `None` if it is gone. Like a shader, this gives
    /// an answer that means nothing for an instance or a fragment that does not exist.
    pub fn holder(&self, instance: u32, fragment: u32) -> Option<Holder> {
        let &of_all = self.words().get((instance as usize).checked_mul(INSTANCE_WORDS)?)?;
        if of_all & KIND != LIST {
            return Holder::of(of_all);
        }
        Holder::of(*self.words().get((of_all & !KIND).checked_add(fragment)? as usize)?)
    }

    /// A bond's damage as a share of its toughness, rounded up to a 254th, or `None` if it has broken
    /// or is gone. The same holds of what does not exist as for [`Self::holder`].
    pub fn damage(&self, instance: u32, bond: u32) -> Option<f32> {
        let &start = self.words().get((instance as usize).checked_mul(INSTANCE_WORDS)? + 1)?;
        if start == 0 {
            return Some(0.0);
        }
        let word = self.words().get(start.checked_add(bond / 4)? as usize)?;
        let byte = word.to_le_bytes()[bond as usize % 4];
        (byte != BROKEN).then(|| f32::from(byte) / FULL_DAMAGE)
    }

    /// Lets go of all its memory if it shows nothing, as between two levels.
    pub(crate) fn shrink_if_empty(&mut self) {
        if self.instances.is_empty() {
            *self = Self::default();
        }
    }

    /// Ends an update.
    pub(crate) fn publish(&mut self) {
        self.table.publish();
    }

    /// One more than the highest slot that it may show an object in.
    pub(crate) fn slot_count(&self) -> usize {
        self.objects.len()
    }
}

impl fmt::Debug for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Drawing")
            .field("version", &self.version())
            .field("words", &self.words().len())
            .finish_non_exhaustive()
    }
}
