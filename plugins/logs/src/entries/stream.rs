//! One stream of lines, and the rules by which a line continues the entry above it.

use std::ops::Range;

use crate::format::{Doubts, Format, Head, Parser, Span, Time, crash};
use crate::level::Level;
use crate::time::{Nanos, SECOND};

/// Where a line is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub offset: u64,
    /// Counted from 0, at the last call of `Reader::take_line_count`.
    pub line: u64,
    /// Which of the entries packed in the line this is.
    pub part: u32,
    /// The wrappers round it, as a set of formats.
    pub wrappers: u32,
    /// The wrapper's stamp.
    pub time: Option<Time>,
}

pub struct RawEntry<'a> {
    pub head: &'a Head,
    /// Its lines, without wrappers and colour codes.
    pub text: &'a [u8],
    /// The service that a prefix names.
    pub lane_service: &'a [u8],
    pub origin: Origin,
    pub was_cut: bool,
}

pub trait Sink {
    fn entry(&mut self, entry: &RawEntry);
}

/// A line, and its range in the current run if it stands there unchanged.
pub struct Text<'a> {
    pub line: &'a [u8],
    pub in_run: Option<Range<usize>>,
}

struct Open {
    head: Head,
    origin: Origin,
    /// Where the text is in the current run. Once it is not all there, it is in `Lane::text`.
    in_run: Option<Range<usize>>,
    is_open_ended: bool,
    has_crashed: bool,
    /// Whether the last line leads on to one that need not be indented.
    expects_more: bool,
    expects_traceback: bool,
    last_wrapper_time: Option<Nanos>,
    was_cut: bool,
}

#[derive(Default)]
pub struct Lane {
    pub service: Vec<u8>,
    open: Option<Open>,
    text: Vec<u8>,
}

impl Lane {
    #[inline]
    pub fn start(&mut self, mut head: Head, text: Text, origin: Origin, run: &[u8], sink: &mut impl Sink) {
        self.close(run, sink);
        if origin.time.is_some() && head.time.is_none_or(|time| time.doubts != Doubts::default()) {
            head.time = origin.time;
        }
        if text.in_run.is_none() {
            self.text.extend_from_slice(text.line);
        }
        self.open = Some(Open {
            head,
            origin,
            in_run: text.in_run,
            is_open_ended: head.format.is_open_ended(),
            has_crashed: false,
            expects_more: false,
            expects_traceback: false,
            last_wrapper_time: origin.time.map(|time| time.nanos),
            was_cut: false,
        });
    }

    pub fn is_open_ended(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.is_open_ended)
    }

    /// Judges a line that has no head of its own. If it starts an entry, this gives the head and
    /// whether the entry is open-ended. If not, the caller appends it.
    #[inline]
    pub fn starts_entry(&mut self, text: &Text, origin: Origin, parser: &mut Parser) -> Option<(Head, bool)> {
        let line = text.line;
        let whole = Span::new(0, line.len());
        let starts_crash = crash::starts_crash(line);
        let Some(open) = &mut self.open else {
            let head = if starts_crash { crash_head(whole, None) } else { parser.lone_head(line) };
            return (!line.trim_ascii().is_empty()).then_some((head, false));
        };
        let is_serious = open.head.level >= Some(Level::Warn);
        let is_indented = crash::is_indented(line) || line.is_empty();
        // The lines of one write reach a wrapper together.
        let is_late = open
            .last_wrapper_time
            .zip(origin.time)
            .is_some_and(|(last, time)| time.nanos.saturating_sub(last) > SECOND);
        let inferred = open.head.time.map(|mut time| {
            time.doubts.add(Doubts::INFERRED);
            time
        });
        if starts_crash {
            if !is_serious || is_late || open.has_crashed && !open.expects_traceback {
                return Some((crash_head(whole, inferred), open.is_open_ended));
            }
            open.has_crashed = true;
        } else if is_indented {
            if open.head.format == Format::Plain && crash::is_script_frame(line) && open.expects_traceback {
                (open.head.format, open.head.level, open.has_crashed) = (Format::Crash, Some(Level::Fatal), true);
            }
        } else if !is_serious && crash::is_script_error(line) {
            return Some((Head { time: inferred, ..Head::new(Format::Plain, whole) }, open.is_open_ended));
        } else {
            let is_trace = is_serious && (open.has_crashed && open.expects_more || crash::is_part_of_trace(line));
            if is_late || !open.is_open_ended && !is_trace {
                return Some((parser.lone_head(line), false));
            }
        }
        if !line.is_empty() {
            open.expects_traceback = !is_indented && crash::chains_tracebacks(line);
            open.expects_more = is_indented || starts_crash;
        }
        open.last_wrapper_time = origin.time.map(|time| time.nanos);
        None
    }

    /// Starts the entry that [`Self::starts_entry`] found.
    pub fn start_headless(
        &mut self,
        (head, is_open_ended): (Head, bool),
        text: Text,
        origin: Origin,
        run: &[u8],
        sink: &mut impl Sink,
    ) {
        let is_script_error = crash::is_script_error(text.line);
        self.start(head, text, origin, run, sink);
        if let Some(open) = &mut self.open {
            let is_crash = head.format == Format::Crash;
            (open.is_open_ended, open.has_crashed, open.expects_more) = (is_open_ended, is_crash, is_crash);
            open.expects_traceback = is_script_error;
        }
    }

    #[inline]
    pub fn append(&mut self, text: Text, run: &[u8], longest: usize) {
        let Some(open) = &mut self.open else { return };
        if let (Some(entry), Some(line)) = (&mut open.in_run, &text.in_run)
            && matches!(run[entry.end..line.start], [b'\n'] | [b'\r', b'\n'])
            && line.end - entry.start <= longest
        {
            entry.end = line.end;
            return;
        }
        self.detach(run);
        let room = longest.saturating_sub(self.text.len());
        if room > 0 {
            self.text.push(b'\n');
            self.text.extend_from_slice(&text.line[..text.line.len().min(room - 1)]);
        }
        if text.line.len() >= room {
            self.mark_cut();
        }
    }

    pub fn mark_cut(&mut self) {
        self.open.iter_mut().for_each(|open| open.was_cut = true);
    }

    /// Copies the open entry out of the run, which is about to go.
    pub fn detach(&mut self, run: &[u8]) {
        if let Some(range) = self.open.as_mut().and_then(|open| open.in_run.take()) {
            self.text.extend_from_slice(&run[range]);
        }
    }

    pub fn bytes_held(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub fn close(&mut self, run: &[u8], sink: &mut impl Sink) {
        let Some(open) = &self.open else { return };
        let mut text = open.in_run.clone().map_or(&self.text[..], |range| &run[range]);
        while let [rest @ .., b'\n' | b'\r'] = text {
            text = rest;
        }
        sink.entry(&RawEntry {
            head: &open.head,
            text,
            lane_service: &self.service,
            origin: open.origin,
            was_cut: open.was_cut,
        });
        if open.in_run.is_none() {
            self.text.clear();
            self.text.shrink_to(64 * 1024);
        }
        self.open = None;
    }
}

fn crash_head(line: Span, time: Option<Time>) -> Head {
    Head { time, level: Some(Level::Fatal), ..Head::new(Format::Crash, line) }
}
