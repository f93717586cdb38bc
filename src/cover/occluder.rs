//! An object's solids, as seen from where a query's lines start.

use std::ops::ControlFlow;
use std::sync::Arc;

use fearless_simd::{f32x8, mask32x8, prelude::*};

use super::{Matrix, Shaft, bounded, bounded_vector};
use crate::graph::{EightPlanes, GraphMaterials, Hull, HullPlanes, Solids};
use crate::math::bounds::Aabb;
use crate::math::vector::{self, Vec3, largest_magnitude, per_axis};
use crate::scene::{FEW_FRAGMENTS, FragmentSet, Object};
use crate::{ObjectId, Placement, Scene};

/// An object is no occluder for lines that start further than this from its origin, in its own units.
pub(super) const FURTHEST: f32 = (1 << 30) as f32;
/// The span is the largest coordinate of the lines' origin plus that of the solids.
const MIN_SPAN: f32 = 1.0 / (1 << 19) as f32;
// The next three are shares of the span.
const WIDENING: f32 = 1.0 / (1 << 20) as f32;
const ON_PLANE: f32 = 1.0 / (1 << 21) as f32;
/// A plane is within 2^-17 of where its face's corners are, and a corner moves at most 32 times as far.
const CULLING_MARGIN: f32 = 1.0 / (1 << 12) as f32;
/// The units of depth in a unit of length of infinite resistance, whatever the penetration. The least
/// length spends a line, and the greatest still has a finite depth.
const IMPASSABLE: f32 = (1_u128 << 80) as f32;
/// A solid that widening thickens by more than this share has its resistance lowered to match.
const MAX_THICKENING: f32 = 1.0 / 64.0;

/// One object that may shield one query. Every backend starts from these bits.
#[derive(Debug, Clone)]
pub(crate) struct Occluder {
    pub id: ObjectId,
    pub solids: Arc<Solids>,
    pub materials: Option<Arc<GraphMaterials>>,
    pub fragment_set: FragmentSet,
    /// The resistance of the fragments whose materials set none.
    pub resistance: f32,
    /// Where the lines start, in the object's space.
    pub origin: Vec3,
    pub to_local: Matrix,
    /// How far a [widened](crate::graph::EightPlanes::widened) plane moves out.
    pub widening: f32,
    /// An origin this near to a plane counts as this far behind it.
    pub on_plane: f32,
    /// No line meets a solid further than this outside its box.
    pub margin: f32,
    /// The box round its solids, in the object's space, without the margin.
    pub bounds: Aabb,
    /// That box with the margin, along the world's axes and from where the lines start.
    pub world_bounds: Aabb,
}

impl Occluder {
    /// `None` if the object shields nothing from there.
    pub(crate) fn new(scene: &Scene, id: ObjectId, object: &Object, from: Vec3) -> Option<Self> {
        let graph = scene.graph(object.graph).ok()?;
        let (solids, bounds) = (graph.solids.as_ref()?, object.solid_bounds(graph)?);
        let (to_local, origin) =
            (Matrix::to_local(&object.placement)?, object.placement.to_local(from));
        if !origin.iter().all(|part| part.abs() <= FURTHEST) {
            return None;
        }
        let origin = bounded_vector(origin);
        let span = (largest_magnitude(origin) + solids.size()).max(MIN_SPAN);
        let margin = span * CULLING_MARGIN;
        let [min, max] = [bounds.min, bounds.max].map(|corner| vector::sub(corner, origin));
        let turned = Placement { translation: [0.0; 3], ..object.placement };
        Some(Self {
            id,
            solids: Arc::clone(solids),
            materials: graph.materials.clone(),
            fragment_set: object.fragment_set.clone(),
            resistance: scene.resolver(object).object.resistance.unwrap_or(1.0),
            origin,
            to_local,
            widening: span * WIDENING,
            on_plane: span * ON_PLANE,
            margin,
            bounds,
            world_bounds: turned.world_bounds(&Aabb { min, max }.grown(1.25 * margin)),
        })
    }

