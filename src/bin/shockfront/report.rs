//! The `report` command.

use std::io::Write;
use std::mem;
use std::path::PathBuf;

use shockfront::bench::{Measurement, Timed, is_software};
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Engine, Material};

use crate::bench::{self, Budget, NamedLevel, Timing};
use crate::draft::{Draft, cannot_write};
use crate::failure::{Failure, Outcome};
use crate::options::Options;
use crate::{devices, excerpts, output, play};

/// How many of a table's levels or batches `--quick` keeps.
const SMALLEST: usize = 2;

/// Write this machine's adapters, equality checks, and timings of queries, steps, cover and stress
/// to one file, to attach to a bug report
#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    #[arg(default_value = "shockfront-report.md")]
    file: PathBuf,
    /// Use only the smallest levels and batches
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    budget: Budget,
}

/// A section that fails says so in the file, and the others still run.
pub fn main(args: &Args, options: &Options) -> Outcome {
    let file = Draft::create(&args.file);
    let mut out = file.map_err(|e| Failure::Input(format!("{}: {e}", args.file.display())))?;
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    let (version, os, arch) =
        (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    writeln!(out, "# shockfront {version} hardware report\n\n{os} {arch}, {profile} build")?;

    let size = if args.quick { SMALLEST } else { usize::MAX };
    let mut levels = bench::standard_levels(bench::USUAL_LEVELS, options)?;
    let mut batches = bench::crossover(options)?;
    levels.truncate(size);
    batches.truncate(size);
    let mut cover = vec![("district/1".to_owned(), excerpts::district(1, options)?)];
    let mut stress = vec![("demolition/1".to_owned(), excerpts::demolition(1, options)?)];
    let mut breakable = levels[0].1.clone();
    breakable.material = Material::toughness(0.8);
    // The district is timed under Cover, and brute force takes minutes over all of its frames.
    let mut uncovered = levels.clone();
    uncovered.retain(|(name, _)| *name != Standard::District.to_string());
    let mut checked = uncovered.clone();
    checked.push(cover[0].clone());
    let stepped = [("breaking", breakable), ("a collapse", stress[0].1.clone())];
    if !args.quick {
        cover = bench::standard_levels(&[Standard::District, Standard::City], options)?;
        cover.iter_mut().for_each(|(_, level)| play::put_under_cover(level, 1.0));
        stress.extend(bench::standard_levels(&[Standard::Demolition], options)?);
    }

    // A software adapter would take a minute over `large`, and plays them only if it was named.
    let table = |out: &mut Draft, levels: &[NamedLevel], large: &[NamedLevel], timed| {
        let timing = Timing { timed, budget: args.budget.seconds };
        let engines = &mut bench::engines(options)?;
        let mut rows = timing.measure_all(levels, engines)?;
        engines.retain(|(_, engine)| options.backend().is_some() || !is_software(engine));
        rows.extend(timing.measure_all(large, engines)?);
        bench::write_table(out, &rows)?;
        bench::require_agreement(&rows).map(|()| rows)
    };
    let (small, large) = levels.split_at(SMALLEST);
    let outcomes = [
        section(&mut out, "Devices", |out| devices::describe(out, options)),
        section(&mut out, "Equality", |out| equality(out, &checked, &stepped, options)),
        section(&mut out, "Timings", |out| table(out, &uncovered, &[], Timed::Queries).map(drop)),
        section(&mut out, "Steps", |out| table(out, small, large, Timed::Steps).map(drop)),
        section(&mut out, "Cover", |out| table(out, &cover, &[], Timed::Queries).map(drop)),
        section(&mut out, "Stress", |out| table(out, &stress, &[], Timed::Steps).map(drop)),
        section(&mut out, "Crossover, every hit read back", |out| {
            let rows = table(out, &batches, &[], Timed::Queries)?;
            summarise_crossover(out, &rows)
        }),
        section(&mut out, "Crossover, hits of 0.9 and above", |out| {
            batches.iter_mut().for_each(|(_, level)| play::keep_above(level, 0.9));
            let rows = table(out, &batches, &[], Timed::Queries)?;
            summarise_crossover(out, &rows)
        }),
    ];
    out.finish().map_err(cannot_write(&args.file))?;
    output::note(format_args!("wrote {}", args.file.display()));
    outcomes.into_iter().collect()
}

fn section<W: Write>(out: &mut W, title: &str, body: impl FnOnce(&mut W) -> Outcome) -> Outcome {
    output::note(format_args!("{title}..."));
    writeln!(out, "\n## {title}\n\n```text")?;
    // A driver may take the process down, and what is known by then should be in the partial file.
    out.flush()?;
    let outcome = body(out);
    if let Err(Failure::Run(message) | Failure::Input(message)) = &outcome {
        writeln!(out, "FAILED: {message}")?;
    }
    writeln!(out, "```")?;
    out.flush()?;
    outcome
}

/// Checks every hit of `levels` against the reference, and every step of `stepped`.
fn equality(
    out: &mut impl Write,
    levels: &[NamedLevel],
    stepped: &[(&str, Level)],
    options: &Options,
) -> Outcome {
    let mut state_hashes = Vec::new();
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut engine = match Engine::new(options.config(backend).with_verify_every(1)) {
            Ok(engine) => engine,
            Err(error) => {
                writeln!(out, "{backend}: not checked: {error}")?;
                continue;
            }
        };
        writeln!(out, "{}", engine.description())?;
        for (name, level) in levels {
            let mut hits = 0;
            play::each_frame(level, &mut engine, Some(backend), |_, _, found| {
                hits += found.len();
                Ok(())
            })?;
            writeln!(out, "  {name}: {} hits equal the reference", output::grouped(hits))?;
        }
        let mut hashes = Vec::new();
        for (what, level) in stepped {
            let mut world = level.world(engine)?;
            play::each_step(level, &mut world, Some(backend), |_, _| Ok(()))?;
            hashes.push(world.state_hash()?);
            writeln!(out, "  state after {what}: {:016x}", world.state_hash()?)?;
            engine = mem::replace(world.engine_mut(), Engine::new(Backend::Reference)?);
        }
        state_hashes.push(hashes);
    }
    if state_hashes.iter().any(|hashes| *hashes != state_hashes[0]) {
        return Err(Failure::Run("the backends broke different things".into()));
    }
    Ok(())
}

fn summarise_crossover(out: &mut impl Write, rows: &[Measurement]) -> Outcome {
    let of = |backend: &'static str| rows.iter().filter(move |row| row.backend == backend);
    let pairs: Vec<_> = of("cpu").zip(of("gpu")).collect();
    let last_loss = pairs.iter().rposition(|(cpu, gpu)| cpu.frame_ms <= gpu.frame_ms);
    match pairs.get(last_loss.map_or(0, |last| last + 1)) {
        _ if pairs.is_empty() => writeln!(out, "\nThere is no GPU and CPU pair to compare.")?,
        Some((_, gpu)) => writeln!(out, "\nThe gpu backend is faster from {} on.", gpu.level)?,
        None => writeln!(out, "\nThe cpu backend is faster on the largest batch.")?,
    }
    Ok(())
}
