//! What each tool that filters says of its matches: how many, what was understood, and why there are none.

use cubby_sdk::{Result, Style, output};
use serde::Serialize;

use super::caveats::Caveats;
use super::draw::{Canvas, number};
use super::empty::{self, Empty};
use super::filter::Filters;
use super::output::AnyObject;
use super::sources::Choice;
use super::{SYNTAX_HINT, command, given, units, unknown_field};
use crate::level::Level;
use crate::query::{Dropped, Filter};
use crate::sources::{Coverage, Source};
use crate::time::{self, Nanos, SECOND};

/// How many characters of a filter the text repeats.
const LONGEST_REPEATED: usize = 100;

// A doc comment would be published.
#[output]
pub struct Overview {
    pub total: u64,
    pub complete: bool,
    #[serde(flatten)]
    pub sources: Choice,
    #[serde(flatten)]
    pub caveats: Caveats,
    #[schemars(with = "AnyObject")]
    pub query: Understood,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "AnyObject")]
    pub empty: Option<Empty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub next_since: Option<String>,
    #[serde(skip)]
    filters_in_words: String,
}

// The part of an overview that the schemas of the tools other than `query_logs` repeat.
#[output]
pub struct Totals {
    total: u64,
    complete: bool,
}

#[derive(Serialize)]
pub struct Understood {
    pub service: Option<String>,
    pub start: Option<String>,
    pub end: Option<String>,
    pub now: String,
    pub log_levels: Vec<Level>,
    pub timezone: String,
    pub newest_entry: Option<String>,
    pub newest_entry_age_seconds: Option<i64>,
    pub dropped_no_time: u64,
    pub dropped_no_level: u64,
}

/// The filters of a call, with the source that it searches.
pub struct Question<'a> {
    pub arguments: &'a Filters,
    pub filter: Filter,
    pub now: Nanos,
    pub source: Box<dyn Source>,
    pub is_default_size: bool,
    /// Whether to search again, to explain a zero or a field that was not met.
    pub explains: bool,
    choice: Choice,
}

impl<'a> Question<'a> {
    pub fn new(arguments: &'a Filters, now: Nanos, is_default_size: bool) -> Result<Self> {
        let filter = arguments.read(now)?;
        let choice = Choice::new(given(&arguments.source))?;
        let source = choice.open(given(&arguments.timezone))?;
        Ok(Self { arguments, filter, now, source, is_default_size, explains: true, choice })
    }

    /// It may search again, to explain a zero.
    pub fn overview(&mut self, total: u64, dropped: Dropped, coverage: &Coverage) -> Result<Overview> {
        let (filter, source) = (&self.filter, self.source.as_mut());
        let mut caveats = Caveats::new(coverage, self.is_default_size);
        caveats.warnings.extend(self.arguments.warnings());
        caveats.warnings.extend(filter.condition.as_ref().and_then(unknown_field::written_time_warning));
        if self.explains && !coverage.is_partial {
            caveats.warnings.extend(units::warnings(source, filter, &filter.condition)?);
        }
        let mut empty = None;
        if total > 0 && self.explains {
            let unknown = unknown_field::find(source, filter, &coverage.unseen_fields)?;
            caveats.warnings.extend(unknown.map(|unknown| unknown.warning()));
        } else if self.explains && !coverage.is_partial {
            empty = empty::explain(source, filter, coverage)?;
        }
        let newest = coverage.span.map(|(_, newest)| newest).filter(|_| !coverage.is_newest_unknown);
        let query = Understood {
            service: filter.service.clone(),
            start: filter.window.start.map(time::show),
            end: filter.window.end.map(time::show),
            now: time::show(self.now),
            log_levels: filter.levels.clone(),
            timezone: coverage.timezone.clone(),
            newest_entry: newest.map(time::show),
            newest_entry_age_seconds: newest.map(|newest| time::now().saturating_sub(newest) / SECOND),
            dropped_no_time: dropped.no_time,
            dropped_no_level: dropped.no_level,
        };
        let mut overview = Overview {
            total,
            complete: coverage.is_complete(),
            sources: self.choice.clone(),
            caveats,
            filters_in_words: self.in_words(&query),
            query,
            empty,
            next_since: coverage.next_since.clone(),
        };
        overview.reset_advice();
        Ok(overview)
    }

