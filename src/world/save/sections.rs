//! Optional parts of a save or of a graph in it, after the fixed body: each a tag, a length and that many bytes.
//!
//! A reader that does not know a tag skips it if it begins with a small letter, and otherwise
//! refuses the save, since it would lose state.

use super::bytes::{Reader, Writer, corrupt};
use crate::Result;

pub(super) type Tag = [u8; 4];

/// Fragments that the next step crushes.
pub(super) const CRUSHED: Tag = *b"CRSH";
/// The sums of objects with much damage, at about half the size that the body gives them.
pub(super) const DAMAGE: Tag = *b"DAMG";
/// Invulnerability and user data, for the objects that have either.
pub(super) const OBJECT_SETTINGS: Tag = *b"OBJS";
/// Bonds that a change of material has left past their toughness.
pub(super) const OVER_TOUGHNESS: Tag = *b"OVER";
/// Fragments that the next step removes.
pub(super) const REMOVED: Tag = *b"REMV";
/// Rubble's settings and its pieces.
pub(super) const RUBBLE: Tag = *b"RUBL";
/// What [`STATICS`] replaces. It is only read.
pub(super) const FIRST_STATICS: Tag = *b"STAT";
/// The time step, gravity, loads, and how far each structure has been solved.
pub(super) const STATICS: Tag = *b"STRS";

/// Those of one graph.
pub(super) const BOND_MATERIALS: Tag = *b"BMAT";
pub(super) const FRAGMENT_MATERIALS: Tag = *b"FMAT";
pub(super) const BOND_SECTIONS: Tag = *b"SECT";
pub(super) const SOLIDS: Tag = *b"SOLI";
/// The parent of each finer fragment, and then their graph.
pub(super) const FINER: Tag = *b"SUBF";
/// In a save, a finer graph is empty but for this: the handle of the coarser one, which holds it.
pub(super) const COARSER: Tag = *b"COAR";

/// Adds a section, unless `body` is empty. Tags must ascend.
pub(super) fn write(out: &mut Writer, tag: Tag, body: &[u8]) {
    if !body.is_empty() {
        out.bytes(&tag);
        out.put(body.len() as u32);
        out.bytes(body);
    }
}

/// Reads sections to the end of the input. `read` uses up one, or returns false for an unknown tag.
pub(super) fn read(
    mut input: Reader,
    mut read: impl FnMut(Tag, &mut Reader) -> Result<bool>,
) -> Result<()> {
    let mut last = None;
    while !input.0.is_empty() {
        let (tag, len) = (input.take::<u32>()?.to_le_bytes(), input.take::<u32>()?);
        let mut body = Reader(input.bytes(len as usize)?);
        let refuse = |cause| Err(corrupt(&format!("section {} {cause}", tag.escape_ascii())));
        if last.replace(tag) >= Some(tag) {
            return refuse("is repeated or out of order");
        }
        match read(tag, &mut body)? {
            true if !body.0.is_empty() => return refuse("has bytes left over"),
            false if !tag[0].is_ascii_lowercase() => {
                return refuse("is unknown: a later release wrote it");
            }
            _ => {}
        }
    }
    Ok(())
}
