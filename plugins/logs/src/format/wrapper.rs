//! What Docker, Kubernetes and Compose put round a program's lines.

use super::header::find_label;
use super::json::{self, Kind};
use super::stamp::{self, Stamp};
use super::{Clock, Span, Time, logfmt};
use crate::bytes::{find, skip};
use crate::level::Level;

#[derive(Clone, Copy, PartialEq)]
pub enum Wrapper {
    Docker,
    Cri,
    Prefix,
    Timestamps,
}

impl Wrapper {
    pub const NAMES: [&str; 4] = ["docker", "cri", "prefixed", "timestamped"];

    /// This wrapper's place in a set of formats.
    pub fn bit(self) -> u32 {
        1 << (7 + self as u32)
    }
}

pub struct Wrapped {
    pub wrapper: Wrapper,
    /// The stream or prefix. A line continues the last entry of the same lane.
    pub lane: Span,
    pub service: Span,
    pub time: Option<Time>,
    /// With Docker, this is a JSON string's content, and a whole line ends in an escaped line feed.
    pub content: Span,
    /// Whether the line goes on in the lane's next record.
    pub is_partial: bool,
}

impl Wrapped {
    fn new(wrapper: Wrapper, lane: Span, time: Option<Time>, content: Span) -> Self {
        Self { wrapper, lane, service: Span::default(), time, content, is_partial: false }
    }
}

/// `{"log":"text\n","stream":"stdout","time":"..."}`
pub fn read_docker(line: &[u8], clock: &mut Clock) -> Option<Wrapped> {
    let (mut content, mut lane, mut time) = (None, None, None);
    for member in json::members(line, 0).filter(|member| member.kind == Kind::Quoted) {
        match member.key.of(line) {
            b"log" => content = Some(member.value),
            b"stream" => lane = Some(member.value),
            b"time" => time = clock.read_field(member.value.of(line)),
            _ => {}
        }
    }
    Some(Wrapped::new(Wrapper::Docker, lane?, time, content?))
}

/// CRI's `stamp stdout F text`, and the `stamp text` of `--timestamps`.
#[inline]
pub fn read_stamped(line: &[u8], stamp: &Stamp, time: Option<Time>) -> Option<Wrapped> {
    let start = stamp.length + 1;
    stamp.offset.filter(|_| line.get(10) == Some(&b'T') && !stamp.spaced_zone)?;
    let rest = match &line[stamp.length..] {
        [] if stamp.fraction_digits == 9 => &[],
        [b' ', rest @ ..] => rest,
        _ => return None,
    };
    if let [b's', b't', b'd', _, _, _, b' ', tag @ (b'F' | b'P'), after @ ..] = rest
        && matches!(after, [] | [b' ', ..])
    {
        let content = Span::new(line.len().min(start + 9), line.len());
        let wrapped = Wrapped::new(Wrapper::Cri, Span::new(start, start + 6), time, content);
        return Some(Wrapped { is_partial: *tag == b'P', ..wrapped });
    }
    // Docker and kubectl write nine digits. So do a few loggers, whose stamp a level follows.
    let is_foreign = |rest: &[u8]| {
        rest.starts_with(b"\t")
            || rest.starts_with(b"  ") && rest.get(2..).is_some_and(|rest| find_label(rest, 0, true).is_none())
            || logfmt::starts_with_pair(rest)
            || stamp::parse(rest).is_some()
            || find_label(rest, 0, false).is_none()
    };
    let is_wrapper = rest.starts_with(b"{\"") || stamp.fraction_digits == 9 && is_foreign(rest);
    is_wrapper
        .then(|| Wrapped::new(Wrapper::Timestamps, Span::default(), time, Span::new(line.len().min(start), line.len())))
}

/// Compose's `web-1  | text` and kubectl's `[pod/NAME/CONTAINER] text`.
pub fn read_prefix(line: &[u8]) -> Option<Wrapped> {
    let (lane, service, end) = if line.starts_with(b"[pod/") { kubectl_prefix(line)? } else { compose_prefix(line)? };
    let content = match line[end..] {
        [] => Span::new(end, end),
        [b' ', ..] => Span::new(end + 1, line.len()),
        _ => return None,
    };
    Some(Wrapped { service, ..Wrapped::new(Wrapper::Prefix, lane, None, content) })
}

fn kubectl_prefix(line: &[u8]) -> Option<(Span, Span, usize)> {
    let close = Some(find(line, 0, b']')).filter(|close| *close < line.len())?;
    Some((Span::new(1, close), Span::new(memchr::memrchr(b'/', &line[..close])? + 1, close), close + 1))
}

fn compose_prefix(line: &[u8]) -> Option<(Span, Span, usize)> {
    let end = find(line, 0, b' ');
    let bar = skip(line, end, |byte| byte == b' ');
    let name = &line[..end];
    if line.get(bar) != Some(&b'|')
        || !name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
        || !name.iter().any(u8::is_ascii_alphabetic)
        || Level::from_word(name).is_some()
    {
        return None;
    }
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let service = match &name[..end - digits] {
        [service @ .., b'-' | b'_'] if digits > 0 => service.len(),
        // A container with a name of its own has no number, but Compose pads every name.
        _ if bar - end >= 2 => end,
        _ => return None,
    };
    Some((Span::new(0, end), Span::new(0, service), bar + 1))
}
