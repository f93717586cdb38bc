//! FBX files, binary or text. They state their unit and their axes.

use ufbx::{CoordinateAxes, FileFormat, LoadOpts};

use crate::author::Import;
use crate::author::folder::Folder;
use crate::author::model::Model;
use crate::format::decode_text;
use crate::{Error, Result};

const MAGIC: &[u8] = b"Kaydara FBX Binary  \0\x1a\0";
/// From this version, offsets have 64 bits.
const WIDE_VERSION: u64 = 7500;

pub(in crate::author::file) fn read(
    bytes: &[u8],
    folder: Option<Folder>,
    settings: Import,
) -> Result<Model> {
    let text = (!bytes.starts_with(MAGIC)).then(|| decode_text(bytes).0);
    let bytes = text.as_deref().map_or(bytes, str::as_bytes);
    // ufbx stops once it has what it needs, and takes the end of a text to close what is open.
    let is_whole =
        if text.is_some() { is_balanced(bytes) } else { reaches_last_record(bytes).is_some() };
    if !is_whole {
        return Err(Error::invalid("file", "it is not valid FBX: it is truncated"));
    }
    let mut options =
        LoadOpts { ignore_embedded: !settings.keeps_appearance, ..LoadOpts::default() };
    if settings.up.is_none() {
        options.target_axes = CoordinateAxes::right_handed_y_up();
    }
    if settings.unit.is_none() {
        options.target_unit_meters = 1.0;
    }
    super::scene::model(&*super::load(bytes, FileFormat::Fbx, options)?, folder, settings)
}

/// Follows the outermost records, each of which starts with the next one's offset, to the empty last.
fn reaches_last_record(bytes: &[u8]) -> Option<()> {
    let number = |at: usize, width: usize| {
        let digits = bytes.get(at..)?.get(..width)?.iter().rev();
        Some(digits.fold(0, |number, &byte| number << 8 | u64::from(byte)))
    };
    let width = if number(MAGIC.len(), 4)? >= WIDE_VERSION { 8 } else { 4 };
    let mut at = MAGIC.len() + 4;
    loop {
        match usize::try_from(number(at, width)?).ok()? {
            0 => return Some(()),
            next if next > at => at = next,
            _ => return None,
        }
    }
}

/// Whether a text closes every brace and quotation mark that it opens outside its comments.
fn is_balanced(text: &[u8]) -> bool {
    let (mut depth, mut awaited) = (0_isize, None);
    for &byte in text {
        match (awaited, byte) {
            (Some(end), _) => awaited = awaited.filter(|_| byte != end),
            (None, b'"') => awaited = Some(b'"'),
            (None, b';') => awaited = Some(b'\n'),
            (None, b'{') => depth += 1,
            (None, b'}') => depth -= 1,
            _ => {}
        }
    }
    depth <= 0 && awaited != Some(b'"')
}
