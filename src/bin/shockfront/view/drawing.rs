//! A list of marks, and its two file formats.

use std::io;

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use tiny_skia::{Color, LineCap, Paint, PathBuilder, Pixmap, Transform};

pub type Colour = [u8; 3];
/// Pixels right and down from the top left corner.
pub type Point = [f32; 2];

pub const INK: Colour = [0x22, 0x26, 0x2e];
pub const LETTER_WIDTH: f32 = get_raster_width(FontWeight::Regular, RasterHeight::Size16) as f32;

/// A line with round ends. One of no length is a dot.
pub struct Stroke {
    pub ends: [Point; 2],
    pub width: f32,
    pub colour: Colour,
}

/// Marks on a white page; later ones cover earlier ones.
pub struct Drawing {
    pub size: [u32; 2],
    pub strokes: Vec<Stroke>,
    /// ASCII text with no markup characters, by its top left corner.
    pub labels: Vec<(Point, String)>,
}

impl Drawing {
    pub fn to_svg(&self) -> String {
        let [width, height] = self.size;
        let hex = |[r, g, b]: Colour| format!("#{r:02x}{g:02x}{b:02x}");
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" stroke-linecap=\"round\" \
             font-family=\"monospace\" font-size=\"12\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
        );
        for &Stroke { ends: [[x, y], [to_x, to_y]], width, colour } in &self.strokes {
            let (path, colour) = (format!("M{x:.1} {y:.1}L{to_x:.1} {to_y:.1}"), hex(colour));
            svg +=
                &format!("<path d=\"{path}\" stroke=\"{colour}\" stroke-width=\"{width:.1}\"/>\n");
        }
        for ([x, y], text) in &self.labels {
            svg += &format!(
                "<text x=\"{x}\" y=\"{}\" fill=\"{}\">{text}</text>\n",
                y + 12.0,
                hex(INK)
            );
        }
        svg + "</svg>\n"
    }

    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size;
        let mut pixmap = Pixmap::new(width, height).ok_or(io::ErrorKind::InvalidInput)?;
        pixmap.fill(Color::WHITE);
        self.strokes.iter().for_each(|stroke| stroke.draw(&mut pixmap));
        let pixels = pixmap.pixels().iter();
        let mut pixels = Vec::from_iter(pixels.map(|p| [p.red(), p.green(), p.blue()]));
        for (corner, text) in &self.labels {
            draw_label(&mut pixels, width as usize, *corner, text);
        }

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        // Flat colours compress better as they are than as differences.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

impl Stroke {
    fn draw(&self, pixmap: &mut Pixmap) {
        let Self { ends: [[x, y], [to_x, to_y]], width, colour: [red, green, blue] } = *self;
        let (mut path, mut paint) = (PathBuilder::new(), Paint::default());
        path.move_to(x, y);
        path.line_to(to_x, to_y);
        paint.set_color_rgba8(red, green, blue, 255);
        let pen = tiny_skia::Stroke { width, line_cap: LineCap::Round, ..Default::default() };
        if let Some(path) = path.finish() {
            pixmap.stroke_path(&path, &paint, &pen, Transform::identity(), None);
        }
    }
}

pub fn blend(from: Colour, to: Colour, share: f32) -> Colour {
    [0, 1, 2].map(|i| (f32::from(from[i]) * (1.0 - share) + f32::from(to[i]) * share + 0.5) as u8)
}

/// `tiny-skia` draws no text, so letters are blended in from a bitmap font.
fn draw_label(pixels: &mut [Colour], width: usize, [left, top]: Point, text: &str) {
    let letters = text.chars().map(|c| get_raster(c, FontWeight::Regular, RasterHeight::Size16));
    for (place, letter) in letters.flatten().enumerate() {
        let left = left as usize + place * letter.width();
        for (row, covers) in pixels.chunks_mut(width).skip(top as usize).zip(letter.rows()) {
            for (pixel, &cover) in row.iter_mut().skip(left).zip(covers.iter()) {
                *pixel = blend(*pixel, INK, f32::from(cover) / 255.0);
            }
        }
    }
}
