//! What sets the matches apart from their services' other entries in the window.

use std::cmp::Reverse;
use std::collections::HashMap;

use cubby_sdk::Result;

use crate::mask;
use crate::query::census::FieldList;
use crate::query::condition::Condition;
use crate::query::row::BUILT_IN;
use crate::query::stats::{Group, Metric, Plan};
use crate::query::{Filter, Number};
use crate::sources::Source;

const MOST_CANDIDATES: usize = 40;
const MOST_STANDOUTS: usize = 8;
const MOST_SERVICES: usize = 200;
/// A value of fewer than one match in this many is no candidate.
const RAREST: u64 = 20;
/// "Far commoner" is by both this factor and this difference of shares.
const LEAST_RATIO: f64 = 1.5;
const LEAST_DIFFERENCE: f64 = 0.1;
/// In standard errors, so that a few matches do not make a finding of chance.
const LEAST_SIGNIFICANCE: f64 = 3.0;
/// A symptom goes with every failure and explains none, so it ranks below a cause that is less common.
const SYMPTOM_WEIGHT: f64 = 0.3;
const SYMPTOM_WORDS: [&str; 7] = ["status", "code", "bytes", "size", "length", "level", "severity"];

pub struct Standout {
    pub field: String,
    pub value: String,
    /// How many matches have it.
    pub count: u64,
    /// The shares are among the entries of these services: those in which a match has the field.
    pub services: Vec<String>,
    pub share: f64,
    pub rest_share: f64,
    score: f64,
}

/// One service's entries, those of them with a field, and those with a value in it.
#[derive(Clone, Copy, Default)]
struct Counts {
    entries: f64,
    with_field: f64,
    with_value: f64,
}

/// Whether the filter leaves any of a service's entries in the window out.
pub fn is_possible(filter: &Filter) -> bool {
    filter.reads_text() || !filter.levels.is_empty()
}

/// Best first. There is no list if the logs could not all be read again.
pub fn find(source: &mut dyn Source, filter: &Filter, fields: &FieldList) -> Result<Option<Vec<Standout>>> {
    let candidates = candidates(filter, fields);
    if candidates.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let mut metrics = vec![Metric::Count];
    for (field, value) in &candidates {
        metrics.extend([Condition::is_present(field), Condition::equals(field, value)].map(Metric::CountIf));
    }
    let plan = Plan::new(vec!["service".into()], metrics, MOST_SERVICES);
    let (matches, coverage) = source.stats(filter, &plan)?;
    // Other services need not be read.
    let only_service = if let [only] = &matches.rows[..] { only.keys[0].clone() } else { None };
    let Filter { service, window, extract, since, .. } = filter.clone();
    let population = Filter { service: service.or(only_service), window, extract, since, ..Filter::default() };
    let Some((all, second_coverage)) = source.wider_stats(&population, &plan)? else { return Ok(None) };
    if coverage.is_partial || second_coverage.is_partial {
        return Ok(None);
    }

    let all: HashMap<_, &Group> = all.rows.iter().map(|group| (&group.keys, group)).collect();
    let services: Vec<(&Group, &Group)> =
        matches.rows.iter().filter_map(|ours| Some((ours, *all.get(&ours.keys)?))).collect();
    let judged =
        candidates.iter().enumerate().filter_map(|(index, pair)| judge(*pair, index, &services, matches.total));
    let mut standouts: Vec<Standout> = judged.collect();
    standouts.sort_by(|left, right| right.score.total_cmp(&left.score));
    Ok(Some(without_repeats(standouts)))
}

/// The commonest values of the matches, but for what the filter itself asks for.
fn candidates<'a>(filter: &Filter, list: &'a FieldList) -> Vec<(&'a str, &'a str)> {
    let asked = filter.field_names();
    let mut pairs = Vec::new();
    for field in &list.fields {
        let name = field.name.as_str();
        let is_given = asked.contains(&field.name) || name != "file" && BUILT_IN.contains(&name);
        if is_given || mask::is_secret_name(name) {
            continue;
        }
        let common = field.values.iter().filter(|(_, count)| *count > 1 && count * RAREST >= list.total);
        pairs.extend(common.map(|(value, count)| (Reverse(*count), name, value.as_str())));
    }
    pairs.sort();
    pairs.into_iter().take(MOST_CANDIDATES).map(|(_, name, value)| (name, value)).collect()
}

impl Counts {
    fn of(group: &Group, candidate: usize) -> Self {
        let metric = |index: usize| group.metrics.get(index).copied().flatten().map_or(0.0, Number::as_float);
        Self { entries: metric(0), with_field: metric(2 * candidate + 1), with_value: metric(2 * candidate + 2) }
    }

    fn without(self, part: Self) -> Self {
        Self {
            entries: self.entries - part.entries,
            with_field: (self.with_field - part.with_field).max(0.0),
            with_value: (self.with_value - part.with_value).max(0.0),
        }
    }
}

/// Each service's rest is weighted by its matches, so that a busy service with no failures does not drown it.
fn judge((field, value): (&str, &str), index: usize, services: &[(&Group, &Group)], total: u64) -> Option<Standout> {
    let mut names = Vec::new();
    let (mut matches, mut count, mut expected, mut expected_with_field, mut rest_entries) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (matched, all) in services {
        let ours = Counts::of(matched, index);
        let rest = Counts::of(all, index).without(ours);
        if ours.with_field == 0.0 || rest.entries <= 0.0 {
            continue;
        }
        names.extend(matched.keys[0].clone());
        matches += ours.entries;
        count += ours.with_value;
        expected += ours.entries * rest.with_value / rest.entries;
        expected_with_field += ours.entries * rest.with_field / rest.entries;
        rest_entries += rest.entries;
    }
    let (share, rest_share) = (count / matches, expected / matches);
    let pooled = (count + rest_share * rest_entries) / (matches + rest_entries);
    let standard_error = (pooled * (1.0 - pooled) * (1.0 / matches + 1.0 / rest_entries)).sqrt();
    let least_difference = LEAST_DIFFERENCE.max(LEAST_SIGNIFICANCE * standard_error);
    let stands_out = share >= LEAST_RATIO * rest_share && share - rest_share >= least_difference;
    let is_only_on_matches = expected_with_field / matches < LEAST_DIFFERENCE;
    let weight = if is_only_on_matches || is_symptom(field, value) { SYMPTOM_WEIGHT } else { 1.0 };
    stands_out.then(|| Standout {
        field: field.into(),
        value: value.into(),
        count: count as u64,
        services: if names.len() < services.len() { names } else { Vec::new() },
        share,
        rest_share,
        score: weight * (count - expected) / total as f64,
    })
}

/// A status, a size or a duration tells how a request ended, and not what it was.
fn is_symptom(field: &str, value: &str) -> bool {
    let field = field.to_lowercase();
    let is_number = Number::parse(value.as_bytes()).is_some();
    is_number && SYMPTOM_WORDS.iter().any(|word| field.contains(word))
}

/// `path` and `route` often say the same.
fn without_repeats(standouts: Vec<Standout>) -> Vec<Standout> {
    let mut kept: Vec<Standout> = Vec::new();
    for standout in standouts {
        let is_same = |known: &Standout| {
            known.value == standout.value && known.count == standout.count && known.services == standout.services
        };
        if kept.len() < MOST_STANDOUTS && !kept.iter().any(is_same) {
            kept.push(standout);
        }
    }
    kept
}
