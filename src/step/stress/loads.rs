//! Turns a step's pushes into loads for the next.

use crate::math::wide::advance;
use crate::state::State;
use crate::step::changes::Changes;
use crate::step::fragments::{FragmentImpulse, Impulses, Reached};
use crate::stress::Load;

/// Hands each impulse to whatever has its fragment now.
pub(in crate::step) fn load_with_pushes(
    state: &mut State,
    impulses: &Impulses,
    reached: &Reached,
    changes: &Changes,
) {
    if state.statics.gravity.is_none() {
        return;
    }
    for (parent, impulses) in impulses.by_object(reached) {
        let per_length = 1.0 / f64::from(parent.placement.scale);
        let push = |&FragmentImpulse { fragment, linear, angular, .. }: &FragmentImpulse| {
            Load::new(fragment, linear, advance([0.0; 3], angular, per_length))
        };
        let pieces = changes.find(parent.id).into_iter().flat_map(|broken| broken.objects());
        for id in pieces.filter_map(|(piece, _)| piece.object).chain([parent.id]) {
            let holder = state.scene().object(id).ok().map(|object| &object.fragment_set);
            let Some(holder) = holder.filter(|holder| !holder.is_lone()) else { continue };
            let held = impulses.iter().filter(|impulse| holder.has_fragment(impulse.fragment));
            let pushes: Vec<_> = held.map(push).collect();
            if !pushes.is_empty() {
                state.pending.pushes.insert(id, pushes);
            }
        }
    }
}
