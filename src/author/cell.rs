//! A convex cell as users give and get it: in f32, checked and weighed.

use glam::DVec3;

use super::checks::finite_points;
use crate::geometry::{
    Bounds, Convex, Plane, Polygon, edges, fan, mass, mean, narrow, vector_area, widen,
};
use crate::{Error, Result};

/// A convex solid, as points and the faces between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    points: Vec<[f32; 3]>,
    faces: Vec<Vec<u32>>,
    volume: f32,
    centre: [f32; 3],
}

impl Cell {
    /// A cell from its faces, each a loop of indices into `points`, wound either way.
    ///
    /// # Errors
    /// A point is not finite, a face names a missing point or fewer than three, or the faces do
    /// not enclose a convex solid.
    pub fn new(
        points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
        faces: impl IntoIterator<Item = impl Into<Vec<u32>>>,
    ) -> Result<Self> {
        let points = finite_points("cell", points)?;
        let faces: Vec<Vec<u32>> = faces.into_iter().map(Into::into).collect();
        for (id, face) in faces.iter().enumerate() {
            let bad_face = |cause| Error::invalid(format!("cell: face {id}"), cause);
            if face.len() < 3 {
                return Err(bad_face(format!("it has {} corners, and needs 3", face.len())));
            }
            if let Some(missing) = face.iter().find(|&&point| point as usize >= points.len()) {
                return Err(bad_face(format!("it names point {missing} of {}", points.len())));
            }
        }
        let cell = Self::measured(points, faces)?;
        cell.check_convex_and_closed()?;
        Ok(cell)
    }

    /// The convex hull of `points`.
    ///
    /// # Errors
    /// A point is not finite, or all lie in one plane.
    pub fn hull(points: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Result<Self> {
        Self::rounded(&Convex::hull(&finite_points("hull", points)?)?)
    }

    /// The axis-aligned box between two opposite corners.
    ///
    /// # Errors
    /// A corner is not finite, or the box has no volume.
    pub fn cuboid(corner: impl Into<[f32; 3]>, opposite: impl Into<[f32; 3]>) -> Result<Self> {
        let corners = finite_points("box", [corner.into(), opposite.into()])?;
        Self::rounded(&Convex::cuboid(Bounds::of(corners.into_iter().map(widen))))
    }

    /// The corners.
    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// The faces, as indices into [`points`](Self::points), counter-clockwise from outside.
    pub fn faces(&self) -> &[Vec<u32>] {
        &self.faces
    }

    /// The volume, in cubic units.
    pub fn volume(&self) -> f32 {
        self.volume
    }

    /// The centre of mass.
    pub fn center(&self) -> [f32; 3] {
        self.centre
    }

    /// The hull of `points`. If they are too flat to have one, it is a cell with no faces at `centre`.
    pub(super) fn around(points: &[[f32; 3]], centre: [f32; 3]) -> Self {
        let flat = |_| Self { points: points.to_vec(), faces: Vec::new(), volume: 0.0, centre };
        Self::hull(points.iter().copied()).unwrap_or_else(flat)
    }

    /// Rounds a solid whose faces are single polygons to f32, merging the corners that become equal.
    pub(super) fn rounded(convex: &Convex<Plane>) -> Result<Self> {
        let mut points = Vec::new();
        let mut ids = std::collections::BTreeMap::new();
        let mut id_of = |point: [f32; 3]| {
            *ids.entry(point.map(f32::to_bits)).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let faces = (convex.faces.iter())
            .map(|face| {
                let face: Vec<u32> = convex.corners(face).map(narrow).map(&mut id_of).collect();
                edges(&face).filter(|(from, to)| from != to).map(|(from, _)| from).collect()
            })
            .filter(|face: &Vec<u32>| face.len() >= 3)
            .collect();
        Self::measured(points, faces)
    }

    /// The cell with its planes, and with the tolerance within which another touches it.
    pub(super) fn to_convex(&self) -> Convex<Plane> {
        let mut convex = Convex::new(self.points.iter().copied().map(widen).collect(), 0.0);
        convex.reserve(self.faces.len(), self.faces.iter().map(Vec::len).sum());
        let mut area = 0.0;
        for (ids, corners) in self.faces.iter().zip(self.polygons()) {
            convex.add_face(Plane::of(&corners), ids);
            area += vector_area(&corners).length();
        }
        // Short of a plate's thickness, or its far side would count too.
        let thin = f64::from(self.volume) / area + 2.0 * self.bounds().rounding();
        convex.tolerance = self.tolerance().min(thin);
        convex
    }

    pub(super) fn polygons(&self) -> impl Iterator<Item = Polygon> {
        self.faces.iter().map(|face| polygon(&self.points, face))
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().copied().map(widen))
    }

    /// How far a corner may be from where it was meant to be. Other tools round or weld theirs.
    pub(super) fn tolerance(&self) -> f64 {
        Self::tolerance_in(self.bounds())
    }

    pub(super) fn tolerance_in(bounds: Bounds) -> f64 {
        5e-4 * bounds.diagonal() + 2.0 * bounds.rounding()
    }

    /// Turns every face outwards and weighs the solid.
    fn measured(points: Vec<[f32; 3]>, mut faces: Vec<Vec<u32>>) -> Result<Self> {
        let inside = mean(&polygon(&points, &faces.concat()));
        let mut surface = Vec::new();
        for face in &mut faces {
            let mut corners = polygon(&points, face);
            if vector_area(&corners).dot(corners[0] - inside) < 0.0 {
                face.reverse();
                corners.reverse();
            }
            surface.extend(fan(&corners));
        }
        let (volume, centre) = mass(inside, surface);
        let volume = volume as f32;
        if !volume.is_normal() {
            return Err(Error::invalid("cell", format!("it has a volume of {volume}")));
        }
        Ok(Self { points, faces, volume, centre: narrow(centre) })
    }

    fn check_convex_and_closed(&self) -> Result<()> {
        let (tolerance, size) = (self.tolerance(), self.bounds().diagonal());
        let (mut opening, mut allowed_opening) = (DVec3::ZERO, 0.0);
        for (id, corners) in self.polygons().enumerate() {
            // Areas rather than unit normals, because a sliver's normal is mostly noise.
            let area = vector_area(&corners);
            let area_error = tolerance * edges(&corners).map(|(p, q)| p.distance(q)).sum::<f64>();
            let is_outside = |&p: &[f32; 3]| area.dot(widen(p) - corners[0]) > area_error * size;
            if let Some(point) = self.points.iter().position(is_outside) {
                let cause = format!("it is not convex: point {point} lies outside face {id}");
                return Err(Error::invalid("cell", cause));
            }
            opening += area;
            allowed_opening += area_error;
        }
        if opening.length() > allowed_opening {
            return Err(Error::invalid("cell", "it is not closed: a face is missing"));
        }
        Ok(())
    }
}

fn polygon(points: &[[f32; 3]], face: &[u32]) -> Polygon {
    face.iter().map(|&point| widen(points[point as usize])).collect()
}
