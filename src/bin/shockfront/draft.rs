//! Output files, which take the place of an older one only once they are whole.
//!
//! The `atomic-write-file` crate would replace a link, a pipe or a read-only file, and would hide the
//! partial file that a report leaves when a driver crashes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::failure::{Failure, Outcome};

/// The longest chain of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// A file being written beside its destination, as `NAME.XXXXXX.partial`. Dropping it deletes that.
pub struct Draft {
    out: BufWriter<File>,
    /// `None` for a device or a pipe, which is written directly.
    partial: Option<TempPath>,
    destination: PathBuf,
    /// Whether a write has failed, which leaves a gap in the file even if later writes succeed.
    has_failed: bool,
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        // Opened without truncating, so that a read-only file is refused and not replaced.
        let old = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => {
                let (out, destination) = (BufWriter::new(file), path.to_owned());
                return Ok(Self { out, partial: None, destination, has_failed: false });
            }
            Ok(file) => Some(file.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let destination = past_links(path);
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        // The name is cut short, so that it stays within the length limit once the suffix is added.
        let prefix: String = name.chars().take(48).chain(['.']).collect();
        let mut builder = tempfile::Builder::new();
        let create = |path: &Path| File::create_new(path);
        let folder = destination.parent().unwrap_or(Path::new(""));
        let partial = builder.prefix(&prefix).suffix(".partial").make_in(folder, create)?;
        let (file, partial) = partial.into_parts();
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self {
            out: BufWriter::new(file),
            partial: Some(partial),
            destination,
            has_failed: false,
        })
    }

    pub fn finish(self) -> io::Result<()> {
        let file = self.out.into_inner()?;
        if self.has_failed {
            return Err(io::Error::other("a part of it was not written"));
        }
        let Some(partial) = self.partial else { return Ok(()) };
        // Some file systems report a full disk only now.
        file.sync_all()?;
        drop(file);
        Ok(partial.persist(&self.destination)?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes).inspect_err(|_| self.has_failed = true).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().inspect_err(|_| self.has_failed = true)
    }
}

/// Where symbolic links lead, even if nothing is there yet. Renaming onto a link would replace it.
fn past_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS + 1).last().unwrap_or_default()
}

/// Which of two extensions an output file has: true for the first.
pub fn is_first_format(path: &Path, [first, second]: [&str; 2]) -> Outcome<bool> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != first && extension != second {
        let cause = format!("its name must end in .{first} or .{second}");
        return Err(Failure::Input(format!("{}: {cause}", path.display())));
    }
    Ok(extension == first)
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::Run(format!("cannot write {}: {error}", path.display()))
}

pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let written = Draft::create(path).and_then(|mut draft| {
        draft.write_all(bytes)?;
        draft.finish()
    });
    written.map_err(cannot_write(path))
}
