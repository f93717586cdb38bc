/// Bounds on how many pieces become objects. An island that is refused is reported as debris.
///
/// The default refuses nothing.
///
/// ```
/// let budget = shockfront::Budget::default().with_pieces_alive(500).with_min_volume(0.001);
/// assert_eq!(budget.pieces_per_frame, u32::MAX);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Budget {
    /// The most new objects from one object in one step.
    pub pieces_per_split: u32,
    /// The most new objects in one step.
    pub pieces_per_frame: u32,
    /// The most pieces in the world at once. Removing one makes room for another. A large piece takes
    /// the place of a small one, which is there for one step more.
    pub pieces_alive: u32,
    /// The fewest fragments that a piece may have.
    pub min_fragments: u32,
    /// The least world-space volume that a piece may have, where its graph has volumes.
    pub min_volume: f32,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            pieces_per_split: u32::MAX,
            pieces_per_frame: u32::MAX,
            pieces_alive: u32::MAX,
            min_fragments: 0,
            min_volume: 0.0,
        }
    }
}

impl Budget {
    /// Whether a piece of this many fragments is large enough to be an object.
    #[inline(always)]
    pub(crate) fn admits(&self, fragments: usize, volume: impl FnOnce() -> Option<f64>) -> bool {
        let too_small = |volume: f64| volume < self.min_volume.into();
        fragments >= self.min_fragments as usize
            && !(self.min_volume > 0.0 && volume().is_some_and(too_small))
    }

    /// Sets [`Self::pieces_per_split`].
    #[must_use]
    pub fn with_pieces_per_split(self, pieces_per_split: u32) -> Self {
        Self { pieces_per_split, ..self }
    }

    /// Sets [`Self::pieces_per_frame`].
    #[must_use]
    pub fn with_pieces_per_frame(self, pieces_per_frame: u32) -> Self {
        Self { pieces_per_frame, ..self }
    }

    /// Sets [`Self::pieces_alive`].
    #[must_use]
    pub fn with_pieces_alive(self, pieces_alive: u32) -> Self {
        Self { pieces_alive, ..self }
    }

    /// Sets [`Self::min_fragments`].
    #[must_use]
    pub fn with_min_fragments(self, min_fragments: u32) -> Self {
        Self { min_fragments, ..self }
    }

    /// Sets [`Self::min_volume`].
    #[must_use]
    pub fn with_min_volume(self, min_volume: f32) -> Self {
        Self { min_volume, ..self }
    }
}
