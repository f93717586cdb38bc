//! The server's side.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use shockfront::Edit;

use super::poses::{INTERVAL, Movers};
use super::wire::{self, Frame, MAX_HASHES, Snapshot, ToClient, ToServer, Wire};
use super::{Channel, Outgoing};
use crate::body;
use crate::destruction::Destruction;
use crate::error::{Error, logged};
use crate::instance::{self, Instance};
use crate::settings::DestructionSettings;
use crate::step::Effect;

/// In physics steps: a client gets a snapshot no more often, however often it asks.
const SNAPSHOT_INTERVAL: u32 = 32;
/// So many fit in a datagram at the most bytes that one can take.
const POSES_PER_MESSAGE: usize = 36;
const TYPICAL_POSE_BYTES: f32 = 17.0;
/// The most of a step's shots and creaks that are sent, and of its impacts, the hardest first.
const MAX_EFFECTS: usize = 64;
const MAX_IMPACTS: usize = 2;

/// The resource of a plugin that was made [`as_server`](crate::ShockfrontPlugin::as_server).
///
/// Tell it who connects, give it what they send, and send them what it has [for them](Self::outgoing).
#[derive(Resource)]
pub struct DestructionServer {
    /// About the most that poses add to each client's traffic: 20,000 by default. Past it, slow pieces wait.
    pub pose_bytes_per_second: f32,
    clients: BTreeMap<u64, Peer>,
    outgoing: Vec<Outgoing>,
    movers: Movers,
    tick: u64,
}

#[derive(Default)]
struct Peer {
    /// The hashes of the graphs that it has.
    graphs: BTreeSet<u64>,
    /// Whether it has had a snapshot that the next frame applies to.
    is_following: bool,
    needs_snapshot: bool,
    /// Until it may have one.
    steps_to_wait: u32,
}

impl DestructionServer {
    pub(crate) fn new() -> Self {
        Self {
            pose_bytes_per_second: 20_000.0,
            clients: default(),
            outgoing: default(),
            movers: default(),
            tick: 0,
        }
    }

    /// Adds a client, by a number of your own. It is sent nothing until it asks to join.
    pub fn connect(&mut self, client: u64) {
        self.disconnect(client);
        self.clients.insert(client, Peer::default());
    }

    /// Forgets a client, and what was waiting for it.
    pub fn disconnect(&mut self, client: u64) {
        self.clients.remove(&client);
        self.outgoing.retain(|message| message.client != client);
    }

    /// Takes one of a client's [messages](crate::DestructionClient::outgoing).
    ///
    /// # Errors
    /// The client is not connected, or the bytes are [no message](Error::BadMessage). Nothing is then changed.
    pub fn receive(&mut self, client: u64, bytes: &[u8]) -> Result<(), Error> {
        let peer = self.clients.get_mut(&client).ok_or(Error::NotConnected(client))?;
        let hashes = match ToServer::from_bytes(bytes)? {
            ToServer::Have(hashes) => hashes,
            ToServer::Join(hashes) => {
                (peer.is_following, peer.needs_snapshot) = (false, true);
                peer.graphs.clear();
                hashes
            }
        };
        let room = MAX_HASHES.saturating_sub(peer.graphs.len());
        peer.graphs.extend(hashes.into_iter().take(room));
        Ok(())
    }

    /// Takes the messages that wait to be sent. Call it every frame.
    pub fn outgoing(&mut self) -> impl Iterator<Item = Outgoing> + use<> {
        std::mem::take(&mut self.outgoing).into_iter()
    }

    /// For a world that the clients' frames no longer lead to.
    pub(crate) fn start_again(&mut self) {
        for peer in self.clients.values_mut().filter(|peer| peer.is_following) {
            (peer.is_following, peer.needs_snapshot, peer.steps_to_wait) = (false, true, 0);
        }
    }
}

/// Sends a snapshot to each client that is due one. No step may be in flight.
pub(crate) fn welcome(world: &mut World) {
    world.resource_scope(|world, server: Mut<DestructionServer>| {
        let DestructionServer { clients, outgoing, tick, .. } = server.into_inner();
        for (&client, peer) in clients {
            peer.steps_to_wait = peer.steps_to_wait.saturating_sub(1);
            if !peer.needs_snapshot || peer.steps_to_wait > 0 {
                continue;
            }
            (peer.needs_snapshot, peer.steps_to_wait) = (false, SNAPSHOT_INTERVAL);
            match snapshot(world, peer, *tick) {
                Ok(bytes) => {
                    outgoing.push(Outgoing { client, channel: Channel::Reliable, bytes });
                    peer.is_following = true;
                }
                Err(error) => _ = world.write_message(logged(None, error)),
            }
        }
    });
}

