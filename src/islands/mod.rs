//! What comes loose when bonds break.

pub(crate) mod editor;
pub(crate) mod search;
