//! What a world that records packets notes between steps.

use std::collections::BTreeMap;

use super::setting::{Setting, SettingKey};
use crate::{GraphId, Link, LinkId, ObjectId, Placement};

/// An object or a link that was added or removed between two steps.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Edit {
    /// By [`World::add_object`](crate::World::add_object).
    #[non_exhaustive]
    ObjectAdded {
        /// Its handle.
        object: ObjectId,
        /// Its graph.
        graph: GraphId,
        /// That graph's [hash](crate::Graph::content_hash).
        graph_hash: u64,
        /// Where it was put.
        placement: Placement,
        /// Whether the graph had no other object.
        is_first: bool,
    },
    /// By [`World::remove_object`](crate::World::remove_object). Its links went with it.
    ObjectRemoved(ObjectId),
    /// By [`World::add_link`](crate::World::add_link).
    LinkAdded(LinkId, Link),
    /// By [`World::remove_link`](crate::World::remove_link).
    LinkRemoved(LinkId),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Log {
    pub edits: Vec<Edit>,
    /// Only the last value of each, so that a late joiner who has it already is left as it is.
    pub settings: BTreeMap<SettingKey, Setting>,
}

impl Log {
    pub(crate) fn set(&mut self, setting: Setting) {
        self.settings.insert(setting.key(), setting);
    }
}
