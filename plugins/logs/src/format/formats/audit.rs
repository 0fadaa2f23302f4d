//! Linux's audit log: `type=USER_LOGIN msg=audit(1741773601.123:45): ...`

use super::{Candidate, Format, Lead, Traits};
use crate::format::time::epoch;
use crate::format::{Head, Line, Span};

pub const TRAITS: Traits = Traits::new("audit", Lead::Word);

const MARK: &[u8] = b" msg=audit(";

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = Some(candidate.line).filter(|line| line.starts_with(b"type=") || line.starts_with(b"node="))?;
    let stamp = &line[memchr::memmem::find(line, MARK)? + MARK.len()..];
    // `ausearch -i` spells the time out.
    let time = epoch::parse(stamp).map(|(time, _)| time).or_else(|| candidate.clock.read_field(stamp))?;
    Some(Line::Head(Head { time: Some(time), ..Head::new(Format::Audit, Span::rest(line, 0)) }))
}
