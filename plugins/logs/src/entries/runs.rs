//! Reads text as runs of whole lines, which end at a hard cut where one is near.

use std::io;
use std::ops::Range;

use memchr::{memchr, memrchr};

use super::reader::trim;
use crate::entries::{Input, Sizes};
use crate::format::decode::{ESCAPE, strip_codes};
use crate::format::{Depth, Line, Parser};

/// A longer line is never a cut, so that it does not matter where it was shortened.
pub const LONGEST_CUT_LINE: usize = 1 << 20;
/// How many lines that are not indented are tried, back from a run's end, for a cut.
const LOOK_BACK: usize = 16;

pub struct Run<'a> {
    /// May be empty, so that the caller can look at the clock.
    pub lines: &'a [u8],
    /// Where they are in the text. It is longer than they are if a line was shortened.
    pub range: Range<u64>,
    /// Whether a hard cut, or the end of the text, follows.
    pub ends_at_cut: bool,
}

pub struct Runs {
    input: Box<dyn Input>,
    sizes: Sizes,
    is_done: bool,
    repeats: bool,
    /// Whether the buffer starts at a line, and not in a hole that was stepped over.
    is_at_line: bool,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    offset: u64,
    /// How much of the buffer the last run took.
    taken: usize,
    ends_at_cut: bool,
    /// How many bytes of the buffer's first line were left out.
    dropped: u64,
    is_at_end: bool,
    /// What ended the input early. The text before it is still read.
    pub error: Option<io::Error>,
}

impl Runs {
    /// `input` stands at `offset`.
    pub fn new(input: Box<dyn Input>, offset: u64, sizes: Sizes) -> Self {
        Self {
            input,
            sizes,
            is_done: false,
            repeats: false,
            is_at_line: true,
            ends_at_cut: false,
            buffer: Vec::new(),
            offset,
            taken: 0,
            dropped: 0,
            is_at_end: false,
            error: None,
        }
    }

    /// Where the input ended, if it was read to its end.
    pub fn end_of_input(&self) -> Option<u64> {
        self.is_at_end.then(|| self.position())
    }

    /// How far the input has been read.
    pub fn position(&self) -> u64 {
        self.offset + self.dropped + self.buffer.len() as u64
    }

    pub fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// Whether the last run was the end of the text.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Where the last run started.
    pub fn start(&self) -> u64 {
        self.offset
    }

    /// The next run will be the last one again.
    pub fn repeat(&mut self) {
        self.repeats = true;
    }

