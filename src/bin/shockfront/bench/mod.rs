//! The `bench` command.

mod table;

use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cpu_time::ThreadTime;
use shockfront::bench::{Harness, LevelRun, Measurement, Timed, breakable_level, is_software};
use shockfront::level::cli::level_entry;
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Config, Engine, Error, Query, Region};
pub use table::write_table;

use crate::draft::{Draft, cannot_write};
use crate::failure::{Failure, Outcome};
use crate::options::{Options, check_incidents, parse_penetration, parse_severity};
use crate::{output, play};

/// Brute force joins a table unasked only if a pass tests no more bonds than this: a few seconds.
const MAX_BRUTE_FORCE: usize = 800_000_000;
/// A software adapter joins one unasked only if it solves no more bonds than this.
const MAX_SOLVED_IN_SOFTWARE: usize = 100_000;
/// The same limit on a software adapter, for the blasts under cover in a pass.
const MAX_COVERED_IN_SOFTWARE: usize = 512;
/// About how many bonds brute force tests in the time that it takes for a solid.
const SOLID_COST: usize = 8;
/// About how many bonds brute force tests in the time that it takes to solve one's stress.
const STRESS_COST: usize = 1000;
/// About how many bonds a large blast reaches.
const MAX_LINES: usize = 4000;

/// The other levels are timed only by name: they have few queries, and are for timing stress and rubble.
pub const USUAL_LEVELS: &[Standard] = &[
    Standard::Skirmish,
    Standard::City,
    Standard::Metropolis,
    Standard::Barrage,
    Standard::Towers,
    Standard::District,
];

/// Time the backends side by side
///
/// A frame runs from handing over the queries to every hit being readable, broadphase included.
/// With --step it runs until every break and piece is. A pass is the mean over the level's frames.
#[derive(clap::Args)]
pub struct Args {
    /// A level file, or one of the generated levels: skirmish, city, metropolis, barrage, towers,
    /// district, and for --step demolition, siege and rubble [default: all but those three; with --backend and
    /// --json, city]
    level: Option<PathBuf>,
    /// Print JSON: one object with --backend, otherwise a list
    #[arg(long)]
    json: bool,
    /// Time whole steps with the level's own materials, each pass from the unbroken level. The
    /// generated levels that have none get a toughness of 0.975
    #[arg(long)]
    step: bool,
    /// Keep only hits with at least this severity
    #[arg(long, value_name = "T", value_parser = parse_severity, allow_negative_numbers = true)]
    above: Option<f32>,
    /// Turn cover on: give this penetration to each radial, directional and capsule query that has
    /// none
    #[arg(long, value_name = "DEPTH", value_parser = parse_penetration)]
    #[arg(allow_negative_numbers = true)]
    penetration: Option<f32>,
    /// Make debris of every piece with fewer fragments than this
    #[arg(long, value_name = "N", requires = "step")]
    min_fragments: Option<u32>,
    /// Write the level to this file as it would be timed, and time nothing
    #[arg(long, value_name = "FILE", requires = "level")]
    write: Option<PathBuf>,
    /// Time ever larger batches of barrage's blasts, to find where the GPU overtakes the CPU
    #[arg(long, conflicts_with = "level")]
    crossover: bool,
    #[command(flatten)]
    budget: Budget,
}

#[derive(clap::Args)]
pub struct Budget {
    /// How long to time each level on each backend; one pass is always made
    #[arg(long, default_value = "1", value_parser = parse_seconds)]
    pub seconds: Duration,
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "expected a number of seconds, such as 0.5".to_owned())
}

pub type NamedLevel = (String, Level);

pub fn standard_levels(which: &[Standard], options: &Options) -> Outcome<Vec<NamedLevel>> {
    let generate = |&standard: &Standard| {
        let mut level = breakable_level(standard)?;
        level.limits = options.limits();
        Ok((standard.to_string(), level))
    };
    which.iter().map(generate).collect()
}

