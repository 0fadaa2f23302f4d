//! Why nothing matched.

use cubby_sdk::Result;
use serde::Serialize;

use super::output::Entry;
use super::{SYNTAX_URI, draw};
use crate::mask;
use crate::query::results::OTHER_SERVICES;
use crate::query::{Filter, Goal, Order, Search, Window};
use crate::sources::{Coverage, Found, Service, Source};

const MOST_SUGGESTIONS: usize = 5;
/// How many characters are shown of the nearest entries.
const LONGEST_NEAREST: usize = 500;

/// Copies one part of a filter into another.
type CopyPart = fn(&mut Filter, &Filter);

#[derive(Default, Serialize)]
pub struct Empty {
    pub reason: &'static str,
    pub advice: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Entry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remaining: Vec<Step>,
    pub syntax: &'static str,
}

/// How many entries are left after this filter and the ones before it.
#[derive(Serialize)]
pub struct Step {
    pub filter: &'static str,
    pub count: u64,
}

impl Empty {
    fn new(reason: &'static str, advice: impl Into<String>) -> Self {
        Self { reason, advice: advice.into(), syntax: SYNTAX_URI, ..Self::default() }
    }
}

pub fn no_logs_advice(coverage: &Coverage) -> String {
    if let Some(index) = &coverage.index {
        return format!("There are no entries in {index:?}. The user can check `index` in the source's settings.");
    }
    let granted: Vec<String> =
        cubby_sdk::call::granted_paths().iter().map(|granted| mask::one_line(&granted.path)).collect();
    let state = match (&granted[..], &coverage.skipped[..]) {
        ([], _) => "No log folder is granted.".into(),
        (_, []) => format!("There are no entries in {}.", granted.join(", ")),
        _ => format!("Nothing in {} could be read.", granted.join(", ")),
    };
    format!(
        "{state} The user can grant a folder of logs by starting Cubby with `--logs PATH`, or with `read = [\"PATH\"]` under [plugins.logs] in config.toml."
    )
}

/// `coverage` is that of the search that found nothing.
pub fn explain(source: &mut dyn Source, filter: &Filter, coverage: &Coverage) -> Result<Option<Empty>> {
    let mut empty = find_reason(source, filter)?;
    if let Some(empty) = empty.as_mut().filter(|_| !coverage.not_understood.is_empty()) {
        empty.advice.insert_str(
            0,
            "Do not trust this zero: what you seek may be in a file whose layout is not understood. See the warning and \
             `not_understood`. As far as the logs were understood: ",
        );
    }
    Ok(empty)
}

/// Counts what a name selects. The list of services cannot tell: it is bounded, and has no aliases.
pub fn count_of_service(source: &mut dyn Source, name: &str) -> Result<Found> {
    let filter = Filter { service: Some(name.into()), ..Filter::default() };
    source.search(&Search { filter, goal: Goal::Count, ..Search::default() })
}

/// There is none if time runs out, since it could be a wrong one.
fn find_reason(source: &mut dyn Source, filter: &Filter) -> Result<Option<Empty>> {
    let (services, coverage) = source.services()?;
    if coverage.is_partial {
        return Ok(None);
    } else if services.is_empty() {
        return Ok(Some(Empty::new("no_logs", no_logs_advice(&coverage))));
    }
    let all = services.iter().flat_map(|service| service.by_level).sum();
    let mut remaining = vec![Step { filter: "all", count: all }];
    if let Some(name) = &filter.service {
        let found = count_of_service(source, name)?;
        if found.coverage.is_partial {
            return Ok(None);
        } else if found.total == 0 {
            let advice = format!("No service is named {name:?}. list_log_services shows them all.");
            let suggestions = nearest_names(name, &services);
            return Ok(Some(Empty { suggestions, ..Empty::new("unknown_service", advice) }));
        }
        remaining.push(Step { filter: "service", count: found.total });
    }
    let steps: [(&str, bool, CopyPart); 5] = [
        ("time", filter.window.is_set(), |partial, whole| partial.window = whole.window),
        ("log_levels", !filter.levels.is_empty(), |partial, whole| partial.levels.clone_from(&whole.levels)),
        ("keyword", filter.keyword.is_some(), |partial, whole| partial.keyword.clone_from(&whole.keyword)),
        ("regex", filter.regex.is_some(), |partial, whole| partial.regex.clone_from(&whole.regex)),
        ("fields", !filter.fields.is_empty(), |partial, whole| partial.fields.clone_from(&whole.fields)),
    ];
    let mut steps = steps.into_iter().filter(|(_, is_set, _)| *is_set).peekable();
    let mut search = Search { goal: Goal::Count, ..Search::default() };
    search.filter.service.clone_from(&filter.service);
    while let Some((name, _, apply)) = steps.next() {
        apply(&mut search.filter, filter);
        let found = if steps.peek().is_some() { source.search(&search)? } else { Default::default() };
        match found.total {
            _ if found.coverage.is_partial => return Ok(None),
            0 if name == "time" => return empty_window(source, &search.filter).map(Some),
            count => remaining.push(Step { filter: name, count }),
        }
        if found.total == 0 {
            break;
        }
    }
    let last = remaining.last().map_or("", |step| step.filter);
    let counts: Vec<String> =
        remaining.iter().map(|step| format!("{} {}", step.filter, draw::number(step.count))).collect();
    let advice = format!("`{last}` removed the last entries. Left after each filter: {}.", counts.join(", "));
    Ok(Some(Empty { remaining, ..Empty::new("filtered_out", advice) }))
}

fn empty_window(source: &mut dyn Source, filter: &Filter) -> Result<Empty> {
    let mut nearest = |window: Window, order| -> Result<Option<Entry>> {
        let search = Search {
            filter: Filter { window, ..filter.clone() },
            goal: Goal::Page,
            order,
            limit: 1,
            ..Search::default()
        };
        if !window.is_set() {
            return Ok(None);
        }
        Ok(source.search(&search)?.entries.first().map(|entry| Entry::within(entry, LONGEST_NEAREST)))
    };
    let before = nearest(Window { start: None, end: filter.window.start }, Order::Newest)?;
    let after = nearest(Window { start: filter.window.end, end: None }, Order::Oldest)?;
    let who =
        filter.service.as_ref().map_or("The logs have".into(), |name| format!("The service {name:?} exists, but has"));
    let remedy = match (&before, &after) {
        (None, None) => "No entry has a time at all, so leave the window out.",
        _ => "Move or widen it to reach the nearest entries, and check the zone.",
    };
    Ok(Empty {
        before,
        after,
        ..Empty::new("empty_window", format!("{who} no entry of any level in this window. {remedy}"))
    })
}

pub fn nearest_names(wanted: &str, services: &[Service]) -> Vec<String> {
    let wanted: String = wanted.to_lowercase().chars().take(200).collect();
    let score = |name: String| {
        strsim::jaro_winkler(&wanted, &name) + f64::from(name.contains(&wanted) || wanted.contains(&name))
    };
    let named = services.iter().filter(|service| service.name != OTHER_SERVICES);
    let mut scored: Vec<(f64, &str)> =
        named.map(|service| (score(service.name.to_lowercase()), &*service.name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let has_close = scored.first().is_some_and(|(score, _)| *score >= 0.75);
    scored
        .iter()
        .filter(|(score, _)| *score >= 0.75 || !has_close)
        .take(MOST_SUGGESTIONS)
        .map(|(_, name)| mask::clean_line(name))
        .collect()
}
