//! The general reader of "timestamp, level, rest", in whatever order and brackets they come.

use super::header::{Label, Word, body_start, find_label, word_at};
use super::stamp::{self, Stamp};
use super::{Clock, Depth, Format, Head, Line, Span, clock, syslog, wrapper};
use crate::bytes::{find, skip};
use crate::level::Level;

/// How many words may stand before the stamp.
const MOST_LEADING_WORDS: usize = 5;

#[inline]
pub fn read(line: &[u8], clock: &mut Clock, depth: Depth) -> Line {
    let Some(stamp) = stamp::parse(line) else { return read_led_by_words(line, clock) };
    let mut head = Head::new(Format::Text, Span::default());
    (head.time, head.time_at) = (clock.resolve(&stamp), Span::new(0, stamp.length));
    if let Some(wrapped) = wrapper::read_stamped(line, &stamp, head.time) {
        return Line::Wrapped(wrapped);
    }
    if let Some(head) = syslog::read_after_stamp(line, &stamp, head) {
        return Line::Head(head);
    }
    if depth == Depth::Time && !stamp.spaced_zone {
        return Line::Head(head);
    }
    read_after_stamp(line, &stamp, head)
}

#[inline]
fn read_after_stamp(line: &[u8], stamp: &Stamp, head: Head) -> Line {
    let (head, is_sequel) = finish(line, head);
    if is_sequel && stamp.spaced_zone { Line::Sequel(head) } else { Line::Head(head) }
}

/// Finds the level and the body of a line whose stamp is known, and whether it has a sequel's label.
#[inline(always)]
pub fn finish(line: &[u8], mut head: Head) -> (Head, bool) {
    let mut end = head.time_at.range().end.max(head.level_at.range().end);
    // Go's log package has dates with slashes, and no levels.
    let label = if head.level.is_some() { None } else { find_label(line, end, line.get(4) == Some(&b'/')) };
    if let Some(Label::Level(level, at)) = label {
        (head.level, head.level_at, end) = (Some(level), at, at.range().end);
    }
    head.body = Span::new(body_start(line, end), line.len());
    (head, matches!(label, Some(Label::Sequel)))
}

/// With no stamp, only a level that leads the line and is more than a letter marks an entry.
pub fn read_unstamped(line: &[u8]) -> Line {
    let start = skip(line, 0, |byte| byte.is_ascii_whitespace());
    let leads = |word: &Word| word.at.range().start == start && word.at.range().len() > 2;
    let Some((level, level_at)) =
        word_at(line, start).filter(leads).and_then(|word| Some((word.marked_level()?, word.at)))
    else {
        return Line::Other;
    };
    let body = Span::new(body_start(line, level_at.range().end), line.len());
    Line::Head(Head { level: Some(level), level_at, ..Head::new(Format::Text, body) })
}

fn read_led_by_words(line: &[u8], clock: &mut Clock) -> Line {
    if let Some(wrapped) = wrapper::read_prefix(line).filter(|_| line[0].is_ascii_digit()) {
        return Line::Wrapped(wrapped);
    }
    if let Some(head) = read_redis_signal(line) {
        return Line::Head(head);
    }
    let mut head = Head::new(Format::Text, Span::default());
    let (mut at, mut prose) = (0, 0);
    for index in 0..=MOST_LEADING_WORDS {
        let Some(word) = word_at(line, at) else { break };
        let start = word.at.range().start;
        // grep puts a file's name and a colon before the line.
        let after_colon = word.text.iter().position(|byte| *byte == b':').filter(|_| !word.is_bracketed);
        let starts = [Some(start + usize::from(word.is_bracketed)), after_colon.map(|colon| start + colon + 1)];
        for start in starts.into_iter().flatten() {
            if let Some(line) = read_stamp_at(line, start, head, prose, clock) {
                return line;
            }
        }
        match word.marked_level() {
            Some(level) if head.level.is_none() && (index == 0 || prose == 0) => {
                (head.level, head.level_at) = (Some(level), word.at)
            }
            _ => prose += usize::from(word.is_prose()),
        }
        at = word.at.range().end;
        if prose > 2 {
            break;
        }
    }
    read_unstamped(line)
}

