use super::Bond;
use crate::math::bounds::{Aabb, EightBoxes};
use crate::math::vector::Vec3;

/// Bonds in a block: one bit each in a 32-bit mask.
pub(crate) const BLOCK: usize = 32;

/// One vector for each lane of a block, as `[axis][lane]`. Unused lanes hold NaN, which never hits.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct VectorBlock(pub [[f32; BLOCK]; 3]);

impl VectorBlock {
    pub(super) fn pack<T>(items: &[T], vector: impl Fn(&T) -> Vec3) -> Vec<Self> {
        let pack_one = |chunk: &[T]| {
            let mut block = [[f32::NAN; BLOCK]; 3];
            for (lane, item) in chunk.iter().enumerate() {
                [block[0][lane], block[1][lane], block[2][lane]] = vector(item);
            }
            Self(block)
        };
        items.chunks(BLOCK).map(pack_one).collect()
    }
}

/// Bonds in blocks of 32. Block `i` has its boxes in lane `i % 8` of entry `i / 8`.
#[derive(Debug)]
pub(crate) struct BondBlocks {
    pub centroids: Vec<VectorBlock>,
    pub normals: Vec<VectorBlock>,
    /// The centres of fragments `a` and `b`: the segment that a blade must cross.
    pub ends: [Vec<VectorBlock>; 2],
    pub centroid_boxes: Vec<EightBoxes>,
    pub segment_boxes: Vec<EightBoxes>,
}

impl BondBlocks {
    pub(super) fn new(fragments: &[Vec3], bonds: &[Bond]) -> Self {
        let ends = |bond: &Bond| [fragments[bond.a as usize], fragments[bond.b as usize]];
        Self {
            centroids: VectorBlock::pack(bonds, |bond| bond.centroid),
            normals: VectorBlock::pack(bonds, |bond| bond.normal),
            ends: [0, 1].map(|end| VectorBlock::pack(bonds, |bond| ends(bond)[end])),
            centroid_boxes: block_boxes(bonds, |bond| [bond.centroid]),
            segment_boxes: block_boxes(bonds, ends),
        }
    }

    /// The number of blocks.
    pub(crate) fn len(&self) -> usize {
        self.centroids.len()
    }
}

fn block_boxes<const N: usize>(
    bonds: &[Bond],
    points: impl Fn(&Bond) -> [Vec3; N],
) -> Vec<EightBoxes> {
    let mut boxes = vec![EightBoxes::EMPTY; bonds.len().div_ceil(8 * BLOCK)];
    for (index, block) in bonds.chunks(BLOCK).enumerate() {
        boxes[index / 8].set(index % 8, Aabb::around(block.iter().flat_map(&points)));
    }
    boxes
}