    fn in_words(&self, query: &Understood) -> String {
        let filter = &self.filter;
        let quoted = |name: &str, text: &str| format!("{name} {:?}", super::cell::cut(text, LONGEST_REPEATED));
        let mut parts: Vec<String> = Vec::new();
        parts.extend(filter.service.iter().map(|name| quoted("service", name)));
        if !filter.levels.is_empty() {
            let names: Vec<&str> = filter.levels.iter().map(|level| level.name()).collect();
            parts.push(format!("level {}", names.join("/")));
        }
        parts.extend(filter.keyword.iter().map(|keyword| quoted("keyword", keyword)));
        parts.extend(filter.regex.iter().map(|regex| quoted("regex", regex)));
        parts.extend(filter.fields.iter().take(5).map(|(path, value)| quoted("field", &format!("{path}={value}"))));
        parts.extend(given(&self.arguments.r#where).map(|condition| quoted("where", condition)));
        parts.extend(filter.since.iter().map(|_| "new arrivals only".into()));
        parts.push(match (&query.start, &query.end) {
            (Some(start), Some(end)) => format!("from {start} until {end}"),
            (Some(start), None) => format!("since {start}"),
            (None, Some(end)) => format!("until {end}"),
            (None, None) => "all time".into(),
        });
        parts.join(", ")
    }
}

impl Overview {
    pub fn has_unknown_field(&self) -> bool {
        self.empty.as_ref().is_some_and(|empty| empty.reason == "unknown_field")
    }

    /// Leaves only the advice that holds whatever the tool shows of the matches.
    pub fn reset_advice(&mut self) {
        let advice = &mut self.caveats.advice;
        advice.clear();
        if self.total == 0 && self.empty.is_none() {
            advice.push(format!("Not enough was read to tell why nothing matched. {SYNTAX_HINT}"));
        } else if !self.complete {
            advice.push("There may be more matches in what was not read.".into());
        }
        let Understood { dropped_no_time, dropped_no_level, .. } = self.query;
        for (count, what, filter) in
            [(dropped_no_time, "time", "the time window"), (dropped_no_level, "level", "log_levels")]
        {
            if count > 0 {
                advice
                    .push(format!("Left out only for having no {what}: {}. Drop {filter} to see them.", number(count)));
            }
        }
    }

    /// The lines that a result's text starts with.
    pub fn write(&self, canvas: &mut Canvas, coverage: &Coverage) {
        let noun = if self.total == 1 { "match" } else { "matches" };
        let (bound, why) =
            if self.complete { ("", "") } else { ("Incomplete: at least ", " Not everything was read.") };
        canvas.styled_line(&[
            (bound, Some(Style::Warning)),
            (&format!("{} {noun}", number(self.total)), Some(Style::Strong)),
            (&format!(": {}.{why}", self.filters_in_words), None),
        ]);
        let Understood { now, timezone, newest_entry_age_seconds, .. } = &self.query;
        let age = newest_entry_age_seconds.map(|age| {
            let length = time::show_length(age.saturating_mul(SECOND));
            format!(" The logs' newest entry is {length} {}.", if age < 0 { "in the future" } else { "old" })
        });
        let clock = format!("Now {now}.{} Stamps with no zone are read as {timezone}.", age.unwrap_or_default());
        canvas.styled_line(&[(&clock, Some(Style::Dim))]);
        canvas.sources(&self.sources);
        canvas.caveats(&self.caveats, &coverage.skipped);
        match &self.empty {
            Some(empty) => empty.write(canvas),
            None if self.total == 0 => {}
            None => canvas.legend(),
        }
    }

    /// The lines that it ends with.
    pub fn write_advice(&self, canvas: &mut Canvas) {
        canvas.advice(&self.caveats);
        let is_mistaken =
            self.has_unknown_field() || self.empty.as_ref().is_some_and(|empty| empty.reason == "no_logs");
        let can_be_repeated = canvas.width.is_none() || command::can_be_repeated();
        if let Some(token) = self.next_since.as_ref().filter(|_| can_be_repeated && !is_mistaken) {
            let advice = command::reword(&format!("For only what arrives later, pass since={token}"));
            canvas.styled_line(&[(&advice, Some(Style::Dim))]);
        }
    }

    /// The times that [`write`](Self::write) shows.
    pub fn times(&self) -> impl Iterator<Item = &String> {
        self.empty.iter().flat_map(Empty::nearest_entries).flat_map(|entry| &entry.timestamp)
    }
}
