//! Batches of ray casts. A ray is one short search, so they run on the host whatever the backend.

use super::Engine;
use crate::backend::reference::{self, Skipping};
use crate::limits::require_within;
use crate::math::float_mode;
use crate::plan::BodySearch;
use crate::{Backend, Incident, Mismatch, Ray, RayHit, Result, Scene};

/// Waking a thread takes about as long as this many.
const RAYS_PER_TASK: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Rays {
    /// One for each thread.
    searches: Vec<BodySearch>,
    hits: Vec<Option<RayHit>>,
    batches: u64,
}

impl Engine {
    /// The first solid along each ray, or `None` where it meets none. A ray that starts inside a
    /// solid meets it at once.
    ///
    /// ```
    /// use shockfront::{Backend, Engine, Graph, Placement, Ray, Scene, Solid};
    ///
    /// let block = Graph::new([[0.0; 3]], [])?.with_solids([Solid::cuboid(0, [-1.0; 3], [1.0; 3])])?;
    /// let mut scene = Scene::new();
    /// let block = scene.add_graph(block)?;
    /// let object = scene.add_object(block, Placement::at([5.0, 0.0, 0.0]))?;
    ///
    /// let mut engine = Engine::new(Backend::Cpu)?;
    /// let hit = engine.cast_rays(&scene, &[Ray::new([0.0; 3], [9.0, 0.0, 0.0])])?[0].unwrap();
    /// assert_eq!((hit.object, hit.normal), (object, [-1.0, 0.0, 0.0]));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// A number is not finite, or there are more rays than the scene's limit on queries.
    pub fn cast_rays(&mut self, scene: &Scene, rays: &[Ray]) -> Result<&[Option<RayHit>]> {
        float_mode::require_default()?;
        require_within("queries", rays.len(), scene.limits().queries)?;
        for (index, ray) in rays.iter().enumerate() {
            ray.validate().map_err(|error| error.within(format!("ray {index}")))?;
        }
        let is_checked = self.is_turn_to_check(self.rays.batches);
        let (Rays { searches, hits, batches }, simd) = (&mut self.rays, self.cpu.simd.level);
        *batches += 1;
        hits.clear();
        if self.config.backend == Backend::Reference {
            hits.extend(rays.iter().map(|ray| reference::cast(scene, ray, Skipping::No)));
            return Ok(hits);
        }
        hits.resize(rays.len(), None);
        searches.resize_with(self.cpu.threads.count(), BodySearch::default);
        let tasks = rays.chunks(RAYS_PER_TASK).zip(hits.chunks_mut(RAYS_PER_TASK));
        self.cpu.threads.share_all(
            searches.iter_mut().take(tasks.len().max(1)),
            tasks,
            |search, (rays, hits)| {
                rays.iter().zip(hits).for_each(|(ray, hit)| *hit = search.cast(simd, scene, ray));
            },
        );
        if is_checked {
            let mut first = None;
            for (index, (ray, hit)) in rays.iter().zip(hits.iter_mut()).enumerate() {
                let actual = std::mem::replace(hit, reference::cast(scene, ray, Skipping::Yes));
                first = first.or(Mismatch::of_ray(index, *hit, actual));
            }
            if let Some(mismatch) = first {
                self.offload.reject(Incident::Mismatch {
                    frame: self.frames,
                    backend: Backend::Cpu,
                    mismatch,
                });
            }
        }
        Ok(hits)
    }
}
