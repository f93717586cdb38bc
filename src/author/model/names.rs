//! What the names that artists give by convention say.

use crate::author::presets::original;

const COLLISION_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];
const COLLISION_SUFFIXES: [&str; 2] = ["colonly", "convcolonly"];
const INNER: [&str; 4] = ["inner", "inside", "interior", "internal"];
/// These count only as whole words, since they are also in `cute` and `landscape`.
const SHORT_INNER: [&str; 3] = ["cut", "cap", "caps"];
const OUTER: [&str; 5] = ["outer", "outside", "exterior", "external", "surface"];

/// The name before its last word, and that word in lower case.
fn last_word(name: &str) -> Option<(&str, String)> {
    let (stem, word) = original(name).rsplit_once(['_', '-', '.', ' '])?;
    Some((stem, word.to_ascii_lowercase()))
}

/// By Unreal's convention, or Godot's.
pub(super) fn is_collision(name: &str) -> bool {
    COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || last_word(name).is_some_and(|(_, word)| COLLISION_SUFFIXES.contains(&word.as_str()))
}

/// Of `rock_LOD2`, `rock` and 2.
pub(super) fn level_of_detail(name: &str) -> Option<(&str, u32)> {
    let (stem, word) = last_word(name)?;
    Some((stem, word.strip_prefix("lod")?.parse().ok()?))
}

/// Of `chunk3_inside` or `chunk3_outside`, `chunk3`.
pub(super) fn without_side(name: &str) -> Option<&str> {
    let (stem, word) = last_word(name)?;
    INNER.iter().chain(&SHORT_INNER).chain(&OUTER).any(|side| *side == word).then_some(stem)
}

/// Whether a material is named as one for cut faces.
pub(super) fn is_inner(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    // Within a word it needs a capital: `BrickInner` is one, and `dinner` is not.
    let starts_word = |(at, _): (usize, _)| {
        !name[..at].ends_with(char::is_alphabetic)
            || (name[at..].starts_with('I') && !name[..at].ends_with(char::is_uppercase))
    };
    let mut words = lower.split(|letter: char| !letter.is_alphabetic());
    INNER.iter().any(|word| lower.match_indices(word).any(starts_word))
        || words.any(|word| SHORT_INNER.contains(&word))
}

#[test]
fn a_slot_is_for_cut_faces_only_if_a_word_of_its_name_says_so() {
    for name in ["inner", "Inner material", "BrickInner", "mat_INSIDE.001", "innerfaces", "cut"] {
        assert!(is_inner(name), "{name}");
    }
    for name in ["dinner", "DINNER_PLATE", "Paint thinner", "cute", "brick"] {
        assert!(!is_inner(name), "{name}");
    }
}
