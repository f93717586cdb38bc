//! A graph's solids as planes. Each solid's are worked out when a line first comes near it.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use super::Solid;
use super::joints::Joints;
use super::planes::{RoundedPlane, blunt, thinness};
use super::shapes::{FaceId, KnownShapes, Shapes};
use super::tree::SolidTree;
use crate::geometry::Face;
use crate::math::stamp::next_stamp;
use crate::threads::lock;

/// A graph forgets its solids' own shapes, of a few kilobytes each, once it has this many.
const MAX_KNOWN_SHAPES: usize = 4096;

/// Planes by component: the points `p` with `dot(normal, p) + offset <= 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C, align(32))]
pub(crate) struct EightPlanes {
    pub normals: [[f32; 8]; 3],
    pub offsets: [f32; 8],
    /// 0 where the solids on both sides have exactly this plane. Otherwise 1: the plane is moved
    /// out past any rounding, so that whatever touches it leaves no gap.
    pub widened: [f32; 8],
}

/// The planes of one solid.
#[derive(Debug, PartialEq)]
pub(crate) struct HullPlanes {
    /// The lanes past `count` cut nothing off.
    pub eights: Box<[EightPlanes]>,
    pub count: u32,
    /// The share by which the solid gets thicker, where it is thinnest, for each unit of widening.
    pub thinness: f32,
}

/// One solid.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hull {
    pub fragment: u32,
    /// Its position among the graph's solids as given.
    pub solid: u32,
    /// Its place in the tree.
    place: u32,
}

/// A hull and its planes, side by side so that a search brings both into the cache.
struct Slot {
    hull: Hull,
    planes: OnceLock<HullPlanes>,
}

/// What the solids that have their planes leave for their neighbours.
#[derive(Default)]
struct Progress {
    shapes: KnownShapes,
    joint_planes: HashMap<FaceId, RoundedPlane>,
    prepared: usize,
}

pub(crate) struct Hulls {
    /// Unique in this process: the key of the copy on a device.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamp: u64,
    pub tree: SolidTree,
    /// By place.
    slots: Vec<Slot>,
    /// Fragment `f` has the places `by_fragment[starts[f]..starts[f + 1]]`.
    starts: Vec<u32>,
    by_fragment: Vec<u32>,
    given: Arc<[Solid]>,
    progress: Mutex<Progress>,
}

impl Hulls {
    pub(super) fn new(given: Arc<[Solid]>, fragments: usize) -> Self {
        let tree = SolidTree::new(&given);
        let slot = |(place, &solid): (u32, &u32)| Slot {
            hull: Hull { fragment: given[solid as usize].fragment, solid, place },
            planes: OnceLock::new(),
        };
        let slots = Vec::from_iter((0..).zip(&tree.solids).map(slot));
        // A counting sort: each entry goes from the end of a fragment's places down to their start.
        let (mut starts, mut by_fragment) = (vec![0; fragments + 1], vec![0; slots.len()]);
        slots.iter().for_each(|slot| starts[slot.hull.fragment as usize] += 1);
        (1..=fragments).for_each(|fragment| starts[fragment] += starts[fragment - 1]);
        for Slot { hull, .. } in slots.iter().rev() {
            starts[hull.fragment as usize] -= 1;
            by_fragment[starts[hull.fragment as usize] as usize] = hull.place;
        }
        let progress = Mutex::default();
        Self { stamp: next_stamp(), tree, slots, starts, by_fragment, given, progress }
    }

    /// By place.
    pub(crate) fn all(&self) -> impl ExactSizeIterator<Item = &Hull> {
        self.slots.iter().map(|slot| &slot.hull)
    }

    #[inline]
    pub(crate) fn at(&self, place: u32) -> &Hull {
        &self.slots[place as usize].hull
    }

    /// The places of a fragment's solids.
    #[inline]
    pub(crate) fn of_fragment(&self, fragment: u32) -> &[u32] {
        let (start, end) = (self.starts[fragment as usize], self.starts[fragment as usize + 1]);
        &self.by_fragment[start as usize..end as usize]
    }

    #[inline]
    pub(crate) fn planes(&self, hull: &Hull) -> &HullPlanes {
        self.slots[hull.place as usize].planes.get_or_init(|| self.prepare(hull.solid))
    }

    /// How many solids have their planes.
    #[cfg(test)]
    pub(crate) fn prepared(&self) -> usize {
        lock(&self.progress).prepared
    }

    #[cold]
    fn prepare(&self, solid: u32) -> HullPlanes {
        let progress = &mut *lock(&self.progress);
        let shapes = Shapes::new(&self.given, &self.tree, &mut progress.shapes);
        let mut joints = Joints { shapes, planes: &mut progress.joint_planes };
        let shape = joints.shapes.get(solid);
        let (mut hull, mut is_shared) = (shape.hull.clone(), vec![false; shape.hull.faces.len()]);
        for (at, (face, is_shared)) in hull.faces.iter_mut().zip(&mut is_shared).enumerate() {
            (face.plane, *is_shared) = joints.plane((solid, at));
        }
        let prepared = progress.prepared + 1;
        if prepared == self.slots.len() || progress.shapes.shapes.len() >= MAX_KNOWN_SHAPES {
            *progress = Progress::default();
        }
        progress.prepared = prepared;

        let thinness = thinness(&hull, &is_shared);
        blunt(&mut hull, shape.bounds);
        let mut is_shared = is_shared.chunks(8);
        let pack = |faces| EightPlanes::new(faces, is_shared.next().unwrap_or_default());
        let eights = hull.faces.chunks(8).map(pack).collect();
        HullPlanes { eights, count: hull.faces.len() as u32, thinness }
    }
}

impl fmt::Debug for Hulls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hulls").field("solids", &self.slots.len()).finish_non_exhaustive()
    }
}

impl EightPlanes {
    /// Faces past the end of `is_shared` are not shared.
    fn new(faces: &[Face<RoundedPlane>], is_shared: &[bool]) -> Self {
        let mut new = Self { normals: [[0.0; 8]; 3], offsets: [-1.0; 8], widened: [0.0; 8] };
        for (lane, Face { plane, .. }) in faces.iter().enumerate() {
            (0..3).for_each(|axis| new.normals[axis][lane] = plane.normal[axis]);
            new.offsets[lane] = plane.offset;
            new.widened[lane] = f32::from(is_shared.get(lane) != Some(&true));
        }
        new
    }

    #[inline]
    pub(crate) fn normal(&self, lane: usize) -> [f32; 3] {
        [self.normals[0][lane], self.normals[1][lane], self.normals[2][lane]]
    }
}

impl HullPlanes {
    /// Each plane's group of eight, and its lane there.
    pub(crate) fn lanes(&self) -> impl Iterator<Item = (&EightPlanes, usize)> {
        (0..self.count as usize).map(|at| (&self.eights[at / 8], at % 8))
    }
}
