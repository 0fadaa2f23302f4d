//! The many spellings of a date and time.

use wide::u8x16;

use super::cursor::Cursor;
use super::date::{Date, may_lead, trailing_year};
use super::fixed;
use super::zone::{self, Zone};
use crate::bytes::{bits, padded, skip, within};

/// A date and time as written, before any zone or year is assumed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub date: Date,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub nanosecond: u32,
    pub zone: Zone,
    /// Whether a space stands before the zone, as PostgreSQL writes it.
    pub spaced_zone: bool,
    pub fraction_digits: u8,
    /// How many bytes it takes.
    pub length: usize,
}

impl Stamp {
    #[inline]
    fn has_possible_time(&self) -> bool {
        self.hour <= 23 && self.minute <= 59 && self.second <= 60
    }

    /// Whether it is RFC 3339, with its zone, at the start of `line`.
    #[inline]
    pub fn is_rfc_3339(&self, line: &[u8]) -> bool {
        self.zone != Zone::Unknown && !self.spaced_zone && line.get(10) == Some(&b'T')
    }
}

/// Reads the stamp that `text` starts with.
#[inline]
pub fn parse(text: &[u8]) -> Option<Stamp> {
    let stamp = match iso(text) {
        Some(mut stamp) => {
            read_zone(text, &mut stamp);
            stamp
        }
        None if may_lead(text) => parse_other(text)?,
        None => return None,
    };
    (stamp.date.is_possible() && stamp.has_possible_time()).then_some(stamp)
}

#[inline(never)]
fn parse_other(text: &[u8]) -> Option<Stamp> {
    fixed::parse(text).or_else(|| date_then_time(text)).or_else(|| time_then_date(text))
}

/// False only if no stamp, time of day or epoch number is anywhere in `text`. It spares a line with
/// none from being tried at each word.
pub fn might_be_in(text: &[u8]) -> bool {
    // There is a bit for each of 64 bytes, so that what starts in the first 48 is seen whole.
    let mut follows_hex = 0;
    for start in (0..text.len()).step_by(48) {
        let quarters =
            [padded(text, start), padded(text, start + 16), padded(text, start + 32), padded(text, start + 48)];
        let digits = bits(quarters, |bytes| within(bytes, b'0', b'9'));
        let colons = bits(quarters, |bytes| bytes.simd_eq(u8x16::splat(b':')));
        let marks = bits(quarters, |bytes| within(bytes, b'-', b'.') | bytes.simd_eq(u8x16::splat(b'_')));
        let letters = bits(quarters, |bytes| within(bytes, b'a', b'f'));
        let pairs = digits & digits >> 1;
        let with_colon = digits & colons >> 1 & digits >> 2;
        let with_marks = pairs & marks >> 2 & pairs >> 3 & marks >> 5 & pairs >> 6;
        let in_hex = (digits | letters) << 1 | follows_hex;
        let compact = pairs & pairs >> 2 & pairs >> 4 & !in_hex;
        if with_colon | with_marks | compact != 0 {
            return true;
        }
        follows_hex = in_hex >> 48 & 1;
    }
    false
}

/// `2025-03-12T10:00:00`, which nearly every line has.
#[inline(always)]
pub fn iso(text: &[u8]) -> Option<Stamp> {
    let head: &[u8; 20] = text.first_chunk()?;
    let punctuated = head[4] == b'-' && head[7] == b'-' && head[13] == b':' && head[16] == b':';
    let digit = |at: usize| head[at].wrapping_sub(b'0');
    let pair = |at: usize| (digit(at) < 10 && digit(at + 1) < 10).then(|| digit(at) * 10 + digit(at + 1));
    if !punctuated || !matches!(head[10], b'T' | b' ') {
        return None;
    }
    let year = u16::from(pair(0)?) * 100 + u16::from(pair(2)?);
    let date = Date { year: Some(year), month: pair(5)?, day: pair(8)?, ..Date::default() };
    let mut stamp =
        Stamp { date, hour: pair(11)?, minute: pair(14)?, second: pair(17)?, length: 19, ..Stamp::default() };
    read_fraction(text, &mut stamp);
    let may_have_12_hours = matches!(
        text[stamp.length..],
        [b' ', b'A' | b'P' | b'a' | b'p', b'M' | b'm' | b'.', ..] | [b'A' | b'P', b'M', ..] | [0xc2 | 0xe2, ..]
    );
    (!may_have_12_hours).then_some(stamp)
}

