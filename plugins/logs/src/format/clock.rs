//! Turns a stamp into an instant, supplying the zone and the year where it names none.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::stamp::{self, Stamp};
use crate::bytes::skip;
use crate::settings::DateOrder;
use crate::time::{self, DAY, Nanos, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub nanos: Nanos,
    pub doubts: Doubts,
}

/// What had to be assumed to get a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Doubts(u8);

impl Doubts {
    pub const ZONE: Self = Self(1);
    pub const YEAR: Self = Self(2);
    pub const DATE_ORDER: Self = Self(4);
    /// The time is that of the entry before.
    pub const INFERRED: Self = Self(8);

    #[inline]
    pub fn has(self, doubt: Self) -> bool {
        self.0 & doubt.0 != 0
    }

    #[inline]
    pub fn add(&mut self, doubt: Self) {
        self.0 |= doubt.0;
    }
}

pub struct Clock {
    zone: TimeZone,
    date_order: Option<DateOrder>,
    /// When the file was last written.
    modified: Nanos,
    /// The last minute that was worked out. Neighbouring lines nearly always share it.
    minute: (Minute, Option<Time>),
}

type Minute = (stamp::Date, u8, u8, Option<i32>);

impl Clock {
    pub fn new(zone: TimeZone, date_order: Option<DateOrder>, modified: Nanos) -> Self {
        Self { zone, date_order, modified, minute: (Minute::default(), None) }
    }

    #[inline]
    pub fn resolve(&mut self, stamp: &Stamp) -> Option<Time> {
        let minute = (stamp.date, stamp.hour, stamp.minute, stamp.offset);
        if minute != self.minute.0 {
            self.minute = (minute, self.start_of_minute(stamp));
        }
        let Time { nanos, doubts } = self.minute.1?;
        Some(Time { nanos: nanos + Nanos::from(stamp.second) * SECOND + Nanos::from(stamp.nanosecond), doubts })
    }

    /// Reads a field that holds a stamp or an epoch number.
    #[inline]
    pub fn read_field(&mut self, value: &[u8]) -> Option<Time> {
        match epoch(value) {
            Some((time, length)) if length == value.len() => Some(time),
            _ => self.resolve(&stamp::parse(value)?),
        }
    }

    #[cold]
    fn start_of_minute(&self, stamp: &Stamp) -> Option<Time> {
        let stamp::Date { year, mut month, mut day, ambiguous } = stamp.date;
        let mut doubts = if stamp.offset.is_none() { Doubts::ZONE } else { Doubts::default() };
        match self.date_order {
            Some(DateOrder::DayFirst) if ambiguous => (month, day) = (day, month),
            None if ambiguous => doubts.add(Doubts::DATE_ORDER),
            _ => {}
        }
        let in_year = |year: i16| {
            let civil = DateTime::new(year, month as i8, day as i8, stamp.hour as i8, stamp.minute as i8, 0, 0).ok()?;
            let zone = if stamp.offset.is_some() { &TimeZone::UTC } else { &self.zone };
            let seconds = zone.to_timestamp(civil).ok()?.as_second() - i64::from(stamp.offset.unwrap_or(0));
            (1700..2250).contains(&year).then(|| seconds * SECOND)
        };
        let nanos = match year {
            Some(year) => in_year(year as i16)?,
            None => {
                doubts.add(Doubts::YEAR);
                // With a day to spare, a wrong zone shows as a few hours' error and not as a year's.
                let latest = self.modified.saturating_add(DAY);
                let year = self.zone.to_datetime(time::to_timestamp(latest)).year();
                (year - 8..=year).rev().filter_map(in_year).find(|nanos| *nanos <= latest)?
            }
        };
        Some(Time { nanos, doubts })
    }
}

/// Reads seconds, milliseconds, microseconds or nanoseconds since 1970, and gives their length.
/// The count of digits tells the unit, for any time from 2001 to 2096.
#[inline]
pub fn epoch(text: &[u8]) -> Option<(Time, usize)> {
    if !matches!(text, [b'1'..=b'3', _, _, _, b'0'..=b'9', ..]) {
        return None;
    }
    let whole = skip(text, 0, |byte| byte.is_ascii_digit());
    let mut end = whole;
    if text.get(whole) == Some(&b'.') {
        end = skip(text, whole + 1, |byte| byte.is_ascii_digit());
    }
    // Older zap writes `1.7417736e+09`.
    let exponent = [&b"e+09"[..], b"e9", b"E9"].into_iter().find(|exponent| text[end..].starts_with(exponent));
    if !matches!((whole, exponent), (10 | 13 | 16 | 19, None) | (1, Some(_))) {
        return None;
    }
    let digits = text[..whole].iter().chain(text.get(whole + 1..end).unwrap_or_default()).take(19);
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value * 10 + Nanos::from(digit - b'0'), count + 1));
    let time = Time { nanos: value * Nanos::pow(10, 19 - count), doubts: Doubts::default() };
    Some((time, end + exponent.map_or(0, <[u8]>::len)))
}
