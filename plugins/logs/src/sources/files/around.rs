//! The entries round one line of one file.

use std::collections::BTreeMap;

use cubby_sdk::{Error, Result};

use super::scan::{service_name, written_service};
use super::{Files, search_for_nothing};
use crate::entries::records::{Framing, Records};
use crate::entries::{Conventions, Evidence, Input, RawEntry, Reader, Runs, Sink};
use crate::query::page::{EntryPosition, Match};
use crate::query::{Matcher, Place};
use crate::sources::files::io::LogFile;
use crate::sources::{Coverage, Neighbours};

/// Lines further above the target than this are only counted, at the first try.
const MARGIN: u64 = 5000;

/// A line and a part of it, both counted from 0.
type Position = (u64, u32);

struct Nearest<'a> {
    file: &'a LogFile,
    target: Position,
    /// The entries that start at or above the target, and those below it.
    sides: [BTreeMap<Position, Match>; 2],
    wanted: [usize; 2],
    evidence: Evidence,
}

impl Nearest<'_> {
    fn matcher(&self) -> Matcher {
        Matcher::for_neighbours(self.wanted == [1, 0])
    }

    fn has_all_below(&self) -> bool {
        self.sides[1].len() == self.wanted[1]
    }
}

impl Sink for Nearest<'_> {
    fn entry(&mut self, entry: &RawEntry) {
        self.evidence.add(entry);
        let origin = entry.origin;
        let side = usize::from((origin.line, origin.part) > self.target);
        let (file_id, twin) = (self.file.id, self.file.twin);
        let position = EntryPosition {
            file_id,
            offset: origin.offset,
            part: origin.part,
            twin,
            file: 0,
            block: 0,
            line: origin.line,
        };
        let service = service_name(written_service(entry), self.file);
        let found = Match::new(entry, service.as_bytes(), position, self.wanted[side], &mut self.matcher());
        self.sides[side].insert((origin.line, origin.part), found);
        if self.sides[side].len() > self.wanted[side] {
            if side == 0 {
                self.sides[0].pop_first()
            } else {
                self.sides[1].pop_last()
            };
        }
    }
}

/// How far a file was read, and what stopped the reading early.
struct Reach {
    lines: u64,
    fault: Option<String>,
}

impl Files {
    pub(super) fn around_line(
        &mut self,
        path: &str,
        target: Position,
        before: usize,
        after: usize,
    ) -> Result<Neighbours> {
        let (neighbours, evidence) = self.read_around(path, target, [before + 1, after], Conventions::default())?;
        if !evidence.needs_conventions() {
            return Ok(neighbours);
        }
        // The whole file decides them, so that these entries are as a search gives them.
        let nothing = search_for_nothing();
        self.repeat_until_settled(&nothing, |files| Ok((files.pass(&nothing, None)?, ())))?;
        let file = self.find_file(path)?;
        let index = self.listing.files.iter().zip(&self.indexes).find(|(other, _)| other.path == file.path);
        match index.map(|(_, index)| index.conventions).filter(|found| *found != Conventions::default()) {
            Some(conventions) => Ok(self.read_around(path, target, [before + 1, after], conventions)?.0),
            None => Ok(neighbours),
        }
    }

    fn read_around(
        &self,
        path: &str,
        target: Position,
        wanted: [usize; 2],
        conventions: Conventions,
    ) -> Result<(Neighbours, Evidence)> {
        let file = self.find_file(path)?;
        let mut nearest = Nearest { file, target, sides: Default::default(), wanted, evidence: Evidence::default() };
        self.read_near(&mut nearest, conventions, MARGIN)?;
        if nearest.sides[0].len() < wanted[0] && target.0 >= MARGIN {
            self.read_near(&mut nearest, conventions, u64::MAX)?;
        }
        let locate = |position: EntryPosition| Place::Line {
            file: file.path.clone(),
            line: Some(position.line + 1),
            part: position.part,
        };
        let anchor = nearest.sides[0].len().saturating_sub(1);
        let mut matcher = nearest.matcher();
        let matches = nearest.sides.into_iter().flat_map(BTreeMap::into_values);
        let entries = matches.map(|found| found.into_entry(&mut matcher, locate)).collect();
        let coverage = Coverage { timezone: self.setup.zone_name(Some(&file.path)).into(), ..Coverage::default() };
        Ok((Neighbours { entries, anchor, coverage }, nearest.evidence))
    }

