//! The tool `query_logs`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};
use serde::Serialize;

use super::baseline::{self, Comparison};
use super::caveats::Caveats;
use super::cursor::Cursor;
use super::empty::{self, Empty};
use super::output::{AnyObject, Entry, tighten, tighten_arguments};
use super::query_page::{Page, Wanted};
use super::sources::Choice;
use super::summary::Summary;
use super::{filter, given, point_to_syntax, window};
use crate::level::Level;
use crate::query::{Goal, Order, Search};
use crate::sources::Found;
use crate::time::{self, Nanos, SECOND};

const DEFAULT_LIMIT: usize = 20;
const HIGHEST_LIMIT: usize = 500;

#[arguments]
#[derive(Default)]
#[schemars(transform = tighten_arguments)]
pub struct Query {
    /// Exact name, any case
    pub service: Option<String>,
    /// The last "30m", "1h30m", "2 days"
    pub time_range: Option<String>,
    /// Inclusive. RFC 3339, or a date with or without a time
    pub start: Option<String>,
    /// Exclusive
    pub end: Option<String>,
    /// Of trace, debug, info, warn, error, fatal. error includes fatal
    pub log_levels: Option<Vec<String>>,
    /// Substring, any case, stack traces included
    pub keyword: Option<String>,
    pub regex: Option<String>,
    /// Exact values, as in {"http.status":500}
    pub fields: Option<AnyObject>,
    /// For times with no zone, as in "Asia/Shanghai"
    pub timezone: Option<String>,
    /// Default 20
    #[schemars(range(max = 500))]
    pub limit: Option<usize>,
    #[schemars(extend("enum" = ["newest", "oldest"]))]
    pub order: Option<String>,
    /// next_cursor or patterns_cursor, with the same filters
    pub cursor: Option<String>,
    /// One of other_sources
    pub source: Option<String>,
}

#[output]
#[schemars(transform = tighten)]
pub struct Answer {
    pub total: u64,
    pub complete: bool,
    #[serde(flatten)]
    pub sources: Choice,
    #[serde(flatten)]
    pub caveats: Caveats,
    pub entries: Vec<Entry>,
    #[schemars(with = "AnyObject")]
    pub query: Understood,
    #[schemars(with = "AnyObject")]
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "AnyObject")]
    pub empty: Option<Empty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub next_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Understood {
    pub service: Option<String>,
    pub start: Option<String>,
    pub end: Option<String>,
    pub now: String,
    pub log_levels: Vec<Level>,
    pub timezone: String,
    pub newest_entry: Option<String>,
    pub newest_entry_age_seconds: Option<i64>,
    pub dropped_no_time: u64,
    pub dropped_no_level: u64,
}

/// Searches the user's logs, in any format. Returns an exact total, counts by level, service and
/// time, top patterns (marked if new or rising), and entries with file and line. Filters combine.
/// Start with log_levels ["error"]. Syntax and method: file:///docs/log-query-syntax.md
#[tool(read_only)]
pub fn query_logs(query: Query) -> Result<Structured<Answer>> {
    answer(&query).map_err(point_to_syntax)
}

fn answer(query: &Query) -> Result<Structured<Answer>> {
    let cursor = given(&query.cursor).map(Cursor::parse).transpose()?;
    let now = cursor.as_ref().map_or_else(|| time::now() / SECOND * SECOND, |cursor| cursor.now);
    let mut search = search(query, now)?;
    let mut wanted = Wanted::FirstPage;
    if let Some(cursor) = cursor {
        cursor.ensure_belongs_to(&search)?;
        if let Some(shown) = cursor.patterns_shown() {
            let most = query.limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
            wanted = Wanted::MorePatterns { shown, most };
            search.limit = 0;
        } else {
            wanted = Wanted::MoreEntries;
            search.after = Some(cursor.key);
        }
    }
    let sources = Choice::new(given(&query.source), false)?;
    let mut source = sources.open(given(&query.timezone))?;
    let found = source.search(&search)?;
    let comparison = Comparison::new(source.as_mut(), &search, &found, now);
    let is_empty = found.total == 0 && !found.coverage.is_partial;
    let is_default_size = query.limit.is_none();
    let mut caveats = Caveats::new(&found.coverage, is_default_size);
    for (name, text) in [("time_range", &query.time_range), ("start", &query.start), ("end", &query.end)] {
        if let Some(warning) = given(text).and_then(|text| window::month_warning(name, text)) {
            caveats.warnings.push(warning);
        }
    }
    let answer = Answer {
        total: found.total,
        complete: !found.coverage.is_partial,
        sources,
        caveats,
        entries: Vec::new(),
        query: understood(&search, &found, now),
        summary: Summary::new(&found, search.filter.window, comparison.as_ref()),
        empty: if is_empty { empty::explain(source.as_mut(), &search.filter, &found.coverage)? } else { None },
        next_cursor: None,
    };
    let page = Page { search: &search, found: &found, comparison: comparison.as_ref(), wanted, now, is_default_size };
    Ok(page.fill(answer))
}

fn search(query: &Query, now: Nanos) -> Result<Search> {
    let order = match given(&query.order) {
        None | Some("newest") => Order::Newest,
        Some("oldest") => Order::Oldest,
        Some(other) => {
            return Err(Error::invalid_input(format!("order: {other:?} is neither \"newest\" nor \"oldest\".")));
        }
    };
    let limit = query.limit.unwrap_or(DEFAULT_LIMIT);
    if limit > HIGHEST_LIMIT {
        return Err(Error::invalid_input(format!(
            "limit: it may be {HIGHEST_LIMIT} at most. For more, pass `next_cursor` as `cursor`."
        )));
    }
    let filter = filter::filter(query, now)?;
    Ok(Search {
        baseline: baseline::window_before(filter.window, now),
        filter,
        goal: Goal::Everything,
        order,
        limit,
        after: None,
    })
}

fn understood(search: &Search, found: &Found, now: Nanos) -> Understood {
    let newest = found.coverage.span.map(|(_, newest)| newest);
    Understood {
        service: search.filter.service.clone(),
        start: search.filter.window.start.map(time::show),
        end: search.filter.window.end.map(time::show),
        now: time::show(now),
        log_levels: search.filter.levels.clone(),
        timezone: found.coverage.timezone.clone(),
        newest_entry: newest.map(time::show),
        newest_entry_age_seconds: newest.map(|newest| time::now().saturating_sub(newest) / SECOND),
        dropped_no_time: found.dropped.no_time,
        dropped_no_level: found.dropped.no_level,
    }
}
