//! An entry as the reader finds it.

use crate::format::{FormatSet, Head, Outer, Time};
use crate::level::Level;

/// Where a line is, and what its envelopes say of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub offset: u64,
    /// Counted from 0, at the last call of `Reader::take_line_count`.
    pub line: u64,
    /// Which of the entries packed in the line this is.
    pub part: u32,
    pub envelopes: FormatSet,
    /// How many envelopes are round it.
    pub nesting: u8,
    pub time: Option<Time>,
    pub level: Option<Level>,
    /// Whether an envelope, such as syslog's, holds it as a message of its own.
    pub is_message: bool,
    /// Whether it follows a line feed inside such a message.
    pub continues_message: bool,
    /// Whether the outermost line was too long, and has lost its end.
    pub was_cut: bool,
}

/// What the envelopes of a stream call it.
#[derive(Clone, Default)]
pub struct Names {
    /// The innermost service.
    pub service: Vec<u8>,
    /// Every name, each followed by a line feed.
    pub all: Vec<u8>,
    /// A hash of both, or 0 if they are empty.
    pub hash: u64,
}

pub struct RawEntry<'a> {
    pub head: &'a Head,
    /// Its lines, without envelopes and colour codes.
    pub text: &'a [u8],
    pub names: &'a Names,
    pub outer: Option<&'a Outer>,
    pub origin: &'a Origin,
    /// Whether it took in lines that are neither indented nor part of a stack trace.
    pub has_loose_lines: bool,
    pub was_cut: bool,
}

pub trait Sink {
    fn entry(&mut self, entry: &RawEntry);
}
