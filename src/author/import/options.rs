//! The settings of an import.

use std::str::FromStr;

use crate::{Error, Result};

/// Settings for finding the bonds between the pieces of a pre-fractured model.
///
/// Pieces may be concave, open, flat or inside out, and stand slightly apart or overlap.
///
/// ```
/// use shockfront::author::{Cell, Import, Mesh};
///
/// let base = Mesh::from_cell("base", &Cell::cuboid([0.0, 0.0, 0.0], [1.0, 1.0, 1.0])?);
/// let top = Mesh::from_cell("top", &Cell::cuboid([0.0, 1.002, 0.0], [1.0, 2.0, 1.0])?);
/// assert_eq!(Import::new().meshes(&[base, top])?.graph.bonds().len(), 1);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
#[cfg_attr(not(feature = "gltf"), allow(dead_code))]
pub struct Import {
    pub(in crate::author) gap: Option<f32>,
    pub(in crate::author) split: Split,
    pub(in crate::author) unit: Option<f32>,
    pub(in crate::author) up: Option<Up>,
    pub(in crate::author) keeps_appearance: bool,
    pub(in crate::author) keeps_finer: bool,
}

/// How a file's meshes are divided into pieces. Each is parsed from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// By bone or else by loose part, but only if the file would be a single fragment.
    #[default]
    Auto,
    /// Every mesh is one piece.
    None,
    /// Every loose part is one piece.
    Parts,
    /// The triangles that follow one bone are one piece.
    Bones,
}

/// The axis that points up in a file. Each is parsed from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// As in glTF, and in a graph.
    Y,
    /// As in Blender and 3ds Max. A point `[x, y, z]` becomes `[x, z, -y]`.
    Z,
}

impl Import {
    /// The default settings, which measure the gap from the model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Bonds surfaces that are up to `gap` apart or that overlap by as much, in the graph's units.
    pub fn with_gap(self, gap: f32) -> Self {
        Self { gap: Some(gap), ..self }
    }

    /// Chooses how a file's meshes are divided.
    pub fn with_split(self, split: Split) -> Self {
        Self { split, ..self }
    }

    /// Takes a file's unit of length to be this many metres, whatever the file says.
    pub fn with_unit(self, metres: f32) -> Self {
        Self { unit: Some(metres), ..self }
    }

    /// Takes this axis of a file to point up, whatever the file says.
    pub fn with_up(self, up: Up) -> Self {
        Self { up: Some(up), ..self }
    }

    /// Also reads a file's normals, texture coordinates, colours, materials and textures into its meshes.
    pub fn with_appearance(self) -> Self {
        Self { keeps_appearance: true, ..self }
    }

    /// Makes the children of a piece that was broken further its [finer fragments](crate::Graph::with_finer).
    /// Without this, the piece is left out and its children are bonded.
    pub fn with_finer(self) -> Self {
        Self { keeps_finer: true, ..self }
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            "parts" => Ok(Self::Parts),
            "bones" => Ok(Self::Bones),
            _ => Err(Error::invalid("split", "it must be `auto`, `none`, `parts` or `bones`")),
        }
    }
}

impl FromStr for Up {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "y" => Ok(Self::Y),
            "z" => Ok(Self::Z),
            _ => Err(Error::invalid("up", "it must be `y` or `z`")),
        }
    }
}
