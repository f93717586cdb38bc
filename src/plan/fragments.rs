//! The pairs in which queries reach fragments. Each is an ordinary pair on its object's
//! [centre graph](crate::graph::GraphLayout::centre_graph), so that every backend runs it as it is.
//! Where there are solids, that finds the candidates, and their [surfaces](crate::cover::Surfaces) decide.

use std::collections::HashMap;
use std::sync::Arc;

use fearless_simd::Level;

use super::{BodySearch, Job, Pair, Target, reach};
use crate::graph::{Subgraph, Word};
use crate::limits::require_within;
use crate::math::stamp::Stamps;
use crate::scene::{FragmentSet, Object};
use crate::{ObjectId, Query, Result, Scene};

#[derive(Debug, Default)]
pub(super) struct FragmentPlanner {
    objects: Vec<ObjectId>,
    target_of: HashMap<ObjectId, u32>,
    stamps: Stamps,
}

impl FragmentPlanner {
    /// Appends the pairs of the job's queries that are `wanted`, and a copy of each query for them.
    pub(super) fn plan(
        &mut self,
        (simd, scene, search): (Level, &Scene, &mut BodySearch),
        job: &mut Job,
        wanted: impl Fn(&Query) -> bool,
    ) -> Result<()> {
        let (count, mut found) = (job.batch_len as u32, 0);
        self.target_of.clear();
        for number in 0..count {
            let query = job.queries[number as usize].for_fragments();
            job.queries.push(query);
            if !(query.reaches_fragments() && wanted(&query)) {
                continue;
            }
            self.objects.clear();
            if query.is_shot() {
                self.objects.extend(job.cover.iter().flat_map(|cover| cover.struck_by(number)));
            } else {
                let near = search.near((simd, scene), reach::bounds(&query.region), query.layers);
                let near = near.filter(|&(id, _)| query.object.is_none_or(|only| only == id));
                self.objects.extend(near.map(|(id, _)| id));
                found += self.objects.len();
                require_within("pairs", found, scene.limits().pairs)?;
            }
            for &id in &self.objects {
                let next = job.targets.len() as u32;
                let target = *self.target_of.entry(id).or_insert(next);
                if target == next {
                    job.targets.push(centres(scene, id, scene.object(id)?, self.stamps.take())?);
                }
                job.pairs.push(Pair { query: count + number, target });
            }
        }
        Ok(())
    }
}

fn centres(scene: &Scene, id: ObjectId, object: &Object, stamp: u64) -> Result<Target> {
    let graph = scene.graph(object.graph)?;
    let of =
        |words: &[Word]| Arc::new(Subgraph::of_centres(words, object.centre_bounds(graph), stamp));
    let subgraph = match &object.fragment_set {
        FragmentSet::Whole => None,
        FragmentSet::Fragment(only) => {
            Some(of(&[Word { index: only / 32, members: 1 << (only % 32) }]))
        }
        FragmentSet::Subgraph(subgraph) => Some(of(subgraph.fragments())),
    };
    let (graph, boxes) = (Arc::clone(graph.layout.centre_graph()), graph.boxes.clone());
    Ok(Target { id, placement: object.placement, graph, subgraph, boxes })
}