    /// The units of depth in a unit of length inside one of its fragments.
    #[inline]
    pub(crate) fn units_inside(&self, fragment: u32, units_per_length: f32) -> f32 {
        let given = self.materials.as_ref().and_then(|all| all.resistances.get(fragment as usize));
        let resistance = given.copied().filter(|&given| given >= 0.0).unwrap_or(self.resistance);
        if resistance == f32::INFINITY {
            return IMPASSABLE;
        }
        bounded(bounded(resistance) * units_per_length)
    }

    /// [`Self::units_inside`] for a solid as widened. A thin sheet far away is then no deeper than it is,
    /// and yet rounding cannot lose it.
    #[inline]
    pub(crate) fn units_within(
        &self,
        hull: &Hull,
        planes: &HullPlanes,
        units_per_length: f32,
    ) -> f32 {
        let units = self.units_inside(hull.fragment, units_per_length);
        let thickening = self.widening * planes.thinness;
        if thickening > MAX_THICKENING && units != IMPASSABLE {
            return bounded(units / (1.0 + thickening));
        }
        units
    }

    /// The squared distance from where the lines start to its box.
    pub(crate) fn squared_distance(&self) -> f32 {
        let Aabb { min, max } = self.world_bounds;
        let gap = per_axis(|axis| min[axis].max(-max[axis]).max(0.0));
        vector::dot(gap, gap)
    }

    /// The slopes of eight planes by component, and a mask of those that face the lines' origin.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn slopes<S: Simd>(
        &self,
        simd: S,
        planes: &EightPlanes,
    ) -> ([f32x8<S>; 3], mask32x8<S>) {
        let x = f32x8::load_array_ref(simd, &planes.normals[0]);
        let y = f32x8::load_array_ref(simd, &planes.normals[1]);
        let z = f32x8::load_array_ref(simd, &planes.normals[2]);
        let along = (x * self.origin[0] + y * self.origin[1]) + z * self.origin[2];
        let height = (along + f32x8::load_array_ref(simd, &planes.offsets))
            - f32x8::load_array_ref(simd, &planes.widened) * self.widening;
        let behind = f32x8::splat(simd, -self.on_plane);
        let height = height.abs().simd_le(self.on_plane).select(behind, height);
        let inverse = f32x8::splat(simd, -1.0) / height;
        ([x * inverse, y * inverse, z * inverse], height.simd_gt(0.0))
    }

    /// Shows `found` each of its hulls that a line with its end in this box may cross. The box is
    /// in the object's space, from where the lines start.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn search<S: Simd>(&self, simd: S, ends: &Aabb, mut found: impl FnMut(&Hull)) {
        let (hulls, shaft) = (self.solids.hulls(), Shaft::new(self.origin, ends, self.margin));
        let mut of_fragment = |fragment: u32| {
            if shaft.touches(&self.solids.fragment_bounds[fragment as usize]) {
                hulls.of_fragment(fragment).iter().for_each(|&at| found(hulls.at(at)));
            }
        };
        match &self.fragment_set {
            FragmentSet::Fragment(only) => of_fragment(*only),
            _ if !shaft.touches(&self.bounds) => {}
            FragmentSet::Subgraph(subgraph)
                if subgraph.counts().fragments <= FEW_FRAGMENTS
                    && subgraph.fragment_count() <= FEW_FRAGMENTS =>
            {
                subgraph.fragment_ids().for_each(of_fragment);
            }
            fragment_set => {
                _ = hulls.tree.search(
                    #[inline(always)]
                    |boxes| shaft.touches_each(simd, boxes),
                    #[inline(always)]
                    |at| {
                        let hull = hulls.at(at);
                        if fragment_set.has_fragment(hull.fragment) {
                            found(hull);
                        }
                        ControlFlow::Continue(())
                    },
                );
            }
        }
    }
}
