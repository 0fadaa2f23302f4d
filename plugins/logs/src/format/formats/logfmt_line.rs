//! A line of `key=value` pairs.

use super::{Candidate, Format, Lead, Syntax, Traits};
use crate::format::record::Record;
use crate::format::{Head, Line, Span, logfmt};

pub const TRAITS: Traits = Traits { syntax: Syntax::Logfmt, ..Traits::new("logfmt", Lead::Word) };

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = Some(candidate.line).filter(|line| logfmt::starts_with_pair(line))?;
    let record = Record::new(line, Head::new(Format::Logfmt, Span::default()), candidate.nesting);
    let head = record.read(|| logfmt::pairs(line), candidate.clock, candidate.depth);
    (head.time.is_some() || head.level.is_some()).then_some(Line::Head(head))
}