fn snapshot(world: &mut World, peer: &mut Peer, tick: u64) -> shockfront::Result<Vec<u8>> {
    let mut sent = Vec::new();
    let is_known = |hash| {
        sent.push(hash);
        peer.graphs.contains(&hash)
    };
    let save = world.resource_mut::<Destruction>().save_for_copy(is_known)?;
    peer.graphs.extend(sent);
    let destructibles = instance::all(world).map(|(entity, instance)| {
        let ids = |is_piece| {
            let bodies =
                body::family(world, entity).filter(move |body| (body.0 != entity) == is_piece);
            bodies.map(|body| body.1.object().into())
        };
        (instance.identity, ids(false).next(), ids(true).collect())
    });
    let snapshot = Snapshot { tick, save, destructibles: destructibles.collect() };
    Ok(ToClient::Snapshot(wire::deflate(&snapshot.to_bytes())).to_bytes())
}

/// Sends the step that has just ended, if this is a server.
pub(crate) fn send_step(world: &mut World, effects: &[Effect]) {
    world.try_resource_scope(|world, mut server: Mut<DestructionServer>| {
        server.tick += 1;
        // A packet that is past its limit, or that a game has turned off, is replaced by a snapshot.
        if let Err(error) = send(world, &mut server, effects) {
            world.write_message(logged(None, error));
            server.start_again();
        }
    });
}

fn send(
    world: &mut World,
    server: &mut DestructionServer,
    effects: &[Effect],
) -> shockfront::Result<()> {
    let DestructionServer { pose_bytes_per_second, clients, outgoing, movers, tick } = server;
    let rests = movers.follow(world.resource::<Destruction>().scene(), *tick);
    if !clients.values().any(|peer| peer.is_following) {
        return Ok(());
    }
    let has_cracks = world.resource::<DestructionSettings>().reports_cracks;
    let mut destruction = world.resource_mut::<Destruction>();
    let packet = if has_cracks { destruction.packet_with_cracks() } else { destruction.packet() }?;
    let mut frame = Frame { tick: *tick, packet, rests, effects: chosen(effects), ..default() };
    let (destruction, mut graphs) = (world.resource::<Destruction>(), BTreeMap::new());
    for edit in destruction.changes().edits() {
        let &Edit::ObjectAdded { object, graph, graph_hash, .. } = edit else { continue };
        graphs.extend(destruction.scene().graph(graph).map(|graph| (graph_hash, graph)));
        let instance = destruction.destructible_of(object).and_then(|it| world.get::<Instance>(it));
        frame.added.extend(instance.map(|instance| (object.into(), instance.identity)));
    }
    let most =
        *pose_bytes_per_second * destruction.time_step() * INTERVAL as f32 / TYPICAL_POSE_BYTES;
    let poses = tick
        .is_multiple_of(INTERVAL)
        .then(|| movers.poses(destruction.scene(), *tick, most as usize));
    let message = |poses: &[_]| ToClient::Poses { tick: *tick, poses: poses.to_vec() }.to_bytes();
    let poses = Vec::from_iter(poses.unwrap_or_default().chunks(POSES_PER_MESSAGE).map(message));

    let mut message = ToClient::Frame(frame);
    for (&client, peer) in clients.iter_mut().filter(|(_, peer)| peer.is_following) {
        if let ToClient::Frame(frame) = &mut message {
            let lacking = graphs.iter().filter(|&(&hash, _)| peer.graphs.insert(hash));
            frame.graphs =
                lacking.map(|(_, graph)| wire::pack_graph(graph)).collect::<Result<_, _>>()?;
        }
        outgoing.push(Outgoing { client, channel: Channel::Reliable, bytes: message.to_bytes() });
        let unreliable = |bytes| Outgoing { client, channel: Channel::Unreliable, bytes };
        outgoing.extend(poses.iter().cloned().map(unreliable));
    }
    Ok(())
}

fn chosen(effects: &[Effect]) -> Vec<Effect> {
    let energy = |effect: &Effect| {
        if let Effect::Impact { energy, .. } = effect { Some(*energy) } else { None }
    };
    let (mut impacts, others): (Vec<_>, Vec<_>) =
        effects.iter().partition(|it| energy(it).is_some());
    impacts.sort_by(|a, b| energy(b).unwrap_or(0.0).total_cmp(&energy(a).unwrap_or(0.0)));
    impacts
        .into_iter()
        .take(MAX_IMPACTS)
        .chain(others.into_iter().take(MAX_EFFECTS))
        .cloned()
        .collect()
}
