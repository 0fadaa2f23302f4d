//! Reads a range of a file as runs of whole lines.
//!
//! A *cut* is the start of a line that begins an entry, and dates it, whatever came before. A range reads
//! from the first cut at or after its start to the first cut at or after its end. So ranges that
//! tile a file hold each entry exactly once, and need nothing from one another.

use std::io;
use std::ops::Range;

use memchr::{memchr, memrchr};

use super::reader::trim;
use crate::entries::{Input, Sizes};
use crate::format::decode::{ESCAPE, strip_codes};
use crate::format::{Depth, Line, Parser};

/// A longer line is never a cut, so that it does not matter where it was shortened.
const LONGEST_CUT_LINE: usize = 1 << 20;
/// How many lines that are not indented are tried, back from a run's end, for a cut.
const LOOK_BACK: usize = 16;

pub struct Run<'a> {
    /// May be empty, so that the caller can look at the clock.
    pub lines: &'a [u8],
    /// Where they are in the text. It is longer than they are if a line was shortened.
    pub range: Range<u64>,
    /// Whether a cut, or the end of the file, follows.
    pub ends_at_cut: bool,
}

#[derive(PartialEq)]
enum Stage {
    InEarlierLine,
    BeforeFirstCut,
    Reading,
    Done,
}

pub struct Runs {
    input: Box<dyn Input>,
    sizes: Sizes,
    stage: Stage,
    end: u64,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    offset: u64,
    /// How much of the buffer the last run took.
    taken: usize,
    /// How many bytes of the buffer's first line were left out.
    dropped: u64,
    is_at_end: bool,
    /// What ended the input early. The text before it is still read.
    pub error: Option<io::Error>,
}

impl Runs {
    /// `input` stands at the byte before the range, or at the start of the file.
    pub fn new(input: Box<dyn Input>, range: Range<u64>, sizes: Sizes) -> Self {
        match range.start {
            0 => Self::from_line(input, range, sizes),
            start => Self { stage: Stage::InEarlierLine, ..Self::from_line(input, start - 1..range.end, sizes) },
        }
    }

    /// `input` stands at the range's start, where a line starts. Reading begins there, though it may be no cut.
    pub fn from_line(input: Box<dyn Input>, range: Range<u64>, sizes: Sizes) -> Self {
        Self {
            input,
            sizes,
            stage: Stage::Reading,
            end: range.end,
            buffer: Vec::new(),
            offset: range.start,
            taken: 0,
            dropped: 0,
            is_at_end: false,
            error: None,
        }
    }

    /// Where the input ended, if it was read to its end.
    pub fn end_of_input(&self) -> Option<u64> {
        self.is_at_end.then(|| self.offset + self.dropped + self.buffer.len() as u64)
    }

    pub fn next(&mut self, parser: &mut Parser) -> Option<Run<'_>> {
        self.discard(self.taken);
        if self.stage == Stage::Done {
            return None;
        }
        let whole = self.fill();
        let (length, ends_at_cut) = match self.stage {
            Stage::Reading => self.choose_end(whole, parser),
            _ => {
                self.seek_first_cut(whole, parser);
                (0, true)
            }
        };
        self.taken = length;
        let end = self.offset + length as u64 + if length > 0 { self.dropped } else { 0 };
        Some(Run { lines: &self.buffer[..length], range: self.offset..end, ends_at_cut })
    }

    fn discard(&mut self, length: usize) {
        if length > 0 {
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

    fn seek_first_cut(&mut self, whole: usize, parser: &mut Parser) {
        let from = usize::from(self.stage == Stage::InEarlierLine);
        let cut = self.first_cut(from, whole, parser);
        if whole > 0 {
            self.stage = Stage::BeforeFirstCut;
        }
        self.discard(cut.unwrap_or(whole));
        if self.offset >= self.end || cut.is_none() && self.is_at_end {
            self.stage = Stage::Done;
        } else if cut.is_some() {
            self.stage = Stage::Reading;
        }
    }

    fn choose_end(&mut self, whole: usize, parser: &mut Parser) -> (usize, bool) {
        let past_end = usize::try_from(self.end.saturating_sub(self.offset)).unwrap_or(usize::MAX);
        let last = self.first_cut(past_end, whole, parser).or(self.is_at_end.then_some(whole));
        if let Some(last) = last {
            self.stage = Stage::Done;
            return (last, true);
        }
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

    /// The first cut at or after `from`, among the whole lines.
    fn first_cut(&self, from: usize, whole: usize, parser: &mut Parser) -> Option<usize> {
        let lines = &self.buffer[..whole];
        let mut start = if from == 0 { 0 } else { from + memchr(b'\n', lines.get(from - 1..)?)? };
        for line in lines[start..].split_inclusive(|byte| *byte == b'\n') {
            if is_cut(line, parser) {
                return Some(start);
            }
            start += line.len();
        }
        None
    }
}

/// The last cut among the whole lines of `text`, which starts at a line.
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
