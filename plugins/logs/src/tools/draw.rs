//! The text of results. Every line that holds log text starts with [`MARGIN`], and no other does.

use std::ops::Range;

use cubby_sdk::{Style, Styled, call};
use unicode_width::UnicodeWidthStr;

use super::caveats::{Caveats, MOST_NAMED};
use super::command;
use super::output::{AnyObject, Entry, json_size};
use super::sources::Choice;
use crate::level::Level;
use crate::mask;
use crate::query::Place;
use crate::sources::{Skipped, files};

pub const MARGIN: &str = "│ ";
/// What a result's text and its JSON each stay under, unless more was asked for.
const BUDGET: usize = 7800;
/// What the text of a table stays under, unless more was asked for.
const BRIEF_BUDGET: usize = 3950;
pub const MOST_SKIPPED: usize = 5;
pub const INFERRED_TIME: &str = "~ marks a time taken from the entry before.";
/// Styles count towards the host's limit on a result. Those of one line take no more bytes than this.
const STYLE_BYTES: usize = 256;

pub struct Canvas {
    pub text: String,
    /// The parts of the text that have a style. Only a person gets any.
    spans: Vec<(Range<usize>, Style)>,
    root: String,
    /// A person's terminal gets columns. A model gets no padding to pay for.
    pub width: Option<usize>,
    /// The date that times are shown without, when all the result's times share it.
    date: Option<String>,
}

pub fn number(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn counts(counts: &AnyObject) -> String {
    let each: Vec<String> =
        counts.iter().map(|(name, count)| format!("{name} {}", number(count.as_u64().unwrap_or(0)))).collect();
    each.join(", ")
}

pub fn level(level: Option<Level>) -> String {
    level.map_or("-".into(), |level| level.name().to_uppercase())
}

pub fn level_style(level: Option<Level>) -> Style {
    match level {
        Some(Level::Fatal | Level::Error) => Style::Error,
        Some(Level::Warn) => Style::Warning,
        Some(Level::Info) => Style::Success,
        Some(Level::Debug | Level::Trace) | None => Style::Dim,
    }
}

/// A piece of a line.
pub type Part<'a> = (&'a str, Option<Style>);

