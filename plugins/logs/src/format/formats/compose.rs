//! The output of `docker compose logs`: `web-1  | text`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::{skip, skip_name};
use crate::format::{Envelope, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits::new("prefixed", Lead::Word);

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    read_prefix(candidate.line).map(Line::Wrapped)
}

#[inline(always)]
pub fn read_prefix(line: &[u8]) -> Option<Envelope> {
    let (name, inside) = name_and_bar(line, 0)?;
    let digits = name.of(line).iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let service = match &line[..name.end() - digits] {
        [service @ .., b'-' | b'_'] if digits > 0 => Span::new(0, service.len()),
        // A container with a name of its own has no number, but Compose pads every name.
        _ if line[name.end()..].starts_with(b"  ") => name,
        _ => return None,
    };
    let mut envelope = Envelope::new(Format::Compose, None, Some(name), inside);
    envelope.head.service = service;
    Some(envelope)
}

/// The name at `start` and the text after its bar, as process managers write them: `name  | text`.
#[inline(always)]
pub fn name_and_bar(line: &[u8], start: usize) -> Option<(Span, Span)> {
    let end = skip_name(line, start, b'-');
    let bar = skip(line, end, |byte| byte == b' ');
    let name = line.get(start..end)?;
    let is_prefix = bar > end
        && matches!(line[bar..], [b'|'] | [b'|', b' ', ..])
        && name.iter().any(u8::is_ascii_alphabetic)
        && Level::from_word(name).is_none();
    is_prefix.then(|| (Span::new(start, end), Span::rest(line, bar + 2)))
}
