use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use shockfront::Graph;
use shockfront::author::{
    self, Cell, Fractured, Import, Imported, Mesh, Split, Up, Warning, WiderGap,
};
use shockfront::level::cli::{Format, InputFile, graph_entry};
use shockfront::level::imported_to_json;

use crate::draft::{Draft, cannot_write};
use crate::failure::{Failure, Outcome};
use crate::options::{Options, parse_vector};
use crate::output::{self, note};

/// Print the bond graph of a pre-fractured model as JSON
#[derive(clap::Args)]
pub struct Args {
    /// A pre-fractured .glb, .gltf, .fbx or .obj file, a baked .shock file, or a .json file of convex cells
    model: PathBuf,
    /// Bond surfaces up to this far apart or overlapping [default: measured from the model]
    #[arg(long, value_name = "G", allow_negative_numbers = true)]
    gap: Option<f32>,
    /// Bake the graph at this scale along each axis
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    scale: Option<[f32; 3]>,
    /// Divide meshes: none, parts or bones; auto does so only if there is one mesh
    #[arg(long, value_name = "HOW", default_value = "auto")]
    split: Split,
    /// The metres in one unit of the model [default: as the file says, or 1]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true)]
    unit: Option<f32>,
    /// The model's axis that points up: y or z [default: as the file says, or y]
    #[arg(long, value_name = "AXIS")]
    up: Option<Up>,
    /// Keep the children of a piece that was broken further as its finer fragments
    #[arg(long)]
    finer: bool,
    /// Also write each fragment's source, triangles and colliders to this JSON file
    #[arg(long, value_name = "FILE", conflicts_with = "scale")]
    pieces: Option<PathBuf>,
}

/// One fragment in the file of `--pieces`.
#[derive(Serialize)]
struct PieceEntry<'a> {
    name: &'a str,
    center: [f32; 3],
    nodes: &'a [usize],
    instance: Option<usize>,
    bone: Option<usize>,
    source_triangles: Option<&'a [u32]>,
    material: Option<&'a str>,
    points: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
    colliders: Vec<Vec<[f32; 3]>>,
}

pub fn main(args: &Args, options: &Options) -> Outcome {
    let name = args.model.file_stem().unwrap_or_default().to_string_lossy();
    let scaled =
        |graph: Graph| args.scale.map_or(Ok(graph.clone()), |by| author::scaled(&graph, by));
    let file = InputFile::open(&args.model, options.limits())?;
    if file.format() == Format::Asset {
        if args.gap.or(args.unit).is_some()
            || args.up.is_some()
            || args.split != Split::Auto
            || args.finer
            || args.pieces.is_some()
        {
            return Err(Failure::Input("a baked asset takes no option but --scale".into()));
        }
        return print_graph(&name, &scaled(file.asset()?.graph().clone())?);
    }
    let mut imported = match read_cells(&args.model, file)? {
        None => args.settings().file(&args.model)?,
        Some(_)
            if args.unit.is_some()
                || args.up.is_some()
                || args.split != Split::Auto
                || args.finer =>
        {
            return Err(Failure::Input(
                "--unit, --up, --split and --finer are for models, not cells".into(),
            ));
        }
        Some(cells) if args.gap.is_some() => args.settings().meshes(&meshes(&cells))?,
        Some(_) if args.pieces.is_some() => {
            return Err(Failure::Input("--pieces needs a model, or cells with a --gap".into()));
        }
        Some(cells) => return print_graph(&name, &scaled(from_cells(cells)?)?),
    };
    report(&imported);
    imported.graph = scaled(imported.graph)?;
    if let Some(path) = &args.pieces {
        write_pieces(path, &imported).map_err(cannot_write(path))?;
    }
    let json = imported_to_json(&name, &imported)?;
    print(&imported.graph, |out| out.write_all(json.as_bytes()))
}

impl Args {
    fn settings(&self) -> Import {
        let import = Import::new().with_split(self.split);
        let import = if self.finer { import.with_finer() } else { import };
        let import = self.gap.map_or(import, |gap| import.with_gap(gap));
        let import = self.unit.map_or(import, |unit| import.with_unit(unit));
        self.up.map_or(import, |up| import.with_up(up))
    }
}

