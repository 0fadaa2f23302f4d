//! A cursor holds the first page's clock, so that `time_range` does not slide, a check that the
//! query is the same, and the source's key of the last entry shown, or how many patterns were.

use cubby_sdk::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::query::Search;
use crate::time::Nanos;

/// No source's key starts so.
const PATTERNS: &str = "patterns-";

pub struct Cursor {
    pub now: Nanos,
    check: u32,
    pub key: String,
}

fn check(search: &Search, key: &str) -> u32 {
    xxh3_64(format!("{:?}", (&search.filter, search.order, key)).as_bytes()) as u32
}

fn invalid(why: &str) -> Error {
    Error::invalid_input(format!(
        "cursor: {why}. Pass a result's `next_cursor` unchanged, with the same filters and order, or leave it out."
    ))
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let [now, check, key] = text.splitn(3, '.').collect::<Vec<_>>()[..] else { return None };
            Some(Self {
                now: Nanos::from_str_radix(now, 16).ok()?,
                check: u32::from_str_radix(check, 16).ok()?,
                key: key.into(),
            })
        };
        parse().ok_or_else(|| invalid("it is not one that query_logs gave"))
    }

    pub fn write(search: &Search, now: Nanos, key: &str) -> String {
        format!("{now:x}.{:x}.{key}", check(search, key))
    }

    pub fn write_for_patterns(search: &Search, now: Nanos, shown: usize) -> String {
        Self::write(search, now, &format!("{PATTERNS}{shown}"))
    }

    /// How many patterns were shown, if it is a cursor for patterns.
    pub fn patterns_shown(&self) -> Option<usize> {
        self.key.strip_prefix(PATTERNS)?.parse().ok()
    }

    pub fn ensure_belongs_to(&self, search: &Search) -> Result<()> {
        if self.check == check(search, &self.key) {
            Ok(())
        } else {
            Err(invalid("it was changed, or is from another query"))
        }
    }
}
