//! Access logs: a request and its status, in either order, as servers and proxies write them.
//!
//! The text format finds the stamp of those that have one, and then asks here.

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::{find, find_either, skip};
use crate::format::json::string_end;
use crate::format::time::stamp;
use crate::format::walk::{Value, Visitor};
use crate::format::{Clock, Head, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits::new("access", Lead::Word);

/// How many words may stand before the request, and how many of them may be ordinary words.
const MOST_WORDS: usize = 24;
const MOST_PROSE: usize = 2;

struct Request {
    method: Span,
    target: Span,
    status: Span,
    /// The request, and its status if that follows.
    body: Span,
}

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = Some(candidate.line).filter(|line| line[0] != b' ')?;
    complete(line, Head::new(Format::Access, Span::default())).map(Line::Head)
}

/// `address - user [stamp] "request" status`, which most access logs are, and no other format is.
#[inline]
pub fn read_common(line: &[u8], clock: &mut Clock) -> Option<Head> {
    let address = find(line, 0, b' ');
    line[address..].strip_prefix(b" - ")?;
    let open = find(line, address + 3, b' ') + 1;
    let stamp = stamp::parse(line.get(open..)?.strip_prefix(b"[")?).filter(|stamp| stamp.date.year.is_some())?;
    let time_at = Span::new(open, open + stamp.length + 2);
    let is_address = line[..address].iter().all(|byte| byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':'));
    if !is_address || !time_at.of(line).ends_with(b"]") {
        return None;
    }
    let (body, status) = request_and_status(line, time_at.end())?;
    let (time, level) = (clock.resolve(&stamp), Level::from_http_status(status.of(line)));
    Some(Head { time, level, time_at, ..Head::new(Format::Access, body) })
}

/// Gives a head the level of the request that follows its stamp.
pub fn complete(line: &[u8], head: Head) -> Option<Head> {
    let request = find_request(line, head.time_at.end())?;
    let level = Level::from_http_status(request.status.of(line));
    Some(Head { format: Format::Access, level, body: request.body, level_at: Span::default(), ..head })
}

/// Whether a request in quotes follows the stamp. Nothing in it, or in a user's name, is a level.
#[inline]
pub fn is_common_log_format(line: &[u8], head: &Head) -> bool {
    request_and_status(line, head.time_at.end()).is_some()
}

pub fn walk(line: &[u8], head: &Head, visitor: &mut impl Visitor) {
    let Some(request) = find_request(line, head.time_at.end()) else { return };
    let target = request.target.of(line);
    let client = if visitor.wants(b"client") { client(line) } else { None };
    let mut field = |name: &[u8], value: &[u8]| {
        if !value.is_empty() {
            visitor.field(name, Value::plain(value));
        }
    };
    field(b"status", request.status.of(line));
    field(b"method", request.method.of(line));
    field(b"path", &target[..find(target, 0, b'?')]);
    field(b"client", client.unwrap_or_default());
    let Some((size, headers)) = size_and_headers(line, &request) else { return };
    if size.of(line).iter().all(u8::is_ascii_digit) {
        field(b"bytes", size.of(line));
    }
    for (name, header) in [&b"referer"[..], b"user_agent"].into_iter().zip(headers) {
        if header.of(line) != b"-" {
            field(name, header.of(line));
        }
    }
}

/// The part of the line from the request's target to the end of its headers.
pub fn sent_by_client(line: &[u8], head: &Head) -> Span {
    let Some(request) = find_request(line, head.time_at.end()) else { return Span::default() };
    let last = size_and_headers(line, &request).and_then(|(_, headers)| headers.last()).unwrap_or(request.target);
    Span::new(request.target.start(), last.end())
}

/// Only the common format is sure to have the size next, and the combined one two headers after it.
fn size_and_headers(line: &[u8], request: &Request) -> Option<(Span, impl Iterator<Item = Span>)> {
    let is_common = line.get(request.status.start().wrapping_sub(2)) == Some(&b'"');
    let size = word_after(line, request.status.end()).filter(|_| is_common)?;
    let quoted_at =
        move |at: usize| line.get(at..)?.starts_with(b" \"").then(|| Span::new(at + 2, string_end(line, at + 2)));
    let headers = std::iter::successors(quoted_at(size.end()), move |header| quoted_at(header.end() + 1));
    Some((size, headers.take(2)))
}