#[inline(always)]
fn read_fraction(text: &[u8], stamp: &mut Stamp) {
    let mut at = stamp.length;
    let digit = |at: usize| text.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10);
    let follows = match text.get(at) {
        Some(b'.' | b',') => true,
        Some(b':') => skip(text, at + 1, |byte| byte.is_ascii_digit()) == at + 4,
        _ => false,
    };
    if !follows || digit(at + 1).is_none() {
        return;
    }
    at += 1;
    let mut value = 0;
    while let Some(digit) = digit(at) {
        if stamp.fraction_digits < 9 {
            value = value * 10 + u32::from(digit);
            stamp.fraction_digits += 1;
        }
        at += 1;
    }
    const SCALE: [u32; 10] = [0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    (stamp.nanosecond, stamp.length) = (value * SCALE[usize::from(stamp.fraction_digits)], at);
}

#[inline(always)]
fn read_zone(text: &[u8], stamp: &mut Stamp) {
    let (read, is_spaced) = match &text[stamp.length..] {
        [b' ', rest @ ..] => (zone::spaced(rest), true),
        rest => (zone::attached(rest), false),
    };
    if let Some((zone, length)) = read {
        (stamp.zone, stamp.spaced_zone) = (zone, is_spaced);
        stamp.length += length + usize::from(is_spaced);
    }
}

pub(super) fn date_then_time(text: &[u8]) -> Option<Stamp> {
    let mut cursor = Cursor { text, at: 0 };
    let date = Date::read(&mut cursor)?;
    let is_compact = text[..cursor.at].iter().all(u8::is_ascii_digit);
    let has_comma = cursor.eat(b",");
    let has_link = [" - ", " @ ", " at ", "::", " | "].iter().any(|link| cursor.word(link));
    let has_space = cursor.spaces();
    if !(cursor.eat(b"Tt_:-@|;/") || has_comma || has_link || has_space || is_compact || text[cursor.at - 1] >= 0x80) {
        return None;
    }
    cursor.spaces();
    let mut stamp = time_of_day(&mut cursor, date, is_compact)?;
    read_year(text, &mut stamp);
    read_zone(text, &mut stamp);
    if stamp.spaced_zone {
        read_year(text, &mut stamp);
    } else if date.year.is_none() {
        read_unknown_zone_and_year(text, &mut stamp);
    }
    Some(stamp)
}

/// `10:00:01 12/03/2025`
fn time_then_date(text: &[u8]) -> Option<Stamp> {
    let stamp = time_only(text)?;
    let mut cursor = Cursor { text, at: stamp.length };
    cursor.eat(b",");
    let date = cursor.eat(b" -").then(|| Date::read(&mut cursor))??;
    let is_plainly_a_date =
        cursor.is_at_word_end() && !text[stamp.length + 2..cursor.at].iter().all(u8::is_ascii_digit);
    let has_long_year = text[stamp.length..cursor.at].windows(4).any(|year| year.iter().all(u8::is_ascii_digit));
    (is_plainly_a_date && has_long_year).then_some(Stamp { date, length: cursor.at, ..stamp })
}

fn read_year(text: &[u8], stamp: &mut Stamp) {
    let mut cursor = Cursor { text, at: stamp.length };
    if stamp.date.year.is_none() {
        stamp.date.year = trailing_year(&mut cursor);
        stamp.length = cursor.at;
    }
}

/// `date` writes any zone's abbreviation before the year.
fn read_unknown_zone_and_year(text: &[u8], stamp: &mut Stamp) {
    let mut cursor = Cursor { text, at: skip(text, stamp.length + 1, |byte| byte.is_ascii_uppercase()) };
    let abbreviation = text.get(stamp.length..cursor.at).unwrap_or_default();
    if stamp.date.year.is_none()
        && matches!(abbreviation, [b' ', _, _, .., b'T'])
        && let Some(year) = trailing_year(&mut cursor)
    {
        (stamp.date.year, stamp.length) = (Some(year), cursor.at);
    }
}

