//! The answer of `log_stats` as text.

use cubby_sdk::Styled;
use serde_json::Value;

use super::cell::{show_metric, show_value};
use super::draw::{self, Canvas, number};
use super::output::AnyObject;
use super::stats::{Answer, Notes};
use super::stats_plan::Layout;
use super::table::{self, Align};
use crate::mask;
use crate::query::Number;
use crate::query::stats::Column;
use crate::sources::Coverage;
use crate::time::SECOND;

pub fn write(answer: &Answer, layout: &Layout, coverage: &Coverage) -> Styled {
    let is_time = |column: &Column| match column {
        Column::Time => true,
        Column::Field(_) => false,
        Column::Metric(index) | Column::Before(index) => layout.plan.metrics[*index].is_time(),
    };
    let cells = answer.rows.iter().flat_map(|row| row.iter().zip(&layout.columns));
    let times = cells.filter_map(|(value, (_, column))| match value {
        Value::String(time) if is_time(column) => Some(time),
        _ => None,
    });
    let mut canvas = Canvas::new(times.chain(answer.overview.times()));
    answer.overview.write(&mut canvas, coverage);
    let has_matches = answer.overview.total > 0 || answer.notes.before.as_ref().is_some_and(|before| before.total > 0);
    if has_matches && !answer.overview.has_unknown_field() {
        write_rows(&mut canvas, answer, layout);
        write_notes(&mut canvas, &answer.notes);
    }
    answer.overview.write_advice(&mut canvas);
    canvas.finish()
}

fn write_rows(canvas: &mut Canvas, answer: &Answer, layout: &Layout) {
    if answer.rows.is_empty() {
        return;
    }
    let digits = if layout.plan.interval.is_some_and(|interval| interval.length % SECOND != 0) { 3 } else { 0 };
    let show = |(value, (name, column)): (&Value, &(String, Column))| match (column, value) {
        (Column::Time, Value::String(time)) => canvas.time(Some(time), digits),
        (Column::Time, _) => canvas.time(None, digits),
        (Column::Field(_), Value::String(path)) if name == "file" => canvas.path(path),
        (Column::Field(_), _) => show_value(value),
        (Column::Metric(_) | Column::Before(_), Value::String(time)) => canvas.time(Some(time), 3),
        (Column::Metric(_) | Column::Before(_), _) => show_metric(value),
    };
    let mut rows: Vec<Vec<String>> =
        answer.rows.iter().map(|row| row.iter().zip(&layout.columns).map(show).collect()).collect();
    let align =
        |column: &Column| if matches!(column, Column::Time | Column::Field(_)) { Align::Left } else { Align::Right };
    let mut columns: Vec<_> = layout.columns.iter().map(|(name, column)| (name.as_str(), align(column))).collect();
    let position = |wanted| layout.columns.iter().position(|(_, column)| *column == wanted);
    if let Some((now, before)) = position(Column::Metric(0)).zip(position(Column::Before(0))) {
        columns.push(("change", Align::Right));
        for (shown, row) in rows.iter_mut().zip(&answer.rows) {
            shown.push(change(&row[now], &row[before]));
        }
    }
    table::write_with_bars(canvas, &columns, &rows, &bar_sizes(answer, layout));
}

/// Of the first metric. The largest figure is often not the one that rose.
fn change(now: &Value, before: &Value) -> String {
    let ratio = now.as_f64().zip(before.as_f64()).map(|(now, before)| now / before);
    ratio.and_then(|ratio| Number::rounded(ratio, 2)).map_or("-".into(), |ratio| format!("×{ratio}"))
}

/// One series over time is drawn as a histogram of its first metric.
fn bar_sizes(answer: &Answer, layout: &Layout) -> Vec<f64> {
    let [(_, Column::Time), (_, Column::Metric(_)), ..] = layout.columns[..] else { return Vec::new() };
    let sizes: Vec<f64> = answer.rows.iter().map(|row| row[1].as_f64().unwrap_or(0.0)).collect();
    if sizes.iter().any(|size| *size < 0.0) { Vec::new() } else { sizes }
}

fn listed(metrics: &AnyObject) -> String {
    let each: Vec<String> = metrics.iter().map(|(name, value)| format!("{name} {}", show_metric(value))).collect();
    each.join(", ")
}

fn write_notes(canvas: &mut Canvas, notes: &Notes) {
    let mut lines = Vec::new();
    if let Some(rest) = &notes.left_out {
        let rows = if rest.groups == 1 { "row" } else { "rows" };
        lines.push(format!("{} more {rows}, together: {}.", number(rest.groups), listed(&rest.metrics)));
    }
    if !notes.overall.is_empty() {
        lines.push(format!("Overall: {}.", listed(&notes.overall)));
    }
    if let Some(before) = &notes.before {
        let [start, end] = [&before.start, &before.end].map(|time| time.as_deref().unwrap_or_default());
        lines.push(format!("Before is from {start} until {end}, with {} matches.", number(before.total)));
    }
    if !notes.by_service.is_empty() {
        let counts = draw::counts(&notes.by_service);
        lines.push(format!("These add up several services, which may each log the same request: {counts}."));
    }
    let mut missing = notes.missing.clone();
    missing.retain(|_, count| *count != 0);
    if !missing.is_empty() {
        lines.push(format!("Matches that lack a field: {}.", draw::counts(&missing)));
    }
    if !notes.not_numbers.is_empty() {
        lines.push(format!("Values skipped for not being numbers: {}.", draw::counts(&notes.not_numbers)));
    }
    lines.extend(notes.approximate.iter().cloned());
    if !lines.is_empty() {
        canvas.gap();
    }
    for line in lines {
        canvas.line(mask::one_line(&line));
    }
}
