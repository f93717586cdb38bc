mod measure;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::failure::Outcome;
use crate::options::Options;
use crate::output;

/// Time the backends side by side
#[derive(clap::Args)]
pub struct Args {
    /// A level file
    level: PathBuf,
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let level = options.load(&args.level)?;
    let mut engine = options.engine(false)?;
    let named = (&*args.level.to_string_lossy(), &level);
    let backend = options.backend().unwrap_or_default();
    let measurement = measure::measure(named, (backend, &mut engine), Duration::from_secs(1))?;
    let mut out = output::stdout();
    serde_json::to_writer(&mut out, &measurement).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}
