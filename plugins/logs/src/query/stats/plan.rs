//! What `log_stats` asks of a source.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Group, Metric};
use crate::query::{Number, Window};
use crate::time::Nanos;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub group_by: Vec<String>,
    /// At least one.
    pub metrics: Vec<Metric>,
    pub interval: Option<Interval>,
    /// The window to compare with. It has both ends, and ends where the filter's starts.
    pub before: Option<Window>,
    pub sorting: Sorting,
    pub limit: usize,
}

/// Buckets of time, one of which starts at `origin`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Interval {
    pub length: Nanos,
    pub origin: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sorting {
    pub column: Column,
    pub is_descending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Time,
    /// An index into `group_by`.
    Field(usize),
    /// An index into `metrics`.
    Metric(usize),
    Before(usize),
}

impl Interval {
    #[inline]
    pub fn bucket(self, time: Nanos) -> Nanos {
        time.saturating_sub(time.saturating_sub(self.origin).rem_euclid(self.length))
    }
}

impl Plan {
    /// The `limit` groups with the most of the first metric.
    pub fn new(group_by: Vec<String>, metrics: Vec<Metric>, limit: usize) -> Self {
        let sorting = Sorting { column: Column::Metric(0), is_descending: true };
        Self { group_by, metrics, interval: None, before: None, sorting, limit }
    }

    /// Each field that it names, once.
    pub fn fields(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.group_by.iter().cloned().chain(self.metrics.iter().flat_map(Metric::fields)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// How much later an entry of the window before is counted, so that the buckets of both line up.
    pub fn shift(&self) -> Nanos {
        let ends = self.before.and_then(|before| before.start.zip(before.end));
        ends.map_or(0, |(start, end)| end.saturating_sub(start))
    }

    /// The order of the rows. Ties go to the earlier time, the larger first metric, and then the fields.
    pub fn sortings(&self) -> impl Iterator<Item = Sorting> {
        let ascending = |column| Sorting { column, is_descending: false };
        let ties = [ascending(Column::Time), Sorting { column: Column::Metric(0), is_descending: true }];
        let fields = (0..self.group_by.len()).map(move |field| ascending(Column::Field(field)));
        [self.sorting].into_iter().chain(ties).chain(fields)
    }

    pub fn compare(&self, left: &Group, right: &Group) -> Ordering {
        self.sortings()
            .map(|sorting| sorting.compare(left, right))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

impl Sorting {
    fn compare(self, left: &Group, right: &Group) -> Ordering {
        let numbers = |left: &Number, right: &Number| left.compare(*right);
        match self.column {
            Column::Time => self.order(&left.time, &right.time, Ord::cmp),
            Column::Field(index) => self.order(&left.keys[index], &right.keys[index], |a, b| compare_keys(a, b)),
            Column::Metric(index) => self.order(&left.metrics[index], &right.metrics[index], numbers),
            Column::Before(index) => self.order(&left.before[index], &right.before[index], numbers),
        }
    }

    /// A missing value comes last in either direction.
    fn order<T>(self, left: &Option<T>, right: &Option<T>, compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
        match (left, right) {
            (Some(left), Some(right)) if self.is_descending => compare(right, left),
            (Some(left), Some(right)) => compare(left, right),
            _ => left.is_none().cmp(&right.is_none()),
        }
    }
}

/// Numbers come before text.
fn compare_keys(left: &str, right: &str) -> Ordering {
    let by_number = match (Number::parse(left.as_bytes()), Number::parse(right.as_bytes())) {
        (Some(left), Some(right)) => left.as_float().total_cmp(&right.as_float()),
        (left, right) => left.is_none().cmp(&right.is_none()),
    };
    by_number.then_with(|| left.cmp(right))
}
