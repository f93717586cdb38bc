//! Seeded Voronoi fracture.

use glam::DVec3;

use super::checks::{finite_points, require_piece_count, require_positive};
use super::shape::Shape;
use super::{Cell, Fractured, voronoi};
use crate::geometry::widen;
use crate::math::random::Random;
use crate::{Error, Result};

/// A recipe for breaking a convex shape into Voronoi cells.
///
/// The same recipe gives the same bits on every machine and at every thread count.
///
/// ```
/// use shockfront::author::Fracture;
///
/// let shot = Fracture::cuboid([1.0, 1.0, 0.1]).with_pieces(80).with_cluster([0.5, 0.0, 0.0], 0.3);
/// assert_eq!(shot.build()?.cells().len(), 80);
/// # Ok::<(), shockfront::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fracture {
    form: Form,
    pieces: usize,
    seed: u64,
    cluster: Option<([f32; 3], f32)>,
}

#[derive(Clone, Debug)]
enum Form {
    Cuboid([f32; 3]),
    Hull(Vec<[f32; 3]>),
}

impl Fracture {
    /// Fractures a box centred on the origin.
    pub fn cuboid(half_extents: impl Into<[f32; 3]>) -> Self {
        Self::of(Form::Cuboid(half_extents.into()))
    }

    /// Fractures the convex hull of `points`.
    pub fn hull(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        Self::of(Form::Hull(points.into_iter().map(Into::into).collect()))
    }

    fn of(form: Form) -> Self {
        Self { form, pieces: 32, seed: 0, cluster: None }
    }

    /// Sets the number of pieces, from 1 to [`MAX_PIECES`](super::MAX_PIECES). The default is 32.
    pub fn with_pieces(self, pieces: usize) -> Self {
        Self { pieces, ..self }
    }

    /// Chooses the pattern. The default is 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Puts three pieces in four within `radius` of `point`, the smallest nearest to it.
    pub fn with_cluster(self, point: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self { cluster: Some((point.into(), radius)), ..self }
    }

    /// Cuts the cells and bonds them.
    ///
    /// # Errors
    /// A number is not finite, the shape has no volume, the number of pieces is out of range, or
    /// the cluster misses the shape.
    pub fn build(&self) -> Result<Fractured> {
        require_piece_count("fracture", self.pieces as f64)?;
        let shape = match &self.form {
            &Form::Cuboid(half_extents) => {
                require_positive("half extents", &half_extents)?;
                Shape::hull(Cell::cuboid(half_extents.map(|x| -x), half_extents)?.points())?
            }
            Form::Hull(points) => Shape::hull(&finite_points("hull", points.iter().copied())?)?,
        };
        Fractured::from_tiling(voronoi::cells(&shape, &self.sites(&shape)?)?)
    }

    fn sites(&self, shape: &Shape) -> Result<Vec<DVec3>> {
        if let Some((point, radius)) = self.cluster {
            finite_points("cluster", [point])?;
            require_positive("cluster radius", &[radius])?;
        }
        let mut random = Random::new(self.seed);
        let site = |id: usize| match self.cluster {
            Some((point, radius)) if !id.is_multiple_of(4) => shape
                .point_near(widen(point), radius.into(), &mut random)
                .ok_or_else(|| Error::invalid("cluster", "it lies outside the shape")),
            _ => Ok(shape.uniform_point(&mut random)),
        };
        (0..self.pieces).map(site).collect()
    }
}
