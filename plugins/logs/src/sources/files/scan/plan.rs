//! Decides what a pass must read, and in which order.

use std::ops::Range;

use cubby_sdk::Result;

use super::Census;
use super::piece::{Task, Work};
use crate::query::results::Results;
use crate::query::{Goal, Order, Search, Window};
use crate::sources::files::Files;
use crate::sources::scan::{Block, Settled};

/// Blocks grow with the logs, so that their number does not.
const MOST_BLOCKS: u64 = 2048;

pub struct Plan {
    pub tasks: Vec<Task>,
    /// What the index alone adds to the answer.
    pub known: Results,
    /// For each file, the ranges that no task needs to read.
    pub read: Vec<Vec<Range<u64>>>,
}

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
        _ if range.is_empty() => {}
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
            file,
            range,
            work,
        }
    }

    pub(super) fn plan(&self, search: &Search, census: &mut Option<Census>) -> Result<Plan> {
        let files = &self.listing.files;
        let block_size = self.setup.sizes.block.max(files.iter().map(|file| file.size).sum::<u64>() / MOST_BLOCKS);
        let narrowed = self.narrow(search);
        let mut plan = Plan { tasks: Vec::new(), known: Results::new(search)?, read: vec![Vec::new(); files.len()] };
        let mut order: Vec<usize> = (0..files.len()).collect();
        order.sort_by_key(|file| files[*file].reading_order());
        order.retain(|file| !files[*file].is_passed_over());
        for number in order {
            let is_divided = files[number].is_seekable() && self.setup.sizes.takes_shortcuts;
            for Stretch { range, kind } in self.stretches(number, &narrowed, census, &mut plan) {
                let block_size = if is_divided && kind != Kind::Block { block_size } else { u64::MAX };
                plan.tasks.push(self.task(number, range, Work::Scan { block_size }));
            }
        }
        Ok(plan)
    }

    /// What must be read of a file, from its start on. The rest is added to `plan`.
    fn stretches(&self, number: usize, search: &Search, census: &mut Option<Census>, plan: &mut Plan) -> Vec<Stretch> {
        let known = if search.filter.keyword.is_some() { Kind::Joined } else { Kind::Block };
        let mut stretches = Vec::new();
        let mut end = 0;
        for block in self.indexes[number].summaries() {
            push(&mut stretches, end..block.start, Kind::Unseen);
            end = block.end;
            match (&mut *census, self.settle(number, block, search)) {
                (Some(census), _) if block.services.is_some() => census(number, block),
                (None, Some(settled)) => {
                    plan.known.add_counts(settled.total, settled.dropped);
                    plan.read[number].push(block.start..block.end);
                }
                _ => push(&mut stretches, block.start..block.end, known),
            }
        }
        push(&mut stretches, end..self.listing.files[number].size, Kind::Unseen);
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
