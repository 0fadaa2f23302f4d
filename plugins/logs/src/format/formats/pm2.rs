//! The output of `pm2 logs`: `0|api      | text`

use super::{Candidate, Format, Lead, Traits, compose};
use crate::bytes::skip;
use crate::format::{Envelope, Line, Span};

pub const TRAITS: Traits = Traits::new("prefixed", Lead::Word);

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let bar = skip(line, 0, |byte| byte.is_ascii_digit());
    if !(1..=4).contains(&bar) || line.get(bar) != Some(&b'|') {
        return None;
    }
    let (name, inside) = compose::name_and_bar(line, bar + 1)?;
    let mut envelope = Envelope::new(Format::Pm2, None, Some(Span::new(0, name.end())), inside);
    envelope.head.service = name;
    Some(Line::Wrapped(envelope))
}
