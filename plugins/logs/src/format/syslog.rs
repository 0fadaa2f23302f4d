//! RFC 3164 and RFC 5424, as sent and as rsyslog and journalctl write them.

use super::header::{body_start, word_at};
use super::stamp::{self, Stamp};
use super::{Clock, Format, Head, Span};
use crate::bytes::{find, skip};
use crate::level::Level;

pub fn read_with_priority(line: &[u8], clock: &mut Clock) -> Option<Head> {
    line.strip_prefix(b"<")?;
    let close = skip(line, 1, |byte| byte.is_ascii_digit());
    let priority: u8 = str::from_utf8(&line[1..close]).ok()?.parse().ok()?;
    let rest = line[close..].strip_prefix(b">")?;
    let is_5424 = rest.starts_with(b"1 ");
    let start = close + if is_5424 { 3 } else { 1 };
    let stamp = stamp::parse(&line[start..]);
    let end = start + stamp.map_or(usize::from(is_5424 && start < line.len()), |stamp| stamp.length);
    let mut head = Head::new(Format::Syslog, Span::new(body_start(line, end), line.len()));
    (head.time, head.time_at) = (stamp.and_then(|stamp| clock.resolve(&stamp)), Span::new(0, end));
    if is_5424 {
        let next = |after: usize| Span::new(line.len().min(after + 1), find(line, after + 1, b' '));
        let application = next(next(end).range().end);
        head.service = Some(application).filter(|name| name.of(line) != b"-").unwrap_or_default();
        let message_id = next(next(application.range().end).range().end);
        head.body = Span::new(body_start(line, message_id.range().end), line.len());
    } else {
        head = read_tag(line, head).unwrap_or(head);
    }
    Some(Head { level: Level::from_number(u32::from(priority % 8)), level_at: Span::default(), ..head })
}

/// `stamp host tag[pid]: message`, where the stamp is of a kind that syslog daemons write.
#[inline]
pub fn read_after_stamp(line: &[u8], stamp: &Stamp, head: Head) -> Option<Head> {
    let has_numeric_zone = stamp.offset.is_some() && !stamp.spaced_zone && line[stamp.length - 1].is_ascii_digit();
    if stamp.date.year.is_none() && line[0].is_ascii_alphabetic() || has_numeric_zone {
        read_tag(line, head)
    } else {
        None
    }
}

fn read_tag(line: &[u8], mut head: Head) -> Option<Head> {
    let is_name =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'/' | b'@' | b'(' | b')');
    let name_after = |at: usize| {
        let name = Span::new(at + 1, skip(line, at + 1, is_name));
        (line.get(at) == Some(&b' ') && !name.is_empty() && Level::from_word(name.of(line)).is_none()).then_some(name)
    };
    let host = name_after(head.time_at.range().end)?;
    // A message sent on the local socket has no host.
    let tag = name_after(host.range().end).or(Some(host).filter(|_| line[0] == b'<'))?;
    let mut end = tag.range().end;
    if line.get(end) == Some(&b'[') {
        end = skip(line, end + 1, |byte| byte.is_ascii_digit()) + 1;
    }
    line.get(end).filter(|byte| **byte == b':')?;
    let body = skip(line, end + 1, |byte| byte == b' ');
    (head.format, head.service, head.body) = (Format::Syslog, tag, Span::new(body, line.len()));
    // The daemon drops the priority, but many programs start their message with a level.
    head.level = word_at(line, body).filter(|word| word.text.len() > 1).and_then(|word| {
        word.marked_level().or(Level::from_word(word.text).filter(|_| line.get(word.at.range().end) == Some(&b':')))
    });
    Some(head)
}
