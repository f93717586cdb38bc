//! A server and its clients, over any transport.
//!
//! The server sends each step as a frame, which has the library's packet, and the poses of what moves as
//! messages that may be lost. A client plays both back a little late, so that it has poses to interpolate between.

mod client;
mod playback;
mod poses;
mod server;
mod tracks;
mod wire;

pub use client::DestructionClient;
pub(crate) use playback::play;
pub use server::DestructionServer;
pub(crate) use server::{send_step, welcome};
pub(crate) use wire::Id;

/// How a message must travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// It must arrive, and in the order in which it was sent. It may be of any size.
    Reliable,
    /// It may be lost, repeated or overtaken. It fits in one datagram of 1,200 bytes.
    Unreliable,
}

/// A message for the game to send to a client.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outgoing {
    /// The number that [`DestructionServer::connect`] was given.
    pub client: u64,
    /// How it must travel.
    pub channel: Channel,
    /// For [`DestructionClient::receive`].
    pub bytes: Vec<u8>,
}
