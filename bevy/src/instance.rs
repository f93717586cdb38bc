//! What the plugin keeps on a destructible, for it and for its pieces.

use std::sync::Arc;

use avian3d::prelude::RigidBody;
use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use shockfront::{Graph, Placement};

use crate::destruction::Destruction;
use crate::error::Error;
use crate::model::Model;

/// Scales that come out of a matrix differ by rounding.
pub(crate) const SCALE_TOLERANCE: f32 = 1e-4;

#[derive(Component)]
#[component(on_discard = forget)]
pub(crate) struct Instance {
    pub model: Arc<Model>,
    /// The model's, stretched. An object's scale is uniform, so the rest of the entity's is baked in.
    pub graph: Graph,
    pub stretch: Vec3,
    /// Names it in a save. It comes from the model and the first placement, whatever the order of spawning.
    pub key: u64,
    /// The kind of body that the game gave it.
    pub own_kind: Option<RigidBody>,
    pub began_anchored: bool,
    /// The entities that draw it while it is unbroken.
    pub templates: Vec<Entity>,
    /// Those that draw each fragment. Empty while it is unbroken.
    pub drawn: Vec<Vec<Entity>>,
}

fn forget(mut world: DeferredWorld, context: HookContext) {
    let Some(instance) = world.get::<Instance>(context.entity) else { return };
    let (key, graph) = (instance.key, instance.graph.clone());
    if let Some(mut destruction) = world.get_resource_mut::<Destruction>() {
        destruction.keys.remove(&key);
        destruction.abandoned_graphs.push(graph);
    }
}

impl Instance {
    pub fn transform(&self, placement: Placement) -> Transform {
        Transform {
            translation: placement.translation.into(),
            rotation: Quat::from_array(placement.rotation),
            scale: self.stretch * placement.scale,
        }
    }
}

/// What is left of a scale once that along x is taken out.
pub(crate) fn stretch_of(scale: Vec3) -> Result<Vec3, Error> {
    if !scale.is_finite() || scale.min_element() <= 0.0 {
        return Err(Error::Scale(scale));
    }
    let stretch = scale / scale.x;
    Ok(if stretch.abs_diff_eq(Vec3::ONE, SCALE_TOLERANCE) { Vec3::ONE } else { stretch })
}

/// An entity's transform within an ancestor, or within the world. `GlobalTransform` lags behind a spawn.
pub(crate) fn transform_within(
    world: &World,
    entity: Entity,
    ancestor: Option<Entity>,
) -> GlobalTransform {
    let chain = std::iter::successors(Some(entity), |&link| Some(world.get::<ChildOf>(link)?.0));
    let transforms =
        chain.take_while(|&link| Some(link) != ancestor).filter_map(|link| world.get(link));
    transforms.fold(GlobalTransform::IDENTITY, |inner, &outer: &Transform| outer * inner)
}
