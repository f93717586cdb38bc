//! Where a glTF file keeps its bytes: GLB chunks, data URIs and files beside it.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::schema;
use crate::{Error, Result};

const MAGIC: &[u8] = b"glTF";
const JSON_CHUNK: &[u8] = b"JSON";
const BINARY_CHUNK: &[u8] = b"BIN\0";
const HEADER_BYTES: usize = 12;
/// The most that is read for a model file, and again for its buffers together.
const MAX_BYTES: usize = 1 << 30;

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES as u64) {
        return Err(too_large("file"));
    }
    read_start(path, MAX_BYTES).map_err(|cause| Error::invalid("file", cause))
}

fn too_large(item: &str) -> Error {
    Error::invalid(item, format!("it takes the model over the limit of {MAX_BYTES} bytes"))
}

fn read_start(path: &Path, most: usize) -> Result<Vec<u8>, String> {
    // Opening a pipe or reading a device may never end.
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err("it is not a regular file".into());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most as u64).read_to_end(&mut bytes))
        .map_err(|error| format!("it cannot be read: {error}"))?;
    Ok(bytes)
}

/// A file's JSON, and its binary chunk if it has one.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(MAGIC) {
        return Ok((bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), None));
    }
    let bad = |cause: String| Error::invalid("file", cause);
    let truncated = || bad(format!("it is truncated: a chunk runs past its {} bytes", bytes.len()));
    let word = |bytes: &[u8], at: usize| {
        Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
    };
    let version = word(bytes, 4).ok_or_else(truncated)?;
    if version != 2 {
        return Err(bad(format!("it is GLB version {version}; export it as glTF 2.0")));
    }
    let end = word(bytes, 8).ok_or_else(truncated)?;
    let mut rest = bytes.get(HEADER_BYTES..end).ok_or_else(truncated)?;
    let mut chunks = Vec::new();
    while !rest.is_empty() && chunks.len() < 2 {
        let chunk = || rest.get(8..)?.split_at_checked(word(rest, 0)?);
        let (content, following) = chunk().ok_or_else(truncated)?;
        chunks.push((&rest[4..8], content));
        rest = following;
    }
    match chunks[..] {
        [(JSON_CHUNK, json), (BINARY_CHUNK, binary)] => Ok((json, Some(binary))),
        [(JSON_CHUNK, json), ..] => Ok((json, None)),
        _ => Err(bad("it does not start with a JSON chunk".into())),
    }
}

/// A GLB file. `binary` is a whole number of 32-bit words.
pub(super) fn join(json: &str, binary: &[u8]) -> Vec<u8> {
    let json = json.to_owned() + &" ".repeat(json.len().next_multiple_of(4) - json.len());
    let word = |number: usize| (number as u32).to_le_bytes();
    let chunk = |kind: &[u8], content: &[u8]| [&word(content.len()), kind, content].concat();
    let mut chunks = chunk(JSON_CHUNK, json.as_bytes());
    if !binary.is_empty() {
        chunks.extend(chunk(BINARY_CHUNK, binary));
    }
    [MAGIC, &word(2), &word(HEADER_BYTES + chunks.len()), &chunks].concat()
}

pub(super) fn buffers<'a>(
    file: &schema::File,
    binary: Option<&'a [u8]>,
    folder: Option<&Path>,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let mut allowance = MAX_BYTES;
    let load = |(id, buffer): (usize, &schema::Buffer)| {
        let (item, length) = (format!("buffer {id}"), buffer.byte_length);
        allowance = allowance.checked_sub(length).ok_or_else(|| too_large(&item))?;
        let bad = |cause: String| Error::invalid(&item, cause);
        let bytes: Cow<[u8]> = match (&buffer.uri, binary) {
            (Some(uri), _) => fetch(uri, folder, length).map_err(bad)?.into(),
            (None, Some(binary)) if id == 0 => binary.into(),
            // Optional compression adds a buffer with no data, which plain accessors never use.
            (None, _) => return Ok(Cow::Borrowed(&[][..])),
        };
        if bytes.len() < length {
            return Err(bad(format!("it is truncated: it has {} of {length} bytes", bytes.len())));
        }
        Ok(bytes)
    };
    file.buffers.iter().enumerate().map(load).collect()
}

fn fetch(uri: &str, folder: Option<&Path>, length: usize) -> Result<Vec<u8>, String> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, text) = data.split_once(";base64,").ok_or("it is a data URI without base64")?;
        let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('='));
        return bytes.map_err(|error| format!("it is not valid base64: {error}"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let at = |cause: &str| format!("{name:?}: {cause}");
    let folder = folder.ok_or_else(|| at("it is external: import the model from its file"))?;
    // A downloaded model must not be able to read whatever file it likes.
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if name.contains("://") || !Path::new(&*name).components().all(stays_inside) {
        return Err(at("it is outside the model's folder: move it there, or export as .glb"));
    }
    read_start(&folder.join(&*name), length).map_err(|cause| at(&cause))
}
