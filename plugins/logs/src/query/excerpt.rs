//! A message as it is returned: masked, and shortened if it is long.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::mask;

const LONGEST: usize = 2000;
/// Room for the note that stands for each part left out.
const GAP_NOTE: usize = 30;
const MOST_CAUSES: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    text: String,
    is_shortened: bool,
}

impl Excerpt {
    /// `find_match` gives the offset of the text that was searched for, which is kept.
    pub fn new(message: &[u8], find_match: impl FnOnce(&str) -> Option<usize>) -> Self {
        let text = mask::clean(message);
        let text = text.trim_end();
        match text.chars().nth(LONGEST) {
            None => Self { text: text.into(), is_shortened: false },
            Some(_) => Self { text: shorten(text, find_match(text)), is_shortened: true },
        }
    }

    pub fn whole(message: &[u8]) -> Self {
        let mut text = mask::clean(message);
        text.truncate(text.trim_end().len());
        Self { text, is_shortened: false }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_shortened(&self) -> bool {
        self.is_shortened
    }
}

/// Keeps the first line, each `Caused by`, the last line and the text round the match, and then
/// as much of the start as still fits.
fn shorten(text: &str, focus: Option<usize>) -> String {
    let forward =
        |from: usize, count: usize| text[from..].char_indices().nth(count).map_or(text.len(), |(at, _)| from + at);
    let back = |from: usize, count: usize| text[..from].char_indices().nth_back(count).map_or(0, |(at, _)| at);
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at);

    let last_line = text.rfind('\n').map_or(0, |at| at + 1);
    let mut kept: Vec<Range<usize>> =
        vec![last_line..forward(last_line, 150), back(text.len(), 100).max(last_line)..text.len()];
    kept.extend(focus.map(|at| text.floor_char_boundary(at)).map(|at| back(at, 100)..forward(at, 200)));
    let mut causes: Vec<usize> = text.match_indices("Caused by").map(|(at, _)| at).collect();
    // The last causes are the root ones.
    causes.drain(..causes.len().saturating_sub(MOST_CAUSES));
    let share = (1000 / causes.len().max(1) - GAP_NOTE).min(300);
    kept.extend(causes.iter().map(|at| *at..forward(*at, share).min(line_end(*at))));

    let used: usize = kept.iter().map(|range| text[range.clone()].chars().count() + GAP_NOTE).sum();
    let room = forward(0, LONGEST.saturating_sub(used).max(200));
    kept.push(0..text[..room].rfind('\n').filter(|at| *at > room / 2).unwrap_or(room));
    kept.sort_by_key(|range| range.start);

    let (mut short, mut at) = (String::new(), 0);
    for range in kept {
        let gap = &text[at..range.start.max(at)];
        match gap.chars().count() {
            count if count <= GAP_NOTE => short.push_str(gap),
            count => {
                let pad = |is_at_line_edge| if is_at_line_edge { "\n" } else { "" };
                short.push_str(&format!(
                    "{}[… {count} characters …]{}",
                    pad(gap.starts_with('\n')),
                    pad(gap.ends_with('\n'))
                ));
            }
        }
        short.push_str(&text[range.start.max(at)..range.end.max(at)]);
        at = at.max(range.end);
    }
    short
}