/// `None` for a model, and for any other file that the reader of models will refuse by name.
fn read_cells(path: &Path, file: InputFile) -> Outcome<Option<Vec<Cell>>> {
    let has_cells = match file.format() {
        Format::Cells | Format::GraphAndCells | Format::OtherJson => true,
        Format::OtherText => path.extension().is_some_and(|name| name.eq_ignore_ascii_case("json")),
        _ => false,
    };
    Ok(has_cells.then(|| file.cells()).transpose()?)
}

/// Prints the graph, with a summary on standard error.
pub fn print_graph(name: &str, graph: &Graph) -> Outcome {
    // A large graph's text would take more memory than the graph.
    print(graph, |out| Ok(serde_json::to_writer(out, &graph_entry(name, graph))?))
}

fn print(graph: &Graph, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Outcome {
    note(summary(graph.fragments().len(), graph.bonds().len(), graph.islands().len()));
    let mut out = output::stdout();
    write(&mut out)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

fn write_pieces(path: &Path, imported: &Imported) -> std::io::Result<()> {
    let pieces = imported.meshes.iter().zip(&imported.sources).enumerate();
    let entries = pieces.map(|(id, (mesh, source))| PieceEntry {
        name: mesh.name(),
        center: imported.graph.fragments()[id],
        nodes: &source.nodes,
        instance: source.instance,
        bone: source.bone,
        source_triangles: source.triangles.as_deref(),
        material: source.material.as_deref(),
        points: mesh.points(),
        triangles: mesh.triangles(),
        colliders: imported.colliders(id as u32).collect(),
    });
    let mut file = Draft::create(path)?;
    serde_json::to_writer(&mut file, &Vec::from_iter(entries))?;
    file.finish()
}

pub fn summary(fragments: usize, bonds: usize, islands: usize) -> String {
    let counts = [(fragments, "fragment"), (bonds, "bond"), (islands, "island")];
    counts.map(|(count, noun)| output::counted(count, noun)).join(", ")
}

pub fn from_model(path: &Path) -> Outcome<Graph> {
    Ok(Import::new().file(path).inspect(report)?.graph)
}

fn meshes(cells: &[Cell]) -> Vec<Mesh> {
    cells.iter().enumerate().map(|(id, cell)| Mesh::from_cell(format!("cell {id}"), cell)).collect()
}

pub fn from_cells(cells: Vec<Cell>) -> Outcome<Graph> {
    let bonded = Fractured::from_cells(cells)?;
    let islands = bonded.graph().islands().len();
    if islands > 1 {
        let apart = Import::new().with_gap(0.0).meshes(&meshes(bonded.cells()));
        let remedy = gap_flag(apart.ok().and_then(|imported| imported.wider_gap));
        note(format_args!(
            "warning: the cells form {islands} islands; if they should hold together, widen the gap{remedy}"
        ));
    }
    Ok(bonded.graph().clone())
}

/// Prints the gap and the warnings, each with the flag that settles it.
pub fn report(imported: &Imported) {
    note(format_args!("gap: {}", imported.gap));
    for warning in &imported.warnings {
        let flag = match warning {
            Warning::Islands(_) => gap_flag(imported.wider_gap),
            Warning::Unsplit(_) | Warning::Miswound(_) => " with `import --split`".into(),
            Warning::Unfractured(_) => ", with `fracture --mesh`".into(),
            _ => String::new(),
        };
        note(format_args!("warning: {warning}{flag}"));
    }
}

/// The end of a warning that says to widen the gap.
fn gap_flag(wider: Option<WiderGap>) -> String {
    match wider {
        Some(WiderGap { gap, islands: 1, .. }) => format!(": `import --gap {gap}` gives 1 island"),
        Some(WiderGap { gap, islands, .. }) => {
            format!(": `import --gap {gap}` gives at most {islands} islands")
        }
        None => " with `import --gap`".into(),
    }
}
