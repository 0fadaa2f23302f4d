//! Gathers what the pieces of a pass report, and keeps apart what a later call could take over.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use super::Census;
use super::lines::LineCount;
use super::piece::{Ending, Outcome, Report, Task};
use super::schedule::weight;
use crate::query::results::Results;
use crate::sources::files::index::{FileIndex, Gain};
use crate::sources::files::io::LogFile;
use crate::sources::files::progress::{Findings, Text};
use crate::sources::scan::Block;

pub struct Gathered<'a> {
    pub census: Option<Census<'a>>,
    pub lasting: Findings,
    /// The results that hold only for this call: the index's, and those of text that is unfinished or may yet grow.
    pub provisional: Results,
    /// The files that are likely to grow.
    pub live: BTreeSet<usize>,
    /// The files that keep being replaced. Results that took them in would be lost with them.
    pub unsteady: BTreeSet<usize>,
    pub faults: BTreeMap<usize, Ending>,
    pub unindexed: BTreeMap<usize, Vec<Block>>,
    pub read: Vec<Vec<Range<u64>>>,
    pub counts: Vec<Vec<LineCount>>,
    pub shortfalls: Vec<Shortfalls>,
    /// What each block that was read added to its index.
    pub gains: Vec<Gain>,
    pub interrupted: Vec<Interrupted>,
    /// Whether any text was added to `lasting`.
    pub has_advanced: bool,
}

/// What the shortcuts may have missed in a file, in this call or an earlier one. The index does not keep every block.
#[derive(Clone, Copy, Default)]
pub struct Shortfalls {
    pub has_unread_lines: bool,
    pub has_distant_fragments: bool,
}

/// A piece that time ran out in, where it could not stop.
pub struct Interrupted {
    pub file: usize,
    /// How long the piece had.
    pub time: Duration,
    pub weight: u64,
    /// Whether it did nothing that a smaller piece could have kept.
    pub was_alone: bool,
}

/// A file that is not seekable is one block, which the index knows by the file's size on disk.
fn for_index(block: Block, file: &LogFile) -> Block {
    let end = if file.is_seekable() { block.end } else { file.size };
    Block { end, text_end: block.end, ..block }
}

/// The fault of a file that is read in one go, which reading it again would only meet again.
fn lasting_fault(task: &Task, report: &Report) -> Option<String> {
    match &report.ending {
        Ending::Failed(reason) if !task.file.is_seekable() => Some(reason.clone()),
        _ => None,
    }
}

impl Gathered<'_> {
    pub fn has_run_out(&self) -> bool {
        self.faults.values().any(|ending| *ending == Ending::OutOfTime)
    }

    /// Accounts for text that earlier calls read.
    pub fn add_earlier(&mut self, number: usize, text: &Text, file: &LogFile, index: &mut FileIndex) {
        self.account_for(number, &text.blocks);
        self.counts[number].extend(&text.counts);
        if let Some(reason) = &text.fault {
            self.faults.insert(number, Ending::Failed(reason.clone()));
        }
        for block in text.blocks.iter().filter(|block| !block.was_passed_over) {
            if !file.is_seekable() && text.fault.is_none() {
                index.insert(for_index(block.clone(), file));
            } else if !index.has_summaries_of(block.start..block.end) {
                // The file may have grown, and the index takes no block on trust.
                self.unindexed.entry(number).or_default().push(block.clone());
            }
        }
    }

    pub fn add_piece(&mut self, tasks: &[Task], outcome: Outcome, indexes: &mut [FileIndex]) {
        self.note_interruption(tasks, &outcome);
        let is_lasting = tasks.iter().zip(&outcome.reports).all(|(task, report)| self.is_lasting(task, report));
        let results = if is_lasting { &mut self.lasting.results } else { &mut self.provisional };
        results.merge(outcome.results);
        for (task, mut report) in tasks.iter().zip(outcome.reports) {
            let number = task.file_index as usize;
            self.account_for(number, &report.blocks);
            if is_lasting && !report.blocks.is_empty() {
                let text = self.lasting.files.entry(number).or_default();
                text.blocks.extend(report.blocks.iter().cloned());
                self.has_advanced = true;
                text.fault = lasting_fault(task, &report);
            }
            if report.is_unfinished() {
                self.unindexed.entry(number).or_default().extend(report.blocks.pop());
            }
            if report.ending != Ending::Done {
                self.faults.entry(number).or_insert(report.ending);
            }
            for block in report.blocks {
                self.gains.push(indexes[number].insert(for_index(block, &task.file)));
            }
        }
    }

    fn account_for(&mut self, number: usize, blocks: &[Block]) {
        for block in blocks {
            if let Some(census) = &mut self.census {
                census(number, block);
            }
            self.read[number].push(block.start..block.end);
            self.counts[number].push(LineCount::of(block));
            self.shortfalls[number].has_unread_lines |= block.was_passed_over;
            self.shortfalls[number].has_distant_fragments |= block.ends_amid_fragments;
        }
    }

    /// The last entry of a live file may gain lines, and what a piece found cannot be taken apart again.
    fn is_lasting(&self, task: &Task, report: &Report) -> bool {
        let Some(last) = report.blocks.last() else { return true };
        let reaches_end = !task.file.is_seekable() || last.end >= task.file.size;
        let number = task.file_index as usize;
        let may_change = reaches_end && self.live.contains(&number) || self.unsteady.contains(&number);
        !may_change && (!report.is_unfinished() || lasting_fault(task, report).is_some())
    }

    fn note_interruption(&mut self, tasks: &[Task], outcome: &Outcome) {
        let is_interrupted = |report: &Report| report.ending == Ending::OutOfTime && report.is_unfinished();
        let Some(at) = outcome.reports.iter().position(is_interrupted) else { return };
        let is_first = at == 0 || tasks[at].file.shares_decoder_with(&tasks[0].file);
        self.interrupted.push(Interrupted {
            file: tasks[at].file_index as usize,
            time: outcome.time_at_start,
            weight: tasks.iter().map(weight).sum(),
            was_alone: is_first && outcome.reports[at].blocks.len() == 1,
        });
    }
}
