//! Shares tasks out among pieces, runs them, and reports progress.

use std::ops::Range;
use std::time::Duration;

use cubby_sdk::{Result, call, parallel};

use super::order::reads_backwards;
use super::piece::{Ending, Outcome, Piece, Report, Task};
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
/// A search takes long if it takes more than one part in this many of the time.
const LONG_SHARE: u32 = 20;

pub struct Scheduler {
    pub deadline: Deadline,
    /// Lowers the usual limit on a piece's size.
    pub largest_piece: Option<u64>,
    time_at_start: Duration,
    /// The time that was left for reading when the current search began.
    time_for_search: Duration,
    /// The work done in the call so far, over all its passes.
    done: u64,
}

pub fn weight(task: &Task) -> u64 {
    if task.file.is_seekable() {
        task.range.end - task.range.start
    } else {
        task.file.size.saturating_mul(PACKED_WEIGHT)
    }
}

/// Cuts a scan that makes its own blocks into ranges of `size`.
fn split(task: Task, size: u64, is_backwards: bool) -> Vec<Task> {
    if !task.may_split {
        return vec![task];
    }
    let Range { start, end } = task.range;
    let part = |done: u64| {
        let length = size.min(end - start - done);
        let first = if is_backwards { end - done - length } else { start + done };
        task.part(first..first + length)
    };
    (0..end - start).step_by(size as usize).map(part).collect()
}

/// For a piece that there was no time to start.
fn not_run(piece: &Piece) -> Result<Outcome> {
    let report = |_| Report::empty(Ending::OutOfTime);
    let reports = piece.tasks.iter().map(report).collect();
    Ok(Outcome { results: Results::new(&piece.search)?, time_at_start: Duration::ZERO, reports })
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
        Self {
            deadline: Deadline::for_call(),
            largest_piece: None,
            time_at_start: call::time_left(),
            time_for_search: Duration::ZERO,
            done: 0,
        }
    }

    pub fn begin_search(&mut self) {
        self.time_for_search = self.deadline.time_left();
    }

    pub fn has_taken_long(&self) -> bool {
        self.time_for_search.saturating_sub(self.deadline.time_left()) > self.time_for_search / LONG_SHARE
    }

    /// Passes each piece's tasks and outcome to `each`, in order.
    pub fn run(
        &mut self,
        tasks: Vec<Task>,
        search: &Search,
        setup: &Setup,
        mut each: impl FnMut(&[Task], Outcome),
    ) -> Result<()> {
        let largest = self.largest_piece.unwrap_or(LARGEST_PIECE).min(LARGEST_PIECE).max(setup.sizes.piece);
        let work: u64 = tasks.iter().map(weight).sum();
        let width = if setup.sizes.takes_shortcuts { parallel::width().clamp(1, MOST_PIECES_AT_ONCE) } else { 1 };
        let at_once = if width == 1 { 1 } else { (2 * width).min(MOST_PIECES_AT_ONCE) };
        // Equal pieces, in full rounds, so that no core waits long for another.
        let rounds = work.div_ceil(largest * at_once as u64).max(1);
        let count = if work < 16 * setup.sizes.piece { width as u64 } else { rounds * at_once as u64 };
        let size = work.div_ceil(count).clamp(setup.sizes.piece, largest);

        let mut pieces: Vec<Piece> = Vec::new();
        let mut filled = size;
        for task in tasks.into_iter().flat_map(|task| split(task, size, reads_backwards(search))) {
            let previous = pieces.last().and_then(|piece| piece.tasks.last());
            // If time runs out in a large file that cannot stop midway, all that shares its piece is read again.
            let needs_own_piece = !task.file.is_seekable() && weight(&task) >= size;
            if (filled >= size || needs_own_piece)
                && !previous.is_some_and(|previous| task.file.shares_decoder_with(&previous.file))
            {
                let (search, timezone) = (search.clone(), setup.timezone.clone());
                pieces.push(Piece { search, timezone, sizes: setup.sizes, deadline: self.deadline, tasks: Vec::new() });
                filled = 0;
            }
            filled += weight(&task);
            pieces.last_mut().into_iter().for_each(|piece| piece.tasks.push(task.clone()));
        }

        let total = self.done + work;
        let mut deadline = self.deadline;
        for round in pieces.chunks_mut(at_once) {
            for piece in &mut *round {
                piece.deadline = deadline;
            }
            let mut outputs = Vec::new();
            if round.len() > 1 && !deadline.has_passed() {
                outputs = parallel::run(&round.iter().map(postcard::to_stdvec).collect::<Result<Vec<_>, _>>()?);
            }
            let only_merges = !outputs.is_empty() && outputs.iter().all(Result::is_ok);
            let before_merging = only_merges.then(|| self.deadline.time_left());
            let mut outputs = outputs.into_iter();
            for piece in &*round {
                let outcome: Outcome = match outputs.next() {
                    Some(Ok(output)) => postcard::from_bytes(&output)?,
                    _ if deadline.has_passed() => not_run(piece)?,
                    _ => piece.run(setup)?,
                };
                each(&piece.tasks, outcome);
                self.done += piece.tasks.iter().map(weight).sum::<u64>();
            }
            // The next round's results must be merged too, which takes long if they have very many groups.
            if let Some(before) = before_merging {
                deadline = self.deadline.earlier_by(before.saturating_sub(self.deadline.time_left()));
            }
            if self.time_at_start.saturating_sub(call::time_left()) > QUIET_START {
                call::progress(self.done as f64, Some(total as f64), Some("Reading logs"));
            }
        }
        Ok(())
    }
}