    fn read_near(&self, nearest: &mut Nearest, conventions: Conventions, margin: u64) -> Result<()> {
        let file = nearest.file;
        let input = file
            .open(0, self.setup.sizes)
            .map_err(|_| Error::failed(format!("{} was just rotated or removed. Search again.", file.path)))?;
        let mut reader = self.setup.reader(file, conventions)?;
        let Reach { lines, fault } = match &file.framing {
            Some(framing) => self.read_records_near(framing, input, &mut reader, nearest)?,
            None => self.read_lines_near(input, &mut reader, nearest, margin)?,
        };
        reader.finish(nearest);
        if lines <= nearest.target.0 {
            let cause = match fault {
                Some(fault) => format!("Reading stopped there: {}.", fault.trim_end_matches('.')),
                None => "It may have been rotated since.".into(),
            };
            return Err(Error::invalid_input(format!("line: {} has only {lines} lines. {cause}", file.path)));
        }
        Ok(())
    }

    fn read_lines_near(
        &self,
        input: Box<dyn Input>,
        reader: &mut Reader,
        nearest: &mut Nearest,
        margin: u64,
    ) -> Result<Reach> {
        let mut runs = Runs::new(input, 0..u64::MAX, self.setup.sizes);
        let (mut lines, mut is_at_cut) = (0, true);
        while let Some(run) = runs.next(reader.parser()) {
            self.check_time(nearest.file, lines)?;
            if run.lines.is_empty() {
                continue;
            }
            let line_feeds = memchr::memchr_iter(b'\n', run.lines).count() as u64;
            lines += line_feeds + u64::from(!run.lines.ends_with(b"\n"));
            if is_at_cut && run.ends_at_cut && lines.saturating_add(margin) < nearest.target.0 {
                reader.add_lines(line_feeds);
            } else {
                reader.read(run.lines, run.range.start, run.ends_at_cut, nearest);
            }
            is_at_cut = run.ends_at_cut;
            // In a file with no cuts, an entry may stay open, so reading goes on for a while.
            let is_past = lines > nearest.target.0.saturating_add(if is_at_cut { 0 } else { 20 * MARGIN });
            if is_past && nearest.has_all_below() {
                break;
            }
        }
        Ok(Reach { lines, fault: runs.error.map(|error| error.to_string()) })
    }

    fn read_records_near(
        &self,
        framing: &Framing,
        input: Box<dyn Input>,
        reader: &mut Reader,
        nearest: &mut Nearest,
    ) -> Result<Reach> {
        let mut records = Records::new(framing, input, self.setup.sizes.longest_entry);
        let (mut count, mut count_past) = (0_u64, 0);
        while let Some(record) = records.next() {
            reader.read_record(&record, nearest);
            count += 1;
            count_past += u64::from((record.line, record.part) > nearest.target);
            if count.is_multiple_of(1024) {
                self.check_time(nearest.file, record.line)?;
            }
            if count_past > MARGIN && nearest.has_all_below() {
                break;
            }
        }
        Ok(Reach { lines: records.lines(), fault: records.fault().map(ToString::to_string) })
    }

    fn check_time(&self, file: &LogFile, line: u64) -> Result<()> {
        if self.scheduler.deadline.has_passed() {
            let path = &file.path;
            return Err(Error::failed(format!("Time ran out at line {line} of {path}. Raise the plugin's `timeout`.")));
        }
        Ok(())
    }

    /// A path may be given by its last parts, as the text of a result shows it.
    fn find_file(&self, path: &str) -> Result<&LogFile> {
        let files = &self.listing.files;
        let ending = format!("/{}", path.trim_start_matches("./"));
        let mut found: Vec<&LogFile> =
            files.iter().filter(|file| file.path == path || file.path.ends_with(&ending)).collect();
        let in_root = format!("{}{ending}", super::root().trim_end_matches('/'));
        if let Some(exact) = found.iter().find(|file| file.path == path || file.path == in_root) {
            found = vec![exact];
        }
        let names = |files: &mut dyn Iterator<Item = &LogFile>| {
            files.take(5).map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ")
        };
        match found[..] {
            [file] => Ok(file),
            [] => Err(Error::invalid_input(
                match self
                    .listing
                    .skipped
                    .iter()
                    .find(|skipped| skipped.file == path || skipped.file.ends_with(&ending))
                {
                    Some(skipped) => format!("file: {} is skipped: {}", skipped.file, skipped.reason),
                    None if files.is_empty() => "file: no logs are granted. Start Cubby with `--logs PATH`.".into(),
                    None => format!(
                        "file: {path:?} is not among the granted logs. Give an entry's `file`, such as: {}",
                        names(&mut files.iter())
                    ),
                },
            )),
            _ => Err(Error::invalid_input(format!("file: {path:?} could be any of {}", names(&mut found.into_iter())))),
        }
    }
}
