//! An object's pieces, read where the step left them.

use std::fmt;

use crate::math::random::burst;
use crate::state::Weight;
use crate::step::broken::Broken;
use crate::step::events::{Island, Piece, Split};
use crate::step::shard::ShardPiece;
use crate::{GraphId, ObjectId, Placement};

/// A [`Split`], borrowed from [`Changes`](crate::Changes).
#[derive(Clone, Copy)]
pub struct SplitRef<'a> {
    /// See [`Split::object`].
    pub object: ObjectId,
    /// See [`Split::placement`].
    pub placement: Placement,
    /// See [`Split::anchored`].
    pub anchored: bool,
    /// See [`Split::seed`].
    pub seed: u32,
    /// See [`Split::crushed`].
    pub crushed: Option<u32>,
    /// The graph that its pieces' fragments are of.
    pub graph: GraphId,
    pub(in crate::step) broken: Broken<'a>,
}

/// A [`Piece`], borrowed from [`Changes`](crate::Changes).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PieceRef<'a> {
    /// See [`Piece::object`].
    pub object: Option<ObjectId>,
    /// See [`Island::fragments`].
    pub fragments: &'a [u32],
    /// See [`Island::anchored`].
    pub anchored: bool,
    /// See [`Island::mass`].
    pub mass: Option<f32>,
    /// See [`Island::center_of_mass`].
    pub center_of_mass: [f32; 3],
    /// See [`Piece::burst_velocity`].
    pub burst_velocity: [f32; 3],
}

impl<'a> SplitRef<'a> {
    #[inline]
    pub(super) fn new(broken: Broken<'a>, crushed: Option<u32>) -> Self {
        let (parent, placement) = (broken.object, broken.target().placement);
        let (anchored, seed, graph) = (parent.anchored, parent.seed, broken.parent().graph);
        Self { object: parent.id, placement, anchored, seed, crushed, graph, broken }
    }

    /// What came off, by lowest fragment id.
    #[inline]
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = PieceRef<'a>> + use<'a> {
        let broken = self.broken;
        broken.pieces().map(move |piece| describe(broken, piece))
    }

    /// Only the pieces that became objects. This costs nothing for the debris.
    ///
    /// ```
    /// # use shockfront::{Backend, Bond, Budget, Engine, Graph, Placement, World};
    /// # let bond = |a| Bond { a, b: a + 1, centroid: [0.5, 0.0, 0.0], normal: [1.0, 0.0, 0.0], area: 1.0 };
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let chain = world.add_graph(Graph::new([[0.0; 3]; 6], [0, 1, 2, 3, 4].map(bond))?)?;
    /// let chain = world.add_object(chain, Placement::IDENTITY)?;
    /// world.set_budget(Budget::default().with_min_fragments(2))?;
    /// world.sever(chain, 2)?;
    /// world.sever(chain, 3)?;
    /// let changes = world.step(&[])?;
    /// let objects: Vec<_> = changes.splits().flat_map(|split| split.objects()).collect();
    /// assert_eq!((objects.len(), objects[0].fragments), (1, &[4, 5][..]));
    /// assert_eq!((changes.piece_count(), changes.debris_count()), (2, 1));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    #[inline]
    pub fn objects(&self) -> impl Iterator<Item = PieceRef<'a>> + use<'a> {
        let broken = self.broken;
        broken.objects().map(move |piece| describe(broken, piece))
    }
}

#[inline]
fn describe<'a>(broken: Broken<'a>, (piece, fragments): (ShardPiece, &'a [u32])) -> PieceRef<'a> {
    let Weight { mass, center_of_mass } = broken.weigh(fragments);
    let ShardPiece { object, anchored, .. } = piece;
    let burst_velocity = if anchored { [0.0; 3] } else { burst(broken.object.seed, fragments[0]) };
    PieceRef { object, fragments, anchored, mass, center_of_mass, burst_velocity }
}

impl From<SplitRef<'_>> for Split {
    fn from(split: SplitRef) -> Self {
        let SplitRef { object, placement, anchored, seed, crushed, .. } = split;
        Self {
            object,
            placement,
            anchored,
            seed,
            crushed,
            pieces: split.pieces().map(Piece::from).collect(),
        }
    }
}

impl From<PieceRef<'_>> for Piece {
    #[inline]
    fn from(piece: PieceRef) -> Self {
        let island = Island::new(
            piece.fragments,
            piece.anchored,
            Weight { mass: piece.mass, center_of_mass: piece.center_of_mass },
        );
        Self { object: piece.object, island, burst_velocity: piece.burst_velocity }
    }
}

impl fmt::Debug for SplitRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Split::from(*self).fmt(f)
    }
}
