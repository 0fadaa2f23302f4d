//! The tool `query_logs`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};

use super::baseline::{self, Comparison};
use super::clock::Clock;
use super::cursor::Cursor;
use super::filter::Filters;
use super::output::{AnyObject, Entry, tighten, tighten_arguments};
use super::overview::{Overview, Question};
use super::query_page::{Page, Wanted};
use super::summary::Summary;
use super::{command, follow, given, point_to_syntax};
use crate::query::{Filter, Goal, Order, Search};
use crate::time::Nanos;

const DEFAULT_LIMIT: usize = 20;
const HIGHEST_LIMIT: usize = 500;

#[arguments]
#[derive(Debug, Default)]
#[schemars(transform = tighten_arguments)]
pub struct Query {
    #[serde(flatten)]
    pub filters: Filters,
    /// Default 20
    #[schemars(range(max = 500))]
    pub limit: Option<usize>,
    #[schemars(extend("enum" = ["newest", "oldest"]))]
    pub order: Option<String>,
    /// next_cursor or patterns_cursor, with the same filters
    pub cursor: Option<String>,
}

#[output]
#[schemars(transform = tighten)]
pub struct Answer {
    #[serde(flatten)]
    pub overview: Overview,
    pub entries: Vec<Entry>,
    #[schemars(with = "AnyObject")]
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub next_cursor: Option<String>,
}

/// Searches the user's logs, in any format. Returns an exact total, top patterns (marked if new or
/// rising) and entries. Filters combine. Start with log_levels ["error"]. To count, or for slowness,
/// use log_stats. Syntax and method: log_query_syntax, or file:///docs/log-query-syntax.md
#[tool(read_only)]
pub fn query_logs(query: Query) -> Result<Structured<Answer>> {
    answer(&query).map_err(point_to_syntax)
}

fn answer(query: &Query) -> Result<Structured<Answer>> {
    let cursor = given(&query.cursor).map(Cursor::parse).transpose()?;
    let clock = cursor.as_ref().map_or_else(|| Clock::new(query, &query.filters), |cursor| Clock::at(cursor.now));
    let now = clock.now;
    let is_default_size = query.limit.is_none();
    let mut question = Question::new(&query.filters, now, is_default_size)?;
    let mut search = search(query, question.filter.clone(), now)?;
    let mut wanted = Wanted::FirstPage;
    if let Some(cursor) = cursor {
        cursor.ensure_belongs_to(&search)?;
        search.until.clone_from(&cursor.until);
        if let Some(shown) = cursor.patterns_shown() {
            let most = query.limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
            wanted = Wanted::MorePatterns { shown, most };
            search.limit = 0;
        } else {
            wanted = Wanted::MoreEntries;
            search.after = Some(cursor.key);
        }
    }
    if command::is_following() {
        return follow::answer(question, search);
    }
    let found = question.source.search(&search)?;
    search.until.clone_from(&found.coverage.next_since);
    let comparison = Comparison::new(question.source.as_mut(), &search, &found, now);
    let mut overview = question.overview(found.total, found.dropped, &found.coverage)?;
    clock.finish(question.source.as_ref(), &found.coverage, &mut overview);
    let answer = Answer {
        overview,
        entries: Vec::new(),
        summary: Summary::new(&found, search.filter.window, comparison.as_ref()),
        next_cursor: None,
    };
    let page = Page { search: &search, found: &found, comparison: comparison.as_ref(), wanted, now, is_default_size };
    Ok(page.fill(answer))
}

fn search(query: &Query, filter: Filter, now: Nanos) -> Result<Search> {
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
    Ok(Search {
        // Among the new entries alone, every pattern would look new.
        baseline: baseline::window_before(filter.window, now).filter(|_| filter.since.is_none()),
        filter,
        goal: Goal::Everything,
        aggregation: None,
        order,
        limit,
        ..Search::default()
    })
}
