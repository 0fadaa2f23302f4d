//! Docker's json-file driver: `{"log":"text\n","stream":"stdout","time":"..."}`

use super::{Candidate, Format, Lead, Traits};
use crate::format::json::{self, Kind};
use crate::format::{Content, Envelope, Line};

pub const TRAITS: Traits = Traits::new("docker", Lead::Brace);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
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
    let envelope = Envelope::new(Format::Docker, time, Some(stream?), inside?);
    Some(Line::Wrapped(Envelope { content: Content::JsonFragment, ..envelope }))
}
