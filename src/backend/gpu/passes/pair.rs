//! Queries on one object, as `pairs.wgsl` reads them.

use super::target::TargetInput;
use crate::backend::Shielded;
use crate::backend::gpu::layout::{self, BondOrder, IN_WORLD, Kind, NONE, append};
use crate::backend::gpu::memory::Shape;
use crate::cover::Surfaces;
use crate::math::bounds::{Aabb, Bound};
use crate::math::vector::{self, Vec3};
use crate::plan::{GridPlace, Job};
use crate::query::LocalQuery;
use crate::{Falloff, Query, Region};

/// On a graph of more blocks, each blast is a run by itself and has the bond order that suits it.
const MAX_BLOCKS_IN_RUN: usize = 256;

/// A run of pairs on one target.
pub struct PairInput<'a> {
    pub job: &'a Job,
    pub target: &'a TargetInput<'a>,
    /// Positions in the job. There are several only if they are [`HitSource::Blasts`], or all of the grid's.
    pub queries: &'a [u32],
    pub source: HitSource<'a>,
    /// The blast, if the source only finds the fragments whose surfaces it may hit.
    pub surfaces: Option<Surfaces<'a>>,
}

/// Where a run's hits come from.
#[allow(clippy::large_enum_variant, reason = "none is stored")]
pub enum HitSource<'a> {
    /// Blasts that read no solids. The device moves them into the object's space, and the host does
    /// nothing for a pair but list it.
    Blasts,
    /// Those of the grid's blasts that the device finds in the object's cells.
    Grid(GridPlace),
    /// A query that needs more than a formula, which the host works out in the object's space.
    Local(LocalQuery, Option<Shielded<'a>>),
    /// Each (bond, severity), ascending.
    Shot(Vec<(u32, f32)>),
}

#[inline]
fn is_open_blast(job: &Job, query: u32) -> bool {
    let region = &job.queries[query as usize].region;
    matches!(region, Region::Radial { .. } | Region::Directional { .. } | Region::Capsule { .. })
        && job.occluders(query).is_none()
}

#[inline]
fn has_long_runs(shape: Shape) -> bool {
    shape.graph.by_id.len() <= MAX_BLOCKS_IN_RUN
}

/// Some of the queries on one target.
#[derive(Clone, Copy)]
pub enum RunQueries<'a> {
    /// Positions in the job: one of the target's [`Runs`].
    Listed(&'a [u32]),
    InGrid(GridPlace),
}

/// Divides the queries on a target's bonds into those that can be one [`PairInput`].
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    job: &'a Job,
    has_only_open_blasts: bool,
}

impl<'a> Runs<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            has_only_open_blasts: (0..job.batch_len as u32).all(|query| is_open_blast(job, query)),
        }
    }

    #[inline]
    pub fn of(
        self,
        shape: Shape,
        mut queries: &'a [u32],
    ) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let is_small = has_long_runs(shape);
        std::iter::from_fn(move || {
            let blasts = match (is_small, self.has_only_open_blasts) {
                (false, _) => 0,
                (true, true) => queries.len(),
                (true, false) => {
                    queries.iter().take_while(|&&query| is_open_blast(self.job, query)).count()
                }
            };
            queries.split_off(..blasts.max(1))
        })
    }
}

impl<'a> PairInput<'a> {
    /// One of the target's [`Runs`]. `None` if it is known to hit nothing.
    #[inline(always)]
    pub fn new(job: &'a Job, target: &'a TargetInput<'a>, queries: &'a [u32]) -> Option<Self> {
        let (first, object) = (*queries.first()?, target.object);
        let (query, mut surfaces) = (&job.queries[first as usize], None);
        let source = if object.boxes.is_none() && is_open_blast(job, first) {
            HitSource::Blasts
        } else if query.is_shot() {
            let mut hits = Vec::new();
            job.shot_hits(first, object, &mut hits);
            (!hits.is_empty()).then_some(HitSource::Shot(hits))?
        } else {
            let (local, occluders) = (job.local(first, object)?, job.occluders(first));
            surfaces = job.surfaces(first, object);
            let shielded =
                Shielded::new(occluders, query, &local.region, object.graph, object.placement);
            HitSource::Local(local, shielded)
        };
        Some(Self { job, target, queries, source, surfaces })
    }

    /// The grid's blasts on a target, unless it is so large that each must be a run.
    #[inline]
    pub fn in_grid(job: &'a Job, target: &'a TargetInput<'a>, place: GridPlace) -> Option<Self> {
        let (queries, source) = (&job.grid.queries[..], HitSource::Grid(place));
        has_long_runs(target.shape()).then_some(Self {
            job,
            target,
            queries,
            source,
            surfaces: None,
        })
    }

    #[inline]
    pub fn pair_count(&self) -> u32 {
        match self.source {
            HitSource::Grid(place) => place.blasts,
            _ => self.queries.len() as u32,
        }
    }

