//! Groups messages that differ only in their variable parts.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::forgotten::Forgotten;
use super::variants::join_variants;
use super::{headline, template};
use crate::bytes::{contains, lanes};
use crate::format::{Format, Head};
use crate::level::Level;
use crate::mask;
use crate::time::{Nanos, widen};

/// Past this many, about half are forgotten and the counts become approximate.
const MOST_KEPT: usize = 2048;
/// How many of those that stay are picked for being fatal, and how many for being new.
const RESERVED: usize = 256;
/// How much of a headline is shown.
const LONGEST: usize = 200;

/// One match. `At` says where it is, and breaks ties between equal times.
pub struct Sample<'a, At> {
    /// The entry's [`headline`](super::headline()), not yet masked.
    pub text: &'a [u8],
    /// How many bytes at the end stay in the pattern though they are digits, as an HTTP status does.
    pub kept_tail: usize,
    pub service: &'a [u8],
    pub level: Option<Level>,
    pub time: Option<Nanos>,
    pub at: At,
    pub is_baseline: bool,
}

/// Its template and its example are masked.
#[derive(Clone, Debug)]
pub struct Pattern<At> {
    pub template: String,
    /// The type of its exception, if the start of the template does not name it. Otherwise empty.
    pub exception: String,
    pub service: String,
    pub level: Option<Level>,
    pub count: u64,
    /// The count in the window before.
    pub before: u64,
    /// Whether matches in the window before may have been forgotten, so that `before` is too low.
    pub may_be_older: bool,
    /// Whether any pattern of its service has a match in the window before.
    pub service_matched_before: bool,
    pub span: Option<(Nanos, Nanos)>,
    /// The earliest match. A pattern seen only in the window before has none.
    pub example: Option<Example<At>>,
}

#[derive(Clone, Debug)]
pub struct Example<At> {
    pub time: Option<Nanos>,
    pub at: At,
    pub text: String,
}

/// The matches that share a key. Masking each match would be slow, so a group keeps one line
/// uncut, and all that is shown of the group is made from that line after it has been masked.
#[derive(Debug, Serialize, Deserialize)]
struct Group<At> {
    level: Option<Level>,
    count: u64,
    before: u64,
    span: Option<(Nanos, Nanos)>,
    first: FirstMatch<At>,
}

/// The earliest match in the window, or else in the window before.
#[derive(Debug, Serialize, Deserialize)]
struct FirstMatch<At> {
    is_baseline: bool,
    time: Option<Nanos>,
    at: At,
    #[serde(with = "serde_bytes")]
    line: Vec<u8>,
    kept_tail: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Patterns<At> {
    table: HashMap<Key, Group<At>>,
    is_approximate: bool,
    /// The keys of the groups that were dropped with matches in the window before.
    forgotten: Forgotten,
    #[serde(skip)]
    key: Key,
}

/// The level, the lengths of the service and the exception, those two, and the unmasked template.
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

impl Key {
    #[inline]
    fn set(&mut self, level: Option<Level>, service: &[u8], exception: &[u8], line: &[u8], kept_tail: usize) {
        let [service, exception] = [service, exception].map(|name| &name[..name.len().min(255)]);
        self.0.clear();
        self.0.extend_from_slice(&[Level::slot(level) as u8, service.len() as u8, exception.len() as u8]);
        self.0.extend_from_slice(service);
        if !exception.is_empty() {
            self.0.extend_from_slice(exception);
        }
        write_template(line, kept_tail, &mut self.0);
    }

    /// The service, the exception and the template.
    fn parts(&self) -> [&[u8]; 3] {
        let (service, rest) = self.0[3..].split_at(usize::from(self.0[1]));
        let (exception, template) = rest.split_at(usize::from(self.0[2]));
        [service, exception, template]
    }

