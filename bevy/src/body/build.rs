//! Gives an entity the kind of body, the colliders and the mass of what its object has now.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_transform_interpolation::TranslationEasingState;
use shockfront::{ObjectId, Placement};

use super::colliders::{self, ColliderPart, Form, Groups, Settings};
use super::{DestructibleBody, Frozen, PieceOf};
use crate::destruction::Destruction;
use crate::entities::{self, has, insert, lineage};
use crate::instance::Instance;
use crate::{joints, riders};

/// In metres: how far a piece's centre of mass may move from its entity's origin before the origin follows.
const MAX_OFFSET: f32 = 0.5;

/// What a piece copies from the body that it came off.
type Inherited = (
    Settings,
    (LinearDamping, AngularDamping, GravityScale, MaxLinearSpeed, MaxAngularSpeed, SweptCcd),
    TransformInterpolation,
);

/// What [`rebuild`] gives a body, but for its kind.
type Built = (
    (DestructibleBody, Groups, Collider, Mass, AngularInertia, CenterOfMass),
    (NoAutoMass, NoAutoAngularInertia, NoAutoCenterOfMass),
);

/// A new entity for a piece, at rest.
pub(crate) fn spawn_piece(
    world: &mut World,
    destructible: Entity,
    parent: Entity,
    object: ObjectId,
) -> Option<Entity> {
    let destruction = world.resource::<Destruction>();
    let placement = destruction.scene().placement(object).ok()?;
    let center = destruction.contents(object).ok()?.center_of_mass.into();
    let transform = world.get::<Instance>(destructible)?.transform(placement, center);
    let piece = world.spawn((transform, Visibility::default())).id();
    if let Ok(mut parent) = world.get_entity_mut(parent) {
        parent.clone_components::<Inherited>(piece);
    }
    if rebuild(world, destructible, piece, object).is_none() {
        _ = world.try_despawn(piece);
    }
    // Last, so that an observer of it finds the piece complete.
    insert(world, piece, PieceOf(destructible));
    world.get_entity(piece).is_ok().then_some(piece)
}

pub(crate) fn rebuild(
    world: &mut World,
    destructible: Entity,
    entity: Entity,
    object: ObjectId,
) -> Option<()> {
    let destruction = world.resource::<Destruction>();
    let (contents, level) = (destruction.contents(object).ok()?, destruction.level_of(object)?.1);
    let placement @ Placement { scale, .. } = destruction.scene().placement(object).ok()?;
    let model = world.get::<Instance>(destructible)?.model.clone();
    let shape = model.levels.get(level)?;
    let groups = shape.hulls.groups(contents.fragments()).ok()?;
    let (center, old) =
        (Vec3::from(contents.center_of_mass), world.get::<DestructibleBody>(entity));
    let origin = match old.map(|body| body.origin) {
        _ if entity == destructible => Vec3::ZERO,
        Some(old) if old.distance(center) * scale <= MAX_OFFSET => old,
        Some(old) => {
            recentre(world, entity, center - old, model.stretch, scale).map(|()| center)?
        }
        None => center,
    };

    // An anchored body never turns, so the work of finding its inertia is spared.
    let volumes = shape.graph.volumes();
    let hulls = (!contents.anchored || volumes.is_none()).then(|| shape.hulls.mass(&groups));
    let hulls = hulls.filter(|hulls| hulls.mass() > 0.0);
    let volume = volumes.map(|all| contents.fragments().iter().map(|&id| all[id as usize]).sum());
    let volume = volume.or(hulls.map(|hulls| hulls.mass())).unwrap_or(1.0) * scale.powi(3);
    // `material` reads every bond, so it is asked only for a graph with no volumes.
    let material = || world.resource::<Destruction>().material(object).ok();
    let mass = contents.mass.or_else(|| Some(volume * material()?.density.unwrap_or(1.0)))?;
    // The hulls know nothing of densities, so they give only the inertia.
    let inertia = hulls.map_or(AngularInertia::new(Vec3::splat(mass)), |hulls| AngularInertia {
        principal: hulls.principal_inertia().max(Vec3::ZERO)
            * (mass / hulls.mass() * scale * scale),
        local_frame: hulls.principal_inertia_local_frame,
    });
    let center = (center - origin) * scale;
    let by_hand = (NoAutoMass, NoAutoAngularInertia, NoAutoCenterOfMass);
    insert(world, entity, (Mass(mass), inertia, CenterOfMass(center), by_hand));

    let is_whole = level == 0 && contents.fragments().len() == shape.graph.fragments().len();
    let is_held = fit_kind(world, destructible, entity, contents.anchored, (placement, origin))?;
    if has::<RigidBody>(world, entity) {
        // Pushes need these before Avian next works them out.
        let inertia =
            ComputedAngularInertia::new_with_local_frame(inertia.principal, inertia.local_frame);
        insert(world, entity, (ComputedMass::new(mass), inertia, ComputedCenterOfMass(center)));
    }
    let bounds = shape.hulls.bounds(&groups);
    let form = Form { is_loose: !is_held && !is_whole, origin, stretch: model.stretch };
    colliders::fit(world, entity, &shape.hulls, groups, form)?;
    let mut destruction = world.resource_mut::<Destruction>();
    destruction.entities.insert(object, entity);
    destruction.needs_meshes = true;
    let body =
        DestructibleBody { object, destructible, contents, level, origin, bounds, scale, volume };
    insert(world, entity, body);
    Some(())
}

