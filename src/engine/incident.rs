use std::fmt;

use crate::{Backend, Fault, Mismatch};

/// Something that went wrong and was put right: the frame's results were still whole and correct.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Incident {
    /// Verification caught a backend's result, and the reference's was returned in its place.
    /// A GPU that was wrong is retired.
    Mismatch {
        /// The engine's count of frames before this one.
        frame: u64,
        /// The backend that was wrong.
        backend: Backend,
        /// The first difference.
        mismatch: Mismatch,
    },
    /// A frame that was meant for the GPU ran on the CPU.
    Fallback {
        /// The engine's count of frames before this one.
        frame: u64,
        /// Why.
        fault: Fault,
    },
}

/// Incidents that the caller has yet to take.
#[derive(Debug, Default)]
pub(crate) struct Incidents(pub Vec<Incident>);

impl Incidents {
    /// A caller that never looks must not run out of memory.
    const MAX_KEPT: usize = 1024;

    pub(crate) fn record(&mut self, incident: Incident) {
        log::warn!("{incident}");
        if self.0.len() == Self::MAX_KEPT {
            self.0.remove(0);
        }
        self.0.push(incident);
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mismatch { frame, backend, mismatch } => {
                write!(f, "mismatch on the {backend} backend in frame {frame}: {mismatch}")
            }
            Self::Fallback { frame, fault } => write!(f, "frame {frame} ran on the CPU: {fault}"),
        }
    }
}
