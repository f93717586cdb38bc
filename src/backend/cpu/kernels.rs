//! Each region's severity for eight bonds at a time.

use fearless_simd::{f32x8, mask32x8, prelude::*};

use super::lanes::{GROUPS, Lanes};
use crate::graph::{BondBlocks, VectorBlock};
use crate::math::bounds::{Aabb, EightBoxes};
use crate::math::vector::{self, Vec3};
use crate::{Falloff, Region};

/// A graph's blocks, copied out of their `Vec`s: the compiler reloads those after every store.
#[derive(Clone, Copy)]
pub(super) struct Blocks<'a> {
    centroids: &'a [VectorBlock],
    normals: &'a [VectorBlock],
    ends: [&'a [VectorBlock]; 2],
}

impl<'a> From<&'a BondBlocks> for Blocks<'a> {
    #[inline(always)]
    fn from(BondBlocks { centroids, normals, ends: [from, to], .. }: &'a BondBlocks) -> Self {
        let count = centroids.len();
        Self { centroids, normals: &normals[..count], ends: [&from[..count], &to[..count]] }
    }
}

/// Eight lanes of one block.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub blocks: Blocks<'a>,
    pub block: usize,
    pub group: usize,
}

impl Group<'_> {
    #[inline(always)]
    fn centroids<S: Simd>(self, simd: S) -> Lanes<S> {
        Lanes::load(simd, &self.blocks.centroids[self.block], self.group)
    }

    #[inline(always)]
    fn end<S: Simd>(self, simd: S, end: usize) -> Lanes<S> {
        Lanes::load(simd, &self.blocks.ends[end][self.block], self.group)
    }
}

/// A region split into a cheap half and a costly half, so that a block can stop after the first.
pub(super) trait Kernel<S: Simd> {
    /// Hits from spatially sorted blocks must be put back in id order. That pays while no more than
    /// this many blocks in eight are left to test: more for thin regions, which hit little of a
    /// block.
    const SORTED_EIGHTHS: usize = 2;

    /// The boxes that the query's bound must touch.
    #[inline(always)]
    fn boxes(blocks: &BondBlocks) -> &[EightBoxes] {
        &blocks.centroid_boxes
    }

    /// A squared distance. No lane beyond the bound's radius is a hit.
    fn squared_distance(&self, simd: S, bonds: Group) -> f32x8<S>;

    /// A block's squared distances, unless all are beyond the radius.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn near(
        &self,
        simd: S,
        blocks: Blocks,
        block: usize,
        radius_squared: f32x8<S>,
    ) -> Option<[f32x8<S>; GROUPS]> {
        let (mut squared, mut near) = ([radius_squared; GROUPS], mask32x8::splat(simd, false));
        for (group, squared) in squared.iter_mut().enumerate() {
            *squared = self.squared_distance(simd, Group { blocks, block, group });
            near |= squared.simd_le(radius_squared);
        }
        near.any_true().then_some(squared)
    }

    /// The severity, which is exact wherever it is above zero.
    fn severity(&self, simd: S, bonds: Group, squared_distance: f32x8<S>) -> f32x8<S>;
}

/// What is done with a region: its hits are listed, or its damage is dealt.
pub(super) trait Pass<S: Simd> {
    type Output;

    fn sweep<K: Kernel<S>>(self, simd: S, kernel: K) -> Self::Output;

    fn spread(self, simd: S, walk: Walk) -> Self::Output;

    /// For a shot, whose hits follow from solids and not from bonds.
    fn nothing(self) -> Self::Output;
}

/// The fields of [`Region::Spread`].
#[derive(Clone, Copy)]
pub(super) struct Walk {
    pub point: Vec3,
    pub falloff: Falloff,
    pub stop_at_broken: bool,
}

