//! Finds the objects that a query may touch. It may add objects, and never loses one.

use fearless_simd::Level;

use super::reach;
use crate::limits::require_within;
use crate::math::float_mode;
use crate::math::tree::{Descent, Probe};
use crate::scene::Object;
use crate::{Error, Query, Result, Scene};

/// Queries to search together: enough to overlap their work, but for a bound on the candidates.
const MAX_QUERIES_AT_ONCE: usize = 32;
const MAX_CANDIDATES_AT_ONCE: usize = 1 << 22;

/// How many queries to hand to [`Broadphase::search`] at a time.
pub(super) fn queries_at_once(objects: usize) -> usize {
    (MAX_CANDIDATES_AT_ONCE / objects.max(1)).clamp(1, MAX_QUERIES_AT_ONCE)
}

/// A query's position in its list, and an object's slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Candidate {
    pub query: u32,
    pub object: u32,
}

/// One thread's scratch memory.
#[derive(Debug, Default)]
pub(super) struct Broadphase {
    descent: Descent,
    probes: Vec<Probe>,
    query_of_probe: Vec<u32>,
    found: Vec<Candidate>,
}

impl Broadphase {
    /// The queries' candidates, ascending. Each shares a layer with its query. A shot has none.
    pub(super) fn search(&mut self, simd: Level, scene: &Scene, queries: &[Query]) -> &[Candidate] {
        self.search_unsorted(simd, scene, queries, |_| true);
        self.found.chunk_by_mut(|a, b| a.query == b.query).for_each(sort_by_object);
        &self.found
    }

    /// [`Self::search`], for the queries that are `wanted`, with each one's candidates in any order.
    pub(super) fn search_unsorted(
        &mut self,
        simd: Level,
        scene: &Scene,
        queries: &[Query],
        wanted: impl Fn(&Query) -> bool,
    ) -> &[Candidate] {
        let Self { descent, probes, query_of_probe, found } = self;
        found.clear();
        probes.clear();
        query_of_probe.clear();
        let queries = || (0..).zip(queries).filter(|(_, query)| !query.is_shot() && wanted(query));
        for (index, query) in queries().filter(|(_, query)| query.object.is_none()) {
            let layers = query.layers;
            probes.extend(reach::bounds(&query.region).map(|bound| Probe { bound, layers }));
            query_of_probe.resize(probes.len(), index);
        }
        if !probes.is_empty() {
            scene.tree().search(simd, probes, descent, |probe, object| {
                found.push(Candidate { query: query_of_probe[probe], object });
            });
        }
        // Only a query of several probes can find an object twice.
        if query_of_probe.windows(2).any(|two| two[0] == two[1]) {
            found.chunk_by_mut(|a, b| a.query == b.query).for_each(sort_by_object);
            found.dedup();
        }
        for (index, query) in queries() {
            let can_be_hit = |object: &Object| {
                object.layers & query.layers != 0 && !object.fragment_set.is_lone()
            };
            if let Some(named) = query.object.filter(|&id| scene.object(id).is_ok_and(can_be_hit)) {
                let at = found.partition_point(|candidate| candidate.query < index);
                found.insert(at, Candidate { query: index, object: named.0.index });
            }
        }
        found
    }
}

fn sort_by_object(candidates: &mut [Candidate]) {
    candidates.sort_unstable_by_key(|candidate| candidate.object);
}

/// Checks a batch against a scene. Every backend refuses the same batches.
pub(crate) fn validate(scene: &Scene, queries: &[Query]) -> Result<()> {
    float_mode::require_default()?;
    require_within("queries", queries.len(), scene.limits().queries)?;
    for (index, query) in queries.iter().enumerate() {
        query.validate().map_err(|error| error.within(format!("query {index}")))?;
        if let Some(id) = query.object.filter(|&id| !scene.contains(id)) {
            return Err(Error::StaleObject(id));
        }
    }
    Ok(())
}
