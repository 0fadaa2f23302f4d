//! What a search with `since` cannot be sure of.

use std::collections::BTreeMap;

use crate::sources::scan::name_some;
use crate::sources::{Coverage, Skipped};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    Lost,
    LostWhilePaging,
    Interrupted,
    PartialFirstPage,
    SameText,
    Repeats,
    // The rest leave the answer complete.
    Unpinned,
    Copy,
    LikeBanner,
    Finished,
    Grown,
    HeldBack,
}

/// Each with the files that it is about.
#[derive(Default)]
pub struct Notes(BTreeMap<Note, Vec<String>>);

impl Note {
    fn sentence(self, files: &str) -> String {
        match self {
            Self::Lost => format!(
                "Truncated, rewritten or removed after `since`, with no copy among the logs: {files}. There is no telling \
                 what was written there just before that. All that is under such a name now counts as new. If it \
                 was rotated, grant its folder and not the file alone."
            ),
            Self::LostWhilePaging => {
                format!(
                    "Truncated, rewritten or removed after the first page: {files}. Its remaining entries are missing."
                )
            }
            Self::Interrupted => {
                "Nothing was read: time ran out, or files kept changing, while they were compared with the \
                earlier result. Ask again."
                    .into()
            }
            Self::PartialFirstPage => format!(
                "The first page did not read all of {files}, and later pages keep to what it read. For the rest, \
                 repeat the query without `cursor`."
            ),
            Self::Unpinned => {
                "The first page's `next_since` has expired, so this page has its own, and may hold entries \
                that arrived after the first."
                    .into()
            }
            Self::SameText => format!(
                "Written after `since`, but no longer, and with the same start and end: {files}. There is no telling \
                 whether the same entries were written again, and none counts as new."
            ),
            Self::Copy => format!("Taken for a copy of the live log's start, and not read: {files}."),
            Self::Repeats => format!(
                "Starts with the same earlier entries as a rotated file: {files}. They do not count as new. If one is a \
                 copy of the other, later entries may appear twice."
            ),
            Self::LikeBanner => {
                format!("Has only the live log's first line: {files}. If it is a copy, that line is a repeat.")
            }
            Self::Finished => {
                format!("An entry was only partly written at `since` in {files}. It is given again, whole.")
            }
            Self::Grown => format!(
                "An entry from before `since` has more lines now, and is not given again: {files}. log_context gives it whole."
            ),
            Self::HeldBack => format!(
                "The last entry is still being written in {files}. It follows `next_since`, once it ends or the file is \
                 still for 5 seconds."
            ),
        }
    }
}

impl Notes {
    pub fn add(&mut self, note: Note, file: impl Into<String>) {
        self.0.entry(note).or_default().push(file.into());
    }

    pub fn has(&self, note: Note) -> bool {
        self.0.contains_key(&note)
    }

    pub fn add_to(&self, coverage: &mut Coverage, is_following: bool) {
        coverage.is_holding_back = self.has(Note::HeldBack);
        for (note, files) in &self.0 {
            // The entry is printed a moment later.
            if *note == Note::HeldBack && is_following {
                continue;
            }
            coverage.notes.push(note.sentence(&name_some(files)));
            coverage.is_partial |= *note <= Note::Repeats;
            if *note <= Note::LostWhilePaging {
                let reason = "its earlier text is gone: it was truncated, rewritten or removed.";
                coverage.skipped.extend(files.iter().map(|file| Skipped { file: file.clone(), reason: reason.into() }));
            }
        }
    }
}
