use std::path::{Path, PathBuf};

use shockfront::author::{Cell, Fracture, Fractured, Mesh};

use crate::draft::{Draft, cannot_write, is_first_format};
use crate::failure::Outcome;
use crate::import;
use crate::options::parse_vector;
use crate::output::note;

/// A hull with this many times its model's volume has filled something in.
const FILLED: f32 = 1.05;

/// Break a box, a hull or a brick wall into pieces, and print its bond graph as JSON
#[derive(clap::Args)]
pub struct Args {
    /// The whole width, height and depth of a box centred on the origin
    #[arg(long = "box", value_name = "X,Y,Z", value_parser = parse_vector, default_value = "1,1,1")]
    size: [f32; 3],
    /// Break the convex hull of a .glb, .gltf, .fbx or .obj model instead
    #[arg(long, value_name = "MODEL", conflicts_with = "size")]
    hull: Option<PathBuf>,
    /// The number of Voronoi pieces
    #[arg(long, value_name = "N", default_value_t = 32)]
    pieces: usize,
    /// The same seed gives the same pieces on every machine
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Make small pieces round this point
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    cluster: Option<[f32; 3]>,
    /// The radius that holds three pieces in four
    #[arg(long, value_name = "R", requires = "cluster", default_value_t = 0.5)]
    radius: f32,
    /// Fill the box with bricks of about this length, height and depth instead
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector)]
    #[arg(conflicts_with_all = ["hull", "pieces", "seed", "cluster"])]
    bricks: Option<[f32; 3]>,
    /// Also write the pieces to this .glb or .gltf file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn main(args: &Args) -> Outcome {
    let pieces = match &args.output {
        Some(path) => fracture_into(path, args)?,
        None => args.pieces()?,
    };
    let name = args.output.as_ref().and_then(|path| path.file_stem());
    import::print_graph(
        &name.map_or("fracture".into(), |name| name.to_string_lossy()),
        pieces.graph(),
    )
}

fn fracture_into(path: &Path, args: &Args) -> Outcome<Fractured> {
    // A large fracture takes a minute, so a file that cannot be written is refused first.
    let is_binary = is_first_format(path, ["glb", "gltf"])?;
    let mut file = Draft::create(path).map_err(cannot_write(path))?;
    let pieces = args.pieces()?;
    let written =
        if is_binary { pieces.write_glb(&mut file) } else { pieces.write_gltf(&mut file) };
    written.and_then(|()| file.finish()).map_err(cannot_write(path))?;
    Ok(pieces)
}

impl Args {
    fn pieces(&self) -> shockfront::Result<Fractured> {
        let half_extents = self.size.map(|size| size / 2.0);
        if let Some(brick) = self.bricks {
            return Fractured::brick_wall(half_extents, brick);
        }
        let Some(model) = &self.hull else { return self.cut(Fracture::cuboid(half_extents)) };
        let meshes = Mesh::from_file(model)?;
        let pieces = self.cut(Fracture::hull(meshes.iter().flat_map(Mesh::points).copied()))?;
        let hull: f32 = pieces.cells().iter().map(Cell::volume).sum();
        let volume: f32 = meshes.iter().map(Mesh::volume).sum();
        if hull > FILLED * volume {
            note(format_args!(
                "warning: {} is concave or hollow, and its hull fills it in: the volume grows from \
                 {volume} to {hull}; to keep its shape, fracture it in a modelling tool and use `import`",
                model.display(),
            ));
        }
        Ok(pieces)
    }

    fn cut(&self, shape: Fracture) -> shockfront::Result<Fractured> {
        let recipe = shape.with_pieces(self.pieces).with_seed(self.seed);
        match self.cluster {
            Some(point) => recipe.with_cluster(point, self.radius).build(),
            None => recipe.build(),
        }
    }
}
