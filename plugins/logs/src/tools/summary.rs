//! The `summary` of a query's result.

use std::cmp::Reverse;

use serde::Serialize;

use super::output::{self, AnyObject, is_false};
use crate::level::Level;
use crate::mask;
use crate::query::Pattern as Mined;
use crate::query::{Place, Search, Window};
use crate::sources::Found;
use crate::time::{self, Nanos};

const MOST_PATTERNS: usize = 8;
/// How many of them may be there for having changed, however rare they are.
const MOST_CHANGED: usize = 5;
const MOST_SERVICES: usize = 20;

#[derive(Default, Serialize)]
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
    pub change: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count_before: Option<u64>,
}

/// The window of the same length that ends where this one starts.
pub fn baseline(window: Window, now: Nanos) -> Option<Window> {
    let start = window.start?;
    let length = Some(window.end.unwrap_or(now).saturating_sub(start)).filter(|length| *length > 0)?;
    Some(Window { start: Some(start.saturating_sub(length)), end: Some(start) })
}

pub fn summarise(found: &Found, search: &Search, now: Nanos) -> Summary {
    let window = search.filter.window;
    let logs = found.coverage.span.filter(|_| !found.coverage.is_partial && !found.is_uncompared);
    let baseline = search.baseline.zip(logs).filter(|(baseline, (first, last))| baseline.overlaps(*first, *last));
    // Rates are compared, since the logs may cover only part of either window.
    let stretch = baseline.and_then(|(baseline, (first, last))| {
        let (from, start) = (baseline.start?.max(first) as f64, window.start? as f64);
        Some((window.end.unwrap_or(now).min(last) as f64 - start).max(1.0) / (start - from).max(1.0))
    });
    let change = |pattern: &Mined<Place>| match (pattern.before, stretch?) {
        (0, _) => Some("new"),
        (before, stretch) => {
            (pattern.count >= 5 && pattern.count as f64 >= 3.0 * before as f64 * stretch.max(0.5)).then_some("up")
        }
    };

    let mut ranked: Vec<&Mined<Place>> = found.patterns.iter().collect();
    ranked.sort_by_key(|pattern| Reverse(pattern.count));
    let mut shown: Vec<usize> = (0..ranked.len()).filter(|index| change(ranked[*index]).is_some()).collect();
    shown.sort_by_key(|index| Reverse(ranked[*index].level.filter(|level| *level >= Level::Warn)));
    shown.truncate(MOST_CHANGED);
    let commonest: Vec<usize> =
        (0..ranked.len()).filter(|index| !shown.contains(index)).take(MOST_PATTERNS - shown.len()).collect();
    shown.extend(commonest);
    shown.sort_unstable();
    let describe = |pattern: &Mined<Place>| Pattern {
        pattern: mask::clean(pattern.template.as_bytes()),
        count: pattern.count,
        level: pattern.level,
        service: mask::one_line(&pattern.service),
        first_seen: pattern.span.map(|(first, _)| time::show(first)),
        last_seen: pattern.span.map(|(_, last)| time::show(last)),
        example: pattern.example.as_ref().map(|example| mask::clean(example.text.as_bytes())).unwrap_or_default(),
        place: pattern.example.as_ref().map(|example| example.at.clone()),
        change: change(pattern),
        count_before: stretch.map(|_| pattern.before),
    };

    let (bucket_seconds, buckets) = found.histogram.buckets(window);
    Summary {
        by_level: output::level_counts(&found.by_level),
        by_service: by_service(found.by_service.clone()),
        bucket_seconds,
        buckets: buckets
            .iter()
            .map(|bucket| Bucket { start: time::show(bucket.start), count: bucket.count, errors: bucket.errors })
            .collect(),
        patterns: shown.into_iter().map(|index| describe(ranked[index])).collect(),
        pattern_count: ranked.len(),
        patterns_approximate: found.patterns_approximate,
        compared_from: baseline.and_then(|(baseline, _)| baseline.start).map(time::show),
    }
}

fn by_service(mut counts: Vec<(String, u64)>) -> AnyObject {
    counts.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    let rest = counts.split_off(counts.len().min(MOST_SERVICES));
    if !rest.is_empty() {
        counts.push((format!("({} more)", rest.len()), rest.iter().map(|(_, count)| count).sum()));
    }
    counts.into_iter().map(|(name, count)| (mask::one_line(&name), count.into())).collect()
}
