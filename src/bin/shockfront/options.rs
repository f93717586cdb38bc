//! The flags that every command takes.

use std::path::Path;

use clap::ValueEnum;
#[cfg(feature = "gpu")]
use shockfront::gpu::{Arithmetic, GpuOptions};
use shockfront::level::Level;
use shockfront::level::cli::InputFile;
use shockfront::{Backend, Config, Engine, Fault, Incident, Limits};

use crate::failure::{Failure, Outcome};
use crate::output::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct Options {
    /// Where queries run [default: auto]
    #[arg(long, global = true)]
    backend: Option<BackendName>,
    /// CPU threads; 0 means one for each core
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub threads: usize,
    /// The only arithmetic to accept on a GPU [default: the fastest that its probe finds exact]
    #[cfg(feature = "gpu")]
    #[arg(long, global = true)]
    arithmetic: Option<ArithmeticName>,
    /// Change a limit: file_bytes, nesting, graphs, fragments, bonds, solids, solid_points,
    /// objects, frames, queries, pairs, hits, step_bonds or packet_bytes
    #[arg(long, global = true, value_name = "NAME=N", value_parser = parse_limit)]
    limit: Vec<(LimitField, usize)>,
    /// Refuse a level that names a model or a buffer outside its own folder
    #[arg(long, global = true)]
    confine: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// A hardware GPU for the frames that it finishes first, otherwise the CPU
    Auto,
    /// The GPU, even a software one; fails rather than fall back
    Gpu,
    /// SIMD kernels and threads
    Cpu,
    /// Brute force: slow, and there to check the others
    Reference,
}

#[cfg(feature = "gpu")]
#[derive(Clone, Copy, ValueEnum)]
enum ArithmeticName {
    /// The hardware's floats, kept from fusing and corrected in integers
    Fenced,
    /// Floats worked out in integers: slower, and exact on any driver
    Integer,
}

type LimitField = fn(&mut Limits) -> &mut usize;

fn parse_limit(text: &str) -> Result<(LimitField, usize), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N, such as hits=200000000")?;
    macro_rules! field_named {
        ($($field:ident)*) => {
            match name {
                $(stringify!($field) => |limits| &mut limits.$field,)*
                _ => return Err(format!("there is no limit named `{name}`")),
            }
        };
    }
    let field: LimitField = field_named!(
        file_bytes nesting graphs fragments bonds solids solid_points objects frames queries pairs
        hits step_bonds packet_bytes
    );
    Ok((field, value.parse().map_err(|error| format!("`{value}`: {error}"))?))
}

pub fn parse_severity(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| "expected a finite number, such as 0.5".to_owned())
}

pub fn parse_penetration(text: &str) -> Result<f32, String> {
    let number = parse_severity(text).ok().filter(|&number| number > 0.0);
    number.ok_or_else(|| "expected a depth above zero, such as 0.5".to_owned())
}

pub fn parse_vector(text: &str) -> Result<[f32; 3], String> {
    let numbers: Option<Vec<f32>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let vector = numbers.and_then(|numbers| numbers.try_into().ok());
    vector.ok_or_else(|| "expected three numbers, such as 4,3,0.5".to_owned())
}

impl Options {
    /// The backend, if one was named.
    pub fn backend(&self) -> Option<Backend> {
        self.backend.map(|name| match name {
            BackendName::Auto => Backend::Auto,
            BackendName::Gpu => Backend::Gpu,
            BackendName::Cpu => Backend::Cpu,
            BackendName::Reference => Backend::Reference,
        })
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for (field, value) in &self.limit {
            *field(&mut limits) = *value;
        }
        limits
    }

    pub fn load(&self, path: &Path) -> Outcome<Level> {
        self.level(&InputFile::open(path, self.limits())?)
    }

    /// Reads the file as a level, and prints its warnings.
    pub fn level(&self, file: &InputFile) -> Outcome<Level> {
        let level = file.level(self.confine)?;
        level.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
        Ok(level)
    }

    #[cfg(feature = "gpu")]
    pub fn gpu(&self) -> GpuOptions {
        let arithmetic = match self.arithmetic {
            Some(ArithmeticName::Fenced) => Arithmetic::Fenced,
            Some(ArithmeticName::Integer) => Arithmetic::Integer,
            None => return GpuOptions::default(),
        };
        GpuOptions::default().with_arithmetic(arithmetic)
    }

    pub fn config(&self, backend: Backend) -> Config {
        let config = Config::from(backend).with_threads(self.threads);
        #[cfg(feature = "gpu")]
        let config = config.with_gpu_options(self.gpu());
        config
    }

    /// Starts the engine, and says which backend it took.
    pub fn engine(&self, verify: bool) -> Outcome<Engine> {
        let config = self.config(self.backend().unwrap_or_default());
        let engine = Engine::new(config.with_verify_every(verify.into()))?;
        note(format_args!("backend: {}", engine.description()));
        Ok(engine)
    }
}

/// A mismatch ends the command, and so does any fallback from a GPU that was asked for by name.
pub fn check_incidents(engine: &mut Engine, asked_for: Option<Backend>) -> Outcome {
    for incident in engine.take_incidents() {
        // A verified step whose damage differs is reported as a fallback, and is a mismatch too.
        let is_mismatch = matches!(
            incident,
            Incident::Mismatch { .. } | Incident::Fallback { fault: Fault::WrongResult, .. }
        );
        if is_mismatch || asked_for == Some(Backend::Gpu) {
            return Err(Failure::Run(incident.to_string()));
        }
        note(format_args!("warning: {incident}"));
    }
    Ok(())
}
