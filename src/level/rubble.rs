//! The generated level of blocks that burst in the air.

use super::{Frame, Level, LevelGraph, LevelObject, district};
use crate::author::Fracture;
use crate::math::random::Random;
use crate::{Budget, Graph, Material, Placement, Query, Result, RubbleSettings, Solid};

/// Of each block. One more fragment stays behind as the object.
const PIECES_PER_BLOCK: usize = 200;
/// Metres between neighbours.
const PITCH: f32 = 3.0;
/// The first pieces come to rest after about this many.
const FRAMES: usize = 90;

/// About so many pieces leave their blocks in the first frame, and fall on a slab.
pub(crate) fn generate(pieces: usize, seed: u64) -> Result<Level> {
    let (blocks, random) = (pieces.div_ceil(PIECES_PER_BLOCK), &mut Random::new(seed));
    let block = Fracture::cuboid([0.8, 0.6, 0.8]).with_pieces(PIECES_PER_BLOCK + 1);
    let side = blocks.saturating_sub(1).isqrt() + 1;
    let half = side as f32 * PITCH / 2.0;
    let slab =
        Solid::cuboid(0, [-half - 50.0, -1.0, -half - 50.0], [half + 50.0, 0.0, half + 50.0]);
    let graphs = vec![
        LevelGraph::new("block", block.with_seed(seed).build()?.graph().clone()),
        LevelGraph::new("ground", Graph::new([[0.0, -0.5, 0.0]], [])?.with_solids([slab])?),
    ];
    let along = |cell: usize| (cell as f32 + 0.5) * PITCH - half;
    let block = |index: usize| {
        let spot = [along(index % side), random.between(2.0, 9.0), along(index / side)];
        let placement = Placement::at(spot).with_rotation(district::random_yaw(random));
        Ok(LevelObject::new(0, placement.validated()?))
    };
    let mut objects = (0..blocks).map(block).collect::<Result<Vec<_>>>()?;
    objects.push(LevelObject::new(1, Placement::IDENTITY));
    let mut frames = vec![Frame::default(); FRAMES];
    let reach = 2.0 * half + 20.0;
    frames[0].queries.push(Query::radial([0.0; 3], reach, reach).with_damage(1e9));
    let capacity = (blocks * PIECES_PER_BLOCK) as u32;
    Ok(Level {
        graphs,
        objects,
        frames,
        material: Material::CONCRETE,
        budget: Budget::default().with_min_fragments(2),
        rubble: Some(RubbleSettings::default().with_capacity(capacity).with_burst(4.0)),
        seed,
        ..Level::default()
    })
}
