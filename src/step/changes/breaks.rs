//! Where each break was, and what did it. It is worked out on the host from the job that the step kept.

use super::kept::Changes;
use super::records::{Break, Cause};
use super::severities::Severities;
use crate::step::broken::Broken;
use crate::step::shard::share;

/// Appends the breaks of these ascending bonds, which the object lost.
pub(super) fn describe(changes: &Changes, broken: Broken, bonds: &[u32], list: &mut Vec<Break>) {
    let (graph, parent, placement) = (broken.graph(), broken.parent(), &broken.target().placement);
    let (object, first) = (broken.object.id, list.len());
    list.extend(bonds.iter().map(|&bond| {
        let face = &graph.bonds()[bond as usize];
        Break {
            object,
            bond,
            position: placement.to_world(face.centroid),
            normal: placement.rotate(face.normal),
            area: face.area * placement.scale * placement.scale,
            material: parent.materials.bond(graph, bond),
            cause: Cause::Unknown,
            tag: 0,
        }
    }));
    // Each cause overrules those before it.
    let breaks = &mut list[first..];
    blame_damage(changes, broken, breaks);
    let severed = share(&broken.out.plan.severed, &parent.severed);
    let (severed, over_toughness) =
        severed.split_at(severed.len() - parent.over_toughness as usize);
    for found in breaks.iter_mut() {
        if let Some(failure) = changes.failure_of(object, found.bond) {
            found.cause = Cause::Overload(failure);
        }
    }
    blame(breaks, over_toughness.iter().copied(), Cause::MaterialChanged);
    blame(breaks, severed.iter().copied().filter(|_| !changes.is_copy), Cause::Severed);
    blame(breaks, broken.snapped().iter().map(|&(bond, _)| bond), Cause::Force);
    for found in breaks {
        let ends = graph.layout.ends[found.bond as usize];
        let tags = ends.into_iter().filter_map(|end| Some(changes.removal_of(object, end)?.tag));
        match (tags.max(), found.cause) {
            (Some(tag), _) => (found.cause, found.tag) = (Cause::FragmentRemoved, tag),
            (None, Cause::Query(query)) => found.tag = changes.tags[query],
            _ => {}
        }
    }
}

fn blame(breaks: &mut [Break], bonds: impl Iterator<Item = u32>, cause: Cause) {
    for bond in bonds {
        if let Ok(at) = breaks.binary_search_by_key(&bond, |found| found.bond) {
            breaks[at].cause = cause;
        }
    }
}

/// What a step dealt one bond.
#[derive(Clone, Copy, Default)]
struct Dealt {
    hardest_hit: f32,
    /// All the direct damage that was above its threshold.
    direct: f32,
}

/// Gives each break whatever dealt it most as its cause.
fn blame_damage(Changes { job, .. }: &Changes, broken: Broken, breaks: &mut [Break]) {
    let (shard, target) = (broken.shard, broken.target());
    let mut dealt = vec![Dealt::default(); breaks.len()];
    let hit = |found: &mut Break, dealt: &mut Dealt, query: u32, damage: f32| {
        if damage > dealt.hardest_hit {
            (found.cause, dealt.hardest_hit) = (Cause::Query(query as usize), damage);
        }
    };
    for &query in job.queries_on((shard, target), &mut Vec::new()) {
        let Some(mut severities) = Severities::new(job, shard, target, query) else { continue };
        let damage = job.queries[query as usize].damage;
        for (found, dealt) in breaks.iter_mut().zip(&mut dealt) {
            hit(found, dealt, query, damage * severities.of(found.bond));
        }
    }
    let above =
        |found: &Break, damage: f32| (damage - found.material.threshold.unwrap_or(0.0)).max(0.0);
    let sources = share(&broken.out.plan.direct_by, &target.direct);
    for (&(bond, damage), &source) in shard.direct_of(target).iter().zip(sources) {
        let Ok(at) = breaks.binary_search_by_key(&bond, |found| found.bond) else { continue };
        match source {
            Some(query) => hit(&mut breaks[at], &mut dealt[at], query, damage),
            None => dealt[at].direct += above(&breaks[at], damage),
        }
    }
    for (found, dealt) in breaks.iter_mut().zip(dealt) {
        if dealt.direct > above(found, dealt.hardest_hit) {
            found.cause = Cause::DirectDamage;
        }
    }
}
