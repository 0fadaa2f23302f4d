//! Gives a time to the entries that have none, and a date to those that have only a time of day.

use jiff::civil;
use jiff::tz::TimeZone;

use crate::format::{Time, TimeAssumptions};
use crate::time::{self, DAY, HOUR, Nanos};

/// A time of day that is further behind the last time than this is on the next day.
/// It leaves room for the hour that clocks go back, and for writers that are out of step.
pub const MOST_STEP_BACK: Nanos = 2 * HOUR;

pub struct Timeline {
    zone: TimeZone,
    /// The date of a time of day that no stamp comes before.
    first_day: civil::Date,
    pub(super) last: Option<Time>,
    /// The last hour of the day that was placed, and when it began.
    hour: Option<(Nanos, Nanos)>,
}

/// An envelope's stamp beats one inside it that leaves something to be assumed.
#[inline]
pub fn better_time(inner: Option<Time>, outer: Option<Time>) -> Option<Time> {
    let Some(envelope) = outer else { return inner };
    let is_dateless = envelope.assumptions.has(TimeAssumptions::DAY_INFERRED);
    inner.filter(|inner| inner.assumptions == TimeAssumptions::default() || is_dateless && inner.has_date()).or(outer)
}

impl Timeline {
    pub fn new(zone: TimeZone, first_day: civil::Date) -> Self {
        Self { zone, first_day, last: None, hour: None }
    }

    /// Takes the entries in the order in which they start.
    #[inline]
    pub fn time_of_entry(&mut self, own: Option<Time>, envelope: Option<Time>) -> Option<Time> {
        let Some(time) = better_time(own, envelope) else {
            let mut inferred = self.last?;
            inferred.assumptions.add(TimeAssumptions::INFERRED);
            return Some(inferred);
        };
        self.last = Some(self.place(time));
        self.last
    }

    /// Gives the time a date, if it has none.
    #[inline]
    pub fn place(&mut self, time: Time) -> Time {
        if time.has_date() { time } else { self.place_time_of_day(time.nanos) }
    }

    fn place_time_of_day(&mut self, since_midnight: Nanos) -> Time {
        let mut assumptions = TimeAssumptions::ZONE;
        assumptions.add(TimeAssumptions::DAY_INFERRED);
        if self.last.is_none_or(|last| last.assumptions.has(TimeAssumptions::DAY_GUESSED)) {
            assumptions.add(TimeAssumptions::DAY_GUESSED);
        }
        let (hour, in_hour) = (since_midnight / HOUR, since_midnight % HOUR);
        let is_current = |start: Nanos| self.last.is_some_and(|last| (start..start + HOUR).contains(&last.nanos));
        let start = match self.hour {
            Some((known, start)) if known == hour && is_current(start) => start,
            _ => self.start_of_hour(hour, in_hour),
        };
        self.hour = Some((hour, start));
        Time { nanos: start.saturating_add(in_hour), assumptions }
    }

    fn start_of_hour(&self, hour: Nanos, in_hour: Nanos) -> Nanos {
        let on = |day: civil::Date| {
            let start = self.zone.to_timestamp(day.at(hour as i8, 0, 0, 0));
            start.map_or(0, time::from_timestamp).min(Nanos::MAX - HOUR)
        };
        let Some(last) = self.last else { return on(self.first_day) };
        let earliest = last.nanos.saturating_sub(MOST_STEP_BACK);
        let day_of = |nanos: Nanos| self.zone.to_datetime(time::to_timestamp(nanos)).date();
        let start = on(day_of(earliest));
        if start + in_hour >= earliest { start } else { on(day_of(earliest.saturating_add(DAY))) }
    }
}