/// Reads the time of day, with no date, that `text` starts with.
pub fn time_only(text: &[u8]) -> Option<Stamp> {
    let is_padded = matches!(text, [_, b':', _, b'0'..=b'9', ..] | [_, _, b':', _, b'0'..=b'9', ..]);
    let mut cursor = Cursor { text, at: 0 };
    let mut stamp = is_padded.then(|| time_of_day(&mut cursor, Date::default(), false))??;
    // Otherwise it is the start of a hardware or network address.
    let runs_on = matches!(text[stamp.length..], [b':', b'0'..=b'9' | b'a'..=b'f', ..] | [b'0'..=b'9', ..]);
    read_zone(text, &mut stamp);
    (stamp.has_possible_time() && !runs_on).then_some(stamp)
}

/// klog's `0312 10:00:00.000001`.
pub fn month_and_day(text: &[u8]) -> Option<Stamp> {
    let mut cursor = Cursor { text, at: 0 };
    let date = Date::new(None, cursor.digits(2, 2)?, cursor.digits(2, 2)?);
    let stamp = cursor.eat(b" /").then(|| time_of_day(&mut cursor, date, true))??;
    (date.is_possible() && stamp.has_possible_time()).then_some(stamp)
}

fn time_of_day(cursor: &mut Cursor, date: Date, is_compact: bool) -> Option<Stamp> {
    let leading_half = [("上午", false), ("下午", true)].into_iter().find(|(word, _)| cursor.word(word));
    cursor.eat(if leading_half.is_some() { b" " } else { b"" });
    let mut stamp = Stamp { date, ..Stamp::default() };
    let (hour, minute, second) = match cursor.digit_count() {
        6 if is_compact || date.year.is_some() => (cursor.digits(2, 2)?, cursor.digits(2, 2)?, cursor.digits(2, 2)),
        9 if is_compact => {
            let time = (cursor.digits(2, 2)?, cursor.digits(2, 2)?, cursor.digits(2, 2));
            stamp.nanosecond = cursor.digits(3, 3)? * 1_000_000;
            time
        }
        _ => separated_time(cursor, date)?,
    };
    stamp.length = cursor.at;
    read_fraction(cursor.text, &mut stamp);
    cursor.at = stamp.length;
    if is_compact && stamp.fraction_digits == 0 {
        let unpadded_milliseconds = cursor.attempt(|cursor| cursor.eat(b":").then(|| cursor.digits(1, 2))?);
        stamp.nanosecond += unpadded_milliseconds.unwrap_or(0) * 1_000_000;
    }
    let is_after_noon = match hour {
        1..=12 => leading_half.map(|(_, is_after_noon)| is_after_noon).or_else(|| cursor.attempt(half_of_day)),
        _ => None,
    };
    // With no year and no seconds, `10:30` is as likely a ratio or a length of time.
    if second.is_none() && date.year.is_none() && is_after_noon.is_none() {
        return None;
    }
    let hour = is_after_noon.map_or(hour, |is_after_noon| hour % 12 + 12 * u32::from(is_after_noon));
    (stamp.hour, stamp.minute, stamp.second) = (hour as u8, minute as u8, second.unwrap_or(0) as u8);
    Some(Stamp { length: cursor.at, ..stamp })
}

fn separated_time(cursor: &mut Cursor, date: Date) -> Option<(u32, u32, Option<u32>)> {
    let start = cursor.at;
    let hour = cursor.digits(1, 2)?;
    let separator = *cursor.rest().first().filter(|byte| b":.-_".contains(byte))?;
    cursor.at += 1;
    let is_minute_padded = cursor.digit_count() >= 2;
    let minute = cursor.digits(1, 2)?;
    let second = cursor.attempt(|cursor| cursor.eat(&[separator]).then(|| cursor.digits(1, 2))?);
    let is_time = match separator {
        b':' => second.is_some() || is_minute_padded,
        // Versions and addresses have these too, so more is asked of them.
        _ => date.year.is_some() && cursor.at - start == 8,
    };
    is_time.then_some((hour, minute, second))
}

/// Whether ` PM` follows, or ` AM`. Newer Java and Node put a narrow no-break space before it.
fn half_of_day(cursor: &mut Cursor) -> Option<bool> {
    let _has_space = [" ", "\u{202f}", "\u{a0}"].iter().any(|space| cursor.word(space));
    let is_after_noon = cursor.eat(b"Pp");
    let has_letters = (is_after_noon || cursor.eat(b"Aa")) && (cursor.eat(b"Mm") || cursor.word(".m."));
    (has_letters && cursor.is_at_word_end()).then_some(is_after_noon)
}
