//! The prefixes of CI jobs that are more than a stamp.

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::find;
use crate::format::time::stamp;
use crate::format::{Envelope, Line, Span, logfmt};

pub const TRAITS: Traits = Traits::new("ci", Lead::StampOrWord);

/// The longest that a job's and a step's names may be together.
const LONGEST_NAMES: usize = 300;

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let envelope = if candidate.stamp.is_some() { gitlab(candidate) } else { github(candidate) };
    envelope.map(Line::Wrapped)
}

/// `stamp 01O text`, where `O` or `E` is the stream.
#[inline]
fn gitlab(candidate: &mut Candidate) -> Option<Envelope> {
    let (line, end) = (candidate.line, candidate.stamp?.length);
    let [b'Z', b' ', b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] = line[end - 1..] else { return None };
    let time = candidate.stamped_head(Format::Ci).time;
    Some(Envelope::new(Format::Ci, time, Some(Span::new(end + 1, end + 4)), Span::rest(line, end + 5)))
}

/// `gh run view --log` writes the job, the step and a stamp with seven digits, with tabs between.
fn github(candidate: &mut Candidate) -> Option<Envelope> {
    let line = candidate.line;
    let names = &line[..line.len().min(LONGEST_NAMES)];
    let job = Span::new(0, find(names, 0, b'\t'));
    let step_end = Some(find(names, job.end() + 1, b'\t')).filter(|end| *end < names.len())?;
    if logfmt::starts_with_pair(line) {
        return None;
    }
    let rest = &line[step_end + 1..];
    let rest = rest.strip_prefix("\u{feff}".as_bytes()).unwrap_or(rest);
    let stamp = stamp::parse(rest).filter(|stamp| stamp.fraction_digits == 7 && rest[stamp.length - 1] == b'Z')?;
    let inside = Span::rest(line, line.len() - rest.len() + stamp.length + 1);
    let envelope = Envelope::new(Format::Ci, candidate.clock.resolve(&stamp), Some(job), inside);
    Some(Envelope { aliases: [job, Span::default()], ..envelope })
}
