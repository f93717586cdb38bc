use std::io::Write;
use std::path::PathBuf;

use shockfront::{BondStress, Stress};

use crate::failure::Outcome;
use crate::options::{Options, check_incidents};
use crate::output;

/// Solve a level under its gravity, and print what each bond carries as CSV:
/// object,bond,fx,fy,fz,mx,my,mz,compression,tension,shear
#[derive(clap::Args)]
pub struct Args {
    /// A level file with `gravity`. Its frames are not played
    level: PathBuf,
    /// Print only each object's worst bond: object,bond,utilisation. The object fails above 1
    #[arg(long)]
    worst: bool,
    /// Print only how many times its weight each object could carry: object,safety_factor. The factor
    /// grows in proportion to the `strength_scale`
    #[arg(long, conflicts_with = "worst")]
    safety: bool,
    /// Check every solution against the reference
    #[arg(long)]
    verify: bool,
}

/// Objects whose answers are in memory at once.
const OBJECTS_AT_ONCE: usize = 256;

pub fn main(args: &Args, options: &Options) -> Outcome {
    let level = options.load(&args.level)?;
    let mut world = level.world(options.engine(args.verify)?)?;
    // A level with no gravity is refused before anything is printed.
    world.stresses(&[])?;
    let objects: Vec<_> = world.scene().objects().collect();
    let progress = output::progress_beside_output("objects", objects.len());
    let (mut out, mut overloaded) = (output::stdout(), 0);
    let columns = match (args.safety, args.worst) {
        (true, _) => "safety_factor",
        (_, true) => "bond,utilisation",
        _ => "bond,fx,fy,fz,mx,my,mz,compression,tension,shear",
    };
    writeln!(out, "object,{columns}")?;
    for ids in objects.chunks(OBJECTS_AT_ONCE) {
        for (id, Stress { utilisation, safety_factor, bonds, .. }) in
            ids.iter().zip(world.stresses(ids)?)
        {
            overloaded += usize::from(utilisation > 1.0);
            if args.safety {
                writeln!(out, "{},{safety_factor}", id.index())?;
            } else if !args.worst {
                bonds.iter().try_for_each(|bond| write_bond(&mut out, id.index(), bond))?;
            } else if let Some(worst) = bonds.iter().find(|bond| bond.utilisation == utilisation) {
                writeln!(out, "{},{},{utilisation}", id.index(), worst.bond)?;
            }
        }
        progress.inc(ids.len() as u64);
        check_incidents(world.engine_mut(), options.backend())?;
    }
    out.flush()?;
    drop(progress);
    if overloaded > 0 {
        output::note(format_args!("note: {} would fail", output::counted(overloaded, "object")));
    }
    Ok(())
}

fn write_bond(out: &mut impl Write, object: usize, stress: &BondStress) -> std::io::Result<()> {
    write!(out, "{object},{}", stress.bond)?;
    let numbers = stress.force.into_iter().chain(stress.moment).chain([
        stress.compression,
        stress.tension,
        stress.shear,
    ]);
    for number in numbers {
        write!(out, ",{number}")?;
    }
    writeln!(out)
}
