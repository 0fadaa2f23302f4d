//! A stamp that Docker, kubectl, pm2 or a CI job puts before each line of a program's output.
//!
//! Loggers start their lines with a stamp too, so what follows it must tell which it is.

use super::{Candidate, Format, Lead, Traits};
use crate::format::header::{find_level, word_at};
use crate::format::time::{Stamp, Zone, stamp};
use crate::format::{Depth, Envelope, Line, Span, crash};

pub const TRAITS: Traits = Traits::new("timestamped", Lead::StampOrWord);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let (stamp, start) = match candidate.stamp {
        Some(stamp) => (stamp, after_bare_stamp(candidate, &stamp)?),
        None => after_bracketed_stamp(line)?,
    };
    let time = candidate.clock.resolve(&stamp);
    Some(Line::Wrapped(Envelope::new(Format::Timestamped, time, None, Span::rest(line, start))))
}

/// Where the wrapped line starts, if there is one.
#[inline]
fn after_bare_stamp(candidate: &mut Candidate, stamp: &Stamp) -> Option<usize> {
    let line = candidate.line;
    // Docker and kubectl write nine digits, and GitHub and Azure seven.
    let is_long = matches!(stamp.fraction_digits, 7 | 9) && stamp.is_rfc_3339(line);
    let is_from_pm2 = stamp.length == 19 && line[10] == b'T' && stamp.zone == Zone::Unknown;
    let (is_wrapper, gap) = match &line[stamp.length..] {
        [] => (is_long, 0),
        [b' ', b'{', b'"', ..] => (true, 1),
        [b' ', rest @ ..] => (is_long && !is_own_message(rest, candidate), 1),
        [b':'] => (true, 1),
        [b':', b' ', rest @ ..] => (is_from_pm2 || is_foreign(rest), 2),
        _ => return None,
    };
    is_wrapper.then_some(stamp.length + gap)
}

/// Jenkins writes `[stamp] text`.
fn after_bracketed_stamp(line: &[u8]) -> Option<(Stamp, usize)> {
    let text = line.strip_prefix(b"[")?;
    let stamp = stamp::iso(text).and_then(|_| stamp::parse(text)).filter(|stamp| stamp.is_rfc_3339(text))?;
    let rest = text[stamp.length..].strip_prefix(b"] ")?;
    is_foreign(rest).then_some((stamp, line.len() - rest.len()))
}

/// Whether no logger would start its own message so.
fn is_foreign(text: &[u8]) -> bool {
    let is_indented = matches!(text, [] | [b'\t', ..] | [b' ', b' ', ..]);
    is_indented && find_level(text, 0, true).is_none()
        || text.starts_with(b"{\"")
        || stamp::parse(text.strip_prefix(b"[").unwrap_or(text)).is_some()
        || crash::starts_crash(text)
        || crash::is_part_of_trace(text)
}

/// Whether this follows a logger's own stamp: it has a level, and is not a whole line by itself.
fn is_own_message(text: &[u8], candidate: &mut Candidate) -> bool {
    if text.starts_with(b"\t") || text.starts_with(b"   ") || is_foreign(text) || find_level(text, 0, false).is_none() {
        return false;
    }
    let starts_with_level = word_at(text, 0).is_some_and(|word| {
        let is_plain = word.text.len() > 1 && word.text.iter().all(u8::is_ascii_alphabetic);
        is_plain && word.marked_level().is_some() && text.get(word.at.end()) != Some(&b':')
    });
    starts_with_level || matches!(super::read(text, candidate.clock, Depth::Time, candidate.nesting + 1), Line::Other)
}
