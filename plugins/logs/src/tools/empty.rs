//! Why nothing matched.

use cubby_sdk::Result;
use serde::Serialize;

use super::draw::Canvas;
use super::output::Entry;
use super::suggest::nearest_names;
use super::syntax::{SYNTAX_HINT, SYNTAX_URI};
use super::unknown_field::{self, UnknownFields};
use super::{command, draw, guess};
use crate::mask;
use crate::query::results::OTHER_SERVICES;
use crate::query::{Filter, Goal, Order, Search, Window};
use crate::sources::{Coverage, Found, Source, files};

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
    /// The `where` that a filter seems to have been meant as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#where: Option<String>,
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

    pub fn nearest_entries(&self) -> impl Iterator<Item = &Entry> {
        self.before.iter().chain(&self.after)
    }

    pub fn write(&self, canvas: &mut Canvas) {
        canvas.heading(format!("Why ({}): {}", self.reason, command::reword(&self.advice)));
        if !self.suggestions.is_empty() {
            canvas.line(format!("Nearest names: {}", self.suggestions.join(", ")));
        }
        if self.nearest_entries().next().is_some() {
            canvas.legend();
        }
        for (side, entry) in [("before", &self.before), ("after", &self.after)] {
            if let Some(entry) = entry {
                canvas.line(format!("Nearest entry {side}:"));
                canvas.entries(std::slice::from_ref(entry));
            }
        }
        canvas.line(command::reword(SYNTAX_HINT));
    }
}

impl From<UnknownFields> for Empty {
    fn from(unknown: UnknownFields) -> Self {
        let advice = unknown.advice();
        Self { suggestions: unknown.suggestions, ..Self::new("unknown_field", advice) }
    }
}

pub fn no_logs_advice(coverage: &Coverage) -> String {
    if let Some(advice) = &coverage.advice_if_empty {
        return advice.clone();
    }
    let granted: Vec<String> = files::granted_paths().iter().map(|path| mask::one_line(path)).collect();
    let state = match (&granted[..], &coverage.skipped[..]) {
        ([], _) => "No log folder is granted.".into(),
        (_, []) => format!("There are no entries in {}.", granted.join(", ")),
        _ => format!("Nothing in {} could be read.", granted.join(", ")),
    };
    if !granted.is_empty() && cubby_sdk::command::invocation().is_some() {
        return state;
    }
    let mut advice = state;
    if cubby_sdk::command::invocation().is_some() {
        advice.push_str(
            " Name the logs, as in `cubby logs PATH` (`-` for a pipe), or grant a folder for good with \
             `cubby grant logs --read PATH`.",
        );
    } else {
        advice.push_str(
            " The user can grant a folder of logs with `cubby grant logs --read PATH`, which needs no restart, or by \
             starting Cubby with `--logs PATH`.",
        );
        if granted.is_empty() {
            advice.push_str(" `cubby grant logs --roots` grants whichever project is open.");
        }
    }
    advice.push_str(
        " For logs that are elsewhere, there is `cubby connect docker`, `cubby connect journal`, \
         `cubby connect kubernetes` or `cubby connect opensearch`.",
    );
    advice
}

/// `coverage` is that of the search that found nothing.
pub fn explain(source: &mut dyn Source, filter: &Filter, coverage: &Coverage) -> Result<Option<Empty>> {
    let mut empty = find_reason(source, filter, &coverage.unseen_fields)?;
    if let Some(empty) = empty.as_mut().filter(|empty| matches!(empty.reason, "filtered_out" | "unknown_field"))
        && let Some(guess) = guess::from_filter(filter)
    {
        empty.advice.push_str(&format!(" {}", guess.fault));
        if guess.condition.contains("message ILIKE") {
            empty.advice.push_str(" `message` leaves out a record's other fields, which `regex` searches too.");
        }
        empty.advice.push_str(&format!(" In its place, pass `where`: {}", guess.condition));
        empty.r#where = Some(guess.condition);
    }
    if let Some(empty) = empty.as_mut().filter(|_| !coverage.not_understood.is_empty()) {
        empty.advice.insert_str(
            0,
            "Do not trust this zero: what you are looking for may be in a file whose layout is not understood. See the warning and \
             `not_understood`. As far as the logs were understood: ",
        );
    }
    if let Some(empty) = empty.as_mut().filter(|_| coverage.has_unavailable) {
        empty.advice.insert_str(0, "Some logs were skipped. In the rest: ");
    }
    Ok(empty)
}

