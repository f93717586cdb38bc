use std::fmt;

use crate::arena::Key;

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $noun:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[repr(transparent)]
        pub struct $name(pub(crate) Key);

        impl $name {
            /// A small number, counted from 0 in the order of adding, that is reused after a removal.
            pub fn index(self) -> usize {
                self.0.index as usize
            }

            /// The whole handle as one number, for a network message or a physics body's user data.
            pub fn to_bits(self) -> u64 {
                u64::from(self.0.generation) << 32 | u64::from(self.0.index)
            }

            /// The inverse of [`Self::to_bits`].
            pub fn from_bits(bits: u64) -> Self {
                Self(Key { index: bits as u32, generation: (bits >> 32) as u32 })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} {}", $noun, self.0.index)
            }
        }
    };
}

handle! {
    /// A graph in a scene. It goes stale when the graph is removed.
    GraphId, "graph"
}

handle! {
    /// An object in a scene. It goes stale when the object is removed. Hits follow its order.
    ObjectId, "object"
}

handle! {
    /// A link in a world. It goes stale when the link snaps or is removed.
    LinkId, "link"
}

/// An object that the caller added, and all the pieces that came off it. No two of them have a
/// bond in common, so they share one list of sums.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct FamilyId(pub u32);

impl FamilyId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl ObjectId {
    /// A handle that no scene has.
    pub(crate) const NONE: Self = Self(Key { index: u32::MAX, generation: u32::MAX });
}
