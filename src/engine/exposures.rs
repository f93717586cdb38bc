//! How much of each blast reaches each hitbox. A pair is one block of lines, so they are traced on the
//! host whatever the backend.

use super::Engine;
use crate::backend::reference::{self, Skipping};
use crate::limits::require_within;
use crate::plan::{BodySearch, validate};
use crate::{Backend, Error, Exposure, Hitbox, Incident, Mismatch, Query, Result, Scene};

#[derive(Debug, Default)]
pub(super) struct Exposures {
    search: BodySearch,
    found: Vec<Exposure>,
    batches: u64,
}

impl Engine {
    /// How much of each blast reaches each hitbox, in ascending (query, hitbox) order. A pair that is
    /// out of reach, wholly shielded or below the query's `above` is left out.
    ///
    /// The severity is the falloff at the hitbox's nearest point, times the mean of what cover leaves
    /// over the side that faces the blast. A query that names an object reaches no hitbox.
    ///
    /// ```
    /// use shockfront::{Backend, Engine, Hitbox, Query, Scene};
    ///
    /// let (scene, mut engine) = (Scene::new(), Engine::new(Backend::Cpu)?);
    /// let grenade = Query::radial([0.0; 3], 1.0, 5.0).with_penetration(0.15);
    /// let found = engine.exposures(&scene, &[grenade], &[Hitbox::sphere([3.5, 0.0, 0.0], 0.5)])?;
    /// assert_eq!(found[0].severity, 0.5);
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    ///
    /// # Errors
    /// A query is not valid, or is not radial, directional or a capsule. A hitbox has a number that is
    /// not finite, or a negative radius. Queries times hitboxes is over the scene's limit on pairs.
    pub fn exposures(
        &mut self,
        scene: &Scene,
        blasts: &[Query],
        hitboxes: &[Hitbox],
    ) -> Result<&[Exposure]> {
        require_within("pairs", blasts.len().saturating_mul(hitboxes.len()), scene.limits().pairs)?;
        validate(scene, blasts)?;
        if let Some(index) = blasts.iter().position(|it| it.region.axis_and_falloff().is_none()) {
            let cause = "only a radial, directional or capsule query reaches a hitbox";
            return Err(Error::invalid(format!("query {index}"), cause));
        }
        for (index, hitbox) in hitboxes.iter().enumerate() {
            hitbox.validate().map_err(|error| error.within(format!("hitbox {index}")))?;
        }
        let is_checked = self.is_turn_to_check(self.exposures.batches);
        let Exposures { search, found, batches } = &mut self.exposures;
        *batches += 1;
        if self.config.backend == Backend::Reference {
            *found = reference::exposures(scene, blasts, hitboxes, Skipping::No);
            return Ok(found);
        }
        self.cpu.exposures(search, scene, (blasts, hitboxes), found);
        if is_checked {
            let expected = reference::exposures(scene, blasts, hitboxes, Skipping::Yes);
            if let Some(mismatch) = Mismatch::of_exposures(&expected, found) {
                let (frame, backend) = (self.frames, Backend::Cpu);
                self.offload.reject(Incident::Mismatch { frame, backend, mismatch });
                *found = expected;
            }
        }
        Ok(found)
    }
}
