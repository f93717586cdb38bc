//! Files that commands read themselves, and the formats that names ask for.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use shockfront::Limits;

use crate::failure::{Failure, Outcome};

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Which of two extensions an output file has: true for the first.
pub fn is_first_format(path: &Path, [first, second]: [&str; 2]) -> Outcome<bool> {
    if !has_extension(path, first) && !has_extension(path, second) {
        let cause = format!("its name must end in .{first} or .{second}");
        return Err(Failure::Input(format!("{}: {cause}", path.display())));
    }
    Ok(has_extension(path, first))
}

/// A file's bytes without any byte-order mark.
pub fn read_json(path: &Path) -> Outcome<Vec<u8>> {
    let bad = |cause: String| Failure::Input(format!("{}: {cause}", path.display()));
    let (mut bytes, most) = (Vec::new(), Limits::default().file_bytes);
    File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| bad(error.to_string()))?;
    if bytes.len() > most {
        return Err(bad(format!("it is over {most} bytes long")));
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}
