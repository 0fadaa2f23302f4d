//! A line of `key=value` pairs.

use super::{Candidate, Format, Lead, Syntax, Traits};
use crate::format::json::Member;
use crate::format::record::Record;
use crate::format::{Clock, Depth, Head, Line, Span, keys, logfmt};

pub const TRAITS: Traits = Traits { syntax: Syntax::Logfmt, ..Traits::new("logfmt", Lead::Word) };

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = Some(candidate.line).filter(|line| logfmt::starts_with_pair(line))?;
    let record = Record::new(line, Head::new(Format::Logfmt, Span::default()), candidate.nesting);
    let head = record.read(|| logfmt::pairs(line), candidate.clock, candidate.depth);
    (head.time.is_some() || head.level.is_some()).then_some(Line::Head(head))
}

/// Reads the rest of a line whose time is known.
pub fn finish(line: &[u8], head: Head, clock: &mut Clock) -> Head {
    Record::new(line, head, 0).read(|| logfmt::pairs(line), clock, Depth::Everything)
}

/// Whether the line's format and time were settled by the end of its time's value.
pub fn ends_at_time(line: &[u8], head: &Head) -> bool {
    let may_be_audit = line.starts_with(b"type=") || line.starts_with(b"node=");
    let is_time = |pair: &Member| keys::role(pair.key.of(line)) == keys::Role::Time;
    !may_be_audit && logfmt::pairs(line).take(3).find(is_time).is_some_and(|pair| pair.value == head.time_at)
}
