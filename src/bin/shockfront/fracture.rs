use std::path::{Path, PathBuf};

use shockfront::author::{Fracture, Fractured, Import, Mesh, Pattern, Up, Warning};

use crate::bake::Kind;
use crate::draft::{Draft, cannot_write};
use crate::failure::Outcome;
use crate::import;
use crate::options::parse_vector;
use crate::output::{self, note};

/// A hull with this many times its model's volume has filled something in.
const FILLED: f32 = 1.05;

/// Break a box, a model or its hull into pieces, and print its bond graph as JSON
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("model").args(["mesh", "hull"]))]
pub struct Args {
    /// The whole width, height and depth of a box centred on the origin
    #[arg(long = "box", value_name = "X,Y,Z", value_parser = parse_vector, default_value = "1,1,1")]
    #[arg(conflicts_with = "model")]
    size: [f32; 3],
    /// Break a .glb, .gltf, .fbx or .obj model instead, keeping its shape and its textures
    #[arg(long, value_name = "MODEL")]
    mesh: Option<PathBuf>,
    /// Break the convex hull of a model instead
    #[arg(long, value_name = "MODEL")]
    hull: Option<PathBuf>,
    /// The number of cells; each separate part of a mesh within a cell is a piece
    #[arg(long, value_name = "N", default_value_t = 32)]
    pieces: usize,
    /// Make as many pieces as are about this wide instead
    #[arg(long, value_name = "S", conflicts_with = "pieces", allow_negative_numbers = true)]
    piece_size: Option<f32>,
    /// The same seed gives the same pieces on every machine
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// voronoi, cluster:X,Y,Z,RADIUS, web:X,Y,Z round a point, splinters:X,Y,Z along a grain,
    /// bricks:X,Y,Z of a size, or slices:X,Y,Z across a direction
    #[arg(long, default_value = "voronoi", conflicts_with_all = ["cluster", "bricks"])]
    pattern: Pattern,
    /// Make small pieces round this point
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    cluster: Option<[f32; 3]>,
    /// The radius that holds three pieces in four
    #[arg(long, value_name = "R", requires = "cluster", default_value_t = 0.5)]
    radius: f32,
    /// Make bricks of about this length, height and depth instead
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector)]
    #[arg(conflicts_with_all = ["pieces", "piece_size", "seed", "cluster"])]
    bricks: Option<[f32; 3]>,
    /// Give the parts of one material their own size of piece, and pattern; may be repeated
    #[arg(long, value_name = "NAME=SIZE[,PATTERN]", value_parser = parse_slot, requires = "mesh")]
    slot: Vec<Slot>,
    /// Break each piece into this many finer ones, which replace it when it is crushed; 8,4 makes two levels
    #[arg(long, value_name = "N[,N]", value_delimiter = ',')]
    finer: Vec<usize>,
    /// Give cut faces bumps of up to this height
    #[arg(long, value_name = "H", default_value_t = 0.0, allow_negative_numbers = true)]
    roughness: f32,
    /// Make open parts shells of this thickness [default: close them with lids]
    #[arg(long, value_name = "T", requires = "mesh", allow_negative_numbers = true)]
    thickness: Option<f32>,
    /// How far solids may stand from the surface [default: about 0.03]
    #[arg(long, value_name = "D", requires = "mesh", allow_negative_numbers = true)]
    fit: Option<f32>,
    /// The metres in one unit of the model [default: as the file says, or 1]
    #[arg(long, value_name = "METRES", requires = "model", allow_negative_numbers = true)]
    unit: Option<f32>,
    /// The model's axis that points up: y or z [default: as the file says, or y]
    #[arg(long, value_name = "AXIS", requires = "model")]
    up: Option<Up>,
    /// Also write the pieces to this .glb or .gltf file, or bake them to a .shock file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone)]
struct Slot {
    name: String,
    size: f32,
    pattern: Pattern,
}

