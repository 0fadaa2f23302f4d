//! Times in a generated log, and the ways that programs write them.

use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

/// 2026-03-01T00:00:00Z, when every log begins.
const START_UNIX_SECONDS: u64 = 1_772_323_200;
const MONTHS: [&str; 10] = ["Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Nanoseconds since the log began.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub const fn from_minutes(minutes: u64) -> Self {
        Self(minutes * 60_000_000_000)
    }

    pub fn plus_milliseconds(self, milliseconds: u64) -> Self {
        self.plus_nanoseconds(milliseconds * 1_000_000)
    }

    pub fn plus_nanoseconds(self, nanoseconds: u64) -> Self {
        Self(self.0 + nanoseconds)
    }

    pub fn system_time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(START_UNIX_SECONDS) + Duration::from_nanos(self.0)
    }

    /// RFC 3339, with this many digits after the point.
    pub fn rfc_3339(self, digits: u32) -> impl Display {
        let (month, day) = self.month_and_day();
        let fraction = self.0 % 1_000_000_000 / 10u64.pow(9 - digits);
        fmt::from_fn(move |out| {
            write!(out, "2026-{month:02}-{day:02}T{}", self.time_of_day())?;
            if digits > 0 {
                write!(out, ".{fraction:0width$}", width = digits as usize)?;
            }
            out.write_str("Z")
        })
    }

    /// Go's `RFC3339Nano`, which drops trailing zeros.
    pub fn rfc_3339_nano(self) -> impl Display {
        let mut digits = 9;
        while digits > 0 && self.0.is_multiple_of(10u64.pow(10 - digits)) {
            digits -= 1;
        }
        self.rfc_3339(digits)
    }

    /// Syslog's `Mar  1 00:10:00`.
    pub fn rfc_3164(self) -> impl Display {
        let (month, day) = self.month_and_day();
        fmt::from_fn(move |out| write!(out, "{} {day:2} {}", MONTHS[month - 3], self.time_of_day()))
    }

    /// An access log's `01/Mar/2026:00:10:00 +0000`.
    pub fn common_log_format(self) -> impl Display {
        let (month, day) = self.month_and_day();
        fmt::from_fn(move |out| write!(out, "{day:02}/{}/2026:{} +0000", MONTHS[month - 3], self.time_of_day()))
    }

    /// Months of 28 days keep every date real.
    fn month_and_day(self) -> (usize, usize) {
        let days = (self.0 / 1_000_000_000 / 86_400) as usize;
        (3 + days / 28, 1 + days % 28)
    }

    fn time_of_day(self) -> impl Display {
        let seconds = self.0 / 1_000_000_000;
        fmt::from_fn(move |out| write!(out, "{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60))
    }
}
