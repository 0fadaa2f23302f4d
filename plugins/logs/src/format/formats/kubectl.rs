//! The output of `kubectl logs --prefix`: `[pod/NAME/CONTAINER] text`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::find;
use crate::format::{Envelope, Line, Span};

pub const TRAITS: Traits = Traits::new("prefixed", Lead::Word);

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = Some(candidate.line).filter(|line| line.starts_with(b"[pod/"))?;
    let close = find(line, 0, b']');
    if !matches!(line[close..], [b']'] | [b']', b' ', ..]) {
        return None;
    }
    let mut envelope = Envelope::new(Format::Kubectl, None, Some(Span::new(1, close)), Span::rest(line, close + 2));
    envelope.head.service = Span::new(memchr::memrchr(b'/', &line[..close])? + 1, close);
    Some(Line::Wrapped(envelope))
}