    /// The same in every instance, unlike the table's own hash.
    fn stable_hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

#[inline]
fn write_template(line: &[u8], kept_tail: usize, out: &mut Vec<u8>) {
    let (varying, tail) = line.split_at(line.len().saturating_sub(kept_tail));
    let start = out.len();
    template::write(&varying[..varying.len().min(2 * LONGEST)], out);
    out.truncate(start + LONGEST);
    out.extend_from_slice(tail);
}

/// How many bytes at the end of a headline are an HTTP status, which stays in its pattern.
#[inline]
pub fn kept_tail(head: &Head, headline: &[u8]) -> usize {
    let ends_in_status = head.format == Format::Access && matches!(headline, [.., b' ', b'0'..=b'9', _, _]);
    if ends_in_status { 4 } else { 0 }
}

/// Appends the field `pattern` of the entry with this headline.
pub fn write_pattern(headline: &[u8], kept_tail: usize, out: &mut Vec<u8>) {
    let (exception, line) = headline::split(headline);
    let masked = mask::may_hide(line).then(|| mask::clean(line));
    let start = out.len();
    write_template(masked.as_ref().map_or(line, String::as_bytes).trim_ascii(), kept_tail, out);
    if !exception.is_empty() && !contains(&out[start..], exception) {
        out.extend_from_slice(&[b" (", exception, b")"].concat());
    }
}

/// For bytes that may have been cut inside a character.
fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned()
}

impl<At: Ord> FirstMatch<At> {
    #[inline]
    fn rank(&self) -> (bool, Option<Nanos>, &At) {
        (self.is_baseline, self.time, &self.at)
    }
}

impl<At: Ord> Group<At> {
    fn new(sample: Sample<At>, line: &[u8]) -> Self {
        let Sample { level, is_baseline, time, at, kept_tail, .. } = sample;
        let first = FirstMatch { is_baseline, time, at, line: line.into(), kept_tail };
        let mut group = Self { level, count: 0, before: 0, span: None, first };
        group.count(is_baseline, time);
        group
    }

    #[inline]
    fn count(&mut self, is_baseline: bool, time: Option<Nanos>) {
        if is_baseline {
            self.before += 1;
            return;
        }
        self.count += 1;
        if let Some(time) = time {
            widen(&mut self.span, (time, time));
        }
    }

    #[inline]
    fn add(&mut self, sample: Sample<At>, line: &[u8]) {
        let Sample { is_baseline, time, at, kept_tail, .. } = sample;
        self.count(is_baseline, time);
        if (is_baseline, time, &at) < self.first.rank() {
            self.first = FirstMatch { is_baseline, time, at, line: line.into(), kept_tail };
        }
    }

    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.before += other.before;
        if let Some(span) = other.span {
            widen(&mut self.span, span);
        }
        if other.first.rank() < self.first.rank() {
            self.first = other.first;
        }
    }

    fn into_pattern(self, key: &Key, forgotten: &Forgotten) -> Pattern<At> {
        let FirstMatch { is_baseline, time, at, line, kept_tail } = self.first;
        let [service, exception, mut template] = key.parts();
        let mut text = mask::clean(&line);
        let mut masked_template = Vec::new();
        if text.as_bytes() != line {
            write_template(text.as_bytes(), kept_tail, &mut masked_template);
            template = &masked_template;
        }
        if text.len() > LONGEST {
            text.truncate(text.floor_char_boundary(LONGEST));
            text.push('…');
        }
        Pattern {
            template: text_of(template),
            exception: mask::clean(exception),
            service: text_of(service),
            level: self.level,
            count: self.count,
            before: self.before,
            may_be_older: forgotten.may_hold(key.stable_hash()),
            service_matched_before: false,
            span: self.span,
            example: (!is_baseline).then_some(Example { time, at, text }),
        }
    }
}

impl<At: Ord> Pattern<At> {
    pub(super) fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.before += other.before;
        self.may_be_older |= other.may_be_older;
        if let Some(span) = other.span {
            widen(&mut self.span, span);
        }
        let Some(theirs) = other.example else { return };
        if self.example.as_ref().is_none_or(|ours| (theirs.time, &theirs.at) < (ours.time, &ours.at)) {
            self.example = Some(theirs);
        }
    }

    pub fn relocate<To>(self, locate: impl FnOnce(At) -> To) -> Pattern<To> {
        Pattern {
            template: self.template,
            exception: self.exception,
            service: self.service,
            level: self.level,
            count: self.count,
            before: self.before,
            may_be_older: self.may_be_older,
            service_matched_before: self.service_matched_before,
            span: self.span,
            example: self.example.map(|Example { time, at, text }| Example { time, at: locate(at), text }),
        }
    }

    fn name(&self) -> (&str, Option<Level>, &str, &str) {
        (&self.service, self.level, &self.template, &self.exception)
    }
}

