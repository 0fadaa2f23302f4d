//! Instants, and how they are shown.

use jiff::Timestamp;

/// Nanoseconds since 1970 in UTC, which reaches from 1678 to 2262.
pub type Nanos = i64;

pub const SECOND: Nanos = 1_000_000_000;
pub const MINUTE: Nanos = 60 * SECOND;
pub const HOUR: Nanos = 60 * MINUTE;
pub const DAY: Nanos = 24 * HOUR;

pub fn now() -> Nanos {
    from_timestamp(Timestamp::now())
}

/// A file's time. One that is not known is taken to be now.
pub fn from_system(time: std::io::Result<std::time::SystemTime>) -> Nanos {
    time.ok().and_then(|time| time.try_into().ok()).map_or_else(now, from_timestamp)
}

/// An RFC 3339 stamp.
pub fn parse(stamp: &[u8]) -> Option<Nanos> {
    jiff::fmt::temporal::DateTimeParser::new().parse_timestamp(stamp).ok().map(from_timestamp)
}

/// An instant out of range becomes the nearest one in range.
pub fn from_timestamp(timestamp: Timestamp) -> Nanos {
    timestamp.as_nanosecond().clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos
}

pub fn to_timestamp(time: Nanos) -> Timestamp {
    Timestamp::from_nanosecond(time.into()).unwrap_or_default()
}

/// RFC 3339 in UTC, with 0, 3, 6 or 9 digits of fraction.
pub fn show(time: Nanos) -> String {
    let digits = [(SECOND, 0), (1_000_000, 3), (1_000, 6)].into_iter().find(|(unit, _)| time % unit == 0);
    format!("{:.*}", digits.map_or(9, |(_, digits)| digits), to_timestamp(time))
}

/// A length of time in its two largest units, such as `2h5m`.
pub fn show_length(length: Nanos) -> String {
    let length = length.saturating_abs();
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    let largest = units.iter().position(|(unit, _)| length >= *unit).unwrap_or(3);
    let (unit, name) = units[largest];
    match units.get(largest + 1) {
        Some((small, small_name)) if length % unit >= *small => {
            format!("{}{name}{}{small_name}", length / unit, length % unit / small)
        }
        _ => format!("{}{name}", length / unit),
    }
}

/// Widens a span of time to hold another.
#[inline]
pub fn widen(span: &mut Option<(Nanos, Nanos)>, (first, last): (Nanos, Nanos)) {
    *span = Some(span.map_or((first, last), |span| (span.0.min(first), span.1.max(last))));
}
