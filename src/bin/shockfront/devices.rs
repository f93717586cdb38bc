use std::io::{self, Write};

use shockfront::{Backend, Engine, SimdLevel};

use crate::failure::Outcome;
use crate::options::Options;
use crate::output;

pub fn main(options: &Options) -> Outcome {
    let mut out = output::stdout();
    describe(&mut out, options)?;
    Ok(out.flush()?)
}

pub fn describe(out: &mut impl Write, options: &Options) -> Outcome {
    describe_adapters(out, options)?;
    let levels: Vec<_> = SimdLevel::available().iter().map(SimdLevel::to_string).collect();
    writeln!(out, "CPU\n  instruction sets: {}\n", levels.join(", "))?;
    let auto = Engine::new(options.config(Backend::Auto))?;
    Ok(writeln!(out, "The default backend here is {}", auto.description())?)
}

#[cfg(feature = "gpu")]
fn describe_adapters(out: &mut impl Write, options: &Options) -> io::Result<()> {
    let reports = shockfront::gpu::devices(&options.gpu());
    if reports.is_empty() {
        writeln!(out, "No graphics adapter was found.\n")?;
    }
    for report in reports {
        writeln!(out, "{}\n  driver: {}", report.adapter, report.adapter.driver)?;
        if let Ok(probe) = &report.probe {
            writeln!(out, "  probe: {probe}")?;
        }
        writeln!(out, "  {}\n", report.verdict())?;
    }
    Ok(())
}

#[cfg(not(feature = "gpu"))]
fn describe_adapters(out: &mut impl Write, _: &Options) -> io::Result<()> {
    writeln!(out, "No graphics adapter is used: this build has no `gpu` feature.\n")
}
