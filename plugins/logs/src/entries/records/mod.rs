//! Files whose records are not lines: JSON arrays, CSV and W3C extended logs.
//!
//! Each record becomes a JSON object on one line. Text that is no record is passed on as the plain
//! line it is, and only framing, such as a header row, is dropped.

mod clues;
mod draft;
mod fault;
mod json;
mod lookahead;
mod table;
#[cfg(test)]
mod tests;
mod w3c;

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use draft::Draft;
pub use fault::Fault;
use lookahead::Lookahead;

const BOM: &[u8] = b"\xef\xbb\xbf";
const MOST_TITLE_LINES: usize = 20;
/// How much text is looked at to settle a layout.
const SAMPLE_BYTES: usize = 16 << 10;

/// How a file is divided into records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Framing {
    JsonArray(json::Layout),
    Table(table::Layout),
    W3c,
}

impl Framing {
    /// Judges a file by its first 4 to 16 KiB. `None` means that its records are lines.
    pub fn of(sample: &[u8]) -> Option<Self> {
        let sample = without_bom(&sample[..sample.len().min(SAMPLE_BYTES)]);
        if let Some(layout) = json::Layout::of(sample) {
            return Some(Self::JsonArray(layout));
        }
        if sample.trim_ascii_start().starts_with(b"{") {
            return None;
        }
        if w3c::names_its_fields(sample) {
            return Some(Self::W3c);
        }
        table::Layout::of(sample).map(Self::Table)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::JsonArray(_) => "json-array",
            Self::Table(_) => "csv",
            Self::W3c => "w3c",
        }
    }
}

#[derive(Debug)]
pub struct Record<'a> {
    /// A JSON object or a plain line. It is never empty, and holds no line feed.
    pub text: &'a [u8],
    /// Where it starts in the input. Each record's is greater than the last one's.
    pub offset: u64,
    /// The line that it starts on, from 0.
    pub line: u64,
    /// How many records started on that line before it.
    pub part: u32,
    /// Whether it was longer than `longest_record`.
    pub was_cut: bool,
}

enum Reader {
    Json(json::Reader),
    Table(Box<table::Reader>),
    W3c(w3c::Reader),
}

/// The records of one input, in order.
pub struct Records {
    input: Lookahead,
    reader: Reader,
    draft: Draft,
    last_line: Option<u64>,
    part: u32,
}

impl Records {
    /// `input` starts where the sample did.
    pub fn new(framing: &Framing, input: Box<dyn BufRead>, longest_record: usize) -> Self {
        let reader = match framing {
            Framing::JsonArray(layout) => Reader::Json(json::Reader::new(layout.clone())),
            Framing::Table(layout) => Reader::Table(Box::new(table::Reader::new(layout.clone()))),
            Framing::W3c => Reader::W3c(w3c::Reader::default()),
        };
        Self { input: Lookahead::new(input), reader, draft: Draft::new(longest_record), last_line: None, part: 0 }
    }

    pub fn next(&mut self) -> Option<Record<'_>> {
        let Self { input, draft, .. } = self;
        loop {
            draft.start(input.offset(), input.line());
            let has_more = match &mut self.reader {
                Reader::Json(reader) => reader.step(input, draft),
                Reader::Table(reader) => reader.step(input, draft),
                Reader::W3c(reader) => reader.step(input, draft),
            };
            if !has_more {
                return None;
            }
            if !draft.text.trim_ascii().is_empty() {
                break;
            }
        }
        self.part = if self.last_line == Some(draft.line) { self.part.saturating_add(1) } else { 0 };
        self.last_line = Some(draft.line);
        Some(Record {
            text: &draft.text,
            offset: draft.offset,
            line: draft.line,
            part: self.part,
            was_cut: draft.was_cut,
        })
    }

    /// The error that ended the reading, or else the first thing that was malformed.
    pub fn fault(&self) -> Option<&Fault> {
        self.input.fault()
    }

    /// How many lines have been read, counting a last one with no line end.
    pub fn lines(&self) -> u64 {
        self.input.lines()
    }
}

/// Files that were joined have a byte order mark at the start of each.
fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Each line of a sample, with the text from its start to the sample's end.
fn lines_of(sample: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = sample;
    std::iter::from_fn(move || {
        let from_line = rest;
        let end = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        rest = rest.get(end + 1..).unwrap_or_default();
        (!from_line.is_empty()).then_some((&from_line[..end], from_line))
    })
}
