//! Plays back what a client has received, before each physics step.

use avian3d::prelude::*;
use bevy::prelude::*;
use shockfront::{ObjectId, Placement};

use super::DestructionClient;
use super::tracks::{Track, Tracks};
use super::wire::{self, Frame, Snapshot};
use crate::body::{self, DestructibleBody, Motion};
use crate::cover::{self, MOVING};
use crate::destruction::{Destruction, Owner};
use crate::error::{Error, logged};
use crate::register::Waiting;
use crate::save::{Comparisons, reconcile};
use crate::{identity, instance, step};

/// In steps. A playhead that is further behind jumps.
const MAX_LAG: f64 = 32.0;
/// How much faster it runs for each step that it is behind, and the most.
const CATCHING_UP: f64 = 0.01;
const MAX_CATCHING_UP: f64 = 0.25;
/// The most frames in one physics step.
const MAX_PLAYED: usize = 64;

fn client(world: &mut World) -> &mut DestructionClient {
    world.resource_mut::<DestructionClient>().into_inner()
}

pub(crate) fn play(world: &mut World) {
    let seconds = world.resource::<Time>().delta_secs();
    if let Err(error) = follow_server(world, seconds) {
        world.write_message(logged(None, error));
        client(world).resynchronise();
    }
    world.resource_scope(|world, mut client: Mut<DestructionClient>| {
        client.ask(|| {
            world.query::<&Waiting>().iter(world).next().is_some()
                || cover::is_loading(world.resource())
        });
    });
}

fn follow_server(world: &mut World, seconds: f32) -> Result<(), Error> {
    if let Some(snapshot) = client(world).snapshot.take() {
        load(world, snapshot)?;
    }
    let steps = f64::from(seconds / world.resource::<Destruction>().time_step());
    let DestructionClient { playhead, newest, delay, .. } = client(world);
    let lag = *newest as f64 - f64::from(*delay) - (*playhead + steps);
    let rate = 1.0 + (lag * CATCHING_UP).clamp(-MAX_CATCHING_UP, MAX_CATCHING_UP);
    *playhead = (*playhead + if lag > MAX_LAG { lag } else { steps * rate }).min(*newest as f64);
    let (time, next) = (*playhead, (*playhead + steps * rate).min(*newest as f64));

    bind(world);
    for _ in 0..MAX_PLAYED {
        let Some(frame) = client(world).frames.pop_front_if(|frame| frame.tick as f64 <= time)
        else {
            break;
        };
        apply(world, frame)?;
        bind(world);
    }
    // The game has its own copies of the server's moving bodies, and these do not follow them.
    let mut destruction = world.resource_mut::<Destruction>();
    let scene = destruction.scene();
    for object in Vec::from_iter(scene.objects().filter(|&id| scene.layers(id) == Ok(MOVING))) {
        destruction.set_layers(object, 0)?;
    }
    let mut tracks = std::mem::take(&mut client(world).tracks);
    tracks.0.retain(|&object, track| {
        match world.resource::<Destruction>().scene().placement(object) {
            Ok(placement) => {
                drive(world, (object, placement), track, [time, next], seconds);
                true
            }
            // Its frame may be yet to come.
            Err(_) => track.forget_until((time - 8.0 * MAX_LAG) as u64),
        }
    });
    client(world).tracks = tracks;
    Ok(())
}

fn load(world: &mut World, Snapshot { save, destructibles, .. }: Snapshot) -> Result<(), Error> {
    world.resource_scope(|world, mut client: Mut<DestructionClient>| {
        let Destruction { world, owners, .. } = world.resource_mut::<Destruction>().into_inner();
        world.load_with_graphs(&save, client.graphs.values())?;
        for id in world.scene().graphs().filter(|&id| world.scene().coarser_of(id).is_none()) {
            let graph = world.scene().graph(id)?;
            client.graphs.entry(graph.content_hash()).or_insert_with(|| graph.clone());
        }
        owners.clear();
        client.identities.clear();
        for (identity, own, pieces) in destructibles {
            let owner = |is_piece| Owner { key: identity.key, is_piece };
            owners.extend(own.map(|id| (id.into(), owner(false))));
            owners.extend(pieces.into_iter().map(|id| (id.into(), owner(true))));
            client.identities.insert(identity.key, identity);
        }
        client.bind_again();
        Ok(())
    })
}

