//! The closed surface of a solid of any shape.

use glam::DVec3;

use super::{Bounds, Sets, crossing, edges, mass, mean, vector_area};

/// A direction that no modelled edge is likely to be in line with.
pub(crate) const ASKEW: DVec3 = DVec3::new(0.231_741_9, 0.409_273_1, 0.882_486_3);

/// Triangles, counter-clockwise from outside, that run along each edge as often one way as the other.
#[derive(Clone, Default)]
pub(crate) struct Boundary {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// By triangle: a number that its pieces keep through every cut.
    pub tags: Vec<u32>,
}

impl Boundary {
    /// Tags from this one up mark cut faces.
    pub const CUT: u32 = 1 << 31;

    pub fn add(&mut self, triangle: [u32; 3], tag: u32) {
        self.triangles.push(triangle);
        self.tags.push(tag);
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|id| self.points[id as usize])
    }

    pub fn surface(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        (0..self.triangles.len()).map(|id| self.corners(id))
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().copied())
    }

    pub fn area(&self) -> f64 {
        self.surface().map(|corners| vector_area(&corners).length()).sum()
    }

    /// The signed volume and the centre of mass.
    pub fn mass(&self) -> (f64, DVec3) {
        mass(self.points.first().copied().unwrap_or_default(), self.surface())
    }

    /// The solids that do not touch each other, each with its cavities. Any that is thinner than
    /// rounding is left out.
    pub fn separated(&self) -> Vec<Self> {
        let mut sets = Sets::new(self.points.len());
        for &[a, b, c] in &self.triangles {
            sets.join(a as usize, b as usize);
            sets.join(a as usize, c as usize);
        }
        let (mut shells, mut shell_of) = (Vec::<Self>::new(), vec![None; self.points.len()]);
        let mut new_ids = vec![None; self.points.len()];
        for (triangle, &tag) in self.triangles.iter().zip(&self.tags) {
            let shell = *shell_of[sets.root(triangle[0] as usize)].get_or_insert_with(|| {
                shells.push(Self::default());
                shells.len() - 1
            });
            let shell = &mut shells[shell];
            let triangle = triangle.map(|id| {
                *new_ids[id as usize].get_or_insert_with(|| {
                    shell.points.push(self.points[id as usize]);
                    shell.points.len() as u32 - 1
                })
            });
            shell.add(triangle, tag);
        }
        let measured = shells.into_iter().map(|shell| (shell.mass().0, shell.bounds(), shell));
        let (mut solids, cavities): (Vec<_>, Vec<_>) = measured
            .filter(|(volume, bounds, shell)| {
                volume.abs() > shell.area() * bounds.rounding() / 16.0
            })
            .partition(|&(volume, ..)| volume > 0.0);
        for (_, bounds, cavity) in cavities {
            let hosts = solids.iter_mut().filter(|(_, room, _)| room.holds(bounds));
            let hosts = hosts.filter(|(.., solid)| solid.contains(cavity.points[0]));
            if let Some((.., host)) = hosts.min_by(|a, b| a.0.total_cmp(&b.0)) {
                host.append(&cavity);
            }
        }
        solids.into_iter().map(|(.., solid)| solid).collect()
    }

    pub fn append(&mut self, other: &Self) {
        let first = self.points.len() as u32;
        self.points.extend(&other.points);
        self.triangles.extend(other.triangles.iter().map(|ids| ids.map(|id| first + id)));
        self.tags.extend(&other.tags);
    }

    fn contains(&self, point: DVec3) -> bool {
        let crossings = self.surface().filter_map(|corners| crossing(corners, point, ASKEW));
        crossings.map(|(_, sign)| sign).sum::<i64>() != 0
    }

    /// Drops each two triangles that have the same corners and face opposite ways, and those that
    /// repeat a corner. A triangle that is still there twice is divided at its centre, so that the
    /// copy has a corner of its own.
    pub fn remove_repeats(&mut self) {
        let key = |[a, b, c]: [u32; 3]| [a, b, c].min([b, c, a]).min([c, a, b]);
        let sorted = |(id, &triangle): (usize, _)| {
            let [a, b, c] = key(triangle);
            ([a, b.min(c), b.max(c)], b < c, id)
        };
        let mut order: Vec<_> = self.triangles.iter().enumerate().map(sorted).collect();
        order.sort_unstable();
        let mut is_kept = vec![false; order.len()];
        for same in order.chunk_by(|a, b| a.0 == b.0) {
            let (back, front) = same.split_at(same.partition_point(|entry| !entry.1));
            let ([a, b, c], pairs) = (same[0].0, back.len().min(front.len()));
            let left = back[pairs..].iter().chain(&front[pairs..]).filter(|_| a != b && b != c);
            for (copy, &(.., id)) in left.enumerate() {
                is_kept[id] = copy == 0;
                if copy > 0 {
                    let (triangle, centre) = (self.triangles[id], self.points.len() as u32);
                    self.points.push(mean(&self.corners(id)));
                    edges(&triangle)
                        .for_each(|(from, to)| self.add([from, to, centre], self.tags[id]));
                }
            }
        }
        let (mut for_triangles, mut for_tags) = (is_kept.iter(), is_kept.iter());
        self.triangles.retain(|_| for_triangles.next() != Some(&false));
        self.tags.retain(|_| for_tags.next() != Some(&false));
    }
}

/// Leaves the edges that no other runs back along, in order of their ends.
pub(crate) fn cancel_edges(list: &mut Vec<[u32; 2]>) {
    let ends = |&[from, to]: &[u32; 2]| u64::from(from.min(to)) << 32 | u64::from(from.max(to));
    list.sort_unstable_by_key(ends);
    let mut left = Vec::new();
    for uses in list.chunk_by(|a, b| ends(a) == ends(b)) {
        let surplus: isize = uses.iter().map(|[from, to]| to.cmp(from) as isize).sum();
        let [low, high] = [uses[0][0].min(uses[0][1]), uses[0][0].max(uses[0][1])];
        let edge = if surplus > 0 { [low, high] } else { [high, low] };
        left.extend(std::iter::repeat_n(edge, surplus.unsigned_abs()));
    }
    *list = left;
}

/// The edges of some triangles that none of them shares, running as the triangles do.
pub(crate) fn outline(triangles: impl IntoIterator<Item = [u32; 3]>) -> Vec<[u32; 2]> {
    let mut list = Vec::new();
    for triangle in triangles {
        list.extend(edges(&triangle).map(<[u32; 2]>::from));
    }
    cancel_edges(&mut list);
    list
}

/// The loops that an [`outline`] makes.
pub(crate) fn loops(mut steps: Vec<[u32; 2]>) -> Vec<Vec<u32>> {
    steps.sort_unstable();
    // By the first step from each point: how many of that point's steps are taken.
    let (mut taken, mut loops) = (vec![0; steps.len()], Vec::new());
    let mut step_from = |point: u32| {
        let first = steps.partition_point(|&[from, _]| from < point);
        let &[from, to] = steps.get(first + *taken.get(first)?)?;
        (from == point).then(|| taken[first] += 1).map(|()| to)
    };
    for &[start, _] in &steps {
        let (mut corners, mut at) = (Vec::new(), start);
        while let Some(next) = step_from(at) {
            corners.push(at);
            at = next;
            if at == start {
                break;
            }
        }
        loops.extend((corners.len() >= 3).then_some(corners));
    }
    loops
}