/// Runs `pass` with the region's kernel.
#[inline(always)]
pub(super) fn with_kernel<S: Simd, P: Pass<S>>(simd: S, region: &Region, pass: P) -> P::Output {
    match *region {
        Region::Capsule { a, b, falloff } if !is_point(a, b) => {
            sweep(simd, Capsule::new(simd, a, b, falloff), pass)
        }
        Region::Radial { center, falloff } | Region::Capsule { a: center, falloff, .. } => {
            sweep(simd, Radial::new(simd, center, falloff), pass)
        }
        Region::Directional { origin, direction, falloff } => {
            let radial = Radial::new(simd, origin, falloff);
            sweep(simd, Directional { radial, direction: Lanes::splat(simd, direction) }, pass)
        }
        Region::SweptTriangle { corners } => sweep(simd, Blade::new(corners, None), pass),
        Region::SweptQuad { corners: [a, b, c, d] } => {
            sweep(simd, Blade::new([a, b, c], Some([a, c, d])), pass)
        }
        Region::Spread { point, falloff, stop_at_broken } => {
            pass.spread(simd, Walk { point, falloff, stop_at_broken })
        }
        Region::Shot { .. } => pass.nothing(),
    }
}

/// Gives each kernel a function of its own, and so all of the registers.
#[inline(always)]
fn sweep<S: Simd, P: Pass<S>>(simd: S, kernel: impl Kernel<S>, pass: P) -> P::Output {
    simd.vectorize(
        #[inline(always)]
        || pass.sweep(simd, kernel),
    )
}

/// A falloff without its test for "beyond": the ramp is zero, negative or NaN there anyway.
#[derive(Clone, Copy)]
pub(super) struct Ramp<S: Simd> {
    start: f32x8<S>,
    width: f32x8<S>,
    one: f32x8<S>,
}

impl<S: Simd> Ramp<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, Falloff { min_radius, max_radius }: Falloff) -> Self {
        let width = if max_radius > min_radius { max_radius - min_radius } else { 0.0 };
        Self {
            start: f32x8::splat(simd, min_radius),
            width: f32x8::splat(simd, width),
            one: f32x8::splat(simd, 1.0),
        }
    }

    #[inline(always)]
    pub(super) fn at(self, distance: f32x8<S>) -> f32x8<S> {
        let falling = self.one - (distance - self.start) / self.width;
        distance.simd_le(self.start).select(self.one, falling)
    }
}

struct Radial<S: Simd> {
    center: Lanes<S>,
    ramp: Ramp<S>,
}

impl<S: Simd> Radial<S> {
    #[inline(always)]
    fn new(simd: S, center: Vec3, falloff: Falloff) -> Self {
        Self { center: Lanes::splat(simd, center), ramp: Ramp::new(simd, falloff) }
    }
}

impl<S: Simd> Kernel<S> for Radial<S> {
    #[inline(always)]
    fn squared_distance(&self, simd: S, bonds: Group) -> f32x8<S> {
        bonds.centroids(simd).squared_distance(self.center)
    }

    #[inline(always)]
    fn severity(&self, _: S, _: Group, squared_distance: f32x8<S>) -> f32x8<S> {
        self.ramp.at(squared_distance.sqrt())
    }
}

struct Directional<S: Simd> {
    radial: Radial<S>,
    direction: Lanes<S>,
}

impl<S: Simd> Kernel<S> for Directional<S> {
    #[inline(always)]
    fn squared_distance(&self, simd: S, bonds: Group) -> f32x8<S> {
        self.radial.squared_distance(simd, bonds)
    }

    #[inline(always)]
    fn severity(&self, simd: S, bonds: Group, squared_distance: f32x8<S>) -> f32x8<S> {
        let normals = Lanes::load(simd, &bonds.blocks.normals[bonds.block], bonds.group);
        self.radial.severity(simd, bonds, squared_distance) * normals.dot(self.direction).abs()
    }
}

struct Capsule<S: Simd> {
    start: Lanes<S>,
    axis: Lanes<S>,
    length_squared: f32x8<S>,
    ramp: Ramp<S>,
}

impl<S: Simd> Capsule<S> {
    #[inline(always)]
    fn new(simd: S, a: Vec3, b: Vec3, falloff: Falloff) -> Self {
        let axis = Lanes::splat(simd, vector::sub(b, a));
        let (start, ramp) = (Lanes::splat(simd, a), Ramp::new(simd, falloff));
        Self { start, axis, length_squared: axis.dot(axis), ramp }
    }
}

/// Whether a capsule is so short that it counts as a radial query round `a`.
#[inline]
fn is_point(a: Vec3, b: Vec3) -> bool {
    let axis = vector::sub(b, a);
    vector::dot(axis, axis) < 1e-20
}

