//! The tool `log_stats`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};
use serde::Serialize;
use serde_json::Value;

use super::clock::Clock;
use super::filter::{Filters, tighten_with_bare_filters};
use super::output::{AnyObject, tighten};
use super::overview::{Overview, Question};
use super::stats_plan::{self, HIGHEST_LIMIT, Layout};
use super::{cell, draw, point_to_syntax, stats_text, summary, units, unknown_field};
use crate::query::stats::{Column, Combined, FieldGaps, Group, Metric, Table};
use crate::query::{Filter, Goal, Number, Order, Search, Window};
use crate::sources::Coverage;
use crate::time::{self, Nanos};

/// The lengths that values are cut to in turn, while the result is too large.
const VALUE_ROOMS: [usize; 7] = [2000, 500, 250, 160, 110, 70, 40];

#[arguments]
#[derive(Debug, Default)]
#[schemars(transform = tighten_with_bare_filters)]
pub struct Stats {
    /// Up to 3 fields
    pub group_by: Option<Vec<String>>,
    /// count (default), distinct(f), sum(f), avg(f), min(f), max(f), p95(f), share(status >= 500), count(rt > 1)
    pub metrics: Option<Vec<String>>,
    /// Row per "1m"
    pub interval: Option<String>,
    /// Also for the window before
    pub compare: Option<bool>,
    pub order_by: Option<String>,
    pub limit: Option<usize>,
    #[serde(flatten)]
    pub filters: Filters,
}

#[output]
#[schemars(transform = tighten)]
pub struct Answer {
    pub columns: Vec<String>,
    #[schemars(extend("items" = {"type": "array"}))]
    pub rows: Vec<Vec<Value>>,
    #[serde(flatten)]
    #[schemars(with = "super::overview::Totals")]
    pub overview: Overview,
    #[serde(flatten)]
    #[schemars(skip)]
    pub notes: Notes,
}

/// What the rows do not show.
#[derive(Serialize)]
pub struct Notes {
    /// How many rows there would be with no limit.
    pub groups: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<LeftOut>,
    /// Each metric over all the matches, if there are several rows. Distinct counts and percentiles do not add up.
    #[serde(skip_serializing_if = "AnyObject::is_empty")]
    pub overall: AnyObject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Before>,
    /// Given if the rows add up several services, which may each have logged the same request.
    #[serde(skip_serializing_if = "AnyObject::is_empty")]
    pub by_service: AnyObject,
    /// For each field, how many matches lack it.
    pub missing: AnyObject,
    #[serde(skip_serializing_if = "AnyObject::is_empty")]
    pub not_numbers: AnyObject,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approximate: Vec<String>,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub groups: u64,
    pub entries: u64,
    /// By column.
    pub metrics: AnyObject,
}

/// The window that `compare` compares with.
#[derive(Serialize)]
pub struct Before {
    pub start: Option<String>,
    pub end: Option<String>,
    pub total: u64,
}

/// Counts and measures log entries by any field or by time: who causes the 5xx, which route got slow.
/// Takes query_logs' filters.
#[tool(read_only)]
pub fn log_stats(stats: Stats) -> Result<Structured<Answer>> {
    answer(&stats).map_err(point_to_syntax)
}

fn answer(stats: &Stats) -> Result<Structured<Answer>> {
    let clock = Clock::new(&stats, &stats.filters);
    let mut question = Question::new(&stats.filters, clock.now, stats.limit.is_none())?;
    let layout = stats_plan::read(stats, &question.filter, question.now)?;
    let (mut table, coverage) = question.source.stats(&question.filter, &layout.plan)?;
    let mut overview = question.overview(table.total, table.dropped, &coverage)?;

    let lacked_by_all = table.gaps.iter().filter(|gaps| table.total > 0 && gaps.missing == table.total);
    let lacked_by_all: Vec<String> = lacked_by_all.map(|gaps| gaps.field.clone()).collect();
    if let Some(unknown) = unknown_field::find(question.source.as_mut(), &question.filter, &lacked_by_all)? {
        // A few new entries may well lack a field that older ones have.
        match question.filter.since {
            Some(_) => overview.caveats.warnings.push(unknown.warning()),
            None => overview.empty = Some(unknown.into()),
        }
    } else if !lacked_by_all.is_empty() {
        overview.caveats.warnings.push(format!(
            "None of the matches has {lacked_by_all:?}. list_log_fields with the same filters shows the fields that they have."
        ));
    }
    if overview.has_unknown_field() {
        table = Table { total: table.total, gaps: table.gaps, ..Table::default() };
    }
    if !coverage.is_partial {
        let conditions = layout.plan.metrics.iter().filter_map(Metric::condition);
        for warning in units::warnings(question.source.as_mut(), &question.filter, conditions)? {
            if !overview.caveats.warnings.contains(&warning) {
                overview.caveats.warnings.push(warning);
            }
        }
    }
    if let Some(first) = first_time(&mut question, &layout, &coverage)? {
        overview.caveats.warnings.extend(comparison_warning(&layout, &table, first));
    }
    clock.finish(question.source.as_ref(), &coverage, &mut overview);
    if table.left_out.is_some() {
        overview.caveats.advice.push(advice_on_more(&layout));
    }

    let columns = layout.columns.iter().map(|(name, _)| name.clone()).collect();
    let answer = Answer { columns, rows: Vec::new(), overview, notes: notes(&layout, &table) };
    fill(answer, &layout, &table.rows, &coverage, question.is_default_size)
}

