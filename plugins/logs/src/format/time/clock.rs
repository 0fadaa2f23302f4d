//! Turns a stamp into an instant, supplying the zone and the year where it names none.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::date::Order;
use super::{Date, Stamp, Zone, epoch, stamp};
use crate::settings::DateOrder;
use crate::time::{self, DAY, HOUR, MINUTE, Nanos, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Time {
    pub nanos: Nanos,
    pub assumptions: TimeAssumptions,
}

impl Time {
    /// For a stamp with no date.
    pub fn of_day(stamp: Stamp) -> Self {
        let minutes = Nanos::from(stamp.hour) * HOUR + Nanos::from(stamp.minute) * MINUTE;
        let nanos = minutes + Nanos::from(stamp.second.min(59)) * SECOND + Nanos::from(stamp.nanosecond);
        Self { nanos, assumptions: TimeAssumptions::TIME_OF_DAY }
    }

    pub fn unsure(mut self) -> Self {
        self.assumptions.add(TimeAssumptions::UNSURE);
        self
    }

    #[inline]
    pub fn has_date(self) -> bool {
        !self.assumptions.has(TimeAssumptions::TIME_OF_DAY)
    }
}

/// What had to be assumed to get a time, and what its stamp shows of the file's other stamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeAssumptions(u16);

impl TimeAssumptions {
    pub const ZONE: Self = Self(1);
    /// It depends on when the file was last written.
    pub const YEAR: Self = Self(2);
    /// The day and the month could be the other way round.
    pub const DATE_ORDER: Self = Self(4);
    /// The time is that of the entry before.
    pub const INFERRED: Self = Self(8);
    /// The stamp has no date, and the time counts from midnight until the reader gives it one.
    pub const TIME_OF_DAY: Self = Self(16);
    /// The date is that of the stamps before it.
    pub const DAY_INFERRED: Self = Self(32);
    /// No stamp before it has a date.
    pub const DAY_GUESSED: Self = Self(64);
    /// The date can only be read day first.
    pub const SHOWS_DAY_FIRST: Self = Self(128);
    /// The date cannot be read day first.
    pub const SHOWS_MONTH_FIRST: Self = Self(256);
    /// Read day first, the date fits the file's last write better.
    pub const HINTS_DAY_FIRST: Self = Self(512);
    /// It may be a time that the message speaks of, and not the entry's own.
    pub const UNSURE: Self = Self(1024);

    #[inline]
    pub fn has(self, assumption: Self) -> bool {
        self.0 & assumption.0 != 0
    }

    #[inline]
    pub fn add(&mut self, assumption: Self) {
        self.0 |= assumption.0;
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

type Minute = (Date, u8, u8, Zone);

impl Clock {
    pub fn new(zone: TimeZone, date_order: Option<DateOrder>, modified: Nanos) -> Self {
        Self { zone, date_order, modified, minute: (Minute::default(), None) }
    }

    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    #[inline]
    pub fn resolve(&mut self, stamp: &Stamp) -> Option<Time> {
        let minute = (stamp.date, stamp.hour, stamp.minute, stamp.zone);
        if minute != self.minute.0 {
            self.minute = (minute, self.start_of_minute(stamp));
        }
        let Time { nanos, assumptions } = self.minute.1?;
        Some(Time { nanos: nanos + Nanos::from(stamp.second) * SECOND + Nanos::from(stamp.nanosecond), assumptions })
    }

    /// Reads a field that holds a stamp or an epoch number.
    #[inline]
    pub fn read_field(&mut self, value: &[u8]) -> Option<Time> {
        match epoch::parse(value) {
            Some((time, length)) if length == value.len() => Some(time),
            _ => match stamp::parse(value) {
                Some(stamp) => self.resolve(&stamp),
                None => stamp::time_only(value).filter(|stamp| stamp.length == value.len()).map(Time::of_day),
            },
        }
    }

    #[cold]
    fn start_of_minute(&self, stamp: &Stamp) -> Option<Time> {
        let mut assumptions = TimeAssumptions::default();
        if stamp.zone == Zone::Unknown {
            assumptions.add(TimeAssumptions::ZONE);
        }
        if stamp.date.year.is_none() {
            assumptions.add(TimeAssumptions::YEAR);
        }
        match stamp.date.order {
            Order::DayFirst => assumptions.add(TimeAssumptions::SHOWS_DAY_FIRST),
            Order::MonthFirst => assumptions.add(TimeAssumptions::SHOWS_MONTH_FIRST),
            _ => {}
        }
        let nanos = self.on_date(stamp, stamp.date)?;
        let rules_out_day_first = |date| self.on_date(stamp, date).is_none_or(|rival| self.is_too_late(rival));
        if stamp.date.order == Order::ShortYear && stamp.date.day_first().is_some_and(rules_out_day_first) {
            assumptions.add(TimeAssumptions::SHOWS_MONTH_FIRST);
        }
        let Some(day_first) = self.rival_reading(stamp, nanos) else { return Some(Time { nanos, assumptions }) };
        assumptions.add(TimeAssumptions::DATE_ORDER);
        let is_recent = |nanos: Nanos| nanos.abs_diff(self.modified) < 2 * DAY as u64;
        if is_recent(day_first) || self.is_too_late(nanos) && !self.is_too_late(day_first) {
            assumptions.add(TimeAssumptions::HINTS_DAY_FIRST);
        }
        Some(Time { nanos: if self.date_order == Some(DateOrder::DayFirst) { day_first } else { nanos }, assumptions })
    }

    /// The time that the stamp may also stand for, if its day comes first.
    fn rival_reading(&self, stamp: &Stamp, usual: Nanos) -> Option<Nanos> {
        let rival = self.on_date(stamp, stamp.date.day_first()?)?;
        // `25/03/12` is hardly from 2012, but `15/03/25` may well be from 2025.
        let is_likely = !self.is_too_late(rival) && (rival > usual || self.is_too_late(usual));
        (stamp.date.order == Order::Ambiguous || is_likely).then_some(rival)
    }

    /// With a day to spare, a wrong zone shows as a few hours' error and not as a year's.
    fn is_too_late(&self, nanos: Nanos) -> bool {
        nanos > self.modified.saturating_add(DAY)
    }

    fn on_date(&self, stamp: &Stamp, date: Date) -> Option<Nanos> {
        let (zone, offset) = match stamp.zone {
            Zone::Offset(offset) => (TimeZone::UTC, offset),
            zone => (zone.rules().unwrap_or_else(|| self.zone.clone()), 0),
        };
        let in_year = |year: i16| {
            let (month, day) = (date.month as i8, date.day as i8);
            let civil = DateTime::new(year, month, day, stamp.hour as i8, stamp.minute as i8, 0, 0).ok()?;
            let seconds = zone.to_timestamp(civil).ok()?.as_second() - i64::from(offset);
            (1700..2250).contains(&year).then(|| seconds * SECOND)
        };
        if let Some(year) = date.year {
            return in_year(year as i16);
        }
        let year = self.zone.to_datetime(time::to_timestamp(self.modified.saturating_add(DAY))).year();
        (year - 8..=year).rev().filter_map(in_year).find(|nanos| !self.is_too_late(*nanos))
    }
}
