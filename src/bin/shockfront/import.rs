use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use shockfront::Graph;
use shockfront::author::{self, Cell, Fractured, Import, Imported, Mesh};
use shockfront::level::graph_to_json;

use crate::failure::{Failure, Outcome};
use crate::files::{self, has_extension};
use crate::options::parse_vector;
use crate::output::{self, note};

/// Print the bond graph of a pre-fractured model as JSON
#[derive(clap::Args)]
pub struct Args {
    /// A .glb or .gltf file with a mesh node for each piece, or a .json file of convex cells
    model: PathBuf,
    /// Bond surfaces up to this far apart or overlapping [default: measured from the model]
    #[arg(long, value_name = "G", allow_negative_numbers = true)]
    gap: Option<f32>,
    /// Bake the graph at this scale along each axis
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    scale: Option<[f32; 3]>,
}

#[derive(Deserialize)]
struct CellsFile {
    cells: Vec<CellEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CellEntry {
    points: Vec<[f32; 3]>,
    /// Whole numbers, which some tools write as `3.0`.
    faces: Option<Vec<Vec<f64>>>,
}

pub fn main(args: &Args) -> Outcome {
    let mut graph = if has_extension(&args.model, "json") {
        from_cells(read_cells(&args.model)?, args.gap)?
    } else {
        from_model(&args.model, args.gap)?
    };
    if let Some(scale) = args.scale {
        graph = author::scaled(&graph, scale)?;
    }
    print_graph(&args.model.file_stem().unwrap_or_default().to_string_lossy(), &graph)
}

/// Prints the graph, with a summary on standard error.
pub fn print_graph(name: &str, graph: &Graph) -> Outcome {
    note(summary(graph.fragments().len(), graph.bonds().len(), graph.islands().len()));
    let mut out = output::stdout();
    writeln!(out, "{}", graph_to_json(name, graph))?;
    Ok(out.flush()?)
}

pub fn summary(fragments: usize, bonds: usize, islands: usize) -> String {
    let counts = [(fragments, "fragment"), (bonds, "bond"), (islands, "island")];
    counts.map(|(count, noun)| output::counted(count, noun)).join(", ")
}

pub fn from_model(path: &Path, gap: Option<f32>) -> Outcome<Graph> {
    Ok(reported(gap.map_or(Import::new(), |gap| Import::new().with_gap(gap)).gltf_file(path)?))
}

fn from_cells(cells: Vec<Cell>, gap: Option<f32>) -> Outcome<Graph> {
    let Some(gap) = gap else { return Ok(Fractured::from_cells(cells)?.graph().clone()) };
    let mesh = |(id, cell)| Mesh::from_cell(format!("cell {id}"), cell);
    let meshes: Vec<Mesh> = cells.iter().enumerate().map(mesh).collect();
    Ok(reported(Import::new().with_gap(gap).meshes(&meshes)?))
}

fn reported(imported: Imported) -> Graph {
    note(format_args!("gap: {}", imported.gap));
    imported.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    imported.graph
}

fn read_cells(path: &Path) -> Outcome<Vec<Cell>> {
    let bad = |cause: String| Failure::Input(format!("{}: {cause}", path.display()));
    let file: CellsFile =
        serde_json::from_slice(&files::read_json(path)?).map_err(|error| bad(error.to_string()))?;
    let cell = |(id, entry): (usize, CellEntry)| {
        let mut corners = entry.faces.iter().flatten().flatten();
        if let Some(corner) = corners.find(|&&corner| f64::from(corner as u32) != corner) {
            return Err(bad(format!(
                "cells[{id}]: faces: {corner} is not the position of a point"
            )));
        }
        let whole = |face: Vec<f64>| Vec::from_iter(face.into_iter().map(|corner| corner as u32));
        let cell = match entry.faces {
            Some(faces) => Cell::new(entry.points, faces.into_iter().map(whole)),
            None => Cell::hull(entry.points),
        };
        cell.map_err(|error| bad(format!("cells[{id}]: {error}")))
    };
    file.cells.into_iter().enumerate().map(cell).collect()
}
