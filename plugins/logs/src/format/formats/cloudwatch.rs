//! The output of `aws logs tail`: `stamp stream text`. Lambda and ECS end a stream's name with an id.

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::find;
use crate::format::{Envelope, Head, Line, Span};

pub const TRAITS: Traits = Traits::new("cloudwatch", Lead::Stamp);

const ID_LENGTH: usize = 32;

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let stamp = candidate.stamp.filter(|stamp| line[..stamp.length].ends_with(b"+00:00"))?;
    let stream = Span::new(stamp.length + 1, find(line, stamp.length + 1, b' '));
    let (path, id) = stream.of(line).split_last_chunk::<ID_LENGTH>()?;
    let is_stream =
        matches!(path, [b'a'..=b'z' | b'0'..=b'9', .., b'/' | b']']) && id.iter().all(u8::is_ascii_hexdigit);
    if !is_stream || line[stamp.length] != b' ' {
        return None;
    }
    let head = Head { body: Span::rest(line, stream.end() + 1), ..candidate.stamped_head(Format::CloudWatch) };
    let envelope = Envelope::new(Format::CloudWatch, None, Some(stream), head.body);
    Some(Line::Wrapped(Envelope { head, is_message: true, ..envelope }))
}
