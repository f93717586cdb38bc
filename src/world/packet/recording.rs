//! What a packet needs to know of the world that its step began in.

use crate::Edit;
use crate::step::PacketHeader;

pub(in crate::world) struct Recording {
    pub header: PacketHeader,
    pub edits: Vec<Edit>,
}
