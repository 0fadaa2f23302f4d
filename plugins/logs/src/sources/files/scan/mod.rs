//! One pass over the files: what the index cannot answer is read.

mod boundaries;
mod count;
mod gather;
mod lines;
mod order;
mod piece;
mod plan;
mod refresh;
mod schedule;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use cubby_sdk::Result;

use super::Files;
use super::index::{self, FileIndex, Gain};
use super::progress::{Checkpoint, Findings};
use crate::entries::Conventions;
use crate::query::results::Results;
use crate::query::{Goal, Search};
use crate::sources::scan::Block;
pub use boundaries::first_cut;
use gather::{Gathered, Interrupted, Shortfalls};
pub use lines::{LineCount, LineNumbers, count_line_feeds};
use order::Stages;
use piece::Task;
pub use piece::{Ending, run_piece};
pub use schedule::Scheduler;

/// The index is stored whole, so more detail on fewer than one block in this many is let go.
const WORTH_SAVING: usize = 32;

/// Takes each block, with the index of its file.
type Census<'a> = &'a mut dyn FnMut(usize, &Block);

pub struct Pass {
    pub results: Results,
    /// Why each file that was not read to its end was not.
    pub faults: BTreeMap<usize, Ending>,
    /// The files that take longer than one call, and in which reading cannot resume.
    pub stalled: BTreeSet<usize>,
    /// The blocks that were read but are not in the index, such as those that stop short of a cut, by file.
    pub unindexed: BTreeMap<usize, Vec<Block>>,
    /// For each file, the ranges of its text whose entries are accounted for.
    pub read: Vec<Vec<Range<u64>>>,
    /// One for each file.
    pub lines: Vec<LineNumbers>,
    shortfalls: Vec<Shortfalls>,
}

impl Pass {
    pub fn unindexed_in(&self, file: usize) -> impl Iterator<Item = &Block> + Clone {
        self.unindexed.get(&file).into_iter().flatten()
    }
}

impl Files {
    /// Reads what the checkpoint does not cover, and adds to it.
    /// With `census`, every block is passed to it with its services, and the search is not run.
    pub(super) fn pass(&mut self, asked: &Search, checkpoint: &mut Checkpoint, census: Option<Census>) -> Result<Pass> {
        let mut earlier = self.take_up(checkpoint)?;
        let has_parts = !checkpoint.parts.is_empty();
        if !has_parts {
            checkpoint.search = asked.clone();
            earlier = Findings::new(asked)?;
        }
        let search = checkpoint.search.clone();
        let counts_of = |index: &FileIndex| index.blocks.values().map(LineCount::of).collect();
        let mut gathered = Gathered {
            census,
            lasting: Findings::new(&search)?,
            provisional: Results::new(&search)?,
            live: self.live_files(checkpoint),
            unsteady: self.unsteady_files(checkpoint),
            faults: BTreeMap::new(),
            unindexed: BTreeMap::new(),
            read: vec![Vec::new(); self.indexes.len()],
            counts: self.indexes.iter().map(counts_of).collect(),
            shortfalls: vec![Shortfalls::default(); self.indexes.len()],
            gains: Vec::new(),
            interrupted: Vec::new(),
            has_advanced: false,
        };
        for (number, text) in &earlier.files {
            gathered.add_earlier(*number, text, &self.listing.files[*number], &mut self.indexes[*number]);
        }
        gathered.lasting = checkpoint.begin_part(&mut earlier)?;
        let tasks = self.plan(&search, &mut gathered);
        let Stages { tails, main, last } = self.stages(tasks, &gathered.live, checkpoint);
        self.scheduler.largest_piece = checkpoint.largest_piece;
        self.read(tails, &search, &mut gathered)?;
        let time = self.scheduler.deadline.time_left();
        self.read(main, &search, &mut gathered)?;
        self.read(last, &search, &mut gathered)?;
        self.learn_from_interruptions(&gathered.interrupted, time, checkpoint);
        self.save_indexes(&gathered);

        let has_matches = [&earlier.results, &gathered.lasting.results, &gathered.provisional]
            .iter()
            .any(|results| results.total > 0);
        if has_matches && matches!(search.goal, Goal::Everything | Goal::Page) {
            self.count_unread_lines(search.order, &mut gathered)?;
        }
        let has_run_out = gathered.has_run_out();
        let Gathered { lasting, provisional, faults, unindexed, read, counts, shortfalls, has_advanced, .. } = gathered;
        // A quick pass is cheaper to repeat than to keep.
        let is_worth_keeping = has_run_out || has_parts || self.scheduler.has_taken_long();
        checkpoint.has_advanced |= has_advanced && is_worth_keeping;
        let mut results = if is_worth_keeping { self.add_part(checkpoint, lasting)? } else { lasting.results };
        results.merge(earlier.results);
        results.merge(provisional);
        let lines = counts.into_iter().map(LineNumbers::new).collect();
        Ok(Pass { results, faults, stalled: self.stalled_files(checkpoint), unindexed, read, lines, shortfalls })
    }

    fn read(&mut self, tasks: Vec<Task>, search: &Search, gathered: &mut Gathered) -> Result<()> {
        let gather = |tasks: &[Task], outcome| gathered.add_piece(tasks, outcome, &mut self.indexes);
        self.scheduler.run(tasks, search, &self.setup, gather)
    }

    /// A piece that had nearly all of the `time` that a call can give would fare no better in the next call.
    fn learn_from_interruptions(&self, interrupted: &[Interrupted], time: Duration, checkpoint: &mut Checkpoint) {
        // The user may have raised the timeout.
        checkpoint.stalled.retain(|_, earlier| time <= earlier.saturating_mul(3) / 2);
        if self.progress.has_advanced || checkpoint.has_advanced {
            return;
        }
        for piece in interrupted.iter().filter(|piece| piece.time >= time * 9 / 10) {
            let is_smallest = checkpoint.largest_piece.is_some_and(|largest| largest <= self.setup.sizes.piece);
            if piece.was_alone || is_smallest {
                let path = self.listing.files[piece.file].path.clone();
                checkpoint.has_advanced |= checkpoint.stalled.insert(path, time).is_none();
            } else {
                checkpoint.largest_piece = Some(piece.weight.min(checkpoint.largest_piece.unwrap_or(u64::MAX)) / 8);
                checkpoint.has_advanced = true;
            }
        }
    }

    fn save_indexes(&mut self, gathered: &Gathered) {
        let improved = gathered.gains.iter().filter(|gain| **gain == Gain::Detail).count();
        self.is_index_dirty |= gathered.gains.contains(&Gain::NewText);
        self.is_index_dirty |= improved * WORTH_SAVING > self.indexes.iter().map(|index| index.blocks.len()).sum();
        let has_changed = gathered.faults.values().any(|ending| *ending == Ending::Changed);
        if !self.has_resumed_indexes() && !has_changed && std::mem::take(&mut self.is_index_dirty) {
            index::save(&self.listing.files, &self.indexes, &self.setup);
        }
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
            let mut conventions = evidence.conventions(index.conventions, is_named, file.modified);
            let Shortfalls { has_unread_lines, has_distant_fragments } = pass.shortfalls[number];
            conventions.needs_every_line |= has_unread_lines && evidence.needs_conventions();
            conventions.has_distant_fragments |= has_distant_fragments;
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
