//! The tool `log_context`.

use cubby_sdk::{Error, Result, Structured, arguments, output, tool};

use super::draw::{self, Canvas};
use super::output::{AnyObject, Entry, skipped, tighten, tighten_arguments};
use super::sources::Choice;
use super::{SYNTAX_URI, argument_zone, empty, given, point_to_syntax, window};
use crate::query::{Filter, Goal, Order, Place, Search, Window};
use crate::sources::{Neighbours, Skipped, Source};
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
    /// The entry's, if it has one
    pub part: Option<u32>,
    /// With id, for an entry of a cluster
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
    pub entries: Vec<Entry>,
    #[schemars(with = "Vec<AnyObject>")]
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<String>,
}

/// Returns the log entries of every level around an entry's file and line, or around a timestamp
/// across all services, merged by time. Pick it to see what came just before an error.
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
    let sources = Choice::new(given(&around.source), document.is_some())?;
    let mut source = sources.open(given(&around.timezone))?;
    let (title, near) = match (given(&around.file), around.line, given(&around.timestamp), document) {
        (None, None, None, Some((index, id))) => {
            let place = Place::Document { index: index.into(), id: id.into() };
            ("The entries of the same service around ▶, by time".to_owned(), source.around(&place, before, after)?)
        }
        (Some(file), line, None, None) => {
            let place = place(file, line, around.part.unwrap_or(0))?;
            ("The entries around ▶, as written".to_owned(), source.around(&place, before, after)?)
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

    // What does not fit is taken from both ends.
    let show = |reach: usize| {
        let kept = near.anchor.saturating_sub(reach)..near.entries.len().min(near.anchor + reach + 1);
        let mut coverage = near.coverage.clone();
        if let left_out @ 1.. = near.entries.len() - kept.len() {
            coverage.notes.push(format!(
                "The {left_out} farthest entries did not fit. Ask around the first or the last one shown."
            ));
        }
        let entries: Vec<Entry> =
            kept.map(|index| Entry { anchor: index == near.anchor, ..Entry::from(&near.entries[index]) }).collect();
        let mut canvas = Canvas::new(entries.iter().flat_map(|entry| &entry.timestamp));
        canvas.line(format!(
            "{title}.{}",
            if coverage.is_partial { " Incomplete: not everything was read." } else { "" }
        ));
        canvas.sources(&sources);
        canvas.coverage(&coverage);
        canvas.legend();
        canvas.entries(&entries);
        (
            canvas.text,
            Context {
                complete: !coverage.is_partial,
                sources: sources.clone(),
                entries,
                skipped: skipped(&coverage),
                warnings: coverage.notes,
            },
        )
    };
    let is_default_size = around.before.is_none() && around.after.is_none();
    let steps = draw::most_that_fit(before.max(after) + 1, |steps| {
        let (text, context) = show(steps - 1);
        draw::fits(&text, &context, is_default_size)
    });
    let (text, context) = show(steps - 1);
    Ok(Structured::with_text(context, text))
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
) -> Result<Neighbours> {
    let filter = Filter { service: service.map(Into::into), ..Filter::default() };
    let mut side = |window, order, limit| {
        source.search(&Search {
            filter: Filter { window, ..filter.clone() },
            goal: Goal::Page,
            order,
            limit,
            ..Search::default()
        })
    };
    let earlier = side(Window { start: None, end: Some(instant) }, Order::Newest, before)?;
    let later = side(Window { start: Some(instant), end: None }, Order::Oldest, after + 1)?;
    let mut coverage = if earlier.coverage.is_partial { earlier.coverage } else { later.coverage };
    let anchor = earlier.entries.len();
    let entries: Vec<_> = earlier.entries.into_iter().rev().chain(later.entries).collect();
    if entries.is_empty() && !coverage.is_partial {
        let why = empty::explain(source, &filter)?.filter(|empty| empty.remaining.is_empty());
        let why = why.map_or("No entry near it has a time.".into(), |why| match &why.suggestions[..] {
            [] => why.advice,
            names => format!("{} Nearest names: {}.", why.advice, names.join(", ")),
        });
        coverage.notes.push(format!("{why} Syntax: {SYNTAX_URI}"));
    }
    Ok(Neighbours { entries, anchor, coverage })
}
