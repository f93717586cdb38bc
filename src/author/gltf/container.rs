//! Where a glTF file keeps its bytes: GLB chunks, data URIs and files beside it.

use std::borrow::Cow;
use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::schema;
use crate::author::folder::{Folder, too_large};
use crate::author::model::MAX_BYTES;
use crate::{Error, Result};

const MAGIC: &[u8] = b"glTF";
const JSON_CHUNK: &[u8] = b"JSON";
const BINARY_CHUNK: &[u8] = b"BIN\0";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

/// A file's JSON, and its binary chunk if it has one.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(MAGIC) {
        return Ok((bytes, None));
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

/// Writes a GLB file up to its binary data, which is a whole number of 32-bit words.
pub(super) fn write_start(out: &mut impl Write, json: &[u8], binary_bytes: u64) -> io::Result<()> {
    let padding = &b"   "[..json.len().next_multiple_of(4) - json.len()];
    let json_bytes = (json.len() + padding.len()) as u64;
    let chunks = 1 + u64::from(binary_bytes > 0);
    let total = HEADER_BYTES as u64 + chunks * CHUNK_HEADER_BYTES + json_bytes + binary_bytes;
    if total > u64::from(u32::MAX) {
        let cause = format!("it would take {total} bytes, and a GLB file holds at most 4 GiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    let word = |number: u64| (number as u32).to_le_bytes();
    let start = [MAGIC, &word(2), &word(total), &word(json_bytes), JSON_CHUNK, json, padding];
    start.into_iter().try_for_each(|part| out.write_all(part))?;
    if binary_bytes > 0 {
        out.write_all(&[&word(binary_bytes), BINARY_CHUNK].concat())?;
    }
    Ok(())
}

pub(super) fn buffers<'a>(
    file: &schema::File,
    binary: Option<&'a [u8]>,
    folder: Option<Folder>,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let mut allowance = MAX_BYTES;
    let load = |(id, buffer): (usize, &schema::Buffer)| {
        if cfg!(feature = "meshopt")
            && buffer.extensions.meshopt().is_some_and(|meshopt| meshopt.fallback)
        {
            return Ok(Cow::Borrowed(&[][..]));
        }
        let (item, length) = (format!("buffer {id}"), buffer.byte_length);
        allowance = allowance.checked_sub(length).ok_or_else(|| too_large(&item))?;
        let bad = |cause: String| Error::invalid(&item, cause);
        let bytes: Cow<[u8]> = match (&buffer.uri, binary) {
            (Some(uri), _) => fetch(uri, folder, length).map_err(bad)?.into(),
            (None, Some(binary)) if id == 0 => binary.into(),
            // Compression adds a buffer with no data, which plain views never use.
            (None, _) => return Ok(Cow::Borrowed(&[][..])),
        };
        if bytes.len() < length {
            return Err(bad(format!("it is truncated: it has {} of {length} bytes", bytes.len())));
        }
        Ok(bytes)
    };
    file.buffers.iter().enumerate().map(load).collect()
}

pub(super) fn fetch(uri: &str, folder: Option<Folder>, length: usize) -> Result<Vec<u8>, String> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, text) = data.split_once(";base64,").ok_or("it is a data URI without base64")?;
        let bytes = STANDARD_NO_PAD.decode(text.trim_end_matches('='));
        return bytes.map_err(|error| format!("it is not valid base64: {error}"));
    }
    Folder::read(folder, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy(), length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glb_file_whose_length_has_no_32_bits_is_refused_before_any_is_written() {
        let (most, mut out) = (u64::from(u32::MAX) - 35, Vec::new());
        let error = write_start(&mut out, b"{}", most + 4).unwrap_err();
        assert_eq!((error.kind(), out.len()), (io::ErrorKind::FileTooLarge, 0));
        write_start(&mut out, b"{}", most).unwrap();
        assert_eq!(out[8..12], (u32::MAX - 3).to_le_bytes());
    }
}
