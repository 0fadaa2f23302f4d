//! What a source answers to a [`Plan`](super::Plan).

use super::Metric;
use crate::query::{Dropped, Number};
use crate::time::Nanos;

#[derive(Debug, Default)]
pub struct Table {
    /// The matches in the window, and in the window before.
    pub total: u64,
    pub total_before: u64,
    pub dropped: Dropped,
    /// The matches in the window, in no order. A source may leave it empty.
    pub by_service: Vec<(String, u64)>,
    /// At most `limit`, in the plan's order. With no fields and no interval there is exactly one.
    pub rows: Vec<Group>,
    /// How many rows there would be with no limit.
    pub group_count: u64,
    /// The groups past the limit, taken together.
    pub left_out: Option<Combined>,
    /// All the groups taken together, if there are several.
    pub overall: Option<Combined>,
    /// One for each of the plan's fields.
    pub gaps: Vec<FieldGaps>,
    /// What is not exact, each a whole sentence.
    pub approximate: Vec<String>,
}

impl Table {
    pub fn note_inexact(&mut self, metric: &Metric) {
        let note = match metric {
            Metric::Distinct(field) => format!(
                "distinct({field}) is estimated where there were too many values to keep, usually within 1%, and within 10% if memory ran short."
            ),
            _ => "Percentiles are within 1%.".into(),
        };
        if !self.approximate.contains(&note) {
            self.approximate.push(note);
        }
    }

    /// `rows` says how far the rows that are shown can be trusted.
    pub fn note_overflow(&mut self, rows: &str) {
        self.group_count = self.group_count.min(self.total + self.total_before);
        self.approximate.push(format!(
            "There were too many groups to keep, so their number is an estimate. {rows}, and a group that is not shown \
             could rank above one that is. Narrow the filter for an exact order."
        ));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The start of its bucket.
    pub time: Option<Nanos>,
    /// One for each of `group_by`, not yet masked. The entries that lack a field are a group too.
    pub keys: Vec<Option<String>>,
    /// How many matches in the window it has.
    pub entries: u64,
    /// One for each metric. A count of nothing is 0, and any other metric of nothing is missing.
    pub metrics: Vec<Option<Number>>,
    /// The same for the window before, or empty.
    pub before: Vec<Option<Number>>,
}

/// Several groups as one.
#[derive(Debug)]
pub struct Combined {
    pub entries: u64,
    pub metrics: Vec<Option<Number>>,
    pub before: Vec<Option<Number>>,
}

impl From<Group> for Combined {
    fn from(Group { entries, metrics, before, .. }: Group) -> Self {
        Self { entries, metrics, before }
    }
}

/// How many of the matches in the window could not be used, for one field.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FieldGaps {
    pub field: String,
    pub missing: u64,
    /// It is counted only if a metric needs the field to be a number.
    pub not_numbers: u64,
}
