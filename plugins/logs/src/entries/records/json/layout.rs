//! Tells an array of records, and an object that only wraps one, from a record or a line of text.

use serde::{Deserialize, Serialize};

use super::unwrap;
use super::walk::{after, elements, is_object, members, split_value, unquoted};
use crate::entries::records::clues::{self, Role, Stamp, is_entry};
use crate::entries::records::{MOST_TITLE_LINES, lines_of};
use crate::level::Level;

/// How many objects deep a wrapped array may be.
pub const DEEPEST_WRAPPER: usize = 4;
/// How many of an array's elements are looked at.
const ELEMENTS_JUDGED: usize = 3;
/// The score of a time with a level or a message, which is taken for a log entry anywhere.
const SURE_SCORE: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The first array of records that was found inside an object.
    wrapped: Option<WrappedArray>,
    /// How many lines are above the JSON.
    pub title_lines: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct WrappedArray {
    key: Vec<u8>,
    score: u8,
}

impl Layout {
    pub fn of(sample: &[u8]) -> Option<Self> {
        let is_title = |line: &[u8]| !matches!(line.trim_ascii_start(), [b'[' | b'{', ..]) && !is_entry(line);
        let mut lines = lines_of(sample).take(MOST_TITLE_LINES + 1).enumerate();
        let (title_lines, (_, text)) = lines.find(|(_, (line, _))| !is_title(line))?;
        let layout = Self::of_value(text)?;
        // Below other text, an array may as well be some data that a program printed.
        let is_sure = || layout.has_wrappers() || Evidence::of_array(text.trim_ascii_start()).score() >= SURE_SCORE;
        let has_title = !sample[..sample.len() - text.len()].trim_ascii().is_empty();
        (!has_title || is_sure()).then_some(Self { title_lines: title_lines as u64, ..layout })
    }

    fn of_value(sample: &[u8]) -> Option<Self> {
        let sample = sample.trim_ascii_start();
        if is_array(sample) {
            // The elements may be pages, each of which wraps records.
            let wrapped = Self::default().best_array(after(sample, b'[')?, false, DEEPEST_WRAPPER);
            return Some(Self { wrapped, title_lines: 0 });
        }
        // Most JSON lines hold no array, and are turned away here.
        if !is_object(sample) || memchr::memchr(b'[', sample).is_none() {
            return None;
        }
        let (object, rest) = split_value(sample);
        let is_alone = rest.is_none_or(|rest| rest.trim_ascii().is_empty());
        let wrapped = Self::default().best_array(object, is_alone, DEEPEST_WRAPPER)?;
        Some(Self { wrapped: Some(wrapped), title_lines: 0 })
    }

    pub fn has_wrappers(&self) -> bool {
        self.wrapped.is_some()
    }

    /// Whether the object that `text` starts with holds records, and is not one itself.
    pub fn is_wrapper(&self, text: &[u8]) -> bool {
        self.best_array(text, false, DEEPEST_WRAPPER).is_some()
    }

    /// Whether a wrapper's array holds records, and not such things as a search's buckets.
    pub fn holds_records(&self, key: &[u8], array: &[u8]) -> bool {
        let needed = self.wrapped.as_ref().map_or(SURE_SCORE, |wrapped| wrapped.score.min(SURE_SCORE));
        let evidence = Evidence::of_array(array);
        self.is_known(key) || evidence.score() >= needed || evidence.level && evidence.message
    }

    fn is_known(&self, key: &[u8]) -> bool {
        self.wrapped.as_ref().is_some_and(|wrapped| wrapped.key == key)
    }

