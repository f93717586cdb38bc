use std::io::Write;
use std::path::PathBuf;

use crate::failure::Outcome;
use crate::options::{Options, parse_severity};
use crate::{output, play};

/// Print every hit of a level as CSV: frame,query,object,bond,severity
#[derive(clap::Args)]
pub struct Args {
    /// A level file
    level: PathBuf,
    /// Keep only hits with at least this severity
    #[arg(long, value_name = "T", value_parser = parse_severity, allow_negative_numbers = true)]
    above: Option<f32>,
    /// Check every hit against the reference, and fail on the first that differs
    #[arg(long)]
    verify: bool,
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let mut level = options.load(&args.level)?;
    play::keep_above(&mut level, args.above.unwrap_or(0.0));
    let mut engine = options.engine(args.verify)?;
    let progress = output::progress_beside_output("frames", level.frames.len());
    let mut out = output::stdout();
    let mut total = 0;
    writeln!(out, "frame,query,object,bond,severity")?;
    play::each_frame(&level, &mut engine, options.backend(), |frame, _, hits| {
        for reach in hits.reaches() {
            let pair = format!("{frame},{},{}", reach.query(), reach.object().index());
            for (bond, severity) in reach.iter() {
                writeln!(out, "{pair},{bond},{severity}")?;
            }
        }
        total += hits.len();
        progress.inc(1);
        Ok(())
    })?;
    out.flush()?;
    drop(progress);
    if args.verify {
        output::note(format_args!("verified: {} hits equal the reference", output::grouped(total)));
    }
    Ok(())
}
