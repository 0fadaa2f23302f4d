//! Decides how many entries and patterns a query's answer has room for, and what advice goes with them.

use std::cmp::Reverse;

use cubby_sdk::{Structured, Styled};

use super::baseline::Comparison;
use super::cursor::Cursor;
use super::empty::Empty;
use super::output::Entry;
use super::overview::Overview;
use super::query::Answer;
use super::ranking::{self, Ranking};
use super::summary::Pattern;
use super::{draw, query_text};
use crate::query::Search;
use crate::sources::Found;
use crate::time::Nanos;

/// How many patterns a summary has, unless many are urgent.
const USUAL_PATTERNS: usize = 8;
const MOST_PATTERNS: usize = 20;
/// How many more than the urgent ones it has.
const BESIDE_URGENT: usize = 4;
/// The lengths that a page's only message is shortened to in turn, while the page is too large.
const MESSAGE_ROOMS: [usize; 3] = [1200, 600, 300];

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    FirstPage,
    MoreEntries,
    MorePatterns { shown: usize, most: usize },
}

pub struct Page<'a> {
    pub search: &'a Search,
    pub found: &'a Found,
    pub comparison: Option<&'a Comparison>,
    pub wanted: Wanted,
    pub now: Nanos,
    pub is_default_size: bool,
}

#[derive(Clone, Copy)]
struct Size {
    entries: usize,
    patterns: usize,
    /// In characters.
    message: usize,
}

impl Page<'_> {
    pub fn fill(&self, mut answer: Answer) -> Structured<Answer> {
        let ranking = ranking::rank(&self.found.patterns, self.comparison);
        let size = self.largest_size(&ranking, |size| {
            let text = self.show(&mut answer, &ranking, size);
            draw::fits(text.text(), &answer, self.is_default_size)
        });
        let text = self.show(&mut answer, &ranking, size);
        Structured::styled(answer, text)
    }

    /// The first page gives up entries before patterns, and a later one patterns before entries.
    /// Each keeps at least one of what it is for, so that paging comes to an end.
    fn largest_size(&self, ranking: &Ranking, mut fits: impl FnMut(Size) -> bool) -> Size {
        let usual = (ranking.urgent + BESIDE_URGENT).clamp(USUAL_PATTERNS, MOST_PATTERNS).min(ranking.patterns.len());
        let mut size = Size { entries: self.found.entries.len(), patterns: usual, message: usize::MAX };
        if let Wanted::MorePatterns { shown, most } = self.wanted {
            let most = most.min(ranking.patterns.len().saturating_sub(shown));
            size.patterns = draw::most_that_fit(most, |patterns| fits(Size { patterns, ..size }));
            return size;
        }
        let is_first = self.wanted == Wanted::FirstPage;
        let patterns = if is_first { usual } else { 0 };
        size.entries = draw::most_that_fit(size.entries, |entries| fits(Size { entries, patterns, ..size }));
        let protected = if is_first { ranking.urgent.max(BESIDE_URGENT) } else { 0 };
        while size.patterns > protected && !fits(size) {
            size.patterns -= 1;
        }
        for message in MESSAGE_ROOMS {
            if fits(size) {
                return size;
            }
            size.message = message;
        }
        while size.patterns > 0 && !fits(size) {
            size.patterns -= 1;
        }
        size
    }

    /// Fills in the answer, and returns its text.
    fn show(&self, answer: &mut Answer, ranking: &Ranking, size: Size) -> Styled {
        let (search, found) = (self.search, self.found);
        let entries = &found.entries[..size.entries];
        answer.entries = entries.iter().map(|entry| Entry::within(entry, size.message)).collect();
        let last = entries.last().filter(|_| found.has_more || entries.len() < found.entries.len());
        answer.next_cursor = last.map(|last| Cursor::write(search, self.now, &last.key));

        let shown = if let Wanted::MorePatterns { shown, .. } = self.wanted { shown } else { 0 };
        let patterns = ranking.patterns.iter().skip(shown).take(size.patterns);
        let summary = &mut answer.summary;
        summary.patterns = patterns.map(|pattern| Pattern::new(pattern, self.comparison)).collect();
        summary.patterns.sort_by_key(|pattern| Reverse(pattern.count));
        let next = shown + size.patterns;
        summary.patterns_cursor =
            (next < ranking.patterns.len()).then(|| Cursor::write_for_patterns(search, self.now, next));

        self.advise(answer, ranking.urgent.saturating_sub(next));
        query_text::write(answer, search, &found.coverage, self.wanted)
    }

    fn advise(&self, answer: &mut Answer, urgent_left: usize) {
        answer.overview.reset_advice();
        let Answer { overview: Overview { caveats, empty, complete, .. }, summary, .. } = answer;
        let nearest = empty.iter().flat_map(Empty::nearest_entries);
        caveats.advise_on_shortened(answer.entries.iter().chain(nearest));
        if let Some(cursor) = summary.patterns_cursor.as_ref().filter(|_| self.wanted != Wanted::MoreEntries) {
            let urgent = if urgent_left > 0 { format!(" ({urgent_left} of them fatal or new)") } else { String::new() };
            caveats.advice.push(format!("For more patterns{urgent}, repeat the query with cursor={cursor}"));
        }
        if let Some(cursor) = &answer.next_cursor {
            // A cursor does not continue a search that ran out of time.
            let more = if *complete { "more" } else { "more of what was read" };
            caveats.advice.push(format!("For {more}, repeat the query with cursor={cursor}"));
        }
    }
}
