//! A small looping GIF: one palette, and in each frame only the pixels that changed.

use anyhow::Result;
use color_quant::NeuQuant;

type Pixel = [u8; 4];

/// The index after the palette's colours.
const UNCHANGED: u8 = 127;
/// A channel may be this far off in a pixel that stands still. Settling rubble shimmers.
const STILL_TOLERANCE: u8 = 4;
/// One that is changing is left as it is up to this. With more, what moves would leave ghosts.
const MOVING_TOLERANCE: u8 = 14;
/// Or it repeats the pixel before it up to this, as runs compress well.
const RUN_TOLERANCE: u8 = 30;

/// Each image is RGBA.
pub fn encode(size: [u32; 2], frame_rate: u32, images: &[Vec<u8>]) -> Result<Vec<u8>> {
    let (width, height) = (size[0].try_into()?, size[1].try_into()?);
    let palette = palette(images);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette.color_map_rgb())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;

    // In hundredths of a second from the start.
    let delay = |frames: usize| 100 * frames / frame_rate as usize;
    let mut shown = vec![None; usize::from(width) * usize::from(height)];
    for (number, image) in images.iter().enumerate() {
        let mut last = None;
        let index = |((pixel, before), shown): ((&Pixel, &Pixel), &mut Option<Pixel>)| {
            let is_still = is_within(STILL_TOLERANCE, before, pixel);
            let tolerance = if is_still { STILL_TOLERANCE } else { MOVING_TOLERANCE };
            if shown.is_some_and(|shown| is_within(tolerance, &shown, pixel)) {
                last = None;
                return UNCHANGED;
            }
            let run = last.filter(|(color, _)| !is_still && is_within(RUN_TOLERANCE, color, pixel));
            let (color, index) = run.unwrap_or_else(|| (*pixel, palette.index_of(pixel) as u8));
            (last, *shown) = (Some((color, index)), Some(color));
            index
        };
        let pixels = image.as_chunks().0.iter().zip(images[number.saturating_sub(1)].as_chunks().0);
        let indices: Vec<u8> = pixels.zip(&mut shown).map(index).collect();
        let mut frame = gif::Frame::from_indexed_pixels(width, height, indices, Some(UNCHANGED));
        (frame.delay, frame.dispose) =
            ((delay(number + 1) - delay(number)) as u16, gif::DisposalMethod::Keep);
        encoder.write_frame(&frame)?;
    }
    Ok(encoder.into_inner()?)
}

/// Learnt from the first image and from what changes, so that a brief flame gets its colours.
fn palette(images: &[Vec<u8>]) -> NeuQuant {
    let mut samples = images.first().map(|first| first.repeat(4)).unwrap_or_default();
    for pair in images.windows(2) {
        let pixels = pair[0].as_chunks().0.iter().zip(pair[1].as_chunks().0);
        samples.extend(
            pixels
                .filter(|(was, now)| !is_within(STILL_TOLERANCE, was, now))
                .flat_map(|(_, now)| now),
        );
    }
    NeuQuant::new(3, UNCHANGED.into(), &samples)
}

fn is_within(tolerance: u8, a: &Pixel, b: &Pixel) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= tolerance)
}
