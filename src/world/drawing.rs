//! The table that a renderer draws a world from.

use super::damage::damaged_bonds;
use super::{Flight, World};
use crate::drawing::Drawing;
#[cfg(feature = "gpu")]
use crate::drawing::device::DeviceDrawing;
use crate::math::float_mode;
use crate::{ObjectId, Result};

/// The version of damage that was read while a step was dealing more, and so matches no other.
const UNKNOWN_VERSION: u64 = u64::MAX;

impl World {
    /// Brings the world's [drawing](crate::drawing) up to date, and returns it. The first call, and the
    /// first after a [`restore`](Self::restore) or a [`load`](Self::load), looks at every object, and may
    /// wait for the host's work on a step in flight. The others look only at the objects that have
    /// changed, and never wait for a step. Rubble that a GPU moves is read back.
    ///
    /// # Errors
    /// The table would take over 1 GiB, or this thread's floating-point mode is not the default.
    pub fn drawing(&mut self) -> Result<&Drawing> {
        self.publish_drawing(true)
    }

    /// [`Self::drawing`], which also copies what has changed to a game's device. Rubble that
    /// is [on that device](DeviceDrawing::sharing) stays there.
    ///
    /// # Errors
    /// As for [`Self::drawing`], or the table is larger than the device can bind.
    #[cfg(feature = "gpu")]
    pub fn draw_to_wgpu30(&mut self, device: &mut DeviceDrawing) -> Result<&Drawing> {
        let is_shared = self.engine.gpu().is_some_and(|gpu| device.shares(gpu));
        let pieces = self.rubble_buffer_wgpu30().filter(|_| is_shared).cloned();
        let drawing = self.publish_drawing(pieces.is_none())?;
        device.update(drawing, pieces)?;
        Ok(drawing)
    }

    /// Sets whether the drawing has the damage of intact bonds, as it does by default. On a GPU that
    /// needs the sums of the objects that were hit to be read back, and waits for them.
    pub fn set_cracks_drawn(&mut self, are_drawn: bool) {
        if self.drawn.has_no_cracks == are_drawn {
            self.drawn.has_no_cracks = !are_drawn;
            self.state.redraws.is_on = false;
        }
    }

    /// Reads the damage that the drawing lacks, before a step in flight takes the sums away.
    pub(super) fn draw_cracks_before_flight(&mut self) {
        let redraws = &self.state.redraws;
        let is_behind = !(redraws.is_on && redraws.damage.is_empty());
        if is_behind && self.drawn.drawing.is_some() && float_mode::require_default().is_ok() {
            // An error drops the table, and the next call of `drawing` meets it again.
            self.drawn.drawing = self.take_updated_drawing().ok();
        }
    }

    fn publish_drawing(&mut self, has_pieces: bool) -> Result<&Drawing> {
        float_mode::require_default()?;
        let mut drawing = self.take_updated_drawing()?;
        drawing.copy_pieces(if has_pieces { self.rubble()? } else { None })?;
        drawing.publish();
        Ok(self.drawn.drawing.insert(drawing))
    }

    /// All but the motion of rubble. A table that is not put back is made afresh.
    fn take_updated_drawing(&mut self) -> Result<Box<Drawing>> {
        let kept = self.drawn.drawing.take();
        let is_afresh = !std::mem::replace(&mut self.state.redraws.is_on, true) || kept.is_none();
        let mut drawing = kept.unwrap_or_default();
        self.draw_holders(&mut drawing, is_afresh)?;
        self.draw_cracks(&mut drawing).map(|()| drawing)
    }

    fn draw_holders(&mut self, drawing: &mut Drawing, is_afresh: bool) -> Result<()> {
        if is_afresh {
            for slot in 0..self.scene().objects.slot_count().max(drawing.slot_count()) {
                self.state.redraws.mark_slot(slot);
            }
        }
        self.state.redraws.objects.take(&mut self.drawn.slots);
        let (scene, slots, rubble) = (self.scene(), &self.drawn.slots, self.rubble_slots());
        drawing.shrink_objects(scene, slots)?;
        drawing.shrink_rubble(scene, rubble);
        if is_afresh {
            drawing.shrink_if_empty();
        }
        drawing.place_objects(scene, slots)?;
        rubble.map_or(Ok(()), |rubble| drawing.place_rubble(scene, rubble))
    }

    fn draw_cracks(&mut self, drawing: &mut Drawing) -> Result<()> {
        let Self { state, engine, step, flight, drawn, .. } = self;
        state.redraws.damage.take(&mut drawn.slots);
        let objects = drawn.slots.iter().filter_map(|&slot| state.scene().objects.at(slot));
        let objects = objects.map(|(key, object)| (ObjectId(key), object));
        if drawn.has_no_cracks || drawn.slots.is_empty() {
            for (id, _) in objects {
                if !drawing.shows_damage(id, 0) {
                    drawing.set_damage(id, 0, std::iter::empty())?;
                }
            }
            return Ok(());
        }
        let (mut step, is_settled) =
            (step.get(), matches!(flight, Flight::None | Flight::Committed));
        let versions = objects.map(|(id, object)| {
            let version = step.store.families().version(state.scene().family(object));
            (id, object, if is_settled { version } else { UNKNOWN_VERSION })
        });
        let stale = Vec::from_iter(
            versions.filter(|&(id, _, version)| !(is_settled && drawing.shows_damage(id, version))),
        );
        if is_settled {
            let families = stale.iter().filter_map(|(_, object, _)| state.family_and_graph(object));
            step.store.fetch(engine, families);
        }
        for (id, object, version) in stale {
            let sums = step.sums_before(state.scene().family(object));
            let damaged = damaged_bonds(state, &step.store, sums, id)?;
            drawing.set_damage(id, version, damaged.iter().map(|at| (at.bond, at.fraction)))?;
        }
        Ok(())
    }
}
