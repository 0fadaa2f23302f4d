//! The `summary` of a query's result.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::{Change, Comparison};
use super::output::{self, AnyObject, is_false};
use crate::level::Level;
use crate::query::Pattern as Mined;
use crate::query::{Place, Window};
use crate::sources::Found;
use crate::{mask, time};

const MOST_SERVICES: usize = 20;
const MOST_NOT_COMPARED: usize = 5;

#[derive(Serialize)]
pub struct Summary {
    pub by_level: AnyObject,
    pub by_service: AnyObject,
    pub bucket_seconds: i64,
    pub buckets: Vec<Bucket>,
    pub patterns: Vec<Pattern>,
    /// How many there are, shown or not.
    pub pattern_count: usize,
    #[serde(skip_serializing_if = "is_false")]
    pub patterns_approximate: bool,
    /// The start of the window before, if the logs reach back into it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared_from: Option<String>,
    /// The first few services that have no entry in the window before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_compared: Vec<String>,
    /// The `cursor` for the patterns that come next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patterns_cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Bucket {
    pub start: String,
    pub count: u64,
    pub errors: u64,
}

#[derive(Serialize)]
pub struct Pattern {
    pub pattern: String,
    pub count: u64,
    pub level: Option<Level>,
    pub service: String,
    pub first_seen: Option<String>,
    pub last_seen: Option<String>,
    pub example: String,
    #[serde(flatten)]
    pub place: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count_before: Option<u64>,
}

impl Summary {
    /// It has no patterns yet, since how many it gets depends on the room.
    pub fn new(found: &Found, window: Window, comparison: Option<&Comparison>) -> Self {
        let (bucket_seconds, buckets) = found.histogram.buckets(window);
        let absent = comparison.iter().flat_map(|comparison| &comparison.absent);
        Self {
            by_level: output::level_counts(&found.by_level),
            by_service: by_service(&found.by_service),
            bucket_seconds,
            buckets: buckets
                .iter()
                .map(|bucket| Bucket { start: time::show(bucket.start), count: bucket.count, errors: bucket.errors })
                .collect(),
            patterns: Vec::new(),
            pattern_count: found.patterns.len(),
            patterns_approximate: found.patterns_approximate,
            compared_from: comparison.map(|comparison| time::show(comparison.from)),
            not_compared: absent.take(MOST_NOT_COMPARED).map(|name| mask::clean_line(name)).collect(),
            patterns_cursor: None,
        }
    }
}

impl Pattern {
    pub fn new(mined: &Mined<Place>, comparison: Option<&Comparison>) -> Self {
        let with_exception = |text: &str| match text.contains(&mined.exception) {
            true => text.to_owned(),
            false => format!("{text} ({})", mined.exception),
        };
        Self {
            pattern: with_exception(&mined.template),
            count: mined.count,
            level: mined.level,
            service: mask::clean_line(&mined.service),
            first_seen: mined.span.map(|(first, _)| time::show(first)),
            last_seen: mined.span.map(|(_, last)| time::show(last)),
            example: mined.example.as_ref().map(|example| with_exception(&example.text)).unwrap_or_default(),
            place: mined.example.as_ref().map(|example| example.at.clone()),
            change: comparison.and_then(|comparison| comparison.change(mined)),
            count_before: comparison.and_then(|comparison| comparison.count_before(mined)),
        }
    }
}

pub fn by_service(counts: &[(String, u64)]) -> AnyObject {
    // Two names may be one after masking.
    let mut by_name: BTreeMap<String, u64> = BTreeMap::new();
    for (name, count) in counts {
        *by_name.entry(mask::clean_line(name)).or_default() += count;
    }
    let mut counts = Vec::from_iter(by_name);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let rest = counts.split_off(counts.len().min(MOST_SERVICES));
    if !rest.is_empty() {
        counts.push((format!("({} more)", rest.len()), rest.iter().map(|(_, count)| count).sum()));
    }
    counts.into_iter().map(|(name, count)| (name, count.into())).collect()
}
