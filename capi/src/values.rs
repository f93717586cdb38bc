//! Plain values

use std::mem::MaybeUninit;

use shockfront::{GraphId, LinkId, ObjectId, Placement};

use crate::boundary::layout::word;

/// A point or a direction.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[allow(missing_docs)]
pub struct ShockVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

mirror!(ShockVec3 = [f32; 3] {});

impl From<ShockVec3> for [f32; 3] {
    fn from(ShockVec3 { x, y, z }: ShockVec3) -> Self {
        [x, y, z]
    }
}

impl From<[f32; 3]> for ShockVec3 {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self { x, y, z }
    }
}

/// A rotation. The identity has `w` of 1.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[allow(missing_docs)]
pub struct ShockQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

mirror!(ShockQuat = [f32; 4] {});

/// Where an object stands: its graph is scaled, then rotated, then translated.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ShockPlacement {
    /// The graph's origin in world space.
    pub translation: ShockVec3,
    /// Not zero. The world normalises it.
    pub rotation: ShockQuat,
    /// Above zero.
    pub scale: f32,
}

mirror!(ShockPlacement = Placement { translation, rotation, scale });

impl From<&ShockPlacement> for Placement {
    fn from(&ShockPlacement { translation, rotation, scale }: &ShockPlacement) -> Self {
        let ShockQuat { x, y, z, w } = rotation;
        Self { translation: translation.into(), rotation: [x, y, z, w], scale }
    }
}

/// An object or a piece in one world. It goes stale when that is removed. A zeroed one is the
/// world's first object, so it cannot stand for none.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockObject {
    /// A small number, good for indexing your own arrays, that is reused after a removal.
    pub index: u32,
    /// Tells those with one index apart.
    pub generation: u32,
}

/// A graph in one world. It goes stale when the graph is removed.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockGraph {
    /// A small number, good for indexing your own arrays, that is reused after a removal.
    pub index: u32,
    /// Tells those with one index apart.
    pub generation: u32,
}

/// A link in one world. It goes stale when the link snaps or is removed.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShockLink {
    /// A small number, good for indexing your own arrays, that is reused after a removal.
    pub index: u32,
    /// Tells those with one index apart.
    pub generation: u32,
}

macro_rules! handle {
    ($c:ident = $native:ident) => {
        mirror!($c = $native {});

        impl From<$c> for $native {
            fn from(id: $c) -> Self {
                Self::from_bits(u64::from(id.generation) << 32 | u64::from(id.index))
            }
        }

        impl From<$native> for $c {
            fn from(id: $native) -> Self {
                Self { index: id.to_bits() as u32, generation: (id.to_bits() >> 32) as u32 }
            }
        }
    };
}

handle!(ShockObject = ObjectId);
handle!(ShockGraph = GraphId);
handle!(ShockLink = LinkId);

/// For the checks of layout. Its index is 5, and its generation 6.
// SAFETY: a handle is two numbers, and any two make one.
pub(crate) const SAMPLE_OBJECT: ObjectId = unsafe { std::mem::transmute([5_u32, 6]) };

/// A number that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalFloat {
    /// 1 if it has a value, and 0 if not.
    pub is_set: u32,
    /// It means nothing while unset.
    pub value: MaybeUninit<f32>,
}

/// A whole number that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalUint {
    /// 1 if it has a value, and 0 if not.
    pub is_set: u32,
    /// It means nothing while unset.
    pub value: MaybeUninit<u32>,
}

/// A position or a count that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalSize {
    /// 1 if it has a value, and 0 if not.
    pub is_set: usize,
    /// It means nothing while unset.
    pub value: MaybeUninit<usize>,
}

/// An object that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalObject {
    /// 1 if it has a value, and 0 if not.
    pub is_set: u32,
    /// It means nothing while unset.
    pub value: MaybeUninit<ShockObject>,
}

/// A graph that may be unset.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShockOptionalGraph {
    /// 1 if it has a value, and 0 if not.
    pub is_set: u32,
    /// It means nothing while unset.
    pub value: MaybeUninit<ShockGraph>,
}

macro_rules! optional {
    ($c:ident = Option<$native:ty>, $sample:expr) => {
        mirror!($c = Option<$native> {});

        const _: () = {
            let (none, some): (Option<$native>, Option<$native>) = (None, Some($sample));
            assert!(word(&none, 0) == 0 && word(&some, 0) == 1);
            assert!(word(&some, std::mem::offset_of!($c, value) / 4) == 5);
        };

        impl $c {
            pub(crate) fn get(&self) -> Option<$native> {
                // SAFETY: whoever sets the flag sets the value.
                (self.is_set != 0).then(|| unsafe { self.value.assume_init() }.into())
            }
        }

        optional!($c from Option<$native>);
    };
    ($c:ident from Option<$native:ty>) => {
        impl From<Option<$native>> for $c {
            fn from(value: Option<$native>) -> Self {
                let is_set = value.is_some().into();
                let value = value.map_or(MaybeUninit::zeroed(), |set| MaybeUninit::new(set.into()));
                Self { is_set, value }
            }
        }
    };
}

optional!(ShockOptionalFloat = Option<f32>, f32::from_bits(5));
optional!(ShockOptionalUint = Option<u32>, 5);
optional!(ShockOptionalSize = Option<usize>, 5);
optional!(ShockOptionalObject = Option<ObjectId>, SAMPLE_OBJECT);
optional!(ShockOptionalGraph from Option<GraphId>);
