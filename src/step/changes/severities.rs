//! One query's severity on single bonds of a target, to the bit as its step had it.

use fearless_simd::Level;

use crate::Graph;
use crate::Region;
use crate::backend::reference::{severity, spread};
use crate::cover::{Crossing, Line, Lines, Occluder, SPENT, left_at, units_per_length};
use crate::plan::{DamageTarget, Job, Shard};
use crate::query::LocalQuery;

pub(super) enum Severities<'a> {
    /// A shot's (bond, severity), ascending.
    Listed(Vec<(u32, f32)>),
    Computed {
        graph: &'a Graph,
        local: LocalQuery,
        /// A spread's distance to each fragment.
        travelled: Vec<f32>,
        cover: Option<Shielding<'a>>,
    },
}

pub(super) struct Shielding<'a> {
    occluders: &'a [Occluder],
    lines: Lines,
    units_per_length: f32,
    crossings: Vec<Crossing>,
}

impl<'a> Severities<'a> {
    /// `None` if the query has no hit on the target.
    pub(super) fn new(
        job: &'a Job,
        shard: &'a Shard,
        target: &DamageTarget,
        number: u32,
    ) -> Option<Self> {
        let (graph, query) = (shard.graph_of(target), &job.queries[number as usize]);
        if query.is_shot() {
            let mut hits = Vec::new();
            job.shot_hits(number, shard.target(target), &mut hits);
            return Some(Self::Listed(hits));
        }
        let (local, subgraph) =
            (job.local(number, shard.target(target))?, target.subgraph_of(&graph.layout));
        let travelled = match local.region {
            Region::Spread { point, stop_at_broken, .. } => {
                let walks = |bond| {
                    if stop_at_broken { subgraph.is_intact(bond) } else { subgraph.has_bond(bond) }
                };
                spread::distances(graph, point, |fragment| subgraph.has_fragment(fragment), walks)
            }
            _ => Vec::new(),
        };
        let cover = job.cover.as_ref().and_then(|cover| {
            Some(Shielding {
                occluders: cover.occluders(number)?.occluders,
                lines: Lines::new(&query.region, &local.region, &target.placement)?,
                units_per_length: units_per_length(query.penetration?),
                crossings: Vec::new(),
            })
        });
        Some(Self::Computed { graph, local, travelled, cover })
    }

    /// On an intact bond: 0 where there is no hit.
    pub(super) fn of(&mut self, bond: u32) -> f32 {
        match self {
            Self::Listed(hits) => {
                hits.binary_search_by_key(&bond, |hit| hit.0).map_or(0.0, |at| hits[at].1)
            }
            Self::Computed { graph, local, travelled, cover } => {
                let bond = &graph.bonds()[bond as usize];
                let open = severity::of(&local.region, bond, graph.fragments(), travelled);
                let cover = cover.as_mut().filter(|_| open >= local.floor);
                let severity = cover.map_or(open, |cover| open * cover.left_at(bond.centroid));
                if severity >= local.floor { severity } else { 0.0 }
            }
        }
    }
}

impl Shielding<'_> {
    fn left_at(&mut self, point: [f32; 3]) -> f32 {
        let (line, simd) = (Line::new([0.0; 3], self.lines.to(point)), Level::new());
        for occluder in self.occluders {
            line.cross(simd, occluder, self.units_per_length, &mut self.crossings);
        }
        let depths = self.crossings.drain(..).map(|crossing| crossing.depth_before(1.0));
        left_at(depths.fold(0, |depth, units| (depth + units).min(SPENT)))
    }
}
