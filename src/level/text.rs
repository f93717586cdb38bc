//! From a file's bytes to JSON values.

use std::borrow::Cow;

use serde::de::{Deserialize, DeserializeOwned, Deserializer};

use crate::{Error, Result};

/// Drops a byte-order mark. Windows PowerShell's `>` writes UTF-16, so that is read too.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest)
            .map(Cow::Borrowed)
            .map_err(|error| Error::invalid("encoding", format!("{error}; save it as UTF-8"))),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Option<String> =
        char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).map(|char| char.ok()).collect();
    let text = text.filter(|_| odd_byte.is_empty());
    text.map(Cow::Owned)
        .ok_or_else(|| Error::invalid("encoding", "broken UTF-16; save it as UTF-8"))
}

/// The greatest depth of brackets outside strings.
pub(super) fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// An optional number. JavaScript writes NaN and infinity as `null`, which must not pass for "not set".
pub(super) fn not_null<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<f32>, D::Error> {
    f32::deserialize(reader).map(Some)
}

/// An optional text, list, object or flag, for which many writers put `null` when it is not set.
pub(super) fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    reader: D,
) -> Result<T, D::Error> {
    Option::deserialize(reader).map(Option::unwrap_or_default)
}

/// Escapes whatever a terminal or a log would act on, and leaves all other text as it is.
pub(super) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for char in text.chars() {
        // These separate lines, or change the direction of the text that follows.
        if char.is_control() || matches!(char, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            printable.extend(char.escape_default());
        } else {
            printable.push(char);
        }
    }
    printable
}

/// Errors quote the file, which may be a stranger's.
pub(super) fn printable_error(error: Error) -> Error {
    match error {
        Error::Invalid { item, cause } => Error::invalid(printable(&item), printable(&cause)),
        other => other,
    }
}

/// Tracking the path slows parsing, so it is done only to explain a failure.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let mut reader = serde_json::Deserializer::from_str(text);
        let located = serde_path_to_error::deserialize::<_, T>(&mut reader).err();
        let path = located.map_or(String::new(), |located| located.path().to_string());
        let path = path.trim_end_matches(['.', '?']);
        let cause = format!("{error}{}", hint(text, &error));
        Error::invalid(if path.is_empty() { "level" } else { path }, cause)
    })
}

/// Names what other dialects of JSON allow, where the parser says only "expected value".
fn hint(text: &str, error: &serde_json::Error) -> &'static str {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).filter(|_| error.is_syntax());
    match rest.unwrap_or_default().as_bytes() {
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => ": a number must be finite",
        [b'/' | b'#', ..] => ": JSON has no comments",
        [b'`', ..] => ": remove the Markdown fence",
        _ => "",
    }
}
