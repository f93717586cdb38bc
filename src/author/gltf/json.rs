//! Parses a file's JSON, as loosely as the specification allows.

use serde_json::Value;

use super::schema::{Asset, File, Header};
use crate::{Error, Result};

/// The most JSON that is read as a tree of values, which takes many times its size.
const MAX_UNTIDY_BYTES: usize = 64 << 20;

/// A level can name any file as its model, so nothing is quoted of one that is not glTF.
pub(super) fn parse(json: &str) -> Result<File> {
    let error = match serde_json::from_str::<File>(json) {
        Ok(file) => return require_version(&file.asset).map(|()| file),
        Err(error) => error,
    };
    // Errors of syntax give a place and no text.
    if !error.is_data() {
        return Err(invalid(error));
    }
    if json.len() > MAX_UNTIDY_BYTES {
        require_version(&header(serde_json::from_str(json))?.asset)?;
        return Err(invalid(error));
    }
    // A key may be repeated, and an integer written as `8.0` or `8e0`. A tree takes in both.
    let mut tree: Value = serde_json::from_str(json).map_err(invalid)?;
    make_whole(&mut tree);
    require_version(&header(serde::Deserialize::deserialize(&tree))?.asset)?;
    serde_json::from_value(tree).map_err(|in_tree| {
        // An error in a tree has no line or column, so the first is better if it is the same fault.
        invalid(if error.to_string().starts_with(&in_tree.to_string()) { error } else { in_tree })
    })
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::invalid("file", format!("it is not valid glTF: {cause}"))
}

fn header(parsed: serde_json::Result<Header>) -> Result<Header> {
    parsed.map_err(|error| match error.is_data() {
        true => invalid("it has no `asset` with a `version`"),
        false => invalid(error),
    })
}

fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|&x| f64::from(x as u32) == x) {
                *value = (whole as u32).into();
            }
        }
        _ => {}
    }
}

fn require_version(Asset { version, min_version }: &Asset) -> Result<()> {
    let refuse = |verb, version: &str| {
        let is_number =
            version.len() <= 5 && version.contains('.') && version.parse::<f32>().is_ok();
        Err(match is_number {
            true => {
                Error::invalid("file", format!("it {verb} glTF {version}; export it as glTF 2.0"))
            }
            false => invalid("its `asset` has no `version` such as \"2.0\""),
        })
    };
    match min_version.as_deref() {
        _ if !version.starts_with("2.") => refuse("is", version),
        None | Some("2.0" | "1.0") => Ok(()),
        Some(needed) => refuse("needs", needed),
    }
}
