//! Decides what a pass must read.

use std::ops::Range;

use super::boundaries;
use super::gather::Gathered;
use super::order::reads_backwards;
use super::piece::{Task, Work};
use crate::query::{Goal, Order, Search, Window};
use crate::sources::files::{Files, ranges};
use crate::sources::scan::{Block, Settled};

/// Blocks grow with the logs, so that their number does not.
const MOST_BLOCKS: u64 = 2048;

/// A range that must be read. Both its ends are known cuts.
struct Stretch {
    range: Range<u64>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The index has no summary of it.
    Unseen,
    /// It is read as one block, which may say more than the index's does.
    Block,
    /// Neighbouring blocks, read as one range, since a search for a keyword is quickest over long ones.
    Joined,
}

fn push(stretches: &mut Vec<Stretch>, range: Range<u64>, kind: Kind) {
    match stretches.last_mut() {
        Some(last) if kind == Kind::Joined && last.kind == kind && last.range.end == range.start => {
            last.range.end = range.end;
        }
        _ => stretches.push(Stretch { range, kind }),
    }
}

impl Files {
    /// Both ends of `range` are exact.
    pub(super) fn task(&self, number: usize, range: Range<u64>, work: Work) -> Task {
        let file = self.listing.files[number].clone();
        let range = if file.is_seekable() { range } else { 0..u64::MAX };
        Task {
            file_index: number as u32,
            conventions: self.indexes[number].conventions,
            starts_at_line: true,
            ends_at_line: true,
            limit: range.end,
            may_split: false,
            file,
            range,
            work,
        }
    }

    /// The tasks for all that `gathered` lacks. What the index can answer is added to it.
    pub(super) fn plan(&self, search: &Search, gathered: &mut Gathered) -> Vec<Task> {
        let files = &self.listing.files;
        let block_size = self.setup.sizes.block.max(files.iter().map(|file| file.size).sum::<u64>() / MOST_BLOCKS);
        let narrowed = self.narrow(search);
        let mut tasks = Vec::new();
        for number in self.file_order(search.order) {
            let file = &files[number];
            if !file.is_seekable() && !gathered.read[number].is_empty() {
                continue;
            }
            let is_divided = file.is_seekable() && self.setup.sizes.takes_shortcuts;
            let mut stretches = self.stretches(number, &narrowed, gathered);
            stretches.retain(|stretch| !is_divided || file.as_log().wants(stretch.range.clone()));
            if reads_backwards(search) {
                stretches.reverse();
            }
            for Stretch { range, kind } in stretches {
                let block_size = if is_divided && kind != Kind::Block { block_size } else { u64::MAX };
                let task = self.task(number, range, Work::Scan { block_size });
                tasks.push(Task { may_split: block_size != u64::MAX && self.has_cuts(&task), ..task });
            }
        }
        tasks
    }

    fn has_cuts(&self, task: &Task) -> bool {
        let parser = || self.setup.parser(task.file.dating());
        boundaries::is_short(task, self.setup.sizes)
            || parser().is_ok_and(|mut parser| boundaries::has_cuts(task, self.setup.sizes, &mut parser))
    }

    /// What must be read of a file, from its start on.
    fn stretches(&self, number: usize, search: &Search, gathered: &mut Gathered) -> Vec<Stretch> {
        let covered = ranges::join(gathered.read[number].clone());
        let known = if search.filter.keyword.is_some() { Kind::Joined } else { Kind::Block };
        let mut stretches = Vec::new();
        let mut add = |range, kind| {
            for rest in ranges::subtract(vec![range], covered.iter().cloned()) {
                push(&mut stretches, rest, kind);
            }
        };
        let mut end = 0;
        for block in self.indexes[number].summaries() {
            add(end..block.start, Kind::Unseen);
            end = block.end;
            let is_untouched = covered.iter().all(|range| range.end <= block.start || block.end <= range.start);
            match (&mut gathered.census, self.settle(number, block, search)) {
                (Some(census), _) if is_untouched && block.services.is_some() => census(number, block),
                (None, Some(settled)) if is_untouched => {
                    gathered.provisional.add_counts(settled.total, settled.dropped)
                }
                _ => {
                    add(block.start..block.end, known);
                    continue;
                }
            }
            gathered.read[number].push(block.start..block.end);
        }
        add(end..self.listing.files[number].size, Kind::Unseen);
        stretches
    }

    fn settle(&self, number: usize, block: &Block, search: &Search) -> Option<Settled> {
        let file = &self.listing.files[number];
        match file.wanted {
            None => block.settle(search, file.as_log()),
            Some(_) if file.is_seekable() && !file.as_log().wants(block.start..block.end) => Some(Settled::default()),
            // The block's counts take in entries that are not wanted.
            Some(_) => None,
        }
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
