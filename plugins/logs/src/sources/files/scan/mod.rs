//! One pass over the files: what the index cannot answer is read.

mod collect;
mod piece;
mod schedule;

use std::collections::BTreeMap;

use cubby_sdk::Result;

use super::{Files, index, search_for_nothing};
use crate::query::results::Results;
use crate::query::{Goal, Order, Search, Window};
use crate::sources::files::index::Block;
pub use collect::{service_name, written_service};
pub use piece::{Ending, run_piece};
use piece::{Task, Work};
pub use schedule::Scheduler;

/// Blocks grow with the logs, so that their number does not.
const MOST_BLOCKS: u64 = 2048;
/// The index is stored whole, so more detail on fewer than one block in this many is let go.
const WORTH_SAVING: usize = 32;

/// Takes each block, with the index of its file.
type Census<'a> = &'a mut dyn FnMut(usize, &Block);

pub struct Pass {
    pub results: Results,
    /// Why each file that was not read to its end was not.
    pub faults: BTreeMap<usize, Ending>,
    /// The blocks that stop short of a cut, by file.
    pub unfinished: Vec<(usize, Block)>,
}

impl Files {
    fn task(&self, file_index: usize, range: std::ops::Range<u64>, work: Work) -> Task {
        let file = self.listing.files[file_index].clone();
        let range = if file.is_seekable() { range } else { 0..u64::MAX };
        Task { file_index: file_index as u32, file, range, work }
    }

    /// Drops the blocks that no longer describe their files.
    pub(super) fn refresh_indexes(&mut self) -> Result<()> {
        let files = &self.listing.files;
        let stale: Vec<usize> =
            (0..files.len()).filter(|file| !self.indexes[*file].is_current(&files[*file])).collect();
        let checks = stale.iter().filter(|file| files[**file].is_seekable()).flat_map(|file| {
            let blocks = self.indexes[*file].blocks.values().filter(|block| block.end <= files[*file].size);
            let work = |block: &Block| block.hash.map_or(Work::Skim, |hash| Work::Verify { hash });
            blocks.map(move |block| (*file, block.start..block.end, work(block)))
        });
        let checks = checks.map(|(file, range, work)| self.task(file, range, work)).collect();
        let mut intact = vec![0; files.len()];
        self.scheduler.run(checks, &search_for_nothing(), &self.setup, |task, mut report| {
            let file = task.file_index as usize;
            let skimmed = report.blocks.pop().filter(|block| task.range == (block.start..block.end));
            let is_right = skimmed.is_some() || matches!(task.work, Work::Verify { .. });
            if report.ending == Ending::Done && is_right && intact[file] == task.range.start {
                intact[file] = task.range.end;
                if let Some(block) = skimmed {
                    self.indexes[file].blocks.remove(&block.start);
                    self.indexes[file].insert(block);
                }
            }
        })?;
        for file in stale {
            self.has_news |= !self.indexes[file].blocks.is_empty();
            self.indexes[file].renew(&files[file], intact[file], self.listed);
        }
        Ok(())
    }

    /// With `census`, every block is passed to it with its services, and the search is not run.
    pub(super) fn pass(&mut self, search: &Search, mut census: Option<Census>) -> Result<Pass> {
        let files = &self.listing.files;
        let block_size = self.setup.sizes.block.max(files.iter().map(|file| file.size).sum::<u64>() / MOST_BLOCKS);
        let narrowed = self.narrow(search);
        let (mut tasks, mut known) = (Vec::new(), Results::new(search)?);
        let mut order: Vec<usize> = (0..files.len()).collect();
        order.sort_by_key(|file| files[*file].reading_order());
        for file in order {
            for block in self.indexes[file].blocks.values() {
                match (&mut census, block.settle(&narrowed)) {
                    (Some(census), _) if block.services.is_some() => census(file, block),
                    (None, Some(settled)) => known.add_counts(settled.total, settled.dropped),
                    _ => tasks.push(self.task(file, block.start..block.end, Work::Scan { block_size: u64::MAX })),
                }
            }
            let unseen = self.indexes[file].covered()..files[file].size;
            if !unseen.is_empty() {
                let block_size = if files[file].is_seekable() { block_size } else { u64::MAX };
                tasks.push(self.task(file, unseen, Work::Scan { block_size }));
            }
        }

        let (mut faults, mut unfinished, mut improved) = (BTreeMap::new(), Vec::new(), 0);
        let mut results = self.scheduler.run(tasks, search, &self.setup, |task, mut report| {
            let file = task.file_index as usize;
            if let Some(census) = &mut census {
                report.blocks.iter().for_each(|block| census(file, block));
            }
            if report.ending != Ending::Done {
                unfinished.extend(report.blocks.pop().map(|block| (file, block)));
                faults.entry(file).or_insert(report.ending);
            }
            for block in report.blocks {
                let end = if task.file.is_seekable() { block.end } else { task.file.size };
                self.has_news |= !self.indexes[file].blocks.contains_key(&block.start);
                improved += usize::from(self.indexes[file].insert(Block { end, ..block }));
            }
        })?;
        results.merge(known);
        for index in &mut self.indexes {
            let covered = index.covered();
            index.blocks.retain(|start, _| *start < covered);
        }
        self.has_news |= improved * WORTH_SAVING > self.indexes.iter().map(|index| index.blocks.len()).sum();
        if !faults.values().any(|ending| *ending == Ending::Changed) && std::mem::take(&mut self.has_news) {
            index::save(files, &self.indexes, &self.setup);
        }
        Ok(Pass { results, faults, unfinished })
    }

    /// When only a first page is wanted, narrows the window to the blocks that are sure to fill it.
    fn narrow(&self, search: &Search) -> Search {
        let mut narrowed = search.clone();
        if search.goal != Goal::Page || search.filter.reads_text() || search.after.is_some() {
            return narrowed;
        }
        let window = search.filter.window;
        let tallies = self
            .indexes
            .iter()
            .flat_map(|index| index.blocks.values())
            .flat_map(|block| block.services.iter().flatten());
        let mut inside: Vec<_> = tallies
            .filter(|tally| search.filter.accepts_service(&tally.service))
            .filter_map(|tally| Some((tally.span?, tally.of_levels(search).0)))
            .filter(|((first, last), _)| window.contains(*first) && window.contains(*last))
            .collect();
        let is_newest = search.order == Order::Newest;
        inside.sort_by_key(|((first, last), _)| if is_newest { -first } else { *last });
        let mut sure = 0;
        if let Some(((first, last), _)) = inside.into_iter().find(|(_, count)| {
            sure += count;
            sure > search.limit as u64
        }) {
            narrowed.filter.window = if is_newest {
                Window { start: Some(first), ..window }
            } else {
                Window { end: Some(last + 1), ..window }
            };
        }
        narrowed
    }
}
