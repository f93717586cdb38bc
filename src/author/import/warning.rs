//! Likely mistakes in a model.

use std::fmt;

/// A message lists this many items, and counts the rest.
const LISTED: usize = 8;

/// Something about a model that imports or fractures, or an assembly that welds, but may not be what its author meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The pieces do not all hold together. Each island is given by its pieces' names.
    Islands(Vec<Vec<String>>),
    /// In each of these pairs, a fifth or more of one piece or part is inside the other.
    Overlap(Vec<[String; 2]>),
    /// This mesh looks like the unbroken original. It stays a fragment, but gets no bonds.
    Intact(String),
    /// These nodes have a mesh of only points or lines, and make no fragment.
    NoTriangles(Vec<String>),
    /// These pieces have more hollows than their solids can follow, so those shield where they do not.
    LooseSolids(Vec<String>),
    /// Some or all of each of these parts has no bonds that lead to an anchor; in an assembly without
    /// anchors, to the largest island.
    Unsupported(Vec<String>),
    /// These pieces have holes that no flat lid closes, so their volumes and bond areas are guesses.
    Open(Vec<String>),
    /// These nodes are collision meshes, lower levels of detail or the unbroken parents of pieces,
    /// and make no fragment.
    LeftOut(Vec<String>),
    /// Each of these meshes has many loose parts or bones, and is one fragment.
    Unsplit(Vec<String>),
    /// These custom properties, each given with its owner, have values that cannot be used.
    Properties(Vec<[String; 2]>),
    /// Each of these meshes has reversed or doubled faces, and parts that touch, so its split is a guess.
    Miswound(Vec<String>),
    /// This mesh is the model's only fragment, so it has no bonds to break.
    Unfractured(String),
    /// The model had large holes, and was fractured as the solid that lids over them make.
    Lids,
    /// Parts of the model enclose nothing, and were given 1/500 of its diagonal as a thickness.
    Sheets,
    /// Parts of the model do not touch, so its fragments form this many islands.
    Apart(usize),
    /// Textures were left out, each for one of these reasons.
    Textures(Vec<String>),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |names: &[String], most| list(names, most, |name| format!("{name:?}"));
        match self {
            Self::Islands(islands) => write!(
                f,
                "the pieces form {} islands: {}; if they should hold together, widen the gap",
                islands.len(),
                list(islands, LISTED, |island| format!("[{}]", names(island, 3))),
            ),
            Self::Overlap(pairs) => write!(
                f,
                "pieces overlap heavily: {}",
                list(pairs, LISTED, |[a, b]| format!("{a:?} with {b:?}")),
            ),
            Self::Intact(name) => write!(
                f,
                "{name:?} looks like the intact mesh left among its pieces, and gets no bonds; \
                 export the pieces alone",
            ),
            Self::NoTriangles(nodes) => {
                write!(f, "left out for having no triangles: {}", names(nodes, LISTED))
            }
            Self::Open(pieces) => write!(
                f,
                "cut faces are missing from {}, so volumes and bond areas are guesses; fill the \
                 holes, or give the shells a thickness",
                names(pieces, LISTED),
            ),
            Self::LeftOut(nodes) => write!(
                f,
                "left out as collision meshes, lower levels of detail or unbroken parents: {}",
                names(nodes, LISTED),
            ),
            Self::Unsplit(meshes) => write!(
                f,
                "several pieces may be joined in {}; set the import's `split` to parts, bones \
                 or none",
                names(meshes, LISTED),
            ),
            Self::Miswound(meshes) => write!(
                f,
                "faces are reversed or doubled in {}, so pieces that touch may be fused; \
                 correct them, export each piece as its own mesh, or set the import's `split` \
                 to none",
                names(meshes, LISTED),
            ),
            Self::Properties(properties) => write!(
                f,
                "ignored for a value of the wrong type or range: {}",
                list(properties, LISTED, |[owner, key]| format!("{key:?} of {owner:?}")),
            ),
            Self::Unsupported(parts) => write!(
                f,
                "nothing supports {}; move them, widen the tolerance or add anchors",
                names(parts, LISTED),
            ),
            Self::Unfractured(name) => {
                write!(f, "{name:?} is one piece, so it cannot break; fracture it if it should")
            }
            Self::Lids => f.write_str(
                "the model is open, and was closed as a solid; if it is hollow, give it a thickness",
            ),
            Self::Sheets => f.write_str(
                "parts that enclose nothing became shells, as thick as 1/500 of the model's \
                 diagonal; for another, give it a thickness",
            ),
            Self::Apart(islands) => {
                write!(f, "parts of the model do not touch, so its pieces form {islands} islands")
            }
            Self::Textures(faults) => {
                write!(f, "textures were left out: {}", list(faults, LISTED, String::clone))
            }
            Self::LooseSolids(pieces) => write!(
                f,
                "solids fill some hollows of {}; for closer cover, divide these pieces",
                names(pieces, LISTED),
            ),
        }
    }
}

fn list<T>(items: &[T], most: usize, describe: impl Fn(&T) -> String) -> String {
    let listed = items.iter().take(most).map(describe).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => listed,
        rest => format!("{listed} and {rest} more"),
    }
}
