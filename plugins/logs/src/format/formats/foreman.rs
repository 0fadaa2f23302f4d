//! The output of foreman, honcho and `heroku local`: `10:00:01 web.1  | text`

use super::{Candidate, Format, Lead, Traits, compose};
use crate::format::time::stamp;
use crate::format::{Envelope, Line, Span, Time};

pub const TRAITS: Traits = Traits::new("prefixed", Lead::Word);

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let stamp = stamp::time_only(line).filter(|stamp| line.get(stamp.length) == Some(&b' '))?;
    let (name, inside) = compose::name_and_bar(line, stamp.length + 1)?;
    let digits = name.of(line).iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let process = match name.of(line) {
        b"system" => name,
        _ if digits > 0 && line[name.end() - digits - 1] == b'.' => Span::new(name.start(), name.end() - digits - 1),
        _ => return None,
    };
    let envelope = Envelope::new(Format::Foreman, Some(Time::of_day(stamp)), Some(name), inside);
    Some(Line::Wrapped(Envelope { aliases: [process, Span::default()], ..envelope }))
}
