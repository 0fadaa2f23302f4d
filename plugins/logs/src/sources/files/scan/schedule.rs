//! Shares tasks out among pieces, runs them, and reports progress.

use std::ops::Range;
use std::time::Duration;

use cubby_sdk::{Result, call, parallel};

use super::piece::{Outcome, Piece, Report, Task, Work};
use crate::query::Search;
use crate::query::results::Results;
use crate::sources::scan::Deadline;
use crate::sources::scan::Setup;

const LARGEST_PIECE: u64 = 64 << 20;
/// Bounds the memory that pieces and their results take at once.
const MOST_PIECES_AT_ONCE: usize = 8;
/// Roughly how much more work a byte is when it must be decompressed or decoded.
const PACKED_WEIGHT: u64 = 16;
/// A shorter call reports no progress.
const QUIET_START: Duration = Duration::from_millis(200);

pub struct Scheduler {
    pub deadline: Deadline,
    time_at_start: Duration,
    /// The work done in the call so far, over all its passes.
    done: u64,
}

fn weight(task: &Task) -> u64 {
    if task.file.is_seekable() {
        task.range.end - task.range.start
    } else {
        task.file.size.saturating_mul(PACKED_WEIGHT)
    }
}

/// Cuts a scan that makes its own blocks into ranges of `size`.
fn split(task: Task, size: u64) -> Vec<Task> {
    let is_divided = matches!(task.work, Work::Scan { block_size } if block_size != u64::MAX);
    if !is_divided || !task.file.is_seekable() {
        return vec![task];
    }
    let starts = task.range.clone().step_by(size as usize);
    starts.map(|start| task.part(start..task.range.end.min(start + size))).collect()
}

impl Task {
    /// The ends that it does not share with the whole are approximate.
    pub(super) fn part(&self, range: Range<u64>) -> Self {
        Self {
            starts_at_line: self.starts_at_line && range.start == self.range.start,
            ends_at_line: self.ends_at_line && range.end == self.range.end,
            range,
            ..self.clone()
        }
    }
}

impl Scheduler {
    pub fn new() -> Self {
        Self { deadline: Deadline::for_call(), time_at_start: call::time_left(), done: 0 }
    }

    /// Passes each task's report to `each`, in order.
    pub fn run(
        &mut self,
        tasks: Vec<Task>,
        search: &Search,
        setup: &Setup,
        mut each: impl FnMut(&Task, Report),
    ) -> Result<Results> {
        let work: u64 = tasks.iter().map(weight).sum();
        let width = if setup.sizes.takes_shortcuts { parallel::width().clamp(1, MOST_PIECES_AT_ONCE) } else { 1 };
        let at_once = if width == 1 { 1 } else { (2 * width).min(MOST_PIECES_AT_ONCE) };
        // Equal pieces, in full rounds, so that no core waits long for another.
        let rounds = work.div_ceil(LARGEST_PIECE * at_once as u64).max(1);
        let count = if work < 16 * setup.sizes.piece { width as u64 } else { rounds * at_once as u64 };
        let size = work.div_ceil(count).clamp(setup.sizes.piece, LARGEST_PIECE);

        let mut pieces: Vec<Piece> = Vec::new();
        let mut filled = size;
        for task in tasks.into_iter().flat_map(|task| split(task, size)) {
            let previous = pieces.last().and_then(|piece| piece.tasks.last());
            if filled >= size && !previous.is_some_and(|previous| task.file.shares_decoder_with(&previous.file)) {
                let (search, timezone) = (search.clone(), setup.timezone.clone());
                pieces.push(Piece { search, timezone, sizes: setup.sizes, deadline: self.deadline, tasks: Vec::new() });
                filled = 0;
            }
            filled += weight(&task);
            pieces.last_mut().into_iter().for_each(|piece| piece.tasks.push(task.clone()));
        }

        let (mut results, total) = (Results::new(search)?, self.done + work);
        for round in pieces.chunks(at_once) {
            let mut outputs = Vec::new();
            if round.len() > 1 && !self.deadline.has_passed() {
                outputs = parallel::run(&round.iter().map(postcard::to_stdvec).collect::<Result<Vec<_>, _>>()?);
            }
            let mut outputs = outputs.into_iter();
            for piece in round {
                let outcome: Outcome = match outputs.next() {
                    Some(Ok(output)) => postcard::from_bytes(&output)?,
                    _ => piece.run(setup)?,
                };
                results.merge(outcome.results);
                piece.tasks.iter().zip(outcome.reports).for_each(|(task, report)| each(task, report));
                self.done += piece.tasks.iter().map(weight).sum::<u64>();
            }
            if self.time_at_start.saturating_sub(call::time_left()) > QUIET_START {
                call::progress(self.done as f64, Some(total as f64), Some("Reading logs"));
            }
        }
        Ok(results)
    }
}
