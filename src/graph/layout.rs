use std::sync::{Arc, OnceLock};

use super::nearest::CentreTree;
use super::{Adjacency, BLOCK, Bond, BondBlocks, RankedEdges, Subgraph, VectorBlock};
use crate::math::bounds::{Aabb, sort_by_place};
use crate::math::stamp::next_stamp;
use crate::math::vector::Vec3;
use crate::math::wide::{self, Wide, widen};

/// Up to this many bonds, testing them all costs less than putting hits back in id order.
const SMALL_GRAPH: usize = 512;

/// A graph's geometry in the layouts that the fast backends read. It never changes.
#[derive(Debug)]
pub(crate) struct GraphLayout {
    /// Unique in this process: the key of the graph's copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub uid: u64,
    pub fragments: Vec<Vec3>,
    pub bonds: Vec<Bond>,
    /// Covers the fragments' centres and the bonds' centroids.
    pub bounds: Aabb,
    /// The fragments' centres again, by component.
    pub centres: Vec<VectorBlock>,
    pub by_id: BondBlocks,
    pub sorted: SortedBonds,
    pub adjacency: Adjacency,
    pub ranked: Option<RankedEdges>,
    /// Each bond's `a` and `b` again, close together for a step to look up.
    pub ends: Vec<[u32; 2]>,
    /// Each fragment's own id, so that a lone fragment has a list without one being made.
    pub fragment_ids: Vec<u32>,
    /// Round each fragment's centre and the centroids of its bonds.
    pub fragment_bounds: Vec<Aabb>,
    /// Every fragment and bond, intact.
    pub whole: Subgraph,
    /// Each fragment's island while no bond is broken; `None` if there is only one.
    pub islands: Option<Vec<u32>>,
    centre_graph: OnceLock<Arc<GraphLayout>>,
    centre_tree: OnceLock<CentreTree>,
}

/// The bonds in an order that makes each block compact, whatever order their ids are in.
/// A bond's position in it is its place.
#[derive(Debug)]
pub(crate) struct SortedBonds {
    pub blocks: BondBlocks,
    /// Each lane's bond id; 0 in the lanes past the last bond.
    pub ids: Vec<[u32; BLOCK]>,
    /// Each lane's area; 1 in the lanes past the last bond.
    pub areas: Vec<[f32; BLOCK]>,
    /// By bond id.
    places: Vec<u32>,
}

/// A bond as a face of one of its fragments.
pub(crate) struct BondFace {
    pub bond: u32,
    /// Its outward normal times its area.
    pub area: Wide,
    pub centroid: Wide,
}

impl GraphLayout {
    pub(super) fn new(mut fragments: Vec<Vec3>, mut bonds: Vec<Bond>) -> Self {
        fragments.shrink_to_fit();
        bonds.shrink_to_fit();
        let adjacency = Adjacency::new(&fragments, &bonds);
        let (labels, island_count) = adjacency.label_islands(|_| false);
        let mut fragment_bounds: Vec<_> = fragments.iter().copied().map(Aabb::point).collect();
        for bond in &bonds {
            for end in [bond.a, bond.b] {
                let bounds = &mut fragment_bounds[end as usize];
                *bounds = bounds.union(Aabb::point(bond.centroid));
            }
        }
        let bounds = fragment_bounds.iter().copied().fold(Aabb::EMPTY, Aabb::union);
        Self {
            uid: next_stamp(),
            bounds,
            ends: bonds.iter().map(|bond| [bond.a, bond.b]).collect(),
            fragment_ids: (0..fragments.len() as u32).collect(),
            fragment_bounds,
            ranked: RankedEdges::new(&adjacency),
            whole: Subgraph::whole(fragments.len(), bonds.len(), bounds),
            centres: VectorBlock::pack(&fragments, |&centre| centre),
            by_id: BondBlocks::new(&fragments, &bonds),
            sorted: SortedBonds::new(&fragments, &bonds),
            islands: (island_count > 1).then_some(labels),
            centre_graph: OnceLock::new(),
            centre_tree: OnceLock::new(),
            adjacency,
            fragments,
            bonds,
        }
    }

    /// A graph whose bond `i` is at the centre of fragment `i`, and joins it to itself. A query
    /// reaches fragments by running on this, on whichever backend.
    pub(crate) fn centre_graph(&self) -> &Arc<Self> {
        self.centre_graph.get_or_init(|| {
            let bond = |(id, &centroid)| Bond {
                a: id,
                b: id,
                centroid,
                normal: [1.0, 0.0, 0.0],
                area: 0.0,
            };
            let bonds = (0..).zip(&self.fragments).map(bond).collect();
            Arc::new(Self::new(self.fragments.clone(), bonds))
        })
    }

    /// A fragment's bonds, ascending.
    pub(crate) fn faces_of(&self, fragment: u32) -> impl Iterator<Item = BondFace> {
        let centre = |id: u32| widen(self.fragments[id as usize]);
        self.adjacency.of(fragment).iter().map(move |edge| {
            let Bond { a, b, centroid, normal, area } = self.bonds[edge.bond as usize];
            // A normal may point either way.
            let points_to_b = wide::dot(widen(normal), wide::sub(centre(b), centre(a))) >= 0.0;
            let area = f64::from(if points_to_b == (fragment == a) { area } else { -area });
            let area = widen(normal).map(|part| part * area);
            BondFace { bond: edge.bond, area, centroid: widen(centroid) }
        })
    }

    /// Of the fragments that are `wanted`, the one whose centre is nearest a point; the lowest on a tie.
    pub(crate) fn nearest_fragment(
        &self,
        point: Vec3,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        self.centre_tree.get_or_init(|| CentreTree::new(&self.fragments)).nearest(point, wanted)
    }

    /// The sorted bonds, if the graph is large enough for a search for hits to gain by them.
    #[inline]
    pub(crate) fn by_place(&self) -> Option<&SortedBonds> {
        (self.bonds.len() > SMALL_GRAPH).then_some(&self.sorted)
    }

    #[inline]
    pub(crate) fn place_of(&self, bond: u32) -> u32 {
        self.sorted.places[bond as usize]
    }

    #[inline]
    pub(crate) fn bond_at(&self, place: u32) -> u32 {
        self.sorted.ids.as_flattened()[place as usize]
    }

    /// The fragment's island while no bond is broken.
    #[inline]
    pub(crate) fn island_of(&self, fragment: u32) -> u32 {
        self.islands.as_ref().map_or(0, |labels| labels[fragment as usize])
    }
}

impl SortedBonds {
    fn new(fragments: &[Vec3], bonds: &[Bond]) -> Self {
        let mut order: Vec<(u32, Vec3)> = (0..).zip(bonds.iter().map(|b| b.centroid)).collect();
        sort_by_place(&mut order, |&(_, centroid)| centroid);
        let sorted: Vec<Bond> = order.iter().map(|&(id, _)| bonds[id as usize]).collect();
        let ids = order
            .chunks(BLOCK)
            .map(|block| std::array::from_fn(|lane| block.get(lane).map_or(0, |&(id, _)| id)));
        let areas = sorted
            .chunks(BLOCK)
            .map(|block| std::array::from_fn(|lane| block.get(lane).map_or(1.0, |bond| bond.area)));
        let mut places = vec![0; bonds.len()];
        (0..).zip(&order).for_each(|(place, &(id, _))| places[id as usize] = place);
        let blocks = BondBlocks::new(fragments, &sorted);
        Self { blocks, ids: ids.collect(), areas: areas.collect(), places }
    }
}
