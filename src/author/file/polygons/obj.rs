//! OBJ files. The format has no unit, no axes and no mark of its end.

use ufbx::{FileFormat, LoadOpts};

use crate::author::Import;
use crate::author::folder::Folder;
use crate::author::model::{Model, PlacedMesh};
use crate::author::surface::Closure;
use crate::format::decode_text;
use crate::geometry::widen;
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
    if is_cut_short(bytes, model.placed_meshes.last()) {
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

/// Whether it ends in vertices that no face follows, or in the middle of a line of an open mesh.
fn is_cut_short(bytes: &[u8], last: Option<&PlacedMesh>) -> bool {
    let mut lines = bytes.rsplit(|&byte| byte == b'\n' || byte == b'\r');
    let is_line_cut = lines.clone().next().is_some_and(|line| line.starts_with(b"f"));
    let keyword = |line: &[u8]| match line.trim_ascii().split(u8::is_ascii_whitespace).next()? {
        b"v" | b"vn" | b"vt" => Some(true),
        b"f" | b"l" | b"p" | b"end" => Some(false),
        _ => None,
    };
    let is_open = |placed: &PlacedMesh| {
        let corners = |ids: &[u32; 3]| ids.map(|id| widen(placed.points[id as usize]));
        !Closure::of(placed.triangles.iter().map(corners)).is_closed()
    };
    lines.find_map(keyword) == Some(true) || (is_line_cut && last.is_none_or(is_open))
}
