//! The metrics, and how they are written.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::query::condition::{self, Condition, SyntaxError};

/// Each but `Count` passes over the entries that lack its field, or of which its condition is unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Metric<Field = String> {
    Count,
    CountIf(Condition<Field>),
    Share(Condition<Field>),
    Distinct(Field),
    Sum(Field),
    Average(Field),
    Min(Field),
    Max(Field),
    /// `min(timestamp)` and `max(timestamp)`: the entries' own times, in nanoseconds.
    Earliest,
    Latest,
    /// From 0 to 100. It is the least value that this many percent of the values do not exceed.
    Percentile(Field, f64),
}

#[derive(Debug)]
pub enum MetricError {
    Unknown,
    NotOneField,
    Condition(SyntaxError),
}

impl Metric {
    pub fn parse(text: &str) -> Result<Self, MetricError> {
        let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        let (function, inside) = call.unwrap_or((text, ""));
        let (function, inside) = (function.trim().to_lowercase(), inside.trim());
        let condition = || condition::parse(inside).map_err(MetricError::Condition);
        Ok(match function.as_str() {
            "count" if matches!(inside, "" | "*") => Self::Count,
            "count" => match inside.split_once(' ') {
                Some((word, rest)) if word.eq_ignore_ascii_case("distinct") => Self::Distinct(field(rest)?),
                _ => {
                    Self::CountIf(field(inside).map_or_else(|_| condition(), |name| Ok(Condition::is_present(&name)))?)
                }
            },
            "share" => Self::Share(condition()?),
            "distinct" | "count_distinct" => Self::Distinct(field(inside)?),
            "sum" => Self::Sum(field(inside)?),
            "avg" | "mean" => Self::Average(field(inside)?),
            "min" if is_timestamp(inside) => Self::Earliest,
            "max" if is_timestamp(inside) => Self::Latest,
            "min" => Self::Min(field(inside)?),
            "max" => Self::Max(field(inside)?),
            "median" => Self::Percentile(field(inside)?, 50.0),
            other => {
                let percent = percent(other).ok_or(MetricError::Unknown)?;
                Self::Percentile(field(inside)?, percent)
            }
        })
    }

    pub fn fields(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.map_fields(&mut |name| names.push(name.to_owned()));
        names
    }

    pub fn map_fields<To>(&self, map: &mut impl FnMut(&str) -> To) -> Metric<To> {
        match self {
            Self::Count => Metric::Count,
            Self::CountIf(condition) => Metric::CountIf(condition.map_fields(map)),
            Self::Share(condition) => Metric::Share(condition.map_fields(map)),
            Self::Distinct(field) => Metric::Distinct(map(field)),
            Self::Sum(field) => Metric::Sum(map(field)),
            Self::Average(field) => Metric::Average(map(field)),
            Self::Min(field) => Metric::Min(map(field)),
            Self::Max(field) => Metric::Max(map(field)),
            Self::Earliest => Metric::Earliest,
            Self::Latest => Metric::Latest,
            Self::Percentile(field, percent) => Metric::Percentile(map(field), *percent),
        }
    }
}

impl<Field> Metric<Field> {
    /// The field whose values must be numbers.
    pub fn measured(&self) -> Option<&Field> {
        match self {
            Self::Sum(field) | Self::Average(field) | Self::Min(field) | Self::Max(field) => Some(field),
            Self::Percentile(field, _) => Some(field),
            Self::Count | Self::CountIf(_) | Self::Share(_) | Self::Distinct(_) | Self::Earliest | Self::Latest => None,
        }
    }

    pub fn condition(&self) -> Option<&Condition<Field>> {
        match self {
            Self::CountIf(condition) | Self::Share(condition) => Some(condition),
            _ => None,
        }
    }

    #[inline]
    pub fn is_time(&self) -> bool {
        matches!(self, Self::Earliest | Self::Latest)
    }
}

fn is_timestamp(text: &str) -> bool {
    field(text).is_ok_and(|name| name == "timestamp" || name == "@timestamp")
}

/// `p95`, `p99.9`, and `p999`, which is its usual short form.
fn percent(function: &str) -> Option<f64> {
    let digits =
        function.strip_prefix('p').filter(|digits| digits.starts_with(|first: char| first.is_ascii_digit()))?;
    let percent = match digits.strip_prefix("99") {
        Some(fraction) if !fraction.starts_with('.') => format!("99.{fraction}0").parse(),
        _ => digits.parse(),
    };
    percent.ok().filter(|percent| (0.0..=100.0).contains(percent))
}

/// A name in quotes may hold anything. One without them may not look like an expression.
fn field(text: &str) -> Result<String, MetricError> {
    let text = text.trim();
    let quoted = ['"', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote)));
    let is_name = !text.is_empty() && !text.contains([' ', '*', '+', '/', ',', '<', '>', '=', '\'', '"']);
    quoted.or(is_name.then_some(text)).map(Into::into).ok_or(MetricError::NotOneField)
}

impl fmt::Display for MetricError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unknown => formatter.write_str("there is no such metric."),
            Self::NotOneField => formatter.write_str(
                "it takes one field's name, with no arithmetic. A name with spaces or symbols goes in double quotes.",
            ),
            Self::Condition(error) => write!(formatter, "in its condition, {error}"),
        }
    }
}

impl std::error::Error for MetricError {}
