//! Redis and Valkey: `pid:role stamp mark message`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::skip;
use crate::format::header::body_start;
use crate::format::time::{epoch, stamp};
use crate::format::{Head, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits { is_open_ended: true, ..Traits::new("redis", Lead::Word) };

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let colon = Some(skip(line, 0, |byte| byte.is_ascii_digit())).filter(|colon| *colon > 0)?;
    let [b':', b'M' | b'S' | b'C' | b'X', b' ', rest @ ..] = &line[colon..] else { return read_signal(line, colon) };
    let stamp = stamp::parse(rest)?;
    let end = colon + 3 + stamp.length;
    let mut head = Head::new(Format::Redis, Span::rest(line, end + 3));
    head.level = Some(match line.get(end..end + 2)? {
        b" ." | b" -" => Level::Debug,
        b" *" => Level::Info,
        b" #" => Level::Warn,
        _ => return None,
    });
    head.level_at = Span::new(end + 1, end + 2);
    (head.time, head.time_at) = (candidate.clock.resolve(&stamp), Span::new(colon + 3, end));
    Some(Line::Head(head))
}

/// `pid:signal-handler (epoch) message`, which has no mark.
fn read_signal(line: &[u8], colon: usize) -> Option<Line> {
    let rest = line[colon..].strip_prefix(b":signal-handler (")?;
    let start = line.len() - rest.len();
    let (time, length) = epoch::parse(rest)?;
    let head = Head::new(Format::Redis, Span::rest(line, body_start(line, start + length)));
    Some(Line::Head(Head { time: Some(time), time_at: Span::new(start - 1, start + length), ..head }))
}
