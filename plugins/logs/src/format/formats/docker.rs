//! Docker's json-file driver: `{"log":"text\n","stream":"stdout","time":"..."}`

use super::{Candidate, Format, Lead, Traits};
use crate::format::json::{self, Kind};
use crate::format::{Content, Envelope, Line, Span, Time};

pub const TRAITS: Traits = Traits::new("docker", Lead::Brace);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    if let Some([inside, stream, time]) = parts_as_docker_writes(line) {
        return Some(wrapped(candidate.clock.read_field(time.of(line)), stream, inside));
    }
    if !matches!(json::first_key(line), b"log" | b"stream") {
        return None;
    }
    let (mut inside, mut stream, mut time) = (None, None, None);
    for member in json::members(line, 0).filter(|member| member.kind == Kind::Quoted) {
        match member.key.of(line) {
            b"log" => inside = Some(member.value),
            b"stream" => stream = Some(member.value),
            b"time" => time = candidate.clock.read_field(member.value.of(line)),
            _ => {}
        }
    }
    Some(wrapped(time, stream?, inside?))
}

#[inline(always)]
fn wrapped(time: Option<Time>, stream: Span, inside: Span) -> Line {
    Line::Wrapped(Envelope {
        content: Content::JsonFragment,
        ..Envelope::new(Format::Docker, time, Some(stream), inside)
    })
}

/// The three values of a line that has nothing else, in the usual order.
#[inline(always)]
fn parts_as_docker_writes(line: &[u8]) -> Option<[Span; 3]> {
    const START: &[u8; 8] = br#"{"log":""#;
    line.first_chunk().filter(|start| *start == START)?;
    let end = json::long_string_end(line, START.len());
    let middle: &[u8; 28] = line.get(end..)?.first_chunk()?;
    if middle != br#"","stream":"stdout","time":""# && middle != br#"","stream":"stderr","time":""# {
        return None;
    }
    let time = Span::new(end + 28, json::string_end(line, end + 28));
    matches!(line[time.end()..], [b'"', b'}']).then_some([
        Span::new(START.len(), end),
        Span::new(end + 12, end + 18),
        time,
    ])
}
