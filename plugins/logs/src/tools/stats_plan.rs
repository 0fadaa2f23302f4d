//! Checks the arguments of `log_stats`, and turns them into a plan.

use cubby_sdk::{Error, Result};
use jiff::civil::date;

use super::stats::Stats;
use super::{argument_zone, baseline, given, window};
use crate::mask;
use crate::query::stats::{Column, Interval, Metric, Plan, Sorting};
use crate::query::{Filter, Window};
use crate::time::{self, Nanos, SECOND};

const DEFAULT_LIMIT: usize = 20;
pub const HIGHEST_LIMIT: usize = 2000;
const MOST_GROUP_FIELDS: usize = 3;
const MOST_METRICS: usize = 12;
const LONGEST_ITEM: usize = 1024;
const METRICS: &str = "The metrics are count, count(CONDITION), share(CONDITION), distinct(f), sum(f), avg(f), min(f), \
    max(f), and percentiles such as p50(f) and p99.9(f). min(timestamp) and max(timestamp) give times.";

/// A plan, and the name of each column of its rows.
pub struct Layout {
    pub plan: Plan,
    pub columns: Vec<(String, Column)>,
}

pub fn read(stats: &Stats, filter: &Filter, now: Nanos) -> Result<Layout> {
    let group_by = group_by(stats.group_by.as_deref().unwrap_or_default())?;
    let mut metric_names =
        items("metrics", stats.metrics.iter().flatten().flat_map(|item| split_metrics(item)), MOST_METRICS)?;
    if metric_names.is_empty() {
        metric_names.push("count".into());
    }
    let metrics = metric_names.iter().map(|name| metric(name)).collect::<Result<_>>()?;
    let limit = stats.limit.unwrap_or(DEFAULT_LIMIT);
    if limit > HIGHEST_LIMIT {
        return Err(Error::invalid_input(format!("limit: it may be {HIGHEST_LIMIT} at most.")));
    }
    let mut plan = Plan::new(group_by, metrics, limit);
    if let Some(length) = given(&stats.interval) {
        plan.interval = Some(interval(length, given(&stats.filters.timezone), filter.window.start.unwrap_or(now))?);
        plan.sorting = Sorting { column: Column::Time, is_descending: false };
    }
    if stats.compare == Some(true) {
        plan.before = Some(window_before(filter, now)?);
    }
    let columns = columns(&plan, &metric_names);
    if let Some(order) = given(&stats.order_by) {
        plan.sorting = sorting(order, &columns)?;
    }
    Ok(Layout { plan, columns })
}

fn items<'a>(argument: &str, written: impl Iterator<Item = &'a str>, most: usize) -> Result<Vec<String>> {
    let items: Vec<String> = written.map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect();
    if items.len() > most || items.iter().any(|item| item.len() > LONGEST_ITEM) {
        return Err(Error::invalid_input(format!(
            "{argument}: give at most {most}, each of {LONGEST_ITEM} bytes at most."
        )));
    }
    Ok(items)
}

fn group_by(written: &[String]) -> Result<Vec<String>> {
    let names = written.iter().flat_map(|item| match item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => vec![quoted],
        None => item.split(',').collect(),
    });
    items("group_by", names, MOST_GROUP_FIELDS)
}

/// `count, p95(rt)` is two, but a comma in brackets or quotes parts nothing.
fn split_metrics(written: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0_i32, None);
    written.split(move |character| {
        match (character, quote) {
            (_, Some(open)) if character == open => quote = None,
            (_, Some(_)) => {}
            ('\'' | '"', _) => quote = Some(character),
            ('(', _) => depth += 1,
            (')', _) => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && quote.is_none()
    })
}

fn metric(written: &str) -> Result<Metric> {
    let metric = Metric::parse(written)
        .map_err(|error| Error::invalid_input(format!("metrics: in {written:?}, {error}\n{METRICS}")))?;
    if metric.measured().is_some_and(|field| mask::is_secret_name(field)) {
        return Err(Error::invalid_input(format!(
            "metrics: {written:?} would show a field that is named as a credential. Only count and distinct work on it."
        )));
    }
    Ok(metric)
}

/// Days start at midnight and weeks on Monday, by the offset that the zone has at `near`.
fn interval(written: &str, timezone: Option<&str>, near: Nanos) -> Result<Interval> {
    let length = window::length(written).filter(|length| *length >= SECOND / 1000).ok_or_else(|| {
        Error::invalid_input(format!(
            "interval: {written:?} is not a length of time. Give one such as \"10s\", \"1m\" or \"1d\"."
        ))
    })?;
    let offset = argument_zone(timezone)?.to_offset(time::to_timestamp(near));
    let monday = offset.to_timestamp(date(2000, 1, 3).at(0, 0, 0, 0));
    Ok(Interval { length, origin: monday.map_or(0, time::from_timestamp) })
}

fn window_before(filter: &Filter, now: Nanos) -> Result<Window> {
    if filter.since.is_some() {
        return Err(Error::invalid_input("compare: it compares two windows of time, so leave `since` out."));
    }
    baseline::window_before(filter.window, now).ok_or_else(|| {
        Error::invalid_input(
            "compare: it needs a window that starts in the past. Give `start` as the time when the trouble began, or a `time_range` such as \"15m\".",
        )
    })
}

fn columns(plan: &Plan, metric_names: &[String]) -> Vec<(String, Column)> {
    let mut columns = Vec::new();
    columns.extend(plan.interval.map(|_| ("time".into(), Column::Time)));
    columns.extend(plan.group_by.iter().enumerate().map(|(index, name)| (name.clone(), Column::Field(index))));
    let metrics = || metric_names.iter().enumerate();
    columns.extend(metrics().map(|(index, name)| (name.clone(), Column::Metric(index))));
    if plan.before.is_some() {
        columns.extend(metrics().map(|(index, name)| (format!("before:{name}"), Column::Before(index))));
    }
    columns
}

/// A column's name, with `asc` or `desc` after it or `-` before it.
fn sorting(written: &str, columns: &[(String, Column)]) -> Result<Sorting> {
    let (name, is_descending) = match written.rsplit_once(' ') {
        Some((name, word)) if word.eq_ignore_ascii_case("asc") => (name, Some(false)),
        Some((name, word)) if word.eq_ignore_ascii_case("desc") => (name, Some(true)),
        _ => written.strip_prefix('-').map_or((written, None), |name| (name, Some(true))),
    };
    let plain = |name: &str| name.replace(' ', "").replace("(*)", "").to_lowercase();
    let exact = columns.iter().find(|(column, _)| column == name);
    let Some((_, column)) = exact.or_else(|| columns.iter().find(|(column, _)| plain(column) == plain(name))) else {
        let names: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
        return Err(Error::invalid_input(format!(
            "order_by: {name:?} is not a column. Give one of {names:?}, with asc or desc after it, or add it to `metrics`."
        )));
    };
    let is_metric = matches!(column, Column::Metric(_) | Column::Before(_));
    Ok(Sorting { column: *column, is_descending: is_descending.unwrap_or(is_metric) })
}
