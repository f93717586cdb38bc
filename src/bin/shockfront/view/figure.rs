//! Lays out the picture: a panel of severities, a panel of islands, and their keys.

use glam::{Vec2, Vec3};
use shockfront::Region;

use super::camera::{Camera, Viewpoint};
use super::drawing::{Colour, Drawing, INK, LETTER_WIDTH, Stroke, blend};
use super::outline;

const MARGIN: f32 = 20.0;
const CAPTION_HEIGHT: f32 = 30.0;
const KEY_HEIGHT: f32 = 30.0;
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
    pub bonds: Vec<Link>,
    /// Without any, there is no panel of severities.
    pub regions: Vec<Region>,
    pub severity_caption: String,
    pub island_caption: String,
}

pub struct Fragment {
    pub centre: Vec3,
    /// Its island's number, unless that is the object's largest.
    pub piece: Option<usize>,
}

/// A bond, drawn from one fragment through its centroid to the other.
pub struct Link {
    /// Positions in [`Figure::fragments`].
    pub fragments: [usize; 2],
    pub centroid: Vec3,
    pub severity: f32,
    pub is_broken: bool,
}

impl Figure {
    pub fn draw(&self, from: Viewpoint, width: usize) -> Drawing {
        let panels = if self.regions.is_empty() { 1.0 } else { 2.0 };
        let centres = self.fragments.iter().map(|fragment| fragment.centre);
        let subject = centres.chain(self.bonds.iter().map(|bond| bond.centroid));
        let camera = Camera::framing(from, subject, width as f32 / panels, MARGIN);
        let height = CAPTION_HEIGHT + camera.panel.y + KEY_HEIGHT;
        let mut page = Page {
            drawing: Drawing { size: [width, height as usize], strokes: vec![], labels: vec![] },
            corner: Vec2::new(0.0, CAPTION_HEIGHT),
            pen: self.pen(&camera),
            camera,
        };
        if !self.regions.is_empty() {
            self.draw_severities(&mut page);
            page.corner.x += page.camera.panel.x;
        }
        self.draw_islands(&mut page);
        page.drawing
    }

    /// A line width in step with the bonds' length on the page.
    fn pen(&self, camera: &Camera) -> f32 {
        let length = |bond: &Link| self.fragments[bond.fragments[0]].centre.distance(bond.centroid);
        let mean = self.bonds.iter().map(length).sum::<f32>() / self.bonds.len() as f32;
        if mean.is_nan() { 3.0 } else { (mean * camera.zoom / 10.0).clamp(0.6, 3.0) }
    }

    fn halves(&self, bond: &Link) -> [[Vec3; 2]; 2] {
        bond.fragments.map(|id| [self.fragments[id].centre, bond.centroid])
    }

    fn draw_severities(&self, page: &mut Page) {
        let mut bonds: Vec<&Link> = self.bonds.iter().collect();
        bonds.sort_by(|a, b| a.severity.total_cmp(&b.severity));
        for bond in bonds {
            let weight = if bond.is_broken { 1.6 } else { 0.8 };
            for half in self.halves(bond) {
                page.line(half, weight, heat(bond.severity));
            }
        }
        let outlines = self.regions.iter().flat_map(|region| outline::lines(region, &page.camera));
        for line in outlines.collect::<Vec<_>>() {
            page.clipped(line, 1.0, INK);
        }
        page.caption(&self.severity_caption);
        let ramp = (1..=24_u8).map(|step| heat(f32::from(step) / 24.0));
        page.key([("untouched", vec![UNTOUCHED]), ("severity 0 to 1", ramp.collect())]);
    }

    fn draw_islands(&self, page: &mut Page) {
        let colour =
            |id: usize| self.fragments[id].piece.map_or(BODY, |n| PIECES[n % PIECES.len()]);
        let whole = self.bonds.iter().filter(|bond| !bond.is_broken);
        let lines =
            whole.flat_map(|bond| self.halves(bond).map(|half| (half, 0.8, bond.fragments[0])));
        let dots = self.fragments.iter().enumerate().map(|(id, f)| ([f.centre; 2], 4.0, id));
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
        page.key([("largest island", vec![BODY]), ("other islands", PIECES.to_vec())]);
    }
}

fn heat(severity: f32) -> Colour {
    if severity <= 0.0 {
        return UNTOUCHED;
    }
    let place = severity.min(1.0) * (HEAT.len() - 1) as f32;
    let stop = (place as usize).min(HEAT.len() - 2);
    blend(HEAT[stop], HEAT[stop + 1], place - stop as f32)
}

/// A drawing, and the panel that is being drawn.
struct Page {
    drawing: Drawing,
    camera: Camera,
    corner: Vec2,
    pen: f32,
}

impl Page {
    fn line(&mut self, ends: [Vec3; 2], weight: f32, colour: Colour) {
        self.clipped(ends.map(|end| self.camera.project(end)), weight * self.pen, colour);
    }

    fn clipped(&mut self, ends: [Vec2; 2], width: f32, colour: Colour) {
        if let Some(ends) = self.camera.clip(ends) {
            self.stroke(ends, width, colour);
        }
    }

    fn stroke(&mut self, ends: [Vec2; 2], width: f32, colour: Colour) {
        let ends = ends.map(|end| (self.corner + end).into());
        self.drawing.strokes.push(Stroke { ends, width, colour });
    }

    fn label(&mut self, at: Vec2, text: &str) {
        self.drawing.labels.push(((self.corner + at).into(), text.to_owned()));
    }

    fn caption(&mut self, text: &str) {
        self.label(Vec2::new(MARGIN, 8.0 - CAPTION_HEIGHT), text);
    }

    fn key(&mut self, entries: [(&str, Vec<Colour>); 2]) {
        let mut at = Vec2::new(MARGIN + 5.0, self.camera.panel.y + KEY_HEIGHT / 2.0);
        for (text, colours) in entries {
            let step = (72.0 / colours.len() as f32).min(9.0);
            for colour in colours {
                self.stroke([at; 2], 10.0, colour);
                at.x += step;
            }
            self.label(at + Vec2::new(6.0, -8.0), text);
            at.x += text.len() as f32 * LETTER_WIDTH + 30.0;
        }
    }
}
