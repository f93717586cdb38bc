//! Pictures of graphs and frames.

mod camera;
mod drawing;
mod figure;
mod outline;
mod page;
mod replay;
mod solids;
mod subject;

use std::path::PathBuf;

use shockfront::level::cli::{Format, InputFile};

use crate::failure::{Failure, Outcome};
use crate::options::{Options, parse_severity};
use crate::output::note;
use crate::{draft, import};
use camera::Viewpoint;

/// Draw a graph, a model or a frame of a level: bonds by severity, islands by colour, solids,
/// shots and what was shielded
#[derive(clap::Args)]
pub struct Args {
    /// A level file, a graph as `import` prints it, convex cells, or a model
    input: PathBuf,
    /// The picture to write: .png or .svg
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The frame to draw, counting from 0 [default: the first]
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Sever every hit of T or more, up to and including that frame [default: break bonds by
    /// the level's materials, or at 0.5 if it sets no toughness]
    #[arg(long, value_name = "T", value_parser = parse_severity)]
    above: Option<f32>,
    /// Draw only this object; may be repeated
    #[arg(long, value_name = "N")]
    object: Vec<usize>,
    /// Colour bonds by how near they are to failing under the level's gravity, after that frame
    #[arg(long, conflicts_with = "above")]
    stress: bool,
    /// Leave out the outlines of solids
    #[arg(long)]
    no_solids: bool,
    /// Where to look from
    #[arg(long, default_value = "corner")]
    from: Viewpoint,
    /// The picture's width
    #[arg(long, value_name = "PIXELS", default_value_t = 1400)]
    #[arg(value_parser = clap::value_parser!(u16).range(800..=8000))]
    width: u16,
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let is_png = draft::is_first_format(&args.output, ["png", "svg"])?;
    let file = InputFile::open(&args.input, options.limits())?;
    let graph = match file.format() {
        Format::Gltf | Format::Fbx | Format::Obj => Some(import::from_model(&args.input)?),
        Format::Asset => Some(file.asset()?.graph().clone()),
        Format::Graph | Format::GraphAndCells => Some(file.graph()?),
        Format::Cells => Some(import::from_cells(file.cells()?)?),
        _ => None,
    };
    let figure = match graph {
        Some(_) if args.frame.is_some() || !args.object.is_empty() || args.stress => {
            return Err(Failure::Input(
                "--frame, --object and --stress need a level, not a graph".into(),
            ));
        }
        Some(graph) => subject::of_graph(&graph, args),
        None => subject::of_level(&options.level(&file)?, args, options)?,
    };
    let drawing = figure.draw(args.from, args.width.into());
    let bytes = if is_png {
        drawing.to_png().map_err(|error| Failure::Run(format!("cannot encode the PNG: {error}")))?
    } else {
        drawing.to_svg().into()
    };
    draft::write(&args.output, &bytes)?;
    note(format_args!("wrote {}: {}", args.output.display(), figure.island_caption));
    Ok(())
}