    /// The run ends at the first line that starts at or after `pause`, if not before.
    pub fn next(&mut self, pause: u64, parser: &mut Parser) -> Option<Run<'_>> {
        if !std::mem::take(&mut self.repeats) {
            self.discard(self.taken);
            if self.is_done {
                return None;
            }
            let whole = self.fill();
            (self.taken, self.ends_at_cut) = match self.first_line_from(pause, whole) {
                Some(start) => (start, false),
                None if self.is_at_end => (whole, true),
                None => self.choose_end(whole, parser),
            };
            self.is_done = self.is_at_end && self.ends_at_cut;
        }
        let end = self.offset + self.taken as u64 + if self.taken > 0 { self.dropped } else { 0 };
        Some(Run { lines: &self.buffer[..self.taken], range: self.offset..end, ends_at_cut: self.ends_at_cut })
    }

    /// Where the first line starts that is at or after `offset`, if the lines before it are whole.
    fn first_line_from(&self, offset: u64, whole: usize) -> Option<usize> {
        if offset <= self.offset && self.is_at_line {
            return Some(0);
        }
        let from = usize::try_from(offset.saturating_sub(self.offset + self.dropped + 1)).ok()?;
        Some(from + memchr(b'\n', self.buffer[..whole].get(from..)?)? + 1)
    }

    fn discard(&mut self, length: usize) {
        if length > 0 {
            self.is_at_line = self.buffer[length - 1] == b'\n';
            self.buffer.drain(..length);
            self.offset += length as u64 + std::mem::take(&mut self.dropped);
        }
        self.taken = 0;
    }

    /// Reads one step more, and returns how much of the buffer is whole lines.
    fn fill(&mut self) -> usize {
        let is_one_long_line = self.buffer.len() > self.sizes.longest_entry;
        if is_one_long_line
            && memchr(b'\n', &self.buffer[..self.sizes.longest_entry]).is_none()
            && !self.buffer.ends_with(b"\n")
        {
            return self.drop_rest_of_line();
        }
        // A fault is met again by the plain read.
        if self.dropped == 0 && self.input.read_again(&mut self.buffer, self.sizes.step).unwrap_or(false) {
            return self.whole_lines();
        }
        let goal = self.buffer.len() + self.sizes.step;
        while self.buffer.len() < goal && !self.is_at_end {
            let room = goal - self.buffer.len();
            self.read(|buffer, bytes| {
                buffer.extend_from_slice(&bytes[..bytes.len().min(room)]);
                bytes.len().min(room)
            });
        }
        self.whole_lines()
    }

    fn whole_lines(&mut self) -> usize {
        let whole =
            if self.is_at_end { self.buffer.len() } else { memrchr(b'\n', &self.buffer).map_or(0, |at| at + 1) };
        if whole == 0 && self.dropped == 0 && self.buffer.starts_with(&[0, 0]) {
            // The hole that `copytruncate` leaves. One NUL stays, so that the line is no cut.
            self.discard(self.buffer.iter().take_while(|byte| **byte == 0).count() - 1);
        }
        whole
    }

    fn drop_rest_of_line(&mut self) -> usize {
        if memchr(b'\n', &self.buffer[self.sizes.longest_entry..]).is_none() {
            let mut dropped = 0;
            self.read(|buffer, bytes| {
                dropped = memchr(b'\n', bytes).unwrap_or(bytes.len());
                buffer.extend(bytes.get(dropped));
                bytes.len().min(dropped + 1)
            });
            self.dropped += dropped as u64;
        }
        self.whole_lines()
    }

    fn read(&mut self, take: impl FnOnce(&mut Vec<u8>, &[u8]) -> usize) {
        match self.input.fill_buf() {
            Ok([]) => self.is_at_end = true,
            Ok(bytes) => {
                let used = take(&mut self.buffer, bytes);
                self.input.consume(used);
            }
            Err(error) => (self.error, self.is_at_end) = (Some(error), true),
        }
    }

    fn choose_end(&mut self, whole: usize, parser: &mut Parser) -> (usize, bool) {
        if !self.sizes.takes_shortcuts {
            return (whole, false);
        }
        let (mut end, mut tries) = (whole, 0);
        while let Some(start) =
            memrchr(b'\n', &self.buffer[..end.saturating_sub(1)]).map(|at| at + 1).filter(|_| tries < LOOK_BACK)
        {
            if is_cut(&self.buffer[start..end], parser) {
                return (start, true);
            }
            tries += usize::from(!self.buffer[start].is_ascii_whitespace());
            end = start;
        }
        (whole, false)
    }
}

/// The last hard cut among the whole lines of `text`, which starts at a line.
pub fn last_cut(text: &[u8], parser: &mut Parser) -> Option<usize> {
    let mut end = memrchr(b'\n', text)?;
    loop {
        let start = memrchr(b'\n', &text[..end]).map_or(0, |at| at + 1);
        if is_cut(&text[start..end], parser) {
            return Some(start);
        }
        end = start.checked_sub(1)?;
    }
}

fn is_cut(line: &[u8], parser: &mut Parser) -> bool {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    if line.len() > LONGEST_CUT_LINE || line.first() == Some(&0) {
        return false;
    }
    let mut plain = Vec::new();
    let mut line = trim(line);
    if memchr(ESCAPE, line).is_some() {
        plain.extend_from_slice(line);
        strip_codes(&mut plain);
        line = &plain;
    }
    matches!(parser.classify(line, Depth::Time), Line::Head(head) if head.is_dated())
}
