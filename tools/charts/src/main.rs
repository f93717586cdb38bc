//! `charts peers OUT.svg` draws what the peer benchmark prints, and `charts crossover OUT.svg` what
//! `shockfront bench --crossover --json` prints. Both read it from standard input.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Deserialize;

type Result = std::result::Result<(), Box<dyn Error>>;
type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const COLOURS: [RGBColor; 3] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(130, 130, 130)];
const FONT: (&str, u32) = ("sans-serif", 16);

#[derive(Deserialize)]
struct Race {
    level: String,
    bevy_carnage_ms: f64,
    one_thread_ms: f64,
    two_threads_ms: f64,
}

#[derive(Deserialize)]
struct Timing {
    backend: String,
    software_adapter: bool,
    hits: f64,
    frame_ms: f64,
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, file] = &arguments[..] else {
        return Err("usage: charts peers|crossover OUT.svg".into());
    };
    let canvas = SVGBackend::new(file, (760, 380)).into_drawing_area();
    canvas.fill(&WHITE)?;
    match kind.as_str() {
        "peers" => peers(&canvas, &serde_json::from_reader::<_, Vec<_>>(std::io::stdin())?)?,
        "crossover" => {
            crossover(&canvas, &serde_json::from_reader::<_, Vec<_>>(std::io::stdin())?)?
        }
        other => return Err(format!("there is no chart named {other}").into()),
    }
    Ok(canvas.present()?)
}

fn frame<'a, 'b, 'c>(canvas: &'a Canvas<'c>, title: &str) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(canvas);
    builder
        .caption(title, ("sans-serif", 22))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(64);
    builder
}

fn swatch(colour: RGBColor) -> impl Fn((i32, i32)) -> Rectangle<(i32, i32)> {
    move |(x, y)| Rectangle::new([(x, y - 5), (x + 14, y + 5)], colour.filled())
}

fn peers(canvas: &Canvas, races: &[Race]) -> Result {
    let speed_ups =
        |race: &Race| [race.one_thread_ms, race.two_threads_ms].map(|ms| race.bevy_carnage_ms / ms);
    let top = races.iter().flat_map(speed_ups).fold(10.0, f64::max) * 2.0;
    let mut chart = frame(canvas, "CPU backend against bevy_carnage 0.1.1")
        .build_cartesian_2d(-0.5..races.len() as f64 - 0.5, (1.0..top).log_scale())?;
    let name =
        |x: &f64| races.get(x.round() as usize).map_or(String::new(), |race| race.level.clone());
    (chart.configure_mesh().disable_x_mesh().max_light_lines(0).label_style(FONT))
        .x_labels(races.len())
        .x_label_formatter(&name)
        .y_label_formatter(&|y| format!("{y}x"))
        .y_desc("times as fast")
        .draw()?;
    let above = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Bottom));
    for (series, label) in ["one thread", "two threads"].into_iter().enumerate() {
        let bars = (0..).zip(races).map(|(x, race)| {
            (f64::from(x) + 0.36 * (series as f64 - 0.5), speed_ups(race)[series])
        });
        let bar =
            |(x, y)| Rectangle::new([(x - 0.17, 1.0), (x + 0.17, y)], COLOURS[series].filled());
        chart.draw_series(bars.clone().map(bar))?.label(label).legend(swatch(COLOURS[series]));
        chart
            .draw_series(bars.map(|(x, y)| Text::new(format!("{y:.1}"), (x, y * 1.04), &above)))?;
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(FONT)
        .draw()?)
}

fn crossover(canvas: &Canvas, timings: &[Timing]) -> Result {
    let range = |value: fn(&Timing) -> f64| {
        let values = || timings.iter().map(value).filter(|&value| value > 0.0);
        (values().fold(f64::MAX, f64::min) / 1.5..values().fold(0.0, f64::max) * 1.5).log_scale()
    };
    let mut chart = frame(canvas, "1 to 1,024 blasts a frame")
        .build_cartesian_2d(range(|timing| timing.hits), range(|timing| timing.frame_ms))?;
    (chart.configure_mesh().max_light_lines(0).label_style(FONT))
        .x_label_formatter(&|hits| format!("{} M", hits / 1e6))
        .y_label_formatter(&|ms| format!("{}", *ms as f32))
        .x_desc("hits a frame")
        .y_desc("ms a frame")
        .draw()?;
    for (backend, colour) in ["cpu", "gpu", "auto"].into_iter().zip(COLOURS) {
        let rows = timings.iter().filter(|timing| timing.backend == backend);
        let Some(first) = rows.clone().next() else { continue };
        let caveat =
            if first.software_adapter { " on a software adapter: not a GPU's time" } else { "" };
        let line = LineSeries::new(
            rows.map(|timing| (timing.hits, timing.frame_ms)),
            colour.filled().stroke_width(2),
        );
        chart
            .draw_series(line.point_size(3))?
            .label(format!("{backend}{caveat}"))
            .legend(swatch(colour));
    }
    Ok(chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(FONT)
        .draw()?)
}