/// `barrage` cut down to 1, 4, 16, ... 1,024 blasts a frame.
pub fn crossover(options: &Options) -> Outcome<Vec<NamedLevel>> {
    let (_, barrage) = standard_levels(&[Standard::Barrage], options)?.remove(0);
    let cut_to = |blasts: usize| {
        let mut level = barrage.clone();
        level.frames.iter_mut().for_each(|frame| frame.queries.truncate(blasts));
        (format!("barrage/{blasts}"), level)
    };
    Ok([1, 4, 16, 64, 256, 1024].map(cut_to).into())
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let single = args.json && options.backend().is_some() && !args.crossover;
    let mut levels = match &args.level {
        _ if args.crossover => crossover(options)?,
        None if single => standard_levels(&[Standard::City], options)?,
        None => standard_levels(USUAL_LEVELS, options)?,
        Some(path) => {
            match Standard::ALL.iter().find(|name| path.to_str() == Some(&name.to_string())) {
                Some(&standard) if !path.is_file() => standard_levels(&[standard], options)?,
                _ => vec![(path.display().to_string(), options.load(path)?)],
            }
        }
    };
    for (_, level) in &mut levels {
        play::keep_above(level, args.above.unwrap_or(0.0));
        if let Some(depth) = args.penetration {
            play::put_under_cover(level, depth);
        }
        level.budget.min_fragments = args.min_fragments.unwrap_or(level.budget.min_fragments);
    }
    if let Some(path) = &args.write {
        return write_level(path, &levels[0].1);
    }
    if !args.step && levels.iter().any(|(_, level)| level.gravity.is_some()) {
        output::note("note: only queries are timed; --step also times stress");
    }
    let mut engines = engines(options)?;
    if options.backend().is_none() && !args.crossover {
        engines.push((Backend::Reference, Engine::new(Backend::Reference)?));
    }
    let timed = if args.step { Timed::Steps } else { Timed::Queries };
    let rows = Timing { timed, budget: args.budget.seconds }.measure_all(&levels, &mut engines)?;

    let mut out = output::stdout();
    if args.json {
        let json =
            if single { serde_json::to_string(&rows[0]) } else { serde_json::to_string(&rows) };
        writeln!(out, "{}", json.map_err(io::Error::from)?)?;
    } else {
        write_table(&mut out, &rows)?;
    }
    out.flush()?;
    require_agreement(&rows)
}

fn write_level(path: &Path, level: &Level) -> Outcome {
    let mut file = Draft::create(path).map_err(cannot_write(path))?;
    let written = serde_json::to_writer(&mut file, &level_entry(level)).map_err(io::Error::from);
    written.and_then(|()| file.finish()).map_err(cannot_write(path))
}

