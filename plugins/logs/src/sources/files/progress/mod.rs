//! Lets a search that ran out of time go on in the next call.
//!
//! A [`Checkpoint`] holds the results so far, with the text that they cover. A tool may search
//! several times, so once any search runs out of time, the call's finished searches are stored too.
//! All are deleted by the first call that has time for everything.

mod checkpoint;
mod parts;
mod state;
pub mod store;

use cubby_sdk::command;

use super::Files;
use super::scan::{Ending, Pass};
use crate::entries::Conventions;
pub use checkpoint::Checkpoint;
pub use parts::{Findings, Text};

/// The progress of one call, over all its searches.
#[derive(Default)]
pub struct Progress {
    /// The searches that are not stored yet.
    unsaved: Vec<Checkpoint>,
    /// The names of the checkpoints that earlier calls stored.
    resumed: Vec<u64>,
    has_run_out: bool,
    /// Whether any search got further than an earlier call's.
    pub has_advanced: bool,
    /// Whether anything is unread that another call could read.
    has_work_left: bool,
    has_failed_to_save: bool,
}

impl Progress {
    /// Whether the same call, made again, would get further.
    pub fn can_continue(&self) -> bool {
        self.has_work_left && self.has_advanced && !self.has_failed_to_save
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if !self.has_run_out {
            for name in &self.resumed {
                store::delete(*name);
            }
        }
    }
}

impl Files {
    /// Reads the files as the earlier calls found that they must be read.
    pub(super) fn restore_conventions(&mut self, checkpoint: &Checkpoint) {
        for (file, index) in self.listing.files.iter().zip(&mut self.indexes) {
            if let Some(conventions) = checkpoint.conventions.get(&file.path)
                && index.conventions == Conventions::default()
            {
                index.conventions = *conventions;
                index.blocks.clear();
            }
        }
    }

    /// Stores the call's checkpoints if time has run out.
    pub(super) fn keep_progress(&mut self, mut checkpoint: Checkpoint, pass: &Pass) {
        let mut unread = pass.faults.iter().filter(|(_, ending)| **ending == Ending::OutOfTime).peekable();
        let has_run_out = unread.peek().is_some();
        let progress = &mut self.progress;
        // Even an empty checkpoint makes the next call spend less time on checking the index.
        checkpoint.has_advanced |= has_run_out && !progress.has_run_out && !checkpoint.is_resumed;
        progress.has_run_out |= has_run_out;
        progress.has_advanced |= checkpoint.has_advanced;
        progress.has_work_left |= unread.any(|(number, _)| !pass.stalled.contains(number));
        if checkpoint.is_resumed {
            progress.resumed.push(checkpoint.name);
        }
        if checkpoint.is_resumed || checkpoint.has_advanced {
            let all = self.listing.files.iter().zip(&self.indexes);
            let unusual = all.filter(|(_, index)| index.conventions != Conventions::default());
            checkpoint.conventions = unusual.map(|(file, index)| (file.path.clone(), index.conventions)).collect();
            progress.unsaved.push(checkpoint);
        }
        if progress.has_run_out {
            // No later run can read a pipe's copy.
            let is_piped = command::invocation().is_some_and(|invocation| invocation.piped);
            for checkpoint in progress.unsaved.drain(..) {
                progress.has_failed_to_save |= is_piped || !checkpoint.save();
            }
        }
    }
}
