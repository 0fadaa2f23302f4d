//! RFC 3164 and RFC 5424, as sent and as rsyslog, BusyBox and journalctl write them.

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::{find, skip, skip_name};
use crate::format::header::body_start;
use crate::format::json::string_end;
use crate::format::time::{Stamp, stamp};
use crate::format::{Content, Envelope, Head, Line, Span, Time, time::Zone};
use crate::level::Level;

pub const TRAITS: Traits = Traits::new("syslog", Lead::StampOrWord);

#[inline]
pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let envelope = match candidate.stamp {
        Some(stamp) if is_daemons_stamp(line, &stamp) => read_tag(line, candidate.stamped_head(Format::Syslog))?,
        None if line[0] == b'<' => read_with_priority(candidate)?,
        _ => return None,
    };
    Some(Line::Wrapped(envelope))
}

#[inline]
fn is_daemons_stamp(line: &[u8], stamp: &Stamp) -> bool {
    let has_numeric_zone = stamp.zone != Zone::Unknown && !stamp.spaced_zone && line[stamp.length - 1].is_ascii_digit();
    has_numeric_zone || stamp.date.year.is_none() && line[0].is_ascii_alphabetic()
}

fn message(head: Head, stream: Span) -> Envelope {
    Envelope { head, content: Content::Syslog, stream: Some(stream), aliases: Default::default(), is_message: true }
}

fn read_with_priority(candidate: &mut Candidate) -> Option<Envelope> {
    let line = candidate.line;
    let close = skip(line, 1, |byte| byte.is_ascii_digit());
    let priority: u8 = str::from_utf8(&line[1..close]).ok()?.parse().ok()?;
    let is_5424 = line[close..].strip_prefix(b">")?.starts_with(b"1 ");
    let start = close + if is_5424 { 3 } else { 1 };
    let stamp = stamp::parse(&line[start..]);
    let end = start + stamp.map_or(usize::from(is_5424 && start < line.len()), |stamp| stamp.length);
    let time: Option<Time> = stamp.and_then(|stamp| candidate.clock.resolve(&stamp));
    let body = Span::rest(line, body_start(line, end));
    let head = Head { time, time_at: Span::new(0, end), ..Head::new(Format::Syslog, body) };
    let tagged = if is_5424 { Some(read_5424(line, head)) } else { read_tag(line, head) };
    let mut envelope = tagged.unwrap_or(message(head, Span::default()));
    envelope.head.level = Level::from_number(u32::from(priority % 8));
    Some(envelope)
}

/// `stamp host application pid id [data] message`
fn read_5424(line: &[u8], mut head: Head) -> Envelope {
    let next = |before: Span| Span::new(line.len().min(before.end() + 1), find(line, before.end() + 1, b' '));
    let host = next(head.time_at);
    let application = next(host);
    let process = next(application);
    if application.of(line) != b"-" {
        head.service = application;
    }
    let data = next(process).end() + 1;
    let start = match line.get(data..).unwrap_or_default() {
        [b'-'] | [b'-', b' ', ..] => data + 2,
        // Some senders leave the data out, and their message may start with a bracket.
        [b'[', ..] => data_end(line, data).map_or(data, |end| end + 1),
        _ => data,
    };
    let has_mark = line.get(start..).is_some_and(|message| message.starts_with("\u{feff}".as_bytes()));
    head.body = Span::rest(line, start + if has_mark { 3 } else { 0 });
    message(head, Span::new(host.start(), process.end()))
}

/// Where the elements such as `[id key="value"]` end.
fn data_end(line: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut has_value) = (start, false);
    loop {
        match line.get(at..)? {
            [b'"', ..] => (at, has_value) = (string_end(line, at + 1), true),
            [b']'] | [b']', b' ', ..] => return has_value.then_some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

/// `stamp host tag[pid]: message`
fn read_tag(line: &[u8], mut head: Head) -> Option<Envelope> {
    let name_after = |at: usize| {
        line.get(at).filter(|byte| **byte == b' ')?;
        let name = Span::new(at + 1, name_end(line, at + 1));
        (!name.is_empty() && Level::from_word(name.of(line)).is_none()).then_some(name)
    };
    let host = name_after(head.time_at.end())?;
    // A message sent on the local socket has no host.
    let mut tag = name_after(host.end()).or(Some(host).filter(|_| line[0] == b'<'))?;
    // BusyBox writes the priority before the tag, as `daemon.err`.
    if let Some(real_tag) = name_after(tag.end()) {
        let mut priority = tag.of(line).splitn(2, |byte| *byte == b'.');
        head.level = Some(Level::from_word(priority.nth(1)?)?);
        tag = real_tag;
    }
    let mut end = tag.end();
    if line.get(end) == Some(&b'[') {
        end = skip(line, end + 1, |byte| byte.is_ascii_digit()) + 1;
    }
    let start = match line.get(end..)? {
        [b':', b' ', ..] => end + 2,
        [b':', ..] => end + 1,
        _ => return None,
    };
    (head.service, head.body) = (tag, Span::rest(line, start));
    let writer = if head.level.is_some() { tag } else { host };
    Some(message(head, Span::new(writer.start(), end)))
}

#[inline(always)]
fn name_end(line: &[u8], start: usize) -> usize {
    let mut end = skip_name(line, start, b'-');
    while matches!(line.get(end), Some(b'/' | b'@' | b'(' | b')')) {
        end = skip_name(line, end + 1, b'-');
    }
    end
}
