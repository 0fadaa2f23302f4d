//! Converts between timestamps, dates and time zones.

mod epoch;
mod moment;
mod report;
#[cfg(test)]
mod tests;

use cubby_sdk::{Result, arguments, check, tool};

const MAX_INPUT: usize = 256;

#[arguments]
pub struct Convert {
    /// Epoch s/ms/us/ns, RFC 3339 or 2822, a local date-time, or "now"
    input: String,
    /// IANA zone or offset; defaults to local
    timezone: Option<String>,
}

/// Converts a timestamp or date, or gets the current time. Returns local, UTC and epoch forms, and notes times that
/// DST skips or repeats.
#[tool(read_only)]
pub fn time_convert(Convert { input, timezone }: Convert) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    let zone = cubby_time_zone::from_argument(timezone.as_deref())?;
    Ok(report::write(&moment::read(input.trim(), &zone)?, &zone))
}

cubby_sdk::export!(tools: [time_convert]);
