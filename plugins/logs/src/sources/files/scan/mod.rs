//! One pass over the files: what the index cannot answer is read.

mod lines;
mod piece;
mod plan;
mod refresh;
mod schedule;

use std::collections::BTreeMap;
use std::ops::Range;

use cubby_sdk::Result;

use super::Files;
use super::index::{self, Gain};
use crate::entries::Conventions;
use crate::query::Search;
use crate::query::results::Results;
use crate::sources::scan::Block;
use lines::LineCount;
pub use lines::LineNumbers;
pub use piece::{Ending, run_piece};
use plan::Plan;
pub use schedule::Scheduler;

/// The index is stored whole, so more detail on fewer than one block in this many is let go.
const WORTH_SAVING: usize = 32;

/// Takes each block, with the index of its file.
type Census<'a> = &'a mut dyn FnMut(usize, &Block);

pub struct Pass {
    pub results: Results,
    /// Why each file that was not read to its end was not.
    pub faults: BTreeMap<usize, Ending>,
    /// The blocks that were read but are not in the index, such as those that stop short of a cut, by file.
    pub unindexed: BTreeMap<usize, Vec<Block>>,
    /// For each file, the ranges of its text whose entries are accounted for.
    pub read: Vec<Vec<Range<u64>>>,
    /// One for each file.
    pub lines: Vec<LineNumbers>,
}

impl Pass {
    pub fn unindexed_in(&self, file: usize) -> impl Iterator<Item = &Block> + Clone {
        self.unindexed.get(&file).into_iter().flatten()
    }
}

impl Files {
    /// With `census`, every block is passed to it with its services, and the search is not run.
    pub(super) fn pass(&mut self, search: &Search, mut census: Option<Census>) -> Result<Pass> {
        let Plan { tasks, known, mut read } = self.plan(search, &mut census)?;
        let counts_of = |index: &index::FileIndex| index.blocks.values().map(LineCount::of).collect();
        let mut counts: Vec<Vec<LineCount>> = self.indexes.iter().map(counts_of).collect();
        let mut faults = BTreeMap::new();
        let mut unindexed: BTreeMap<usize, Vec<Block>> = BTreeMap::new();
        let mut improved = 0;
        let mut results = self.scheduler.run(tasks, search, &self.setup, |task, mut report| {
            let file = task.file_index as usize;
            if let Some(census) = &mut census {
                report.blocks.iter().for_each(|block| census(file, block));
            }
            read[file].extend(report.blocks.iter().map(|block| block.start..block.end));
            counts[file].extend(report.blocks.iter().map(LineCount::of));
            if report.is_unfinished() {
                unindexed.entry(file).or_default().extend(report.blocks.pop());
            }
            if report.ending != Ending::Done {
                faults.entry(file).or_insert(report.ending);
            }
            for block in report.blocks {
                let end = if task.file.is_seekable() { block.end } else { task.file.size };
                let gain = self.indexes[file].insert(Block { end, text_end: block.end, ..block });
                self.is_index_dirty |= gain == Gain::NewText;
                improved += usize::from(gain == Gain::Detail);
            }
        })?;
        results.merge(known);
        self.is_index_dirty |= improved * WORTH_SAVING > self.indexes.iter().map(|index| index.blocks.len()).sum();
        let may_save = !self.has_resumed_indexes() && !faults.values().any(|ending| *ending == Ending::Changed);
        if may_save && std::mem::take(&mut self.is_index_dirty) {
            index::save(&self.listing.files, &self.indexes, &self.setup);
        }
        let lines = counts.into_iter().map(LineNumbers::new).collect();
        Ok(Pass { results, faults, unindexed, read, lines })
    }

    /// Takes up the conventions that the pass found evidence for, and says whether any are new.
    /// The blocks that were read with other conventions are dropped.
    pub(super) fn adopt_conventions(&mut self, pass: &Pass) -> bool {
        let mut has_changed = false;
        for (number, (file, index)) in self.listing.files.iter().zip(&mut self.indexes).enumerate() {
            if file.is_passed_over() {
                continue;
            }
            let evidence = index.evidence(pass.unindexed_in(number));
            let is_named = evidence.times.guessed.is_some() && file.named_date().is_some();
            let conventions = evidence.conventions(index.conventions, is_named, file.modified);
            let was_read = !matches!(pass.faults.get(&number), Some(Ending::OutOfTime | Ending::Changed));
            if conventions != index.conventions && (was_read || index.conventions == Conventions::default()) {
                index.conventions = conventions;
                index.blocks.clear();
                has_changed = true;
            }
        }
        has_changed
    }
}
