//! The `shockfront` command line. Data goes to standard output, and all else to standard error.

mod bake;
mod bench;
mod demo;
mod devices;
mod draft;
mod excerpts;
mod failure;
mod fracture;
mod import;
mod islands;
mod options;
mod output;
mod play;
mod report;
mod run;
mod simulate;
mod stress;
mod unbroken;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Outcome;
use options::Options;

/// Destruction queries over thousands of pre-fractured objects, with the same bits on every GPU
/// and CPU. With no command, plays the demo.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done, 1 a mismatch or an unavailable backend, 2 bad input."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Blow up a city, throw a grenade into a room and fell a tower, each checked against the reference
    Demo,
    Run(run::Args),
    Simulate(simulate::Args),
    Stress(stress::Args),
    Islands(islands::Args),
    Bench(bench::Args),
    /// List each graphics adapter, whether it would be used, and if not, why
    Devices,
    Report(report::Args),
    Import(import::Args),
    Fracture(fracture::Args),
    Bake(bake::Args),
    View(view::Args),
}

fn dispatch(Cli { command, options }: Cli) -> Outcome {
    match command {
        None | Some(Command::Demo) => demo::main(&options),
        Some(Command::Simulate(args)) => simulate::main(&args, &options),
        Some(Command::Stress(args)) => stress::main(&args, &options),
        Some(Command::Devices) => devices::main(&options),
        Some(Command::Report(args)) => report::main(&args, &options),
        Some(Command::Run(args)) => run::main(&args, &options),
        Some(Command::Islands(args)) => islands::main(&args, &options),
        Some(Command::Bench(args)) => bench::main(&args, &options),
        Some(Command::Import(args)) => import::main(&args, &options),
        Some(Command::Fracture(args)) => fracture::main(&args),
        Some(Command::Bake(args)) => bake::main(&args, &options),
        Some(Command::View(args)) => view::main(&args, &options),
    }
}

fn main() -> ExitCode {
    dispatch(Cli::parse()).map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
