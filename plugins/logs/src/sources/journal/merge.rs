//! The entries of all files, by time. A file is opened only once its first entry is due.

use super::boots::{self, Part};
use super::cursor::Cursor;
use super::file::Entry;
use super::{Files, gap};
use crate::query::Window;
use crate::sources::streams::{Channel, Gap, Line, Lines};
use crate::time::{self, Nanos, SECOND};

/// With no start, only about so many of the last entries are read, so that a huge journal still gives its newest.
const TAIL: u64 = 300_000;

pub struct Merge {
    window: Window,
    /// The next is last.
    waiting: Vec<Part>,
    /// Each is at an entry.
    open: Vec<Cursor>,
    gaps: Vec<Gap>,
}

impl Merge {
    pub fn new(files: Files, window: Window) -> Self {
        let Files { readable, mut gaps } = files;
        let mut waiting: Vec<Part> = readable.iter().flat_map(|(path, header)| boots::split(path, *header)).collect();
        let mut window = window;
        if let Some(start) = window.start.is_none().then(|| start_of_tail(&waiting, window)).flatten() {
            window.start = Some(start);
            gaps.push(Gap::new(format!(
                "not read before {}. With no start, only about its last {TAIL} entries are. Pass `start` or `time_range`.",
                time::show(start)
            )));
        }
        waiting.retain(|part| window.overlaps(part.span.0, part.span.1));
        waiting.sort_by_key(|part| std::cmp::Reverse(part.span.0));
        Self { window, waiting, open: Vec::new(), gaps }
    }

    /// The index of the open file whose entry comes next, once each file that is due has been opened.
    fn earliest(&mut self) -> Option<usize> {
        loop {
            let order = |index: &usize| (self.open[*index].entry.time, self.open[*index].entry.sequence);
            let earliest = (0..self.open.len()).min_by_key(order);
            let due = earliest.map_or(Nanos::MAX, |index| self.open[index].entry.time);
            let Some(part) = self.waiting.pop_if(|part| part.span.0 <= due) else { return earliest };
            match Cursor::open(&part, self.window) {
                Ok(cursor) => {
                    self.open.push(cursor);
                    self.advance(self.open.len() - 1);
                }
                Err(error) => self.gaps.push(gap(&part.path, &error)),
            }
        }
    }

    fn advance(&mut self, index: usize) {
        if !self.open[index].advance() {
            self.gaps.extend(self.open.remove(index).gap());
        }
    }
}

/// What tells an entry from all others, in whichever file it is.
fn identity(entry: &Entry) -> (Nanos, u64, u128, u64) {
    (entry.time, entry.monotonic, entry.boot_id, entry.hash)
}

impl Lines for Merge {
    fn next(&mut self, line: &mut Line) -> bool {
        while let Some(index) = self.earliest() {
            let cursor = &mut self.open[index];
            let own = identity(&cursor.entry);
            line.time = cursor.entry.time;
            line.channel = Channel::Record;
            if !cursor.render(&mut line.text) {
                self.advance(index);
                continue;
            }
            // Flushing and copying leave an entry in two files.
            for other in (0..self.open.len()).rev() {
                if identity(&self.open[other].entry) == own {
                    self.advance(other);
                }
            }
            return true;
        }
        false
    }

    fn gaps(&self) -> Vec<Gap> {
        self.gaps.iter().cloned().chain(self.open.iter().filter_map(Cursor::gap)).collect()
    }
}

/// The second from which the newest files have [`TAIL`] entries in the window, if they have more.
fn start_of_tail(parts: &[Part], window: Window) -> Option<Nanos> {
    let mut parts: Vec<_> = parts.iter().filter(|part| window.overlaps(part.span.0, part.span.1)).collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.span.1));
    if parts.iter().fold(0, |sum, part| (part.entries.end - part.entries.start).saturating_add(sum)) <= TAIL {
        return None;
    }
    let mut room = TAIL;
    for part in parts {
        let Ok(mut cursor) = Cursor::open(part, window) else { continue };
        let left = cursor.left();
        let count = left.end.saturating_sub(left.start);
        if count > room {
            return cursor.time_at(left.end - room - 1).map(|time| time / SECOND * SECOND);
        }
        room -= count;
    }
    None
}