/// Gives the server's objects to the destructibles that the game has spawned here.
fn bind(world: &mut World) {
    if !std::mem::take(&mut client(world).needs_binding) {
        return;
    }
    let identities = &world.resource::<DestructionClient>().identities;
    let living = &world.resource::<Destruction>().destructibles;
    let spare = living.iter().filter(|(key, _)| !identities.contains_key(key));
    let lost = identities.values().filter(|identity| !living.contains_key(&identity.key));
    let lost = Vec::from_iter(lost.filter_map(|identity| Some((identity.key, identity.home?))));
    let fit = |key, entity| {
        world.get::<identity::Identity>(entity).is_some_and(|it| it.model == identities[&key].model)
    };
    for (key, entity) in identity::pair(world, &lost, &mut spare.map(|it| *it.1).collect(), fit) {
        instance::rename(world, entity, key);
    }
    reconcile(world, &mut Comparisons::default());
}

fn apply(world: &mut World, frame: Frame) -> Result<(), Error> {
    for bytes in &frame.graphs {
        let graph = wire::unpack_graph(bytes)?;
        client(world).graphs.insert(graph.content_hash(), graph);
    }
    frame.effects.iter().for_each(|effect| _ = effect.write(world));
    world.resource_scope(|world, client: Mut<DestructionClient>| {
        let mut destruction = world.resource_mut::<Destruction>();
        let mut tried = Vec::new();
        // A refused packet changes nothing, and names the first graph that it lacks.
        loop {
            match destruction.apply_packet(&frame.packet).map(|_| ()) {
                Err(error @ shockfront::Error::MissingGraph(hash)) if !tried.contains(&hash) => {
                    destruction.add_graph(client.graphs.get(&hash).ok_or(error)?.clone())?;
                    tried.push(hash);
                }
                result => return result,
            }
        }
    })?;
    for &(object, identity) in &frame.added {
        let owner = Owner { key: identity.key, is_piece: false };
        world.resource_mut::<Destruction>().owners.insert(object.into(), owner);
        client(world).identities.insert(identity.key, identity);
        client(world).bind_again();
    }
    step::follow(world, &[]);
    step::collect(world);
    for (object, translation, rotation, scale) in frame.rests {
        let placement = Placement::at(translation).with_rotation(rotation).with_scale(scale);
        rest(world, object.into(), placement, frame.tick);
    }
    Ok(())
}

fn rest(world: &mut World, object: ObjectId, placement: Placement, tick: u64) -> Option<()> {
    let Tracks(tracks) = &mut client(world).tracks;
    if tracks.get_mut(&object).is_some_and(|track| !track.forget_until(tick)) {
        tracks.remove(&object);
    }
    let mut destruction = world.resource_mut::<Destruction>();
    destruction.move_object(object, placement).ok()?;
    let entity = destruction.entity(object)?;
    Motion::default().set(world, entity);
    body::place(world, entity)
}

/// Puts an object where it is at the first time, with the velocity that takes it to where it is at the second.
fn drive(
    world: &mut World,
    (object, Placement { translation, rotation, scale }): (ObjectId, Placement),
    track: &mut Track,
    times: [f64; 2],
    seconds: f32,
) -> Option<()> {
    let stands = Isometry3d::new(Vec3::from(translation), Quat::from_array(rotation).normalize());
    track.start_at(times[0], stands).then_some(())?;
    let entity = world.resource::<Destruction>().entity(object);
    let body = entity.and_then(|entity| world.get::<DestructibleBody>(entity));
    let pivot = body.map_or(Vec3::ZERO, |body| Vec3::from(body.contents.center_of_mass) * scale);
    let (now, next) = (track.at(times[0], pivot)?, track.at(times[1], pivot)?);
    let Some((entity, origin)) = entity.zip(body.map(|body| body.origin * scale)) else {
        let placement =
            Placement::at(now.translation).with_rotation(now.rotation).with_scale(scale);
        return world.resource_mut::<Destruction>().move_object(object, placement).ok();
    };
    // What is carried goes with the game's copy of its carrier.
    world.get::<RigidBody>(entity).filter(|_| seconds > 0.0)?;
    world.get_mut::<Position>(entity)?.0 = now * origin;
    world.get_mut::<Rotation>(entity)?.0 = now.rotation;
    let turn = next.rotation * now.rotation.inverse();
    let angular = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis() / seconds;
    Motion { linear: (next * pivot - now * pivot) / seconds, angular, ..default() }
        .set(world, entity)
}
