//! A share of a scan, which runs on an instance of its own or in the call itself.

use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use cubby_sdk::{Error, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::lines::count_lines;
use super::text::TextScan;
use crate::entries::records::{Fault, Records};
use crate::entries::{Conventions, Input, Reader, Sizes};
use crate::query::aggregation::Aggregator;
use crate::query::results::Results;
use crate::query::{Matcher, Search};
use crate::sources::files::io::{LogFile, OpenError};
use crate::sources::scan::Deadline;
use crate::sources::scan::Setup;
use crate::sources::scan::{Block, BlockInProgress, Collector};

#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub search: Search,
    pub timezone: Option<String>,
    pub sizes: Sizes,
    pub deadline: Deadline,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub file_index: u32,
    pub file: LogFile,
    pub conventions: Conventions,
    pub range: Range<u64>,
    /// Whether reading begins right at the range's start, and not at the first cut in it.
    pub starts_at_line: bool,
    /// Whether the range's end is a known cut or the file's end, so that reading stops right there.
    pub ends_at_line: bool,
    /// A known cut, or the file's end, at or after the range's end. The search for a cut never goes past it.
    pub limit: u64,
    /// Whether it may be split into parts with approximate ends.
    pub may_split: bool,
    pub work: Work,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    /// Search the range, and summarise it in blocks of at least this size.
    Scan { block_size: u64 },
    /// Summarise the range as one block, and skim what can be skimmed.
    Skim,
    /// Tell whether the range's bytes still have this hash.
    Verify { hash: u64 },
    /// Count the range's line feeds, and report it as passed over. Its ends need not be cuts.
    Count,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Done,
    OutOfTime,
    /// The bytes are not the ones that were listed, or hashed.
    Changed,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub blocks: Vec<Block>,
    /// Whether the last block is whole although time ran out. After any other fault it is taken to stop short of a cut.
    pub stopped_at_cut: bool,
    pub ending: Ending,
}

impl Report {
    pub(super) fn empty(ending: Ending) -> Self {
        Self { blocks: Vec::new(), stopped_at_cut: false, ending }
    }

    /// Whether the last block stops short of a cut.
    pub fn is_unfinished(&self) -> bool {
        let is_whole = self.ending == Ending::Done || (self.ending == Ending::OutOfTime && self.stopped_at_cut);
        !is_whole && !self.blocks.is_empty()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub results: Results,
    /// How long the piece had until its deadline.
    pub time_at_start: Duration,
    /// One for each task.
    pub reports: Vec<Report>,
}

/// The plugin's `pieces` export. If it fails, the call does the piece itself.
pub fn run_piece(input: &[u8]) -> Result<Vec<u8>> {
    let piece: Piece = postcard::from_bytes(input)?;
    let outcome = piece.run(&Setup::new(piece.timezone.clone(), piece.sizes.for_piece())?)?;
    let needs_more_memory = |(task, report): (&Task, &Report)| {
        (task.file.may_need_much_memory() || task.file.framing.is_some()) && matches!(report.ending, Ending::Failed(_))
            || report.blocks.iter().any(|block| block.cut_entries > 0)
    };
    if piece.tasks.iter().zip(&outcome.reports).any(needs_more_memory) {
        return Err(Error::failed("the piece needs more than its share of memory"));
    }
    Ok(postcard::to_stdvec(&outcome)?)
}

impl Piece {
    pub fn run(&self, setup: &Setup) -> Result<Outcome> {
        let time_at_start = self.deadline.time_left();
        let mut matcher = Matcher::new(&self.search.filter)?;
        let mut aggregator = Aggregator::for_search(&self.search)?;
        let mut results = Results::new(&self.search)?;
        let mut reports = Vec::new();
        for task in &self.tasks {
            if self.deadline.has_passed() {
                reports.push(Report::empty(Ending::OutOfTime));
                continue;
            }
            let collector = Collector {
                search: &self.search,
                matcher: &mut matcher,
                aggregator: aggregator.as_mut(),
                results: &mut results,
                layouts: Rc::clone(&setup.layouts),
                file: task.file.as_log(),
                file_index: task.file_index,
                block: BlockInProgress::default(),
            };
            let (file, sizes) = (&task.file, setup.sizes);
            let reader = || setup.reader(file.dating(), task.conventions);
            let report = match (task.work, &file.framing) {
                (Work::Count, _) => file.open(task.range.start, sizes).map(|input| count_lines(input, &task.range)),
                (Work::Verify { hash }, _) => {
                    file.open(task.range.start, sizes).map(|input| Report::empty(verify(input, &task.range, hash)))
                }
                (_, Some(framing)) => {
                    let reader = reader()?;
                    let records = file.open(0, sizes).map(|input| Records::new(framing, input, sizes.longest_entry));
                    records.map(|records| self.scan_records(file, records, reader, collector))
                }
                (_, None) => TextScan::run(self, task, sizes, reader()?, collector),
            };
            reports.push(report.unwrap_or_else(|error| match error {
                OpenError::Changed => Report::empty(Ending::Changed),
                OpenError::Io(error) => Report::empty(Ending::Failed(format!("cannot be read: {}", error.kind()))),
            }));
        }
        results.seen_fields = matcher.seen_fields().map(Into::into).collect();
        Ok(Outcome { results, time_at_start, reports })
    }

    /// A file whose records are not lines is one block.
    fn scan_records(
        &self,
        file: &LogFile,
        mut records: Records,
        mut reader: Reader,
        mut collector: Collector,
    ) -> Report {
        let mut ending = Ending::Done;
        let mut next_look = 0;
        while let Some(record) = records.next() {
            reader.read_record(&record, &mut collector);
            collector.block.block.end = record.offset + 1;
            if record.offset >= next_look {
                next_look = record.offset + self.sizes.step as u64;
                if self.deadline.has_passed() {
                    ending = Ending::OutOfTime;
                    break;
                }
            }
        }
        reader.finish(&mut collector);
        match records.fault() {
            Some(Fault::Io(error)) => ending = failed_read(file, error),
            Some(fault) => ending = Ending::Failed(fault.to_string()),
            None => {}
        }
        let blocks = vec![Block { line_feeds: records.lines(), ..collector.finish_block() }];
        Report { blocks, stopped_at_cut: false, ending }
    }
}

pub(super) fn failed_read(file: &LogFile, error: &std::io::Error) -> Ending {
    Ending::Failed(format!("{} The entries before the fault are counted.", file.describe(error)))
}

fn verify(mut input: Box<dyn Input>, range: &Range<u64>, hash: u64) -> Ending {
    let mut hasher = Xxh3Default::new();
    let is_whole = input.for_each_chunk(range.end - range.start, &mut |bytes| hasher.update(bytes));
    if is_whole && hasher.digest() == hash { Ending::Done } else { Ending::Changed }
}