/// Reads a line whose stamp is at `start`, after `prose` ordinary words and perhaps a level.
fn read_stamp_at(line: &[u8], start: usize, mut head: Head, prose: usize, clock: &mut Clock) -> Option<Line> {
    let text = &line[start..];
    let (stamp, time, length) = match stamp::parse(text) {
        Some(stamp) => (Some(stamp), clock.resolve(&stamp), stamp.length),
        None => match clock::epoch(text).filter(|_| start <= 1) {
            Some((time, length)) => (None, Some(time), length),
            None => (None, None, stamp::time_only(text)?),
        },
    };
    let end = start + length;
    let is_bracketed = start > 0 && line[start - 1] == b'[' && line.get(end) == Some(&b']');
    (head.time, head.time_at) =
        (time, if is_bracketed { Span::new(start - 1, end + 1) } else { Span::new(start, end) });
    if let Some(head) = stamp.and_then(|_| read_access(line, head).or_else(|| read_redis(line, head))) {
        return Some(Line::Head(head));
    }
    let read = read_after_stamp(line, &stamp.unwrap_or_default(), head);
    let has_level = !matches!(read, Line::Head(Head { level: None, .. }));
    // A date inside a sentence or a stack trace does not start an entry.
    let is_sure = stamp.is_some()
        && prose == 0
        && line[0] != b' '
        && (start <= 1 || is_bracketed || !line[..start].ends_with(b": "));
    (is_sure || has_level && prose <= 1).then_some(read)
}

/// `client - user [stamp] "request" status ...`
fn read_access(line: &[u8], mut head: Head) -> Option<Head> {
    let request = head.time_at.range().end + 1;
    line.get(request - 1..)?.strip_prefix(b" \"")?;
    let status = super::json::string_end(line, request + 1) + 2;
    let end = find(line, status, b' ');
    head.level = Some(Level::from_http_status(line.get(status..end)?)?);
    (head.format, head.body, head.level_at) = (Format::Access, Span::new(request, end), Span::default());
    Some(head)
}

/// `pid:role stamp mark message`
fn read_redis(line: &[u8], mut head: Head) -> Option<Head> {
    let end = head.time_at.range().end;
    let [b'0'..=b'9', .., b':', b'M' | b'S' | b'C' | b'X', b' '] = line[..head.time_at.range().start] else {
        return None;
    };
    head.level = Some(match line.get(end..end + 2)? {
        b" ." | b" -" => Level::Debug,
        b" *" => Level::Info,
        b" #" => Level::Warn,
        _ => return None,
    });
    (head.level_at, head.body) = (Span::new(end + 1, end + 2), Span::new(line.len().min(end + 3), line.len()));
    Some(head)
}

/// `pid:signal-handler (epoch) message`, which has no mark.
fn read_redis_signal(line: &[u8]) -> Option<Head> {
    let rest = line[skip(line, 0, |byte| byte.is_ascii_digit())..].strip_prefix(b":signal-handler (")?;
    let (start, (time, length)) = (line.len() - rest.len(), clock::epoch(rest)?);
    let head = Head::new(Format::Text, Span::new(body_start(line, start + length), line.len()));
    Some(Head { time: Some(time), time_at: Span::new(start - 1, start + length), ..head })
}

/// glog and klog: `E0312 10:00:02.000003 1 sync.go:120] message`
pub fn read_klog(line: &[u8], clock: &mut Clock) -> Option<Head> {
    let [letter @ (b'I' | b'W' | b'E' | b'F'), rest @ ..] = line else { return None };
    rest.first().filter(|byte| byte.is_ascii_digit())?;
    let stamp = stamp::month_and_day(rest).or_else(|| stamp::parse(rest))?;
    let end = 1 + stamp.length;
    let source_end = find(line, end, b']');
    let body = if source_end < line.len() { source_end + 1 } else { end };
    let head = Head::new(Format::Text, Span::new(skip(line, body, |byte| byte == b' '), line.len()));
    Some(Head { time: clock.resolve(&stamp), level: Level::from_letter(*letter), time_at: Span::new(0, end), ..head })
}
