//! Fits the entries round one into a result.

use cubby_sdk::{Structured, call};

use super::folded::Folded;
use super::{Context, Instant};
use crate::query;
use crate::sources::{Coverage, Neighbours};
use crate::tools::caveats::Caveats;
use crate::tools::draw::{self, Canvas, number};
use crate::tools::output::Entry;
use crate::tools::sources::Choice;

/// A message is never shortened to fewer characters.
const LEAST_ROOM: usize = 300;

pub struct Near {
    /// In the order shown, each with its rank. The anchor has rank 0, and the highest ranks go first.
    pub entries: Vec<(usize, query::Entry)>,
    pub coverage: Coverage,
    pub instant: Option<Instant>,
}

impl From<Neighbours> for Near {
    fn from(Neighbours { entries, anchor, coverage }: Neighbours) -> Self {
        let ranked = entries.into_iter().enumerate().map(|(index, entry)| (index.abs_diff(anchor), entry));
        Self { entries: ranked.collect(), coverage, instant: None }
    }
}

pub struct View {
    pub title: String,
    pub sources: Choice,
    pub near: Near,
    pub is_default_size: bool,
    /// Whether one entry was asked for, whole.
    pub is_alone: bool,
}

impl View {
    fn folded(&self) -> &[Folded] {
        self.near.instant.as_ref().map_or(&[], |instant| &instant.folded)
    }

    /// What does not fit is taken from both sides, and then from the one message that is left.
    pub fn fit(&self, widest_reach: usize) -> Structured<Context> {
        let fits = |reach, room| {
            let (text, context) = self.show(reach, room);
            draw::fits(&text, &context, self.is_default_size)
        };
        let longest = self.near.entries.iter().map(|(_, entry)| entry.message.text().len()).max().unwrap_or(0);
        // The message is in both the text and the JSON.
        let mut room = longest.min(call::result_limit() / 2).max(LEAST_ROOM);
        // A few stack traces must not push the unusual entries out.
        while !self.folded().is_empty() && room > LEAST_ROOM && !fits(widest_reach, room) {
            room = (room / 2).max(LEAST_ROOM);
        }
        let reach = draw::most_that_fit(widest_reach + 1, |steps| fits(steps - 1, room)) - 1;
        while room > LEAST_ROOM && !fits(reach, room) {
            room = (room / 8 * 7).max(LEAST_ROOM);
        }
        let (text, context) = self.show(reach, room);
        Structured::with_text(context, text)
    }

    /// With `reach` entries on each side, and at most `room` characters in each message.
    fn show(&self, reach: usize, room: usize) -> (String, Context) {
        let Near { entries: all, coverage, instant } = &self.near;
        let kept = all.iter().filter(|(rank, _)| *rank <= reach);
        let entries: Vec<Entry> =
            kept.map(|(rank, entry)| Entry { anchor: *rank == 0, ..Entry::within(entry, room) }).collect();
        let caveats = self.caveats(&entries);

        let window_ends = self.folded().iter().flat_map(|folded| [&folded.start, &folded.end]);
        let mut canvas = Canvas::new(entries.iter().map(|entry| &entry.timestamp).chain(window_ends).flatten());
        let bound = if coverage.is_complete() { "" } else { " Incomplete: not everything was read." };
        canvas.line(format!("{}.{bound}", self.title));
        canvas.sources(&self.sources);
        canvas.caveats(&caveats, &coverage.skipped);
        canvas.legend();
        canvas.entries(&entries);
        for folded in self.folded() {
            folded.draw(&mut canvas);
        }
        canvas.advice(&caveats);
        let (sources, around) = (self.sources.clone(), instant.clone());
        (canvas.text, Context { complete: coverage.is_complete(), sources, caveats, entries, around })
    }

    fn caveats(&self, shown: &[Entry]) -> Caveats {
        let mut caveats = Caveats::new(&self.near.coverage, self.is_default_size);
        let left_out = self.near.entries.len() - shown.len();
        if !self.folded().is_empty() {
            self.explain_folding(left_out, &mut caveats);
        } else if left_out > 0 {
            caveats.warnings.push(format!(
                "The {left_out} farthest entries did not fit. Ask around the first or the last one shown."
            ));
        }
        if !self.is_alone {
            caveats.advise_on_shortened(shown);
        } else if shown.iter().any(|entry| entry.shortened) {
            caveats.warnings.push(format!(
                "The entry is not whole: it does not fit in the result limit of {} bytes. query_logs with a `keyword` \
                 shows the text round any part of it.",
                call::result_limit()
            ));
        }
        caveats
    }

    fn explain_folding(&self, left_out: usize, caveats: &mut Caveats) {
        if self.folded().iter().any(|folded| !folded.approximate.is_empty()) {
            caveats.warnings.push(
                "The services under `approximate` are too busy for every pattern to be counted, so rare entries of \
                 theirs may be missing."
                    .into(),
            );
        }
        if left_out > 0 {
            caveats
                .warnings
                .push(format!("{left_out} more entries did not fit. Pass `before` and `after` to get them."));
        }
        let mut advice = "These are the nearest entries and the rare or new ones, and the rest are counted.".to_owned();
        if let more @ 1.. = self.folded().iter().map(|folded| folded.unusual_not_shown as u64).sum() {
            advice += &format!(" {} more are rare or new: raise `before` or `after`, or pass `service`.", number(more));
        }
        caveats.advice.push(advice + " query_logs with `start` and `end` lists them all.");
    }
}
