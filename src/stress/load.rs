//! What acts on one fragment, beside its weight.

use crate::graph::GraphLayout;
use crate::math::vector::Vec3;
use crate::math::wide::{self, Wide, advance, widen};

/// A force and its moment, or an impulse and its angular impulse, along the graph's axes.
/// A list of loads ascends by fragment, and has each at most once.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Load {
    pub fragment: u32,
    pub force: Vec3,
    /// About the fragment's centre, with arms in the graph's lengths.
    pub moment: Vec3,
}

impl Load {
    /// Numbers past single precision become its largest.
    pub(crate) fn new(fragment: u32, force: Wide, moment: Wide) -> Self {
        // Adding zero makes every zero positive, so that equal loads have equal bits.
        let narrow = |part: f64| (part as f32).clamp(f32::MIN, f32::MAX) + 0.0;
        Self { fragment, force: force.map(narrow), moment: moment.map(narrow) }
    }

    /// A force through a point of the graph.
    pub(crate) fn at(graph: &GraphLayout, fragment: u32, point: Vec3, force: Vec3) -> Self {
        let arm = wide::sub(widen(point), widen(graph.fragments[fragment as usize]));
        Self::new(fragment, widen(force), wide::cross(arm, widen(force)))
    }

    /// `self + other * factor`, on the other's fragment.
    pub(crate) fn plus(self, other: Self, factor: f64) -> Self {
        let sum = |base: Vec3, more: Vec3| advance(widen(base), widen(more), factor);
        Self::new(other.fragment, sum(self.force, other.force), sum(self.moment, other.moment))
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self::default().plus(self, factor)
    }

    /// Its size as a force, to which the moment adds what gives it from the fragment's edge.
    pub(crate) fn size(&self, graph: &GraphLayout) -> f64 {
        wide::length(widen(self.force))
            + wide::length(widen(self.moment)) / radius(graph, self.fragment)
    }

    /// The sum of the sizes.
    pub(crate) fn total<'a>(graph: &GraphLayout, loads: impl IntoIterator<Item = &'a Self>) -> f64 {
        loads.into_iter().fold(0.0, |sum, load| sum + load.size(graph))
    }

    /// A list of loads, from any number on each fragment. Those on one are added in the order given.
    pub(crate) fn list(loads: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut loads = Vec::from_iter(loads);
        loads.sort_by_key(|load| load.fragment);
        loads.dedup_by(|later, kept| {
            let is_same = later.fragment == kept.fragment;
            if is_same {
                *kept = kept.plus(*later, 1.0);
            }
            is_same
        });
        loads
    }

    /// For each fragment in either of two lists, its load in each, which may be zero.
    pub(crate) fn pairs<'a>(
        mut first: &'a [Self],
        mut second: &'a [Self],
    ) -> impl Iterator<Item = [Self; 2]> + use<'a> {
        std::iter::from_fn(move || {
            let heads = first.first().into_iter().chain(second.first());
            let fragment = heads.map(|load| load.fragment).min()?;
            Some([&mut first, &mut second].map(|list| match list.split_first() {
                Some((&load, rest)) if load.fragment == fragment => {
                    *list = rest;
                    load
                }
                _ => Self { fragment, ..Self::default() },
            }))
        })
    }
}

/// About the distance from a fragment's centre to its bonds. It is never zero.
pub(super) fn radius(graph: &GraphLayout, fragment: u32) -> f64 {
    let half_extents = graph.fragment_bounds[fragment as usize].half_extents();
    wide::length(widen(half_extents)).max(f32::MIN_POSITIVE.into())
}
