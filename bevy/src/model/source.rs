//! Where a model comes from, and the library's calls that make its graph and its meshes.

use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::prelude::*;
#[cfg(feature = "gltf")]
use shockfront::author::Import;
use shockfront::author::{Assembly, Asset, Fracture, Fractured, Part, Warning, scaled};
use shockfront::{Graph, Material};

use super::file;
use crate::error::Error;

pub(crate) enum Source {
    Recipe(Fracture),
    Cells(Fractured),
    Solids(Graph),
    Asset(Asset),
    /// Baked, or in pieces already.
    File(AssetPath<'static>),
    #[cfg(feature = "gltf")]
    WholeFile(AssetPath<'static>, Box<dyn Fn(Fracture) -> Fracture + Send + Sync>),
    #[cfg(feature = "gltf")]
    Scene {
        path: AssetPath<'static>,
        import: Import,
        is_turned: bool,
    },
    /// `None` stands for a part that cannot be one.
    Kit(Vec<Option<(Arc<Source>, Material)>>, Box<dyn Fn(&[Part]) -> Assembly + Send + Sync>),
}

pub(super) struct Built {
    pub graph: Graph,
    /// The graph again, with its meshes, if they are wanted.
    pub asset: Option<Asset>,
}

impl Built {
    fn new(
        graph: &Graph,
        has_meshes: bool,
        asset: impl FnOnce() -> shockfront::Result<Asset>,
    ) -> Result<Self, Error> {
        if graph.solids().is_empty() {
            return Err(Error::NoSolids);
        }
        Ok(Self { graph: graph.clone(), asset: has_meshes.then(asset).transpose()? })
    }

    fn of_asset(asset: &Asset, has_meshes: bool) -> Result<Self, Error> {
        Self::new(asset.graph(), has_meshes, || Ok(asset.clone()))
    }

    fn of_cells(cells: &Fractured, has_meshes: bool) -> Result<Self, Error> {
        log(cells.warnings());
        Self::new(cells.graph(), has_meshes, || Ok(cells.to_asset()))
    }

    pub fn scaled(self, scale: Vec3) -> Result<Self, Error> {
        match &self.asset {
            _ if scale == Vec3::ONE => Ok(self),
            Some(asset) => Self::of_asset(&asset.scaled(scale)?, true),
            None => Ok(Self { graph: scaled(&self.graph, scale)?, asset: None }),
        }
    }
}

impl Source {
    /// Whether it needs no file, and so is ready within moments of being spawned.
    pub fn is_in_memory(&self) -> bool {
        match self {
            Self::Recipe(_) | Self::Cells(_) | Self::Solids(_) | Self::Asset(_) => true,
            Self::Kit(parts, _) => parts.iter().flatten().all(|part| part.0.is_in_memory()),
            _ => false,
        }
    }

    pub(super) async fn build(
        &self,
        server: Option<&AssetServer>,
        has_meshes: bool,
    ) -> Result<Built, Error> {
        self.build_unnamed(server, has_meshes).await.map_err(|error| {
            let cause =
                if let Error::File(cause) = &error { cause.clone() } else { error.to_string() };
            match self {
                Self::File(path) => Error::File(format!("{path}: {cause}")),
                #[cfg(feature = "gltf")]
                Self::WholeFile(path, _) => Error::File(format!("{path}: {cause}")),
                #[cfg(feature = "gltf")]
                Self::Scene { path, .. } => Error::Scene(format!("{path}: {cause}")),
                _ => error,
            }
        })
    }

    async fn build_unnamed(
        &self,
        server: Option<&AssetServer>,
        has_meshes: bool,
    ) -> Result<Built, Error> {
        match self {
            Self::Recipe(recipe) => Built::of_cells(&recipe.build()?, has_meshes),
            Self::Cells(cells) => Built::of_cells(cells, has_meshes),
            Self::Solids(graph) => {
                Built::new(graph, has_meshes, || Asset::from_solids(graph.clone()))
            }
            Self::Asset(asset) => Built::of_asset(asset, has_meshes),
            Self::File(path) => {
                let bytes = file::read(server, path).await?;
                #[cfg(feature = "gltf")]
                if !bytes.starts_with(b"SHOCKAST") {
                    let bytes = file::self_contained(server, path, bytes, false).await?;
                    return imported(Import::new(), path, &bytes, has_meshes);
                }
                Built::of_asset(&Asset::from_bytes(&bytes)?, has_meshes)
            }
            #[cfg(feature = "gltf")]
            Self::WholeFile(path, recipe) => {
                let bytes = file::read(server, path).await?;
                let bytes = file::self_contained(server, path, bytes, false).await?;
                let meshes = Import::new().with_appearance().meshes_in_bytes(&bytes)?;
                Built::of_cells(&recipe(Fracture::mesh(&meshes)).build()?, has_meshes)
            }
            #[cfg(feature = "gltf")]
            Self::Scene { path, import, is_turned } => {
                let bytes = file::read(server, path).await?;
                let bytes = file::self_contained(server, path, bytes, true).await?;
                let turn = if *is_turned { Vec3::new(-1.0, 1.0, -1.0) } else { Vec3::ONE };
                imported(*import, path, &bytes, has_meshes)?.scaled(turn)
            }
            Self::Kit(sources, assemble) => {
                let mut parts = Vec::new();
                for source in sources {
                    let (source, material) = source.as_ref().ok_or(Error::SceneInKit)?;
                    let built = Box::pin(source.build(server, has_meshes)).await?;
                    parts.push(match &built.asset {
                        Some(asset) => Part::from_asset(asset, *material),
                        None => Part::new(&built.graph, *material),
                    });
                }
                let welded = assemble(&parts).weld()?;
                log(&welded.warnings);
                Built::new(&welded.graph, has_meshes, || welded.to_asset())
            }
        }
    }
}

#[cfg(feature = "gltf")]
fn imported(
    import: Import,
    path: &AssetPath,
    bytes: &[u8],
    has_meshes: bool,
) -> Result<Built, Error> {
    let imported = import.with_appearance().bytes(bytes)?;
    imported.messages().for_each(|warning| warn!("{path}: {warning}"));
    Built::of_asset(&imported.into_asset()?, has_meshes)
}

fn log(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| warn!("{warning}"));
}
