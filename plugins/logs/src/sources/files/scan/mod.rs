//! One pass over the files: what the index cannot answer is read.

mod piece;
mod schedule;

use std::collections::BTreeMap;
use std::ops::Range;

use cubby_sdk::Result;

use super::{Files, index, search_for_nothing};
use crate::entries::Conventions;
use crate::query::results::Results;
use crate::query::{Goal, Order, Search, Window};
use crate::sources::scan::Block;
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
    pub unfinished: BTreeMap<usize, Vec<Block>>,
    /// For each file, the ranges of its text whose entries are accounted for.
    pub read: Vec<Vec<Range<u64>>>,
}

impl Pass {
    pub fn unfinished_in(&self, file: usize) -> impl Iterator<Item = &Block> + Clone {
        self.unfinished.get(&file).into_iter().flatten()
    }
}

impl Files {
    fn task(&self, file_index: usize, range: Range<u64>, work: Work) -> Task {
        let file = self.listing.files[file_index].clone();
        let range = if file.is_seekable() { range } else { 0..u64::MAX };
        let index = &self.indexes[file_index];
        let starts_at_line = range.start == 0 || range.start == index.resumed_at;
        Task { file_index: file_index as u32, file, conventions: index.conventions, range, starts_at_line, work }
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
            self.is_index_dirty |= !self.indexes[file].blocks.is_empty();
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
        order.retain(|file| !files[*file].is_passed_over());
        let mut read = vec![Vec::new(); files.len()];
        for file in order {
            for block in self.indexes[file].blocks.values() {
                let range = block.start..block.end;
                let settled = match files[file].wanted {
                    None => block.settle(&narrowed, files[file].as_log()),
                    Some(_) if files[file].is_seekable() && !files[file].as_log().wants(range.clone()) => {
                        Some(Default::default())
                    }
                    // The block's counts take in entries that are not wanted.
                    Some(_) => None,
                };
                match (&mut census, settled) {
                    (Some(census), _) if block.services.is_some() => census(file, block),
                    (None, Some(settled)) => {
                        known.add_counts(settled.total, settled.dropped);
                        read[file].push(range);
                    }
                    _ => tasks.push(self.task(file, range, Work::Scan { block_size: u64::MAX })),
                }
            }
            let unseen = self.indexes[file].covered()..files[file].size;
            if !unseen.is_empty() {
                let is_divided = files[file].is_seekable() && self.setup.sizes.takes_shortcuts;
                let block_size = if is_divided { block_size } else { u64::MAX };
                tasks.push(self.task(file, unseen, Work::Scan { block_size }));
            }
        }

        let mut faults = BTreeMap::new();
        let mut unfinished: BTreeMap<usize, Vec<Block>> = BTreeMap::new();
        let mut improved = 0;
        let mut results = self.scheduler.run(tasks, search, &self.setup, |task, mut report| {
            let file = task.file_index as usize;
            if let Some(census) = &mut census {
                report.blocks.iter().for_each(|block| census(file, block));
            }
            read[file].extend(report.blocks.iter().map(|block| block.start..block.end));
            if report.ending != Ending::Done {
                unfinished.entry(file).or_default().extend(report.blocks.pop());
                faults.entry(file).or_insert(report.ending);
            }
            for block in report.blocks {
                let end = if task.file.is_seekable() { block.end } else { task.file.size };
                self.is_index_dirty |= !self.indexes[file].blocks.contains_key(&block.start);
                improved += usize::from(self.indexes[file].insert(Block { end, text_end: block.end, ..block }));
            }
        })?;
        results.merge(known);
        for index in &mut self.indexes {
            let covered = index.covered();
            index.blocks.retain(|start, _| *start < covered);
        }
        self.is_index_dirty |= improved * WORTH_SAVING > self.indexes.iter().map(|index| index.blocks.len()).sum();
        let may_save = !self.has_resumed_indexes() && !faults.values().any(|ending| *ending == Ending::Changed);
        if may_save && std::mem::take(&mut self.is_index_dirty) {
            index::save(files, &self.indexes, &self.setup);
        }
        Ok(Pass { results, faults, unfinished, read })
    }

    /// Takes up the conventions that the pass found evidence for, and says whether any are new.
    /// The blocks that were read with other conventions are dropped.
    pub(super) fn adopt_conventions(&mut self, pass: &Pass) -> bool {
        let mut has_changed = false;
        for (number, (file, index)) in self.listing.files.iter().zip(&mut self.indexes).enumerate() {
            if file.is_passed_over() {
                continue;
            }
            let evidence = index.evidence(pass.unfinished_in(number));
            let is_named = evidence.times.guessed.is_some() && file.named_date().is_some();
            let conventions = evidence.conventions(index.conventions, is_named, file.modified);
            let was_read = !matches!(pass.faults.get(&number), Some(Ending::OutOfTime | Ending::Changed));
            if conventions != index.conventions && (was_read || index.conventions == Conventions::default()) {
                index.conventions = conventions;
                index.blocks.clear();
                index.resumed_at = 0;
                has_changed = true;
            }
        }
        has_changed
    }

    /// When only a first page is wanted, narrows the window to the blocks that are sure to fill it.
    fn narrow(&self, search: &Search) -> Search {
        let mut narrowed = search.clone();
        if search.goal != Goal::Page || search.filter.reads_text() || search.after.is_some() {
            return narrowed;
        }
        let window = search.filter.window;
        let whole = self.indexes.iter().zip(&self.listing.files).filter(|(_, file)| file.wanted.is_none());
        let tallies = whole.flat_map(|(index, file)| {
            let tallies = index.blocks.values().flat_map(|block| block.services.iter().flatten());
            tallies.filter(|tally| tally.is_selected(&search.filter, file.as_log()))
        });
        let mut inside: Vec<_> = tallies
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
