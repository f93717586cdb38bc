//! A list of marks, and its two file formats.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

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
    pub size: [usize; 2],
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

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let [width, height] = self.size;
        let mut canvas = Canvas { size: self.size, pixels: vec![[255; 3]; width * height] };
        self.strokes.iter().for_each(|stroke| canvas.stroke(stroke));
        self.labels.iter().for_each(|(corner, text)| canvas.label(*corner, text));

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        // Flat colours compress better as they are than as differences.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(canvas.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

pub fn blend(from: Colour, to: Colour, share: f32) -> Colour {
    [0, 1, 2].map(|i| (f32::from(from[i]) * (1.0 - share) + f32::from(to[i]) * share + 0.5) as u8)
}

struct Canvas {
    size: [usize; 2],
    pixels: Vec<Colour>,
}

impl Canvas {
    fn paint(&mut self, [x, y]: [usize; 2], colour: Colour, cover: f32) {
        if cover > 0.0 && x < self.size[0] && y < self.size[1] {
            let pixel = &mut self.pixels[y * self.size[0] + x];
            *pixel = blend(*pixel, colour, cover.min(1.0));
        }
    }

    /// Covers each pixel by its distance from the line, which smooths the edges.
    fn stroke(&mut self, &Stroke { ends: [from, to], width, colour }: &Stroke) {
        let reach = width / 2.0 + 0.5;
        let [columns, rows] = [0, 1].map(|axis| {
            let end = (from[axis].max(to[axis]) + reach).ceil() as usize;
            (from[axis].min(to[axis]) - reach) as usize..end.min(self.size[axis])
        });
        let along = [to[0] - from[0], to[1] - from[1]];
        let length_squared = (along[0] * along[0] + along[1] * along[1]).max(f32::MIN_POSITIVE);
        for row in rows {
            for column in columns.clone() {
                let (x, y) = (column as f32 + 0.5 - from[0], row as f32 + 0.5 - from[1]);
                let share = ((x * along[0] + y * along[1]) / length_squared).clamp(0.0, 1.0);
                let distance = (x - share * along[0]).hypot(y - share * along[1]);
                self.paint([column, row], colour, reach - distance);
            }
        }
    }

    fn label(&mut self, [left, top]: Point, text: &str) {
        let letters =
            text.chars().map(|c| get_raster(c, FontWeight::Regular, RasterHeight::Size16));
        for (place, letter) in letters.flatten().enumerate() {
            let left = left as usize + place * letter.width();
            for (y, row) in letter.rows().enumerate() {
                for (x, &cover) in row.iter().enumerate() {
                    self.paint([left + x, top as usize + y], INK, f32::from(cover) / 255.0);
                }
            }
        }
    }
}
