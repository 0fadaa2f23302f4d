//! `time_range`, `start` and `end`.

use cubby_sdk::{Error, Result};
use jiff::tz::TimeZone;

use crate::format::{Clock, TimeAssumptions, parse_stamp};
use crate::query::Window;
use crate::time::{DAY, HOUR, MINUTE, Nanos, SECOND};

const UNITS: [(Nanos, &[&str]); 7] = [
    (SECOND / 1000, &["ms", "millisecond", "milliseconds", "毫秒"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds", "秒", "秒钟"]),
    (MINUTE, &["m", "min", "mins", "minute", "minutes", "分", "分钟", "分鐘"]),
    (HOUR, &["h", "hr", "hrs", "hour", "hours", "时", "小时", "个小时", "小時"]),
    (DAY, &["d", "day", "days", "天", "日"]),
    (7 * DAY, &["w", "wk", "week", "weeks", "周", "星期", "个星期"]),
    (30 * DAY, &["mo", "month", "months", "个月"]),
];

/// `time_range` runs back from `end` or from now, or forward from `start`.
pub fn window(
    range: Option<&str>,
    start: Option<&str>,
    end: Option<&str>,
    zone: &TimeZone,
    now: Nanos,
) -> Result<Window> {
    let start = start.map(|text| instant("start", text, zone, now)).transpose()?;
    let end = end.map(|text| instant("end", text, zone, now)).transpose()?;
    let invalid = |text| {
        Error::invalid_input(format!(
            "time_range: {text:?} is not a length of time. Give one such as \"30m\", \"1h30m\" or \"2 days\"."
        ))
    };
    let range = range.map(|text| length(text).ok_or_else(|| invalid(text))).transpose()?;
    match (range, start, end) {
        (Some(_), Some(_), Some(_)) => {
            Err(Error::invalid_input("time_range: leave it out when you give both `start` and `end`."))
        }
        (None, Some(start), Some(end)) if start >= end => Err(Error::invalid_input(
            "end: it must be later than `start`, and is exclusive. For one day, give start \"2025-03-12\" and end \"2025-03-13\".",
        )),
        (Some(range), Some(start), None) => Ok(Window { start: Some(start), end: Some(start.saturating_add(range)) }),
        // It has no end, so that a clock that runs ahead hides nothing.
        (Some(range), None, end) => Ok(Window { start: Some(end.unwrap_or(now).saturating_sub(range)), end }),
        (None, start, end) => Ok(Window { start, end }),
    }
}

pub fn instant(argument: &str, text: &str, zone: &TimeZone, now: Nanos) -> Result<Nanos> {
    let mut clock = Clock::new(zone.clone(), None, now);
    let mut read = |text: &str| {
        let time = match parse_stamp(text.as_bytes()) {
            Some(stamp) => clock.resolve(&stamp).filter(|_| stamp.length == text.len()),
            None => clock.read_field(text.as_bytes()),
        };
        time.filter(|time| !time.assumptions.has(TimeAssumptions::DATE_ORDER)).map(|time| time.nanos)
    };
    let relative = || match text.to_lowercase().as_str() {
        "now" => Some(now),
        text => Some(now.saturating_sub(length(text.strip_suffix("ago").or(text.strip_prefix("now-"))?)?)),
    };
    read(text).or_else(|| read(&format!("{text} 00:00:00"))).or_else(relative).ok_or_else(|| {
        Error::invalid_input(format!(
            "{argument}: {text:?} is not a time from 1700 to 2249. Give one such as \"2025-03-12T10:00:00Z\", \"2025-03-12 10:00\" or \"2025-03-12\"."
        ))
    })
}

/// Some tools read `1M` as a month. Here it is a minute, as it was released.
pub fn month_warning(argument: &str, text: &str) -> Option<String> {
    let (prefix, rest) = text.split_at(text.find(|character: char| character.is_ascii_digit())?);
    let (number, unit) = rest.split_at(rest.find(|character: char| !character.is_ascii_digit() && character != '.')?);
    let is_iso = prefix.eq_ignore_ascii_case("p") || prefix.eq_ignore_ascii_case("pt");
    let is_bare_m = unit.trim_start().strip_prefix('M').is_some_and(|after| !after.starts_with(char::is_alphabetic));
    (is_bare_m && !is_iso).then(|| {
        format!("{argument}: M was read as minutes. For months, write \"{number}mo\", and for minutes \"{number}m\".")
    })
}

pub fn length(text: &str) -> Option<Nanos> {
    let text = text.to_lowercase();
    let prefixes = ["the ", "last", "past", "最近", "过去", "-"];
    let text = prefixes.iter().fold(text.as_str(), |text, prefix| text.trim().trim_start_matches(prefix));
    // In ISO 8601, an M before the T is months.
    let iso = text.strip_prefix('p').map(|iso| iso.split_once('t').unwrap_or((iso, "")));
    let text =
        iso.map_or(text.into(), |(date, time)| date.replace('m', "mo") + time).replace("and", " ").replace(',', " ");
    let is_number = |character: char| character.is_ascii_digit() || character == '.';
    let (mut rest, mut total) = (text.trim(), 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|character| !is_number(character))?);
        let (unit, after) = after.split_at(after.find(is_number).unwrap_or(after.len()));
        let (nanos, _) = UNITS.iter().find(|(_, names)| names.contains(&unit.trim()))?;
        total += *nanos as f64 * if number.is_empty() { 1.0 } else { number.parse::<f64>().ok()? };
        rest = after;
    }
    (total >= 1.0).then_some(total.round() as Nanos)
}
