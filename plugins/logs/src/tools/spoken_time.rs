//! Times as people say them: `06:40`, `2:30 pm`, `yesterday`, `today at 09:00 UTC`.

use jiff::ToSpan;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use crate::format::{Clock, TimeAssumptions, parse_stamp};
use crate::time::{self, Nanos, SECOND};

/// A day, a time of day, or both.
#[derive(Clone)]
pub struct SpokenTime {
    day: Option<Date>,
    time: Option<Time>,
    zone: TimeZone,
}

impl SpokenTime {
    /// `zone` applies unless the text names its own.
    pub fn parse(text: &str, zone: &TimeZone, now: Nanos) -> Option<Self> {
        let text = text.to_lowercase().replace(',', " ").replace("a.m.", "am").replace("p.m.", "pm");
        let (mut days_back, mut date, mut words) = (None, None, Vec::new());
        for word in text.split_whitespace() {
            let has_day = days_back.is_some() || date.is_some();
            match word {
                "at" => {}
                "today" | "今天" if !has_day => days_back = Some(0),
                "yesterday" | "昨天" if !has_day => days_back = Some(1),
                _ if !has_day && is_date(word) => date = word.parse::<Date>().ok(),
                _ => words.push(word),
            }
        }
        let rest = words.join(" ");
        let (time, rest) = time_of_day(&rest).map_or((None, rest.as_str()), |(time, rest)| (Some(time), rest));
        let zone = if rest.is_empty() { zone.clone() } else { named_zone(rest)? };
        let day = date.or(days_back.map(|days: i32| date_at(now, &zone).saturating_sub(days.days())));
        (day.is_some() || time.is_some()).then_some(Self { day, time, zone })
    }

    pub fn has_day(&self) -> bool {
        self.day.is_some()
    }

    /// The same time on the day of `other`, unless it has its own.
    pub fn on_day_of(self, other: &Self) -> Self {
        Self { day: self.day.or(other.day), ..self }
    }

    /// The start and the end of the day, if that is all that was said.
    pub fn whole_day(&self) -> Option<(Nanos, Nanos)> {
        let day = self.day.filter(|_| self.time.is_none())?;
        Some((*self.on(day).first()?, *self.on(day.tomorrow().ok()?).first()?))
    }

    /// With no day, it is the latest occurrence up to `limit`.
    pub fn latest(&self, limit: Nanos) -> Option<Nanos> {
        match self.day {
            Some(day) => self.on(day).first().copied(),
            None => self.near(limit).filter(|instant| *instant <= limit).max(),
        }
    }

    /// Its first occurrence after `start`. If its own day has none, it is the one on that day.
    pub fn first_after(&self, start: Nanos) -> Option<Nanos> {
        match self.day {
            Some(day) => self.on(day).into_iter().find(|instant| *instant > start).or(self.latest(start)),
            None => self.near(start).filter(|instant| *instant > start).min(),
        }
    }

    fn near(&self, instant: Nanos) -> impl Iterator<Item = Nanos> {
        let day = date_at(instant, &self.zone);
        (-2..=2).flat_map(move |days: i32| self.on(day.saturating_add(days.days())))
    }

    /// A time occurs twice when the clocks go back. One that they skip is moved forward with them.
    fn on(&self, day: Date) -> Vec<Nanos> {
        let ambiguous = self.zone.to_ambiguous_timestamp(day.to_datetime(self.time.unwrap_or_default()));
        [ambiguous.compatible(), ambiguous.later()].into_iter().flatten().map(time::from_timestamp).collect()
    }
}

fn date_at(instant: Nanos, zone: &TimeZone) -> Date {
    zone.to_datetime(time::to_timestamp(instant)).date()
}

fn is_date(word: &str) -> bool {
    word.len() == "2025-03-12".len() && word.parse::<Date>().is_ok_and(|date| (1700..2250).contains(&date.year()))
}

/// The time that `text` starts with, and what follows it.
fn time_of_day(text: &str) -> Option<(Time, &str)> {
    for (word, hour) in [("noon", 12), ("midnight", 0)] {
        if let Some(rest) = text.strip_prefix(word) {
            return Some((Time::new(hour, 0, 0, 0).ok()?, rest.trim_start()));
        }
    }
    let is_of_clock = |character: char| character.is_ascii_digit() || matches!(character, ':' | '.');
    let (clock, rest) = text.split_at(text.find(|character| !is_of_clock(character)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let (hour, minutes) = clock.split_once(':').map_or((clock, None), |(hour, minutes)| (hour, Some(minutes)));
    let hour: u8 = hour.parse().ok()?;
    // "America/Lima" is no "am".
    let half = rest.split_at_checked(2).filter(|(_, after)| !after.starts_with(char::is_alphabetic));
    let (hour, rest) = match half {
        Some(("am", after)) if (1..=12).contains(&hour) => (hour % 12, after),
        Some(("pm", after)) if (1..=12).contains(&hour) => (hour % 12 + 12, after),
        _ if minutes.is_some() => (hour, rest),
        _ => return None,
    };
    let time = format!("{hour:02}:{}", minutes.unwrap_or("00")).parse().ok()?;
    Some((time, rest.trim_start()))
}

/// A name, an offset, or an abbreviation that a stamp could have.
fn named_zone(text: &str) -> Option<TimeZone> {
    let abbreviated = || {
        let epoch = format!("1970-01-02 00:00:00 {}", text.to_uppercase());
        let stamp = parse_stamp(epoch.as_bytes()).filter(|stamp| stamp.length == epoch.len())?;
        let read = Clock::new(TimeZone::UTC, None, 0).resolve(&stamp)?;
        let offset = Offset::from_seconds(((time::DAY - read.nanos) / SECOND).try_into().ok()?).ok()?;
        (!read.assumptions.has(TimeAssumptions::ZONE)).then(|| TimeZone::fixed(offset))
    };
    // `CET` is also the name of a zone with summer time, but in a stamp it is always +01:00.
    abbreviated().or_else(|| cubby_time_zone::parse(text, "").ok())
}
