//! Metrics for groups of entries. The shards add them up, and only the rows that are shown come back.

use cubby_sdk::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::OpenSearch;
use super::program::{Program, read_number};
use super::scripts::STATS;
use super::selection::{Needs, Selection};
use crate::query::Filter;
use crate::query::stats::{Column, FieldGaps, Group, Metric, Plan, Sorting, Table};
use crate::sources::Coverage;
use crate::time::Nanos;

/// What the groups of all shards may take, and the bounds of one shard's share, in units of about 64 bytes.
/// A cluster's own limits on memory do not see what a script holds.
const ROOM: u64 = 1_000_000;
const SHARD_ROOM: (u64, u64) = (5_000, 250_000);
/// How many groups past the limit are counted again, in case they belong within it.
const SPARE_LEADERS: usize = 100;

#[derive(Deserialize)]
struct Row {
    time: Option<Nanos>,
    keys: Vec<Option<String>>,
    entries: u64,
    entries_before: u64,
    /// The window's, and then those of the window before.
    metrics: Vec<Value>,
}

/// What `stats_reduce.painless` gives.
#[derive(Deserialize)]
struct Reduced {
    rows: Vec<Row>,
    rest: Row,
    overall: Row,
    group_count: u64,
    /// If a shard had to drop groups, the hashes of those to count again.
    leaders: Vec<String>,
    /// Indices into the plan's metrics.
    inexact: Vec<usize>,
    missing: Vec<u64>,
    not_numbers: Vec<u64>,
}

impl OpenSearch {
    pub(super) fn table(&self, filter: &Filter, plan: &Plan) -> Result<(Table, Coverage)> {
        let selection = self.select(filter, &Needs { fields: &plan.fields(), before: plan.before, until: None })?;
        let mut params = params(&selection, plan)?;
        let (mut table, leaders) = self.add_up(&selection, plan, params.clone())?;
        if !leaders.is_empty() {
            let group_count = table.group_count;
            let mut rows = "The rows shown may each lack some of their entries";
            if self.client.shortfalls().is_empty() {
                params["plan"]["only"] = leaders.into_iter().map(|id| (id, true.into())).collect::<Map<_, _>>().into();
                table = Table { group_count, ..self.add_up(&selection, plan, params)?.0 };
                rows = "The rows shown were counted again in full";
            }
            table.note_overflow(rows);
        }
        let coverage = selection.coverage(table.total)?;
        Ok((table, coverage))
    }

    fn add_up(&self, selection: &Selection, plan: &Plan, params: Value) -> Result<(Table, Vec<String>)> {
        let reply = selection.aggregate(STATS.with(params))?;
        let Reduced { rows, rest, overall, group_count, leaders, inexact, missing, not_numbers } =
            self.reduced(&reply)?;
        let fits = |row: &Row| row.metrics.len() == cell_count(plan);
        if !fits(&rest) || !fits(&overall) || !rows.iter().all(|row| fits(row) && row.keys.len() == plan.group_by.len())
        {
            return Err(self.client.error("its rows do not have the columns that were asked for."));
        }
        let gaps = plan.fields().into_iter().zip(missing).zip(not_numbers);
        let mut table = Table {
            total: rows.iter().chain([&rest]).map(|row| row.entries).sum(),
            total_before: rows.iter().chain([&rest]).map(|row| row.entries_before).sum(),
            dropped: Selection::dropped(&reply),
            gaps: gaps.map(|((field, missing), not_numbers)| FieldGaps { field, missing, not_numbers }).collect(),
            group_count,
            ..Table::default()
        };
        table.by_service = self.service_counts(&reply["aggregations"]["own"], &mut table.approximate);
        if rest.entries + rest.entries_before > 0 || group_count > rows.len() as u64 {
            table.left_out = Some(rest.into_group(plan).into());
        }
        if group_count > 1 {
            table.overall = Some(overall.into_group(plan).into());
        }
        table.rows = rows.into_iter().map(|row| row.into_group(plan)).collect();
        for (_, metric) in plan.metrics.iter().enumerate().filter(|(index, _)| inexact.contains(index)) {
            table.note_inexact(metric);
        }
        Ok((table, leaders))
    }
}

impl Row {
    fn into_group(self, plan: &Plan) -> Group {
        let mut metrics: Vec<_> = self.metrics.iter().map(read_number).collect();
        let before = metrics.split_off(plan.metrics.len());
        Group { time: self.time, keys: self.keys, entries: self.entries, metrics, before }
    }
}

fn cell_count(plan: &Plan) -> usize {
    plan.metrics.len() * if plan.before.is_some() { 2 } else { 1 }
}

fn params(selection: &Selection, plan: &Plan) -> Result<Value> {
    let mut program = selection.reading.program();
    // The gaps come back in this order.
    for name in plan.fields() {
        program.slot(&name);
    }
    let group_by: Vec<usize> = plan.group_by.iter().map(|name| program.slot(name)).collect();
    let measured: Vec<usize> =
        plan.metrics.iter().filter_map(Metric::measured).map(|name| program.slot(name)).collect();
    let metrics = plan.metrics.iter().map(|each| metric(each, &mut program)).collect::<Result<Vec<_>>>()?;
    let mut own = json!({
        "group_by": group_by,
        "measured": measured,
        "metric_count": metrics.len(),
        "cells": metrics.iter().cycle().take(cell_count(plan)).collect::<Vec<_>>(),
        "sortings": plan.sortings().map(|each| sorting(each, plan)).collect::<Vec<_>>(),
        "limit": plan.limit,
        "leaders": plan.limit + SPARE_LEADERS,
        "room": (ROOM / selection.shards).clamp(SHARD_ROOM.0, SHARD_ROOM.1),
        "shift": plan.shift(),
    });
    if let Some(interval) = plan.interval {
        own["interval"] = interval.length.into();
        own["origin"] = interval.origin.into();
    }
    if let Some(end) = plan.before.and_then(|before| before.end) {
        own["before_end"] = end.into();
    }
    Ok(program.params("plan", own))
}

fn metric(metric: &Metric, program: &mut Program) -> Result<Value> {
    Ok(match metric {
        Metric::Count => json!({"kind": "count"}),
        Metric::CountIf(condition) => json!({"kind": "count_if", "condition": program.condition(condition)?}),
        Metric::Share(condition) => json!({"kind": "share", "condition": program.condition(condition)?}),
        Metric::Distinct(field) => json!({"kind": "distinct", "field": program.slot(field)}),
        Metric::Sum(field) => json!({"kind": "sum", "field": program.slot(field)}),
        Metric::Average(field) => json!({"kind": "avg", "field": program.slot(field)}),
        Metric::Min(field) => json!({"kind": "min", "field": program.slot(field)}),
        Metric::Max(field) => json!({"kind": "max", "field": program.slot(field)}),
        Metric::Earliest => json!({"kind": "min", "is_time": true}),
        Metric::Latest => json!({"kind": "max", "is_time": true}),
        Metric::Percentile(field, percent) => {
            json!({"kind": "percentile", "field": program.slot(field), "percent": percent})
        }
    })
}

fn sorting(Sorting { column, is_descending }: Sorting, plan: &Plan) -> Value {
    let (part, at) = match column {
        Column::Time => ("time", 0),
        Column::Field(index) => ("keys", index),
        Column::Metric(index) => ("metrics", index),
        Column::Before(index) => ("metrics", plan.metrics.len() + index),
    };
    json!({"part": part, "at": at, "is_descending": is_descending})
}
