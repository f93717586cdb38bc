//! Lays out the picture: a panel of severities or of stress, a panel of islands, and their keys.

use glam::{Vec2, Vec3};
use shockfront::Region;

use super::camera::{Camera, Viewpoint};
use super::drawing::{Colour, Drawing, INK, blend};
use super::outline;
use super::page::{CAPTION_HEIGHT, KEY_HEIGHT, MARGIN, Page};
use super::solids::Edge;

/// A solid counts for the framing unless it is this many times as far across as all the fragments.
const MAX_FRAMED_SPAN: f32 = 4.0;
const SHIELDED: Colour = [0x5a, 0xb4, 0xe5];
const SHOT: Colour = [0x00, 0x7a, 0x4d];
/// The part of a shot's line beyond where it stopped.
const BEYOND_STOP: Colour = [0xb2, 0xdc, 0xc8];
const SOLID: Colour = [0xdc, 0xcf, 0xb8];
const BONDLESS_SOLID: Colour = [0x8c, 0x74, 0x4c];
const UNTOUCHED: Colour = [0xc9, 0xce, 0xd6];
/// Darker as severity rises, so that the order survives colour blindness and grey print.
const HEAT: [Colour; 4] =
    [[0xf7, 0xd1, 0x3d], [0xf3, 0x78, 0x19], [0xc2, 0x2b, 0x45], [0x4a, 0x0c, 0x6b]];
/// An object's largest island.
const BODY: Colour = [0x8a, 0x9b, 0xb0];
/// Paul Tol's vibrant scheme, and two of his bright one.
const PIECES: [Colour; 8] = [
    [0xee, 0x77, 0x33],
    [0x00, 0x77, 0xbb],
    [0x00, 0x99, 0x88],
    [0xee, 0x33, 0x77],
    [0x33, 0xbb, 0xee],
    [0xcc, 0x33, 0x11],
    [0xcc, 0xbb, 0x44],
    [0xaa, 0x33, 0x77],
];

/// What there is to draw, in world space.
#[derive(Default)]
pub struct Figure {
    pub fragments: Vec<Fragment>,
    pub bonds: Vec<BondLine>,
    pub edges: Vec<Edge>,
    pub shots: Vec<Shot>,
    /// The frame's queries. Without any, there is no panel of severities.
    pub regions: Vec<Region>,
    /// Whether a panel of stress takes the place of the panel of severities.
    pub shows_stress: bool,
    pub bond_caption: String,
    pub island_caption: String,
}

pub struct Fragment {
    pub centre: Vec3,
    /// Its island's number, unless that is the object's largest.
    pub piece: Option<usize>,
    pub is_removed: bool,
}

/// A bond, drawn from one fragment through its centroid to the other.
pub struct BondLine {
    /// Positions in [`Figure::fragments`].
    pub fragments: [usize; 2],
    pub centroid: Vec3,
    pub state: BondState,
}

/// What the frames did to a bond.
#[derive(Clone, Copy, Default)]
pub struct BondState {
    /// Its strongest hit in the last frame.
    pub severity: f32,
    /// Its strongest hit from the blasts that have cover, if nothing had shielded it.
    pub in_the_open: f32,
    /// Its stress over its strength, if that was asked for.
    pub utilisation: f32,
    pub is_broken: bool,
}

impl BondState {
    /// Whether cover kept every hit from the bond.
    pub fn is_shielded(&self) -> bool {
        self.severity == 0.0 && self.in_the_open > 0.0
    }
}

pub struct Shot {
    pub ends: [Vec3; 2],
    /// Where it entered each solid.
    pub entries: Vec<Vec3>,
    pub stop: Option<Vec3>,
}

