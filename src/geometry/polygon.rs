//! The edges and triangles of a polygon, whose corners may be points or ids.

/// Each corner of a polygon with the one after it.
pub(crate) fn edges<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    (0..corners.len()).map(|at| (corners[at], *corners.get(at + 1).unwrap_or(&corners[0])))
}

/// The triangles that fan out from a convex polygon's first corner.
pub(crate) fn fan<T: Copy>(corners: &[T]) -> impl Iterator<Item = [T; 3]> {
    (2..corners.len()).map(|at| [corners[0], corners[at - 1], corners[at]])
}
