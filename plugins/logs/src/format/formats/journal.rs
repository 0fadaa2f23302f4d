//! The output of `journalctl -o json`.

use super::{Candidate, Format, Lead, Syntax, Traits};
use crate::format::json::{self, Kind};
use crate::format::{Content, Envelope, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits { syntax: Syntax::Json, ..Traits::new("journal", Lead::Brace) };

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    // Its keys come in any order, but all are in upper case.
    if json::first_key(line).iter().any(u8::is_ascii_lowercase) {
        return None;
    }
    let mut envelope = Envelope::new(Format::Journal, None, Some(Span::default()), Span::default());
    let (mut is_journal, mut message) = (false, None);
    let (head, [unit, container]) = (&mut envelope.head, &mut envelope.aliases);
    for member in json::members(line, 0) {
        let (key, at) = (member.key.of(line), member.value);
        is_journal |= key.starts_with(b"_") || key == b"PRIORITY";
        match key {
            b"MESSAGE" => message = Some(member),
            b"__REALTIME_TIMESTAMP" => (head.time, head.time_at) = (candidate.clock.read_field(at.of(line)), at),
            b"PRIORITY" => (head.level, head.level_at) = (Level::from_field(at.of(line)), at),
            _ if member.kind != Kind::Quoted => {}
            b"SYSLOG_IDENTIFIER" => head.service = at,
            // systemd's own reports on a unit name it in UNIT, and a user's units run inside another.
            b"UNIT" | b"_SYSTEMD_USER_UNIT" => *unit = at,
            b"_SYSTEMD_UNIT" if unit.is_empty() => *unit = at,
            b"CONTAINER_NAME" => *container = at,
            b"_PID" => envelope.stream = Some(at),
            _ => {}
        }
    }
    let message = message.filter(|_| is_journal)?;
    head.body = message.value;
    if head.service.is_empty() {
        head.service = *unit;
    }
    let content = match message.kind {
        Kind::Quoted => Content::JsonString,
        Kind::Array => Content::ByteList,
        _ => return None,
    };
    Some(Line::Wrapped(Envelope { content, is_message: true, ..envelope }))
}
