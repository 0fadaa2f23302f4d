//! Explains cron expressions and lists their next runs.

mod schedule;
mod start;
#[cfg(test)]
mod tests;

use cubby_sdk::{Result, arguments, check, tool};

#[arguments]
pub struct Parse {
    /// 5 fields, 6 with seconds first, or @daily etc.
    input: String,
    /// IANA zone or offset; defaults to local
    timezone: Option<String>,
    /// ISO start time; defaults to now
    from: Option<String>,
    /// Number of runs
    #[serde(default = "default_count")]
    #[schemars(range(min = 1, max = 100))]
    count: u8,
}

fn default_count() -> u8 {
    5
}

/// Checks a cron schedule. Returns it in plain words, and its next runs with daylight saving applied.
#[tool(read_only)]
pub fn cron_parse(Parse { input, timezone, from, count }: Parse) -> Result<String> {
    check::filled("input", &input, check::KIB)?;
    let zone = cubby_time_zone::from_argument(timezone.as_deref())?;
    let start = start::read(from.as_deref().unwrap_or_default().trim(), zone)?;
    schedule::report(&input, &start, count.into())
}

cubby_sdk::export!(tools: [cron_parse]);