fn fill(
    mut answer: Answer,
    layout: &Layout,
    groups: &[Group],
    coverage: &Coverage,
    is_default_size: bool,
) -> Result<Structured<Answer>> {
    let advice_count = answer.overview.caveats.advice.len();
    for room in VALUE_ROOMS {
        answer.rows = groups.iter().map(|group| row(group, layout, room)).collect();
        let advice = &mut answer.overview.caveats.advice;
        advice.truncate(advice_count);
        if groups.iter().flat_map(|group| &group.keys).flatten().any(|key| key.chars().nth(room).is_some()) {
            advice.push(format!(
                "Values that end in … were cut to {room} characters. A smaller `limit` leaves more room."
            ));
        }
        let text = stats_text::write(&answer, layout, coverage);
        let is_last = VALUE_ROOMS.last() == Some(&room);
        if draw::fits_briefly(text.text(), &answer, is_default_size && !is_last) {
            return Ok(Structured::styled(answer, text));
        }
    }
    Err(Error::invalid_input(
        "limit: that many rows are more than a result can hold. Lower it, or ask for fewer columns.",
    ))
}

fn row(group: &Group, layout: &Layout, room: usize) -> Vec<Value> {
    let cell = |(name, column): &(String, Column)| match *column {
        Column::Time => group.time.map(time::show).into(),
        Column::Field(index) => group.keys[index].as_ref().map(|key| cell::value(name, key, room)).into(),
        Column::Metric(index) => measure(group.metrics[index], &layout.plan.metrics[index]),
        Column::Before(index) => measure(group.before[index], &layout.plan.metrics[index]),
    };
    layout.columns.iter().map(cell).collect()
}

fn measure(value: Option<Number>, metric: &Metric) -> Value {
    match value {
        Some(Number::Integer(nanos)) if metric.is_time() => nanos.try_into().ok().map(time::show).into(),
        _ => value.map(Number::to_json).into(),
    }
}

fn by_column(combined: &Combined, layout: &Layout) -> AnyObject {
    let names = layout.columns.iter().filter(|(_, column)| matches!(column, Column::Metric(_) | Column::Before(_)));
    let values = combined.metrics.iter().chain(&combined.before).zip(layout.plan.metrics.iter().cycle());
    names.zip(values).map(|((name, _), (value, metric))| (name.clone(), measure(*value, metric))).collect()
}

fn notes(layout: &Layout, table: &Table) -> Notes {
    let left_out = table.left_out.as_ref().map(|rest| LeftOut {
        groups: table.group_count.saturating_sub(table.rows.len() as u64),
        entries: rest.entries,
        metrics: by_column(rest, layout),
    });
    // A count alone is the `total`.
    let overall = table.overall.as_ref().filter(|_| layout.plan.metrics != [Metric::Count]);
    let before = layout.plan.before.map(|window| Before {
        start: window.start.map(time::show),
        end: window.end.map(time::show),
        total: table.total_before,
    });
    let with_words = table.gaps.iter().filter(|gaps| gaps.not_numbers > 0);
    Notes {
        groups: table.group_count,
        left_out,
        overall: overall.map(|overall| by_column(overall, layout)).unwrap_or_default(),
        before,
        by_service: mixed_services(layout, table),
        missing: table.gaps.iter().map(|FieldGaps { field, missing, .. }| (field.clone(), (*missing).into())).collect(),
        not_numbers: with_words.map(|gaps| (gaps.field.clone(), gaps.not_numbers.into())).collect(),
        approximate: table.approximate.clone(),
    }
}

fn mixed_services(layout: &Layout, table: &Table) -> AnyObject {
    let are_apart = layout.plan.group_by.iter().any(|field| field == "service" || field == "file");
    if are_apart || table.by_service.len() < 2 {
        return AnyObject::new();
    }
    summary::by_service(&table.by_service)
}

/// When the logs that are compared begin. One service's may begin after the others'.
fn first_time(question: &mut Question, layout: &Layout, coverage: &Coverage) -> Result<Option<Nanos>> {
    let Some((first, _)) = coverage.span.filter(|_| layout.plan.before.is_some()) else { return Ok(None) };
    let Some(service) = question.filter.service.clone() else { return Ok(Some(first)) };
    // The window leaves out the entries with no time.
    let filter =
        Filter { service: Some(service), window: Window { start: Some(first), end: None }, ..Filter::default() };
    let search = Search { filter, goal: Goal::Page, order: Order::Oldest, limit: 1, ..Search::default() };
    let found = question.source.search(&search)?;
    Ok(found.entries.first().and_then(|entry| entry.time).filter(|_| !found.coverage.is_partial))
}

/// Counts and sums of two windows can be compared only if the logs cover both.
fn comparison_warning(layout: &Layout, table: &Table, first: Nanos) -> Option<String> {
    let (start, end) = layout.plan.before.and_then(|before| before.start.zip(before.end))?;
    let slack = layout.plan.shift() / 20;
    let extent = match first {
        _ if first >= end && table.total_before == 0 => "so there is nothing to compare with",
        _ if first > start.saturating_add(slack) => "so counts and sums for the window before cover less time",
        _ => return None,
    };
    Some(format!("The logs begin at {}, {extent}. Start the window when the trouble began.", time::show(first)))
}

fn advice_on_more(layout: &Layout) -> String {
    let or_else = match layout.plan.sorting.column {
        Column::Time => "lengthen `interval`, or pass `order_by` \"time desc\" or a metric",
        _ => "or narrow the filters",
    };
    format!("For the other rows, raise `limit` (up to {HIGHEST_LIMIT}), {or_else}.")
}
