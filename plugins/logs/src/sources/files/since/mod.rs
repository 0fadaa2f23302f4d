//! `since`: which entries arrived after a token, and the token for the next search.
//!
//! A token names a [`Mark`] for each file. `pairing` finds the file that has each mark's text now,
//! and `narrow` limits the pass to what follows it. A later page is limited in the same way to what
//! its first page saw.

mod mark;
mod narrow;
mod notes;
mod pairing;
mod seam;
mod tokens;

use cubby_sdk::{Error, Result};
use mark::{Listed, Mark};
use notes::{Note, Notes};
use tokens::Snapshot;

use super::io::{LogFile, OpenError, Probe};
use super::scan::Pass;
use super::{Files, ranges};
use crate::query::{Goal, Search};
use crate::sources::Coverage;

/// How the files were narrowed for one search.
pub struct View {
    since: Option<Snapshot>,
    until: Option<String>,
    /// The files as they were listed.
    listed: Vec<LogFile>,
    /// One for each file.
    plans: Vec<Plan>,
    /// The marks of the files that could not be looked at this time.
    unlisted: Vec<Mark>,
    notes: Notes,
}

#[derive(Clone)]
enum Plan {
    Read,
    /// It is not read, and this is its next mark.
    Skip(Option<Box<Mark>>),
}

enum Interrupted {
    /// A file changed, or time ran out.
    Unsettled,
    Failed(Error),
}

impl From<OpenError> for Interrupted {
    fn from(_: OpenError) -> Self {
        Self::Unsettled
    }
}

impl From<Error> for Interrupted {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Plan {
    fn unchanged(mark: &Mark, file: &LogFile, is_whole: bool) -> Self {
        Self::Skip(Some(Box::new(Mark { file: Listed::of(file), is_whole, ..mark.clone() })))
    }
}

impl View {
    /// Whether the files should be listed again.
    pub fn was_interrupted(&self) -> bool {
        self.notes.has(Note::Interrupted)
    }
}

impl Files {
    fn probe(&self) -> Probe {
        Probe { sizes: self.setup.sizes, deadline: self.scheduler.deadline }
    }

    /// Whether the indexes rest on a token's marks, and so are not for the store.
    pub(super) fn has_resumed_indexes(&self) -> bool {
        self.view.as_ref().is_some_and(|view| view.since.is_some() || view.was_interrupted())
    }

    /// A file's size before it was narrowed.
    pub(super) fn listed_size(&self, number: usize) -> u64 {
        self.view.as_ref().map_or(&self.listing.files, |view| &view.listed)[number].size
    }

    /// Undoes the narrowing for an earlier search.
    pub(super) fn drop_view(&mut self) {
        if let Some(view) = self.view.take() {
            self.listing.files = view.listed;
            self.is_index_dirty = false;
            self.indexes.clear();
        }
    }

    /// Narrows the files to the search's `since` and `until`. With `since`, it makes their indexes too.
    pub(super) fn take_view(&mut self, search: &Search) -> Result<()> {
        self.drop_view();
        if search.filter.since.is_none() && search.until.is_none() {
            return Ok(());
        }
        let since = search.filter.since.as_deref().map(tokens::load).transpose()?;
        self.has_used_since |= since.is_some();
        let mut notes = Notes::default();
        let until = match search.until.as_deref().map(tokens::load) {
            Some(Err(_)) if since.is_some() => {
                return Err(Error::invalid_input("cursor: it has expired. Repeat the query without it."));
            }
            Some(Err(_)) => {
                notes.add(Note::Unpinned, "");
                None
            }
            until => until.transpose()?,
        };
        let listed = self.listing.files.clone();
        let plans = vec![Plan::Read; listed.len()];
        let token = until.as_ref().map(|until| until.stored.token.clone());
        let mut view = View { since, until: token, listed, plans, unlisted: Vec::new(), notes };
        self.indexes.clear();
        let narrowed = self.narrow_to(&mut view, until.as_ref(), &search.filter);
        if narrowed.is_err() {
            view.notes = Notes::default();
            view.notes.add(Note::Interrupted, "");
            self.read_nothing();
        }
        self.view = Some(view);
        match narrowed {
            Err(Interrupted::Failed(error)) => Err(error),
            _ => Ok(()),
        }
    }

    /// Adds `next_since`, and what there is to say of `since`.
    pub(super) fn add_next_since(&self, search: &Search, pass: &Pass, coverage: &mut Coverage) {
        let view = self.view.as_ref();
        let since = view.and_then(|view| view.since.as_ref());
        if let Some(view) = view {
            view.notes.add_to(coverage, search.filter.is_following);
            if view.until.is_some() || view.was_interrupted() {
                coverage.next_since = view.until.clone().or(since.map(|since| since.stored.token.clone()));
                return;
            }
        }
        // A token costs a write to the disk, and these searches only explain another's answer.
        let is_aside = self.has_used_since || matches!(search.goal, Goal::Count | Goal::Page);
        if since.is_none() && is_aside {
            return;
        }
        let mut marks = Vec::new();
        for (number, (file, index)) in self.listing.files.iter().zip(&self.indexes).enumerate() {
            let listed = view.map_or(file, |view| &view.listed[number]);
            match view.map_or(&Plan::Read, |view| &view.plans[number]) {
                Plan::Read => marks.push(Mark::after_pass(listed, file, number, index, pass, self.probe())),
                Plan::Skip(mark) => marks.extend(mark.as_deref().cloned()),
            }
        }
        marks.retain(|mark| mark.length > 0 && mark.fingerprint.length > 0);
        marks.extend(view.iter().flat_map(|view| view.unlisted.iter().cloned()));
        match tokens::save(&marks, since, self.setup.fingerprint("")) {
            Ok(token) => coverage.next_since = Some(token),
            Err(error) if since.is_some() => coverage.notes.push(format!("There is no `next_since`: {error}")),
            // Most searches have no use for it.
            Err(_) => {}
        }
    }
}
