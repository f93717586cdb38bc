//! The loads on one structure: how they follow what acts on it, and which of them await a solve.
//!
//! Statics has no inertia, so a load follows the force on its fragment with a lag. A force that
//! stays becomes its load, and an impulse is felt as itself over the lag, however long a step is.

use std::sync::Arc;

use crate::graph::GraphLayout;
use crate::stress::{Load, Structure};

/// A load has reached its force once it is within this share of it.
const SETTLED: f64 = 1.0 / 256.0;
/// A load that nothing keeps up is gone once it has faded to this share.
const FADED_AWAY: f32 = 1.0 / 16.0;
/// A fading load is solved again each time that it has fallen to this share, in case it was a prop.
const FADED_ENOUGH: f64 = 1.0 / 4.0;
/// A load that is still changing is solved again once it has moved by this share of itself, times the
/// share of the structure's strength that is spare.
const CHANGED_ENOUGH: f64 = 1.0 / 8.0;
/// Past this many waiting lists, the two that are most alike become one.
pub(crate) const MAX_WAITING: usize = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Loads {
    /// What the structure feels now.
    pub felt: Arc<[Load]>,
    /// By felt load, the share that is left of it since a force last acted on its fragment.
    pub fades: Arc<[f32]>,
    /// What it has felt that no solve has yet seen, the oldest first.
    pub waiting: Vec<Arc<[Load]>>,
}

impl Loads {
    pub(crate) fn is_empty(&self) -> bool {
        self.felt.is_empty() && self.waiting.is_empty()
    }

    /// Moves each load this share of the way to its force in one step. Says whether any changed.
    pub(crate) fn follow(&mut self, structure: &Structure, forces: &[Load], share: f64) -> bool {
        let (graph, mut fades) =
            (&structure.graph.layout, self.felt.iter().zip(&*self.fades).peekable());
        let moved = Load::pairs(&self.felt, forces).filter_map(|[felt, force]| {
            let before = fades.next_if(|(load, _)| load.fragment == felt.fragment);
            let (load, target) = (felt.times(1.0 - share).plus(force, share), force.size(graph));
            let fade = match before {
                _ if target > 0.0 => 1.0,
                Some((_, fade)) => fade * (1.0 - share) as f32,
                None => 0.0,
            };
            let has_settled = load.plus(force, -1.0).size(graph) <= target * SETTLED;
            let stays = fade >= FADED_AWAY && structure.has_fragment(felt.fragment);
            stays.then_some((if has_settled { force } else { load }, fade))
        });
        let (felt, fades): (Vec<_>, Vec<_>) = moved.unzip();
        let has_changed = *felt != *self.felt;
        if has_changed || *fades != *self.fades {
            (self.felt, self.fades) = (felt.into(), fades.into());
        }
        has_changed
    }

    /// By how much the felt loads differ from the latest that were or will be solved, where that is
    /// enough to be worth a look. Once they have stopped changing, any difference is.
    pub(crate) fn news(
        &self,
        graph: &GraphLayout,
        solved: &[Load],
        spare: f64,
        is_changing: bool,
    ) -> Vec<Load> {
        let (latest, mut fades) = (
            self.waiting.last().map_or(solved, |last| last),
            self.felt.iter().zip(&*self.fades).peekable(),
        );
        let (band, is_pushed) =
            (if is_changing { spare * CHANGED_ENOUGH } else { 0.0 }, self.fades.contains(&1.0));
        let changes = Load::pairs(latest, &self.felt).filter_map(|[before, now]| {
            let fade = fades.next_if(|(load, _)| load.fragment == now.fragment);
            let (change, was, is) = (now.plus(before, -1.0), before.size(graph), now.size(graph));
            let is_news = match fade {
                Some((_, 1.0)) => change.size(graph) > was * band,
                // Many small blows may add up to one that matters.
                _ => is <= was * FADED_ENOUGH || (is_pushed && is > was),
            };
            is_news.then_some(change)
        });
        changes.collect()
    }

    /// Has the felt loads wait for a solve.
    pub(crate) fn enqueue(&mut self, graph: &GraphLayout) {
        // Loads that have since only grown need no solve of their own.
        self.waiting.pop_if(|last| leads_to(graph, last, &self.felt));
        self.waiting.push(Arc::clone(&self.felt));
        if self.waiting.len() > MAX_WAITING {
            let gaps =
                self.waiting.windows(2).map(|pair| gap(graph, &pair[0], &pair[1])).enumerate();
            let first = gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
            let total = |at: usize| Load::total(graph, &*self.waiting[at]);
            let is_second_lighter = total(first + 1) <= total(first);
            self.waiting.remove(first + usize::from(is_second_lighter));
        }
    }

    /// The loads for the solve after one with these. Felt loads that were never news are left out.
    pub(crate) fn take_next(&mut self, solved: &[Load]) -> Arc<[Load]> {
        match (self.waiting.is_empty(), solved.is_empty()) {
            (false, _) => self.waiting.remove(0),
            (true, false) => Arc::clone(&self.felt),
            (true, true) => Arc::default(),
        }
    }

    /// Skips the lag on the way to these forces.
    pub(crate) fn settle_on(&mut self, graph: &GraphLayout, forces: &Arc<[Load]>) {
        self.waiting.retain(|loads| !leads_to(graph, loads, forces));
        if leads_to(graph, &self.felt, forces) {
            (self.felt, self.fades) = (Arc::clone(forces), vec![1.0; forces.len()].into());
        }
    }

    /// Forgets what is felt, once it has been spent on breaking the structure apart.
    pub(crate) fn spend(&mut self) {
        (self.felt, self.fades) = Default::default();
    }

    /// Those that are on the fragments of a piece.
    pub(crate) fn on(&self, piece: &Structure) -> Self {
        let is_on = |load: &Load| piece.has_fragment(load.fragment);
        let felt = self.felt.iter().copied().zip(self.fades.iter().copied());
        let (felt, fades): (Vec<_>, Vec<f32>) = felt.filter(|(load, _)| is_on(load)).unzip();
        let waiting =
            self.waiting.iter().map(|loads| loads.iter().copied().filter(is_on).collect());
        let waiting = waiting.filter(|loads: &Arc<[Load]>| !loads.is_empty()).collect();
        Self { felt: felt.into(), fades: fades.into(), waiting }
    }
}

fn gap(graph: &GraphLayout, first: &[Load], second: &[Load]) -> f64 {
    Load::pairs(first, second).fold(0.0, |sum, [a, b]| sum + a.plus(b, -1.0).size(graph))
}

/// Whether each of the first loads is a part of the second on its fragment.
fn leads_to(graph: &GraphLayout, first: &[Load], second: &[Load]) -> bool {
    Load::total(graph, first) + gap(graph, first, second)
        <= Load::total(graph, second) * (1.0 + SETTLED)
}