impl Figure {
    pub fn draw(&self, from: Viewpoint, width: u32) -> Drawing {
        let panels = if self.shows_stress || !self.regions.is_empty() { 2.0 } else { 1.0 };
        let camera = Camera::framing(from, self.subject(), width as f32 / panels, MARGIN);
        let key_rows = if self.shows_stress || self.cover_key().is_empty() { 1.0 } else { 2.0 };
        let height = CAPTION_HEIGHT + camera.panel.y + key_rows * KEY_HEIGHT;
        let mut page = Page {
            drawing: Drawing { size: [width, height as u32], strokes: vec![], labels: vec![] },
            corner: Vec2::new(0.0, CAPTION_HEIGHT),
            pen: self.pen(&camera),
            camera,
        };
        if self.shows_stress {
            self.draw_stress(&mut page);
        } else if !self.regions.is_empty() {
            self.draw_severities(&mut page);
        }
        page.corner.x = (panels - 1.0) * page.camera.panel.x;
        self.draw_islands(&mut page);
        page.drawing
    }

    pub fn count_bonds(&self, counts: impl Fn(&BondState) -> bool) -> usize {
        self.bonds.iter().filter(|bond| counts(&bond.state)).count()
    }

    /// The points that must be in the picture. A solid as large as the ground would dwarf the rest.
    fn subject(&self) -> impl Iterator<Item = Vec3> {
        let centres = || self.fragments.iter().map(|fragment| fragment.centre);
        let [min, max] =
            [Vec3::min, Vec3::max].map(|pick| centres().reduce(pick).unwrap_or_default());
        let widest =
            if self.bonds.is_empty() { f32::MAX } else { MAX_FRAMED_SPAN * min.distance(max) };
        let corners = self.edges.iter().flat_map(|edge| edge.ends);
        let corners =
            corners.filter(move |corner| 2.0 * corner.distance(min.midpoint(max)) <= widest);
        centres().chain(self.bonds.iter().map(|bond| bond.centroid)).chain(corners)
    }

    /// The second row of the key, if the frame has shots or shields anything.
    fn cover_key(&self) -> Vec<(&'static str, Vec<Colour>)> {
        let shielded = self
            .bonds
            .iter()
            .any(|bond| bond.state.is_shielded())
            .then(|| ("shielded", vec![SHIELDED]));
        let shots = (!self.shots.is_empty()).then(|| ("shot", vec![SHOT]));
        shielded.into_iter().chain(shots).collect()
    }

    /// A solid with bonds shows only its side towards the eye, since more would hide the bonds.
    fn draw_solids(&self, page: &mut Page) {
        for is_bondless in [false, true] {
            let (colour, width) = if is_bondless { (BONDLESS_SOLID, 1.2) } else { (SOLID, 0.8) };
            for edge in self.edges.iter().filter(|edge| edge.is_bondless == is_bondless) {
                if is_bondless || page.camera.depth(edge.normal) < -1e-3 {
                    page.clipped(edge.ends.map(|end| page.camera.project(end)), width, colour);
                }
            }
        }
    }

    /// Each shot has a dot where it entered a solid, and a larger one where it stopped.
    fn draw_shots(&self, page: &mut Page) {
        for Shot { ends: [start, end], entries, stop } in &self.shots {
            let mut mark = |ends: [Vec3; 2], width, colour| {
                page.clipped(ends.map(|end| page.camera.project(end)), width, colour);
            };
            mark([*start, *end], 1.0, BEYOND_STOP);
            mark([*start, stop.unwrap_or(*end)], 1.8, SHOT);
            entries.iter().for_each(|&entry| mark([entry; 2], 5.0, SHOT));
            if let Some(stop) = *stop {
                mark([stop; 2], 9.0, SHOT);
            }
        }
    }

    /// A line width in step with the bonds' length on the page.
    fn pen(&self, camera: &Camera) -> f32 {
        let length =
            |bond: &BondLine| self.fragments[bond.fragments[0]].centre.distance(bond.centroid);
        let mean = self.bonds.iter().map(length).sum::<f32>() / self.bonds.len() as f32;
        if mean.is_nan() { 3.0 } else { (mean * camera.zoom / 10.0).clamp(0.6, 3.0) }
    }

