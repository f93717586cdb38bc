//! OBJ files. The format has no unit, no axes and no mark of its end.

use std::collections::BTreeSet;

use ufbx::{FileFormat, LoadOpts};

use crate::author::Import;
use crate::author::folder::Folder;
use crate::author::model::Model;
use crate::format::decode_text;
use crate::geometry::edges;
use crate::{Error, Result};

/// Maya and others name the unit in a comment within this many bytes of the start.
const HEADER_BYTES: usize = 2048;
/// So much of a `.mtl` file is read.
const MAX_LIBRARY_BYTES: usize = 16 << 20;

pub(in crate::author::file) fn read(
    bytes: &[u8],
    folder: Option<Folder>,
    settings: Import,
) -> Result<Model> {
    // Older tools write names in a legacy encoding, which is no reason to refuse the geometry.
    let mut text = decode_text(bytes).0;
    // ufbx ends a line only at a line feed, and old Macintosh tools write none.
    if !text.contains('\n') {
        text = text.replace('\r', "\n").into();
    }
    let bytes = text.as_bytes();
    let settings = Import { unit: settings.unit.or_else(|| stated_unit(bytes)), ..settings };
    let library = settings
        .keeps_appearance
        .then(|| text.lines().find_map(|line| line.trim().strip_prefix("mtllib ")));
    let library =
        library.flatten().map(|name| Folder::read(folder, name.trim(), MAX_LIBRARY_BYTES));
    let materials = decode_text(library.iter().flatten().next().map_or(&[], Vec::as_slice)).0;
    let options = LoadOpts { obj_mtl_data: materials.as_bytes().into(), ..LoadOpts::default() };
    let mut model =
        super::scene::model(&*super::load(bytes, FileFormat::Obj, options)?, folder, settings)?;
    if let (Some(Err(fault)), Some(first)) = (&library, model.looks.iter_mut().flatten().next()) {
        first.faults.push(fault.clone());
    }
    if is_cut_short(&text) {
        return Err(Error::invalid("file", "it is truncated: its last object is unfinished"));
    }
    Ok(model)
}

fn stated_unit(bytes: &[u8]) -> Option<f32> {
    let header = String::from_utf8_lossy(&bytes[..bytes.len().min(HEADER_BYTES)]).to_lowercase();
    let lines = header.lines().filter(|line| line.starts_with('#') && line.contains("units"));
    lines.flat_map(|line| line.split(|letter: char| !letter.is_alphabetic())).find_map(metres_in)
}

/// By whole words, as `meters` is also the end of `kilometers` and `parameters`.
fn metres_in(word: &str) -> Option<f32> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "mm" | "millimeter" | "millimetre" => 0.001,
        "cm" | "centimeter" | "centimetre" => 0.01,
        "dm" | "decimeter" | "decimetre" => 0.1,
        "meter" | "metre" => 1.0,
        "km" | "kilometer" | "kilometre" => 1000.0,
        "inch" | "inche" => 0.0254,
        "ft" | "foot" | "feet" => 0.3048,
        "yard" => 0.9144,
        _ => return None,
    })
}

/// Whether it ends in vertices that no face follows, or in the middle of a face.
fn is_cut_short(text: &str) -> bool {
    let mut lines = text.rsplit(['\n', '\r']);
    let is_vertex = |line: &str| match line.split_whitespace().next()? {
        "v" | "vn" | "vt" => Some(true),
        "f" | "l" | "p" | "end" => Some(false),
        _ => None,
    };
    if lines.clone().find_map(is_vertex) == Some(true) {
        return true;
    }
    // Many tools write no line end after the last face, so that alone shows nothing.
    let last = lines.next().and_then(corners);
    last.is_some_and(|last| is_unfinished(&last, lines.filter_map(corners)))
}

/// A face's corners, such as `7`, `7/2` or `7//3`.
fn corners(line: &str) -> Option<Vec<&str>> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    (words.next()? == "f").then(|| words.collect())
}

/// Whether a face lacks corners, or its last corner lacks an index or some digits of one.
fn is_unfinished<'a>(face: &[&str], others: impl Iterator<Item = Vec<&'a str>>) -> bool {
    let (&[first, _, _, ..], &[.., before, last]) = (face, face) else { return true };
    let form = |corner: &str| Vec::from_iter(corner.split('/').map(str::is_empty));
    if form(last) != form(first) && form(before) == form(first) {
        return true;
    }
    if last.contains(['/', '-']) {
        return false;
    }
    // Digits are lost if the corner closes no open edge, and one with more digits would.
    let mut near = BTreeSet::new();
    for other in others {
        let is_near = |&(from, to): &(&str, &str)| {
            [from, to].iter().any(|&end| end == first || end == before)
        };
        near.extend(edges(&other).filter(is_near));
    }
    let open = near.iter().filter(|&&(from, to)| !near.contains(&(to, from)));
    let closing = |&(from, to): &(&'a str, &'a str)| {
        (from == first).then_some(to).or((to == before).then_some(from))
    };
    let fitting = Vec::from_iter(open.filter_map(closing));
    !fitting.contains(&last) && fitting.iter().any(|corner| corner.starts_with(last))
}
