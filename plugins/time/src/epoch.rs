//! Numbers that count from 1970.

use cubby_sdk::{Error, Result};
use jiff::Timestamp;

use crate::moment::Moment;

struct Unit {
    suffix: &'static str,
    name: &'static str,
    /// The decimal places from this unit down to nanoseconds.
    places: usize,
    /// A bare number takes the first unit that allows its digits, which is right from 1973 to 5138.
    max_digits: usize,
}

const UNITS: [Unit; 4] = [
    Unit { suffix: "s", name: "seconds", places: 9, max_digits: 11 },
    Unit { suffix: "ms", name: "milliseconds", places: 6, max_digits: 14 },
    Unit { suffix: "us", name: "microseconds", places: 3, max_digits: 17 },
    Unit { suffix: "ns", name: "nanoseconds", places: 0, max_digits: usize::MAX },
];

/// `None` if the text is no number.
pub fn read(text: &str) -> Option<Result<Moment>> {
    let text = text.trim_start_matches('@');
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |number| ("-", number));
    let (whole, fraction) = number.trim_end().split_once('.').unwrap_or((number.trim_end(), ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fits = |unit: &&Unit| if suffix.is_empty() { whole.len() <= unit.max_digits } else { unit.suffix == suffix };
    let Unit { name, places, .. } = UNITS.iter().find(fits)?;

    let nanoseconds = format!("{sign}{whole}{fraction:0<places$.places$}").parse::<i128>().ok();
    let range = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
    let Some(instant) = nanoseconds.filter(|n| range.contains(n)).and_then(|n| Timestamp::from_nanosecond(n).ok())
    else {
        return Some(Err(Error::invalid_input(format!(
            "`input`, as epoch {name}, is outside the years -9999 to 9999."
        ))));
    };
    let mut note = format!("read as epoch {name}");
    if suffix.is_empty() && matches!(whole.len(), 4 | 8 | 14) && (whole.starts_with("19") || whole.starts_with("20")) {
        note += "; if it is a date, write it as YYYY-MM-DD";
    }
    Some(Ok(Moment { instant, note: Some(note) }))
}
