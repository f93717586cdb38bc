//! Files that hold one graph or a list of convex cells, which only the command line reads.

use serde::Deserialize;

use super::graph::GraphReader;
use super::material::Names;
use super::model::ModelAccess;
use super::whole::{Whole, ids};
use super::{InputFile, census, json};
use crate::author::Cell;
use crate::format::Format;
use crate::math::vector::Vec3;
use crate::{Graph, Result};

#[derive(Deserialize)]
#[serde(expecting = "an object with `cells`")]
struct CellsFile {
    cells: Vec<CellEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a cell")]
struct CellEntry {
    points: Vec<Vec3>,
    faces: Option<Vec<Vec<Whole>>>,
}

impl InputFile<'_> {
    /// The file as one entry of a level's `graphs`.
    pub fn graph(&self) -> Result<Graph> {
        self.parse("a graph", &[Format::Graph, Format::GraphAndCells], |text| {
            json::parse::<census::Lists>(text)?.totals().require_within(&self.limits)?;
            let presets = Names::default();
            let mut reader = GraphReader::new(ModelAccess::default(), self.limits, &presets);
            reader.read(json::parse(text)?)?;
            Ok(reader.graphs.remove(0).graph)
        })
    }

    /// The file as a list of convex cells.
    pub fn cells(&self) -> Result<Vec<Cell>> {
        let cell = |(id, CellEntry { points, faces })| {
            let cell = match faces {
                Some(faces) => Cell::new(points, faces.into_iter().map(ids)),
                None => Cell::hull(points),
            };
            cell.map_err(|error| error.within(format!("cells[{id}]")))
        };
        self.parse("a list of cells", &[Format::Cells, Format::GraphAndCells], |text| {
            json::parse::<CellsFile>(text)?.cells.into_iter().enumerate().map(cell).collect()
        })
    }
}
