use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shockfront::author::{Asset, Import};
use shockfront::level::cli::{Format, InputFile};

use crate::draft::{Draft, cannot_write};
use crate::failure::{Failure, Outcome};
use crate::import;
use crate::options::Options;
use crate::output::note;

/// Write a graph with its meshes as a baked asset, or as one model
#[derive(clap::Args)]
pub struct Args {
    /// A pre-fractured model, a baked asset, or a level, whose graph may be an assembly
    input: PathBuf,
    /// The level's graph [default: its last]
    #[arg(long, value_name = "N")]
    graph: Option<usize>,
    /// Keep the children of a model's piece that was broken further as its finer fragments
    #[arg(long)]
    finer: bool,
    /// The .shock, .glb or .gltf file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

/// The kinds of file that hold fragments' meshes.
#[derive(Clone, Copy)]
pub enum Kind {
    Baked,
    Glb,
    Gltf,
}

impl Kind {
    pub fn of(path: &Path) -> Outcome<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("shock") => Ok(Self::Baked),
            Some("glb") => Ok(Self::Glb),
            Some("gltf") => Ok(Self::Gltf),
            _ => {
                let cause = "its name must end in .glb or .gltf, or in .shock for a baked asset";
                Err(Failure::Input(format!("{}: {cause}", path.display())))
            }
        }
    }

    pub fn write(self, asset: &Asset, mut out: impl Write) -> io::Result<()> {
        match self {
            Self::Baked => out.write_all(&asset.to_bytes()),
            Self::Glb => asset.write_glb(out),
            Self::Gltf => asset.write_gltf(out),
        }
    }
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let (kind, path) = (Kind::of(&args.output)?, &args.output);
    let mut file = Draft::create(path).map_err(cannot_write(path))?;
    let asset = read(args, options)?;
    kind.write(&asset, &mut file).and_then(|()| file.finish()).map_err(cannot_write(path))?;
    let graph = asset.graph();
    let summary =
        import::summary(graph.fragments().len(), graph.bonds().len(), graph.islands().len());
    note(format_args!("wrote {}: {summary}", path.display()));
    Ok(())
}

fn read(args: &Args, options: &Options) -> Outcome<Asset> {
    let file = InputFile::open(&args.input, options.limits())?;
    match file.format() {
        Format::Asset | Format::Gltf | Format::Fbx | Format::Obj if args.graph.is_some() => {
            Err(Failure::Input("--graph needs a level".into()))
        }
        Format::Gltf | Format::Fbx | Format::Obj => {
            let import = Import::new().with_appearance();
            let import = if args.finer { import.with_finer() } else { import };
            Ok(import.file(&args.input).inspect(import::report)?.into_asset()?)
        }
        _ if args.finer => Err(Failure::Input("--finer needs a model".into())),
        Format::Asset => Ok(file.asset()?),
        _ => {
            let graphs = options.level(&file)?.graphs;
            let id = args.graph.unwrap_or(graphs.len().saturating_sub(1));
            let missing =
                || Failure::Input(format!("graph {id}: the level has {} graphs", graphs.len()));
            Ok(graphs.get(id).ok_or_else(missing)?.to_asset()?)
        }
    }
}
