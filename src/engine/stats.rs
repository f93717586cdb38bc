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
}
