//! Hits that stay on a device shared with the game.

use crate::backend::gpu::wgpu30::{DeviceHits, device_hits};
use crate::{Engine, Query, Result, Scene, Ticket};

impl Engine {
    /// Like [`submit`](Self::submit), but leaves the hits on the device for the caller's passes.
    ///
    /// Work submitted to the same queue while the ticket is held sees the complete hits. They are
    /// read back only if the ticket is polled or waited for. There are no buffers if the frame is
    /// not on the GPU, but [`wait`](Self::wait) still has its hits.
    ///
    /// It waits for the device only if a spread is on a graph of over about 4,000 fragments.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn submit_to_wgpu30(
        &mut self,
        scene: &Scene,
        queries: &[Query],
    ) -> Result<(Ticket, Option<Vec<DeviceHits>>)> {
        let (ticket, on_device) = self.submit_resident(scene, queries)?;
        Ok((ticket, on_device.map(|(job, flight)| device_hits(job, flight))))
    }
}
