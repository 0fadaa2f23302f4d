//! The filter `since`. A cluster keeps no order of arrival across its shards, so a token marks the newest time.
//! It also counts the entries up to there, which shows whether any came late.

use std::cmp::Ordering;

use cubby_sdk::{Error, Result};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::OpenSearch;
use super::dsl::not;
use super::mapping::MILLISECOND;
use crate::query::Window;
use crate::time::{self, Nanos};

const PREFIX: &str = "os1";

/// What the cluster held at one moment.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The millisecond after the newest entry.
    end: Nanos,
    /// How many entries are before `end`, or have no time.
    count: u64,
}

/// What `since` selects.
pub struct Arrivals {
    pub clause: Value,
    /// Why some that arrived may not be among them.
    pub lateness: Option<String>,
    /// The token that gives those that follow.
    pub next_since: String,
}

impl OpenSearch {
    fn between(&self, start: Nanos, end: Option<Nanos>) -> Value {
        self.mapping.within(Window { start: Some(start), end })
    }

    fn count_before(&self, end: Nanos) -> Result<u64> {
        self.count(not(self.between(end, None)))
    }

    /// Entries stamped in the future wait for their time, or one wrong clock would hide all that follows.
    fn mark(&self) -> Result<Mark> {
        if let Some(mark) = self.mark.get() {
            return Ok(*mark);
        }
        let after = |newest: Option<Nanos>| newest.map_or(0, |newest| newest.saturating_add(MILLISECOND));
        let newest = self.span.map(|(_, last)| last);
        let mut mark = Mark { end: after(newest), count: self.entry_count };
        if newest.is_some_and(|newest| newest >= self.opened) {
            let past = self.mapping.within(Window { start: None, end: Some(self.opened) });
            let sort =
                json!([{&self.mapping.time: {"order": "desc", "unmapped_type": "date", "numeric_type": "date"}}]);
            let body = json!({"size": 1, "_source": false, "track_total_hits": false, "query": past, "sort": sort});
            let newest = self.client.search(body)?["hits"]["hits"][0]["sort"][0].as_i64();
            mark.end = after(newest.map(|newest| newest.saturating_mul(MILLISECOND)));
            mark.count = self.count_before(mark.end)?;
        }
        Ok(*self.mark.get_or_init(|| mark))
    }

    fn token_prefix(&self) -> String {
        let settings = &self.client.settings;
        let identity = format!("{} {}", settings.url, settings.index);
        format!("{PREFIX}-{:x}-", xxh3_64(identity.as_bytes()) as u32)
    }

    fn write_token(&self, Mark { end, count }: Mark) -> String {
        let body = format!("{}{:x}-{count:x}", self.token_prefix(), end / MILLISECOND);
        format!("{body}-{}", check(&body))
    }

    fn parse_token(&self, token: &str) -> Result<Mark> {
        let refuse = |cause: &str| {
            Error::invalid_input(format!(
                "since: {cause}. Pass a `next_since` that the source {:?} gave, or leave `since` out to get one.",
                self.client.name
            ))
        };
        if !token.starts_with(PREFIX) {
            return Err(refuse("it is not from a cluster"));
        }
        let damaged = || refuse("it was changed or cut short");
        let (body, _) = token.rsplit_once('-').filter(|(body, given)| check(body) == *given).ok_or_else(damaged)?;
        let numbers = body.strip_prefix(&self.token_prefix()).ok_or_else(|| refuse("it is from another source"))?;
        let number = |text| u64::from_str_radix(text, 16).map_err(|_| damaged());
        let (end, count) = numbers.split_once('-').ok_or_else(damaged)?;
        Ok(Mark { end: (number(end)? as Nanos).saturating_mul(MILLISECOND), count: number(count)? })
    }

    /// `until` is the token of an earlier page of the same answer.
    pub(super) fn arrivals(&self, since: Option<&str>, until: Option<&str>) -> Result<Arrivals> {
        let earlier = since.map(|token| self.parse_token(token)).transpose()?;
        let mark = until.map_or_else(|| self.mark(), |token| self.parse_token(token))?;
        let next_since = self.write_token(mark);
        let Some(earlier) = earlier else {
            // What has arrived after the mark is left to the call that passes it.
            return Ok(Arrivals { clause: not(self.between(mark.end, Some(self.opened))), lateness: None, next_since });
        };
        let (count, end) = (self.count_before(earlier.end)?, time::show(earlier.end));
        let lateness = match count.cmp(&earlier.count) {
            Ordering::Equal => None,
            Ordering::Greater => Some(format!(
                "Entries that arrived after `since` with no time, or with one before {end}, are missing: at least {}, \
                 counted before the other filters. A cluster cannot tell which they are. To see them, use `start` in \
                 place of `since`.",
                count - earlier.count
            )),
            Ordering::Less => Some(format!(
                "Entries were deleted after `since`, so the cluster cannot tell whether any arrived with a time \
                 before {end}. Those would be missing. To be sure, use `start` in place of `since`."
            )),
        };
        Ok(Arrivals { clause: self.between(earlier.end, Some(mark.end)), lateness, next_since })
    }
}

fn check(body: &str) -> String {
    format!("{:04x}", xxh3_64(body.as_bytes()) as u16)
}
