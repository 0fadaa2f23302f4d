//! The entries round one line of one file.

use cubby_sdk::{Error, Result};

use super::scan::{count_line_feeds, first_cut};
use super::{Files, search_for_nothing};
use crate::entries::records::{Framing, Records};
use crate::entries::{Conventions, Cut, Evidence, Input, Reader, Runs};
use crate::query::Place;
use crate::query::page::EntryPosition;
use crate::sources::files::io::LogFile;
use crate::sources::scan::{Nearest, Position};
use crate::sources::{Coverage, Neighbours};

/// Lines further above the target than this are only counted, at the first try.
const MARGIN: u64 = 5000;
/// How many cells above those lines are searched for a cut, before the file is read from its start.
const MOST_CELLS_TRIED: usize = 16;

/// How far a file was read, and what stopped the reading early.
struct Extent {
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
        let (neighbours, evidence) = self.read_around(path, target, [before, after], Conventions::default())?;
        if !evidence.needs_conventions() {
            return Ok(neighbours);
        }
        // The whole file decides them, so that these entries are as a search gives them.
        self.scan(&search_for_nothing(), None)?;
        let file = self.find_file(path)?;
        let index = self.listing.files.iter().zip(&self.indexes).find(|(other, _)| other.path == file.path);
        match index.map(|(_, index)| index.conventions).filter(|found| *found != Conventions::default()) {
            Some(conventions) => Ok(self.read_around(path, target, [before, after], conventions)?.0),
            None => Ok(neighbours),
        }
    }

    fn read_around(
        &self,
        path: &str,
        target: Position,
        [before, after]: [usize; 2],
        conventions: Conventions,
    ) -> Result<(Neighbours, Evidence)> {
        let file = self.find_file(path)?;
        let mut nearest = Nearest::new(file.as_log(), target, before, after);
        self.read_near(file, &mut nearest, conventions, MARGIN)?;
        if !nearest.has_all_above() && target.0 >= MARGIN {
            self.read_near(file, &mut nearest, conventions, u64::MAX)?;
        }
        let locate = |position: EntryPosition| Place::Line {
            file: file.path.clone(),
            line: Some(position.line + 1),
            part: position.part,
        };
        let coverage = Coverage { timezone: self.setup.zone_name(Some(&file.path)).into(), ..Coverage::default() };
        let evidence = nearest.evidence;
        Ok((nearest.finish(locate, coverage), evidence))
    }

    fn read_near(&self, file: &LogFile, nearest: &mut Nearest, conventions: Conventions, margin: u64) -> Result<()> {
        let input = self.open_at(file, 0)?;
        let mut reader = self.setup.reader(file.dating(), conventions)?;
        let Extent { lines, fault } = match &file.framing {
            Some(framing) => self.read_records_near(file, framing, input, &mut reader, nearest)?,
            None => self.read_lines_near(file, input, &mut reader, nearest, margin)?,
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

    fn open_at(&self, file: &LogFile, offset: u64) -> Result<Box<dyn Input>> {
        file.open(offset, self.setup.sizes).map_err(|_| was_rotated(file))
    }

    /// A cut that has at most `most_lines` above it, and how many it has. The file's start is one.
    fn cut_above(&self, file: &LogFile, most_lines: u64, reader: &mut Reader) -> Result<(u64, u64)> {
        let sizes = self.setup.sizes;
        if !file.is_seekable() || !sizes.takes_shortcuts {
            return Ok((0, 0));
        }
        // The line feeds above each cell.
        let mut above = vec![0];
        let mut input = self.open_at(file, 0)?;
        while let Some(&lines) = above.last().filter(|lines| **lines < most_lines) {
            self.check_time(file, lines)?;
            let Some(more) = count_line_feeds(input.as_mut(), sizes.cell()) else { break };
            above.push(lines + more);
        }
        // The last cell that was counted may go past the line.
        for (number, lines) in above.iter().enumerate().rev().skip(2).take(MOST_CELLS_TRIED) {
            let cell = number as u64 * sizes.cell();
            let found = first_cut(file, cell..cell + sizes.cell(), true, sizes, reader.parser());
            if let Some(Cut { offset, .. }) = found.map_err(|_| was_rotated(file))?.filter(|_| cell > 0) {
                let more = count_line_feeds(self.open_at(file, cell)?.as_mut(), offset - cell);
                return Ok((offset, lines + more.ok_or_else(|| was_rotated(file))?));
            }
        }
        Ok((0, 0))
    }

    fn read_lines_near(
        &self,
        file: &LogFile,
        input: Box<dyn Input>,
        reader: &mut Reader,
        nearest: &mut Nearest,
        margin: u64,
    ) -> Result<Extent> {
        let (start, mut lines) = self.cut_above(file, nearest.target.0.saturating_sub(margin), reader)?;
        let input = if start == 0 { input } else { self.open_at(file, start)? };
        reader.add_lines(lines);
        let mut runs = Runs::new(input, start, self.setup.sizes);
        let mut is_at_cut = true;
        while let Some(run) = runs.next(u64::MAX, reader.parser()) {
            self.check_time(file, lines)?;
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
        Ok(Extent { lines, fault: runs.error.map(|error| error.to_string()) })
    }

    fn read_records_near(
        &self,
        file: &LogFile,
        framing: &Framing,
        input: Box<dyn Input>,
        reader: &mut Reader,
        nearest: &mut Nearest,
    ) -> Result<Extent> {
        let mut records = Records::new(framing, input, self.setup.sizes.longest_entry);
        let (mut count, mut count_past) = (0_u64, 0);
        while let Some(record) = records.next() {
            reader.read_record(&record, nearest);
            count += 1;
            count_past += u64::from((record.line, record.part) > nearest.target);
            if count.is_multiple_of(1024) {
                self.check_time(file, record.line)?;
            }
            if count_past > MARGIN && nearest.has_all_below() {
                break;
            }
        }
        Ok(Extent { lines: records.lines(), fault: records.fault().map(ToString::to_string) })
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

fn was_rotated(file: &LogFile) -> Error {
    Error::failed(format!("{} was just rotated or removed. Search again.", file.path))
}
