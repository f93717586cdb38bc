//! The impulses on fragments, summed over the rigid bodies that a step leaves.

use super::changes::Changes;
use super::impulses::FragmentImpulse;
use super::mass::weigh;
use super::reached::{Reached, ReachedObject};
use super::state::State;
use crate::ObjectId;
use crate::math::vector::Vec3;
use crate::math::wide::{self, Wide, advance, widen};

/// What a step's queries give one new piece or loose object, in world space.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Push {
    /// What is pushed, or `None` for debris.
    pub object: Option<ObjectId>,
    /// The object that had its fragments when the step began: itself, unless it is a new piece.
    pub parent: ObjectId,
    /// For a new piece, its position among those of its parent's [split](crate::Split).
    pub piece: Option<usize>,
    /// Where its centre of mass was when the step began.
    pub center_of_mass: [f32; 3],
    /// The change in its momentum.
    pub linear: [f32; 3],
    /// The change in its angular momentum about its centre of mass.
    pub angular: [f32; 3],
}

impl Changes {
    /// The push on each piece and object that has no anchor, and that a query
    /// [with an impulse](crate::Query::with_impulse) reached. They are in order of (parent, piece).
    ///
    /// ```
    /// # use shockfront::{Backend, Engine, Graph, Placement, Query, World};
    /// # let mut world = World::new(Engine::new(Backend::Cpu)?);
    /// let cube = world.add_graph(Graph::new([[0.0; 3]], [])?.with_volumes([8.0])?)?;
    /// let cube = world.add_object(cube, Placement::at([3.0, 0.0, 0.0]))?;
    /// let blast = Query::radial([0.0; 3], 2.0, 4.0).with_impulse(100.0);
    /// let push = world.step_flat(&[blast])?.pushes()[0];
    /// assert_eq!((push.object, push.linear), (Some(cube), [200.0, 0.0, 0.0]));
    /// # Ok::<(), shockfront::Error>(())
    /// ```
    pub fn pushes(&self) -> &[Push] {
        &self.pushes
    }
}

/// Scratch memory.
#[derive(Debug, Default)]
pub(super) struct Pusher {
    /// The fragments of the object that stays.
    fragments: Vec<u32>,
}

impl Pusher {
    /// Lists the pushes of a step that has just changed the world.
    pub(super) fn list(
        &mut self,
        state: &State,
        (impulses, reached): (&[FragmentImpulse], &Reached),
        changes: &mut Changes,
    ) {
        let mut pushes = std::mem::take(&mut changes.pushes);
        for own in impulses.chunk_by(|a, b| a.object == b.object) {
            let Some(parent) = reached.get(own[0].object) else { continue };
            pushes.extend(self.on_what_stays(state, parent, own));
            let Some((out, broken)) = changes.find(parent.id) else { continue };
            let pieces = out.pieces[broken.pieces.clone()].iter().enumerate();
            for (at, piece) in pieces.filter(|(_, piece)| !piece.anchored) {
                let fragments = piece.fragments(&out.fragments);
                let push = push_on(parent, own, fragments, piece.center_of_mass);
                pushes.extend(push.map(|push| Push {
                    object: piece.object,
                    piece: Some(at),
                    ..push
                }));
            }
        }
        changes.pushes = pushes;
    }

    fn on_what_stays(
        &mut self,
        state: &State,
        parent: &ReachedObject,
        impulses: &[FragmentImpulse],
    ) -> Option<Push> {
        let object = state.scene.object(parent.id).ok()?;
        let anchors = state.anchors_of(parent.id).ok()?;
        if anchors.iter().any(|&anchor| object.fragment_set.has_fragment(anchor)) {
            return None;
        }
        self.fragments.clear();
        self.fragments.extend(object.fragment_set.fragment_ids(&parent.graph.layout));
        let density = state.material_in_effect(object).density.unwrap_or(1.0);
        let (_, centre) = weigh(&parent.graph, &self.fragments, density, parent.placement.scale);
        push_on(parent, impulses, &self.fragments, centre)
    }
}

/// The sum over these fragments of a parent's, about a centre in its graph's space.
fn push_on(
    parent: &ReachedObject,
    impulses: &[FragmentImpulse],
    fragments: &[u32],
    centre: Vec3,
) -> Option<Push> {
    let ReachedObject { id, graph, placement, .. } = parent;
    let mut total = None::<[Wide; 2]>;
    for fragment in fragments {
        let Ok(at) = impulses.binary_search_by_key(fragment, |own| own.fragment) else { continue };
        let (own, [linear, angular]) = (&impulses[at], total.get_or_insert_default());
        let arm = wide::sub(widen(graph.fragments()[*fragment as usize]), widen(centre));
        let turning = advance(own.angular, wide::cross(arm, own.linear), placement.scale.into());
        (*linear, *angular) = (advance(*linear, own.linear, 1.0), advance(*angular, turning, 1.0));
    }
    let rows = placement.rotation_rows().map(widen);
    let narrow = |part: f64| (part as f32).clamp(f32::MIN, f32::MAX);
    let [linear, angular] = total?.map(|own| rows.map(|row| narrow(wide::dot(row, own))));
    let center_of_mass = placement.to_world(centre);
    Some(Push { object: Some(*id), parent: *id, piece: None, center_of_mass, linear, angular })
}
