//! Plays the street in a window, or records it.

mod animation;
mod device;
mod record;
mod window;

use std::path::PathBuf;

use clap::Parser;
use sandbox::street::Level;
use winit::event_loop::EventLoop;

/// Long enough for the script's last rubble to settle.
const SCRIPT_FRAMES: u32 = 11 * record::FRAME_RATE;

/// Plays in a window, or into the folder `frames` where there is no display
#[derive(Parser)]
struct Args {
    /// Record to this .gif file, or to this folder as PNG files, and open no window
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Stop after this many frames. A recording has 15 a second
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=2000))]
    frames: Option<u32>,
    /// Play the web page's row of buildings
    #[arg(long)]
    terrace: bool,
    /// Break on the CPU, with the same results. It is quicker than a software adapter
    #[arg(long)]
    cpu: bool,
}

fn main() -> anyhow::Result<()> {
    let Args { output, frames, terrace, cpu } = Args::parse();
    let level = if terrace { Level::Terrace } else { Level::Yard };
    if output.is_none() {
        match EventLoop::new() {
            Ok(events) => return window::run(events, level, frames, cpu),
            Err(error) => eprintln!("recording, as no window can open: {error}"),
        }
    }
    record::run(&output.unwrap_or("frames".into()), level, frames.unwrap_or(SCRIPT_FRAMES), cpu)
}
