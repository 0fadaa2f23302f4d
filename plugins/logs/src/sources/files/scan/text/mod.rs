//! Scans a task whose records are lines, one stretch at a time. A stretch is the text from one cut to the next.
//!
//! A stretch in which nothing can match is not read. It is skimmed if its lines have no envelopes. But text that
//! lacks a needle is passed over unless its lines have known shapes, since only then do their times cost little.

mod backoff;
mod pass_over;
mod skim;

use xxhash_rust::xxh3::Xxh3Default;

use super::boundaries::{Boundaries, first_cut};
use super::piece::{Ending, Piece, Report, Task, Work, failed_read};
use crate::entries::{Reader, Runs, Sizes};
use crate::query::{Search, Window};
use crate::sources::files::io::OpenError;
use crate::sources::scan::{Block, Collector, Deadline};
use backoff::Backoff;

/// Once time has run out, this many cells more are read to reach a cut, so that the work can be kept.
const GRACE_CELLS: u64 = 4;

pub struct TextScan<'a, 'b> {
    task: &'a Task,
    sizes: Sizes,
    deadline: Deadline,
    boundaries: Boundaries<'a>,
    runs: Runs,
    reader: Reader,
    /// If set, the entries outside these are not wanted.
    windows: Option<Vec<Window>>,
    backoff: Backoff,
    may_pass_over: bool,
    is_skimming_costly: bool,
    /// A stretch that starts before this offset is known to need reading.
    read_until: u64,
    collector: Collector<'b>,
    hasher: Xxh3Default,
    blocks: Vec<Block>,
}

/// How a stretch ended.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Cut,
    Task,
    /// Time ran out short of a cut.
    OutOfTime,
}

impl<'a, 'b> TextScan<'a, 'b> {
    pub fn run(
        piece: &Piece,
        task: &'a Task,
        sizes: Sizes,
        mut reader: Reader,
        mut collector: Collector<'b>,
    ) -> Result<Report, OpenError> {
        let boundaries = Boundaries::new(task, sizes);
        let Some(start) = boundaries.start(piece.deadline, reader.parser())? else {
            return Ok(Report::empty(if piece.deadline.has_passed() { Ending::OutOfTime } else { Ending::Done }));
        };
        let windows = match task.work {
            Work::Skim if !has_hard_ends(task, sizes, &mut reader)? => return Err(OpenError::Changed),
            Work::Skim => Some(Vec::new()),
            // Text that the index knows is only read because of its times.
            Work::Scan { block_size: u64::MAX } => None,
            _ => windows_of(&piece.search),
        };
        (collector.block.block.start, collector.block.block.end) = (start, start);
        let has_needles = !collector.matcher.needles().is_empty();
        let scan = Self {
            task,
            sizes,
            deadline: piece.deadline,
            boundaries,
            runs: Runs::new(task.file.open(start, sizes)?, start, piece.sizes),
            reader,
            windows,
            backoff: Backoff::default(),
            may_pass_over: has_needles && task.file.is_seekable() && !task.conventions.needs_every_line,
            is_skimming_costly: false,
            read_until: 0,
            collector,
            hasher: Xxh3Default::new(),
            blocks: Vec::new(),
        };
        Ok(scan.read_to_end())
    }

    fn read_to_end(mut self) -> Report {
        let file = &self.task.file;
        let outcome = self.take_stretches();
        self.reader.finish(&mut self.collector);
        let stopped_at_cut = matches!(outcome, Ok(End::Cut)) && file.is_seekable();
        self.finish_block();
        let is_truncated = file.is_seekable() && self.runs.end_of_input().is_some_and(|end| end < file.size);
        let ending = match (outcome, &self.runs.error) {
            (Err(OpenError::Io(error)), _) => failed_read(file, &error),
            (_, Some(error)) => failed_read(file, error),
            (Err(OpenError::Changed), _) => Ending::Changed,
            _ if is_truncated => Ending::Changed,
            (Ok(End::Task), _) => Ending::Done,
            (Ok(End::Cut | End::OutOfTime), _) => Ending::OutOfTime,
        };
        Report { blocks: self.blocks, stopped_at_cut, ending }
    }

