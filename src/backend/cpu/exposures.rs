//! Traces the lines from blasts to hitboxes, a block for each pair.

use super::Cpu;
use super::cover::{LineBlock, Tracer};
use crate::cover::{Cover, HitboxView, mean_left, units_per_length};
use crate::plan::BodySearch;
use crate::{Exposure, Hitbox, Query, Scene};

impl Cpu {
    /// Replaces `found` with what reaches the hitboxes. Both lists must be valid.
    pub(crate) fn exposures(
        &self,
        search: &mut BodySearch,
        scene: &Scene,
        (blasts, hitboxes): (&[Query], &[Hitbox]),
        found: &mut Vec<Exposure>,
    ) {
        let (simd, mut tracer) = (self.simd.level, Tracer::default());
        found.clear();
        for (query, blast) in blasts.iter().enumerate().filter(|(_, it)| it.object.is_none()) {
            let (blast, mut cover) = (search.unburied(simd, scene, blast), None::<Cover>);
            for (hitbox, shape) in hitboxes.iter().enumerate() {
                let Some(HitboxView { mut severity, lines }) = HitboxView::new(&blast, shape)
                else {
                    continue;
                };
                if let Some(penetration) = blast.penetration
                    && let Some(occluders) = cover
                        .get_or_insert_with(|| search.cover_of(simd, scene, &blast))
                        .occluders(0)
                {
                    let mut block = LineBlock::default();
                    lines.iter().for_each(|&line| block.push(line, 0));
                    let depths =
                        tracer.depths(simd, occluders, units_per_length(penetration), &block, None);
                    severity *= mean_left(depths[..lines.len()].iter().sum(), lines.len() as u32);
                }
                found.extend(blast.is_hit(severity).then_some(Exposure {
                    query,
                    hitbox,
                    severity,
                }));
            }
        }
    }
}
