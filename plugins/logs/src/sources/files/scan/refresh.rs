//! Checks the stored blocks of the files that have changed.

use std::collections::BTreeSet;

use cubby_sdk::Result;

use super::piece::{Ending, Report, Task, Work};
use crate::sources::files::Files;
use crate::sources::files::index::FileIndex;
use crate::sources::scan::{Block, search_for_nothing};
use crate::time::Nanos;

/// Whether the block that `task` checked may stay. What the check showed is noted in the index.
fn passes(task: &Task, mut report: Report, index: &mut FileIndex, listed: Nanos) -> bool {
    if let Work::Verify { .. } = task.work {
        // A hash leaves out the NULs before the text, and the rest of an entry that was cut.
        let is_hash_of_all =
            index.blocks.get(&task.range.start).is_some_and(|block| block.start > 0 && block.cut_entries == 0);
        if report.ending == Ending::Changed && is_hash_of_all {
            index.rewritten = listed;
        }
        return report.ending == Ending::Done;
    }
    match report.blocks.pop() {
        Some(block) if report.ending == Ending::Done && task.range == (block.start..block.end) => {
            index.blocks.remove(&block.start);
            index.insert(block);
            true
        }
        _ => false,
    }
}

impl Files {
    fn check(&self, number: usize, block: &Block) -> Task {
        let range = block.start..block.end;
        self.task(number, range, block.hash.map_or(Work::Skim, |hash| Work::Verify { hash }))
    }

    /// Drops the blocks that no longer describe their files, or that there was no time to check.
    /// A call that resumes a search leaves most of its time for that, or a growing log might never be finished.
    pub(in crate::sources::files) fn refresh_indexes(&mut self, is_resuming: bool) -> Result<()> {
        let files = &self.listing.files;
        let stale: Vec<usize> =
            (0..files.len()).filter(|file| !self.indexes[*file].is_current(&files[*file])).collect();
        let mut checks = Vec::new();
        for number in stale.iter().filter(|file| files[**file].is_seekable()) {
            let blocks = self.indexes[*number].summaries().filter(|block| block.end <= files[*number].size);
            checks.extend(blocks.map(|block| self.check(*number, block)));
        }
        let mut intact = vec![BTreeSet::new(); files.len()];
        let usual_deadline = self.scheduler.deadline;
        if is_resuming && !checks.is_empty() {
            self.scheduler.deadline = usual_deadline.after_a_quarter();
        }
        let outcome = self.scheduler.run(checks, &search_for_nothing(), &self.setup, |tasks, outcome| {
            for (task, report) in tasks.iter().zip(outcome.reports) {
                let file = task.file_index as usize;
                if passes(task, report, &mut self.indexes[file], self.listed) {
                    intact[file].insert(task.range.start);
                }
            }
        });
        self.scheduler.deadline = usual_deadline;
        outcome?;
        for file in stale {
            self.is_index_dirty |= !self.indexes[file].blocks.is_empty();
            self.indexes[file].renew(&files[file], &intact[file], self.listed, self.setup.sizes);
        }
        Ok(())
    }
}