/// Moves an entity's origin by a step in the graph's space, and leaves all that it has where it is.
fn recentre(
    world: &mut World,
    entity: Entity,
    step: Vec3,
    stretch: Vec3,
    scale: f32,
) -> Option<()> {
    let mut transform = world.get_mut::<Transform>(entity)?;
    let shift = transform.rotation * (transform.scale * step / stretch);
    transform.translation += shift;
    if let Some(mut easing) = world.get_mut::<TranslationEasingState>(entity) {
        let TranslationEasingState { start, end } = &mut *easing;
        start.iter_mut().chain(end).for_each(|point| *point += shift);
    }
    if let Some(&Rotation(rotation)) = world.get(entity) {
        world.get_mut::<Position>(entity)?.0 += rotation * step * scale;
    }
    for child in entities::children(world, entity) {
        if !has::<ColliderPart>(world, child)
            && let Some(mut transform) = world.get_mut::<Transform>(child)
        {
            transform.translation -= step / stretch;
        }
    }
    joints::shift_anchors(world, entity, -step * scale);
    Some(())
}

/// A destructible's parent and transform, if that makes it part of a body which may move or break.
fn seat(world: &World, destructible: Entity) -> Option<(Entity, Transform)> {
    let instance = world.get::<Instance>(destructible).filter(|it| it.own_kind.is_none())?;
    let now = || Some((world.get::<ChildOf>(destructible)?.0, *world.get(destructible)?));
    let (parent, transform) = instance.former_seat.or_else(now)?;
    let mut bodies = lineage(world, parent).filter_map(|link| Some((link, world.get(link)?)));
    let (carrier, kind): (_, &RigidBody) = bodies.next()?;
    (!kind.is_static() || has::<DestructibleBody>(world, carrier)).then_some((parent, transform))
}

/// Gives an entity its kind of rigid body, or has its parent's carry it. Returns whether it is held in place.
fn fit_kind(
    world: &mut World,
    destructible: Entity,
    entity: Entity,
    is_anchored: bool,
    (placement, origin): (Placement, Vec3),
) -> Option<bool> {
    let (instance, is_piece) = (world.get::<Instance>(destructible)?, entity != destructible);
    let is_held = is_anchored || !(is_piece || instance.began_anchored);
    let own_kind = instance.own_kind.filter(|kind| !is_piece && is_held && !kind.is_dynamic());
    let (offset, global) = (origin / instance.model.stretch, instance.transform(placement, origin));
    let seat = seat(world, destructible);
    if let Some((parent, transform)) = seat.filter(|_| is_held) {
        if !has::<ChildOf>(world, entity) {
            entities::remove::<RigidBody>(world, entity);
            insert(
                world,
                entity,
                (ChildOf(parent), transform * Transform::from_translation(offset)),
            );
        }
        if !is_piece {
            world.get_mut::<Instance>(entity)?.former_seat = None;
        }
        return Some(true);
    }
    if seat.is_some() && has::<ChildOf>(world, entity) {
        if !is_piece {
            world.get_mut::<Instance>(entity)?.former_seat = seat;
        }
        entities::remove::<ChildOf>(world, entity);
        insert(world, entity, (global, Position(global.translation), Rotation(global.rotation)));
    }
    let kind = match own_kind {
        Some(kind) => kind,
        None if is_anchored || has::<Frozen>(world, entity) => RigidBody::Static,
        None if world.resource::<Destruction>().is_client => RigidBody::Kinematic,
        None => RigidBody::Dynamic,
    };
    if world.get::<RigidBody>(entity) != Some(&kind) {
        insert(world, entity, kind);
    }
    Some(is_anchored || own_kind.is_some())
}

/// Puts a body where its object is. One that is carried stays with its carrier.
pub(crate) fn place(world: &mut World, entity: Entity) -> Option<()> {
    let body = world.get::<DestructibleBody>(entity).filter(|_| has::<RigidBody>(world, entity))?;
    let placement = world.resource::<Destruction>().scene().placement(body.object).ok()?;
    let global = world.get::<Instance>(body.destructible)?.transform(placement, body.origin);
    entities::set_global_transform(world, entity, global);
    insert(world, entity, (Position(global.translation), Rotation(global.rotation)));
    Some(())
}

/// Despawns a piece. A destructible's entity is the game's, so it only loses its body.
pub(crate) fn remove(world: &mut World, entity: Entity) {
    let Some(&DestructibleBody { destructible, .. }) = world.get(entity) else { return };
    joints::break_all(world, entity);
    if destructible != entity {
        riders::rescue(world, entity);
        _ = world.try_despawn(entity);
        return;
    }
    let parts = colliders::parts(world, entity);
    // An old position would overrule the transform when it next gets a body.
    entities::remove::<(Built, RigidBody, Position, Rotation)>(world, entity);
    parts.into_iter().for_each(|part| _ = world.try_despawn(part));
}
