//! The general reader of "timestamp, level, rest", in whatever order and brackets they come.

use super::{Candidate, Format, Lead, Traits, access};
use crate::bytes::{find_digit, skip};
use crate::format::header::{Strength, Word, body_start, find_leading_level, find_level, is_usual_name, word_at};
use crate::format::time::{epoch, stamp};
use crate::format::{Clock, Depth, Head, Line, Span, Time, TimeAssumptions, crash};
use crate::level::Level;

pub const TRAITS: Traits = Traits { is_open_ended: true, is_second_line, ..Traits::new("text", Lead::StampOrWord) };

/// How many words may stand before the stamp.
const MOST_LEADING_WORDS: usize = 5;

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    if candidate.stamp.is_some() {
        let head = candidate.stamped_head(Format::Text);
        return Some(Line::Head(if candidate.depth == Depth::Time { head } else { finish(line, head) }));
    }
    // A member of a JSON object that is printed on many lines.
    if line[0] == b' ' && line.trim_ascii_start().starts_with(b"\"") {
        return None;
    }
    if stamp::might_be_in(line)
        && has_stamp_among_first_words(line)
        && let Some(head) = read_led_by_words(line, candidate.clock)
    {
        let is_bare = head.time.is_some_and(|time| !time.has_date() || time.assumptions.has(TimeAssumptions::UNSURE));
        return Some(if is_bare && head.level.is_none() { Line::WeakHead(head) } else { Line::Head(head) });
    }
    read_unstamped(line)
}

/// Finds the level and the body of a line whose stamp is known.
#[inline(always)]
pub fn finish(line: &[u8], mut head: Head) -> Head {
    let mut end = head.time_at.end().max(head.level_at.end());
    if head.level.is_none() {
        // Go's log package has dates with slashes, and no levels.
        let is_bare = line.get(4) == Some(&b'/');
        let is_request = access::is_common_log_format(line, &head);
        match (!is_request).then(|| find_level(line, end, is_bare)).flatten() {
            Some((level, at)) => (head.level, head.level_at, end) = (Some(level), at, at.end()),
            None => {
                if let Some(request) = access::complete(line, head) {
                    return request;
                }
            }
        }
    }
    head.body = Span::rest(line, body_start(line, end));
    head
}

/// Java's own logging writes the stamp, the class and the method, and then `LEVEL: message`.
fn is_second_line(first_body: &[u8], line: &[u8]) -> bool {
    let label = skip(line, 0, |byte| byte.is_ascii_uppercase() || byte >= 0x80);
    first_body.trim_ascii().split(|byte| *byte == b' ').count() <= 2 && line[label..].starts_with(b": ")
}

fn read_unstamped(line: &[u8]) -> Option<Line> {
    let (level, level_at, strength) = find_leading_level(line)?;
    if strength == Strength::Weak && crash::starts_crash(line) {
        return None;
    }
    let body = Span::rest(line, body_start(line, level_at.end()));
    let head = Head { level: Some(level), level_at, ..Head::new(Format::Text, body) };
    Some(if strength == Strength::Weak { Line::WeakHead(head) } else { Line::Head(head) })
}

/// It is quicker than [`read_led_by_words`], which also judges each word.
fn has_stamp_among_first_words(line: &[u8]) -> bool {
    let words = std::iter::successors(word_at(line, 0), |word| word_at(line, word.at.end()));
    let mut starts = words.take(MOST_LEADING_WORDS + 1).flat_map(|word| stamp_starts(line, &word)).flatten();
    starts.any(|start| {
        let text = &line[start..];
        stamp::parse(text).is_some() || epoch::parse(text).is_some() || stamp::time_only(text).is_some()
    })
}

