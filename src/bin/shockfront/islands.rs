use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::failure::Outcome;
use crate::options::{Options, parse_severity};
use crate::{output, play};

/// Sever every hit of T or more, and print each object's islands as JSON
#[derive(clap::Args)]
pub struct Args {
    /// A level file
    level: PathBuf,
    /// The severity that severs a bond
    #[arg(long, value_name = "T", value_parser = parse_severity, allow_negative_numbers = true)]
    above: f32,
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let mut level = options.load(&args.level)?;
    play::keep_above(&mut level, args.above);
    let graph_of = |object: usize| &level.graphs[level.objects[object].graph].graph;
    let mut engine = options.engine(false)?;
    let progress = output::progress("frames", level.frames.len());
    let mut severed = BTreeMap::new();
    play::each_frame(&level, &mut engine, options.backend(), |_, _, hits| {
        for reach in hits.reaches() {
            let object = reach.object().index();
            let bonds = graph_of(object).bonds().len();
            let flags = severed.entry(object).or_insert_with(|| vec![false; bonds]);
            reach.bonds().iter().for_each(|&bond| flags[bond as usize] = true);
        }
        progress.inc(1);
        Ok(())
    })?;
    drop(progress);

    let mut out = output::stdout();
    write!(out, "{{")?;
    for object in 0..level.objects.len() {
        let flags = severed.get(&object);
        let islands = graph_of(object)
            .islands_without(|bond| flags.is_some_and(|flags| flags[bond as usize]));
        write!(out, "{}\"{object}\":", if object == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut out, &islands).map_err(io::Error::from)?;
    }
    writeln!(out, "}}")?;
    Ok(out.flush()?)
}
