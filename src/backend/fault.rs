/// Why the GPU could not finish a frame. All but [`TooLarge`](Self::TooLarge) and
/// [`WouldBlock`](Self::WouldBlock) retire it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The device was lost or destroyed.
    #[error("the device was lost")]
    DeviceLost,
    /// The device could not allocate a buffer.
    #[error("the device is out of memory")]
    OutOfMemory,
    /// The device did not answer within the time limit.
    #[error("the device did not answer in time")]
    TimedOut,
    /// A single graph, one query on it, or the solids in one query's way do not fit the device's
    /// limits.
    #[error("a graph is too large for the device")]
    TooLarge,
    /// Verification caught a wrong result in another frame.
    #[error("the device gave a wrong result")]
    WrongResult,
    /// wgpu or the driver reported an error, or the device's output made no sense.
    #[error("the driver failed: {0}")]
    Driver(String),
    /// The device reported work as done that it had not run.
    #[error("the device skipped its work")]
    Skipped,
    /// A call would have had to wait for the device, which a browser does not allow.
    #[error("a browser cannot wait for a GPU")]
    WouldBlock,
}
