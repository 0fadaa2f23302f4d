//! The slow query log of MySQL and MariaDB. `# Time:` is left out if the second is still the same.

use super::{Candidate, Format, Lead, Traits};
use crate::format::time::stamp;
use crate::format::{Head, Line, Span};

pub const TRAITS: Traits = Traits {
    is_open_ended: true,
    may_hide_entries: false,
    expects_stamp: false,
    is_second_line: |_, _| true,
    ..Traits::new("slow-query", Lead::Word)
};

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    if line.starts_with(b"# User@Host: ") {
        return Some(Line::Head(Head::new(Format::SlowQuery, Span::rest(line, 2))));
    }
    let time = candidate.clock.resolve(&stamp::parse(line.strip_prefix(b"# Time: ")?)?);
    Some(Line::Head(Head { time, time_at: Span::rest(line, 0), ..Head::new(Format::SlowQuery, Span::default()) }))
}
