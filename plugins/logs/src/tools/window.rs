//! `time_range`, `start` and `end`.

use cubby_sdk::{Error, Result};
use jiff::tz::TimeZone;

use super::spoken_time::SpokenTime;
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

/// `time_range` runs back from `end` or from now, or forward from `start`. It may also be a day.
pub fn window(
    range: Option<&str>,
    start: Option<&str>,
    end: Option<&str>,
    zone: &TimeZone,
    now: Nanos,
) -> Result<Window> {
    let day = range.and_then(|text| SpokenTime::parse(text, zone, now)).filter(|day| day.whole_day().is_some());
    let (start, end) = ends(start, end, day.as_ref(), zone, now)?;
    let range = range.filter(|_| day.is_none());
    let invalid = |text| {
        Error::invalid_input(format!(
            "time_range: {text:?} is not a length of time or a day. Give one such as \"30m\", \"1h30m\", \"2 days\" or \"yesterday\"."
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

/// A bare time of day takes its date from `day`, or else from the window's other end.
fn ends(
    start: Option<&str>,
    end: Option<&str>,
    day: Option<&SpokenTime>,
    zone: &TimeZone,
    now: Nanos,
) -> Result<(Option<Nanos>, Option<Nanos>)> {
    let spoken = |text: Option<&str>| SpokenTime::parse(text?, zone, now);
    let (spoken_start, spoken_end) = (spoken(start), spoken(end));
    let mut start = start.map(|text| instant("start", text, zone, now)).transpose()?;
    let mut end = end.map(|text| instant("end", text, zone, now)).transpose()?;
    let whole_day = day.and_then(SpokenTime::whole_day);

    let has_bare_end = spoken_end.as_ref().is_some_and(|end| !end.has_day());
    if let Some(spoken) = spoken_start {
        let limit = end.filter(|_| !has_bare_end).map_or(now, |end| now.min(end.saturating_sub(1)));
        start = day.map_or(spoken.clone(), |day| spoken.on_day_of(day)).latest(limit);
    }
    start = start.or(whole_day.map(|(first, _)| first));
    if let Some((spoken, start)) = spoken_end.zip(start) {
        end = spoken.first_after(start);
    }
    Ok((start, end.or(whole_day.map(|(_, last)| last))))
}

pub fn instant(argument: &str, text: &str, zone: &TimeZone, now: Nanos) -> Result<Nanos> {
    if let Some(instant) = SpokenTime::parse(text, zone, now).and_then(|spoken| spoken.latest(now)) {
        return Ok(instant);
    }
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
        text => {
            let ago = text.strip_suffix("ago").or(text.strip_prefix("now-"))?;
            Some(now.saturating_sub(length(ago.strip_prefix("an ").or(ago.strip_prefix("a ")).unwrap_or(ago))?))
        }
    };
    read(text).or_else(|| read(&format!("{text} 00:00:00"))).or_else(relative).ok_or_else(|| {
        Error::invalid_input(format!(
            "{argument}: {text:?} is not a time from 1700 to 2249. Give one such as \"2025-03-12T10:00:00Z\", \"2025-03-12\", \"06:40\", \"yesterday 14:00\" or \"25 minutes ago\". For a length of time, use `time_range`."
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time;

    /// The window in Berlin, from `time_range|start|end` to `start|end` in UTC without the year.
    fn understood(now: &str, arguments: &str) -> Result<String> {
        let now = time::from_timestamp(format!("2025-{now}:00Z").parse().unwrap());
        let given: Vec<_> = arguments.split('|').map(|text| Some(text).filter(|text| !text.is_empty())).collect();
        let window = window(given[0], given[1], given[2], &TimeZone::get("Europe/Berlin").unwrap(), now)?;
        let show = |end: Option<Nanos>| end.map_or(String::new(), |end| time::show(end)[5..].replace(":00Z", ""));
        Ok(format!("{}|{}", show(window.start), show(window.end)))
    }

    #[test]
    fn times_are_read_as_people_say_them() {
        for (arguments, expected) in [
            ("|06:40|", "03-12T05:40|"),
            ("|6:40:15|", "03-12T05:40:15Z|"),
            ("|11:00|", "03-12T10:00|"),
            ("|11:01|", "03-11T10:01|"),
            ("|an hour ago|a minute ago", "03-12T09:00|03-12T09:59"),
            ("|2pm|", "03-11T13:00|"),
            ("|12 AM|2:30 p.m.", "03-11T23:00|03-12T13:30"),
            ("|Yesterday|today", "03-10T23:00|03-11T23:00"),
            ("|yesterday at 2pm|today 09:00", "03-11T13:00|03-12T08:00"),
            ("|noon yesterday|", "03-11T11:00|"),
            ("|06:40z|07:00 utc", "03-12T06:40|03-12T07:00"),
            ("|today +08:00|today 09:00+08:00", "03-11T16:00|03-12T01:00"),
            ("|1am PST|5:30 America/Lima", "03-12T09:00|03-12T10:30"),
            ("|23:50|00:10", "03-11T22:50|03-11T23:10"),
            ("|10:50|11:10", "03-12T09:50|03-12T10:10"),
            ("|2025-03-02 06:40|06:50", "03-02T05:40|03-02T05:50"),
            ("|06:40|2025-03-02T05:50:00Z", "03-02T05:40|03-02T05:50"),
            ("|2025-03-02 2pm|", "03-02T13:00|"),
            ("10m||06:40", "03-12T05:30|03-12T05:40"),
            ("today||", "03-11T23:00|03-12T23:00"),
            ("yesterday|09:00|09:30", "03-11T08:00|03-11T08:30"),
        ] {
            assert_eq!(understood("03-12T10:00", arguments).unwrap(), expected, "{arguments}");
        }
    }

    #[test]
    fn days_and_times_follow_the_clocks_when_they_change() {
        for (now, arguments, expected) in [
            ("03-31T10:00", "yesterday||", "03-29T23:00|03-30T22:00"),
            ("03-30T10:00", "|yesterday 14:00|14:00", "03-29T13:00|03-30T12:00"),
            ("03-30T10:00", "|02:30|", "03-30T01:30|"),
            ("10-26T10:00", "today||", "10-25T22:00|10-26T23:00"),
            ("10-26T01:00", "|02:30|", "10-26T00:30|"),
            ("10-26T02:00", "|02:30|", "10-26T01:30|"),
            ("10-26T10:00", "|today 02:50|02:10", "10-26T00:50|10-26T01:10"),
        ] {
            assert_eq!(understood(now, arguments).unwrap(), expected, "{arguments} at {now}");
        }
    }

    #[test]
    fn what_is_no_time_is_refused() {
        for start in ["25:00", "06:61", "13pm", "6", "at", "today yesterday", "06:40 Mars", "2pm 3pm", "6:4"] {
            assert!(understood("03-12T10:00", &format!("|{start}|")).is_err(), "{start}");
        }
        assert!(understood("03-12T10:00", "06:40||").is_err());
        assert!(understood("03-12T10:00", "|today|yesterday 14:00").is_err());
    }
}
