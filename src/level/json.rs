//! Parsing JSON, with errors that name the place and are safe to print.

use serde::de::DeserializeOwned;
/// For an optional number. JavaScript writes NaN and infinity as `null`, which must not pass for "not set".
pub(super) use serde_with::rust::unwrap_or_skip as not_null;

use crate::{Error, Result};

/// For an optional text, list, object or flag, for which many writers put `null` when it is not set.
pub(super) type NullAsDefault = serde_with::As<serde_with::DefaultOnNull>;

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

/// Escapes whatever a terminal or a log would act on, and leaves all other text as it is.
pub fn printable(text: &str) -> String {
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
        Error::invalid(if path.is_empty() { "file" } else { path }, cause)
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
        _ if !text.trim_start().starts_with(['{', '[']) => ": it is not JSON",
        _ => "",
    }
}
