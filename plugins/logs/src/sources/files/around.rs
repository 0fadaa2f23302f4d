//! The entries round one line of one file.

use std::collections::BTreeMap;

use cubby_sdk::{Error, Result};

use super::Files;
use super::scan::{service_name, written_service};
use crate::entries::{RawEntry, Reader, Runs, Sink};
use crate::query::page::{Match, Spot};
use crate::query::{Matcher, Place};
use crate::sources::files::io::LogFile;
use crate::sources::{Coverage, Neighbours};

/// Lines further above the target than this are only counted, at the first try.
const MARGIN: u64 = 5000;

struct Nearest<'a> {
    file: &'a LogFile,
    /// Counted from 0.
    target: u64,
    /// The entries that start at or above the target, and those below it, by line and part.
    sides: [BTreeMap<(u64, u32), Match>; 2],
    wanted: [usize; 2],
}

impl Sink for Nearest<'_> {
    fn entry(&mut self, entry: &RawEntry) {
        let origin = entry.origin;
        let side = usize::from((origin.line, origin.part) > (self.target, 0));
        let (file_id, twin) = (self.file.id, self.file.twin);
        let spot =
            Spot { file_id, offset: origin.offset, part: origin.part, twin, file: 0, block: 0, line: origin.line };
        let service = service_name(written_service(entry), self.file);
        let mut matcher = Matcher::for_neighbours(self.wanted == [1, 0]);
        let found = Match::new(entry, service.as_bytes(), spot, self.wanted[side], &mut matcher);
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

impl Files {
    pub(super) fn around_line(&self, path: &str, line: u64, before: usize, after: usize) -> Result<Neighbours> {
        let file = self.find_file(path)?;
        let mut nearest =
            Nearest { file, target: line.saturating_sub(1), sides: Default::default(), wanted: [before + 1, after] };
        self.read_near(&mut nearest, MARGIN)?;
        if nearest.sides[0].len() <= before && line > MARGIN {
            self.read_near(&mut nearest, u64::MAX)?;
        }
        let locate = |spot: Spot| Place::Line { file: file.path.clone(), line: Some(spot.line + 1), part: spot.part };
        let anchor = nearest.sides[0].len().saturating_sub(1);
        let matches = nearest.sides.into_iter().flat_map(BTreeMap::into_values);
        let mut matcher = Matcher::for_neighbours(before == 0 && after == 0);
        let entries = matches.map(|found| found.into_entry(&mut matcher, locate)).collect();
        let coverage = Coverage { timezone: self.setup.zone_name(Some(&file.path)).into(), ..Coverage::default() };
        Ok(Neighbours { entries, anchor, coverage })
    }

    fn read_near(&self, nearest: &mut Nearest, margin: u64) -> Result<()> {
        let (file, sizes) = (nearest.file, self.setup.sizes);
        let input = file
            .open(0, sizes)
            .map_err(|_| Error::failed(format!("{} was just rotated or removed. Search again.", file.path)))?;
        let mut runs = Runs::new(input, 0..u64::MAX, sizes);
        let mut reader = Reader::new(self.setup.parser(file)?, sizes.longest_entry);
        let (mut lines, mut is_at_cut) = (0, true);
        while let Some(run) = runs.next(&mut reader.parser) {
            if self.scheduler.deadline.has_passed() {
                return Err(Error::failed(format!(
                    "Time ran out at line {lines} of {}. Raise the plugin's `timeout`.",
                    file.path
                )));
            }
            if run.lines.is_empty() {
                continue;
            }
            let line_feeds = memchr::memchr_iter(b'\n', run.lines).count() as u64;
            lines += line_feeds + u64::from(!run.lines.ends_with(b"\n"));
            if is_at_cut && run.ends_at_cut && lines.saturating_add(margin) < nearest.target {
                reader.add_lines(line_feeds);
            } else {
                reader.read(run.lines, run.range.start, run.ends_at_cut, nearest);
            }
            is_at_cut = run.ends_at_cut;
            // In a file with no cuts, an entry may stay open, so reading goes on for a while.
            let is_past = lines > nearest.target.saturating_add(if is_at_cut { 0 } else { 20 * MARGIN });
            if is_past && nearest.sides[1].len() == nearest.wanted[1] {
                break;
            }
        }
        reader.read(&[], 0, true, nearest);
        if lines <= nearest.target {
            let fault = runs
                .error
                .map_or("It may have been rotated since.".into(), |error| format!("Reading stopped there: {error}."));
            return Err(Error::invalid_input(format!("line: {} has only {lines} lines. {fault}", file.path)));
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
