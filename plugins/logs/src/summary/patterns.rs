//! Groups messages that differ only in their variable parts.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::template::{self, WILDCARD};
use crate::level::Level;
use crate::source::widen;
use crate::time::Nanos;

/// Past this many, the rarer half is forgotten and the counts become approximate.
const MOST_KEPT: usize = 2048;
/// How much of a message's first line is looked at.
const LONGEST: usize = 200;
/// This many patterns that differ in the same one word are one pattern.
const LEAST_VARIANTS: usize = 4;

/// One match. `At` says where it is, and breaks ties between equal times.
pub struct Sample<'a, At> {
    /// The message's first line.
    pub text: &'a [u8],
    /// How many bytes at the end stay in the pattern though they are digits, as an HTTP status does.
    pub kept_tail: usize,
    pub service: &'a [u8],
    pub level: Option<Level>,
    pub time: Option<Nanos>,
    pub at: At,
    pub is_baseline: bool,
}

/// Its text is as logged: the tools mask it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern<At> {
    pub template: String,
    pub service: String,
    pub level: Option<Level>,
    pub count: u64,
    /// The count in the window before.
    pub before: u64,
    pub span: Option<(Nanos, Nanos)>,
    /// The earliest match. A pattern seen only in the window before has none.
    pub example: Option<Example<At>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example<At> {
    pub time: Option<Nanos>,
    pub at: At,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Patterns<At> {
    /// By level, service and template. The patterns' own names are filled in at the end.
    table: HashMap<Vec<u8>, Pattern<At>>,
    is_approximate: bool,
    #[serde(skip)]
    key: Vec<u8>,
}

impl<At> Default for Patterns<At> {
    fn default() -> Self {
        Self { table: HashMap::default(), is_approximate: false, key: Vec::new() }
    }
}

impl<At: Ord> Pattern<At> {
    fn new(level: Option<Level>) -> Self {
        Self { template: String::new(), service: String::new(), level, count: 0, before: 0, span: None, example: None }
    }

    #[inline]
    fn is_later_than(&self, time: Option<Nanos>, at: &At) -> bool {
        self.example.as_ref().is_none_or(|example| (time, at) < (example.time, &example.at))
    }

    #[inline]
    fn count(&mut self, sample: Sample<At>, text: &[u8]) {
        if sample.is_baseline {
            self.before += 1;
            return;
        }
        self.count += 1;
        sample.time.inspect(|time| widen(&mut self.span, (*time, *time)));
        if self.is_later_than(sample.time, &sample.at) {
            let mut text = String::from_utf8_lossy(text).into_owned();
            if sample.text.len() > LONGEST {
                text.truncate(text.trim_end_matches(char::REPLACEMENT_CHARACTER).len());
                text.push('…');
            }
            self.example = Some(Example { time: sample.time, at: sample.at, text });
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.before += other.before;
        other.span.inspect(|span| widen(&mut self.span, *span));
        if let Some(example) = other.example.filter(|example| self.is_later_than(example.time, &example.at)) {
            self.example = Some(example);
        }
    }

    pub fn relocate<To>(self, locate: impl FnOnce(At) -> To) -> Pattern<To> {
        let Self { template, service, level, count, before, span, example } = self;
        let example = example.map(|Example { time, at, text }| Example { time, at: locate(at), text });
        Pattern { template, service, level, count, before, span, example }
    }
}

impl<At: Ord> Patterns<At> {
    #[inline]
    pub fn add(&mut self, sample: Sample<At>) {
        let (varying, tail) = sample.text.split_at(sample.text.len().saturating_sub(sample.kept_tail));
        let service = &sample.service[..sample.service.len().min(255)];
        self.key.clear();
        self.key.extend_from_slice(&[Level::slot(sample.level) as u8, service.len() as u8]);
        self.key.extend_from_slice(service);
        let start = self.key.len();
        template::write(&varying[..varying.len().min(2 * LONGEST)], &mut self.key);
        self.key.truncate(start + LONGEST);
        self.key.extend_from_slice(tail);
        let text = &sample.text[..sample.text.len().min(LONGEST)];
        if let Some(pattern) = self.table.get_mut(&self.key) {
            return pattern.count(sample, text);
        }
        self.make_room();
        self.table.entry(self.key.clone()).or_insert(Pattern::new(sample.level)).count(sample, text);
    }

    pub fn merge(&mut self, other: Self) {
        self.is_approximate |= other.is_approximate;
        for (key, pattern) in other.table {
            self.table.entry(key).or_insert(Pattern::new(pattern.level)).absorb(pattern);
        }
        if self.table.len() > MOST_KEPT {
            self.make_room();
        }
    }

    fn make_room(&mut self) {
        if self.table.len() < MOST_KEPT {
            return;
        }
        // A rare error is worth more than a rare notice.
        let weight = |pattern: &Pattern<At>| {
            (pattern.count + pattern.before) * if pattern.level >= Some(Level::Error) { 8 } else { 1 }
        };
        let rank = |key: &[u8], pattern: &Pattern<At>| (weight(pattern), xxhash_rust::xxh3::xxh3_64(key));
        let mut ranks: Vec<_> = self.table.iter().map(|(key, pattern)| rank(key, pattern)).collect();
        let least = *ranks.select_nth_unstable(self.table.len() - MOST_KEPT / 2).1;
        self.table.retain(|key, pattern| rank(key, pattern) >= least);
        self.is_approximate = true;
    }

    /// The patterns with a match, and whether any were forgotten on the way.
    pub fn finish(self) -> (Vec<Pattern<At>>, bool) {
        let name = |(key, pattern): (Vec<u8>, Pattern<At>)| {
            let (service, template) = key[2..].split_at(usize::from(key[1]));
            let text =
                |bytes| String::from_utf8_lossy(bytes).trim().trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned();
            Pattern { service: text(service), template: text(template), ..pattern }
        };
        let mut patterns = join_variants(join_variants(self.table.into_iter().map(name).collect()));
        patterns.retain(|pattern| pattern.count > 0);
        (patterns, self.is_approximate)
    }
}

/// Finds the variable words that have no digit, such as users' names.
fn join_variants<At: Ord>(patterns: Vec<Pattern<At>>) -> Vec<Pattern<At>> {
    use std::hash::BuildHasher;
    // For each word that could vary: a hash of all the rest, and the word's range.
    let shapes = |pattern: &Pattern<At>| -> Vec<(u64, std::ops::Range<usize>)> {
        let template = pattern.template.as_str();
        let fixed = template.split(' ').filter(|word| !word.contains(WILDCARD)).count();
        let mut start = 0;
        let ranges = template.split(' ').map(|word| {
            start += word.len() + 1;
            start - word.len() - 1..start - 1
        });
        // The first word names the event, and digits that were kept are a status.
        let can_vary = |range: &std::ops::Range<usize>| {
            fixed >= 4 && !template[range.clone()].bytes().any(|byte| byte.is_ascii_digit())
        };
        let shape = |range: std::ops::Range<usize>| {
            let rest = (&pattern.service, pattern.level, &template[..range.start], &template[range.end..]);
            (foldhash::quality::FixedState::default().hash_one(rest), range)
        };
        ranges.skip(1).filter(can_vary).map(shape).collect()
    };
    let mut variants: HashMap<u64, usize> = HashMap::default();
    patterns.iter().flat_map(shapes).for_each(|(shape, _)| *variants.entry(shape).or_default() += 1);

    let mut joined: BTreeMap<_, Pattern<At>> = BTreeMap::new();
    for mut pattern in patterns {
        let commonest = shapes(&pattern)
            .into_iter()
            .map(|(shape, range)| (variants[&shape], range))
            .max_by_key(|(count, _)| *count);
        if let Some((_, range)) = commonest.filter(|(count, _)| *count >= LEAST_VARIANTS) {
            pattern.template.replace_range(range, WILDCARD);
        }
        let (service, template) = (pattern.service.clone(), pattern.template.clone());
        let empty = Pattern { service: service.clone(), template: template.clone(), ..Pattern::new(pattern.level) };
        joined.entry((service, pattern.level, template)).or_insert(empty).absorb(pattern);
    }
    joined.into_values().collect()
}