    /// Ends at a cut only if time has run out.
    fn take_stretches(&mut self) -> Result<End, OpenError> {
        let block_size = if let Work::Scan { block_size } = self.task.work { block_size } else { u64::MAX };
        // Skimming would miss the numbers that decide the scale.
        let may_skim = self.sizes.takes_shortcuts && self.task.conventions.level_scale.is_none();
        let may_spare = may_skim && (self.windows.is_some() || !self.collector.matcher.needles().is_empty());
        loop {
            let at = self.collector.block.block.end;
            self.boundaries.look_for_end(at, self.reader.parser())?;
            if self.boundaries.stop_at(at).is_some_and(|stop| stop.ends_task) {
                return Ok(End::Task);
            }
            let spared = if !may_spare || at < self.read_until || !self.backoff.allows_try() {
                None
            } else if self.is_skimming_costly {
                self.pass_over()?
            } else {
                self.skim_run()?
            };
            let end = match spared {
                Some(end) => end,
                None => self.read_stretch()?,
            };
            if end != End::Cut || self.deadline.has_passed() {
                return Ok(end);
            }
            let block = &self.collector.block.block;
            if block.end - block.start >= block_size {
                self.finish_block();
            }
        }
    }

    fn read_stretch(&mut self) -> Result<End, OpenError> {
        let start = self.collector.block.block.end;
        let mut give_up_at = None;
        loop {
            let at = self.collector.block.block.end;
            let pause = self.boundaries.look_ahead(start, at, self.reader.parser())?;
            let Some(run) = self.runs.next(pause, self.reader.parser()) else { return Ok(End::Task) };
            self.hasher.update(run.lines);
            if !run.lines.is_empty() {
                self.collector.block.block.end = run.range.end;
            }
            let at = self.collector.block.block.end;
            self.reader.read(run.lines, run.range.start, run.ends_at_cut, &mut self.collector);
            let ends_at_cut = run.ends_at_cut;
            if let Some(stop) = self.boundaries.take_stop(at) {
                let is_false = stop.cut.is_soft && self.reader.awaits_fragment();
                if stop.ends_task {
                    // The next task has started here, so the file must be read again without soft cuts.
                    self.collector.block.block.ends_amid_fragments |= is_false;
                    return Ok(End::Task);
                } else if !is_false {
                    self.reader.finish(&mut self.collector);
                    return Ok(End::Cut);
                }
            } else if ends_at_cut {
                return Ok(if self.runs.is_done() { End::Task } else { End::Cut });
            }
            if self.deadline.has_passed() {
                let grace = if self.task.file.is_seekable() { GRACE_CELLS * self.sizes.cell() } else { 0 };
                if self.runs.position() >= *give_up_at.get_or_insert(self.runs.position() + grace) {
                    return Ok(End::OutOfTime);
                }
            }
        }
    }

    fn finish_block(&mut self) {
        if self.collector.block.block.start == self.collector.block.block.end {
            return;
        }
        let hash = (!self.collector.block.was_skimmed).then(|| self.hasher.digest());
        self.hasher.reset();
        self.blocks.push(Block { line_feeds: self.reader.take_line_count(), hash, ..self.collector.finish_block() });
    }
}

/// The windows that a search takes entries from. A pass that takes none is run for its blocks, so it reads them.
fn windows_of(search: &Search) -> Option<Vec<Window>> {
    let window = search.filter.window;
    (window.start != window.end).then(|| [window].into_iter().chain(search.baseline).collect())
}

/// Whether a block of a file that has changed still starts and ends at hard cuts.
fn has_hard_ends(task: &Task, sizes: Sizes, reader: &mut Reader) -> Result<bool, OpenError> {
    for offset in [task.range.start, task.range.end].into_iter().filter(|offset| (1..task.file.size).contains(offset)) {
        if first_cut(&task.file, offset..offset + 1, false, sizes, reader.parser())?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}
