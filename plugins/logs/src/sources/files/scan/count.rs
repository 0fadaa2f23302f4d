//! Counts the line feeds in the text that a pass did not read, so that its entries have line numbers.

use cubby_sdk::Result;

use super::gather::Gathered;
use super::lines::{LineCount, LineNumbers};
use super::piece::{Task, Work};
use crate::query::Order;
use crate::sources::files::Files;
use crate::sources::scan::{Deadline, search_for_nothing};

/// A task cannot stop midway, so it counts only as much as this many of the smallest pieces.
const TASK_SIZE: u64 = 8;

impl Files {
    /// Counting is far quicker than reading, so once time has run out it gets half of what is kept for the answer.
    pub(super) fn count_unread_lines(&mut self, order: Order, gathered: &mut Gathered) -> Result<()> {
        let seekable = self.file_order(order).into_iter().filter(|number| self.listing.files[*number].is_seekable());
        let tasks: Vec<Task> = seekable.flat_map(|number| self.counting_tasks(number, gathered)).collect();
        if tasks.is_empty() {
            return Ok(());
        }
        let usual_deadline = self.scheduler.deadline;
        if gathered.has_run_out() {
            self.scheduler.deadline = Deadline::halfway();
        }
        let outcome = self.scheduler.run(tasks, &search_for_nothing(), &self.setup, |tasks, outcome| {
            for (task, report) in tasks.iter().zip(outcome.reports) {
                let number = task.file_index as usize;
                for count in report.blocks.iter().map(LineCount::of) {
                    gathered.counts[number].push(count);
                    gathered.lasting.files.entry(number).or_default().counts.push(count);
                }
            }
        });
        self.scheduler.deadline = usual_deadline;
        outcome
    }

    /// They reach each range that was read from the nearest offset above it that is, or will be, numbered.
    fn counting_tasks(&self, number: usize, gathered: &Gathered) -> Vec<Task> {
        let lines = LineNumbers::new(gathered.counts[number].clone());
        let mut read = gathered.read[number].clone();
        read.sort_by_key(|range| range.start);
        let size = TASK_SIZE * self.setup.sizes.piece;
        let mut tasks = Vec::new();
        let mut reached = 0;
        for range in read {
            let from = lines.last_known(range.start).0.max(reached);
            for start in (from..range.start).step_by(size as usize) {
                tasks.push(self.task(number, start..range.start.min(start + size), Work::Count));
            }
            reached = range.end;
        }
        tasks
    }
}
