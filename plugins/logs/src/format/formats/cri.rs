//! What containerd and CRI-O write for Kubernetes: `stamp stdout F text`

use super::{Candidate, Format, Lead, Traits};
use crate::format::{Content, Envelope, Line, Span};

pub const TRAITS: Traits = Traits::new("cri", Lead::Stamp);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let (line, end) = (candidate.line, candidate.stamp?.length);
    let [b' ', b's', b't', b'd', _, _, _, b' ', tag @ (b'F' | b'P'), after @ ..] = &line[end..] else { return None };
    if !matches!(after, [] | [b' ', ..]) {
        return None;
    }
    let time = candidate.stamped_head(Format::Cri).time;
    let envelope = Envelope::new(Format::Cri, time, Some(Span::new(end + 1, end + 7)), Span::rest(line, end + 10));
    Some(Line::Wrapped(Envelope { content: if *tag == b'P' { Content::Partial } else { Content::Plain }, ..envelope }))
}
