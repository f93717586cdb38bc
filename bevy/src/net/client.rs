//! The client's side: what it has received, and what it asks for.

use std::collections::{BTreeMap, VecDeque};

use bevy::prelude::*;
use shockfront::Graph;

use super::tracks::Tracks;
use super::wire::{self, Frame, MAX_HASHES, Snapshot, ToClient, ToServer, Wire};
use crate::error::Error;
use crate::identity::Identity;

/// In physics steps: how long it waits for a snapshot before it asks again.
const PATIENCE: u32 = 640;
/// A client that has this many frames to play is better served by a snapshot.
const MAX_FRAMES: usize = 1024;
/// In steps: poses further ahead of the frames than this are ignored.
const MAX_LEAD: u64 = 256;

/// The resource of a plugin that was made [`as_client`](crate::ShockfrontPlugin::as_client).
///
/// Give it what the server sends, and send the server what it has [for it](Self::outgoing). It asks to join once its
/// level has loaded, and asks again by itself whenever it cannot follow.
#[derive(Resource)]
pub struct DestructionClient {
    /// How many of the server's steps it plays behind the newest that it has: 8 by default. More hides more loss.
    pub delay: u32,
    outgoing: Vec<Vec<u8>>,
    /// By hash, all that it has made or been sent.
    pub(super) graphs: BTreeMap<u64, Graph>,
    /// Those of them that the server has yet to hear of.
    untold: Vec<u64>,
    /// The tick of the frame that it needs next, or `None` if it needs a snapshot.
    next: Option<u64>,
    /// Until it asks for that snapshot.
    steps_to_wait: u32,
    pub(super) snapshot: Option<Snapshot>,
    pub(super) frames: VecDeque<Frame>,
    /// The latest tick of any message.
    pub(super) newest: u64,
    pub(super) playhead: f64,
    pub(super) tracks: Tracks,
    /// The server's destructibles, by key.
    pub(super) identities: BTreeMap<u64, Identity>,
    pub(super) needs_binding: bool,
}

impl DestructionClient {
    pub(crate) fn new() -> Self {
        Self {
            delay: 8,
            outgoing: default(),
            graphs: default(),
            untold: default(),
            next: None,
            // So that the level's colliders are known by then.
            steps_to_wait: 1,
            snapshot: None,
            frames: default(),
            newest: 0,
            playhead: 0.0,
            tracks: default(),
            identities: default(),
            needs_binding: false,
        }
    }

    /// Takes one of the server's [messages](crate::Outgoing), from either channel.
    ///
    /// # Errors
    /// The bytes are [no message](Error::BadMessage). Nothing is then changed, and if they stood for one that it
    /// needed, it soon asks for a snapshot.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match (ToClient::from_bytes(bytes)?, self.next) {
            (ToClient::Snapshot(bytes), _) => {
                let snapshot = Snapshot::from_bytes(&wire::inflate(&bytes)?)?;
                self.next = Some(snapshot.tick.checked_add(1).ok_or(Error::BadMessage)?);
                (self.newest, self.playhead) =
                    (snapshot.tick, snapshot.tick as f64 - f64::from(self.delay));
                (self.snapshot, self.frames, self.tracks) = (Some(snapshot), default(), default());
            }
            (ToClient::Frame(frame), Some(next)) if frame.tick >= next => {
                if frame.tick > next || self.frames.len() == MAX_FRAMES {
                    self.resynchronise();
                } else {
                    (self.next, self.newest) = (next.checked_add(1), self.newest.max(frame.tick));
                    self.frames.push_back(frame);
                }
            }
            // A pose that is overdue might undo an exact one.
            (ToClient::Poses { tick, poses }, Some(next))
                if tick as f64 > self.playhead && tick.saturating_sub(next) < MAX_LEAD =>
            {
                self.newest = self.newest.max(tick);
                poses
                    .iter()
                    .for_each(|pose| self.tracks.add(pose.object.into(), tick, pose.isometry()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the messages that wait to be sent. They must arrive, in order.
    pub fn outgoing(&mut self) -> impl Iterator<Item = Vec<u8>> + use<> {
        std::mem::take(&mut self.outgoing).into_iter()
    }

    /// Whether it has joined, and is following the server.
    pub fn is_synchronised(&self) -> bool {
        self.next.is_some() && self.snapshot.is_none()
    }

    /// Asks for a snapshot, as it must on a new connection. Until that comes, its destructibles stay as they are.
    pub fn resynchronise(&mut self) {
        (self.next, self.steps_to_wait, self.snapshot) = (None, 0, None);
        self.frames.clear();
    }

    /// Notes a graph that it has made for itself, which the server then need not send.
    pub(crate) fn learn(&mut self, hash: u64, graph: &Graph) {
        if self.graphs.insert(hash, graph.clone()).is_none() {
            self.untold.push(hash);
        }
    }

    /// For a new destructible, which the server may have already.
    pub(crate) fn bind_again(&mut self) {
        self.needs_binding = true;
    }

    /// Once in each physics step.
    pub(super) fn ask(&mut self, is_loading: impl FnOnce() -> bool) {
        let message = match self.next {
            Some(_) if self.untold.is_empty() => return,
            Some(_) => ToServer::Have(self.untold.drain(..).take(MAX_HASHES).collect()),
            None if self.steps_to_wait > 0 => {
                self.steps_to_wait -= 1;
                return;
            }
            None if is_loading() => return,
            None => {
                (self.steps_to_wait, self.untold) = (PATIENCE, Vec::new());
                ToServer::Join(self.graphs.keys().copied().take(MAX_HASHES).collect())
            }
        };
        self.outgoing.push(message.to_bytes());
    }
}
