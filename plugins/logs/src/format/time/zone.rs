//! The zone after a stamp: an offset, an abbreviation or a name.

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use super::cursor::Cursor;
use super::date::trailing_year;
use crate::bytes::skip;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Zone {
    /// None is written, or an abbreviation that several zones share.
    #[default]
    Unknown,
    /// Seconds east of UTC.
    Offset(i32),
    /// An index into the sorted names of the time zone database.
    Named(u16),
}

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut names: Vec<String> = jiff::tz::db().available().map(|name| name.as_str().to_owned()).collect();
    names.sort();
    names
});

impl Zone {
    /// The rules of a named zone.
    pub fn rules(self) -> Option<TimeZone> {
        let Self::Named(index) = self else { return None };
        TimeZone::get(NAMES.get(usize::from(index))?).ok()
    }
}

/// Reads the zone that touches a stamp's time, and gives its length.
#[inline(always)]
pub fn attached(text: &[u8]) -> Option<(Zone, usize)> {
    match text {
        [b'Z' | b'z', after @ ..] if !after.first().is_some_and(u8::is_ascii_alphabetic) => Some((Zone::Offset(0), 1)),
        [b'+' | b'-', ..] => offset(text, true, false),
        [b'U' | b'G', _, _, ..] => abbreviation(text),
        _ => None,
    }
}

/// Reads the zone that stands a space after a stamp's time, and gives its length.
#[inline(always)]
pub fn spaced(text: &[u8]) -> Option<(Zone, usize)> {
    match text {
        [b'+' | b'-', b'0'..=b'9', ..] => offset(text, false, false),
        [b'A' | b'E' | b'I' | b'P', b'a'..=b'z', ..] | [b'U', b'S', b'/', ..] => name(text),
        [b'U', b'T', b'C', ..] | [b'M', b'S', b'K', ..] | [b'W', b'I', b'B', ..] => abbreviation(text),
        [_, _, b'T', ..] | [_, _, b'S' | b'D', b'T', ..] => abbreviation(text),
        _ => None,
    }
}

fn offset(text: &[u8], is_attached: bool, follows_name: bool) -> Option<(Zone, usize)> {
    let mut cursor = Cursor { text, at: 1 };
    let hours = cursor.digits(if follows_name { 1 } else { 2 }, 2)?;
    let minutes = cursor.attempt(|cursor| {
        cursor.eat(b":");
        cursor.digits(2, 2)
    });
    let (length, rest) = (cursor.at, cursor.rest());
    if !cursor.is_at_word_end() || hours > 14 || !minutes.unwrap_or(0).is_multiple_of(15) {
        return None;
    }
    // Alone, " -12" is as likely to start the message. No message starts with " -03".
    let is_padded = text[1] == b'0' && rest.starts_with(b" ");
    let ends_stamp = matches!(rest, [] | [b']', ..] | [b' ', b'[', ..]) || trailing_year(&mut cursor).is_some();
    let seconds = (hours * 3600 + minutes.unwrap_or(0) * 60) as i32;
    let zone = Zone::Offset(if text[0] == b'-' { -seconds } else { seconds });
    (is_attached || minutes.is_some() || ends_stamp || is_padded).then_some((zone, length))
}

/// `Europe/Berlin`
fn name(text: &[u8]) -> Option<(Zone, usize)> {
    let length = skip(text, 0, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'_' | b'-' | b'+'));
    let name = Some(&text[..length]).filter(|name| name.contains(&b'/'))?;
    let index = NAMES.binary_search_by(|known| known.as_bytes().cmp(name)).ok()?;
    Some((Zone::Named(index as u16), length))
}

fn abbreviation(text: &[u8]) -> Option<(Zone, usize)> {
    let length = skip(text, 0, |byte| byte.is_ascii_alphanumeric());
    let minutes = match &text[..length] {
        b"UTC" | b"GMT" if matches!(text.get(3), Some(b'+' | b'-')) => {
            return offset(&text[3..], true, true).map(|(zone, length)| (zone, length + 3));
        }
        b"UTC" | b"GMT" | b"WET" => 0,
        b"CET" | b"BST" | b"MET" | b"WEST" | b"WAT" => 60,
        b"CEST" | b"MEST" | b"EET" | b"SAST" => 2 * 60,
        b"EEST" | b"MSK" | b"EAT" | b"IDT" | b"TRT" => 3 * 60,
        b"PKT" => 5 * 60,
        b"ICT" | b"WIB" => 7 * 60,
        b"HKT" | b"SGT" | b"AWST" | b"MYT" | b"PHT" => 8 * 60,
        b"JST" | b"KST" => 9 * 60,
        b"ACST" => 9 * 60 + 30,
        b"AEST" => 10 * 60,
        b"ACDT" => 10 * 60 + 30,
        b"AEDT" => 11 * 60,
        b"NZST" => 12 * 60,
        b"NZDT" => 13 * 60,
        b"NDT" => -2 * 60 - 30,
        b"ADT" | b"BRT" => -3 * 60,
        b"NST" => -3 * 60 - 30,
        b"EDT" => -4 * 60,
        b"EST" | b"CDT" => -5 * 60,
        b"MDT" => -6 * 60,
        b"MST" | b"PDT" => -7 * 60,
        b"PST" | b"AKDT" => -8 * 60,
        b"AKST" => -9 * 60,
        b"HST" => -10 * 60,
        // Each of these names several zones, so the assumed one decides.
        b"CST" | b"IST" | b"AST" => return Some((Zone::Unknown, length)),
        _ => return None,
    };
    Some((Zone::Offset(minutes * 60), length))
}
