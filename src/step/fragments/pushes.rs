//! The impulses on fragments, summed over the rigid bodies that a step leaves.

use super::impulses::{FragmentImpulse, Impulses};
use super::reached::{Reached, ReachedObject};
use crate::Scene;
use crate::math::wide::{self, Wide, advance, widen};
use crate::state::{State, weigh};
use crate::step::changes::Changes;
use crate::step::events::Push;

/// Lists the pushes of a step that has just changed the world.
pub(in crate::step) fn list_pushes(
    state: &State,
    impulses: &Impulses,
    reached: &Reached,
    changes: &mut Changes,
) {
    let (mut pushes, mut fragments) = (std::mem::take(&mut changes.pushes), Vec::new());
    for (parent, impulses) in impulses.by_object(reached) {
        pushes.extend(push_on_what_stays(state.scene(), parent, impulses, &mut fragments));
        let pieces = changes.find(parent.id).into_iter().flat_map(|broken| broken.pieces());
        for (at, (piece, fragments)) in pieces.enumerate().filter(|(_, (piece, _))| !piece.anchored)
        {
            let push = push_on(parent, impulses, fragments);
            pushes.extend(push.map(|push| Push { object: piece.object, piece: Some(at), ..push }));
        }
        push_finer_fragments(changes, parent, impulses, &mut pushes);
    }
    changes.pushes = pushes;
}

/// Finer fragments share the momentum that their crushed fragment was given, and so its velocity.
fn push_finer_fragments(
    changes: &Changes,
    parent: &ReachedObject,
    impulses: &[FragmentImpulse],
    pushes: &mut Vec<Push>,
) {
    let splits =
        changes.finer.from(parent.id).take_while(|(split, _)| split.object.id == parent.id);
    let mut next = None;
    for (split, crushed) in splits {
        let islands = || changes.find(parent.id).map_or(0, |broken| broken.pieces().len());
        let first = next.unwrap_or_else(islands);
        next = Some(first + split.pieces().len());
        let Some(whole) = push_on(parent, impulses, &[crushed]) else { continue };
        let mass = |fragments| f64::from(split.weigh(fragments).mass.unwrap_or(1.0));
        let total: f64 = split.pieces().map(|(_, fragments)| mass(fragments)).sum();
        pushes.extend((first..).zip(split.pieces()).map(|(at, (piece, fragments))| {
            let share = mass(fragments) / total.max(f64::MIN_POSITIVE);
            Push {
                object: piece.object,
                piece: Some(at),
                center_of_mass: parent.placement.to_world(split.weigh(fragments).center_of_mass),
                linear: whole.linear.map(|part| (f64::from(part) * share) as f32),
                angular: [0.0; 3],
                ..whole
            }
        }));
    }
}

/// `fragments` is scratch memory.
fn push_on_what_stays(
    scene: &Scene,
    parent: &ReachedObject,
    impulses: &[FragmentImpulse],
    fragments: &mut Vec<u32>,
) -> Option<Push> {
    let object = scene.object(parent.id).ok().filter(|_| !scene.is_anchored(parent.id))?;
    fragments.clear();
    fragments.extend(object.fragment_set.fragment_ids(&parent.graph.layout));
    push_on(parent, impulses, fragments)
}

/// The sum over these fragments of a parent's, about their centre of mass.
fn push_on(
    parent: &ReachedObject,
    impulses: &[FragmentImpulse],
    fragments: &[u32],
) -> Option<Push> {
    let ReachedObject { id, graph, placement, materials, .. } = parent;
    let centre = weigh(graph, fragments, materials, placement.scale).center_of_mass;
    let mut total = None::<[Wide; 2]>;
    for fragment in fragments {
        let Ok(at) = impulses.binary_search_by_key(fragment, |impulse| impulse.fragment) else {
            continue;
        };
        let (impulse, [linear, angular]) = (&impulses[at], total.get_or_insert_default());
        let arm = wide::sub(widen(graph.fragments()[*fragment as usize]), widen(centre));
        let turning =
            advance(impulse.angular, wide::cross(arm, impulse.linear), placement.scale.into());
        (*linear, *angular) =
            (advance(*linear, impulse.linear, 1.0), advance(*angular, turning, 1.0));
    }
    let rows = placement.rotation_rows().map(widen);
    let narrow = |part: f64| (part as f32).clamp(f32::MIN, f32::MAX);
    let [linear, angular] = total?.map(|sum| rows.map(|row| narrow(wide::dot(row, sum))));
    let center_of_mass = placement.to_world(centre);
    Some(Push { object: Some(*id), parent: *id, piece: None, center_of_mass, linear, angular })
}
