//! A message as it is returned: masked, and shortened if it is long.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::frames;
use crate::mask;

const LONGEST: usize = 2000;
/// Room for the note that stands for each part left out.
const GAP_NOTE: usize = 28;
/// How much is kept of a line that is picked.
const LONGEST_LINE: usize = 250;
/// With so many causes that each would get less than this, the outer ones are left out.
const SHORTEST_CAUSE: usize = 45;
/// How many frames are tried, the most telling first.
const MOST_FRAMES: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    text: String,
    is_shortened: bool,
}

impl Excerpt {
    /// `find_match` gives the offset of the text that was searched for, which is kept.
    pub fn new(message: &[u8], find_match: impl FnOnce(&str) -> Option<usize>) -> Self {
        let whole = Self::whole(message);
        match whole.text.chars().nth(LONGEST) {
            None => whole,
            Some(_) => Self { text: shorten(&whole.text, find_match(&whole.text), LONGEST), is_shortened: true },
        }
    }

    /// Shortens it to at most `room` characters, for a result that has no more.
    pub fn within(&self, room: usize) -> Self {
        match self.text.chars().nth(room) {
            None => self.clone(),
            Some(_) => Self { text: shorten(&self.text, None, room), is_shortened: true },
        }
    }

    pub fn whole(message: &[u8]) -> Self {
        let mut text = mask::clean(message);
        text.truncate(text.trim_end().len());
        Self { text, is_shortened: false }
    }

    /// For an entry of which only the first line is at hand, already masked.
    pub fn start_of_entry(line: &str) -> Self {
        Self { text: line.into(), is_shortened: true }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_shortened(&self) -> bool {
        self.is_shortened
    }
}

/// Keeps the first line, the last line, the text round the match, each cause, the frames that tell
/// the most, and then as much of the start as still fits.
fn shorten(text: &str, focus: Option<usize>, room: usize) -> String {
    let mut kept = Selection { text, room, ranges: Vec::new() };
    // The ends and the match may take up to half of the room.
    let tenth = (room / 10).min(LONGEST_LINE);
    let first_line = kept.line_from(0, tenth * 3 / 2);
    kept.try_add(first_line.clone());
    let last_line = text.rfind('\n').map_or(0, |at| at + 1);
    kept.try_add(kept.back(text.len(), tenth / 2).max(last_line)..text.len());
    kept.try_add(kept.line_from(last_line, tenth * 3 / 4));
    if let Some(focus) = focus {
        let at = text.floor_char_boundary(focus);
        kept.try_add(kept.back(at, tenth / 2)..kept.forward(at, tenth));
    }

    let mut causes = frames::causes(text);
    let left = room.saturating_sub(kept.length());
    // The last causes are the root ones.
    causes.drain(..causes.len().saturating_sub(left / (SHORTEST_CAUSE + GAP_NOTE)));
    let share = (left * 2 / 3 / causes.len().max(1)).saturating_sub(GAP_NOTE).clamp(SHORTEST_CAUSE, LONGEST_LINE);
    for start in causes {
        kept.try_add(kept.line_from(start, share));
    }
    for frame in frames::own_first(text).into_iter().take(MOST_FRAMES) {
        kept.try_add(frame.start..kept.forward(frame.start, LONGEST_LINE).min(frame.end));
    }
    kept.fill_from_start(first_line.end);
    kept.write()
}

/// The parts of a text that are kept.
struct Selection<'a> {
    text: &'a str,
    /// In characters, with the notes.
    room: usize,
    /// In order, and apart from each other.
    ranges: Vec<Range<usize>>,
}

impl Selection<'_> {
    fn forward(&self, from: usize, count: usize) -> usize {
        self.text[from..].char_indices().nth(count).map_or(self.text.len(), |(at, _)| from + at)
    }

    fn back(&self, from: usize, count: usize) -> usize {
        self.text[..from].char_indices().nth_back(count).map_or(0, |(at, _)| at)
    }

    fn line_from(&self, start: usize, longest: usize) -> Range<usize> {
        let end = self.forward(start, longest);
        start..self.text[start..end].find('\n').map_or(end, |at| start + at)
    }

    fn length(&self) -> usize {
        let kept: usize = self.ranges.iter().map(|range| self.text[range.clone()].chars().count()).sum();
        kept + GAP_NOTE * self.ranges.len().saturating_sub(1)
    }

    fn try_add(&mut self, range: Range<usize>) {
        let before = self.ranges.clone();
        self.ranges.push(range);
        self.ranges.sort_by_key(|range| range.start);
        // A gap no longer than its note is kept.
        self.ranges.dedup_by(|next, last| {
            let is_close = next.start <= last.end + GAP_NOTE;
            if is_close {
                last.end = last.end.max(next.end);
            }
            is_close
        });
        if self.length() > self.room {
            self.ranges = before;
        }
    }

    /// Gives the room that is left to the start, in whole lines unless that wastes most of it.
    fn fill_from_start(&mut self, first_line_end: usize) {
        loop {
            let start = self.ranges.first().map_or(0, |first| first.end);
            let limit = self.forward(start, self.room.saturating_sub(self.length()));
            let is_in_first_line = start == first_line_end && !self.text[start..].starts_with('\n');
            let end = match self.text[start..limit].rfind('\n') {
                Some(at) if at > 0 => start + at,
                _ if is_in_first_line || limit - start > 2 * LONGEST_LINE => limit,
                _ => return,
            };
            self.try_add(0..end);
            if self.ranges.first().is_none_or(|first| first.end == start) {
                return;
            }
        }
    }

    fn write(&self) -> String {
        let mut short = String::new();
        let mut at = 0;
        for range in &self.ranges {
            let gap = &self.text[at..range.start];
            if !gap.is_empty() {
                let [before, after] =
                    [gap.starts_with('\n'), gap.ends_with('\n')].map(|edge| if edge { "\n" } else { "" });
                short.push_str(&format!("{before}[… {} characters …]{after}", gap.chars().count()));
            }
            short.push_str(&self.text[range.clone()]);
            at = range.end;
        }
        short
    }
}