    fn halves(&self, bond: &BondLine) -> [[Vec3; 2]; 2] {
        bond.fragments.map(|id| [self.fragments[id].centre, bond.centroid])
    }

    fn draw_severities(&self, page: &mut Page) {
        self.draw_solids(page);
        let mut bonds: Vec<&BondLine> = self.bonds.iter().collect();
        // A severity is never negative, so its bits sort as it does.
        bonds.sort_by_key(|bond| (bond.state.severity.to_bits(), bond.state.is_shielded()));
        for bond in bonds {
            let weight = if bond.state.is_broken { 1.6 } else { 0.8 };
            let colour =
                if bond.state.is_shielded() { SHIELDED } else { heat(bond.state.severity) };
            for half in self.halves(bond) {
                page.line(half, weight, colour);
            }
        }
        let outlines = self.regions.iter().flat_map(|region| outline::lines(region, &page.camera));
        for line in outlines.collect::<Vec<_>>() {
            page.clipped(line, 1.0, INK);
        }
        self.draw_shots(page);
        page.caption(&self.bond_caption);
        page.key(0, [("untouched", vec![UNTOUCHED]), ("severity 0 to 1", ramp())]);
        page.key(1, self.cover_key());
    }

    /// The intact bonds, the worst on top, and thick if overloaded.
    fn draw_stress(&self, page: &mut Page) {
        self.draw_solids(page);
        let mut bonds: Vec<&BondLine> =
            self.bonds.iter().filter(|bond| !bond.state.is_broken).collect();
        bonds.sort_by(|a, b| a.state.utilisation.total_cmp(&b.state.utilisation));
        for bond in bonds {
            let weight = if bond.state.utilisation > 1.0 { 2.0 } else { 0.8 };
            for half in self.halves(bond) {
                page.line(half, weight, heat(bond.state.utilisation));
            }
        }
        page.caption(&self.bond_caption);
        page.key(0, [("none", vec![UNTOUCHED]), ("stress / strength 0 to 1", ramp())]);
    }

    fn draw_islands(&self, page: &mut Page) {
        self.draw_solids(page);
        let colour =
            |id: usize| self.fragments[id].piece.map_or(BODY, |n| PIECES[n % PIECES.len()]);
        let whole = self.bonds.iter().filter(|bond| !bond.state.is_broken);
        let lines =
            whole.flat_map(|bond| self.halves(bond).map(|half| (half, 0.8, bond.fragments[0])));
        let dots = self.fragments.iter().enumerate().filter(|(_, fragment)| !fragment.is_removed);
        let dots = dots.map(|(id, fragment)| ([fragment.centre; 2], 4.0, id));
        let mut marks: Vec<_> = lines.chain(dots).collect();
        // Loose pieces go on top, or a thick object would hide them. Otherwise far to near.
        let order = |&(ends, _, id): &([Vec3; 2], f32, usize)| {
            (self.fragments[id].piece.is_some(), -page.camera.depth(ends[0]))
        };
        marks.sort_by(|a, b| {
            let (a, b) = (order(a), order(b));
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        for (ends, weight, id) in marks {
            page.line(ends, weight, colour(id));
        }
        page.caption(&self.island_caption);
        page.key(0, [("largest island", vec![BODY]), ("other islands", PIECES.to_vec())]);
    }
}

fn ramp() -> Vec<Colour> {
    (1..=24_u8).map(|step| heat(f32::from(step) / 24.0)).collect()
}

fn heat(severity: f32) -> Colour {
    if severity <= 0.0 {
        return UNTOUCHED;
    }
    let place = severity.min(1.0) * (HEAT.len() - 1) as f32;
    let stop = (place as usize).min(HEAT.len() - 2);
    blend(HEAT[stop], HEAT[stop + 1], place - stop as f32)
}