fn parse_slot(text: &str) -> Result<Slot, String> {
    let expected = "expected a name, a size and perhaps a pattern, as in Glass=0.1,web:0,1,0";
    let (name, recipe) = text.rsplit_once('=').ok_or(expected)?;
    let (size, pattern) = recipe.split_once(',').unwrap_or((recipe, "voronoi"));
    let size = size.trim().parse().map_err(|_| expected)?;
    let pattern = pattern.trim().parse().map_err(|error: shockfront::Error| error.to_string())?;
    Ok(Slot { name: name.into(), size, pattern })
}

pub fn main(args: &Args) -> Outcome {
    let pieces = match &args.output {
        Some(path) => fracture_into(path, args)?,
        None => args.pieces()?,
    };
    let name = args.output.as_ref().or(args.mesh.as_ref()).and_then(|path| path.file_stem());
    import::print_graph(
        &name.map_or("fracture".into(), |name| name.to_string_lossy()),
        pieces.graph(),
    )
}

fn fracture_into(path: &Path, args: &Args) -> Outcome<Fractured> {
    // A large fracture takes a minute, so a file that cannot be written is refused first.
    let kind = Kind::of(path)?;
    let mut file = Draft::create(path).map_err(cannot_write(path))?;
    let pieces = args.pieces()?;
    let written = match kind {
        Kind::Glb => pieces.write_glb(&mut file),
        Kind::Gltf => pieces.write_gltf(&mut file),
        Kind::Baked => kind.write(&pieces.to_asset(), &mut file),
    };
    written.and_then(|()| file.finish()).map_err(cannot_write(path))?;
    Ok(pieces)
}

impl Args {
    fn pieces(&self) -> shockfront::Result<Fractured> {
        let import = self.unit.map_or(Import::new(), |unit| Import::new().with_unit(unit));
        let import = self.up.map_or(import, |up| import.with_up(up));
        if let Some(model) = &self.mesh {
            return self.cut(Fracture::mesh(&import.with_appearance().meshes_in(model)?));
        }
        let Some(model) = &self.hull else {
            return self.cut(Fracture::cuboid(self.size.map(|size| size / 2.0)));
        };
        let meshes = import.meshes_in(model)?;
        let pieces = self.cut(Fracture::hull(meshes.iter().flat_map(Mesh::points).copied()))?;
        let hull: f32 = pieces.graph().volumes().into_iter().flatten().sum();
        let volume: f32 = meshes.iter().map(Mesh::volume).sum();
        if hull > FILLED * volume {
            note(format_args!(
                "warning: {} is concave or hollow, and its hull fills it in: the volume grows from \
                 {volume} to {hull}; to keep its shape, use --mesh",
                model.display(),
            ));
        }
        Ok(pieces)
    }

    fn cut(&self, shape: Fracture) -> shockfront::Result<Fractured> {
        let cluster = self.cluster.map(|point| Pattern::Cluster { point, radius: self.radius });
        let pattern = cluster.or(self.bricks.map(|size| Pattern::Bricks { size }));
        let mut recipe = shape.with_pieces(self.pieces).with_seed(self.seed);
        recipe =
            recipe.with_pattern(pattern.unwrap_or(self.pattern)).with_roughness(self.roughness);
        recipe = self.piece_size.into_iter().fold(recipe, Fracture::with_piece_size);
        recipe = self.thickness.into_iter().fold(recipe, Fracture::with_thickness);
        recipe = self.fit.into_iter().fold(recipe, Fracture::with_fit);
        recipe = self.finer.iter().copied().fold(recipe, Fracture::with_finer);
        for Slot { name, size, pattern } in &self.slot {
            recipe = recipe.with_slot(name, *pattern, *size);
        }
        let bar = output::progress("fracturing", 100);
        let pieces =
            recipe.build_with_progress(|share| bar.set_position((100.0 * share) as u64))?;
        drop(bar);
        for warning in pieces.warnings() {
            let is_thin = matches!(warning, Warning::Lids | Warning::Sheets);
            note(format_args!(
                "warning: {warning}{}",
                if is_thin { " with --thickness" } else { "" }
            ));
        }
        Ok(pieces)
    }
}