/// Counts what a name selects. The list of services cannot tell: it is bounded, and has no aliases.
pub fn count_of_service(source: &mut dyn Source, name: &str) -> Result<Found> {
    count(source, &Filter { service: Some(name.into()), ..Filter::default() })
}

pub fn count(source: &mut dyn Source, filter: &Filter) -> Result<Found> {
    source.search(&Search { filter: filter.clone(), goal: Goal::Count, ..Search::default() })
}

/// There is none if time runs out, since it could be a wrong one.
fn find_reason(source: &mut dyn Source, filter: &Filter, unseen_fields: &[String]) -> Result<Option<Empty>> {
    // A caller that polls mostly finds nothing, and must not read all the logs each time.
    if filter.since.is_some() {
        return match unknown_field::find(source, filter, unseen_fields)? {
            Some(unknown) => Ok(Some(unknown.into())),
            None => find_last_filter(source, filter, Vec::new()),
        };
    }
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
        } else if found.total == 0 && services.iter().any(|service| filter.accepts_service(&service.name)) {
            let advice = format!("The service {name:?} exists, but has logged nothing that could be read.");
            return Ok(Some(Empty::new("no_logs", advice)));
        } else if found.total == 0 {
            let advice = format!("No service is named {name:?}. list_log_services shows them all.");
            let names = services.iter().map(|service| &*service.name).filter(|name| *name != OTHER_SERVICES);
            let suggestions = nearest_names(name, names);
            return Ok(Some(Empty { suggestions, ..Empty::new("unknown_service", advice) }));
        }
        remaining.push(Step { filter: "service", count: found.total });
    }
    if let Some(unknown) = unknown_field::find(source, filter, unseen_fields)? {
        return Ok(Some(unknown.into()));
    }
    find_last_filter(source, filter, remaining)
}

/// Adds the filters one by one until nothing is left.
fn find_last_filter(source: &mut dyn Source, filter: &Filter, mut remaining: Vec<Step>) -> Result<Option<Empty>> {
    let has_since = filter.since.is_some();
    let steps: [(&str, bool, CopyPart); 8] = [
        ("since", has_since, |partial, whole| partial.since.clone_from(&whole.since)),
        ("service", has_since && filter.service.is_some(), |partial, whole| partial.service.clone_from(&whole.service)),
        ("time", filter.window.is_set(), |partial, whole| partial.window = whole.window),
        ("log_levels", !filter.levels.is_empty(), |partial, whole| partial.levels.clone_from(&whole.levels)),
        ("keyword", filter.keyword.is_some(), |partial, whole| partial.keyword.clone_from(&whole.keyword)),
        ("regex", filter.regex.is_some(), |partial, whole| partial.regex.clone_from(&whole.regex)),
        ("fields", !filter.fields.is_empty(), |partial, whole| partial.fields.clone_from(&whole.fields)),
        ("where", filter.condition.is_some(), |partial, whole| partial.condition.clone_from(&whole.condition)),
    ];
    let mut steps = steps.into_iter().filter(|(_, is_set, _)| *is_set).peekable();
    let service = filter.service.clone().filter(|_| !has_since);
    let mut partial = Filter { service, extract: filter.extract.clone(), ..Filter::default() };
    while let Some((name, _, apply)) = steps.next() {
        apply(&mut partial, filter);
        let found = if steps.peek().is_some() { count(source, &partial)? } else { Found::default() };
        match found.total {
            _ if found.coverage.is_partial => return Ok(None),
            0 if name == "time" && !has_since => return empty_window(source, &partial).map(Some),
            count => remaining.push(Step { filter: name, count }),
        }
        if found.total == 0 {
            break;
        }
    }
    let cause = match remaining.last().map_or("", |step| step.filter) {
        "since" => "Nothing has arrived after `since`.".into(),
        last => format!("`{last}` removed all the entries that were left."),
    };
    let counts: Vec<String> =
        remaining.iter().map(|step| format!("{} {}", step.filter, draw::number(step.count))).collect();
    let advice = format!("{cause} Left after each filter: {}.", counts.join(", "));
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
