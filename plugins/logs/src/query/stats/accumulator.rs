//! One metric of one group, while it is added up.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Metric;
use super::distinct::Distinct;
use super::percentile::Percentiles;
use super::sum::Sum;
use crate::query::Number;
use crate::query::row::{Row, Slot};

const RATIO_DIGITS: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub enum Accumulator {
    Count(u64),
    Share {
        holds: u64,
        known: u64,
    },
    Distinct(Box<Distinct>),
    Sum(Box<Sum>),
    /// The least or the greatest so far.
    Extreme(Option<Box<Number>>),
    Percentiles(Percentiles),
}

impl Accumulator {
    pub fn new<Field>(metric: &Metric<Field>) -> Self {
        match metric {
            Metric::Count | Metric::CountIf(_) => Self::Count(0),
            Metric::Share(_) => Self::Share { holds: 0, known: 0 },
            Metric::Distinct(_) => Self::Distinct(Box::default()),
            Metric::Sum(_) | Metric::Average(_) => Self::Sum(Box::default()),
            Metric::Min(_) | Metric::Max(_) | Metric::Earliest | Metric::Latest => Self::Extreme(None),
            Metric::Percentile(..) => Self::Percentiles(Percentiles::Values(Vec::new())),
        }
    }

    /// `number` is the value of the metric's measured field, or the entry's time.
    #[inline]
    pub fn add(&mut self, metric: &Metric<Slot>, row: &Row, number: Option<Number>) {
        match (self, metric, number) {
            (Self::Count(count), Metric::CountIf(condition), _) => {
                *count += u64::from(condition.evaluate(row) == Some(true));
            }
            (Self::Count(count), ..) => *count += 1,
            (Self::Share { holds, known }, Metric::Share(condition), _) => {
                let outcome = condition.evaluate(row);
                *holds += u64::from(outcome == Some(true));
                *known += u64::from(outcome.is_some());
            }
            (Self::Distinct(distinct), Metric::Distinct(field), _) => {
                if let Some(value) = row.text(*field) {
                    distinct.add(value);
                }
            }
            (Self::Sum(sum), _, Some(number)) => sum.add(number),
            (Self::Extreme(extreme), _, Some(number)) => offer(extreme, number, metric),
            (Self::Percentiles(percentiles), _, Some(number)) => percentiles.add(number.as_float()),
            _ => {}
        }
    }

    pub fn merge<Field>(&mut self, other: &Self, metric: &Metric<Field>) {
        match (self, other) {
            (Self::Count(count), Self::Count(more)) => *count += more,
            (Self::Share { holds, known }, Self::Share { holds: more_holds, known: more_known }) => {
                *holds += more_holds;
                *known += more_known;
            }
            (Self::Distinct(ours), Self::Distinct(theirs)) => ours.merge(theirs),
            (Self::Sum(ours), Self::Sum(theirs)) => ours.merge(theirs),
            (Self::Extreme(ours), Self::Extreme(Some(theirs))) => offer(ours, **theirs, metric),
            (Self::Percentiles(ours), Self::Percentiles(theirs)) => ours.merge(theirs),
            _ => {}
        }
    }

    pub fn finish<Field>(&self, metric: &Metric<Field>) -> Option<Number> {
        match (self, metric) {
            (Self::Count(count), _) => Some((*count).into()),
            (Self::Share { holds, known }, _) => ratio(*holds as f64, *known),
            (Self::Distinct(distinct), _) => Some(distinct.count().into()),
            (Self::Sum(sum), Metric::Average(_)) => ratio(sum.total()?.as_float(), sum.count()),
            (Self::Sum(sum), _) => sum.total(),
            (Self::Extreme(extreme), _) => extreme.as_deref().copied(),
            (Self::Percentiles(percentiles), Metric::Percentile(_, percent)) => percentiles.get(*percent),
            (Self::Percentiles(_), _) => None,
        }
    }

    pub fn is_exact(&self) -> bool {
        match self {
            Self::Distinct(distinct) => distinct.is_exact(),
            Self::Percentiles(percentiles) => percentiles.is_exact(),
            _ => true,
        }
    }

    /// Roughly, in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        let on_heap = match self {
            Self::Count(_) | Self::Share { .. } => 0,
            Self::Sum(_) | Self::Extreme(_) => 64,
            Self::Distinct(distinct) => 64 + distinct.heap_size(),
            Self::Percentiles(percentiles) => percentiles.heap_size(),
        };
        size_of::<Self>() + on_heap
    }
}

#[inline]
fn offer<Field>(extreme: &mut Option<Box<Number>>, number: Number, metric: &Metric<Field>) {
    let wanted = if matches!(metric, Metric::Min(_) | Metric::Earliest) { Ordering::Less } else { Ordering::Greater };
    match extreme {
        Some(extreme) if number.compare(**extreme) == wanted => **extreme = number,
        Some(_) => {}
        None => *extreme = Some(Box::new(number)),
    }
}

fn ratio(part: f64, count: u64) -> Option<Number> {
    Number::rounded(part / count as f64, RATIO_DIGITS)
}
