//! Hands a stream's lines and notices to the reader.
//!
//! A line has no number, since reading starts at the window. Its *position* stands in for an offset: its stamp in
//! nanoseconds, plus how many lines before it had the same stamp.

use std::collections::VecDeque;

use super::recording::Recording;
use super::{Channel, Gap, Line, Lines, Notice, report};
use crate::entries::records::Record;
use crate::entries::{Origin, RawEntry, Reader, Sink};
use crate::format::{Content, Envelope, Format, Span, Time};
use crate::sources::scan::Deadline;
use crate::time::{self, MINUTE, Nanos};

/// How much is read before a window, for an entry that began there, and for clocks that differ.
pub const MARGIN_BEFORE: Nanos = MINUTE;
/// How much is read after it, for a program that writes its lines late.
pub const MARGIN_AFTER: Nanos = 5 * MINUTE;
/// Two channels are stamped apart, so a stamp may come again after a later one.
const RECENT_STAMPS: usize = 4;
const SAME_TIME: Nanos = 10_000;
const LINES_BETWEEN_CHECKS: u64 = 256;

pub struct Feed<'a, S> {
    reader: Reader,
    format: Format,
    sink: SkewWatch<'a, S>,
    /// Each with how many lines had it.
    recent: VecDeque<(Nanos, u64)>,
    /// The channel's number, and then the text.
    wrapped: Vec<u8>,
    /// No later position counts as the last, or one wrong clock would hide all that follows it.
    horizon: u64,
    last: Option<u64>,
}

#[derive(Default)]
pub struct Fed {
    pub line_count: u64,
    /// When the first line was logged.
    pub first_line: Option<Nanos>,
    /// The greatest position up to which all was read.
    pub last: Option<u64>,
    /// Whether some entry has a stamp of its own.
    pub has_stamps: bool,
    pub is_skewed: bool,
    pub gaps: Vec<Gap>,
}

/// What to read, and when to stop.
pub struct Input<'a> {
    pub lines: Option<&'a mut dyn Lines>,
    pub notices: &'a [Notice],
    pub recording: Option<&'a mut Recording>,
    pub deadline: Deadline,
    pub most_lines: u64,
}

impl<'a, S: Sink> Feed<'a, S> {
    pub fn new(reader: Reader, format: Format, sink: &'a mut S, horizon: u64) -> Self {
        let sink = SkewWatch { inner: sink, has_stamps: false, is_skewed: false };
        Self { reader, format, sink, recent: VecDeque::new(), wrapped: Vec::new(), horizon, last: None }
    }

    pub fn run(mut self, input: Input) -> Fed {
        let Input { lines, notices, mut recording, deadline, most_lines } = input;
        let mut notices = notices.iter().peekable();
        let mut fed = Fed::default();
        if let Some(lines) = lines {
            let mut line = Line::default();
            while fed.line_count < most_lines && lines.next(&mut line) {
                while let Some(notice) = notices.next_if(|notice| notice.time < line.time) {
                    self.add(notice.time, Channel::Notice, false, notice.text.as_bytes());
                }
                self.add(line.time, line.channel, line.is_partial, &line.text);
                if let Some(recording) = &mut recording {
                    recording.add(&line);
                }
                fed.first_line.get_or_insert(line.time);
                fed.line_count += 1;
                if fed.line_count.is_multiple_of(LINES_BETWEEN_CHECKS) && deadline.has_passed() {
                    fed.gaps.push(Gap::new(format!(
                        "not read past {}. {}",
                        time::show(line.time),
                        report::OUT_OF_TIME
                    )));
                    break;
                }
            }
            fed.gaps.extend(lines.gaps());
        }
        let last_line = self.last;
        for notice in notices {
            self.add(notice.time, Channel::Notice, false, notice.text.as_bytes());
        }
        self.reader.finish(&mut self.sink);
        let may_have_more_lines = fed.gaps.iter().any(|gap| !gap.is_refusal);
        let last = if may_have_more_lines { last_line } else { self.last };
        Fed { last, has_stamps: self.sink.has_stamps, is_skewed: self.sink.is_skewed, ..fed }
    }

    fn position(&mut self, time: Nanos) -> u64 {
        let earlier = match self.recent.iter_mut().rfind(|(stamp, _)| *stamp == time) {
            Some((_, count)) => std::mem::replace(count, *count + 1),
            None => {
                if self.recent.len() == RECENT_STAMPS {
                    self.recent.pop_front();
                }
                self.recent.push_back((time, 1));
                0
            }
        };
        time.max(0) as u64 + earlier
    }

    fn add(&mut self, time: Nanos, channel: Channel, is_partial: bool, text: &[u8]) {
        let position = self.position(time);
        if position < self.horizon {
            self.last = self.last.max(Some(position));
        }
        if channel == Channel::Record {
            let record = Record { text, offset: position, line: position, part: 0, was_cut: false };
            return self.reader.read_record(&record, &mut self.sink);
        }
        self.wrapped.clear();
        self.wrapped.push(b'0' + channel as u8);
        self.wrapped.extend_from_slice(text);
        let stamp = Time { nanos: time, assumptions: Default::default() };
        let mut envelope = Envelope::new(self.format, Some(stamp), Some(Span::new(0, 1)), Span::rest(&self.wrapped, 1));
        envelope.content = if is_partial { Content::Partial } else { Content::Plain };
        let origin = Origin { offset: position, line: position, ..Origin::default() };
        self.reader.read_wrapped(&envelope, &self.wrapped, &origin, &mut self.sink);
    }
}

/// Notices an entry that the margins would not have caught.
struct SkewWatch<'a, S> {
    inner: &'a mut S,
    has_stamps: bool,
    is_skewed: bool,
}

impl<S: Sink> Sink for SkewWatch<'_, S> {
    fn entry(&mut self, entry: &RawEntry) {
        if let Some(own) = entry.head.time {
            let delay = (entry.origin.offset as Nanos).saturating_sub(own.nanos);
            // An entry with no stamp has its line's time, and its position is at most a few nanoseconds more.
            self.has_stamps |= !(0..SAME_TIME).contains(&delay);
            self.is_skewed |= !(-MARGIN_BEFORE..=MARGIN_AFTER).contains(&delay);
        }
        self.inner.entry(entry);
    }
}
