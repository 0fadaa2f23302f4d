//! Loose tests of what a name or a value is. They settle a layout, and never read a time.

use crate::format::MONTHS;
use crate::level::Level;

/// What a key or a column is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Time,
    Level,
    Message,
}

/// A name without its case and punctuation.
pub fn folded(name: &[u8]) -> Vec<u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).map(u8::to_ascii_lowercase).collect()
}

pub fn role(name: &[u8]) -> Option<Role> {
    Some(match &*folded(name) {
        b"time" | b"timestamp" | b"ts" | b"date" | b"datetime" | b"dateandtime" | b"asctime" => Role::Time,
        b"timegenerated" | b"timecreated" | b"eventtime" | b"logtime" => Role::Time,
        b"level" | b"severity" | b"loglevel" | b"lvl" | b"levelname" | b"severitytext" => Role::Level,
        b"message" | b"msg" | b"logmessage" | b"textpayload" => Role::Message,
        _ => return None,
    })
}

/// Whether a long number under this name is more likely a time than an id.
pub fn suggests_time(name: &[u8]) -> bool {
    let folded = folded(name);
    let holds = |word: &[u8]| folded.windows(word.len()).any(|part| part == word);
    let is_moment = name.ends_with(b"At") || name.ends_with(b"_at");
    is_moment
        || matches!(&*folded, b"t" | b"ts" | b"when" | b"created")
        || holds(b"time")
        || holds(b"date")
        || holds(b"epoch")
}

/// `LOG` is PostgreSQL's word for info.
pub fn is_level(value: &[u8]) -> bool {
    value == b"LOG" || Level::from_word(value).is_some()
}

/// A line above the records is an entry, and no title, if it has a level in upper case or beside a time.
pub fn is_entry(line: &[u8]) -> bool {
    let is_marked = |word: &[u8]| has_clock(line) || !word.iter().any(u8::is_ascii_lowercase);
    line.split(|byte| !byte.is_ascii_alphabetic()).any(|word| Level::from_word(word).is_some() && is_marked(word))
}

/// The kinds of value that tell a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    Full,
    Date,
    TimeOfDay,
    Epoch,
}

/// What kind of stamp all of `value` is.
pub fn stamp(value: &[u8]) -> Option<Stamp> {
    if !(4..=64).contains(&value.len()) {
        return None;
    }
    if is_epoch(value) {
        return Some(Stamp::Epoch);
    }
    if !value.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b" -/.:,+@()[]_".contains(byte)) {
        return None;
    }
    let mut has_date = false;
    for word in runs(value, u8::is_ascii_alphabetic) {
        if is_short_for(word, &MONTHS) {
            has_date = true;
        } else if !is_stamp_word(word) {
            return None;
        }
    }
    let numbers = runs(value, u8::is_ascii_digit).count();
    has_date |= runs(value, |byte| byte.is_ascii_digit() || b"-/.".contains(byte)).any(is_numeric_date);
    has_date |= str::from_utf8(value).is_ok_and(|text| text.contains(['年', '년']));
    match (has_date, has_clock(value), numbers) {
        (true, true, 3..=9) => Some(Stamp::Full),
        (true, false, 2..=3) => Some(Stamp::Date),
        (false, true, 2..=4) => Some(Stamp::TimeOfDay),
        _ => None,
    }
}

/// Whether `text` holds hours and minutes.
pub fn has_clock(text: &[u8]) -> bool {
    text.windows(4).any(|part| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
}

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

fn runs(text: &[u8], belongs: impl Fn(&u8) -> bool) -> impl Iterator<Item = &[u8]> {
    text.split(move |byte| !belongs(byte)).filter(|run| !run.is_empty())
}

fn is_short_for(word: &[u8], names: &[&str]) -> bool {
    let starts = |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    word.len() >= 3 && names.iter().any(starts)
}

fn is_stamp_word(word: &[u8]) -> bool {
    const WORDS: [&str; 14] = ["t", "z", "am", "pm", "a", "p", "m", "at", "st", "nd", "rd", "th", "utc", "msk"];
    let is_zone = (3..=4).contains(&word.len()) && word.ends_with(b"T") && word.iter().all(u8::is_ascii_uppercase);
    is_zone || WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes())) || is_short_for(word, &WEEKDAYS)
}

fn is_numeric_date(text: &[u8]) -> bool {
    let mut lengths = text.split(|byte| !byte.is_ascii_digit()).map(<[u8]>::len);
    let lengths: [_; 4] = std::array::from_fn(|_| lengths.next());
    matches!(lengths, [Some(4), Some(1 | 2), Some(1 | 2), None] | [Some(1 | 2), Some(1 | 2), Some(2 | 4), None])
}

/// Seconds, or thousandths, millionths or billionths of them, from 2001 to 2065.
fn is_epoch(value: &[u8]) -> bool {
    let digits = value.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let ends_well = match &value[digits..] {
        [b'.', fraction @ ..] => fraction.iter().all(u8::is_ascii_digit),
        rest => rest.is_empty(),
    };
    matches!(digits, 10 | 13 | 16 | 19) && matches!(value[0], b'1' | b'2') && ends_well
}
