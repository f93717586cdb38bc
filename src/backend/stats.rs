use std::time::Duration;

/// What one frame cost on the GPU. A step's damage, hits on fragments and solves all count.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct DeviceStats {
    /// Bytes sent to the device, including any graph's first upload.
    pub bytes_uploaded: u64,
    /// Bytes brought back. A step also counts the sums of damage read since the step before.
    pub bytes_read_back: u64,
    /// Bytes in the engine's device buffers.
    pub bytes_held: u64,
    /// Compute dispatches.
    pub dispatches: usize,
    /// Submissions to the device's queue: one in a steady frame that is one batch. A step's hits on
    /// fragments and its solves have their own, which are all made before it waits.
    pub submissions: usize,
    /// How many batches the device's limits split the frame into.
    pub batches: usize,
    /// Batches run again because their hits overflowed, a spread needed longer, or bonds had to be
    /// redone for the first time in a while.
    pub reruns: usize,
    /// Bonds whose numbers were too extreme for the fenced arithmetic, and were redone in integers.
    pub redone_bonds: usize,
    /// Buffers and bind groups created: none in a steady frame.
    pub resources_created: usize,
    /// Each stage's name and time on the device. Empty unless timestamps were asked for and exist.
    pub stage_times: Vec<(&'static str, Duration)>,
}

impl DeviceStats {
    /// Adds the figures of another part of the same frame.
    pub(crate) fn add(&mut self, other: &Self) {
        self.bytes_uploaded += other.bytes_uploaded;
        self.bytes_read_back += other.bytes_read_back;
        self.bytes_held = self.bytes_held.max(other.bytes_held);
        self.dispatches += other.dispatches;
        self.submissions += other.submissions;
        self.batches += other.batches;
        self.reruns += other.reruns;
        self.redone_bonds += other.redone_bonds;
        self.resources_created += other.resources_created;
        for &(stage, time) in &other.stage_times {
            match self.stage_times.iter_mut().find(|(known, _)| *known == stage) {
                Some((_, total)) => *total += time,
                None => self.stage_times.push((stage, time)),
            }
        }
    }
}