fn read_led_by_words(line: &[u8], clock: &mut Clock) -> Option<Head> {
    let mut head = Head::new(Format::Text, Span::default());
    let (mut at, mut prose) = (0, 0);
    for index in 0..=MOST_LEADING_WORDS {
        let word = word_at(line, at)?;
        for start in stamp_starts(line, &word).into_iter().flatten() {
            if let Some(head) = read_stamp_at(line, start, head, prose, clock) {
                return Some(head);
            }
        }
        let is_plain_name = is_usual_name(word.text) && !word.is_set_off || line[word.at.end()..].starts_with(b" @");
        match word.marked_level().or_else(|| Level::from_word(word.text).filter(|_| is_plain_name)) {
            Some(level) if head.level.is_none() && (index == 0 || prose == 0) => {
                (head.level, head.level_at) = (Some(level), word.at)
            }
            _ => prose += usize::from(word.is_prose()),
        }
        at = word.at.end();
        if prose > 2 {
            break;
        }
    }
    None
}

/// Where in a word a stamp could start.
fn stamp_starts(line: &[u8], word: &Word) -> [Option<usize>; 2] {
    let start = word.at.start();
    if word.is_bracketed {
        // `[E 250312 10:00:01 web:12]` and `[main 2025-03-12T10:00:01Z]`
        let first = skip(line, start + 1, |byte| byte == b' ');
        let second = word_at(line, first).filter(|word| word.is_prose()).and_then(|word| word_at(line, word.at.end()));
        return [Some(first), second.map(|word| word.at.start()).filter(|second| *second < word.at.end())];
    }
    // grep puts a file's name and a colon before the line, and other lines have no spaces at all.
    let after_mark = word.text.iter().position(|byte| b":,;#@".contains(byte)).map(|mark| start + mark + 1);
    [Some(start), after_mark]
}

/// Reads a line whose stamp is at `start`, after `prose` ordinary words and perhaps a level.
fn read_stamp_at(line: &[u8], start: usize, mut head: Head, prose: usize, clock: &mut Clock) -> Option<Head> {
    let (before, text) = line.split_at(start);
    let is_first = before.iter().all(|byte| !byte.is_ascii_alphanumeric());
    let (time, length, is_plain_stamp) = if let Some(stamp) = stamp::parse(text) {
        (clock.resolve(&stamp), stamp.length, true)
    } else if let Some((time, length)) = epoch::parse(text).filter(|_| is_first || head.level.is_some()) {
        let ends_word = !text.get(length).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
        // In `ERROR 1500000000 bytes` it is the start of the message.
        let is_count = !is_first && length == 10 && text.get(length) == Some(&b' ');
        let is_likely = epoch::is_plausible(time) && !is_count;
        Some((Some(time.unsure()), length, is_likely)).filter(|_| ends_word && (is_likely || start <= 1))?
    } else {
        let stamp = stamp::time_only(text)?;
        // After other digits, it may be the end of a stamp whose date was not understood.
        let has_no_date = find_digit(before, 0) == before.len();
        (has_no_date.then(|| Time::of_day(stamp)), stamp.length, is_first)
    };
    let end = start + length;
    let is_bracketed = before.ends_with(b"[") && line.get(end) == Some(&b']');
    head.time = time;
    head.time_at = if is_bracketed { Span::new(start - 1, end + 1) } else { Span::new(start, end) };
    if head.level.is_none()
        && let Some((level, at)) = level_in_same_brackets(before)
    {
        (head.level, head.level_at) = (Some(level), at);
    }
    if head.level_at.start() > 0 && before.ends_with(b"[") && access::is_common_log_format(line, &head) {
        (head.level, head.level_at) = (None, Span::default());
    }
    let head = finish(line, head);
    // A date inside a sentence or a stack trace does not start an entry.
    let is_sure =
        is_plain_stamp && prose == 0 && line[0] != b' ' && (is_first || is_bracketed || !before.ends_with(b": "));
    let is_request = head.format == Format::Access;
    (is_sure || is_request || head.level.is_some() && prose <= 1).then_some(head)
}

/// The level in `[E stamp` or `[ERROR stamp`.
fn level_in_same_brackets(before: &[u8]) -> Option<(Level, Span)> {
    let word = word_at(before, 1).filter(|_| before.starts_with(b"[") && !before.contains(&b']'))?;
    let level = match word.text {
        [letter] => Level::from_letter(*letter),
        text => Level::from_word(text),
    };
    Some((level?, word.at))
}
