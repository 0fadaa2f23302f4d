//! A cursor holds the first page's clock, so that `time_range` does not slide, a check that the
//! query is the same, the first page's `next_since`, so that every page ends where it did, and the
//! source's key of the last entry shown, or how many patterns were.

use cubby_sdk::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::query::Search;
use crate::time::Nanos;

/// No source's key starts so.
const PATTERNS: &str = "patterns-";

pub struct Cursor {
    pub now: Nanos,
    check: u32,
    pub until: Option<String>,
    pub key: String,
}

fn check(search: &Search, until: Option<&str>, key: &str) -> u32 {
    xxh3_64(format!("{:?}", (&search.filter, search.order, until, key)).as_bytes()) as u32
}

fn invalid(why: &str) -> Error {
    Error::invalid_input(format!(
        "cursor: {why}. Pass a result's `next_cursor` unchanged, with the same filters and order, or leave it out."
    ))
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let [now, check, length, rest] = text.splitn(4, '.').collect::<Vec<_>>()[..] else { return None };
            let (until, key) = rest.split_at_checked(length.parse().ok()?)?;
            Some(Self {
                now: Nanos::from_str_radix(now, 16).ok()?,
                check: u32::from_str_radix(check, 16).ok()?,
                until: (!until.is_empty()).then(|| until.into()),
                key: key.into(),
            })
        };
        parse().ok_or_else(|| invalid("it is not one that query_logs gave"))
    }

    pub fn write(search: &Search, now: Nanos, key: &str) -> String {
        let check = check(search, search.until.as_deref(), key);
        let until = search.until.as_deref().unwrap_or_default();
        format!("{now:x}.{check:x}.{}.{until}{key}", until.len())
    }

    pub fn write_for_patterns(search: &Search, now: Nanos, shown: usize) -> String {
        Self::write(search, now, &format!("{PATTERNS}{shown}"))
    }

    /// How many patterns were shown, if it is a cursor for patterns.
    pub fn patterns_shown(&self) -> Option<usize> {
        self.key.strip_prefix(PATTERNS)?.parse().ok()
    }

    pub fn ensure_belongs_to(&self, search: &Search) -> Result<()> {
        if self.check == check(search, self.until.as_deref(), &self.key) {
            Ok(())
        } else {
            Err(invalid("it was changed, or is from another query"))
        }
    }
}
