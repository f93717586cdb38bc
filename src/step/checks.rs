//! Holds a planned step against the limits, and against the reference.

use super::orders::{Batch, Requests};
use super::plan::{Planning, sure_blocks};
use crate::limits::require_within;
use crate::plan::Job;
use crate::state::{BondDamage, State};
use crate::{Backend, Hits, ObjectId, Query, Result};

/// Dealing damage counts no hits, so a step of this many blocks has them counted first if it might
/// pass a limit.
pub(super) fn require_within_limits(
    planning: &mut Planning,
    queries: &[Query],
    blocks: usize,
) -> Result<()> {
    let Planning { state, engine, filler, .. } = planning;
    if blocks <= sure_blocks(state.scene().limits()) {
        return Ok(());
    }
    require_few_bonds(state, engine.cpu_hits(state.scene(), queries)?, filler.ordered_objects())
}

/// Holds the objects that are hit and can break, those with pending damage and these others against
/// [`Limits::step_bonds`](crate::Limits::step_bonds).
pub(crate) fn require_few_bonds(
    state: &State,
    hits: &Hits,
    others: impl Iterator<Item = ObjectId>,
) -> Result<()> {
    let damaged = state.pending.damage.iter().map(|due| due.object);
    let mut objects: Vec<_> = hits.reaches().map(|reach| reach.object()).chain(damaged).collect();
    objects.sort_unstable();
    objects.dedup();
    objects.retain(|&id| state.strength_of(id).is_ok_and(|strength| !strength.is_unbreakable()));
    objects.extend(others);
    objects.sort_unstable();
    objects.dedup();
    let bonds_of = |id| {
        let (object, graph) = state.scene().object_and_graph(id).ok()?;
        let words = object.fragment_set.subgraph(&graph.layout)?.bonds().iter();
        Some(words.map(|word| word.members.count_ones() as usize).sum())
    };
    let bonds = objects.into_iter().filter_map(bonds_of).fold(0, usize::saturating_add);
    require_within("step_bonds", bonds, state.scene().limits().step_bonds)
}

/// On the reference backend, or in a step that is verified, plans the job again from the reference's
/// hits, which then stand. Returns the job as it was, if a backend is to be checked with it.
pub(super) fn plan_from_reference(planning: &mut Planning, batch: Batch) -> Result<Option<Job>> {
    let Planning { state, engine, work, filler, .. } = planning;
    let is_reference = engine.backend() == Backend::Reference;
    if !is_reference && !engine.checks_next_step() {
        return Ok(None);
    }
    let (requests, hits) =
        (batch.requests(state), engine.reference_hits(state.scene(), batch.traced())?);
    require_few_bonds(state, hits, filler.ordered_objects())?;
    let dealt = hits.iter().filter(|_| !requests.queries.is_empty()).map(|hit| BondDamage {
        object: hit.object,
        bond: hit.bond,
        damage: requests.queries[hit.query].damage * hit.severity,
        query: Some(hit.query as u32),
    });
    let damage: Vec<_> = dealt.chain(requests.damage.iter().copied()).collect();
    engine.expect_fragments(work, state.scene());
    let size = if is_reference { (0, 0) } else { (work.pairs, work.work) };
    let to_verify = (!is_reference).then(|| work.job.clone());
    planning.plan(Requests { queries: &[], damage: &damage, ..requests })?;
    (planning.work.pairs, planning.work.work) = size;
    Ok(to_verify)
}
