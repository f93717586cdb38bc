//! Divides a contact into the places where it is, like the feet of an arch.

use glam::DVec3;

use crate::geometry::Sets;
use crate::geometry::{Contact, Patch};

/// A contact in more places than this is as good as spread evenly.
const MAX_PLACES: usize = 128;
/// A place with less than this share of the largest one's area goes with its nearest.
const SMALLEST: f64 = 0.1;
/// Two places are one unless the space between them is this many gaps wide.
const GAPS_APART: f64 = 8.0;
/// The space between two places must also be this share of the smaller one's width.
const WIDTHS_APART: f64 = 0.25;

struct Place<'a> {
    patches: Vec<&'a Patch>,
    contact: Contact,
}

/// The contact at each place, the largest first.
pub(super) fn of(patches: &[Patch], gap: f64) -> Vec<Contact> {
    let groups = sharing_corners(patches, gap);
    if !(2..=MAX_PLACES).contains(&groups.len()) {
        return vec![Contact::of(patches)];
    }
    let groups = groups.iter().map(|ids| Place::new(ids.iter().map(|&id| &patches[id])));
    let groups: Vec<Place> = groups.filter(|group| group.contact.area > 0.0).collect();
    let mut sets = Sets::new(groups.len());
    for (a, b) in (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        if !sets.are_joined(a, b) && !groups[a].is_apart_from(&groups[b], gap) {
            sets.join(a, b);
        }
    }
    let joined =
        |ids: Vec<usize>| Place::new(ids.iter().flat_map(|&id| groups[id].patches.clone()));
    let mut places: Vec<Place> = sets.lists().into_iter().map(joined).collect();
    places.sort_by(|a, b| b.contact.area.total_cmp(&a.contact.area));
    let large =
        places.partition_point(|place| place.contact.area >= SMALLEST * places[0].contact.area);
    if large < 2 {
        return vec![Contact::of(patches)];
    }
    for small in places.split_off(large) {
        let distance = |place: &Place| place.contact.centroid().distance(small.contact.centroid());
        if let Some(nearest) = places.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        {
            nearest.patches.extend(&small.patches);
        }
    }
    places.into_iter().map(|place| Contact::of(place.patches)).collect()
}

/// Groups the patches that have corners in one cell of a grid.
fn sharing_corners(patches: &[Patch], gap: f64) -> Vec<Vec<usize>> {
    // Shifted, so that round coordinates are not on the cells' borders.
    let cell = |point: &DVec3| (*point / gap + 0.371).floor().to_array().map(|x| x as i64);
    let corners = patches.iter().enumerate();
    let mut corners: Vec<_> =
        corners.flat_map(|(id, patch)| patch.corners.iter().map(move |p| (cell(p), id))).collect();
    corners.sort_unstable();
    let mut sets = Sets::new(patches.len());
    for pair in corners.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        sets.join(pair[0].1, pair[1].1);
    }
    sets.lists()
}

impl<'a> Place<'a> {
    fn new(patches: impl Iterator<Item = &'a Patch>) -> Self {
        let patches: Vec<&Patch> = patches.collect();
        Self { contact: Contact::of(patches.iter().copied()), patches }
    }

    fn is_apart_from(&self, other: &Self, gap: f64) -> bool {
        let way = (other.contact.centroid() - self.contact.centroid()).normalize_or_zero();
        let reach = |place: &Self, way: DVec3| {
            let corners = place.patches.iter().flat_map(|patch| &patch.corners);
            corners.map(|corner| corner.dot(way)).fold(f64::NEG_INFINITY, f64::max)
        };
        let width = self.contact.area.min(other.contact.area).sqrt();
        -reach(other, -way) - reach(self, way) > (GAPS_APART * gap).max(WIDTHS_APART * width)
    }
}
