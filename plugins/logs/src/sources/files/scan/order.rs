//! The order in which a pass reads, so that a call that runs out of time has the most useful part.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::piece::Task;
use super::schedule::weight;
use crate::query::{Order, Search};
use crate::sources::files::Files;
use crate::sources::files::progress::Checkpoint;
use crate::time::{MINUTE, Nanos};

/// A file that was written this lately is expected to grow, unless many were written later.
const LIVE_FOR: Nanos = 10 * MINUTE;
const MOST_EXPECTED_TO_GROW: usize = 64;
/// A file that was replaced between this many calls is expected to be again.
const OFTEN: u32 = 2;
/// Less work than this many of the smallest pieces is not expected to run out of time.
const LONG_PASS: u64 = 16;

/// Each list is run after the one before, in pieces of its own.
#[derive(Default)]
pub struct Stages {
    /// The ends of live files, which every call reads again.
    pub tails: Vec<Task>,
    pub main: Vec<Task>,
    /// What no call can keep, and would otherwise take every call's time.
    pub last: Vec<Task>,
}

/// A `since` token can spare only a file's start, so such a search reads from there.
pub fn reads_backwards(search: &Search) -> bool {
    search.order == Order::Newest && search.filter.since.is_none()
}

impl Files {
    /// The files that are searched.
    pub(super) fn file_order(&self, order: Order) -> Vec<usize> {
        let files = &self.listing.files;
        let mut numbers: Vec<usize> = (0..files.len()).filter(|number| !files[*number].is_passed_over()).collect();
        numbers.sort_by_key(|number| files[*number].reading_order());
        if order == Order::Oldest {
            // An archive's members stay together, and in their order.
            numbers
                .sort_by_key(|number| files[*number].member.as_ref().map_or(files[*number].modified, |_| Nanos::MAX));
        }
        numbers
    }

    pub(super) fn live_files(&self, checkpoint: &Checkpoint) -> BTreeSet<usize> {
        let files = &self.listing.files;
        let is_recent = |number: &usize| self.listed.saturating_sub(files[*number].modified) < LIVE_FOR;
        let mut recent: Vec<usize> =
            (0..files.len()).filter(|number| files[*number].is_seekable()).filter(is_recent).collect();
        recent.sort_by_key(|number| Reverse(files[*number].modified));
        let growing = (0..files.len()).filter(|number| checkpoint.growing.contains(&files[*number].path));
        recent.into_iter().take(MOST_EXPECTED_TO_GROW).chain(growing).collect()
    }

    pub(super) fn unsteady_files(&self, checkpoint: &Checkpoint) -> BTreeSet<usize> {
        let files = &self.listing.files;
        let total: u64 = files.iter().map(|file| file.size).sum();
        let is_unsteady = |number: &usize| {
            let file = &files[*number];
            // Every call reads such a file whole, so it must be a small part of the work.
            file.size <= total / 8 && checkpoint.replacements.get(&file.path).is_some_and(|count| *count >= OFTEN)
        };
        (0..files.len()).filter(is_unsteady).collect()
    }

    pub(super) fn stages(&self, tasks: Vec<Task>, live: &BTreeSet<usize>, checkpoint: &Checkpoint) -> Stages {
        let sizes = self.setup.sizes;
        let is_long = tasks.iter().map(weight).sum::<u64>() >= LONG_PASS * sizes.piece;
        if !sizes.takes_shortcuts || !(is_long || checkpoint.is_resumed) {
            return Stages { main: tasks, ..Stages::default() };
        }
        let stalled = self.stalled_files(checkpoint);
        let unsteady = self.unsteady_files(checkpoint);
        let mut stages = Stages::default();
        for task in tasks {
            let number = task.file_index as usize;
            let is_live = live.contains(&number);
            // The cell at its start must have room for a cut, and for the text that proves it.
            let tail_start = task.file.size.saturating_sub(sizes.cell()) / sizes.cell() * sizes.cell();
            if stalled.contains(&number) || unsteady.contains(&number) || (is_live && !task.file.is_seekable()) {
                stages.last.push(task);
            } else if !is_live || task.range.end < task.file.size {
                stages.main.push(task);
            } else if task.range.start < tail_start && task.may_split {
                stages.tails.push(task.part(tail_start..task.range.end));
                stages.main.push(task.part(task.range.start..tail_start));
            } else {
                stages.tails.push(task);
            }
        }
        stages
    }

    /// With the other members of any compressed tar that stalled, since they are read in one go.
    pub(super) fn stalled_files(&self, checkpoint: &Checkpoint) -> BTreeSet<usize> {
        let files = &self.listing.files;
        let stalled: Vec<_> = files.iter().filter(|file| checkpoint.stalled.contains_key(&file.path)).collect();
        let is_stalled = |number: &usize| {
            let file = &files[*number];
            stalled.iter().any(|other| other.path == file.path || other.shares_decoder_with(file))
        };
        (0..files.len()).filter(is_stalled).collect()
    }
}
