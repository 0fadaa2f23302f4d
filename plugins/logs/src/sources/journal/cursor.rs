//! Walks the entries of one part of a file that were logged in a window. It finds the first by bisection.

use std::ops::Range;
use std::path::PathBuf;

use super::boots::Part;
use super::file::{Entry, JournalError, JournalFile};
use super::render::{MOST_BYTES, Renderer};
use crate::query::Window;
use crate::sources::streams::Gap;
use crate::time::Nanos;

/// After this many in a row that cannot be read, the rest of the file is given up.
const MOST_FAULTS_IN_A_ROW: u32 = 10_000;

pub struct Cursor {
    path: PathBuf,
    file: JournalFile,
    window: Window,
    left: Range<u64>,
    /// The present one.
    pub entry: Entry,
    renderer: Renderer,
    /// How many entries could not be read, and why the first could not.
    lost: u64,
    fault: Option<JournalError>,
}

impl Cursor {
    pub fn open(part: &Part, window: Window) -> Result<Self, JournalError> {
        let mut file = JournalFile::open(&part.path)?;
        if file.header.file_id != part.header.file_id {
            return Err(JournalError::Rotated);
        }
        let fault = file.load_arrays().err();
        let count = part.entries.end.min(file.capacity);
        let lost = part.entries.end - count;
        let left = part.entries.start.min(count)..count;
        let (entry, renderer) = Default::default();
        let mut cursor = Self { path: part.path.clone(), file, window, left, entry, renderer, lost, fault };
        if window.is_set() && part.is_sorted {
            // An entry that cannot be read is kept inside the range, so that it is reported.
            let start = window.start.map_or(cursor.left.start, |start| cursor.first_from(start, true));
            let end = window.end.map_or(count, |end| cursor.first_from(end, false));
            cursor.left = start..end;
        }
        Ok(cursor)
    }

    pub fn time_at(&mut self, index: u64) -> Option<Nanos> {
        self.file.entry(index, &mut self.entry).ok().map(|()| self.entry.time)
    }

    /// The indices of the entries that are still to be looked at.
    pub fn left(&self) -> Range<u64> {
        self.left.clone()
    }

    fn first_from(&mut self, time: Nanos, unreadable_is_later: bool) -> u64 {
        let Range { mut start, mut end } = self.left;
        while start < end {
            let middle = start + (end - start) / 2;
            if self.time_at(middle).map_or(unreadable_is_later, |other| other >= time) {
                end = middle;
            } else {
                start = middle + 1;
            }
        }
        start
    }

    /// Moves to the next entry in the window, if there is one.
    pub fn advance(&mut self) -> bool {
        let mut faults = 0;
        while let Some(index) = self.left.next() {
            match self.file.entry(index, &mut self.entry) {
                Ok(()) if self.window.contains(self.entry.time) => return true,
                Ok(()) => faults = 0,
                Err(error) => {
                    self.lose(error);
                    faults += 1;
                }
            }
            if faults == MOST_FAULTS_IN_A_ROW {
                self.lost += self.left.end - self.left.start;
                self.left = 0..0;
            }
        }
        false
    }

    /// Writes the present entry as JSON, if all of it can be read.
    pub fn render(&mut self, out: &mut Vec<u8>) -> bool {
        self.renderer.render(&mut self.file, &self.entry, out).map_err(|error| self.lose(error)).is_ok()
    }

    fn lose(&mut self, error: JournalError) {
        self.lost += 1;
        self.fault.get_or_insert(error);
    }

    pub fn gap(&self) -> Option<Gap> {
        let count = self.file.header.entry_count;
        let reason = match self.fault.as_ref().filter(|_| self.lost > 0) {
            Some(fault) => format!("{} of its {count} entries were not read: {fault}.", self.lost),
            None if self.renderer.was_cut => {
                format!("an entry of over {} MiB was read only in part.", MOST_BYTES >> 20)
            }
            None => return None,
        };
        Some(Gap { name: Some(self.path.to_string_lossy().into()), ..Gap::new(reason) })
    }
}