/// The first address in the line, without its port, or else the first word.
fn client(line: &[u8]) -> Option<&[u8]> {
    let address = |word: &[u8]| {
        let text = str::from_utf8(word).ok()?;
        let without_port = text.rsplit_once(':').map_or(text, |(host, _)| host);
        [text, without_port].into_iter().find(|text| text.parse::<std::net::IpAddr>().is_ok()).map(str::len)
    };
    let mut words = line[..find(line, 0, b'"')].split(|byte| *byte == b' ');
    words.clone().find_map(|word| Some(&word[..address(word)?])).or_else(|| words.next())
}

pub fn is_method(word: &[u8]) -> bool {
    matches!(word, b"GET" | b"POST" | b"PUT" | b"DELETE" | b"HEAD" | b"OPTIONS" | b"PATCH" | b"CONNECT" | b"PROPFIND")
}

fn word_after(line: &[u8], from: usize) -> Option<Span> {
    let start = skip(line, from, |byte| matches!(byte, b' ' | b'\t' | b'|' | b'"' | b']'));
    let end = find_either(line, start, b' ', b'\t');
    (start < end).then(|| Span::new(start, find(&line[..end], start, b'"')))
}

fn is_status(word: &[u8]) -> bool {
    matches!(word, [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'])
}

fn find_request(line: &[u8], from: usize) -> Option<Request> {
    if let Some(request) = common_log_format(line, from) {
        return Some(request);
    }
    let (mut at, mut prose, mut status) = (from, 0, None);
    for _ in 0..MOST_WORDS {
        let word = word_after(line, at)?;
        match word.of(line) {
            text if is_method(text) => return request_at(line, word, status),
            text if is_status(text) => status = status.or(Some(word)),
            // Squid writes `TCP_MISS/503`.
            [.., b'A'..=b'Z', b'/', b'0'..=b'5', b'0'..=b'9', b'0'..=b'9'] => {
                status = Some(Span::new(word.end() - 3, word.end()));
            }
            text => prose += usize::from(text.iter().all(u8::is_ascii_alphabetic)),
        }
        if prose > MOST_PROSE {
            return None;
        }
        at = word.end();
    }
    None
}

/// ` "request" status`, where the request may be any junk that a client sent. It gives both together, and the status.
#[inline]
fn request_and_status(line: &[u8], from: usize) -> Option<(Span, Span)> {
    line.get(from..)?.strip_prefix(b" \"")?;
    let close = string_end(line, from + 2);
    let status = Span::new(close + 2, find(line, close + 2, b' '));
    Level::from_http_status(status.of(line))?;
    Some((Span::new(from + 1, status.end()), status))
}

#[inline]
fn common_log_format(line: &[u8], from: usize) -> Option<Request> {
    let (body, status) = request_and_status(line, from)?;
    let close = status.start() - 2;
    let method = word_after(&line[..close], from + 2).unwrap_or_default();
    let target = word_after(&line[..close], method.end().max(from + 2)).unwrap_or_default();
    Some(Request { method, target, status, body })
}

fn request_at(line: &[u8], method: Span, status_before: Option<Span>) -> Option<Request> {
    let target = word_after(line, method.end())?;
    if !matches!(target.of(line), [b'/' | b'*', ..]) && !target.of(line).contains(&b':') {
        return None;
    }
    let is_link = |word: &Span| {
        let text = word.of(line);
        text.starts_with(b"HTTP/") || matches!(text, b"-" | b"->" | b"=>" | b"=")
    };
    let mut words = std::iter::successors(word_after(line, target.end()), |word| word_after(line, word.end()));
    let after = words.find(|word| !is_link(word));
    Some(match after.filter(|word| is_status(word.of(line)) && !line[word.end()..].starts_with(b" ms")) {
        Some(status) => Request { method, target, status, body: Span::new(method.start(), status.end()) },
        None => Request { method, target, status: status_before?, body: Span::new(method.start(), target.end()) },
    })
}
