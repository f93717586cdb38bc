use std::fmt;

use crate::{Backend, Mismatch};

/// Something that went wrong and was put right: the frame's results were still whole and correct.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Incident {
    /// Verification caught a backend's result, and the reference's was returned in its place.
    Mismatch {
        /// The engine's count of frames before this one.
        frame: u64,
        /// The backend that was wrong.
        backend: Backend,
        /// The first difference.
        mismatch: Mismatch,
    },
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mismatch { frame, backend, mismatch } => {
                write!(f, "mismatch on the {backend} backend in frame {frame}: {mismatch}")
            }
        }
    }
}
