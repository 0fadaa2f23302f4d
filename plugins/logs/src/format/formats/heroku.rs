//! The output of `heroku logs`: `stamp app[web.1]: text`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::{find, skip};
use crate::format::{Envelope, Head, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits::new("heroku", Lead::Stamp);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let stamp = candidate.stamp.filter(|stamp| line[..stamp.length].ends_with(b"+00:00"))?;
    let start = stamp.length + 1;
    let open = skip(line, start, |byte| byte.is_ascii_lowercase() || byte == b'-');
    let close = skip(line, open + 1, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_'));
    let source = Span::new(start, open);
    let is_heroku = line.get(stamp.length) == Some(&b' ')
        && line.get(open) == Some(&b'[')
        && matches!(line.get(close..)?, [b']', b':'] | [b']', b':', b' ', ..])
        && !source.is_empty()
        && Level::from_word(source.of(line)).is_none();
    if !is_heroku {
        return None;
    }
    let process = Span::new(open + 1, find(&line[..close], open, b'.'));
    let head = Head { body: Span::rest(line, close + 3), ..candidate.stamped_head(Format::Heroku) };
    let envelope = Envelope::new(Format::Heroku, None, Some(Span::new(start, close)), head.body);
    Some(Line::Wrapped(Envelope { head, aliases: [source, process], is_message: true, ..envelope }))
}
