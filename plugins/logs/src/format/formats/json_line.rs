//! A JSON object on one line.

use super::{Candidate, Format, Lead, Syntax, Traits};
use crate::format::record::Record;
use crate::format::{Clock, Depth, Head, Line, Span, TimeAssumptions, json, keys};

pub const TRAITS: Traits = Traits { syntax: Syntax::Json, ..Traits::new("json", Lead::Brace) };

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let record = Record::new(candidate.line, Head::new(Format::Json, Span::default()), candidate.nesting);
    let head = record.read(|| json::members(candidate.line, 0), candidate.clock, candidate.depth);
    (head.time.is_some() || head.level.is_some()).then_some(Line::Head(head))
}

/// Reads the rest of a line whose time is known.
#[inline(never)]
pub fn finish(line: &[u8], head: Head, clock: &mut Clock) -> Head {
    Record::new(line, head, 0).read(|| json::members(line, 0), clock, Depth::Everything)
}

/// The head of an object that need have neither time nor level.
pub fn read_bare(line: &[u8], clock: &mut Clock) -> Option<Head> {
    let is_object = line.starts_with(b"{") && json::members(line, 0).next().is_some();
    is_object.then(|| finish(line, Head::new(Format::Json, Span::default()), clock))
}

/// Whether the line's format and time were settled by the end of its time's value.
pub fn ends_at_time(line: &[u8], head: &Head) -> bool {
    let is_sure_time =
        |member: json::Member| member.value == head.time_at && keys::role(member.key.of(line)) == keys::Role::Time;
    // Such a time was taken only for want of a better one, after all the members had been read.
    let is_fallback = head.time.is_some_and(|time| time.assumptions.has(TimeAssumptions::UNSURE));
    !is_fallback && !may_be_other_format(line) && json::members(line, 0).take(3).any(is_sure_time)
}

/// Whether its first key leaves it open to a format that stands earlier in the table.
#[inline(never)]
pub fn may_be_other_format(line: &[u8]) -> bool {
    let first_key = json::first_key(line);
    matches!(first_key, b"log" | b"stream" | b"resourceLogs") || !first_key.iter().any(u8::is_ascii_lowercase)
}
