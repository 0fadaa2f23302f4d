//! Where a task starts and ends, and where it may be divided.
//!
//! The file is covered by a grid of cells, and a cell has at most one cut that counts. A boundary that is not exact
//! stands for the first such cut after it. So two neighbouring tasks agree on it, and need nothing from one another.

use std::ops::Range;

use memchr::memchr;

use super::piece::{Task, Work};
use crate::entries::{Cut, CutFinder, Input, Runs, Sizes};
use crate::format::Parser;
use crate::sources::files::io::{LogFile, OpenError};
use crate::sources::scan::Deadline;

/// Showing that a soft cut holds takes a look at a quarter of a cell or more, so they are this many cells apart.
const CELLS_BETWEEN_SOFT_CUTS: u64 = 2;
/// Searching this many cells in vain costs little.
const FEW_CELLS: u64 = 16;

pub struct Boundaries<'a> {
    task: &'a Task,
    sizes: Sizes,
    /// The next cell that may hold the task's end.
    last_cell: u64,
    /// Where the last search for a cut inside the task gave up.
    searched_until: u64,
    hurried_from: Option<u64>,
    next: Option<Stop>,
}

/// A cut that reading is to stop at.
#[derive(Clone, Copy)]
pub struct Stop {
    pub cut: Cut,
    pub ends_task: bool,
}

impl<'a> Boundaries<'a> {
    pub fn new(task: &'a Task, sizes: Sizes) -> Self {
        let last_cell = if task.ends_at_line { task.range.end } else { task.range.end.next_multiple_of(sizes.cell()) };
        Self { task, sizes, last_cell: last_cell.min(task.limit), searched_until: 0, hurried_from: None, next: None }
    }

    /// There is none if the task before this one reads all of its range, or if time runs out.
    pub fn start(&self, deadline: Deadline, parser: &mut Parser) -> Result<Option<u64>, OpenError> {
        if self.task.starts_at_line {
            return Ok(Some(self.task.range.start));
        }
        let mut cell = self.task.range.start.next_multiple_of(self.sizes.cell());
        while cell < self.last_cell && !deadline.has_passed() {
            if let Some(cut) = self.cut_in_cell(cell, parser)? {
                return Ok(Some(cut.offset));
            }
            cell += self.sizes.cell();
        }
        Ok(None)
    }

    /// Reading has come to the line at `at`. It must pause at the first line from the returned offset on, and ask again.
    pub fn look_for_end(&mut self, at: u64, parser: &mut Parser) -> Result<u64, OpenError> {
        if self.next.is_none() && at >= self.last_cell {
            let cell = at - at % self.sizes.cell();
            let found = match at >= self.task.limit {
                // A call that ran out of time may have started there, on trust.
                true => Some(Cut { offset: self.task.limit, is_soft: self.task.limit < self.task.file.size }),
                false => self.cut_in_cell(cell, parser)?,
            };
            self.next = found.map(|cut| Stop { cut, ends_task: true });
            self.last_cell = self.task.limit.min(cell + self.sizes.cell());
        }
        Ok(self.next.map_or(self.last_cell, |stop| stop.cut.offset))
    }

    /// As [`Self::look_for_end`], but it also looks for a soft cut if `last_cut` is far behind.
    pub fn look_ahead(&mut self, last_cut: u64, at: u64, parser: &mut Parser) -> Result<u64, OpenError> {
        let (file, cell) = (&self.task.file, self.sizes.cell());
        self.look_for_end(at, parser)?;
        let is_hurried = self.hurried_from.take_if(|from| *from <= at).is_some() && last_cut < at;
        // Each search that fails doubles the distance to the next.
        let searched = self.searched_until.saturating_sub(last_cut);
        let is_divided = !matches!(self.task.work, Work::Scan { block_size: u64::MAX } | Work::Skim);
        let is_overdue = is_divided && at - last_cut >= (CELLS_BETWEEN_SOFT_CUTS * cell).max(2 * searched);
        if self.next.is_none() && (is_hurried || is_overdue) && file.is_seekable() && self.sizes.takes_shortcuts {
            self.searched_until = at;
            let found = first_cut(file, at..self.last_cell.min(at + cell), true, self.sizes, parser)?;
            self.next = found.map(|cut| Stop { cut, ends_task: false });
        }
        self.look_for_end(at, parser)
    }

    /// Asks for a cut as soon after `offset` as there is one.
    pub fn hurry(&mut self, offset: u64) {
        self.hurried_from = Some(offset);
    }

    /// The stop at `offset`, if there is one.
    pub fn stop_at(&self, offset: u64) -> Option<Stop> {
        self.next.filter(|stop| stop.cut.offset <= offset)
    }

    /// As [`Self::stop_at`], when reading goes on from there.
    pub fn take_stop(&mut self, offset: u64) -> Option<Stop> {
        self.next.take_if(|stop| stop.cut.offset <= offset)
    }

    fn cut_in_cell(&self, cell: u64, parser: &mut Parser) -> Result<Option<Cut>, OpenError> {
        let range = cell..self.task.limit.min(cell + self.sizes.cell());
        first_cut(&self.task.file, range, !self.task.conventions.has_distant_fragments, self.sizes, parser)
    }
}

pub fn is_short(task: &Task, sizes: Sizes) -> bool {
    task.range.end - task.range.start < FEW_CELLS * sizes.cell()
}

/// Whether a few cells show that a task is worth splitting. Otherwise each part would search all its text in vain.
pub fn has_cuts(task: &Task, sizes: Sizes, parser: &mut Parser) -> bool {
    let length = task.range.end - task.range.start;
    let boundaries = Boundaries::new(task, sizes);
    let has_cut =
        |quarters: u64| !matches!(boundaries.cut_in_cell(task.range.start + length / 4 * quarters, parser), Ok(None));
    [2, 1, 3].into_iter().any(has_cut)
}

/// The first line that starts in `range` and can be shown to be a cut. The file is seekable.
pub fn first_cut(
    file: &LogFile,
    range: Range<u64>,
    takes_soft_cuts: bool,
    sizes: Sizes,
    parser: &mut Parser,
) -> Result<Option<Cut>, OpenError> {
    let mut input = file.open(range.start.saturating_sub(1), sizes)?;
    let start = if range.start == 0 { 0 } else { skip_line(input.as_mut(), range.start - 1..range.end)? };
    let mut finder = CutFinder::new(range.end, takes_soft_cuts, sizes);
    let mut runs = Runs::new(input, start, Sizes { takes_shortcuts: false, ..sizes });
    let mut at = start;
    while !finder.has_failed(at)
        && let Some(run) = runs.next(u64::MAX, parser)
    {
        if let Some(cut) = finder.take(run.lines, run.range.start, parser) {
            return Ok(Some(cut));
        }
        at = run.range.end;
    }
    runs.error.map_or(Ok(None), |error| Err(error.into()))
}

/// Steps over the rest of the line at the range's start, and returns the next one's offset, or else the range's end.
fn skip_line(input: &mut dyn Input, range: Range<u64>) -> Result<u64, OpenError> {
    let mut at = range.start;
    while at < range.end {
        let bytes @ [_, ..] = input.fill_buf()? else { break };
        let line_feed = memchr(b'\n', bytes);
        let length = line_feed.map_or(bytes.len(), |index| index + 1);
        input.consume(length);
        at += length as u64;
        if line_feed.is_some() {
            return Ok(at);
        }
    }
    Ok(range.end)
}
