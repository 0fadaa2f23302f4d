//! Checks the stored blocks of the files that have changed.

use std::collections::BTreeSet;

use cubby_sdk::Result;

use super::piece::{Ending, Task, Work};
use crate::sources::files::Files;
use crate::sources::scan::{Block, search_for_nothing};

impl Files {
    fn check(&self, number: usize, block: &Block) -> Task {
        let range = block.start..block.end;
        match block.hash {
            Some(hash) => self.task(number, range, Work::Verify { hash }),
            // Its ends may no longer be cuts, so they must be found again.
            None => Task {
                starts_at_line: block.start == 0,
                ends_at_line: false,
                limit: self.listing.files[number].size,
                ..self.task(number, range, Work::Skim)
            },
        }
    }

    /// Drops the blocks that no longer describe their files.
    pub(in crate::sources::files) fn refresh_indexes(&mut self) -> Result<()> {
        let files = &self.listing.files;
        let stale: Vec<usize> =
            (0..files.len()).filter(|file| !self.indexes[*file].is_current(&files[*file])).collect();
        let mut checks = Vec::new();
        for number in stale.iter().filter(|file| files[**file].is_seekable()) {
            let blocks = self.indexes[*number].summaries().filter(|block| block.end <= files[*number].size);
            checks.extend(blocks.map(|block| self.check(*number, block)));
        }
        let mut intact = vec![BTreeSet::new(); files.len()];
        self.scheduler.run(checks, &search_for_nothing(), &self.setup, |task, mut report| {
            let file = task.file_index as usize;
            let skimmed = report.blocks.pop().filter(|block| task.range == (block.start..block.end));
            let is_right = skimmed.is_some() || matches!(task.work, Work::Verify { .. });
            if report.ending == Ending::Done && is_right {
                intact[file].insert(task.range.start);
                if let Some(block) = skimmed {
                    self.indexes[file].blocks.remove(&block.start);
                    self.indexes[file].insert(block);
                }
            }
        })?;
        for file in stale {
            self.is_index_dirty |= !self.indexes[file].blocks.is_empty();
            self.indexes[file].renew(&files[file], &intact[file], self.listed);
        }
        Ok(())
    }
}