    /// An object that is all there is gets the benefit of the doubt: an export may say when it was made.
    fn best_array(&self, object: &[u8], is_alone: bool, depth: usize) -> Option<WrappedArray> {
        let mut best: Option<WrappedArray> = None;
        for (key, value) in members(object) {
            let found = match value.first() {
                // OTLP's batches are unpacked with their resources, as lines.
                _ if clues::folded(key) == b"resourcelogs" => return None,
                Some(b'{') if depth > 1 => self.best_array(value, is_alone, depth - 1),
                Some(b'[') => {
                    let evidence = Evidence::of_array(value);
                    let is_enough = evidence.time || self.is_known(key) || (is_alone && evidence.score() > 0);
                    is_enough.then(|| WrappedArray { key: key.to_vec(), score: evidence.score() })
                }
                _ => None,
            };
            if found.as_ref().map(|found| found.score) > best.as_ref().map(|best| best.score) {
                best = found;
            }
        }
        let best = best?;
        let own = Evidence::of_object(object, 1);
        let may_be_export = is_alone && best.score > 1 && !own.level && own.score() < SURE_SCORE;
        (own.score() == 0 || may_be_export).then_some(best)
    }
}

/// Whether `text` starts with an array of records or of lines, and not with a line such as `["main"] started`.
pub fn is_array(text: &[u8]) -> bool {
    let Some(inside) = after(text, b'[').filter(|inside| matches!(inside.first(), Some(b'{' | b'[' | b'"' | b']')))
    else {
        return false;
    };
    let (array, rest) = split_value(text);
    let rest = rest.unwrap_or_default();
    let rest_of_line = rest.split(|byte| *byte == b'\n').next().unwrap_or_default().trim_ascii();
    if !matches!(rest_of_line, [] | [b',' | b';'] | [b'[', b'{' | b']', ..] | [b'[']) {
        return false;
    }
    match inside[0] {
        b'{' => is_object(inside),
        b'[' => after(inside, b'[').is_some_and(is_object),
        // A line such as `["10:00:00","ERROR","no room"]` is one record, and its cells are not lines.
        b'"' => {
            let is_line = |element: &[u8]| element.starts_with(b"\"") && element.contains(&b' ');
            let is_lines = elements(array).take(ELEMENTS_JUDGED).all(is_line);
            is_lines || Evidence::of_array(array).time
        }
        _ => rest.trim_ascii().is_empty() || rest.trim_ascii_start().starts_with(b"["),
    }
}

/// The parts of a log entry that a value was seen to have.
#[derive(Clone, Copy, Default)]
struct Evidence {
    time: bool,
    level: bool,
    message: bool,
}

impl Evidence {
    fn score(self) -> u8 {
        2 * u8::from(self.time) + u8::from(self.level) + u8::from(self.message)
    }

    fn add(&mut self, other: Self) {
        self.time |= other.time;
        self.level |= other.level;
        self.message |= other.message;
    }

    fn of_array(array: &[u8]) -> Self {
        let mut evidence = Self::default();
        for element in elements(array).take(ELEMENTS_JUDGED) {
            match element[0] {
                // Search hits keep the entry one object down.
                b'{' => evidence.add(Self::of_object(element, 2)),
                b'[' => unwrap::pairs(element).for_each(|(key, value)| evidence.add(Self::of_member(key, value))),
                _ => {
                    let text = unquoted(element);
                    let is_line = text.contains(&b' ') && clues::has_clock(text) && clues::stamp(text).is_none();
                    evidence.add(Self { time: is_line, level: false, message: is_line });
                }
            }
        }
        evidence
    }

    fn of_object(object: &[u8], depth: usize) -> Self {
        let mut evidence = Self::default();
        for (key, value) in members(object) {
            match value.first() {
                Some(b'{') if depth > 1 => evidence.add(Self::of_object(value, depth - 1)),
                Some(b'[') => continue,
                _ => {}
            }
            evidence.add(Self::of_member(key, value));
        }
        evidence
    }

    fn of_member(key: &[u8], value: &[u8]) -> Self {
        let role = clues::role(key);
        let time = match clues::stamp(unquoted(value)) {
            Some(Stamp::Full) => true,
            Some(Stamp::Epoch) => clues::suggests_time(key),
            Some(_) => role == Some(Role::Time),
            None => role == Some(Role::Time) && value.starts_with(b"{"),
        };
        // An export's own status is at most "success".
        let level = role == Some(Role::Level) || key == b"@l" || Level::from_word(unquoted(value)) >= Some(Level::Warn);
        let is_message = role == Some(Role::Message) || matches!(key, b"@m" | b"@mt" | b"event" | b"short_message");
        Self { time, level, message: is_message }
    }
}
