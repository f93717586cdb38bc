//! Turns a step's pushes into loads for the next.

use crate::Force;
use crate::math::wide::{self, advance, widen};
use crate::state::State;
use crate::step::changes::Changes;
use crate::step::fragments::{FragmentImpulse, Impulses, Reached};

/// Hands each impulse, as a force over `time`, to whatever has its fragment now.
pub(in crate::step) fn load_with_pushes(
    state: &mut State,
    time: f32,
    (impulses, reached): (&Impulses, &Reached),
    changes: &Changes,
) {
    if state.statics.gravity.is_none() || time.is_infinite() {
        return;
    }
    for (parent, impulses) in impulses.by_object(reached) {
        let force = |&FragmentImpulse { fragment, linear, angular, .. }: &FragmentImpulse| {
            // The point at which the force has the angular impulse as its moment.
            let size = wide::dot(linear, linear) * f64::from(parent.placement.scale);
            let centre = widen(parent.graph.fragments()[fragment as usize]);
            let point = advance(centre, wide::cross(linear, angular), 1.0 / size);
            let force = linear.map(|part| (part / f64::from(time)) as f32);
            let force = Force::at(point.map(|part| part as f32), force).on_fragment(fragment);
            force.validate().is_ok().then_some(force)
        };
        let pieces = changes.find(parent.id).into_iter().flat_map(|broken| broken.pieces());
        for id in pieces.filter_map(|(piece, _)| piece.object).chain([parent.id]) {
            let holder = state.scene().object(id).ok().map(|object| &object.fragment_set);
            let Some(holder) = holder.filter(|holder| !holder.is_lone()) else { continue };
            let held = impulses.iter().filter(|impulse| holder.has_fragment(impulse.fragment));
            let forces: Vec<_> = held.filter_map(force).collect();
            if !forces.is_empty() {
                state.pending.forces.insert(id, forces);
            }
        }
    }
}