/// The backend that was named, or else the CPU and whatever GPU there is.
pub fn engines(options: &Options) -> Outcome<Vec<(Backend, Engine)>> {
    let named = options.backend();
    let mut engines = Vec::new();
    for backend in named.map_or(vec![Backend::Cpu, Backend::Gpu, Backend::Auto], |one| vec![one]) {
        let config = options.config(backend);
        #[cfg(feature = "gpu")]
        let config = config.with_gpu_options(options.gpu().with_timestamps(true));
        match Engine::new(config) {
            // Without a hardware GPU, `auto` would repeat the CPU's row.
            Ok(engine) if named.is_none() && engine.backend() != backend => {}
            Ok(engine) => {
                output::note(format_args!("backend: {}", engine.description()));
                engines.push((backend, engine));
            }
            Err(Error::Unavailable(why)) if named.is_none() => {
                output::note(format_args!("no {backend} rows: {why}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(engines)
}

/// What is timed, and for how long on each level and backend.
#[derive(Clone, Copy)]
pub struct Timing {
    pub timed: Timed,
    pub budget: Duration,
}

impl Timing {
    /// `backend` is the one that `engine` was asked for.
    pub fn measure(
        self,
        name: &str,
        level: &Level,
        backend: Backend,
        engine: &mut Engine,
    ) -> Outcome<Measurement> {
        // A run owns its engine, and the next level needs this one back.
        let lent = mem::replace(engine, Engine::new(Backend::Reference)?);
        let mut run = LevelRun::new(level, lent, self.timed, Harness::lasting(self.budget))?;
        if self.timed == Timed::Steps && ThreadTime::try_now().is_ok() {
            run = run.with_host_time(|| ThreadTime::now().as_duration());
        }
        while run.next_pass()? {
            while run.play_frame()? {
                check_incidents(run.engine_mut(), Some(backend))?;
            }
        }
        check_incidents(run.engine_mut(), Some(backend))?;
        let mut measurement = run.measurement(name, backend);
        mem::swap(engine, run.engine_mut());
        drop(run);
        if let Some(host_ms) = measurement.host_ms.filter(|&ms| backend == Backend::Gpu && ms > 0.0)
        {
            let one_thread = &mut Engine::new(Config::from(Backend::Cpu).with_threads(1))?;
            let on_cpu = self.measure(name, level, Backend::Cpu, one_thread)?;
            measurement.ceiling = on_cpu.host_ms.map(|ms| ms / host_ms);
        }
        Ok(measurement)
    }

    pub fn measure_all(
        self,
        levels: &[NamedLevel],
        engines: &mut [(Backend, Engine)],
    ) -> Outcome<Vec<Measurement>> {
        let progress = output::progress("timing", levels.len() * engines.len());
        let (mut rows, has_others) = (Vec::new(), engines.len() > 1);
        for (name, level) in levels {
            for (backend, engine) in engines.iter_mut() {
                progress.set_message(format!("timing {name} on {backend}"));
                if has_others && takes_minutes(level, engine, self.timed) {
                    let note = format!(
                        "no {backend} row for {name}: it is slow; ask with --backend {backend}"
                    );
                    progress.suspend(|| output::note(note));
                } else {
                    rows.push(self.measure(name, level, *backend, engine)?);
                }
                progress.inc(1);
            }
        }
        Ok(rows)
    }
}

fn takes_minutes(level: &Level, engine: &Engine, timed: Timed) -> bool {
    if engine.backend() == Backend::Reference {
        return bond_tests(level, timed) > MAX_BRUTE_FORCE;
    }
    if !is_software(engine) {
        return false;
    }
    let graphs = level.objects.iter().map(|object| &level.graphs[object.graph].graph);
    let bonds: usize = graphs.map(|graph| graph.bonds().len()).sum();
    let solves = timed == Timed::Steps && level.gravity.is_some();
    solves && bonds > MAX_SOLVED_IN_SOFTWARE || covered_blasts(level) > MAX_COVERED_IN_SOFTWARE
}

/// The blasts that have a penetration. Shots do not count, as the host traces them.
fn covered_blasts(level: &Level) -> usize {
    let is_covered_blast = |query: &&Query| {
        query.penetration.is_some() && !matches!(query.region, Region::Shot { .. })
    };
    level.frames.iter().flat_map(|frame| &frame.queries).filter(is_covered_blast).count()
}

/// About how many bonds brute force tests in timing the level.
fn bond_tests(level: &Level, timed: Timed) -> usize {
    // Brute force goes through a whole graph for each of its pieces, and the level is played again
    // after the warm-up.
    let repeats = if timed == Timed::Steps { 8 } else { 1 };
    let graphs = || level.objects.iter().map(|object| &level.graphs[object.graph].graph);
    let bonds: usize = graphs().map(|graph| graph.bonds().len() + 1).sum();
    let solids: usize = graphs().map(|graph| graph.solids().len()).sum();
    // Each line is tried against every solid, and a blast has up to a line for each bond.
    let tests = |query: &Query| match (query.region, query.penetration) {
        (_, None) => bonds,
        (Region::Shot { .. }, _) => bonds.saturating_add(solids.saturating_mul(SOLID_COST)),
        _ => bonds.saturating_add(solids.saturating_mul(SOLID_COST * bonds.min(MAX_LINES))),
    };
    let queries = level.frames.iter().flat_map(|frame| &frame.queries);
    let solves =
        if timed == Timed::Steps && level.gravity.is_some() { level.frames.len() } else { 0 };
    let of_stress = bonds.saturating_mul(solves * STRESS_COST);
    queries.map(tests).fold(of_stress, usize::saturating_add).saturating_mul(repeats)
}

pub fn require_agreement(rows: &[Measurement]) -> Outcome {
    match rows.iter().zip(rows.iter().skip(1)).find(|(a, b)| a.level == b.level && a.hash != b.hash)
    {
        Some((a, b)) if a.breaks.is_some() => Err(Failure::Run(format!(
            "on {}, the {} and {} backends broke different things; `simulate --verify` finds where",
            a.level, a.backend, b.backend
        ))),
        Some((a, b)) => Err(Failure::Run(format!(
            "on {}, the hits of the {} and {} backends differ; `run --verify` names the first",
            a.level, a.backend, b.backend
        ))),
        None => Ok(()),
    }
}
