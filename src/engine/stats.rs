use crate::{Backend, DeviceStats};

/// How the last finished frame was run.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The backend that did the work. It is [`Backend::Auto`] only before the first frame.
    pub backend: Backend,
    /// The (query, object) pairs that the broadphase found; 0 on the reference, which has none.
    pub pairs: usize,
    /// Present if the frame ran on the GPU.
    pub device: Option<DeviceStats>,
    /// The structures that it worked on the stress of. Copies that share a solution count once.
    pub solves: usize,
    /// How many of those the GPU answered.
    pub solves_on_device: usize,
    /// The work of those solves, in the unit of their [budget](crate::StressSettings::budget).
    pub solver_work: u64,
}

impl FrameStats {
    pub(super) fn new(backend: Backend, pairs: usize, device: Option<DeviceStats>) -> Self {
        Self { backend, pairs, device, solves: 0, solves_on_device: 0, solver_work: 0 }
    }
}
