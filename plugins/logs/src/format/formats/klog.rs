//! glog and klog: `E0312 10:00:02.000003 1 sync.go:120] message`
//!
//! Chromium puts the same parts in brackets: `[41:42:0312/100002.000003:ERROR:sync.cc(120)] message`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::{find, skip};
use crate::format::header::word_at;
use crate::format::time::{Stamp, stamp};
use crate::format::{Head, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits { is_open_ended: true, ..Traits::new("klog", Lead::Word) };

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let (stamp, end, level) = match line {
        [letter @ (b'I' | b'W' | b'E' | b'F'), b'0'..=b'9', ..] => {
            let stamp = stamp::month_and_day(&line[1..]).or_else(|| stamp::parse(&line[1..]))?;
            (stamp, 1 + stamp.length, Level::from_letter(*letter)?)
        }
        [b'[', b'0'..=b'9', ..] => chromium(line)?,
        _ => return None,
    };
    let source_end = find(line, end, b']');
    let body = if source_end < line.len() { source_end + 1 } else { end };
    let head = Head::new(Format::Klog, Span::rest(line, skip(line, body, |byte| byte == b' ')));
    let time = candidate.clock.resolve(&stamp);
    Some(Line::Head(Head { time, level: Some(level), time_at: Span::new(0, end), ..head }))
}

fn chromium(line: &[u8]) -> Option<(Stamp, usize, Level)> {
    let slash = skip(line, 1, |byte| byte.is_ascii_digit() || byte == b':');
    let start = slash.checked_sub(4).filter(|_| line.get(slash) == Some(&b'/'))?;
    let stamp = stamp::month_and_day(&line[start..])?;
    let word = word_at(line, start + stamp.length)?;
    Some((stamp, word.at.end(), word.marked_level()?))
}
