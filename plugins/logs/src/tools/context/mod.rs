//! The tool `log_context`.
//!
//! Round an instant, each `side` starts as the nearest entries. If those are crowded, a `survey`
//! finds the `unusual` ones further off, `lookup` fetches them, and the rest are `folded`.

mod folded;
mod lookup;
mod side;
mod survey;
mod unusual;
mod view;

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};
use folded::Folded;
use serde::Serialize;
use side::Side;
use view::{Near, View};

use super::caveats::Caveats;
use super::output::{AnyObject, Entry, tighten, tighten_arguments};
use super::sources::Choice;
use super::{SYNTAX_HINT, argument_zone, empty, given, point_to_syntax, window};
use crate::query::{Filter, Order, Place};
use crate::sources::Source;
use crate::time::{self, Nanos};

const DEFAULT_COUNT: usize = 10;
const HIGHEST_COUNT: usize = 250;

#[arguments]
#[derive(Default)]
#[schemars(transform = tighten_arguments)]
pub struct Around {
    pub file: Option<String>,
    #[schemars(range(min = 1))]
    pub line: Option<u64>,
    pub part: Option<u32>,
    /// With id, if not in a file
    pub index: Option<String>,
    pub id: Option<String>,
    /// In place of file and line
    pub timestamp: Option<String>,
    /// With timestamp: only this one
    pub service: Option<String>,
    /// Entries, default 10
    #[schemars(range(max = 250))]
    pub before: Option<usize>,
    #[schemars(range(max = 250))]
    pub after: Option<usize>,
    pub timezone: Option<String>,
    pub source: Option<String>,
}

#[output]
#[schemars(transform = tighten)]
pub struct Context {
    pub complete: bool,
    #[serde(flatten)]
    pub sources: Choice,
    #[serde(flatten)]
    pub caveats: Caveats,
    pub entries: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "AnyObject")]
    pub around: Option<Instant>,
}

#[derive(Clone, Serialize)]
pub struct Instant {
    /// The argument, as it was understood.
    timestamp: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    folded: Vec<Folded>,
}

/// Shows what came just before an error: log entries around a file and line, or a timestamp in all
/// services, rare ones kept. before=0, after=0 gives one entry whole.
#[tool(read_only)]
pub fn log_context(around: Around) -> Result<Structured<Context>> {
    context(&around).map_err(point_to_syntax)
}

fn context(around: &Around) -> Result<Structured<Context>> {
    let zone = argument_zone(given(&around.timezone))?;
    let [before, after] = [around.before, around.after].map(|count| count.unwrap_or(DEFAULT_COUNT));
    if before.max(after) > HIGHEST_COUNT {
        return Err(Error::invalid_input(format!("before, after: each may be {HIGHEST_COUNT} at most.")));
    }
    let document = given(&around.index).zip(given(&around.id));
    let sources = match (given(&around.source), document) {
        (None, Some((index, _))) => Choice::of_index(index)?,
        (name, _) => Choice::new(name)?,
    };
    let mut source = sources.open(given(&around.timezone))?;
    let (title, mut near) = match (given(&around.file), around.line, given(&around.timestamp), document) {
        (None, None, None, Some((index, id))) => {
            let place = Place::Document { index: index.into(), id: id.into() };
            ("The entries of the same service or log around ▶".to_owned(), source.around(&place, before, after)?.into())
        }
        (Some(file), line, None, None) => {
            let place = place(file, line, around.part.unwrap_or(0))?;
            ("The entries around ▶, as written".to_owned(), source.around(&place, before, after)?.into())
        }
        (None, None, Some(timestamp), None) => {
            let instant = window::instant("timestamp", timestamp, &zone, time::now())?;
            let title = format!("The entries around {}, by time. ▶ is the first at or after it", time::show(instant));
            (title, around_instant(source.as_mut(), given(&around.service), instant, before, after)?)
        }
        _ => {
            return Err(Error::invalid_input(
                "Give either `file` and `line` (or `index` and `id`), as query_logs returned them, or a `timestamp` such as \"2025-03-12T10:00:00Z\".",
            ));
        }
    };

    if let Some(warning) = given(&around.timestamp).and_then(|text| window::month_warning("timestamp", text)) {
        near.coverage.notes.push(warning);
    }
    let is_default_size = around.before.is_none() && around.after.is_none();
    let view = View { title, sources, near, is_default_size, is_alone: before == 0 && after == 0 };
    Ok(view.fit(before.max(after)))
}

/// The line may come as part of the file, as a result's text shows it: `app.log:12`.
fn place(file: &str, line: Option<u64>, part: u32) -> Result<Place> {
    let joined = || file.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    match line.map(|line| (file, line)).or_else(joined) {
        Some((file, line @ 1..)) => Ok(Place::Line { file: file.into(), line: Some(line), part }),
        _ => Err(Error::invalid_input("line: give the entry's line number with `file`. The first line is 1.")),
    }
}

fn around_instant(
    source: &mut dyn Source,
    service: Option<&str>,
    instant: Nanos,
    before: usize,
    after: usize,
) -> Result<Near> {
    let filter = Filter { service: service.map(Into::into), ..Filter::default() };
    let earlier = Side::new(source, &filter, instant, Order::Newest, before)?;
    let later = Side::new(source, &filter, instant, Order::Oldest, after)?;
    let is_earlier_worse =
        earlier.coverage.is_partial || later.coverage.is_complete() && earlier.coverage.has_unavailable;
    let mut coverage = if is_earlier_worse { earlier.coverage } else { later.coverage };
    let mut entries: Vec<_> = earlier.entries.into_iter().rev().chain(later.entries).collect();
    if let ([(_, entry)], 0, 0) = (&mut entries[..], before, after)
        && entry.message.is_shortened()
    {
        let alone = source.around(&entry.place, 0, 0)?.entries.pop();
        if let Some(whole) = alone.filter(|whole| whole.place == entry.place) {
            entry.message = whole.message;
        }
    }
    if entries.is_empty() && !coverage.is_partial {
        let why = empty::explain(source, &filter, &coverage)?.filter(|empty| empty.remaining.is_empty());
        let why = why.map_or("No entry near it has a time.".into(), |why| match &why.suggestions[..] {
            [] => why.advice,
            names => format!("{} Nearest names: {}.", why.advice, names.join(", ")),
        });
        coverage.notes.push(format!("{why} {SYNTAX_HINT}"));
    }
    let folded = earlier.folded.into_iter().chain(later.folded).collect();
    Ok(Near { entries, coverage, instant: Some(Instant { timestamp: time::show(instant), folded }) })
}