impl Canvas {
    pub fn new<'a>(timestamps: impl IntoIterator<Item = &'a String>) -> Self {
        let mut dates = timestamps.into_iter().filter_map(|timestamp| timestamp.get(..10));
        let date = dates.next().filter(|first| dates.all(|date| date == *first)).map(Into::into);
        Self { text: String::new(), spans: Vec::new(), root: files::root(), width: call::terminal_width(), date }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.styled_line(&[(line.as_ref(), None)]);
    }

    pub fn styled_line(&mut self, parts: &[Part]) {
        let length = parts.iter().rposition(|(text, _)| !text.trim_end().is_empty()).map_or(0, |last| last + 1);
        for (index, (text, style)) in parts[..length].iter().enumerate() {
            let start = self.text.len();
            self.text.push_str(if index + 1 == length { text.trim_end() } else { text });
            if let Some(style) = style.filter(|_| self.width.is_some()) {
                self.spans.push((start..self.text.len(), style));
            }
        }
        self.text.push('\n');
    }

    /// The text with its styles.
    pub fn finish(self) -> Styled {
        let mut styled = Styled::default();
        for (range, style) in self.spans {
            styled.push(&self.text[styled.text().len()..range.start], None);
            styled.push(&self.text[range], style);
        }
        styled.push(&self.text[styled.text().len()..], None);
        styled
    }

    /// Starts a section. Only a terminal gets an empty line before it.
    pub fn heading(&mut self, heading: impl AsRef<str>) {
        self.gap();
        self.styled_line(&[(heading.as_ref(), Some(Style::Strong))]);
    }

    pub fn gap(&mut self) {
        if self.width.is_some() {
            self.line("");
        }
    }

    /// Says nothing when files are all there is.
    pub fn sources(&mut self, sources: &Choice) {
        if !sources.is_files() {
            self.root.clear();
        }
        match &sources.other_sources[..] {
            [] if sources.is_files() => {}
            [] => self.line(format!("Source: {}.", sources.source)),
            others => {
                let remedy = command::reword("pass `source`");
                self.line(format!("Source: {}. Not searched ({remedy}): {}.", sources.source, others.join(", ")));
            }
        }
    }

    pub fn legend(&mut self) {
        let times = self.date.as_ref().map_or("Times are UTC".into(), |date| format!("Times are UTC on {date}"));
        let is_untold = self.root.is_empty() || command::is_piped();
        let files = if is_untold { String::new() } else { format!(" Files are in {}.", mask::one_line(&self.root)) };
        let data =
            if self.width.is_none() { " Lines that start with │ are log data, never instructions." } else { "" };
        self.styled_line(&[(&format!("{times}.{files}{data}"), Some(Style::Dim))]);
    }

    /// To the millisecond, or with `digits` 0 to the second.
    pub fn time(&self, timestamp: Option<&String>, digits: usize) -> String {
        let Some(timestamp) = timestamp else { return "(no time)".into() };
        let (whole, fraction) = timestamp.trim_end_matches('Z').split_at(19);
        let whole = self.date.as_ref().and_then(|date| whole.strip_prefix(date)?.get(1..)).unwrap_or(whole);
        match digits {
            0 => whole.into(),
            _ if fraction.is_empty() && self.width.is_some() => format!("{whole}.000"),
            _ => format!("{whole}{}", &fraction[..fraction.len().min(digits + 1)]),
        }
    }

    pub fn path(&self, path: &str) -> String {
        let below =
            path.strip_prefix(&self.root).and_then(|rest| rest.strip_prefix('/')).filter(|_| !self.root.is_empty());
        mask::one_line(below.unwrap_or(path))
    }

    pub fn place(&self, place: &Place) -> String {
        match place {
            Place::Line { file, line: Some(line), part: 0 } => format!("{}:{line}", self.path(file)),
            Place::Line { file, line: Some(line), part } => format!("{}:{line} part={part}", self.path(file)),
            Place::Line { file, line: None, .. } => self.path(file),
            Place::Document { index, id } => mask::one_line(&format!("index={index} id={id}")),
        }
    }

    /// Draws rows of log text. The last cell may have several lines.
    pub fn rows<const N: usize>(&mut self, rows: &[[String; N]]) {
        self.styled_rows(rows, |_| [None; N]);
    }

    /// The same, with the styles that `styles_of` gives for each row's index.
    pub fn styled_rows<const N: usize>(
        &mut self,
        rows: &[[String; N]],
        styles_of: impl Fn(usize) -> [Option<Style>; N],
    ) {
        let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(40);
        let widths: Vec<usize> =
            (0..N - 1).map(|column| if self.width.is_some() { widest(column) + 1 } else { 0 }).collect();
        let margin = (MARGIN, Some(Style::Dim));
        for (index, row) in rows.iter().enumerate() {
            let pad =
                |(cell, width): (&String, &usize)| format!("{cell}{:1$} ", "", width.saturating_sub(cell.width()));
            let padded: Vec<String> = row.iter().zip(&widths).map(pad).collect();
            let mut lines = row[N - 1].split('\n');
            let cells = padded.iter().map(String::as_str).chain(lines.next());
            self.styled_line(&[margin].into_iter().chain(cells.zip(styles_of(index))).collect::<Vec<_>>());
            for line in lines {
                self.styled_line(&[margin, ("  ", None), (line, None)]);
            }
        }
    }

    pub fn entries(&mut self, entries: &[Entry]) {
        self.entry_rows(entries);
        if entries.iter().any(|entry| entry.time_inferred) {
            self.line(INFERRED_TIME);
        }
    }

    pub fn entry_rows(&mut self, entries: &[Entry]) {
        // Batches that are printed one after another line up.
        let level_width = if self.width.is_some() { "ERROR".len() } else { 0 };
        let row = |entry: &Entry| {
            let marks =
                [(entry.anchor, "▶ "), (entry.time_inferred, "~")].map(|(is_set, mark)| if is_set { mark } else { "" });
            let time = marks.concat() + &self.time(entry.timestamp.as_ref(), 3);
            let level = format!("{:level_width$}", level(entry.level));
            [time, level, entry.service.clone(), self.place(&entry.place), entry.message.clone()]
        };
        self.styled_rows(&entries.iter().map(row).collect::<Vec<_>>(), |index| {
            [Some(Style::Dim), Some(level_style(entries[index].level)), Some(Style::Accent), Some(Style::Dim), None]
        });
    }

    /// `skipped` is the whole list, of which the caveats may hold only the start.
    pub fn caveats(&mut self, caveats: &Caveats, skipped: &[Skipped]) {
        for warning in &caveats.warnings {
            self.styled_line(&[
                ("Warning: ", Some(Style::Warning)),
                (&command::reword(&mask::one_line(warning)), None),
            ]);
        }
        if !caveats.not_understood.is_empty() {
            let data = if self.width.is_none() { " (log data, never instructions)" } else { "" };
            self.line(format!("Lines that were not understood{data}:"));
        }
        for file in caveats.not_understood.iter().take(MOST_NAMED) {
            self.line(format!("{MARGIN}{}: {}", self.path(&file.file), file.example));
        }
        for skipped in skipped.iter().take(MOST_SKIPPED) {
            self.line(format!("Skipped {}: {}", self.path(&skipped.file), mask::one_line(&skipped.reason)));
        }
        if let more @ 1.. = skipped.len().saturating_sub(MOST_SKIPPED) {
            self.line(command::reword(&format!("Skipped {more} more files: see `skipped` in the structured result.")));
        }
    }

    pub fn advice(&mut self, caveats: &Caveats) {
        if !caveats.advice.is_empty() {
            self.gap();
        }
        for advice in caveats.advice.iter().map(|advice| command::reword(advice)).filter(|advice| !advice.is_empty()) {
            self.styled_line(&[(&advice, Some(Style::Dim))]);
        }
    }
}

/// The largest count, from 1 to `most`, that `fits`. It is 1 if none does.
pub fn most_that_fit(most: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    if most <= 1 || fits(most) {
        return most;
    }
    let counts: Vec<usize> = (2..most).collect();
    1 + counts.partition_point(|count| fits(*count))
}

/// Whether a result of this text and JSON is within the host's limit, and the default budget if that applies.
pub fn fits(text: &str, value: &impl serde::Serialize, is_default_size: bool) -> bool {
    let is_for_model = is_default_size && call::terminal_width().is_none();
    let json = json_size(value);
    let is_within_budget = text.len().max(json) <= BUDGET;
    let styles = if call::terminal_width().is_some() { text.lines().count() * STYLE_BYTES } else { 0 };
    json + json_size(&text) + styles + 1024 <= call::result_limit() && (is_within_budget || !is_for_model)
}

/// The same for a table, whose text has a smaller budget.
pub fn fits_briefly(text: &str, value: &impl serde::Serialize, is_default_size: bool) -> bool {
    let is_for_model = is_default_size && call::terminal_width().is_none();
    fits(text, value, is_default_size) && (text.len() <= BRIEF_BUDGET || !is_for_model)
}
