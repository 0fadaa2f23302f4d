//! Groups messages that differ only in their variable parts.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::template;
use super::variants::join_variants;
use crate::bytes::lanes;
use crate::level::Level;
use crate::time::{Nanos, widen};

/// Past this many, the rarer half is forgotten and the counts become approximate.
const MOST_KEPT: usize = 2048;
/// How much of a message's first line is looked at.
const LONGEST: usize = 200;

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
    table: HashMap<Key, Pattern<At>>,
    is_approximate: bool,
    #[serde(skip)]
    key: Key,
}

#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
struct Key(#[serde(with = "serde_bytes")] Vec<u8>);

/// The sandbox's C library compares one byte at a time.
impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let ((ours, _), (theirs, _)) = (self.0.as_chunks(), other.0.as_chunks());
        let same = |a, b| lanes(a).simd_eq(lanes(b)).all();
        match self.0.last_chunk().zip(other.0.last_chunk()).filter(|_| self.0.len() == other.0.len()) {
            Some((a, b)) => same(a, b) && ours.iter().zip(theirs).all(|(a, b)| same(a, b)),
            None => self.0 == other.0,
        }
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.0);
    }
}

impl<At> Default for Patterns<At> {
    fn default() -> Self {
        Self { table: HashMap::default(), is_approximate: false, key: Key::default() }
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

    pub(super) fn absorb(&mut self, other: Self) {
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
        let key = &mut self.key.0;
        key.clear();
        key.extend_from_slice(&[Level::slot(sample.level) as u8, service.len() as u8]);
        key.extend_from_slice(service);
        let start = key.len();
        template::write(&varying[..varying.len().min(2 * LONGEST)], key);
        key.truncate(start + LONGEST);
        key.extend_from_slice(tail);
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
        let rank = |key: &Key, pattern: &Pattern<At>| (weight(pattern), xxhash_rust::xxh3::xxh3_64(&key.0));
        let mut ranks: Vec<_> = self.table.iter().map(|(key, pattern)| rank(key, pattern)).collect();
        let least = *ranks.select_nth_unstable(self.table.len() - MOST_KEPT / 2).1;
        self.table.retain(|key, pattern| rank(key, pattern) >= least);
        self.is_approximate = true;
    }

    /// The patterns with a match, and whether any were forgotten on the way.
    pub fn finish(self) -> (Vec<Pattern<At>>, bool) {
        let name = |(Key(key), pattern): (Key, Pattern<At>)| {
            let (service, template) = key[2..].split_at(usize::from(key[1]));
            let text =
                |bytes| String::from_utf8_lossy(bytes).trim().trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned();
            Pattern { service: text(service), template: text(template), ..pattern }
        };
        let mut patterns = join_variants(join_variants(self.table.into_iter().map(name).collect()));
        patterns.retain(|pattern| pattern.count > 0);
        patterns.sort_unstable_by(|a, b| (&a.service, a.level, &a.template).cmp(&(&b.service, b.level, &b.template)));
        (patterns, self.is_approximate)
    }
}
