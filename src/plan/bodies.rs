//! Finds the objects whose solids or fragments are near a query or a ray.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::reach;
use crate::cover::{
    Cover, Crossing, Line, NearSolid, Occluder, is_spent_before, origin_of, trace_shot, unburied,
    units_per_length,
};
use crate::limits::require_within;
use crate::math::bounds::{Aabb, Bound};
use crate::math::tree::{Descent, Probe};
use crate::math::vector::Vec3;
use crate::scene::Object;
use crate::{ObjectId, Query, Ray, RayHit, Region, Result, Scene};

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(crate) struct BodySearch {
    descent: Descent,
    probes: Vec<Probe>,
    slots: Vec<u32>,
    occluders: Vec<Occluder>,
    crossings: Vec<Crossing>,
}

impl BodySearch {
    /// What shields a valid batch, with its shots traced. `None` if no query has a penetration.
    pub(crate) fn cover(
        &mut self,
        simd: Level,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<Option<Arc<Cover>>> {
        if queries.iter().all(|query| query.penetration.is_none()) {
            return Ok(None);
        }
        let (mut cover, mut found) = (Cover::default(), 0);
        for (number, query) in (0..).zip(queries) {
            if let Some(penetration) = query.penetration {
                self.find_occluders(simd, scene, &query.region, query.layers);
                found += self.occluders.len();
                require_within("pairs", found, scene.limits().pairs)
                    .inspect_err(|_| self.occluders.clear())?;
                if let Region::Shot { a, b } = query.region {
                    let (line, units) = (Line::new(a, b), units_per_length(penetration));
                    self.crossings.clear();
                    self.occluders
                        .sort_unstable_by_key(|occluder| occluder.squared_distance().to_bits());
                    for occluder in self.occluders.drain(..) {
                        if is_spent_before(&self.crossings, line.share_before(&occluder)) {
                            break;
                        }
                        line.cross(simd, &occluder, units, &mut self.crossings);
                    }
                    let (crossings, shot_hits) = (&mut self.crossings, &mut cover.shot_hits);
                    cover.paths.push(trace_shot(
                        scene,
                        (number, query),
                        &line,
                        crossings,
                        shot_hits,
                    ));
                    require_within("hits", cover.shot_hits.len(), scene.limits().hits)?;
                }
            }
            cover.push(self.occluders.drain(..));
        }
        Ok(Some(Arc::new(cover)))
    }

    /// What shields one valid blast, as query 0.
    pub(crate) fn cover_of(&mut self, simd: Level, scene: &Scene, blast: &Query) -> Cover {
        self.find_occluders(simd, scene, &blast.region, blast.layers);
        let mut cover = Cover::default();
        cover.push(self.occluders.drain(..));
        cover
    }

    /// A valid query, [moved](unburied) if it starts just inside solids.
    pub(crate) fn unburied(&mut self, simd: Level, scene: &Scene, query: &Query) -> Query {
        unburied(query, |center: Vec3, radius| {
            let (ball, mut solids) = (Query::radial(center, radius, radius).region, Vec::new());
            self.find_occluders(simd, scene, &ball, query.layers);
            for occluder in self.occluders.drain(..) {
                let Ok(placement) = scene.placement(occluder.id) else { continue };
                let ends = Aabb::point([0.0; 3]).grown(1.001 * radius / placement.scale);
                dispatch!(simd, simd => occluder.search(simd, &ends, |hull| {
                    solids.extend(NearSolid::new(scene, &occluder, hull, radius));
                }));
            }
            solids
        })
    }

    /// The first solid along a valid ray.
    pub(crate) fn cast(&mut self, simd: Level, scene: &Scene, ray: &Ray) -> Option<RayHit> {
        self.find_occluders(simd, scene, &Region::Shot { a: ray.a, b: ray.b }, ray.layers);
        self.occluders.retain(|occluder| Some(occluder.id) != ray.except);
        self.occluders.sort_unstable_by_key(|occluder| occluder.squared_distance().to_bits());
        let (line, mut first) = (Line::new(ray.a, ray.b), None::<Crossing>);
        for occluder in self.occluders.drain(..) {
            if first.is_some_and(|first| first.enter < line.share_before(&occluder)) {
                break;
            }
            self.crossings.clear();
            line.cross(simd, &occluder, 0.0, &mut self.crossings);
            first = self.crossings.iter().copied().chain(first).min_by_key(Crossing::key);
        }
        line.hit(scene, &first?, first?.enter)
    }

    /// The objects on these layers that one of the bounds touches, ascending.
    pub(super) fn near<'a>(
        &'a mut self,
        (simd, scene): (Level, &'a Scene),
        bounds: impl Iterator<Item = Bound>,
        layers: u32,
    ) -> impl Iterator<Item = (ObjectId, &'a Object)> {
        let Self { descent, probes, slots, .. } = self;
        probes.clear();
        probes.extend(bounds.map(|bound| Probe { bound, layers }));
        slots.clear();
        scene.body_tree().tree.search(simd, probes, descent, |_, slot| slots.push(slot));
        slots.sort_unstable();
        slots.dedup();
        slots
            .iter()
            .filter_map(|&slot| scene.objects.at(slot))
            .map(|(key, object)| (ObjectId(key), object))
    }

    fn find_occluders(&mut self, simd: Level, scene: &Scene, region: &Region, layers: u32) {
        let (mut occluders, origin) = (std::mem::take(&mut self.occluders), origin_of(region));
        let near = self.near((simd, scene), reach::line_bounds(region), layers);
        occluders.extend(near.filter_map(|(id, object)| Occluder::new(scene, id, object, origin?)));
        self.occluders = occluders;
    }
}
