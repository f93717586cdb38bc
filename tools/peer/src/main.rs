//! `peer CRATE [LEVEL.json ...]` times a published crate and shockfront's CPU backend on each level,
//! or on generated ones. It prints JSON for the charts, and a table on standard error.

mod blast;
#[cfg(feature = "carnage")]
mod carnage;
mod manifold;
mod parry;
mod rapier;

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use shockfront::bench::Harness;
use shockfront::level::{Level, Standard};
use shockfront::{Backend, Config, Engine};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const HARNESS: Harness = Harness { turn: Duration::from_millis(150), ..Harness::passes(9) };
const USAGE: &str = "usage: peer blast|carnage|parry [LEVEL.json ...], or peer manifold|rapier; carnage needs --features carnage";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (peer, files) = arguments.split_first().ok_or(USAGE)?;
    let rows = match peer.as_str() {
        #[cfg(feature = "carnage")]
        "carnage" => carnage::compare(files)?,
        "blast" => blast::compare(files)?,
        "manifold" => manifold::compare()?,
        "parry" => parry::compare(files)?,
        "rapier" => rapier::compare()?,
        _ => return Err(USAGE.into()),
    };
    println!("{}", serde_json::json!(rows));
    Ok(())
}

/// Each file's name and level or, given no files, those of the generated levels.
fn levels(files: &[String], generated: &[Standard]) -> Result<Vec<(String, Level)>> {
    if files.is_empty() {
        return generated
            .iter()
            .map(|standard| Ok((standard.to_string(), standard.generate(1)?)))
            .collect();
    }
    let name = |file| Path::new(file).file_stem().unwrap_or_default().display().to_string();
    files.iter().map(|file| Ok((name(file), Level::load(file)?))).collect()
}

fn engine(threads: usize) -> Result<Engine> {
    Ok(Engine::new(Config::from(Backend::Cpu).with_threads(threads))?)
}
