//! One query on one object, as the shaders read it.

use crate::backend::Shielded;
use crate::backend::gpu::layout::{self, BondOrder, Kind, NONE, append};
use crate::backend::gpu::memory::{Allocation, Shape};
use crate::cover::Surfaces;
use crate::damage::Strength;
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{self, Vec3};
use crate::plan::{Job, Pair, TargetRef};
use crate::query::LocalQuery;
use crate::{Falloff, ObjectId, Region};

/// Covers the rounding of `may_reach` in `cull.wgsl`.
const CULLING_MARGIN: f32 = 1.0 + 1.0 / (1 << 19) as f32;

/// A pair that can hit something.
pub struct PairInput<'a> {
    /// Its hits are reported under both positions.
    pub origin: Pair,
    pub shape: Shape<'a>,
    pub source: HitSource<'a>,
    /// The blast and its object, if the source only finds the fragments whose surfaces it may hit.
    pub surfaces: Option<(Surfaces<'a>, ObjectId)>,
    pub damage: Option<PairDamage<'a>>,
}

/// Where a pair's hits come from.
#[allow(clippy::large_enum_variant, reason = "the large one is the usual one, and none is stored")]
pub enum HitSource<'a> {
    Query(LocalQuery, Option<Shielded<'a>>),
    /// Each (bond, severity), ascending.
    Shot(Vec<(u32, f32)>),
}

impl<'a> PairInput<'a> {
    /// One of the job's queries on a target, dealing no damage. `None` if it can hit nothing.
    #[inline]
    pub fn new(job: &'a Job, origin: Pair, target: TargetRef<'a>) -> Option<Self> {
        let (query, TargetRef { id, placement, graph, subgraph, .. }) =
            (&job.queries[origin.query as usize], target);
        let source = if query.is_shot() {
            let mut hits = Vec::new();
            job.shot_hits(origin.query, target, &mut hits);
            (!hits.is_empty()).then_some(HitSource::Shot(hits))?
        } else {
            let local = job.local(origin.query, target)?;
            let shielded =
                Shielded::new(job.occluders(origin.query), query, &local.region, graph, placement);
            HitSource::Query(local, shielded)
        };
        let surfaces = job.surfaces(origin.query, target).map(|surfaces| (surfaces, id));
        Some(Self { origin, shape: Shape { graph, subgraph }, source, surfaces, damage: None })
    }

    /// Whether the cover stage has work to do on its hits.
    pub fn reads_solids(&self) -> bool {
        matches!(self.source, HitSource::Query(_, Some(_))) || self.surfaces.is_some()
    }
}

/// What a pair's hits deal, and the sums that they go to.
#[derive(Clone, Copy)]
pub struct PairDamage<'a> {
    pub damage: f32,
    pub strength: &'a Strength,
    pub sums: &'a Allocation,
}

impl layout::Pair {
    /// Only the fields that come from the query. A blade's corners are appended to `words`.
    pub fn of_query(query: &LocalQuery, words: &mut Vec<u32>) -> Self {
        let pair = Self {
            low: query.bound.core.min,
            high: query.bound.core.max,
            reach_squared: reach_squared(&query.bound),
            min_severity: query.floor,
            detail: NONE,
            ..Default::default()
        };
        match query.region {
            Region::Radial { center, falloff } => pair.blast(Kind::Radial, center, falloff),
            Region::Capsule { a, b, falloff } => {
                let axis = vector::sub(b, a);
                let is_point = vector::dot(axis, axis) < 1e-20;
                let kind = if is_point { Kind::Radial } else { Kind::Capsule };
                Self { axis, ..pair.blast(kind, a, falloff) }
            }
            Region::Directional { origin, direction, falloff } => {
                Self { axis: direction, ..pair.blast(Kind::Directional, origin, falloff) }
            }
            Region::SweptTriangle { corners } => pair.blade(&corners, words),
            Region::SweptQuad { corners } => pair.blade(&corners, words),
            Region::Spread { point, falloff, .. } => pair.blast(Kind::Spread, point, falloff),
            // A shot has no local query, so this is never reached.
            Region::Shot { .. } => pair,
        }
    }

    /// Only the fields that come from a shot, and its number of blocks. Its hits are appended to
    /// `words`.
    pub fn of_shot(hits: &[(u32, f32)], words: &mut Vec<u32>) -> (Self, u32) {
        let mut severities = append(words, hits.iter().map(|hit| hit.1));
        let block = |hits: &[(u32, f32)]| {
            let lanes = hits.iter().fold(0, |lanes, hit| lanes | 1 << (hit.0 % 32));
            severities += hits.len() as u32;
            [hits[0].0 / 32, lanes, severities - hits.len() as u32]
        };
        let members = append(words, hits.chunk_by(|a, b| a.0 / 32 == b.0 / 32).map(block));
        let (kind, order) = (Kind::Shot as u32, BondOrder::ByHits as u32);
        (Self { kind, order, members, ..Default::default() }, (words.len() as u32 - members) / 3)
    }

    fn blast(self, kind: Kind, point: Vec3, Falloff { min_radius, max_radius }: Falloff) -> Self {
        // A float below the rounded square is at most the true square: its root is in the radius.
        let full_squared = min_radius.max(0.0) * min_radius.max(0.0);
        Self { kind: kind as u32, point, min_radius, max_radius, full_squared, ..self }
    }

    fn blade(self, corners: &[Vec3], words: &mut Vec<u32>) -> Self {
        let detail = append(words, [corners.len() as u32]);
        append(words, corners.iter().copied());
        Self { kind: Kind::Blade as u32, detail, ..self }
    }
}

/// The bits that `may_reach` compares with. Close to overflow they switch culling off.
pub fn reach_squared(bound: &Bound) -> u32 {
    if bound.radius_squared > 1e37 {
        NONE
    } else {
        (bound.radius_squared * CULLING_MARGIN).to_bits()
    }
}

/// Which of its graph's orders a pair tests its bonds in.
///
/// Spatial order culls better, but scatters its reads and writes. It pays when the query reaches
/// a small share of a large graph. Lines are traced by place unless the pair has a list.
pub fn choose_order(shape: Shape, query: &LocalQuery) -> BondOrder {
    let graph = shape.graph;
    let is_local = || match query.region {
        Region::Spread { .. } => true,
        _ => share_within(&query.bound, &graph.bounds) < 0.75,
    };
    if shape.is_sparse() {
        BondOrder::ByList
    } else if graph.by_place().is_some() && is_local() {
        BondOrder::ByPlace
    } else {
        BondOrder::ById
    }
}

/// Roughly the share of `bounds` that `bound` covers.
fn share_within(bound: &Bound, bounds: &Aabb) -> f32 {
    let radius = bound.radius_squared.sqrt();
    let share = |axis: usize| {
        let low = (bound.core.min[axis] - radius).max(bounds.min[axis]);
        let high = (bound.core.max[axis] + radius).min(bounds.max[axis]);
        // A flat axis gives NaN, which `min` turns into 1.
        ((high - low) / (bounds.max[axis] - bounds.min[axis])).min(1.0)
    };
    (0..3).map(share).product()
}
