//! A level's file, or another file in JSON, from its bytes to its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::model::ModelAccess;
use super::{Level, census, json, schema};
use crate::format::{Format, HEAD_BYTES, decode_text};
use crate::limits::require_within;
use crate::{Error, Limits, Result};

/// A file that has been read once, since it may be a pipe, and has not been parsed.
pub struct InputFile<'a> {
    /// `None` for bytes in memory.
    path: Option<&'a Path>,
    /// Of a file over the limit, only enough to tell its format.
    bytes: Cow<'a, [u8]>,
    size: usize,
    pub(super) limits: Limits,
}

impl<'a> InputFile<'a> {
    /// Fails only if the system cannot read the file.
    pub fn open(path: &'a Path, limits: Limits) -> Result<Self> {
        let unreadable = |error| json::printable_error(Error::invalid(path.display(), error));
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        // A pipe reports no size, and may never end.
        let most = match require_within("file_bytes", size, limits.file_bytes) {
            Ok(()) => limits.file_bytes.saturating_add(1),
            Err(_) => HEAD_BYTES,
        };
        let mut bytes = Vec::with_capacity(size.min(most));
        file.take(most as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(Self { path: Some(path), size: size.max(bytes.len()), bytes: bytes.into(), limits })
    }

    pub(super) fn in_memory(bytes: &'a [u8], limits: Limits) -> Self {
        Self { path: None, bytes: bytes.into(), size: bytes.len(), limits }
    }

    /// What the file seems to hold.
    pub fn format(&self) -> Format {
        Format::of(&self.bytes, self.path)
    }

    /// The file as a level. A confined one may name only the files inside its folder.
    pub fn level(&self, is_confined: bool) -> Result<Level> {
        let access = ModelAccess { folder: self.path.and_then(Path::parent), is_confined };
        self.parse("a level", &[Format::Level], |text| {
            census::check(text, &self.limits)?;
            json::parse::<schema::LevelFile>(text)?.into_level(self.limits, access)
        })
    }

    /// Runs `parse` on the text. If it fails on a file that has none of `formats`, the error says
    /// what the file is instead.
    pub(super) fn parse<T>(
        &self,
        wanted: &str,
        formats: &[Format],
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        self.text().and_then(|text| parse(&text)).map_err(|error| {
            let error = match self.format() {
                Format::OtherJson | Format::OtherText => error,
                // An endless device, such as /dev/zero, is refused for its size.
                Format::OtherBinary if matches!(error, Error::Limit { .. }) => error,
                format if formats.contains(&format) => error,
                format => format.refusal(wanted),
            };
            json::printable_error(match self.path {
                Some(path) => error.within(path.display()),
                None => error,
            })
        })
    }

    /// The file as a baked asset.
    ///
    /// # Errors
    /// As for [`Asset::from_bytes`](crate::author::Asset::from_bytes).
    #[cfg(feature = "cli")]
    pub fn asset(&self) -> Result<crate::author::Asset> {
        let asset = require_within("file_bytes", self.size, self.limits.file_bytes)
            .and_then(|()| crate::author::Asset::from_bytes_within(&self.bytes, &self.limits));
        asset.map_err(|error| {
            json::printable_error(
                self.path.iter().fold(error, |error, path| error.within(path.display())),
            )
        })
    }

    fn text(&self) -> Result<Cow<'_, str>> {
        require_within("file_bytes", self.size, self.limits.file_bytes)?;
        let (text, is_malformed) = decode_text(&self.bytes);
        if is_malformed {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            let cause = format!("line {line} is not valid UTF-8 or UTF-16; save it as UTF-8");
            return Err(Error::invalid("encoding", cause));
        }
        require_within("nesting", json::nesting(&text), self.limits.nesting)?;
        Ok(text)
    }
}