impl<At> Default for Patterns<At> {
    fn default() -> Self {
        Self { table: HashMap::default(), is_approximate: false, forgotten: Forgotten::default(), key: Key::default() }
    }
}

impl<At: Ord> Patterns<At> {
    #[inline]
    pub fn add(&mut self, sample: Sample<At>) {
        let (exception, line) = headline::split(sample.text);
        self.key.set(sample.level, sample.service, exception, line, sample.kept_tail);
        if let Some(group) = self.table.get_mut(&self.key) {
            return group.add(sample, line);
        }
        if self.table.len() >= MOST_KEPT {
            self.make_room();
        }
        self.table.insert(self.key.clone(), Group::new(sample, line));
    }

    pub fn positions_mut(&mut self) -> impl Iterator<Item = &mut At> {
        self.table.values_mut().map(|group| &mut group.first.at)
    }

    pub fn merge(&mut self, other: Self) {
        self.is_approximate |= other.is_approximate;
        self.forgotten.merge(other.forgotten);
        for (key, group) in other.table {
            match self.table.entry(key) {
                Entry::Occupied(known) => known.into_mut().absorb(group),
                Entry::Vacant(new) => drop(new.insert(group)),
            }
        }
        if self.table.len() > MOST_KEPT {
            self.make_room();
        }
    }

    /// Keeps the commonest groups, and the commonest of the fatal and of the new, however rare.
    #[cold]
    fn make_room(&mut self) {
        let groups: Vec<_> = self.table.iter().map(|(key, group)| (key.stable_hash(), group)).collect();
        let mut kept = HashSet::default();
        let mut keep = |most: usize, weight: fn(&Group<At>) -> u64| {
            let mut ranks: Vec<_> = groups.iter().map(|(hash, group)| (weight(group), *hash)).collect();
            ranks.retain(|(weight, hash)| *weight > 0 && !kept.contains(hash));
            if ranks.len() > most {
                ranks.select_nth_unstable_by_key(most, |rank| Reverse(*rank));
            }
            kept.extend(ranks.iter().take(most).map(|(_, hash)| *hash));
        };
        keep(RESERVED, |group| if group.level == Some(Level::Fatal) { group.count } else { 0 });
        keep(RESERVED, |group| if group.before == 0 { group.count } else { 0 });
        // A rare error is worth more than a rare notice.
        keep(MOST_KEPT / 2 - RESERVED, |group| {
            (group.count + group.before) * if group.level >= Some(Level::Error) { 8 } else { 1 }
        });
        self.table.retain(|key, group| {
            let hash = key.stable_hash();
            let is_kept = kept.contains(&hash);
            if !is_kept && group.before > 0 {
                self.forgotten.insert(hash);
            }
            is_kept
        });
        self.is_approximate = true;
    }

    /// The patterns with a match, and whether any were forgotten on the way.
    pub fn finish(self) -> (Vec<Pattern<At>>, bool) {
        let patterns = self.table.into_iter().map(|(key, group)| group.into_pattern(&key, &self.forgotten));
        let mut patterns = join_variants(join_variants(patterns.collect()));
        patterns.sort_unstable_by(|a, b| a.name().cmp(&b.name()));
        for of_service in patterns.chunk_by_mut(|a, b| a.service == b.service) {
            let matched_before = of_service.iter().any(|pattern| pattern.before > 0);
            for pattern in of_service {
                pattern.service_matched_before = matched_before;
            }
        }
        patterns.retain(|pattern| pattern.count > 0);
        (patterns, self.is_approximate)
    }
}
