//! PostgreSQL, with any `log_line_prefix` that starts with the time: `stamp prefix LABEL:  message`

use super::{Candidate, Format, Lead, Traits};
use crate::format::{Line, Span};
use crate::level::Level;

pub const TRAITS: Traits =
    Traits { is_open_ended: true, may_hide_entries: false, ..Traits::new("postgres", Lead::Stamp) };

const LONGEST_PREFIX: usize = 300;

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let stamp = candidate.stamp.filter(|stamp| stamp.spaced_zone)?;
    let prefix = &line[stamp.length..line.len().min(stamp.length + LONGEST_PREFIX)];
    let colon = stamp.length + memchr::memmem::find(prefix, b":  ")?;
    let letters = line[..colon].iter().rev().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'1'..=b'5')).count();
    let label = Span::new(colon - letters, colon);
    let mut head = candidate.stamped_head(Format::Postgres);
    head.body = Span::rest(line, colon + 3);
    head.level = match label.of(line) {
        b"DETAIL" | b"HINT" | b"STATEMENT" | b"CONTEXT" | b"QUERY" | b"LOCATION" | b"BACKTRACE" => {
            return Some(Line::Continuation(head));
        }
        b"LOG" => Some(Level::Info),
        word => Some(Level::from_word(word)?),
    };
    head.level_at = label;
    Some(Line::Head(head))
}