    /// Whether the cover stage has work to do on its hits.
    #[inline]
    pub fn reads_solids(&self) -> bool {
        matches!(self.source, HitSource::Local(_, Some(_))) || self.surfaces.is_some()
    }

    /// Its first query, in world space.
    #[inline]
    pub fn first(&self) -> &'a Query {
        &self.job.queries[self.queries[0] as usize]
    }

    /// Which of its graph's orders it tests the bonds in. The first query decides, or the grid's mean.
    ///
    /// Spatial order culls better, but scatters its reads and writes. It pays when the query reaches
    /// a small share of a large graph. Lines are traced by place unless the pair has a list.
    #[inline]
    pub fn order(&self) -> BondOrder {
        let shape = self.target.shape();
        let covers_little = |bound: &Bound| share_within(bound, &shape.graph.bounds) < 0.75;
        let is_small = |local: &LocalQuery| {
            matches!(local.region, Region::Spread { .. }) || covers_little(&local.bound)
        };
        let by_place = match &self.source {
            HitSource::Shot(_) => return BondOrder::ByHits,
            _ if shape.is_sparse() => return BondOrder::ByList,
            _ if shape.graph.by_place().is_none() => false,
            HitSource::Local(local, _) => is_small(local),
            HitSource::Grid(_) => {
                let radius = self.job.grid.mean_radius / self.target.object.placement.scale;
                covers_little(&Bound::new(Aabb::point(shape.graph.bounds.centre()), radius))
            }
            HitSource::Blasts => LocalQuery::new(self.first(), self.target.object.placement)
                .is_none_or(|local| is_small(&local)),
        };
        if by_place { BondOrder::ByPlace } else { BondOrder::ById }
    }
}

impl layout::Query {
    /// A radial, directional or capsule query, for objects anywhere.
    pub fn in_world(query: &Query) -> Self {
        let new = Self::local(&LocalQuery::of_region(query.region, query.above), &mut Vec::new());
        let new = Self { detail: IN_WORLD, damage: query.damage, ..new };
        let Region::Directional { origin: center, direction, falloff } = query.region else {
            return new;
        };
        // The direction is of unit length by the time that it counts, unless it is near underflow.
        let above = if vector::dot(direction, direction) > 1e-30 { query.above } else { 0.0 };
        Self {
            reach: LocalQuery::of_region(Region::Radial { center, falloff }, above).range(falloff),
            ..new
        }
    }

    /// A query in one object's space, without its damage. A blade's corners are appended to `words`.
    pub fn local(query: &LocalQuery, words: &mut Vec<u32>) -> Self {
        let new = Self { min_severity: query.floor, detail: NONE, ..Self::default() };
        let blast = |kind: Kind, point: Vec3, other: Vec3, falloff: Falloff| {
            let (Falloff { min_radius, max_radius }, reach) = (falloff, query.range(falloff));
            Self { kind: kind as u32, point, other, min_radius, max_radius, reach, ..new }
        };
        let mut blade = |corners: &[Vec3]| {
            let (detail, Aabb { min, max }) =
                (append(words, [corners.len() as u32]), query.bound.core);
            append(words, corners.iter().copied());
            Self { kind: Kind::Blade as u32, point: min, other: max, detail, ..new }
        };
        match query.region {
            Region::Radial { center, falloff } => blast(Kind::Radial, center, [0.0; 3], falloff),
            Region::Capsule { a, b, falloff } => blast(Kind::Capsule, a, b, falloff),
            Region::Directional { origin, direction, falloff } => {
                blast(Kind::Directional, origin, direction, falloff)
            }
            Region::SweptTriangle { corners } => blade(&corners),
            Region::SweptQuad { corners } => blade(&corners),
            // Its bound is the box round the fragments that it reaches.
            Region::Spread { point, falloff, .. } => {
                Self { reach: 0.0, ..blast(Kind::Spread, point, [0.0; 3], falloff) }
            }
            Region::Shot { .. } => Self::shot(),
        }
    }

    /// A shot, whose hits are [listed](write_shot).
    pub fn shot() -> Self {
        Self { kind: Kind::Shot as u32, ..Self::default() }
    }
}

/// Appends a shot's hits, and returns where their list of blocks is and its length.
pub fn write_shot(hits: &[(u32, f32)], words: &mut Vec<u32>) -> (u32, u32) {
    let mut severities = append(words, hits.iter().map(|hit| hit.1));
    let block = |hits: &[(u32, f32)]| {
        let lanes = hits.iter().fold(0, |lanes, hit| lanes | 1 << (hit.0 % 32));
        severities += hits.len() as u32;
        [hits[0].0 / 32, lanes, severities - hits.len() as u32]
    };
    let members = append(words, hits.chunk_by(|a, b| a.0 / 32 == b.0 / 32).map(block));
    (members, (words.len() as u32 - members) / 3)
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
