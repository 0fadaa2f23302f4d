//! Which entries of a survey are rare or new, and which of those come first.

use std::collections::BTreeMap;

use crate::level::Level;
use crate::query::template::WILDCARD;
use crate::query::{Entry, Pattern, Place};
use crate::time::{Nanos, SECOND};

/// A pattern with no more entries than this, in its window and in the one before, is rare.
const MOST_RARE: u64 = 3;
/// With no window before to compare with, a pattern is new if it begins this long after the first.
const LATE_START: Nanos = 30 * SECOND;
/// How many times longer an entry waits if it is no later than that. Where the logs begin, everything looks new.
const EARLY_PENALTY: u64 = 16;

/// The first entry of a rare or new pattern, or the last of a rare one.
pub struct Unusual<'a> {
    pub pattern: &'a Pattern<Place>,
    pub time: Nanos,
    pub is_first: bool,
}

impl<'a> Unusual<'a> {
    /// The words that do not vary.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        let fixed = self.pattern.template.split(WILDCARD);
        fixed.flat_map(|text| text.split(|character: char| !character.is_alphanumeric()))
    }

    /// A pattern knows the place of its first entry, but only the time of its last.
    pub fn is(&self, entry: &Entry) -> bool {
        let pattern = self.pattern;
        if self.is_first {
            return pattern.example.as_ref().is_some_and(|example| example.at == entry.place);
        }
        let is_alike =
            entry.time == Some(self.time) && entry.level == pattern.level && entry.service == pattern.service;
        is_alike && self.words().all(|word| entry.message.text().contains(word))
    }
}

pub fn is_rare(pattern: &Pattern<Place>) -> bool {
    pattern.count.max(pattern.before) <= MOST_RARE
}

fn is_new(pattern: &Pattern<Place>, begins_late: bool) -> bool {
    let is_telling = pattern.service_matched_before || begins_late || pattern.level >= Some(Level::Warn);
    pattern.before == 0 && !pattern.may_be_older && is_telling
}

fn first_word<'a>(entry: &Unusual<'a>) -> &'a str {
    entry.pattern.template.split(' ').next().unwrap_or_default()
}

/// The most telling come first. Each service's levels take turns, and those with few unusual
/// entries get more, since an access log has rare paths all day.
pub fn rank(patterns: &[Pattern<Place>], instant: Nanos) -> Vec<Unusual<'_>> {
    let earliest = patterns.iter().filter_map(|pattern| pattern.span).map(|(first, _)| first).min().unwrap_or(0);
    let is_late = |time: Nanos| time.abs_diff(earliest) > LATE_START as u64;
    let mut groups: BTreeMap<(&str, Option<Level>), Vec<Unusual>> = BTreeMap::new();
    for pattern in patterns {
        let Some((first, last)) = pattern.span else { continue };
        let group = groups.entry((&pattern.service, pattern.level)).or_default();
        if is_rare(pattern) || is_new(pattern, is_late(first)) {
            group.push(Unusual { pattern, time: first, is_first: true });
        }
        if is_rare(pattern) && last > first {
            group.push(Unusual { pattern, time: last, is_first: false });
        }
    }
    let mut ranked = Vec::new();
    for mut group in groups.into_values() {
        // Where requests and other messages share a log, the requests start alike.
        let mut alike: BTreeMap<&str, u32> = BTreeMap::new();
        for entry in &group {
            *alike.entry(first_word(entry)).or_default() += 1;
        }
        let commonness = |entry: &Unusual| alike[first_word(entry)].max(MOST_RARE as u32).ilog2();
        group.sort_by_key(|entry| (commonness(entry), entry.pattern.before > 0, entry.time.abs_diff(instant)));
        let size = group.len() as u64;
        for (turn, entry) in (1_u64..).zip(group) {
            let penalty = if is_late(entry.time) { 1 } else { EARLY_PENALTY };
            ranked.push((turn * turn * size * penalty, entry));
        }
    }
    ranked.sort_by_key(|(wait, entry)| (*wait, entry.time.abs_diff(instant)));
    ranked.into_iter().map(|(_, entry)| entry).collect()
}
