use shockfront::level::Standard;

use super::{NamedLevel, standard_levels};
use crate::failure::Outcome;
use crate::options::Options;

/// `barrage` cut down to 1, 4, 16, ... 1,024 blasts a frame.
pub fn crossover(options: &Options) -> Outcome<Vec<NamedLevel>> {
    let (_, barrage) = standard_levels(&[Standard::Barrage], options)?.remove(0);
    let cut_to = |blasts: usize| {
        let mut level = barrage.clone();
        level.frames.iter_mut().for_each(|frame| frame.queries.truncate(blasts));
        (format!("barrage/{blasts}"), level)
    };
    Ok([1, 4, 16, 64, 256, 1024].map(cut_to).into())
}
