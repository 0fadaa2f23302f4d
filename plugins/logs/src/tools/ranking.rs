//! The order in which patterns are given room.

use std::cmp::Reverse;

use super::baseline::{Change, Comparison, LEAST_LARGE};
use crate::level::Level;
use crate::query::{Pattern, Place};

/// How many patterns may come before the commonest for being urgent or having changed, though
/// every urgent one does, and at least [`LEAST_CHANGED`] others.
const MOST_CHANGED: usize = 5;
const LEAST_CHANGED: usize = 2;

pub struct Ranking<'a> {
    pub patterns: Vec<&'a Pattern<Place>>,
    /// How many at the start are fatal, or large and new.
    pub urgent: usize,
}

/// The urgent come first, then a few more that changed, and then the rest by count.
pub fn rank<'a>(patterns: &'a [Pattern<Place>], comparison: Option<&Comparison>) -> Ranking<'a> {
    let change = |pattern| comparison.and_then(|comparison| comparison.change(pattern));
    let mut by_count: Vec<&Pattern<Place>> = patterns.iter().collect();
    by_count.sort_by_key(|pattern| Reverse(pattern.count));

    let [mut fatal, mut serious, mut other, mut rest] = [const { Vec::new() }; 4];
    for pattern in by_count {
        let is_large_and_new = pattern.count >= LEAST_LARGE && change(pattern) == Some(Change::New);
        match pattern.level {
            Some(Level::Fatal) => fatal.push(pattern),
            Some(Level::Warn | Level::Error) if is_large_and_new => serious.push(pattern),
            _ if is_large_and_new => other.push(pattern),
            _ => rest.push(pattern),
        }
    }
    fatal.sort_by_key(|pattern| change(pattern).is_none());
    // They take turns, so that many of one kind do not hide the others.
    let mut ranked = Vec::new();
    for turn in 0..fatal.len().max(serious.len()).max(other.len()) {
        ranked.extend([&fatal, &serious, &other].into_iter().filter_map(|kind| kind.get(turn).copied()));
    }
    let urgent = ranked.len();

    let mut changed: Vec<usize> = (0..rest.len()).filter(|index| change(rest[*index]).is_some()).collect();
    changed.sort_by_key(|index| Reverse(rest[*index].level.filter(|level| *level >= Level::Warn)));
    changed.truncate(MOST_CHANGED.saturating_sub(urgent).max(LEAST_CHANGED));
    ranked.extend(changed.iter().map(|index| rest[*index]));
    ranked.extend((0..rest.len()).filter(|index| !changed.contains(index)).map(|index| rest[index]));
    Ranking { patterns: ranked, urgent }
}
