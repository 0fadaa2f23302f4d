//! The many spellings of a date and time.

use crate::bytes::{find_digit, skip};

/// A date and time as written, before any zone or year is assumed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub date: Date,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub nanosecond: u32,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
    /// Whether a space stands before the zone, as PostgreSQL writes it.
    pub spaced_zone: bool,
    pub fraction_digits: u8,
    /// How many bytes it takes.
    pub length: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Date {
    pub year: Option<u16>,
    pub month: u8,
    pub day: u8,
    /// Whether the day and the month could be the other way round.
    pub ambiguous: bool,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&[u8]; 7] = [b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun"];

/// Reads the stamp that `text` starts with.
#[inline]
pub fn parse(text: &[u8]) -> Option<Stamp> {
    let mut stamp = iso(text).or_else(|| any_spelling(text))?;
    let Stamp { date, hour, minute, second, .. } = stamp;
    if !(1..=12).contains(&date.month) || !(1..=31).contains(&date.day) || hour > 23 || minute > 59 || second > 60 {
        return None;
    }
    read_zone(text, &mut stamp);
    Some(stamp)
}

/// False only if no stamp, time of day or epoch number is anywhere in `text`. It spares the lines
/// of a stack trace from being tried at each word.
pub fn might_be_in(text: &[u8]) -> bool {
    let mut start = find_digit(text, 0);
    while start < text.len() {
        let end = skip(text, start, |byte| byte.is_ascii_digit());
        if end - start >= 6 || matches!(text[end..], [b':' | b'.' | b'-' | b'e' | b'E', b'0'..=b'9' | b'+', ..]) {
            return true;
        }
        start = find_digit(text, end);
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
    let date = Date { year: Some(year), month: pair(5)?, day: pair(8)?, ambiguous: false };
    let mut stamp =
        Stamp { date, hour: pair(11)?, minute: pair(14)?, second: pair(17)?, length: 19, ..Stamp::default() };
    read_fraction(text, &mut stamp);
    if matches!(text.get(stamp.length..stamp.length + 3), Some([b' ', b'A' | b'P', b'M'])) {
        return None;
    }
    Some(stamp)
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
    let rest = &text[stamp.length..];
    let (offset, length) = match rest {
        [b'Z' | b'z', after @ ..] if !after.first().is_some_and(u8::is_ascii_alphabetic) => (Some(0), 1),
        [b'+' | b'-', ..] => numeric_zone(rest, true).map_or((None, 0), |(offset, length)| (Some(offset), length)),
        [b' ', zone @ ..] => {
            let Some((offset, length)) = spaced_zone(zone) else { return };
            stamp.spaced_zone = true;
            (offset, length + 1)
        }
        _ => return,
    };
    stamp.offset = offset;
    stamp.length += length;
}

fn numeric_zone(text: &[u8], attached: bool) -> Option<(i32, usize)> {
    let mut reader = Reader { text, at: 1 };
    let hours = reader.digits(2, 2)?;
    let before = reader.at;
    reader.eat(b":");
    let minutes = reader.digits(2, 2);
    if minutes.is_none() {
        reader.at = before;
    }
    let rest = &text[reader.at..];
    let ends = !rest.first().is_some_and(u8::is_ascii_alphanumeric);
    // Alone, " -05" is as likely to start the message.
    let certain = attached || minutes.is_some() || rest.is_empty() || rest.starts_with(b" [");
    let seconds = (hours * 3600 + minutes.unwrap_or(0) * 60) as i32;
    let valid = ends && certain && hours <= 14 && minutes.unwrap_or(0).is_multiple_of(15);
    valid.then_some((if text[0] == b'-' { -seconds } else { seconds }, reader.at))
}

#[inline(always)]
fn spaced_zone(text: &[u8]) -> Option<(Option<i32>, usize)> {
    match text {
        [b'+' | b'-', b'0'..=b'9', ..] => numeric_zone(text, false).map(|(offset, length)| (Some(offset), length)),
        [b'U', b'T', b'C', ..] | [b'M', b'S', b'K', ..] | [_, _, b'T', ..] | [_, _, b'S' | b'D', b'T', ..] => {
            named_zone(text)
        }
        _ => None,
    }
}

fn named_zone(text: &[u8]) -> Option<(Option<i32>, usize)> {
    let length = skip(text, 0, |byte| byte.is_ascii_alphanumeric());
    let hours = match &text[..length] {
        b"UTC" | b"GMT" if matches!(text.get(3), Some(b'+' | b'-')) => {
            return numeric_zone(&text[3..], true).map(|(offset, length)| (Some(offset), length + 3));
        }
        b"UTC" | b"GMT" | b"WET" => 0,
        b"CET" | b"BST" => 1,
        b"CEST" | b"EET" | b"SAST" => 2,
        b"EEST" | b"MSK" => 3,
        b"HKT" | b"SGT" | b"AWST" => 8,
        b"JST" | b"KST" => 9,
        b"AEST" => 10,
        b"AEDT" => 11,
        b"NZST" => 12,
        b"NZDT" => 13,
        b"EDT" => -4,
        b"EST" | b"CDT" => -5,
        b"MDT" => -6,
        b"MST" | b"PDT" => -7,
        b"PST" => -8,
        // Each of these names several zones, so the assumed one decides.
        b"CST" | b"IST" | b"AST" => return Some((None, length)),
        _ => return None,
    };
    Some((Some(hours * 3600), length))
}

fn any_spelling(text: &[u8]) -> Option<Stamp> {
    let mut reader = Reader { text, at: 0 };
    if WEEKDAYS.contains(&text.get(..3)?) {
        reader.at = skip(text, 3, |byte| byte.is_ascii_lowercase());
        reader.eat(b",");
        reader.spaces();
    }
    let date =
        if text.get(reader.at)?.is_ascii_digit() { reader.date_from_digits()? } else { reader.date_from_name()? };
    let compact = text[..reader.at].iter().all(u8::is_ascii_digit);
    reader.eat(b",");
    if !(reader.spaces() | reader.eat(b"Tt_:-") | compact) {
        return None;
    }
    reader.spaces();
    let mut stamp = reader.time_of_day(date, compact)?;
    if date.year.is_none() {
        // ctime puts the year last: `Wed Mar 12 10:00:00 2025`.
        reader.at = stamp.length;
        let year = reader.eat(b" ").then(|| reader.digits(4, 4)).flatten().filter(|year| (1970..2100).contains(year));
        if year.is_some() && !text.get(reader.at).is_some_and(u8::is_ascii_alphanumeric) {
            (stamp.date.year, stamp.length) = (year.map(|year| year as u16), reader.at);
        }
    }
    Some(stamp)
}

/// The length of the time of day, with no date, that `text` starts with.
pub fn time_only(text: &[u8]) -> Option<usize> {
    Reader { text, at: 0 }
        .time_of_day(Date::default(), false)
        .filter(|stamp| stamp.length >= 8)
        .map(|stamp| stamp.length)
}

/// klog's `0312 10:00:00.000001`.
pub fn month_and_day(text: &[u8]) -> Option<Stamp> {
    let mut reader = Reader { text, at: 0 };
    let date = Date { month: reader.digits(2, 2)? as u8, day: reader.digits(2, 2)? as u8, ..Date::default() };
    reader.eat(b" ").then(|| reader.time_of_day(date, false))?
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.text.get(self.at).is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn word(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn spaces(&mut self) -> bool {
        self.eat(b" \t") | self.eat(b" ")
    }

    fn run(&self) -> usize {
        self.text[self.at..].iter().take(20).take_while(|byte| byte.is_ascii_digit()).count()
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<u32> {
        let count = Some(self.run().min(most)).filter(|count| *count >= least)?;
        self.at += count;
        Some(self.text[self.at - count..self.at].iter().fold(0, |value, byte| value * 10 + u32::from(byte - b'0')))
    }

    fn month_name(&mut self) -> Option<u32> {
        let length = self.text[self.at..].iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
        let name = Some(&self.text[self.at..self.at + length]).filter(|name| name.len() >= 3)?;
        let starts =
            |month: &&str| month.as_bytes().get(..length).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let index = MONTHS.iter().position(starts)?;
        self.at += length;
        Some(index as u32 + 1)
    }

    fn date_from_name(&mut self) -> Option<Date> {
        let month = self.month_name()?;
        let day = self.spaces().then(|| self.digits(1, 2))??;
        let before = self.at;
        self.eat(b",");
        let year = (self.eat(b" ") && self.run() == 4).then(|| self.digits(4, 4)).flatten();
        if year.is_none() {
            self.at = before;
        }
        Some(date(year, month, day))
    }

    fn date_from_digits(&mut self) -> Option<Date> {
        let width = self.run();
        if matches!(width, 6 | 8 | 14) {
            let year = if width == 6 {
                self.digits(2, 2)?
            } else {
                self.digits(4, 4).filter(|year| (1970..2100).contains(year))?
            };
            return Some(date(Some(year), self.digits(2, 2)?, self.digits(2, 2)?));
        }
        let first = self.digits(1, 4).filter(|_| matches!(width, 1 | 2 | 4))?;
        if width == 4 && self.word("年") {
            let month = self.digits(1, 2).filter(|_| self.word("月"))?;
            return Some(date(Some(first), month, self.digits(1, 2).filter(|_| self.word("日"))?));
        }
        let separator = *self.text.get(self.at).filter(|byte| b"-/. ".contains(byte))?;
        self.at += 1;
        if let Some(month) = self.month_name() {
            let last = self.eat(&[separator]).then(|| self.digits(1, 4))??;
            return Some(if width == 4 { date(Some(first), month, last) } else { date(Some(last), month, first) });
        }
        let second = self.digits(1, 2).filter(|_| separator != b' ')?;
        if !self.eat(&[separator]) {
            return (width == 2 && separator != b'.').then(|| date(None, first, second));
        }
        let year_last =
            width != 4 && (self.run() == 4 || width == 1 || separator == b'.' || first <= 12 && separator == b'/');
        let last = self.digits(1, 4)?;
        Some(match year_last {
            false => date(Some(first), second, last),
            true if separator == b'.' || first > 12 => date(Some(last), second, first),
            true => Date { ambiguous: second <= 12 && first != second, ..date(Some(last), first, second) },
        })
    }

    fn time_of_day(&mut self, date: Date, compact_date: bool) -> Option<Stamp> {
        let (hour, minute, second) = if self.run() == 6 && (compact_date || date.year.is_some()) {
            (self.digits(2, 2)?, self.digits(2, 2)?, self.digits(2, 2)?)
        } else {
            let hour = self.digits(1, 2)?;
            let separator = *self.text.get(self.at).filter(|byte| b":.-".contains(byte))?;
            self.at += 1;
            let minute = self.digits(2, 2)?;
            let second = if self.eat(&[separator]) { self.digits(2, 2) } else { date.year.map(|_| 0) };
            let dated =
                date.year.is_some() && self.text[self.at - 3] == separator && self.text[self.at - 6] == separator;
            (hour, minute, second.filter(|_| separator == b':' || dated)?)
        };
        let (hour, minute, second) = (hour as u8, minute as u8, second as u8);
        let mut stamp = Stamp { date, hour, minute, second, length: self.at, ..Stamp::default() };
        read_fraction(self.text, &mut stamp);
        if let [b' ', half @ (b'A' | b'P' | b'a' | b'p'), b'M' | b'm', after @ ..] = &self.text[stamp.length..]
            && !after.first().is_some_and(u8::is_ascii_alphanumeric)
            && (1..=12).contains(&hour)
        {
            stamp.hour = hour % 12 + if half.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
            stamp.length += 3;
        }
        Some(stamp)
    }
}

fn date(year: Option<u32>, month: u32, day: u32) -> Date {
    let year = year.map(|year| match year {
        0..70 => 2000 + year as u16,
        70..100 => 1900 + year as u16,
        _ => year as u16,
    });
    Date { year, month: month.min(99) as u8, day: day.min(99) as u8, ambiguous: false }
}
