//! The tool `log_context`.

use cubby_sdk::{Error, Result, Structured, arguments, call, output, tool};

use super::caveats::Caveats;
use super::draw::{self, Canvas};
use super::output::{Entry, tighten, tighten_arguments};
use super::sources::Choice;
use super::{SYNTAX_URI, argument_zone, empty, given, point_to_syntax, window};
use crate::query::{Filter, Goal, Order, Place, Search, Window};
use crate::sources::{Neighbours, Source};
use crate::time::{self, Nanos};

const DEFAULT_COUNT: usize = 10;
const HIGHEST_COUNT: usize = 250;
/// A message is never shortened to fewer characters.
const LEAST_ROOM: usize = 300;

#[arguments]
#[derive(Default)]
#[schemars(transform = tighten_arguments)]
pub struct Around {
    pub file: Option<String>,
    #[schemars(range(min = 1))]
    pub line: Option<u64>,
    pub part: Option<u32>,
    /// With id, in a cluster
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
}

/// Returns log entries of every level around a file and line, or around a timestamp in all
/// services. Pick it to see what came just before an error. With before and after 0, it gives one
/// entry whole.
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
    let (title, mut near) = match (given(&around.file), around.line, given(&around.timestamp), document) {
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

    if let Some(warning) = given(&around.timestamp).and_then(|text| window::month_warning("timestamp", text)) {
        near.coverage.notes.push(warning);
    }
    let is_default_size = around.before.is_none() && around.after.is_none();
    let view = View { title, sources, near, is_default_size, is_alone: before == 0 && after == 0 };
    Ok(view.fit(before.max(after)))
}

struct View {
    title: String,
    sources: Choice,
    near: Neighbours,
    is_default_size: bool,
    /// Whether one entry was asked for, whole.
    is_alone: bool,
}

impl View {
    /// What does not fit is taken from both ends, and then from the one message that is left.
    fn fit(&self, widest_reach: usize) -> Structured<Context> {
        let fits = |reach, room| {
            let (text, context) = self.show(reach, room);
            draw::fits(&text, &context, self.is_default_size)
        };
        let longest = self.near.entries.iter().map(|entry| entry.message.text().len()).max().unwrap_or(0);
        // The message is in both the text and the JSON.
        let mut room = longest.min(call::result_limit() / 2).max(LEAST_ROOM);
        let reach = draw::most_that_fit(widest_reach + 1, |steps| fits(steps - 1, room)) - 1;
        while room > LEAST_ROOM && !fits(reach, room) {
            room = (room / 8 * 7).max(LEAST_ROOM);
        }
        let (text, context) = self.show(reach, room);
        Structured::with_text(context, text)
    }

    /// With `reach` entries on each side, and at most `room` characters in each message.
    fn show(&self, reach: usize, room: usize) -> (String, Context) {
        let Neighbours { entries: all, anchor, coverage } = &self.near;
        let kept = anchor.saturating_sub(reach)..all.len().min(anchor + reach + 1);
        let mut caveats = Caveats::new(coverage, self.is_default_size);
        if let left_out @ 1.. = all.len() - kept.len() {
            caveats.warnings.push(format!(
                "The {left_out} farthest entries did not fit. Ask around the first or the last one shown."
            ));
        }
        let entries: Vec<Entry> =
            kept.map(|index| Entry { anchor: index == *anchor, ..Entry::within(&all[index], room) }).collect();
        if !self.is_alone {
            caveats.advise_on_shortened(&entries);
        } else if entries.iter().any(|entry| entry.shortened) {
            caveats.warnings.push(format!(
                "The entry is not whole: it does not fit in the result limit of {} bytes. query_logs with a `keyword` \
                 shows the text round any part of it.",
                call::result_limit()
            ));
        }
        let mut canvas = Canvas::new(entries.iter().flat_map(|entry| &entry.timestamp));
        let bound = if coverage.is_partial { " Incomplete: not everything was read." } else { "" };
        canvas.line(format!("{}.{bound}", self.title));
        canvas.sources(&self.sources);
        canvas.caveats(&caveats, &coverage.skipped);
        canvas.legend();
        canvas.entries(&entries);
        canvas.advice(&caveats);
        (canvas.text, Context { complete: !coverage.is_partial, sources: self.sources.clone(), caveats, entries })
    }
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
    let mut entries: Vec<_> = earlier.entries.into_iter().rev().chain(later.entries).collect();
    if let ([entry], 0, 0) = (&mut entries[..], before, after)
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
        coverage.notes.push(format!("{why} Syntax: {SYNTAX_URI}"));
    }
    Ok(Neighbours { entries, anchor, coverage })
}