impl<S: Simd> Kernel<S> for Capsule<S> {
    const SORTED_EIGHTHS: usize = 5;

    #[inline(always)]
    fn squared_distance(&self, simd: S, bonds: Group) -> f32x8<S> {
        let centroids = bonds.centroids(simd);
        let t = (centroids - self.start).dot(self.axis) / self.length_squared;
        // Selects keep a NaN, as `f32::clamp` does; `min` and `max` differ between CPUs.
        let t = t.simd_lt(0.0).select(f32x8::splat(simd, 0.0), t);
        let t = t.simd_gt(1.0).select(self.ramp.one, t);
        centroids.squared_distance(self.start.advance(self.axis, t))
    }

    #[inline(always)]
    fn severity(&self, _: S, _: Group, squared_distance: f32x8<S>) -> f32x8<S> {
        self.ramp.at(squared_distance.sqrt())
    }
}

#[derive(Clone, Copy)]
struct Triangle {
    corner: Vec3,
    edges: [Vec3; 2],
    bounds: Aabb,
}

impl Triangle {
    #[inline(always)]
    fn new([a, b, c]: [Vec3; 3]) -> Self {
        let edges = [vector::sub(b, a), vector::sub(c, a)];
        Self { corner: a, edges, bounds: Aabb::around([a, b, c]) }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn overlaps<S: Simd>(&self, simd: S, p: Lanes<S>, q: Lanes<S>) -> mask32x8<S> {
        let mut overlap = mask32x8::splat(simd, true);
        for axis in 0..3 {
            let (p, q) = (p.0[axis], q.0[axis]);
            overlap &= p.min(q).simd_le(self.bounds.max[axis]);
            overlap &= p.max(q).simd_ge(self.bounds.min[axis]);
        }
        overlap
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn crossed<S: Simd>(&self, simd: S, p: Lanes<S>, q: Lanes<S>) -> mask32x8<S> {
        let (e1, e2) = (Lanes::splat(simd, self.edges[0]), Lanes::splat(simd, self.edges[1]));
        let d = q - p;
        let h = d.cross(e2);
        let det = e1.dot(h);
        let k = f32x8::splat(simd, 1.0) / det;
        let s = p - Lanes::splat(simd, self.corner);
        let g = s.cross(e1);
        let (u, v, t) = (s.dot(h) * k, d.dot(g) * k, e2.dot(g) * k);
        let inside = u.simd_ge(0.0) & u.simd_le(1.0) & v.simd_ge(0.0) & (u + v).simd_le(1.0);
        let between = t.simd_ge(0.0) & t.simd_le(1.0);
        self.overlaps(simd, p, q) & det.abs().simd_ge(1e-12) & inside & between
    }
}

/// A triangle, or the two of a quad.
struct Blade {
    first: Triangle,
    second: Option<Triangle>,
}

impl Blade {
    #[inline(always)]
    fn new(first: [Vec3; 3], second: Option<[Vec3; 3]>) -> Self {
        Self { first: Triangle::new(first), second: second.map(Triangle::new) }
    }
}

impl<S: Simd> Kernel<S> for Blade {
    const SORTED_EIGHTHS: usize = 7;

    #[inline(always)]
    fn boxes(blocks: &BondBlocks) -> &[EightBoxes] {
        &blocks.segment_boxes
    }

    #[inline(always)]
    fn squared_distance(&self, simd: S, bonds: Group) -> f32x8<S> {
        let (p, q) = (bonds.end(simd, 0), bonds.end(simd, 1));
        let mut near = self.first.overlaps(simd, p, q);
        if let Some(second) = &self.second {
            near |= second.overlaps(simd, p, q);
        }
        near.select(f32x8::splat(simd, 0.0), f32x8::splat(simd, f32::INFINITY))
    }

    #[inline(always)]
    fn severity(&self, simd: S, bonds: Group, _: f32x8<S>) -> f32x8<S> {
        let (p, q) = (bonds.end(simd, 0), bonds.end(simd, 1));
        let mut cut = self.first.crossed(simd, p, q);
        if let Some(second) = &self.second {
            cut |= second.crossed(simd, p, q);
        }
        cut.select(f32x8::splat(simd, 1.0), f32x8::splat(simd, 0.0))
    }
}
