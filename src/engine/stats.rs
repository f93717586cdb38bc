use crate::{Backend, DeviceStats};

/// How the last finished frame was run.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// [`Backend::Gpu`] if any of the work was done there, or else the backend that did it. It is
    /// [`Backend::Auto`] only before the first frame.
    pub backend: Backend,
    /// The (query, object) pairs that the broadphase found; 0 on the reference, which has none. A step whose
    /// blasts crowd the scene finds them by a coarse grid, and so has more.
    pub pairs: usize,
    /// Present if any of the frame ran on the GPU.
    pub device: Option<DeviceStats>,
    /// The structures whose solves it iterated. Copies that share a solution count once.
    pub solves: usize,
    /// How many of those the GPU answered.
    pub solves_on_device: usize,
    /// The work of those and of any that it only set up, in the unit of their [budget](crate::StressSettings::budget).
    pub solver_work: u64,
}

impl FrameStats {
    /// A frame that has not used a device so far.
    pub(super) fn new(is_reference: bool, pairs: usize) -> Self {
        let backend = if is_reference { Backend::Reference } else { Backend::Cpu };
        Self { backend, pairs, ..Self::default() }
    }

    /// Counts a part of the frame that a device answered, unless nothing had to be sent for it.
    pub(super) fn add_device(&mut self, part: Option<&DeviceStats>) {
        if let Some(part) = part.filter(|part| part.submissions > 0) {
            self.backend = Backend::Gpu;
            self.device.get_or_insert_default().add(part);
        }
    }
}
